#include "daemons/cedar/session.h"

#include <errno.h>
#include <sys/param.h>

#include "lib/daemon/log.h"

enum {
    SENT_PACKET_BYTES = 64 * 1024
};

void session_release(struct session *session)
{
    buffer_release(&session->out.bytes);
    buffer_release(&session->message);
    buffer_release(&session->packets);
}

/* A packet cannot be empty, so the last byte of an unfinished message stays. */
static void make_packets(struct session *session, bool ends_message)
{
    struct buffer *bytes = &session->out.bytes;
    size_t done = 0;

    for (; bytes->length - done > SENT_PACKET_BYTES; done += SENT_PACKET_BYTES) {
        packet_add(session->cipher, bytes->data + done, SENT_PACKET_BYTES, false,
                   &session->packets);
    }
    if (ends_message) {
        packet_add(session->cipher, bytes->data + done, bytes->length - done, true,
                   &session->packets);
        done = bytes->length;
    }
    if (done > 0) {
        buffer_drop(bytes, done);
    }
}

void session_say(struct session *session)
{
    make_packets(session, true);
}

void session_say_integer(struct session *session, int64_t integer)
{
    write_integer(&session->out, integer);
    session_say(session);
}

void session_say_ad(struct session *session, const struct classad *ad)
{
    write_ad(&session->out, ad);
    session_say(session);
}

int session_flush(struct session *session, struct error *error)
{
    const struct conduit *conduit = &session->conduit;
    struct buffer *packets = &session->packets;
    const int status = packets->length > 0
                           ? conduit->write(conduit->context, packets->data, packets->length, error)
                           : 0;

    buffer_truncate(packets, 0);
    return status;
}

int session_keep_up(struct session *session, struct error *error)
{
    make_packets(session, false);
    return session->packets.length >= SENT_PACKET_BYTES ? session_flush(session, error) : 0;
}

static int receive_packet(struct session *session, struct error *error)
{
    const struct conduit *conduit = &session->conduit;
    AUTO_BUFFER packet = { 0 };
    unsigned char *bytes = (unsigned char *)buffer_reserve(&packet, PACKET_HEADER_BYTES);

    if (conduit->read(conduit->context, bytes, PACKET_HEADER_BYTES, error) < 0) {
        return -1;
    }
    buffer_advance(&packet, PACKET_HEADER_BYTES);

    const size_t length = packet_length(bytes, PACKET_HEADER_BYTES);

    if (length == SIZE_MAX) {
        return error_set(error, "a packet is malformed");
    }

    const size_t rest = length - PACKET_HEADER_BYTES;

    if (conduit->read(conduit->context, buffer_reserve(&packet, rest), rest, error) < 0) {
        return -1;
    }
    return packet_open(session->cipher, (unsigned char *)packet.data, length, &session->message,
                       error);
}

int session_listen(struct session *session, struct error *error)
{
    int status = session_flush(session, error);

    buffer_truncate(&session->message, 0);
    while (status == 0) {
        status = receive_packet(session, error);
        if (session->message.length > FRAME_LIMIT_BYTES) {
            status = error_set(error, "a message is over the limit of %d bytes", FRAME_LIMIT_BYTES);
        }
    }
    session->in = reader_of(&session->message, true);
    return MIN(status, 0);
}

int session_listen_for_integer(struct session *session, int64_t *integer, struct error *error)
{
    if (session_listen(session, error) < 0) {
        return -1;
    }
    *integer = read_integer(&session->in);
    return reader_check(&session->in, error);
}

struct classad *session_listen_for_ad(struct session *session, struct error *error)
{
    if (session_listen(session, error) < 0) {
        return NULL;
    }

    AUTO(classad) *ad = read_ad(&session->in);

    return reader_check(&session->in, error) < 0 ? NULL : TAKE(ad);
}

void session_log_refusal(const struct session *session, const struct error *why)
{
    log_warning("HTCondor's command %s of %s failed: %s", session->command->name, session->user,
                why->message);
}

struct classad *session_call(struct session *session, struct classad *request,
                             const struct buffer *body, struct error *error)
{
    AUTO_MESSAGE reply = { 0 };

    /* Without the receipt that client_call asks for, since nothing is ever repeated. */
    if (client_send(session->daemon, request, body, error) < 0 ||
        client_receive(session->daemon, &reply, error) < 0) {
        return NULL;
    }
    return TAKE(reply.header);
}

static int keep_ad(struct classad *ad, void *context, struct error *error)
{
    struct classad **kept = context;

    (void)error;
    classad_unref(*kept);
    *kept = classad_ref(ad);
    return 0;
}

struct classad *session_fetch_job(struct session *session, struct job_id id, struct error *error)
{
    AUTO(classad) *query = message_header("query-jobs");
    AUTO(classad) *job = NULL;
    AUTO_BUFFER name = { 0 };

    add_job_id(&name, id);
    classad_set_string(query, "Jobs", name.data);
    classad_set_integer(query, "Limit", 1);
    if (client_query(session->daemon, query, keep_ad, &job, NULL, error) < 0) {
        return NULL;
    }
    if (job == NULL) {
        error_format(error, ENOENT, "the queue has no job %s", name.data);
    }
    return TAKE(job);
}

struct job_id read_job_id(struct reader *reader)
{
    const int64_t cluster = read_integer(reader);
    const int64_t proc = read_integer(reader);

    reader->has_failed |=
        cluster < 0 || cluster > INT32_MAX || proc < WHOLE_CLUSTER || proc > INT32_MAX;
    return (struct job_id){ (int32_t)cluster, (int32_t)proc };
}

void add_job_id(struct buffer *jobs, struct job_id id)
{
    buffer_printf(jobs, "%s%d", jobs->length > 0 ? " " : "", id.cluster);
    if (id.proc != WHOLE_CLUSTER) {
        buffer_printf(jobs, ".%d", id.proc);
    }
}
