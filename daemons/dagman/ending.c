#include "daemons/dagman/ending.h"

#include <errno.h>
#include <inttypes.h>
#include <libgen.h>
#include <sys/param.h>
#include <unistd.h>

#include "daemons/dagman/jobstate.h"
#include "daemons/dagman/lock.h"
#include "daemons/dagman/narration.h"
#include "daemons/dagman/out.h"
#include "daemons/dagman/schedd_link.h"
#include "daemons/dagman/scripts.h"
#include "daemons/dagman/snapshots.h"
#include "lib/base/file.h"
#include "lib/base/text.h"
#include "lib/base/tool.h"
#include "lib/classad/evaluate.h"
#include "lib/dag/files.h"

enum {
    /* The others get their reason, without the search for their job. */
    SEARCHED_NODES = 1000
};

int write_rescue_file(struct dagman *dagman)
{
    const int64_t most = config_integer(dagman->config, "DAGMAN_MAX_RESCUE_NUM");

    if (most == 0) {
        return 0;
    }
    if (dagman->rescue_path == NULL) {
        const int64_t last = dag_last_rescue(&dagman->options, dagman->config);

        dagman->rescue_path = dag_rescue_path(&dagman->options, MIN(last + 1, most));
    }
    out_say("Writing Rescue DAG to %s...", dagman->rescue_path);
    return snapshot_write(dagman, dagman->rescue_path, print_rescue, NULL);
}

void write_save_file(const struct dagman *dagman, uint32_t node)
{
    const struct dag_node *plan = dagman_node(dagman, node);
    AUTO_FREE char *copy = xstrdup(plan->save_file);
    AUTO_FREE char *old = xasprintf("%s.old", plan->save_file);
    struct error error;

    out_tell("Writing Save File to %s...", plan->save_file);
    if (file_make_lasting_folders(dirname(copy), 0777, &error) < 0) {
        out_error(&error);
        return;
    }
    (void)rename(plan->save_file, old);
    (void)snapshot_write(dagman, plan->save_file, print_rescue, plan->name);
}

static void tell_of_file(const char *label, const struct classad *job, const char *attribute)
{
    const char *name = classad_string(job, attribute, "/dev/null");
    AUTO_FREE char *path = path_join(classad_string(job, "Iwd", ""), name);

    out_say("%15s: %s", label,
            text_equal(name, "/dev/null") ? "(its description names none)" : path);
}

static void tell_of_job(struct dagman *dagman, struct job_id id)
{
    AUTO_ADS jobs = { 0 };
    struct error error;

    if (schedd_link_find_cluster(dagman->link, id.cluster, "ProcId,Iwd,Out,Err,RemoveReason", &jobs,
                                 &error) < 0) {
        return;
    }
    ARRAY_FOREACH(job, &jobs) {
        if (classad_integer(*job, "ProcId", -1) == id.proc) {
            if (classad_string(*job, "RemoveReason", NULL) != NULL) {
                out_say("%15s: %s", "Removed", classad_string(*job, "RemoveReason", ""));
            }
            tell_of_file("Error File", *job, "Err");
            tell_of_file("Output File", *job, "Out");
            return;
        }
    }
}

static void tell_of_script(const struct dag_node *plan, enum dag_script_kind kind)
{
    const struct dag_script *script = plan->scripts[kind];
    AUTO_FREE char *path = script->debug_file ? path_join(plan->folder, script->debug_file) : NULL;

    out_say("%8s Script: %s", dag_script_names[kind], script->command);
    out_say("%15s: %s", "Script Output", path ?: "(not kept; SCRIPT DEBUG FILE ALL ... keeps it)");
}

static void tell_of_failure(struct dagman *dagman, uint32_t node, bool searches)
{
    const struct dag_node *plan = dagman_node(dagman, node);
    const struct attempt *attempt = dagman->run->nodes[node].attempt;
    AUTO_FREE char *why = describe_failure(dagman, node);
    AUTO_FREE char *source = path_join(plan->source->text ? "" : plan->folder, plan->source->name);

    out_say("---------------------- Job ----------------------");
    out_say("      Node Name: %s", plan->name);
    out_say("    Node Status: STATUS_ERROR");
    out_say("Node return val: %d", attempt->value);
    out_say("          Error: %s", why);
    out_say("Job Submit File: %s%s", source, plan->kind == DAG_SUBDAG ? ".condor.sub" : "");
    if (attempt->stage == STAGE_PRE || attempt->stage == STAGE_POST) {
        tell_of_script(plan, attempt->stage == STAGE_PRE ? DAG_PRE : DAG_POST);
    }
    if (attempt->cluster <= 0) {
        out_say("HTCondor Job ID: [not yet submitted]");
        return;
    }
    out_say("HTCondor Job ID: (%d.%d.0)", attempt->cluster, attempt->first_failed);
    if (plan->kind == DAG_SUBDAG) {
        out_say("%15s: %s.dagman.out", "Error File", source);
    } else if (searches) {
        tell_of_job(dagman, (struct job_id){ attempt->cluster, attempt->first_failed });
    }
}

static void tell_of_failures(struct dagman *dagman)
{
    size_t told = 0;

    out_say("ERROR: the following job(s) failed:");
    for (uint32_t node = 0; node < dagman->dag->nodes.count; node++) {
        if (dagman->run->nodes[node].state == NODE_FAILED &&
            dagman_node(dagman, node)->kind != DAG_SERVICE) {
            tell_of_failure(dagman, node, told++ < SEARCHED_NODES);
        }
    }
    out_say("---------------------------------------\t<END>");
}

static void write_metrics(struct dagman *dagman)
{
    AUTO_FREE char *path = dag_file_path(&dagman->options, ".metrics");

    if (snapshot_write(dagman, path, print_metrics, NULL) == 0) {
        out_tell("Wrote metrics file %s.", path);
    }
}

void dagman_end(struct dagman *dagman)
{
    const struct run *run = dagman->run;
    /* Without its rescue file, the next run has to recover this one. */
    const bool is_recorded = run->exit_status == 0 || write_rescue_file(dagman) == 0;

    write_metrics(dagman);
    if (run->counts[NODE_FAILED] > 0) {
        tell_of_failures(dagman);
    }
    if (run->exit_status == 0) {
        out_say("All jobs Completed!");
    } else if (is_recorded && dagman->rescue_path != NULL) {
        out_say("Submit the DAG again, without -f, to go on from %s.", dagman->rescue_path);
    }
    if (is_recorded) {
        lock_remove(dagman->lock);
    }
    dagman_exit(dagman, run->exit_status);
}

void dagman_exit(struct dagman *dagman, int status)
{
    if (dagman->scripts != NULL) {
        scripts_abandon(dagman->scripts);
    }
    jobstate_announce(dagman->jobstate, "DAGMAN_FINISHED %d", status);
    out_say("**** condor_scheduniv_exec.%d.%d (condor_DAGMAN) pid %d EXITING WITH STATUS %d",
            dagman->id.cluster, dagman->id.proc, getpid(), status);
    out_flush();
    exit(status);
}

int dagman_report_failure(const struct error *error)
{
    const int status = tool_fail(error);

    return error->number == ENOSPC || error->number == EDQUOT ? EXIT_RESTART : status;
}

void dagman_fail(struct dagman *dagman, const struct error *error)
{
    out_error(error);
    dagman_exit(dagman, dagman_report_failure(error));
}
