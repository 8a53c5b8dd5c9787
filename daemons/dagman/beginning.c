#include "daemons/dagman/beginning.h"

#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

#include "daemons/dagman/ending.h"
#include "daemons/dagman/jobstate.h"
#include "daemons/dagman/lock.h"
#include "daemons/dagman/narration.h"
#include "daemons/dagman/nodes_log.h"
#include "daemons/dagman/out.h"
#include "daemons/dagman/own_job.h"
#include "daemons/dagman/schedd_link.h"
#include "daemons/dagman/scripts.h"
#include "lib/base/file.h"
#include "lib/base/text.h"
#include "lib/classad/evaluate.h"
#include "lib/dag/files.h"
#include "lib/dag/reader.h"

static struct rules read_rules(const struct dagman *dagman)
{
    static const char *const knobs[THROTTLE_COUNT] = {
        [THROTTLE_IDLE] = "DAGMAN_MAX_JOBS_IDLE",    [THROTTLE_JOBS] = "DAGMAN_MAX_JOBS_SUBMITTED",
        [THROTTLE_PRE] = "DAGMAN_MAX_PRE_SCRIPTS",   [THROTTLE_POST] = "DAGMAN_MAX_POST_SCRIPTS",
        [THROTTLE_HOLD] = "DAGMAN_MAX_HOLD_SCRIPTS",
    };
    struct config *config = dagman->config;
    const struct dag_options *options = &dagman->options;
    struct rules rules = {
        .most_holds = config_integer(config, "DAGMAN_MAX_JOB_HOLDS"),
        .most_per_interval = config_integer(config, "DAGMAN_MAX_SUBMITS_PER_INTERVAL"),
        .interval_ms = 1000 * config_integer(config, "DAGMAN_USER_LOG_SCAN_INTERVAL"),
        .submit_delay_ms = 1000 * config_integer(config, "DAGMAN_SUBMIT_DELAY"),
        .submit_attempts = config_integer(config, "DAGMAN_MAX_SUBMIT_ATTEMPTS"),
        .tolerance = config_integer(config, "DAGMAN_NODE_JOB_FAILURE_TOLERANCE"),
        .fails_fast = config_boolean(config, "DAGMAN_REMOVE_JOB_LIST_ON_FAILURE"),
        .always_runs_post = options->always_runs_post == DAG_UNSAID
                                ? config_boolean(config, "DAGMAN_ALWAYS_RUN_POST")
                                : options->always_runs_post == DAG_YES,
        .goes_depth_first = config_boolean(config, "DAGMAN_SUBMIT_DEPTH_FIRST"),
        .retries_first = config_boolean(config, "DAGMAN_RETRY_NODE_FIRST"),
    };

    for (enum dag_throttle throttle = 0; throttle < THROTTLE_COUNT; throttle++) {
        const struct dag_number *given = &options->throttles[throttle];

        rules.most[throttle] =
            given->is_given ? given->value : config_integer(config, knobs[throttle]);
    }
    own_job_read_throttles(dagman->own_ad, &rules);
    return rules;
}

/* DAGMAN_DEFAULT_NODE_LOG, with its @(NAME)s filled in. The caller frees it. */
static char *nodes_log_name(const struct dagman *dagman)
{
    const char *first = dagman->options.files.items[0];
    const char *file = basename(first);
    AUTO_FREE char *here = get_current_dir_name();
    AUTO_FREE char *part = xstrndup(first, file > first ? file - first - 1 : 0);
    AUTO_FREE char *folder = file > first ? path_join(*first == '/' ? "" : here ?: "", part) : NULL;
    AUTO_FREE char *cluster = xasprintf("%d", dagman->id.cluster);
    const char *const values[][2] = {
        { "@(DAG_DIR)", folder ?: here ?: "." },
        { "@(DAG_FILE)", file },
        { "@(CLUSTER)", cluster },
        { "@(OWNER)", classad_string(dagman->own_ad, "Owner", "") },
        { "@(NODE_NAME)", classad_string(dagman->own_ad, "DAGNodeName", "") },
    };
    const char *rest = config_text(dagman->config, "DAGMAN_DEFAULT_NODE_LOG")
                           ?: "@(DAG_DIR)/@(DAG_FILE).nodes.log";
    AUTO_BUFFER name = { 0 };

    while (*rest != '\0') {
        size_t i = 0;

        while (i < COUNT_OF(values) && text_after(rest, values[i][0]) == NULL) {
            i++;
        }
        if (i < COUNT_OF(values)) {
            buffer_add_text(&name, values[i][1]);
            rest += strlen(values[i][0]);
        } else {
            buffer_add_char(&name, *rest++);
        }
    }
    return path_join(here ?: "", buffer_text(&name));
}

static void on_note(enum run_note note, uint32_t node, void *context)
{
    struct dagman *dagman = context;

    if (note != NOTE_STOPPED) {
        narrate_note(dagman, note, node);
        return;
    }
    out_say("Aborting DAG...");
    scripts_abandon(dagman->scripts);
    /* We may be killed before the FINAL node has ended. */
    if (dagman->dag->final.count > 0 && dagman->run->exit_status != 0) {
        (void)write_rescue_file(dagman);
    }
}

/* True if there is a run to recover. The lock file is gone just before DAGMan is, and its job's ad
 * covers that moment. */
static bool find_beginning(const struct dagman *dagman, struct beginning *beginning)
{
    const int64_t own_cluster = MAX(dagman->id.cluster, 0);

    if (lock_read(dagman->lock, beginning)) {
        beginning->dagman_cluster = MIN(beginning->dagman_cluster, own_cluster);
        return true;
    }
    *beginning = (struct beginning){ own_cluster, own_job_unfinished_run(dagman->own_ad) };
    if (beginning->rescue_number < 0 && dagman->options.recovers) {
        beginning->dagman_cluster = 0;
    }
    return beginning->rescue_number >= 0 || dagman->options.recovers;
}

static int read_starting_point(struct dagman *dagman, bool recovers, struct error *error)
{
    const struct dag_options *options = &dagman->options;
    AUTO_FREE char *path = dag_starting_path(options, dagman->rescue_number);

    if (path == NULL) {
        return 0;
    }
    out_say("USING RESCUE DAG %s", path);
    if (dag_read_rescue(&(struct dag_request){ .warn = out_warn }, dagman->dag, path, error) < 0) {
        return -1;
    }
    return !recovers && options->rescue_number.value > 0
               ? dag_retire_rescues(options, dagman->rescue_number, error)
               : 0;
}

static int replay(struct dagman *dagman, struct error *error)
{
    out_say("Running in RECOVERY mode... >>>>>>>>>>>>>>>>>>>>>>>>>>>>>>>>>>>>");
    jobstate_announce(dagman->jobstate, "RECOVERY_STARTED");
    dagman->is_replaying = true;
    if (nodes_log_read(dagman->log, error) < 0) {
        return -1;
    }
    dagman->is_replaying = false;
    run_resume(dagman->run);
    jobstate_set_event_time(dagman->jobstate, 0);
    jobstate_announce(dagman->jobstate, "RECOVERY_FINISHED");
    out_say("...done with RECOVERY mode <<<<<<<<<<<<<<<<<<<<<<<<<<<<<<<<<<<<");
    return 0;
}

static int start_or_recover(struct dagman *dagman, struct error *error)
{
    struct beginning beginning;
    const bool recovers = find_beginning(dagman, &beginning);
    const struct rules rules = read_rules(dagman);

    if (beginning.rescue_number < 0) {
        beginning.rescue_number = dag_chosen_rescue(&dagman->options, dagman->config);
    }
    dagman->rescue_number = beginning.rescue_number;
    out_tell("Default node log file is: <%s>", nodes_log_path(dagman->log));
    if (read_starting_point(dagman, recovers, error) < 0 ||
        (!recovers && nodes_log_clear(dagman->log, error) < 0) ||
        lock_write(dagman->lock, beginning, error) < 0 ||
        nodes_log_open(dagman->log, (int32_t)beginning.dagman_cluster, error) < 0) {
        return -1;
    }
    dagman->run = run_new(dagman->dag, &rules, on_note, dagman);
    out_say("Dag contains %" PRId64 " total jobs", run_total(dagman->run));
    out_say("Number of pre-completed nodes: %" PRId64, dagman->run->counts[NODE_DONE]);
    return recovers ? replay(dagman, error) : 0;
}

int begin_run(struct dagman *dagman, struct error *error)
{
    if (dagman->log == NULL) {
        dagman->own_ad = own_job_fetch(dagman, error);
        if (dagman->own_ad == NULL) {
            return -1;
        }

        AUTO_FREE char *path = nodes_log_name(dagman);

        if (text_equal(path, classad_string(dagman->own_ad, "DAGManNodesLog", ""))) {
            error_set(error,
                      "%s is the nodes' log of the DAG above this one; put @(DAG_FILE) in "
                      "DAGMAN_DEFAULT_NODE_LOG",
                      path);
            dagman_fail(dagman, error);
        }
        dagman->log = nodes_log_new(dagman, path);
    }
    if (schedd_link_watch(dagman->link, nodes_log_path(dagman->log), error) < 0) {
        return -1;
    }
    if (start_or_recover(dagman, error) < 0) {
        dagman_fail(dagman, error);
    }
    return 0;
}

/* Adds the clusters of ours that the schedd has. An id that it never committed may be another's. */
static int find_queued(struct dagman *dagman, const struct strings *clusters, struct map *queued,
                       struct error *error)
{
    AUTO_BUFFER ids = { 0 };
    AUTO_ADS found = { 0 };

    ARRAY_FOREACH(cluster, clusters) {
        buffer_printf(&ids, "%s ", *cluster);
    }

    const struct job_search jobs = { ids.data, "ClusterId,DAGManNodesLog", .summary = "clusters" };
    const struct job_search factories = { jobs.jobs, jobs.projection, .summary = "factories" };

    if (schedd_link_find(dagman->link, &factories, &found, error) < 0 ||
        schedd_link_find(dagman->link, &jobs, &found, error) < 0) {
        return -1;
    }
    ARRAY_FOREACH(ad, &found) {
        AUTO_FREE char *id = xasprintf("%d", job_id_of(*ad).cluster);

        if (text_equal(classad_string(*ad, "DAGManNodesLog", ""), nodes_log_path(dagman->log))) {
            map_put(queued, id, queued);
        }
    }
    return 0;
}

static void settle_absent(struct dagman *dagman, const struct progress *progress)
{
    const struct attempt *attempt = progress->attempt;
    const uint32_t node = (uint32_t)(progress - dagman->run->nodes);

    if (!attempt->is_logged) {
        out_tell("The submit of Node %s was not committed.", dagman_node(dagman, node)->name);
        run_submit_undone(dagman->run, node);
        return;
    }
    for (int32_t proc = 0; (size_t)proc < attempt->jobs.count; proc++) {
        if (attempt->jobs.items[proc].state != JOB_STATE_ENDED) {
            nodes_log_add_loss(dagman->log, (struct job_id){ attempt->cluster, proc });
        }
    }
    if (attempt->is_growing) {
        nodes_log_add_loss(dagman->log, (struct job_id){ attempt->cluster, WHOLE_CLUSTER });
    }
}

/* A job leaves the queue only after its last event is written, hence the order. */
int compare_with_queue(struct dagman *dagman, struct error *error)
{
    const char *path = nodes_log_path(dagman->log);
    AUTO_STRINGS clusters = { 0 };
    AUTO_MAP queued = { 0 };

    if (schedd_link_watch(dagman->link, path, error) < 0) {
        return -1;
    }
    MAP_FOREACH(entry, &dagman->run->clusters) {
        strings_add(&clusters, map_key(entry));
    }
    if (clusters.count > 0 && (find_queued(dagman, &clusters, &queued, error) < 0 ||
                               schedd_link_watch(dagman->link, path, error) < 0 ||
                               nodes_log_read(dagman->log, error) < 0)) {
        return -1;
    }
    ARRAY_FOREACH(cluster, &clusters) {
        const struct progress *progress = map_get(&dagman->run->clusters, *cluster);

        if (progress != NULL && map_get(&queued, *cluster) == NULL) {
            settle_absent(dagman, progress);
        }
    }
    return 0;
}
