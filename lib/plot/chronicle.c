#include "lib/plot/chronicle.h"

#include <string.h>
#include <sys/param.h>

#include "lib/plot/label.h"

/* The end of the year 9999. It keeps sums of times far from overflow. */
#define LATEST_MS INT64_C(253402300799000)

const struct phase_names phase_names[PHASE_COUNT] = {
    [PHASE_RUNNING] = { "running", "running" },
    [PHASE_FAILING] = { "failing", "ran and failed" },
    [PHASE_INTERRUPTED] = { "interrupted", "interrupted" },
    [PHASE_INPUT] = { "input", "setup and inputs" },
    [PHASE_OUTPUT] = { "output", "outputs" },
    [PHASE_SUSPENDED] = { "suspended", "suspended" },
    [PHASE_HELD] = { "held", "held" },
    [PHASE_QUEUED] = { "queued", "queued" },
    [PHASE_UNTOLD] = { "untold", "earlier tries" },
};

const char *const fate_names[FATE_COUNT] = {
    [FATE_SUCCEEDED] = "succeeded", [FATE_FAILED] = "failed", [FATE_REMOVED] = "removed",
    [FATE_RUNNING] = "running",     [FATE_HELD] = "held",     [FATE_IDLE] = "idle",
};

struct chronicle *chronicle_new(void)
{
    struct chronicle *chronicle = NEW(struct chronicle);

    chronicle->tick_ms = 1000;
    chronicle->start_ms = LATEST_MS;
    return chronicle;
}

void chronicle_free(struct chronicle *chronicle)
{
    if (chronicle == NULL) {
        return;
    }
    ARRAY_FOREACH(job, &chronicle->jobs) {
        free((*job)->name);
        free(*job);
    }
    ARRAY_FOREACH(stint, &chronicle->stints) {
        ARRAY_RELEASE(&(*stint)->spans);
        free(*stint);
    }
    MAP_FOREACH(entry, &chronicle->hosts_by_name) {
        AUTO_FREE struct plot_host *host = map_value(entry);

        free(host->name);
        free(host->label);
        ARRAY_RELEASE(&host->stints);
        ARRAY_RELEASE(&host->runs);
    }
    map_release(&chronicle->jobs_by_id);
    map_release(&chronicle->hosts_by_name);
    ARRAY_RELEASE(&chronicle->jobs);
    ARRAY_RELEASE(&chronicle->stints);
    ARRAY_RELEASE(&chronicle->hosts);
    ARRAY_RELEASE(&chronicle->unplaced);
    ARRAY_RELEASE(&chronicle->runs);
    ARRAY_RELEASE(&chronicle->waits);
    free(chronicle->title);
    free(chronicle->note);
    free(chronicle);
}

struct plot_job *chronicle_find(const struct chronicle *chronicle, struct job_id id)
{
    return map_get(&chronicle->jobs_by_id, label_of_job(id).text);
}

struct plot_job *chronicle_add(struct chronicle *chronicle, struct job_id id)
{
    struct plot_job *job = NEW(struct plot_job);

    *job = (struct plot_job){ .id = id, .fate = FATE_IDLE, .run_ms = -1 };
    ARRAY_PUSH(&chronicle->jobs, job);
    map_put(&chronicle->jobs_by_id, label_of_job(id).text, job);
    return job;
}

static struct span *last_span(const struct stint *stint)
{
    return &stint->spans.items[stint->spans.count - 1];
}

enum phase plot_job_phase(const struct plot_job *job)
{
    return job->is_within_span ? last_span(job->stint)->phase : PHASE_COUNT;
}

void chronicle_reach(struct chronicle *chronicle, int64_t time_ms)
{
    chronicle->end_ms = MAX(chronicle->end_ms, MIN(time_ms, LATEST_MS));
}

static void advance(struct chronicle *chronicle, struct plot_job *job, int64_t time_ms)
{
    job->latest_ms = MAX(job->latest_ms, MIN(time_ms, LATEST_MS));
    if (job->is_within_span) {
        job->stint->end_ms = last_span(job->stint)->end_ms = job->latest_ms;
    }
    if (job->latest_ms % 1000 != 0) {
        chronicle->tick_ms = 1;
    }
    chronicle->start_ms = MIN(chronicle->start_ms, job->latest_ms);
    chronicle_reach(chronicle, job->latest_ms);
}

/* Gives the run the phase that says how it ended. Returns how long it took. */
static int64_t judge_run(struct stint *stint, enum phase phase)
{
    int64_t run_ms = 0;

    ARRAY_FOREACH(span, &stint->spans) {
        if (span->phase == PHASE_RUNNING || span->phase == PHASE_SUSPENDED) {
            run_ms += span->end_ms - span->start_ms;
        }
        if (span->phase == PHASE_RUNNING) {
            span->phase = phase;
        }
    }
    return run_ms;
}

void chronicle_enter(struct chronicle *chronicle, struct plot_job *job, enum phase phase,
                     int64_t time_ms)
{
    const enum phase before = plot_job_phase(job);
    const bool was_on_host = before < PHASE_FIRST_WAIT;
    const bool is_on_host = phase < PHASE_FIRST_WAIT;

    advance(chronicle, job, time_ms);
    if (phase == before) {
        return;
    }
    if (was_on_host && !is_on_host) {
        (void)judge_run(job->stint, PHASE_INTERRUPTED);
    }
    if (before == PHASE_COUNT || (was_on_host && !is_on_host)) {
        job->stint = NEW(struct stint);
        *job->stint = (struct stint){ .job = job, .end_ms = job->latest_ms };
        ARRAY_PUSH(&chronicle->stints, job->stint);
    }
    ARRAY_PUSH(&job->stint->spans, (struct span){ phase, job->latest_ms, job->latest_ms });
    if (is_on_host && !was_on_host) {
        job->stint->arrival_ms = job->latest_ms;
        chronicle_place(chronicle, job, "");
    }
    job->is_within_span = true;
    job->run_ms = -1;
    job->fate = is_on_host ? FATE_RUNNING : phase == PHASE_HELD ? FATE_HELD : FATE_IDLE;
}

void chronicle_end(struct chronicle *chronicle, struct plot_job *job, enum fate fate,
                   int64_t time_ms)
{
    advance(chronicle, job, time_ms);
    if (plot_job_phase(job) < PHASE_FIRST_WAIT && fate == FATE_REMOVED) {
        (void)judge_run(job->stint, PHASE_INTERRUPTED);
    } else if (plot_job_phase(job) < PHASE_FIRST_WAIT) {
        job->run_ms = judge_run(job->stint, fate == FATE_FAILED ? PHASE_FAILING : PHASE_RUNNING);
    }
    job->is_within_span = false;
    job->fate = fate;
}

const struct span *stint_failure(const struct stint *stint)
{
    for (size_t i = stint->spans.count; i-- > 0;) {
        if (stint->spans.items[i].phase == PHASE_FAILING) {
            return &stint->spans.items[i];
        }
    }
    return NULL;
}

/* From "slot1_2@HOST", "<ADDRESS:PORT?alias=HOST&...>" or "<ADDRESS:PORT>". */
static char *host_name_in(const char *where)
{
    const char *alias = strstr(where, "alias=");

    if (*where != '<') {
        return xstrdup(strchr(where, '@') ? strchr(where, '@') + 1 : where);
    }
    if (alias != NULL) {
        alias += strlen("alias=");
        return xstrndup(alias, strcspn(alias, "&>"));
    }

    const char *colon = memrchr(where, ':', strcspn(where, "?>"));

    return colon ? xstrndup(where + 1, colon - where - 1) : xstrdup(where);
}

void chronicle_place(struct chronicle *chronicle, struct plot_job *job, const char *where)
{
    if (plot_job_phase(job) >= PHASE_FIRST_WAIT) {
        return;
    }

    AUTO_FREE char *name = host_name_in(where);
    struct plot_host *host = map_get(&chronicle->hosts_by_name, name);

    if (host == NULL) {
        host = NEW(struct plot_host);
        map_put(&chronicle->hosts_by_name, name, host);
        host->name = TAKE(name);
    }
    job->stint->host = host;
}
