/* actions.c - removing, holding, releasing, vacating, suspending and continuing jobs.
 *
 * The program hears the results, says that it agrees, and hears that they stand. It has no way of
 * disagreeing, so the action is carried out and made durable before the first of those. */
#include <inttypes.h>
#include <string.h>

#include "daemons/cedar/tasks.h"
#include "lib/base/text.h"
#include "lib/classad/evaluate.h"

enum result {
    RESULT_ERROR,
    RESULT_DONE,
    RESULT_NOT_FOUND,
    RESULT_BAD_STATUS,
    RESULT_ALREADY_DONE,
    RESULT_DENIED,
    RESULT_COUNT,
};

enum {
    RESULTS_OF_EACH = 1,
    RESULTS_IN_TOTAL = 2,
};

/* By HTCondor's JobAction. */
static const struct verb {
    const char *command;
    const char *reason; /* the attribute that has it */
    const char *flag;
} verbs[] = {
    [1] = { "hold-jobs", "HoldReason", NULL },
    [2] = { "release-jobs", "ReleaseReason", NULL },
    [3] = { "remove-jobs", "RemoveReason", NULL },
    [4] = { "remove-jobs", "RemoveReason", "Force" },
    [5] = { "vacate-jobs", "VacateReason", NULL },
    [6] = { "vacate-jobs", "VacateReason", "Fast" },
    [8] = { "suspend-jobs", "SuspendReason", NULL },
    [9] = { "continue-jobs", "ContinueReason", NULL },
};

/* Each result's count in the schedd's reply, and its letter among the Verdicts there. */
static const struct {
    const char *count;
    char letter;
} meanings[RESULT_COUNT] = {
    [RESULT_DONE] = { "Done", 'D' },
    [RESULT_BAD_STATUS] = { "BadStatus", 'B' },
    [RESULT_ALREADY_DONE] = { "AlreadyDone", 'A' },
    [RESULT_DENIED] = { "Denied", 'N' },
};

struct ids {
    ARRAY_FIELDS(struct job_id);
};

static void ids_release(struct ids *ids)
{
    ARRAY_RELEASE(ids);
}

static int compare_ids(const void *a, const void *b)
{
    return job_id_compare(*(const struct job_id *)a, *(const struct job_id *)b);
}

/* In the order of the schedd's Verdicts. */
static int read_ids(const struct classad *request, struct ids *ids, struct error *error)
{
    AUTO_STRINGS words = { 0 };
    AUTO_MAP seen = { 0 };

    text_split(classad_string(request, "ActionIds", ""), LIST_SEPARATORS, &words);
    ARRAY_FOREACH(word, &words) {
        char *whole = strstr(*word, ".-1");
        struct job_id id;

        if (whole != NULL && text_equal(whole, ".-1")) {
            *whole = '\0';
        }
        if (!job_id_parse(*word, &id)) {
            return error_set(error, "\"%s\" is not a job's id", *word);
        }
        if (map_put(&seen, *word, ids) == NULL) {
            ARRAY_PUSH(ids, id);
        }
    }
    if (ids->count > 1) {
        qsort(ids->items, ids->count, sizeof(*ids->items), compare_ids);
    }
    return 0;
}

/* Kuntur's own commands sign their reasons. HTCondor's leave that to the schedd. */
static void put_reason(const char *reason, const char *user, struct classad *order)
{
    AUTO_FREE char *signed_reason =
        xasprintf("%s (by user %.*s)", reason, (int)strcspn(user, "@"), user);

    classad_set_string(order, "Reason", signed_reason);
}

static struct classad *act(struct session *session, const struct classad *request,
                           const struct ids *ids, struct error *error)
{
    const int64_t number = classad_integer(request, "JobAction", 0);
    const struct verb *verb = &verbs[number > 0 && number < (int64_t)COUNT_OF(verbs) ? number : 0];

    if (verb->command == NULL) {
        error_set(error, "Kuntur does not serve HTCondor's JobAction %" PRId64, number);
        return NULL;
    }
    /* An empty list, as a workflow that has no jobs left to cancel passes, is no mistake. */
    if (ids->count == 0 && classad_lookup(request, "ActionConstraint") == NULL) {
        return classad_new();
    }

    AUTO(classad) *order = message_header(verb->command);
    const char *reason = classad_string(request, verb->reason, "");
    AUTO_BUFFER jobs = { 0 };

    ARRAY_FOREACH(id, ids) {
        add_job_id(&jobs, *id);
    }
    classad_set_string(order, "Jobs", buffer_text(&jobs));
    classad_set_boolean(order, "Itemize", true);
    classad_set_integer(order, "SubCode", classad_integer(request, "HoldReasonSubCode", 0));
    if (classad_lookup(request, "ActionConstraint") != NULL) {
        classad_set(order, "Constraint", classad_lookup(request, "ActionConstraint"));
    }
    if (*reason != '\0') {
        put_reason(reason, session->user, order);
    }
    if (verb->flag != NULL) {
        classad_set_boolean(order, verb->flag, true);
    }
    return session_call(session, order, NULL, error);
}

static enum result result_of(const char *verdicts, size_t length, size_t index)
{
    for (enum result result = 0; result < RESULT_COUNT && index < length; result++) {
        if (meanings[result].letter == verdicts[index]) {
            return result;
        }
    }
    return RESULT_NOT_FOUND;
}

/* `outcome` is NULL if the request was refused as a whole. */
static void put_results(const struct classad *outcome, const struct ids *ids, bool is_of_each,
                        struct classad *answer)
{
    const char *verdicts = outcome ? classad_string(outcome, "Verdicts", "") : "";
    const size_t length = strlen(verdicts);
    int64_t totals[RESULT_COUNT] = { [RESULT_ERROR] = outcome == NULL };

    for (size_t i = 0; i < ids->count; i++) {
        const struct job_id id = ids->items[i];
        const enum result result = outcome ? result_of(verdicts, length, i) : RESULT_ERROR;
        AUTO_FREE char *name = id.proc == WHOLE_CLUSTER
                                   ? xasprintf("cluster_%d", id.cluster)
                                   : xasprintf("job_%d_%d", id.cluster, id.proc);

        totals[RESULT_NOT_FOUND] += result == RESULT_NOT_FOUND;
        if (is_of_each) {
            classad_set_integer(answer, name, result);
        }
    }
    for (enum result result = 0; result < RESULT_COUNT; result++) {
        AUTO_FREE char *name = xasprintf("result_total_%d", result);

        if (outcome != NULL && meanings[result].count != NULL) {
            totals[result] = classad_integer(outcome, meanings[result].count, 0);
        }
        classad_set_integer(answer, name, totals[result]);
    }
    classad_set_integer(answer, "ActionResultType",
                        is_of_each ? RESULTS_OF_EACH : RESULTS_IN_TOTAL);
    classad_set_integer(answer, "ActionResult", totals[RESULT_DONE] > 0);
    classad_set_integer(answer, "TotalJobAds",
                        outcome ? classad_integer(outcome, "JobCount", 0) : 0);
}

int serve_action(struct session *session, struct error *error)
{
    AUTO(classad) *request = session_listen_for_ad(session, error);
    __attribute__((cleanup(ids_release))) struct ids ids = { 0 };

    if (request == NULL) {
        return -1;
    }

    AUTO(classad) *outcome =
        read_ids(request, &ids, error) < 0 ? NULL : act(session, request, &ids, error);
    AUTO(classad) *answer = classad_new();
    int64_t agreement = 0;

    classad_set_integer(answer, "JobAction", classad_integer(request, "JobAction", 0));
    put_results(outcome, &ids, classad_integer(request, "ActionResultType", 0) == RESULTS_OF_EACH,
                answer);
    if (outcome == NULL) {
        classad_set_string(answer, "ErrorString", error->message);
    }
    session_say_ad(session, answer);
    if (!classad_boolean(answer, "ActionResult", false)) {
        return outcome ? 0 : -1;
    }
    if (session_listen_for_integer(session, &agreement, error) < 0) {
        return -1;
    }
    session_say_integer(session, true);
    return 0;
}

int serve_reschedule(struct session *session, struct error *error)
{
    AUTO(classad) *order = message_header("reschedule");
    AUTO(classad) *reply = session_call(session, order, NULL, error);

    return reply ? 0 : -1;
}
