#include "tools/condor_transfer_data/retrieval.h"

#include <errno.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "lib/base/clock.h"
#include "lib/base/file.h"
#include "lib/base/text.h"
#include "lib/classad/evaluate.h"
#include "lib/eventlog/log_file.h"
#include "lib/job/spool.h"
#include "lib/transfer/plan.h"
#include "lib/transfer/receiver.h"

enum {
    LOG_LIMIT_BYTES = 1024 * 1024 * 1024
};

struct retrieval {
    struct client *client;
    const struct classad *job;
    struct haul *haul;
    struct transfer_plan *plan; /* of the job as it was submitted */
    char *log_copy;             /* where its events are put at first */
    struct message part;        /* of the schedd's reply, with what is unread of it */
    bool has_failed;
    struct error failure; /* the schedd's own words */
};

static struct classad *as_submitted(const struct classad *job)
{
    struct classad *original = classad_flatten(job);

    CLASSAD_FOREACH(attribute, job, CLASSAD_WHOLE) {
        const char *name = text_after_nocase(attribute.name, SPOOL_ORIGINAL);

        if (name != NULL && *name != '\0') {
            classad_set(original, name, attribute.expr);
        }
    }
    classad_remove(original, "SpoolFolder");
    return original;
}

static bool has_more_parts(const struct retrieval *retrieval)
{
    return retrieval->part.header == NULL || classad_boolean(retrieval->part.header, "More", false);
}

static int next_part(struct retrieval *retrieval, struct error *error)
{
    if (retrieval->has_failed || !has_more_parts(retrieval)) {
        return error_set(error, "the schedd's answer ended early");
    }
    message_release(&retrieval->part);
    if (client_receive(retrieval->client, &retrieval->part, error) < 0) {
        retrieval->has_failed = true;
        retrieval->failure = *error;
        return -1;
    }
    return 0;
}

static int read_bytes(void *context, void *bytes, size_t length, struct error *error)
{
    struct retrieval *retrieval = context;
    struct message *part = &retrieval->part;
    struct haul *haul = retrieval->haul;

    for (size_t done = 0; done < length;) {
        if (part->body == part->end && next_part(retrieval, error) < 0) {
            return -1;
        }

        const size_t count = MIN(length - done, (size_t)(part->end - part->body));

        memcpy((char *)bytes + done, part->body, count);
        part->body += count;
        done += count;
    }
    haul->bytes += (int64_t)length;
    meter_update(&haul->meter, haul->bytes,
                 haul->expected_bytes > 0 ? MAX(haul->expected_bytes, haul->bytes) : 0);
    return 0;
}

/* A stream is known by the name that it had in the spool. */
static const char *stream_named(const struct retrieval *retrieval, const char *name)
{
    static const char *const attributes[][2] = { { "Out", SPOOL_ORIGINAL "Out" },
                                                 { "Err", SPOOL_ORIGINAL "Err" } };

    for (size_t i = 0; i < COUNT_OF(attributes); i++) {
        if (text_equal(name, classad_string(retrieval->job, attributes[i][0], ""))) {
            return retrieval->plan->streams[i]
                       ?: classad_string(retrieval->job, attributes[i][1], name);
        }
    }
    return NULL;
}

static int route(const char *name, bool is_folder, void *context, struct place *place,
                 struct error *error)
{
    const struct retrieval *retrieval = context;
    const struct transfer_plan *plan = retrieval->plan;
    const char *stream = is_folder ? NULL : stream_named(retrieval, name);
    const char *failed = text_after(name, plan->failed_folder);

    (void)error;
    if (stream != NULL) {
        *place = (struct place){ path_join(plan->folder, stream), xstrdup("") };
    } else if (!is_folder && text_equal(name, SPOOL_LOG_NAME)) {
        *place = (struct place){ xstrdup(retrieval->log_copy), xstrdup("") };
    } else if (failed != NULL && (*failed == '\0' || *failed == '/')) {
        *place = (struct place){ xstrdup(plan->folder), xstrdup(name) };
    } else if (!plan_place_output(plan, name, is_folder, place) || *place->anchor != '/') {
        /* Such a folder only holds an output, which may go elsewhere. */
        place_release(place);
        *place = (struct place){ xstrdup(plan->folder), xstrdup(is_folder ? "" : name) };
    }
    return 0;
}

static int fetch(struct retrieval *retrieval, struct error *error)
{
    AUTO(classad) *request = message_header("fetch-outputs");
    AUTO_STREAM stream = { .conduit = { .context = retrieval, .read = read_bytes },
                           .side = "on this host",
                           .is_one_way = true };
    const struct reception reception = { .context = retrieval,
                                         .route = route,
                                         .drafts_name = retrieval->plan->drafts_name,
                                         .limit_bytes = INT64_MAX };

    job_id_put(job_id_of(retrieval->job), request);

    int status = client_send(retrieval->client, request, NULL, error) < 0
                     ? -1
                     : transfer_receive(&stream, &reception, error);

    while (status == 0 && has_more_parts(retrieval)) {
        status = next_part(retrieval, error);
    }
    if (retrieval->has_failed) {
        *error = retrieval->failure;
    }
    return status;
}

/* Jobs share a log, so its events are added. After an earlier fetch, some are there already. */
static int add_events(const struct retrieval *retrieval, struct error *error)
{
    const char *log = classad_string(retrieval->job, SPOOL_ORIGINAL "UserLog", NULL);
    const bool is_repeat = classad_lookup(retrieval->job, "StageOutStart") != NULL;
    AUTO_FREE char *path = path_join(retrieval->plan->folder, log ?: "");
    AUTO_BUFFER events = { 0 };
    int64_t end = 0;

    if (log == NULL) {
        return 0;
    }
    if (file_read(retrieval->log_copy, LOG_LIMIT_BYTES, &events, error) < 0) {
        return error->number == ENOENT ? 0 : -1;
    }
    return log_file_append(path, &events, is_repeat ? 0 : -1, &end, error) < 0
               ? -1
               : log_file_sync(path, error);
}

static int stamp(const struct retrieval *retrieval, const char *attribute, struct error *error)
{
    const struct job_id id = job_id_of(retrieval->job);
    AUTO_FREE char *name = xasprintf("%d.%d", id.cluster, id.proc);
    AUTO(classad) *request = message_header("edit-jobs");
    AUTO(classad) *changes = classad_new();
    AUTO_BUFFER body = { 0 };
    AUTO_MESSAGE reply = { 0 };

    classad_set_string(request, "Jobs", name);
    classad_set_integer(changes, attribute, clock_wall_s());
    classad_encode(changes, CLASSAD_WHOLE, &body);
    return client_call(retrieval->client, request, &body, &reply, error);
}

static int bring_back(struct retrieval *retrieval, struct error *error)
{
    if (fetch(retrieval, error) < 0 || stamp(retrieval, "StageOutStart", error) < 0 ||
        add_events(retrieval, error) < 0) {
        return -1;
    }
    if (classad_integer(retrieval->job, "JobStatus", 0) == JOB_COMPLETED) {
        return stamp(retrieval, "StageOutFinish", error);
    }
    return 0;
}

int retrieve(struct client *client, const struct classad *job, struct haul *haul,
             struct error *error)
{
    AUTO(classad) *original = as_submitted(job);
    AUTO(transfer_plan) *plan = plan_new(original, error);

    if (plan == NULL) {
        return -1;
    }

    AUTO_FREE char *log_copy = xasprintf("%s/%s.log", plan->folder, plan->drafts_name);
    struct retrieval retrieval = {
        .client = client, .job = job, .haul = haul, .plan = plan, .log_copy = log_copy
    };
    const int status = bring_back(&retrieval, error);

    (void)unlink(log_copy);
    message_release(&retrieval.part);
    return status;
}
