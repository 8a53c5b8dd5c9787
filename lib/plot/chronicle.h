/* chronicle.h - what some jobs did when, and where: the facts that every picture is drawn from.
 *
 * A source tells each job's phases in order. chronicle_close then ends what is still going on and
 * works out the figures, after which the chronicle is only read. Times are since 1970. */
#pragma once

#include "lib/base/array.h"
#include "lib/base/map.h"
#include "lib/job/job_id.h"

/* In the order in which they are stacked. */
enum phase {
    PHASE_RUNNING,
    PHASE_FAILING,     /* running, in a run that went on to fail */
    PHASE_INTERRUPTED, /* the same, in one that was evicted, held, removed or lost */
    PHASE_INPUT,
    PHASE_OUTPUT,
    PHASE_SUSPENDED,
    PHASE_HELD, /* from here on, the job is on no host */
    PHASE_QUEUED,
    PHASE_UNTOLD, /* earlier runs and the waits between them, of which an ad keeps no times */
    PHASE_COUNT,
    PHASE_FIRST_WAIT = PHASE_HELD,
};

extern const struct phase_names {
    const char *key; /* its class in a style sheet */
    const char *label;
} phase_names[PHASE_COUNT];

enum fate {
    FATE_SUCCEEDED,
    FATE_FAILED,
    FATE_REMOVED,
    FATE_RUNNING, /* from here on, the job has not ended */
    FATE_HELD,
    FATE_IDLE,
    FATE_COUNT,
};

extern const char *const fate_names[FATE_COUNT];

struct span {
    enum phase phase;
    int64_t start_ms;
    int64_t end_ms;
};

/* A wait, and the stay on a host that followed it. Either may be missing. */
struct stint {
    struct plot_job *job;
    struct plot_host *host;
    ARRAY(struct span) spans; /* at least one; each starts where the last ended */
    int64_t arrival_ms;       /* on the host */
    int64_t end_ms;
};

struct stints {
    ARRAY_FIELDS(struct stint *);
};

/* Sorted, once the chronicle is closed. */
struct durations {
    ARRAY_FIELDS(int64_t);
};

struct plot_job {
    struct job_id id;
    char *name; /* of its node in a DAG, or NULL */
    enum fate fate;
    struct stint *stint; /* its latest */
    bool is_within_span;
    int64_t latest_ms;
    int64_t run_ms; /* of the run in which it succeeded or failed; otherwise -1 */
};

struct plot_host {
    char *name;
    char *label;          /* without a domain that all share */
    struct stints stints; /* in order of arrival */
    struct durations runs;
};

struct chronicle {
    char *title;
    char *note;      /* what the pictures cannot show, or NULL */
    int64_t tick_ms; /* 1000 unless some time is finer than a second */
    int64_t start_ms;
    int64_t end_ms;
    ARRAY(struct plot_job *) jobs;
    struct stints stints;
    struct map jobs_by_id;
    struct map hosts_by_name;

    /* These are for chronicle_close to fill. */
    ARRAY(struct plot_host *) hosts; /* in order of name */
    struct stints unplaced;
    size_t fates[FATE_COUNT];
    bool has_phase[PHASE_COUNT];
    struct durations runs;
    struct durations waits; /* in the queue, before each stay on a host */
    size_t most_at_once;
};

struct chronicle *chronicle_new(void);
void chronicle_free(struct chronicle *chronicle);
DEFINE_AUTO(chronicle, chronicle_free)

/* The latest job with that id, or NULL. */
struct plot_job *chronicle_find(const struct chronicle *chronicle, struct job_id id);
struct plot_job *chronicle_add(struct chronicle *chronicle, struct job_id id);

/* In these three, a time before the job's latest counts as that. A wait that follows a stay on a
 * host marks that run as interrupted. */
void chronicle_enter(struct chronicle *chronicle, struct plot_job *job, enum phase phase,
                     int64_t time_ms);
/* `fate` is one of the first three. */
void chronicle_end(struct chronicle *chronicle, struct plot_job *job, enum fate fate,
                   int64_t time_ms);
/* Says that the jobs which have not ended were as they are until at least then. */
void chronicle_reach(struct chronicle *chronicle, int64_t time_ms);

/* Names the host of the job's present stay, from a slot's name or a daemon's address. */
void chronicle_place(struct chronicle *chronicle, struct plot_job *job, const char *where);

/* PHASE_COUNT if it has ended, or is yet to begin. */
enum phase plot_job_phase(const struct plot_job *job);

void chronicle_close(struct chronicle *chronicle);

/* The quantile, from 0 for the shortest to 1 for the longest; -1 if there are none. */
int64_t durations_at(const struct durations *durations, double part);
void durations_sort(struct durations *durations);

/* The span in which the stint's run failed, or NULL. */
const struct span *stint_failure(const struct stint *stint);
