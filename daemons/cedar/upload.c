/* upload.c - the inputs of jobs that are queued already, and held until those have come.
 *
 * A program sends each job's files under the names that they have in its sandbox. They are put
 * where our own condor_submit -spool would have, and a cluster's jobs are released once all are on
 * disk.
 */
#include <inttypes.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>

#include "daemons/cedar/shipment.h"
#include "daemons/cedar/tasks.h"
#include "lib/base/file.h"
#include "lib/base/text.h"
#include "lib/classad/evaluate.h"
#include "lib/job/run.h"
#include "lib/transfer/packing_list.h"
#include "lib/transfer/plan.h"
#include "lib/transfer/stream.h"

struct upload {
    struct session *session;
    /* After a failure the rest of a job's files are read and dropped, so that it can be told. */
    bool has_failed;
    struct error failure;

    /* Of one cluster. */
    struct stream stream; /* to the schedd's spooler */
    struct buffer jobs;   /* empty before its first */
    struct map stored;    /* names, as keys: jobs that share a file store it once */

    /* Of one job. */
    char *folder;
    struct map sources; /* each input's place in the spool, by its name in the sandbox */
};

static int send_piece(struct session *session, const struct buffer *piece, struct error *error)
{
    AUTO(classad) *request = message_header("spool-inputs");

    classad_set_boolean(request, "Last", piece == NULL);

    AUTO(classad) *reply = session_call(session, request, piece, error);

    return reply ? 0 : -1;
}

static int write_piece(void *session, const void *bytes, size_t length, struct error *error)
{
    return send_piece(session, &(struct buffer){ .data = (char *)bytes, .length = length }, error);
}

static void put(struct upload *upload, const struct record *record)
{
    upload->has_failed =
        upload->has_failed || stream_put(&upload->stream, record, &upload->failure) < 0;
}

static void forget_job(struct upload *upload)
{
    MAP_FOREACH(entry, &upload->sources) {
        free(map_value(entry));
    }
    map_release(&upload->sources);
    free(TAKE(upload->folder));
}

static void note_source(struct upload *upload, const char *name, const char *source)
{
    const char *inside = text_after(source, upload->folder);

    if (inside != NULL && *inside == '/') {
        free(map_put(&upload->sources, name, xstrdup(inside + 1)));
    }
}

static int begin_job(struct upload *upload, struct job_id id, struct error *error)
{
    static const char *const credentials[] = { "x509userproxy", "ScitokensFile" };
    AUTO(classad) *job = session_fetch_job(upload->session, id, error);
    AUTO(transfer_plan) *plan = job ? plan_new(job, error) : NULL;

    if (plan == NULL) {
        return -1;
    }
    if (classad_integer(job, "JobStatus", 0) != JOB_HELD ||
        classad_integer(job, "HoldReasonCode", 0) != HOLD_FOR_SPOOLING) {
        return error_set(error, "job %d.%d is not waiting for its inputs", id.cluster, id.proc);
    }
    upload->folder = xstrdup(classad_string(job, "SpoolFolder", ""));
    ARRAY_FOREACH(route, &plan->inputs) {
        note_source(upload, route->name, route->source);
    }
    for (size_t i = 0; i < COUNT_OF(credentials); i++) {
        const char *path = classad_string(job, credentials[i], "");

        note_source(upload, basename(path), path);
    }
    if (upload->jobs.length == 0) {
        AUTO(classad) *request = message_header("spool-begin");

        classad_set_integer(request, "ClusterId", id.cluster);
        classad_set_boolean(request, "Adds", true);

        AUTO(classad) *reply = session_call(upload->session, request, NULL, error);

        if (reply == NULL) {
            return -1;
        }
    }
    add_job_id(&upload->jobs, id);
    return 0;
}

/* An input that is a folder has all that is beneath its name. The caller frees the result. */
static char *place_of(const struct upload *upload, const char *name)
{
    AUTO_FREE char *head = xstrdup(name);
    const char *source = NULL;

    while ((source = map_get(&upload->sources, head)) == NULL && *head != '\0') {
        *(strrchr(head, '/') ?: head) = '\0';
    }

    const char *rest = name + strlen(head);

    rest += *rest == '/';
    return source == NULL ? NULL : *rest == '\0' ? xstrdup(source) : path_join(source, rest);
}

/* False if what follows is not wanted. */
static bool put_entry(struct upload *upload, const char *name, struct record record)
{
    AUTO_FREE char *place = upload->has_failed ? NULL : place_of(upload, name);

    /* A folder may only lead to an input whose path is kept. */
    if (place == NULL && record.type == RECORD_FILE && !upload->has_failed) {
        upload->has_failed = true;
        error_set(&upload->failure, "%s is not among the job's inputs", name);
    }
    if (place == NULL || map_put(&upload->stored, place, upload) != NULL) {
        return false;
    }
    if (strlen(place) >= PATH_MAX || map_count(&upload->stored) > PARCEL_LIMIT) {
        upload->has_failed = true;
        error_set(&upload->failure, "a transfer can have %d files, with paths of under %d bytes",
                  PARCEL_LIMIT, PATH_MAX);
    }
    record.bytes = place;
    record.length = strlen(place);
    put(upload, &record);
    return true;
}

/* A program that cannot read a file sends an empty one, and says so in its verdict. */
static int receive_file(struct upload *upload, const char *name, mode_t mode, struct error *error)
{
    struct session *session = upload->session;
    int64_t size = 0;

    if (session_listen_for_integer(session, &size, error) < 0) {
        return -1;
    }
    if (size < 0) {
        return error_set(error, "%s has a negative size", name);
    }

    const bool is_wanted =
        put_entry(upload, name, (struct record){ .type = RECORD_FILE, mode, size });

    if (size == 0) {
        return session_listen(session, error);
    }
    while (size > 0) {
        if (session_listen(session, error) < 0) {
            return -1;
        }
        size -= session->in.end - session->in.at;
        while (is_wanted && session->in.at < session->in.end) {
            const size_t length = MIN(session->in.end - session->in.at, RECORD_LIMIT_BYTES);

            put(upload,
                &(struct record){ RECORD_DATA, 0, 0, read_bytes(&session->in, length), length });
        }
    }
    return size < 0 ? error_set(error, "%s is longer than was said", name) : 0;
}

static int receive_entry(struct upload *upload, int64_t kind, bool is_first, struct error *error)
{
    struct session *session = upload->session;
    int64_t mode = 0;

    if (session_listen(session, error) < 0) {
        return -1;
    }

    AUTO_FREE char *name = xstrndup(read_text(&session->in), PATH_MAX);

    if (kind == ENTRY_DELEGATED_PROXY) {
        return error_set(error,
                         "Kuntur takes no delegated proxy, such as %s; have it copied, with "
                         "DELEGATE_JOB_GSI_CREDENTIALS = false",
                         name);
    }
    if (kind < 0 || kind > ENTRY_FOLDER) {
        return error_set(error, "%s is sent in a way (%" PRId64 ") that is not served", name, kind);
    }
    if (is_first &&
        (shipment_give_leave(session, error) < 0 || shipment_await_leave(session, error) < 0)) {
        return -1;
    }
    if (kind == ENTRY_URL) {
        return session_listen(session, error); /* the job fetches it itself */
    }
    if (session_listen_for_integer(session, &mode, error) < 0) {
        return -1;
    }
    /* A program on Windows gives none. */
    mode = mode & ACCESSPERMS ?: S_IRWXU;
    if (kind == ENTRY_FOLDER) {
        (void)put_entry(upload, name, (struct record){ .type = RECORD_FOLDER, .code = mode });
        return 0;
    }
    return receive_file(upload, name, mode, error);
}

static int end_cluster(struct upload *upload, struct error *error)
{
    AUTO(classad) *release = message_header("release-jobs");
    AUTO_FREE char *is_waiting = xasprintf("HoldReasonCode == %d", HOLD_FOR_SPOOLING);

    classad_set_string(release, "Jobs", buffer_text(&upload->jobs));
    classad_set_formula(release, "Constraint", is_waiting);
    classad_set_string(release, "Reason", "Data files spooled");
    buffer_truncate(&upload->jobs, 0);
    map_release(&upload->stored);
    if (stream_put(&upload->stream, &(struct record){ .type = RECORD_END }, error) < 0 ||
        stream_flush(&upload->stream, error) < 0 || send_piece(upload->session, NULL, error) < 0) {
        return -1;
    }

    AUTO(classad) *reply = session_call(upload->session, release, NULL, error);

    return reply ? 0 : -1;
}

static int receive_job(struct upload *upload, struct job_id id, bool ends_cluster,
                       struct error *error)
{
    struct session *session = upload->session;
    int64_t kind = ENTRY_FILE;

    forget_job(upload);
    upload->has_failed = begin_job(upload, id, &upload->failure) < 0;
    if (session_listen(session, error) < 0) {
        return -1;
    }
    for (bool is_first = true; kind != ENTRY_END; is_first = false) {
        if (session_listen_for_integer(session, &kind, error) < 0 ||
            (kind != ENTRY_END && receive_entry(upload, kind, is_first, error) < 0)) {
            return -1;
        }
    }

    const int verdict = shipment_await_verdict(session, error);

    if (verdict > 0 && upload->has_failed) {
        *error = upload->failure;
    }
    if (verdict <= 0 || upload->has_failed || (ends_cluster && end_cluster(upload, error) < 0)) {
        shipment_give_verdict(session, error);
        return -1;
    }
    shipment_give_verdict(session, NULL);
    return 0;
}

static int receive_jobs(struct upload *upload, struct error *error)
{
    struct session *session = upload->session;
    AUTO_BUFFER list = { 0 };

    if (session_listen(session, error) < 0) {
        return -1;
    }
    buffer_add(&list, session->in.at, session->in.end - session->in.at);

    struct reader ids = reader_of(&list, true);

    while (ids.at < ids.end) {
        const struct job_id id = read_job_id(&ids);
        struct reader ahead = ids;

        if (reader_check(&ids, error) < 0 ||
            receive_job(upload, id, read_job_id(&ahead).cluster != id.cluster, error) < 0) {
            return -1;
        }
    }
    session_say_integer(session, true);
    return 0;
}

int serve_spooling(struct session *session, struct error *error)
{
    struct upload upload = {
        .session = session,
        .stream = { .conduit = { .context = session, .write = write_piece },
                    .side = "at the schedd",
                    .is_one_way = true },
    };
    /* The first message has only the program's version, and how many jobs the next lists. */
    const int status = session_listen(session, error) < 0 ? -1 : receive_jobs(&upload, error);

    forget_job(&upload);
    stream_release(&upload.stream);
    buffer_release(&upload.jobs);
    map_release(&upload.stored);
    return status;
}
