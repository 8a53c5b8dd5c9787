#include "daemons/dagman/bulletin.h"

#include <inttypes.h>
#include <sys/param.h>
#include <unistd.h>

#include "daemons/dagman/out.h"
#include "daemons/dagman/own_job.h"
#include "daemons/dagman/snapshots.h"
#include "lib/base/clock.h"

enum {
    /* A large DAG's files are written less often, so that they take a twentieth of the time. */
    REST_FACTOR = 20,
    NEVER_SHOWN = 0,
};

struct outlet {
    uint64_t shown; /* the version, as `version_of` gives it */
    int64_t due_ms;
};

struct bulletin {
    struct dagman *dagman;
    struct outlet table;
    struct outlet own_job;
    struct outlet status;
    struct outlet dot;
    int64_t dot_number;
};

struct bulletin *bulletin_new(struct dagman *dagman)
{
    struct bulletin *bulletin = NEW(struct bulletin);

    bulletin->dagman = dagman;
    return bulletin;
}

static uint64_t version_of(const struct run *run)
{
    return 1 + run->version;
}

static bool is_due(const struct outlet *outlet, const struct run *run, bool is_always_wanted)
{
    return (outlet->shown != version_of(run) || is_always_wanted) &&
           (run->phase == PHASE_OVER || clock_steady_ms() >= outlet->due_ms);
}

static void write_file(const struct dagman *dagman, struct outlet *outlet, const char *path,
                       snapshot_fn *print, int64_t interval_ms)
{
    const int64_t start_ms = clock_steady_ms();

    (void)snapshot_write(dagman, path, print, NULL);
    *outlet = (struct outlet){
        version_of(dagman->run),
        start_ms + MAX(interval_ms, REST_FACTOR * (clock_steady_ms() - start_ms)),
    };
}

static void write_dot(struct bulletin *bulletin)
{
    const struct dag_dot_file *dot = &bulletin->dagman->dag->dot;
    AUTO_FREE char *path = dot->is_numbered ? NULL : xstrdup(dot->path);

    while (dot->is_numbered && (path == NULL || access(path, F_OK) == 0)) {
        free(path);
        path = xasprintf("%s.%" PRId64, dot->path, bulletin->dot_number++);
    }
    write_file(bulletin->dagman, &bulletin->dot, path, print_dot, 0);
}

static void print_table(const struct run *run)
{
    static const char *const status_names[] = { "OK", "ERROR", "NODE_FAILED", "ABORT",
                                                "RM", "CYCLE", "HALTED" };
    const int64_t *counts = run->counts;

    out_say("DAG status: %d (DAG_STATUS_%s)", run->status, status_names[run->status]);
    out_say("Of %" PRId64 " nodes total:", run_total(run));
    out_say(" Done     Pre   Queued    Post   Ready   Un-Ready   Failed   Futile");
    out_say("  ===     ===      ===     ===     ===        ===      ===      ===");
    out_say("%5" PRId64 " %7" PRId64 " %8" PRId64 " %7" PRId64 " %7" PRId64 " %10" PRId64
            " %8" PRId64 " %8" PRId64,
            counts[NODE_DONE], counts[NODE_PRE], counts[NODE_SUBMITTED], counts[NODE_POST],
            counts[NODE_READY], counts[NODE_WAITING], counts[NODE_FAILED], counts[NODE_FUTILE]);
    out_say("%" PRId64 " job proc(s) currently held", run->job_counts[JOB_STATE_HELD]);
}

int bulletin_update(struct bulletin *bulletin, struct error *error)
{
    struct dagman *dagman = bulletin->dagman;
    const struct dag *dag = dagman->dag;
    const struct run *run = dagman->run;

    if (is_due(&bulletin->table, run, false)) {
        bulletin->table.shown = version_of(run);
        print_table(run);
    }
    if (dag->status.path && is_due(&bulletin->status, run, dag->status.is_always_updated)) {
        write_file(dagman, &bulletin->status, dag->status.path, print_node_status,
                   INT64_C(1000) * dag->status.interval_s);
    }
    if (dag->dot.path && (dag->dot.is_updated || bulletin->dot.shown == NEVER_SHOWN) &&
        is_due(&bulletin->dot, run, false)) {
        write_dot(bulletin);
    }
    if (is_due(&bulletin->own_job, run, false)) {
        if (own_job_show_progress(dagman, error) < 0) {
            return -1;
        }
        bulletin->own_job.shown = version_of(run);
    }
    return 0;
}
