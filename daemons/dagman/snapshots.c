#include "daemons/dagman/snapshots.h"

#include <inttypes.h>
#include <time.h>
#include <unistd.h>

#include "daemons/dagman/narration.h"
#include "daemons/dagman/out.h"
#include "lib/base/clock.h"
#include "lib/base/file.h"
#include "lib/base/version.h"
#include "lib/classad/evaluate.h"

enum {
    DOT_HEADER_LIMIT = 16 << 20
};

static const char *const state_names[NODE_STATES] = {
    "STATUS_NOT_READY", "STATUS_READY", "STATUS_PRERUN", "STATUS_SUBMITTED",
    "STATUS_POSTRUN",   "STATUS_DONE",  "STATUS_ERROR",  "STATUS_FUTILE",
};

/* It is streamed, since that of a large DAG takes more memory than the DAG. */
int snapshot_write(const struct dagman *dagman, const char *path, snapshot_fn *print,
                   const char *detail)
{
    AUTO_FREE char *draft = xasprintf("%s.tmp", path);
    FILE *file = fopen(draft, "we");
    bool is_whole = file != NULL;
    struct error error;

    if (file != NULL) {
        print(dagman, detail, file);
        is_whole = fflush(file) == 0 && !ferror(file) &&
                   (print != print_rescue || fsync(fileno(file)) == 0);
        is_whole = fclose(file) == 0 && is_whole;
    }
    if (!is_whole || rename(draft, path) < 0) {
        error_set_errno(&error, "cannot write %s", path);
    } else if (print != print_rescue || file_sync_name(path, &error) == 0) {
        return 0;
    }
    out_error(&error);
    (void)unlink(draft);
    return -1;
}

struct date {
    char text[64];
};

/* In the manner of ctime. */
static struct date local_date(int64_t time_s)
{
    struct date date = { "" };

    strftime(date.text, sizeof(date.text), "%a %b %e %H:%M:%S %Y",
             localtime_r(&(time_t){ time_s }, &(struct tm){ 0 }));
    return date;
}

/* A node that failed and has only weak dependencies below it has done all that its children need.
 */
static bool need_not_run_again(const struct run *run, uint32_t node)
{
    const struct dag_span below = dag_below(run->dag, node);
    const enum dag_node_kind kind = run->dag->nodes.items[node].kind;

    if (kind == DAG_FINAL || kind == DAG_SERVICE || run->nodes[node].state != NODE_FAILED) {
        return kind != DAG_FINAL && kind != DAG_SERVICE && run->nodes[node].state == NODE_DONE;
    }
    ARRAY_FOREACH(dependency, &below) {
        if (!run->dag->dependencies.items[*dependency].is_weak) {
            return false;
        }
    }
    return below.count > 0 && run->nodes[node].attempt->stage != STAGE_STOP;
}

static void print_rescue_heading(const struct dagman *dagman, const char *save_point, FILE *out)
{
    const struct run *run = dagman->run;
    struct date date = { "" };
    int64_t done = 0;

    for (uint32_t node = 0; node < dagman->dag->nodes.count; node++) {
        done += need_not_run_again(run, node);
    }
    if (save_point != NULL) {
        fprintf(out, "# Save file written at Start Node %s\n", save_point);
    } else {
        fprintf(out, "# Rescue DAG file, created after running\n#   the %s DAG file\n",
                dagman->options.files.items[0]);
    }
    strftime(date.text, sizeof(date.text), "%m/%d/%Y %H:%M:%S",
             gmtime_r(&(time_t){ clock_wall_s() }, &(struct tm){ 0 }));
    fprintf(out,
            "# Created %s UTC\n# Rescue DAG version: 2.0.1 (partial)\n#\n"
            "# Total number of Nodes: %" PRId64 "\n# Nodes premarked DONE: %" PRId64 "\n"
            "# Nodes that failed: %" PRId64 "\n#   ",
            date.text, run_total(run), done, run->counts[NODE_FAILED]);
    for (uint32_t node = 0; node < dagman->dag->nodes.count; node++) {
        if (run->nodes[node].state == NODE_FAILED &&
            dagman_node(dagman, node)->kind != DAG_SERVICE) {
            fprintf(out, "%s,", dagman_node(dagman, node)->name);
        }
    }
    fputs("<ENDLIST>\n\n", out);
}

void print_rescue(const struct dagman *dagman, const char *detail, FILE *out)
{
    const bool resets =
        detail || config_boolean(dagman->config, "DAGMAN_RESET_RETRIES_UPON_RESCUE");

    print_rescue_heading(dagman, detail, out);
    for (uint32_t node = 0; node < dagman->dag->nodes.count; node++) {
        const struct dag_node *plan = dagman_node(dagman, node);
        const struct attempt *attempt = dagman->run->nodes[node].attempt;

        if (need_not_run_again(dagman->run, node)) {
            fprintf(out, "DONE %s\n", plan->name);
        } else if (plan->retries > 0) {
            fprintf(out, "RETRY %s %d", plan->name,
                    plan->retries - (resets || attempt == NULL ? 0 : attempt->retry));
            if (plan->unless_exit != DAG_NO_VALUE) {
                fprintf(out, " UNLESS-EXIT %d", plan->unless_exit);
            }
            fputc('\n', out);
        }
    }
}

/* Between double quotes, as ClassAds and Graphviz both read it. */
static void print_quoted(const char *text, const char *more, FILE *out)
{
    fputc_unlocked('"', out);
    for (; *text != '\0'; text++) {
        if (*text == '"' || *text == '\\' || *text == '\n') {
            fputc_unlocked('\\', out);
        }
        fputc_unlocked(*text == '\n' ? 'n' : *text, out);
    }
    fputs(more, out);
    fputc_unlocked('"', out);
}

static void print_dag_status(const struct dagman *dagman, int64_t now_s, FILE *out)
{
    static const struct {
        const char *name;
        enum node_state state;
    } rows[] = { { "Done", NODE_DONE },     { "Pre", NODE_PRE },      { "Queued", NODE_SUBMITTED },
                 { "Post", NODE_POST },     { "Ready", NODE_READY },  { "Unready", NODE_WAITING },
                 { "Futile", NODE_FUTILE }, { "Failed", NODE_FAILED } };
    const struct run *run = dagman->run;
    const bool is_over = run->phase == PHASE_OVER;
    const enum node_state state = !is_over           ? NODE_SUBMITTED
                                  : run->exit_status ? NODE_FAILED
                                                     : NODE_DONE;
    const char *remark = run->status == STATUS_REMOVED   ? "removed"
                         : run->status == STATUS_ABORTED ? "aborted"
                         : state == NODE_FAILED          ? "failed"
                         : state == NODE_DONE            ? "success"
                                                         : "";

    fputs("[\n  Type = \"DagStatus\";\n  DagFiles = {\n", out);
    ARRAY_FOREACH(file, &dagman->options.files) {
        fputs(file == dagman->options.files.items ? "    " : ",\n    ", out);
        print_quoted(*file, "", out);
    }
    fprintf(out,
            "\n  };\n  Timestamp = %" PRId64 "; /* \"%s\" */\n  DagStatus = %d; /* \"%s (%s)\" */\n"
            "  NodesTotal = %" PRId64 ";\n",
            now_s, local_date(now_s).text, state, state_names[state], remark, run_total(run));
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        fprintf(out, "  Nodes%s = %" PRId64 ";\n", rows[i].name, run->counts[rows[i].state]);
    }
    fprintf(out,
            "  JobProcsHeld = %" PRId64 ";\n  JobProcsIdle = %" PRId64 "; /* includes held */\n]\n",
            run->job_counts[JOB_STATE_HELD],
            run->job_counts[JOB_STATE_IDLE] + run->job_counts[JOB_STATE_HELD]);
}

static void print_one_status(const struct dagman *dagman, uint32_t node, FILE *out)
{
    static const struct attempt none;
    const enum node_state state = dagman->run->nodes[node].state;
    const struct attempt *attempt = dagman->run->nodes[node].attempt ?: &none;
    const int32_t *jobs = attempt->job_counts;
    AUTO_FREE char *failure = state == NODE_FAILED ? describe_failure(dagman, node) : NULL;
    const char *details = state == NODE_FUTILE      ? "Had an ancestor node fail"
                          : state != NODE_SUBMITTED ? ""
                          : jobs[JOB_STATE_RUNNING] ? "not_idle"
                                                    : "idle";

    fputs("[\n  Type = \"NodeStatus\";\n  Node = ", out);
    print_quoted(dagman_node(dagman, node)->name, "", out);
    fprintf(out, ";\n  NodeStatus = %d; /* \"%s\" */\n  StatusDetails = ", state,
            state_names[state]);
    print_quoted(failure ?: details, "", out);
    fprintf(out, ";\n  RetryCount = %d;\n  JobProcsQueued = %d;\n  JobProcsHeld = %d;\n]\n",
            attempt->retry, jobs[JOB_STATE_IDLE] + jobs[JOB_STATE_RUNNING] + jobs[JOB_STATE_HELD],
            jobs[JOB_STATE_HELD]);
}

void print_node_status(const struct dagman *dagman, const char *detail, FILE *out)
{
    const int64_t now_s = clock_wall_s();
    const int64_t next_s =
        dagman->run->phase == PHASE_OVER ? 0 : now_s + dagman->dag->status.interval_s;

    (void)detail;
    print_dag_status(dagman, now_s, out);
    for (uint32_t node = 0; node < dagman->dag->nodes.count; node++) {
        print_one_status(dagman, node, out);
    }
    fprintf(out,
            "[\n  Type = \"StatusEnd\";\n  EndTime = %" PRId64 "; /* \"%s\" */\n"
            "  NextUpdate = %" PRId64 "; /* \"%s\" */\n]\n",
            now_s, local_date(now_s).text, next_s, next_s ? local_date(next_s).text : "none");
}

static void print_edge(const char *from, const char *to, const struct dag_dependency *dependency,
                       FILE *out)
{
    fputs("    ", out);
    print_quoted(from, "", out);
    fputs(" -> ", out);
    print_quoted(to, "", out);
    fputs(dependency->is_weak ? " [style=dashed];\n" : ";\n", out);
}

/* Many parents reach many children by way of a point, whose name no node can have. */
static void print_dependency(const struct dag *dag, uint32_t index, FILE *out)
{
    const struct dag_dependency *dependency = &dag->dependencies.items[index];
    const struct dag_span parents = dag_parents(dag, index);
    const struct dag_span children = dag_children(dag, index);

    if (parents.count * children.count <= parents.count + children.count) {
        ARRAY_FOREACH(parent, &parents) {
            ARRAY_FOREACH(child, &children) {
                print_edge(dag->nodes.items[*parent].name, dag->nodes.items[*child].name,
                           dependency, out);
            }
        }
        return;
    }

    AUTO_FREE char *point = xasprintf("join %u", index);

    fprintf(out, "    \"%s\" [shape=point];\n", point);
    ARRAY_FOREACH(parent, &parents) {
        print_edge(dag->nodes.items[*parent].name, point, dependency, out);
    }
    ARRAY_FOREACH(child, &children) {
        print_edge(point, dag->nodes.items[*child].name, dependency, out);
    }
}

void print_dot(const struct dagman *dagman, const char *detail, FILE *out)
{
    static const char *const looks[NODE_STATES][2] = {
        [NODE_WAITING] = { "ellipse", " (I)" },
        [NODE_READY] = { "ellipse", " (I)" },
        [NODE_PRE] = { "ellipse style=dotted", " (Pre)" },
        [NODE_SUBMITTED] = { "ellipse peripheries=2", " (R)" },
        [NODE_POST] = { "ellipse style=dotted", " (Post)" },
        [NODE_DONE] = { "ellipse style=bold", " (Done)" },
        [NODE_FAILED] = { "box", " (E)" },
        [NODE_FUTILE] = { "box style=dotted", " (Futile)" },
    };
    const struct dag *dag = dagman->dag;
    AUTO_BUFFER header = { 0 };
    struct error error;

    (void)detail;
    if (dag->dot.header && file_read(dag->dot.header, DOT_HEADER_LIMIT, &header, &error) < 0) {
        out_warn(error.message);
    }
    fprintf(out, "digraph DAG {\n    label=\"DAGMan Job status at %s\";\n\n%s",
            local_date(clock_wall_s()).text, buffer_text(&header));
    for (uint32_t node = 0; node < dag->nodes.count; node++) {
        const char *const *look = looks[dagman->run->nodes[node].state];

        fputs("    ", out);
        print_quoted(dag->nodes.items[node].name, "", out);
        fprintf(out, " [shape=%s label=", look[0]);
        print_quoted(dag->nodes.items[node].name, look[1], out);
        fputs("];\n", out);
    }
    fputc('\n', out);
    for (uint32_t i = 0; i < dag->dependencies.count; i++) {
        print_dependency(dag, i, out);
    }
    fputs("}\n", out);
}

struct tally {
    int64_t all;
    int64_t failed;
    int64_t succeeded;
};

static void print_tally(const char *name, struct tally tally, FILE *out)
{
    fprintf(out,
            "    \"%s\":%" PRId64 ",\n    \"%s_failed\":%" PRId64 ",\n    \"%s_succeeded\":%" PRId64
            ",\n",
            name, tally.all, name, tally.failed, name, tally.succeeded);
}

static void print_counts(const struct dagman *dagman, FILE *out)
{
    const bool is_old = config_integer(dagman->config, "DAGMAN_METRICS_FILE_VERSION") == 1;
    const struct run *run = dagman->run;
    struct tally tallies[DAG_SERVICE + 1] = { 0 };
    int64_t ended = 0;

    for (uint32_t node = 0; node < dagman->dag->nodes.count; node++) {
        const struct dag_node *plan = dagman_node(dagman, node);
        struct tally *tally = &tallies[plan->kind == DAG_FINAL ? DAG_JOB : plan->kind];
        const bool has_failed = run->nodes[node].state == NODE_FAILED;
        const bool has_succeeded = run->nodes[node].state == NODE_DONE && !plan->is_done;

        *tally = (struct tally){ tally->all + 1, tally->failed + has_failed,
                                 tally->succeeded + has_succeeded };
        ended += has_failed || has_succeeded;
    }
    print_tally(is_old ? "jobs" : "nodes", tallies[DAG_JOB], out);
    print_tally(is_old ? "dag_jobs" : "dag_nodes", tallies[DAG_SUBDAG], out);
    fprintf(out, "    \"total_%s\":%zu,\n    \"total_%s_run\":%" PRId64 ",\n",
            is_old ? "jobs" : "nodes", dagman->dag->nodes.count, is_old ? "jobs" : "nodes", ended);
    if (!is_old) {
        const int64_t *jobs = run->job_counts;

        print_tally("service_nodes", tallies[DAG_SERVICE], out);
        fprintf(out,
                "    \"metrics_version\":2,\n    \"has_final_node\":%s,\n"
                "    \"provisioner_nodes\":0,\n    \"jobs_submitted\":%" PRId64 ",\n"
                "    \"jobs_succeeded\":%" PRId64 ",\n    \"jobs_failed\":%" PRId64 ",\n",
                dagman->dag->final.count > 0 ? "true" : "false",
                jobs[JOB_STATE_IDLE] + jobs[JOB_STATE_RUNNING] + jobs[JOB_STATE_HELD] +
                    jobs[JOB_STATE_ENDED],
                run->jobs_succeeded, jobs[JOB_STATE_ENDED] - run->jobs_succeeded);
    }
}

void print_metrics(const struct dagman *dagman, const char *detail, FILE *out)
{
    const double start_s = (double)dagman->start_ms / 1000;
    const double end_s = (double)clock_wall_ms() / 1000;
    const int64_t parent = classad_integer(dagman->own_ad, "DAGManJobId", -1);
    AUTO_FREE char *parent_id = parent < 0 ? xstrdup("") : xasprintf("%" PRId64, parent);

    (void)detail;
    fprintf(out,
            "{\n    \"client\":\"condor_dagman\",\n    \"version\":\"" CONDOR_VERSION_NUMBER "\",\n"
            "    \"type\":\"metrics\",\n    \"start_time\":%.3f,\n    \"end_time\":%.3f,\n"
            "    \"duration\":%.3f,\n    \"exitcode\":%d,\n    \"dagman_id\":\"%d\",\n"
            "    \"parent_dagman_id\":\"%s\",\n    \"rescue_dag_number\":%" PRId64 ",\n",
            start_s, end_s, end_s - start_s, dagman->run->exit_status, dagman->id.cluster,
            parent_id, dagman->rescue_number);
    print_counts(dagman, out);
    fprintf(out, "    \"DagStatus\":%d\n}\n", dagman->run->status);
}
