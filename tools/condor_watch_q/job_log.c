#include "tools/condor_watch_q/job_log.h"

#include "lib/base/clock.h"
#include "lib/classad/evaluate.h"
#include "lib/eventlog/reader.h"

enum {
    NO_STANDING = -1
};

struct job_log {
    const char *path;
    const struct wishes *wishes;
    struct event_reader *reader;
    struct map clusters; /* by id */
    struct map jobs;     /* by id. A value is the job's standing, plus one. */
    struct cluster_states states;
};

struct job_log *job_log_open(const char *path, const struct wishes *wishes, struct error *error)
{
    struct event_reader *reader = event_reader_open(path, error);
    struct job_log *log = reader ? NEW(struct job_log) : NULL;

    if (log != NULL) {
        *log = (struct job_log){ .path = path, .wishes = wishes, .reader = reader };
    }
    return log;
}

void job_log_free(struct job_log *log)
{
    ARRAY_FOREACH(state, &log->states) {
        classad_unref((*state)->ad);
        free(*state);
    }
    ARRAY_RELEASE(&log->states);
    map_release(&log->clusters);
    map_release(&log->jobs);
    event_reader_free(log->reader);
    free(log);
}

static struct cluster_state *cluster_of(struct job_log *log, const struct event *event)
{
    AUTO_FREE char *key = xasprintf("%d", event->id.cluster);
    struct cluster_state *state = map_get(&log->clusters, key);

    if (state == NULL) {
        state = NEW(struct cluster_state);
        *state = (struct cluster_state){ .id = event->id.cluster, .ad = classad_new() };
        classad_set_string(state->ad, "UserLog", log->path);
        classad_set_integer(state->ad, "QDate", event_time_s(event, clock_wall_s()));
        map_put(&log->clusters, key, state);
        ARRAY_PUSH(&log->states, state);
    }
    return state;
}

static int standing_after_transfer(const struct event *event)
{
    AUTO(classad) *details = event_details(event);
    const int64_t type = classad_integer(details, "Type", 0);

    return type == TRANSFER_EVENT_INPUT_STARTED || type == TRANSFER_EVENT_OUTPUT_STARTED
               ? STANDING_TRANSFERRING
           : type == TRANSFER_EVENT_OUTPUT_FINISHED ? STANDING_RUNNING
                                                    : NO_STANDING;
}

static int ending_of(const struct event *event)
{
    AUTO(classad) *details = event_details(event);

    return classad_boolean(details, "TerminatedNormally", true)
               ? (uint8_t)classad_integer(details, "ReturnValue", 0)
               : -(uint8_t)classad_integer(details, "TerminatedBySignal", 1);
}

static int standing_after(const struct event *event)
{
    switch (event->kind) {
    case EVENT_SUBMIT:
    case EVENT_EVICTED:
    case EVENT_SHADOW_EXCEPTION:
    case EVENT_RELEASED:
    case EVENT_RECONNECT_FAILED:
        return STANDING_IDLE;
    case EVENT_EXECUTE:
    case EVENT_UNSUSPENDED:
        return STANDING_RUNNING;
    case EVENT_FILE_TRANSFER:
        return standing_after_transfer(event);
    case EVENT_SUSPENDED:
        return STANDING_SUSPENDED;
    case EVENT_HELD:
        return STANDING_HELD;
    case EVENT_ABORTED:
        return STANDING_REMOVED;
    case EVENT_TERMINATED:
        return ending_of(event) == 0 ? STANDING_SUCCEEDED : STANDING_FAILED;
    default:
        return NO_STANDING;
    }
}

/* A job's eviction may be logged after the hold or the removal that caused it. */
static bool is_aftermath(const struct event *event, int before)
{
    return (before == STANDING_HELD || before == STANDING_REMOVED) &&
           (event->kind == EVENT_EVICTED || event->kind == EVENT_SHADOW_EXCEPTION ||
            event->kind == EVENT_FILE_TRANSFER);
}

static bool follow(struct job_log *log, const struct event *event)
{
    if (event->kind == EVENT_CLUSTER_SUBMIT || event->kind == EVENT_CLUSTER_REMOVE) {
        classad_set_boolean(cluster_of(log, event)->ad, "MakesJobs",
                            event->kind == EVENT_CLUSTER_SUBMIT);
        return true;
    }

    AUTO_FREE char *key = xasprintf("%d.%d.%d", event->id.cluster, event->id.proc, event->subproc);
    const int before = (int)(intptr_t)map_get(&log->jobs, key) - 1;
    const int after = standing_after(event);

    if (after == NO_STANDING || is_aftermath(event, before)) {
        return false;
    }

    struct cluster_state *state = cluster_of(log, event);

    map_put(&log->jobs, key, (void *)(intptr_t)(after + 1));
    if (before != NO_STANDING) {
        state->counts[before]--;
    }
    if (state->counts[after]++ == 0 && after == STANDING_FAILED) {
        state->first_failure = ending_of(event);
    }
    if (after < STANDING_HELD) {
        classad_set_integer(state->ad, "EnteredCurrentStatus", event_time_s(event, clock_wall_s()));
    }
    return true;
}

int job_log_advance(struct job_log *log, struct strings *warnings, struct error *error)
{
    bool has_changed = false;

    while (true) {
        struct event event;

        switch (event_reader_next(log->reader, &event, error)) {
        case EVENT_FOUND:
            has_changed |= wishes_admit(log->wishes, event.id.cluster) && follow(log, &event);
            break;
        case EVENT_SKIPPED:
            strings_add(warnings, error->message);
            break;
        case EVENT_NOT_YET:
            return has_changed;
        case EVENT_FAILED:
            return -1;
        }
    }
}

const struct cluster_states *job_log_states(const struct job_log *log)
{
    return &log->states;
}
