/* from_log.c - the phases that a job's events tell. Any event may be missing. */
#include <string.h>

#include "lib/base/text.h"
#include "lib/classad/evaluate.h"
#include "lib/plot/sources.h"

struct telling {
    struct chronicle *chronicle;
    struct plot_job *job;
    const struct event *event;
    int64_t time_ms;
};

static void enter(const struct telling *telling, enum phase phase)
{
    chronicle_enter(telling->chronicle, telling->job, phase, telling->time_ms);
}

/* An editor or a paste may have left blanks after it. The caller frees the result. */
static char *trimmed(const char *name)
{
    AUTO_FREE char *copy = xstrdup(name);

    return xstrdup(text_trim(copy));
}

static void submitted(const struct telling *telling)
{
    AUTO(classad) *details = event_details(telling->event);
    const char *node = text_after(classad_string(details, "LogNotes", ""), "DAG Node: ");

    telling->job->name = node ? trimmed(node) : NULL;
    enter(telling, PHASE_QUEUED);
}

static void place(const struct telling *telling, const char *where)
{
    AUTO_FREE char *name = trimmed(where);

    chronicle_place(telling->chronicle, telling->job, name);
}

static void executing(const struct telling *telling)
{
    AUTO(classad) *details = event_details(telling->event);
    const enum phase before = plot_job_phase(telling->job);

    /* A run whose end was never logged. */
    if (before == PHASE_RUNNING || before == PHASE_SUSPENDED) {
        enter(telling, PHASE_QUEUED);
    }
    enter(telling, PHASE_RUNNING);
    place(telling, classad_string(details, "SlotName", classad_string(details, "ExecuteHost", "")));
}

static void transferring(const struct telling *telling)
{
    AUTO(classad) *details = event_details(telling->event);
    const int64_t type = classad_integer(details, "Type", 0);
    const enum phase before = plot_job_phase(telling->job);

    if (type == TRANSFER_EVENT_INPUT_QUEUED || type == TRANSFER_EVENT_INPUT_STARTED) {
        if (before != PHASE_INPUT && before < PHASE_FIRST_WAIT) {
            enter(telling, PHASE_QUEUED);
        }
        enter(telling, PHASE_INPUT);
        place(telling, classad_string(details, "Host", ""));
    } else if (type == TRANSFER_EVENT_OUTPUT_FINISHED && before == PHASE_OUTPUT) {
        enter(telling, PHASE_RUNNING); /* as it is after a checkpoint */
    } else if (type > TRANSFER_EVENT_INPUT_FINISHED && before == PHASE_RUNNING) {
        enter(telling, PHASE_OUTPUT);
    }
}

/* The exit code is on the second line, and reading the others would take most of our time. */
static struct classad *opening_details(const struct event *event)
{
    const char *end = memmem(event->text, event->length, "\n\t\t", 3);
    struct event opening = *event;

    if (event->form == EVENTS_AS_TEXT && end != NULL) {
        opening.length = (size_t)(end + 1 - event->text);
    }
    return event_details(&opening);
}

static void terminated(const struct telling *telling)
{
    AUTO(classad) *details = opening_details(telling->event);
    const bool has_succeeded = classad_integer(details, "ReturnValue", -1) == 0;

    chronicle_end(telling->chronicle, telling->job, has_succeeded ? FATE_SUCCEEDED : FATE_FAILED,
                  telling->time_ms);
}

static void aborted(const struct telling *telling)
{
    if (telling->job->fate >= FATE_RUNNING) {
        chronicle_end(telling->chronicle, telling->job, FATE_REMOVED, telling->time_ms);
    }
}

/* HTCondor may log the end of a run after the hold or the removal that caused it. */
static void interrupted(const struct telling *telling)
{
    if (telling->job->fate == FATE_RUNNING || telling->job->fate == FATE_IDLE) {
        enter(telling, PHASE_QUEUED);
    }
}

static void held(const struct telling *telling)
{
    enter(telling, PHASE_HELD);
}

static void released(const struct telling *telling)
{
    enter(telling, PHASE_QUEUED);
}

static void suspended(const struct telling *telling)
{
    enter(telling, PHASE_SUSPENDED);
}

static void unsuspended(const struct telling *telling)
{
    if (plot_job_phase(telling->job) == PHASE_SUSPENDED) {
        enter(telling, PHASE_RUNNING);
    }
}

static void (*const tellers[])(const struct telling *telling) = {
    [EVENT_SUBMIT] = submitted,
    [EVENT_EXECUTE] = executing,
    [EVENT_EVICTED] = interrupted,
    [EVENT_TERMINATED] = terminated,
    [EVENT_SHADOW_EXCEPTION] = interrupted,
    [EVENT_ABORTED] = aborted,
    [EVENT_SUSPENDED] = suspended,
    [EVENT_UNSUSPENDED] = unsuspended,
    [EVENT_HELD] = held,
    [EVENT_RELEASED] = released,
    [EVENT_RECONNECT_FAILED] = interrupted,
    [EVENT_FILE_TRANSFER] = transferring,
};

void chronicle_take_event(struct chronicle *chronicle, const struct event *event, int64_t now_s)
{
    struct telling telling = { chronicle, NULL, event, event_time_ms(event, now_s) };

    chronicle_reach(chronicle, telling.time_ms);
    /* DAGMan logs the scripts of a node that has no job under a cluster of 0 or less. */
    if ((size_t)event->kind >= COUNT_OF(tellers) || tellers[event->kind] == NULL ||
        event->id.cluster <= 0 || event->id.proc < 0 || event->subproc > 0) {
        return;
    }
    /* A log that outlives its pool sees the same ids again. */
    telling.job = event->kind != EVENT_SUBMIT ? chronicle_find(chronicle, event->id) : NULL;
    telling.job = telling.job ?: chronicle_add(chronicle, event->id);
    tellers[event->kind](&telling);
}
