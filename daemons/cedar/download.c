/* download.c - the outputs of spooled jobs, which the program puts where their ads say. */
#include <string.h>
#include <sys/param.h>

#include "daemons/cedar/shipment.h"
#include "daemons/cedar/tasks.h"
#include "lib/base/clock.h"
#include "lib/base/text.h"
#include "lib/classad/evaluate.h"
#include "lib/job/spool.h"
#include "lib/transfer/stream.h"

enum {
    CHUNK_BYTES = 64 * 1024
};

struct download {
    struct session *session;
    ARRAY(struct job_id) jobs;
    struct message part; /* of the schedd's reply, with what is unread of it */
};

static int note_job(struct classad *job, void *context, struct error *error)
{
    struct download *download = context;

    (void)error;
    if (job_is_spooled(job) &&
        text_equal(classad_string(job, "User", ""), download->session->user)) {
        ARRAY_PUSH(&download->jobs, job_id_of(job));
    }
    return 0;
}

static int find_jobs(struct download *download, struct error *error)
{
    struct session *session = download->session;
    AUTO(classad) *query = message_header("query-jobs");

    if (session_listen(session, error) < 0) {
        return -1;
    }
    (void)read_text(&session->in); /* the program's version */
    classad_set_string(query, "Projection", "ClusterId,ProcId,User,SpoolFolder");
    return classad_set_text(query, "Constraint", read_text(&session->in), error) < 0
               ? error_prefix(error, "the constraint")
               : client_query(session->daemon, query, note_job, download, NULL, error);
}

static bool has_more_parts(const struct download *download)
{
    return download->part.header == NULL || classad_boolean(download->part.header, "More", false);
}

static int next_part(struct download *download, struct error *error)
{
    if (!has_more_parts(download)) {
        return error_set(error, "the schedd's answer ended early");
    }
    message_release(&download->part);
    return client_receive(download->session->daemon, &download->part, error);
}

static int read_parts(void *context, void *bytes, size_t length, struct error *error)
{
    struct download *download = context;
    struct message *part = &download->part;

    for (char *end = (char *)bytes + length; length > 0;) {
        const size_t count = MIN(length, (size_t)(part->end - part->body));

        if (count > 0) {
            memcpy(end - length, part->body, count);
            part->body += count;
            length -= count;
        } else if (next_part(download, error) < 0) {
            return -1;
        }
    }
    return 0;
}

/* Every chunk but the last has to be of the size that is announced. */
static int send_contents(struct session *session, struct stream *stream, int64_t size,
                         struct error *error)
{
    struct buffer *chunk = &session->out.bytes;
    struct record record;

    write_integer(&session->out, size);
    session_say_integer(session, CHUNK_BYTES);
    if (size == 0) {
        session_say_integer(session, EMPTY_FILE_MARK);
    }
    while (size > 0) {
        if (stream_get(stream, (char[]){ RECORD_DATA, 0 }, &record, error) < 0) {
            return -1;
        }
        for (size_t done = 0, count = 0; done < record.length; done += count) {
            count = MIN(record.length - done, CHUNK_BYTES - chunk->length);
            buffer_add(chunk, record.bytes + done, count);
            size -= (int64_t)count;
            if (chunk->length == CHUNK_BYTES || size == 0) {
                session_say(session);
            }
        }
        if (session_keep_up(session, error) < 0) {
            return -1;
        }
    }
    return 0;
}

static int send_entry(struct session *session, struct stream *stream, const struct record *record,
                      const struct classad *job, bool is_first, struct error *error)
{
    const char *log = classad_string(job, SPOOL_ORIGINAL "UserLog", SPOOL_LOG_NAME);

    session_say_integer(session, record->type == RECORD_FOLDER ? ENTRY_FOLDER : ENTRY_FILE);
    write_text(&session->out,
               text_equal(record->bytes, SPOOL_LOG_NAME) ? basename(log) : record->bytes);
    session_say(session);
    if (is_first &&
        (shipment_await_leave(session, error) < 0 || shipment_give_leave(session, error) < 0)) {
        return -1;
    }
    session_say_integer(session, record->code);
    return record->type == RECORD_FOLDER ? 0
                                         : send_contents(session, stream, record->amount, error);
}

/* Our own condor_submit renames a stream that has a folder, and leaves no remap to undo that. */
static void add_stream_remaps(struct classad *job)
{
    static const char *const streams[][2] = { { "Out", SPOOL_ORIGINAL "Out" },
                                              { "Err", SPOOL_ORIGINAL "Err" } };
    AUTO_BUFFER remaps = { 0 };

    buffer_add_text(&remaps, classad_string(job, "TransferOutputRemaps", ""));
    for (size_t i = 0; i < COUNT_OF(streams); i++) {
        const char *path = classad_string(job, streams[i][1], NULL);

        if (path != NULL) {
            buffer_printf(&remaps, "%s%s=%s", remaps.length > 0 ? ";" : "",
                          classad_string(job, streams[i][0], ""), path);
            classad_set_string(job, "TransferOutputRemaps", remaps.data);
        }
    }
}

static int send_files(struct download *download, const struct classad *job, struct error *error)
{
    static const char types[] = { RECORD_FOLDER, RECORD_FILE, RECORD_END, 0 };
    struct session *session = download->session;
    AUTO(classad) *request = message_header("fetch-outputs");
    AUTO_STREAM stream = { .conduit = { .context = download, .read = read_parts },
                           .side = "at the schedd",
                           .is_one_way = true };
    struct record record = { .type = RECORD_FILE };

    job_id_put(job_id_of(job), request);
    message_release(&download->part);
    if (client_send(session->daemon, request, NULL, error) < 0) {
        return -1;
    }
    for (bool is_first = true; record.type != RECORD_END; is_first = false) {
        if (stream_get(&stream, types, &record, error) < 0) {
            session_say_integer(session, ENTRY_END);
            shipment_give_verdict(session, error);
            return -1;
        }
        if (record.type != RECORD_END &&
            send_entry(session, &stream, &record, job, is_first, error) < 0) {
            return -1;
        }
    }
    while (has_more_parts(download)) {
        if (next_part(download, error) < 0) {
            return -1;
        }
    }
    session_say_integer(session, ENTRY_END);
    shipment_give_verdict(session, NULL);
    return shipment_await_verdict(session, error) > 0 ? 0 : -1;
}

/* As condor_transfer_data does. A job of ours leaves the queue when it sees the second. */
static int stamp(struct session *session, const struct classad *job, struct error *error)
{
    AUTO(classad) *request = message_header("edit-jobs");
    AUTO(classad) *changes = classad_new();
    AUTO_BUFFER name = { 0 };
    AUTO_BUFFER body = { 0 };

    add_job_id(&name, job_id_of(job));
    classad_set_string(request, "Jobs", name.data);
    classad_set_integer(changes, "StageOutStart", clock_wall_s());
    if (classad_integer(job, "JobStatus", 0) == JOB_COMPLETED) {
        classad_set_integer(changes, "StageOutFinish", clock_wall_s());
    }
    classad_encode(changes, CLASSAD_WHOLE, &body);

    AUTO(classad) *reply = session_call(session, request, &body, error);

    return reply ? 0 : -1;
}

static int send_jobs(struct download *download, struct error *error)
{
    struct session *session = download->session;
    AUTO(classad) *nothing = classad_new();
    int64_t thanks = 0;

    session_say_integer(session, (int64_t)download->jobs.count);
    ARRAY_FOREACH(id, &download->jobs) {
        AUTO(classad) *job = session_fetch_job(session, *id, error);

        if (job == NULL) {
            return -1;
        }
        add_stream_remaps(job);
        session_say_ad(session, job);
        write_integer(&session->out, true); /* these are its final outputs */
        session_say_ad(session, nothing);
        if (send_files(download, job, error) < 0 || stamp(session, job, error) < 0) {
            return -1;
        }
    }
    return session_listen_for_integer(session, &thanks, error);
}

int serve_retrieval(struct session *session, struct error *error)
{
    struct download download = { .session = session };
    const int status = find_jobs(&download, error) < 0 ? -1 : send_jobs(&download, error);

    ARRAY_RELEASE(&download.jobs);
    message_release(&download.part);
    return status;
}
