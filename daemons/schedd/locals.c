#include "daemons/schedd/locals.h"

#include <sys/statvfs.h>

#include "daemons/schedd/jobs.h"
#include "daemons/schedd/local_run.h"
#include "lib/classad/evaluate.h"

enum {
    SLICE_JOBS = 100,
    RETRY_MS = 1000,          /* for rules that read the clock */
    RETRIED_JOBS_PER_MS = 20, /* so that many refused jobs cannot keep the schedd busy */
};

enum kind {
    SCHEDULER,
    LOCAL,
    KIND_COUNT
};

static const struct kind_names {
    const char *knob;
    const char *rule; /* in the schedd's ad */
    const char *running;
    const char *idle;
    const char *refusal;
} kinds[KIND_COUNT] = {
    [SCHEDULER] = { "START_SCHEDULER_UNIVERSE", "StartSchedulerUniverse",
                    "TotalSchedulerJobsRunning", "TotalSchedulerJobsIdle",
                    "the schedd's START_SCHEDULER_UNIVERSE is not true for it" },
    [LOCAL] = { "START_LOCAL_UNIVERSE", "StartLocalUniverse", "TotalLocalJobsRunning",
                "TotalLocalJobsIdle", "the schedd's START_LOCAL_UNIVERSE is not true for it" },
};

struct line {
    enum kind kind;
    struct heap waiting;
    struct heap refused;
    int64_t running_count;
};

struct locals {
    struct schedd *schedd;
    struct classad *host;
    struct map lines;   /* by line_key, the one that has waited longest for a start first */
    struct map running; /* of struct job, by job_key */
    struct timer *starting;
    struct timer *retry;
    size_t refused_count;
};

static bool is_before(const void *a, const void *b)
{
    return job_runs_before(a, b);
}

static const struct heap_order order = { is_before, offsetof(struct job, place) };

static enum kind kind_of(const struct job *job)
{
    return classad_integer(job->ad, "JobUniverse", 0) == JOB_UNIVERSE_LOCAL ? LOCAL : SCHEDULER;
}

static char *line_key(const struct job *job)
{
    return xasprintf("%d %s", kind_of(job), job->cluster->owner->user);
}

static char *job_key(const struct job *job)
{
    return xasprintf("%d.%d", job->cluster->id, job->proc);
}

static struct line *line_of(struct locals *locals, const struct job *job)
{
    AUTO_FREE char *key = line_key(job);
    struct line *line = map_get(&locals->lines, key);

    if (line == NULL) {
        line = NEW(struct line);
        line->kind = kind_of(job);
        map_put(&locals->lines, key, line);
    }
    return line;
}

static void count(const struct locals *locals, const char *figure, int change)
{
    struct classad *ad = locals->schedd->daemon.ad;

    classad_set_integer(ad, figure, classad_integer(ad, figure, 0) + change);
}

static bool holds(const struct heap *heap, const struct job *job)
{
    return job->place < heap->count && heap->items[job->place] == job;
}

void locals_place(struct locals *locals, struct job *job, bool is_waiting)
{
    struct line *line = line_of(locals, job);
    const bool was_refused = holds(&line->refused, job);
    const bool was_waiting = was_refused || holds(&line->waiting, job);

    if (was_waiting) {
        heap_remove(was_refused ? &line->refused : &line->waiting, &order, job);
    }
    if (is_waiting) {
        heap_add(&line->waiting, &order, job);
        timer_soon(locals->starting);
    }
    locals->refused_count -= was_refused;
    count(locals, kinds[line->kind].idle, is_waiting - was_waiting);
}

/* Sets `*is_for_all` if the rest of the job's line would be refused as well. */
static const char *refusal_of(const struct locals *locals, const struct job *job, bool *is_for_all)
{
    AUTO_FREE char *key = line_key(job);
    const struct line *line = map_get(&locals->lines, key);
    const struct kind_names *names = &kinds[kind_of(job)];
    const struct expr *rule = classad_lookup(locals->host, names->rule);
    const struct expr *requirements = classad_lookup(job->ad, "Requirements");

    *is_for_all = true;
    if (line != NULL && line->kind == SCHEDULER &&
        line->running_count >=
            config_integer(locals->schedd->daemon.config, "MAX_RUNNING_SCHEDULER_JOBS_PER_OWNER")) {
        return "its owner has as many running as MAX_RUNNING_SCHEDULER_JOBS_PER_OWNER allows";
    }
    if (rule != NULL && !expr_holds(rule, locals->host, job->ad)) {
        AUTO_REFERENCES read = REFERENCES_EMPTY;

        references_add_expr(&read, rule, locals->host);
        *is_for_all = map_count(&read.target) == 0 && !read.is_open;
        return names->refusal;
    }
    *is_for_all = false;
    return requirements == NULL || expr_holds(requirements, job->ad, locals->host)
               ? NULL
               : "its Requirements are not true of the schedd's ad";
}

const char *locals_refusal(const struct locals *locals, const struct job *job)
{
    bool unused = false;

    return refusal_of(locals, job, &unused);
}

static void retry_within(const struct locals *locals, int64_t delay_ms)
{
    timer_within(locals->retry, delay_ms + (int64_t)locals->refused_count / RETRIED_JOBS_PER_MS);
}

/* Starts the line's first job, or has it step aside. False if the line cannot move. */
static bool advance(struct locals *locals, struct line *line)
{
    struct job *job = line->waiting.items[0];
    bool is_for_all = false;

    if (refusal_of(locals, job, &is_for_all) == NULL) {
        local_run_start(locals->schedd, job);
        return true;
    }
    if (!is_for_all) {
        heap_remove(&line->waiting, &order, job);
        heap_add(&line->refused, &order, job);
        locals->refused_count++;
    }
    retry_within(locals, RETRY_MS);
    return !is_for_all;
}

static void start_slice(void *context)
{
    struct locals *locals = context;
    size_t steps = 0;

    for (bool has_moved = !locals->schedd->is_stopping; has_moved && steps < SLICE_JOBS;) {
        has_moved = false;
        MAP_FOREACH(entry, &locals->lines) {
            struct line *line = map_value(entry);

            if (line->waiting.count > 0 && advance(locals, line)) {
                AUTO_FREE char *key = xstrdup(map_key(entry));

                map_put(&locals->lines, key, map_remove(&locals->lines, key));
                has_moved = true;
                steps++;
                break;
            }
        }
    }
    if (steps == SLICE_JOBS) {
        timer_cancel(locals->starting); /* it must not run again on this turn of the loop */
        timer_after(locals->starting, 0);
    }
}

static void on_retry(void *context)
{
    struct locals *locals = context;

    MAP_FOREACH(entry, &locals->lines) {
        struct line *line = map_value(entry);

        ARRAY_FOREACH(job, &line->refused) {
            heap_add(&line->waiting, &order, *job);
        }
        ARRAY_RELEASE(&line->refused);
    }
    locals->refused_count = 0;
    start_slice(locals);
}

void locals_note_start(struct locals *locals, struct job *job)
{
    AUTO_FREE char *key = job_key(job);
    struct line *line = line_of(locals, job);

    map_put(&locals->running, key, job);
    line->running_count++;
    count(locals, kinds[line->kind].running, 1);
}

void locals_note_end(struct locals *locals, const struct job *job)
{
    AUTO_FREE char *key = job_key(job);
    struct line *line = line_of(locals, job);

    map_remove(&locals->running, key);
    line->running_count--;
    count(locals, kinds[line->kind].running, -1);
    retry_within(locals, 0);
    timer_soon(locals->starting);
}

void locals_vacate_all(struct locals *locals, bool is_graceful)
{
    AUTO(classad) *details = classad_new();

    classad_set_string(details, "Reason", "the schedd is stopping");
    classad_set_boolean(details, "Fast", !is_graceful);
    MAP_FOREACH(entry, &locals->running) {
        struct job *job = map_value(entry);

        if (!is_graceful || classad_lookup(job->ad, "PendingStopReason") == NULL) {
            job_apply(locals->schedd, job, HAPPENED_VACATED, details);
        }
    }
}

bool locals_are_running(const struct locals *locals)
{
    return map_count(&locals->running) > 0;
}

const struct classad *locals_host(const struct locals *locals)
{
    return locals->host;
}

static void set_from_knob(struct classad *ad, const char *name, const struct site *site,
                          const char *knob)
{
    AUTO(expr) *expr = site_formula(site, knob);

    if (expr != NULL) {
        classad_set(ad, name, expr);
    } else {
        classad_remove(ad, name);
    }
}

/* What the Requirements that condor_submit writes ask of a machine. */
static void describe_host(const struct site *site, struct classad *ad)
{
    const char *folder = site_text(site, "LOCAL_UNIV_EXECUTE");
    struct statvfs disk;

    classad_set_string(ad, "Arch", site_text(site, "ARCH"));
    classad_set_string(ad, "OpSys", site_text(site, "OPSYS"));
    classad_set_string(ad, "FileSystemDomain", site_text(site, "FILESYSTEM_DOMAIN"));
    set_from_knob(ad, "Cpus", site, "DETECTED_CPUS");
    set_from_knob(ad, "Memory", site, "DETECTED_MEMORY");
    /* Without the folder, a job is better told so by its minder. */
    classad_set_integer(
        ad, "Disk",
        statvfs(folder, &disk) == 0 ? (int64_t)(disk.f_blocks * disk.f_frsize / 1024) : INT64_MAX);
    classad_set_boolean(ad, "HasJobDeferral", true);
}

void locals_configure(struct locals *locals)
{
    const struct daemon *daemon = &locals->schedd->daemon;

    for (enum kind kind = 0; kind < KIND_COUNT; kind++) {
        set_from_knob(daemon->ad, kinds[kind].rule, &daemon->site, kinds[kind].knob);
    }
    set_from_knob(locals->host, "MachineMaxVacateTime", &daemon->site, "MachineMaxVacateTime");
    describe_host(&daemon->site, daemon->ad);
    retry_within(locals, 0);
}

struct locals *locals_new(struct schedd *schedd)
{
    struct locals *locals = NEW(struct locals);

    *locals = (struct locals){
        .schedd = schedd,
        .host = classad_new(),
        .starting = timer_new(start_slice, locals),
        .retry = timer_new(on_retry, locals),
    };
    classad_set_parent(locals->host, schedd->daemon.ad);
    for (enum kind kind = 0; kind < KIND_COUNT; kind++) {
        count(locals, kinds[kind].running, 0);
        count(locals, kinds[kind].idle, 0);
    }
    locals_configure(locals);
    return locals;
}
