#include "tools/condor_resubmit/failures.h"

#include <inttypes.h>

#include "lib/base/text.h"
#include "lib/classad/evaluate.h"
#include "lib/job/run.h"

enum {
    IDS_IN_A_QUERY = 50000
};

#define JUDGED_ATTRIBUTES                                                                          \
    "ClusterId,ProcId,ResubmitClusterId,ResubmitProcId,Owner,JobStatus,ExitBySignal,ExitCode,"     \
    "ExitSignal,JobSuccessExitCode,HoldReason,HoldReasonCode,RemoveReason,TotalSubmitProcs"

struct line {
    struct failure failure; /* with no `why` unless it has failed */
    bool is_unfinished;
};

struct survey {
    const struct search *search;
    struct map lines; /* by the id of the first job */
    bool adds_lines;
    char *owner;
    int32_t first_cluster;
    int64_t submitted_count;
    struct classad *shared;
};

static char *text_of(struct job_id id)
{
    return xasprintf("%" PRId32 ".%" PRId32, id.cluster, id.proc);
}

static struct job_id first_of(const struct classad *job)
{
    const struct job_id own = job_id_of(job);

    return (struct job_id){ (int32_t)classad_integer(job, "ResubmitClusterId", own.cluster),
                            (int32_t)classad_integer(job, "ResubmitProcId", own.proc) };
}

static char *why_it_failed(const struct classad *job, bool takes_removed)
{
    const int64_t status = classad_integer(job, "JobStatus", 0);
    const int64_t code = classad_integer(job, "HoldReasonCode", HOLD_BY_USER);
    const int64_t exit_code = classad_integer(job, "ExitCode", 0);
    const char *removal = classad_string(job, "RemoveReason", "");

    if (status == JOB_COMPLETED && classad_boolean(job, "ExitBySignal", false)) {
        return xasprintf("died of signal %" PRId64, classad_integer(job, "ExitSignal", 0));
    }
    if (status == JOB_COMPLETED && exit_code != classad_integer(job, "JobSuccessExitCode", 0)) {
        return xasprintf("exited with status %" PRId64, exit_code);
    }
    if ((status == JOB_HELD || status == JOB_REMOVED) && code != HOLD_BY_USER &&
        code != HOLD_AT_SUBMIT && code != HOLD_FOR_SPOOLING) {
        return xasprintf("was held: %s", classad_string(job, "HoldReason", ""));
    }
    /* Policy words its reasons as HTCondor does. */
    if (status == JOB_REMOVED && (takes_removed || text_after(removal, "The job attribute ") ||
                                  text_after(removal, "The system macro "))) {
        return xasprintf("was removed: %s", removal);
    }
    return NULL;
}

static int take_job(struct classad *job, void *context, struct error *error)
{
    struct survey *survey = context;
    const struct job_id id = job_id_of(job);
    const int64_t status = classad_integer(job, "JobStatus", 0);
    AUTO_FREE char *key = text_of(first_of(job));
    struct line *line = map_get(&survey->lines, key);

    (void)error;
    if (line == NULL && survey->adds_lines) {
        line = NEW(struct line);
        map_put(&survey->lines, key, line);
    }
    if (line == NULL || line->failure.latest.cluster > id.cluster) {
        return 0;
    }
    if (survey->owner == NULL) {
        survey->owner = xstrdup(classad_string(job, "Owner", ""));
        survey->first_cluster = first_of(job).cluster;
        survey->submitted_count = classad_integer(job, "TotalSubmitProcs", 0);
    }
    free(line->failure.why);
    line->failure = (struct failure){ first_of(job), id, status == JOB_HELD,
                                      why_it_failed(job, survey->search->takes_removed), NULL };
    line->is_unfinished =
        line->failure.why == NULL && status != JOB_COMPLETED && status != JOB_REMOVED;
    return 0;
}

struct classad *ad_over(struct classad *base, const struct classad *ad)
{
    AUTO(classad) *whole = classad_flatten(ad);
    struct classad *difference = classad_difference(base, whole);

    classad_set_parent(difference, base);
    return difference;
}

static int take_original(struct classad *job, void *context, struct error *error)
{
    struct survey *survey = context;
    AUTO_FREE char *key = text_of(first_of(job));
    struct line *line = map_get(&survey->lines, key);

    (void)error;
    if (survey->shared == NULL) {
        survey->shared = classad_ref(job);
    }
    if (line != NULL && line->failure.ad == NULL) {
        line->failure.ad = ad_over(survey->shared, job);
    }
    return 0;
}

/* The queue first, since a job may move to the history meanwhile. */
static int ask(struct client *schedd, const char *jobs, const struct expr *constraint,
               client_ad_fn *each, struct survey *survey, struct error *error)
{
    static const char *const commands[] = { "query-jobs", "query-history" };

    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        AUTO(classad) *request = message_header(commands[i]);

        classad_set_string(request, "Jobs", jobs);
        classad_set_integer(request, "LowestCluster", survey->first_cluster);
        if (constraint != NULL) {
            classad_set(request, "Constraint", constraint);
        }
        if (each == take_original) {
            classad_set_boolean(request, "AsSubmitted", true);
        } else {
            classad_set_string(request, "Projection", JUDGED_ATTRIBUTES);
        }
        if (client_query(schedd, request, each, survey, NULL, error) < 0) {
            return -1;
        }
    }
    return 0;
}

static int survey_lines(struct client *schedd, struct survey *survey, struct error *error)
{
    const struct job_id named = survey->search->jobs;
    AUTO_FREE char *jobs =
        named.proc == WHOLE_CLUSTER ? xasprintf("%" PRId32, named.cluster) : text_of(named);

    survey->adds_lines = true;
    if (ask(schedd, jobs, NULL, take_job, survey, error) < 0) {
        return -1;
    }
    if (survey->owner == NULL) {
        return error_set(error, "neither the queue nor the history has a job of %s", jobs);
    }

    AUTO_FREE char *text = xasprintf("ResubmitClusterId == %" PRId32, survey->first_cluster);
    AUTO(expr) *is_later = expr_parse(text, SYNTAX_OLD, error);

    survey->adds_lines = false;
    return ask(schedd, survey->owner, is_later, take_job, survey, error);
}

/* Asks for one cluster at a time, which the history has an index for. */
static int fetch_originals(struct client *schedd, struct survey *survey, struct error *error)
{
    AUTO_MAP lists = { 0 };
    size_t count = 0;
    int status = 0;

    MAP_FOREACH(entry, &survey->lines) {
        const struct failure *failure = &((struct line *)map_value(entry))->failure;

        if (failure->why != NULL) {
            AUTO_FREE char *key =
                xasprintf("%" PRId32 " %zu", failure->latest.cluster, count++ / IDS_IN_A_QUERY);
            struct buffer *list = map_get(&lists, key) ?: NEW(struct buffer);

            buffer_printf(list, "%" PRId32 ".%" PRId32 " ", failure->latest.cluster,
                          failure->latest.proc);
            map_put(&lists, key, list);
        }
    }
    MAP_FOREACH(entry, &lists) {
        AUTO_FREE struct buffer *list = map_value(entry);

        if (status == 0) {
            status =
                ask(schedd, list->data, survey->search->constraint, take_original, survey, error);
        }
        buffer_release(list);
    }
    return status;
}

static int compare_failures(const void *a, const void *b)
{
    return job_id_compare(((const struct failure *)a)->first, ((const struct failure *)b)->first);
}

int failures_find(struct client *schedd, const struct search *search, struct failures *failures,
                  struct error *error)
{
    struct survey survey = { .search = search };
    const int status =
        survey_lines(schedd, &survey, error) < 0 ? -1 : fetch_originals(schedd, &survey, error);

    MAP_FOREACH(entry, &survey.lines) {
        AUTO_FREE struct line *line = map_value(entry);

        failures->unfinished_count += line->is_unfinished;
        if (line->failure.ad != NULL) {
            ARRAY_PUSH(failures, line->failure);
        } else {
            free(line->failure.why);
        }
    }
    if (failures->count > 1) {
        qsort(failures->items, failures->count, sizeof(struct failure), compare_failures);
    }
    if (search->jobs.proc == WHOLE_CLUSTER) {
        failures->missing_count = survey.submitted_count - (int64_t)map_count(&survey.lines);
    }
    map_release(&survey.lines);
    classad_unref(survey.shared);
    free(survey.owner);
    return status;
}

void failures_release(struct failures *failures)
{
    ARRAY_FOREACH(failure, failures) {
        free(failure->why);
        classad_unref(failure->ad);
    }
    ARRAY_RELEASE(failures);
}
