#include "lib/wire/message.h"

#include <arpa/inet.h>
#include <string.h>

#include "lib/base/text.h"
#include "lib/classad/evaluate.h"
#include "lib/job/job_id.h"

enum {
    PROJECTED_LIMIT = 10000,
    NAMED_JOB_LIMIT = 2000000,
    NAMED_USER_LIMIT = 1000,
};

struct classad *message_header(const char *command)
{
    struct classad *header = classad_new();

    classad_set_string(header, "Command", command);
    return header;
}

struct classad *message_hello(void)
{
    struct classad *header = message_header("hello");

    classad_set_integer(header, "Version", PROTOCOL_VERSION);
    return header;
}

int message_check_hello(const struct classad *header, struct error *error)
{
    const long long version = classad_integer(header, "Version", 0);
    const long long oldest = classad_integer(header, "OldestVersion", version);

    if (!text_equal(classad_string(header, "Command", ""), "hello") || version < 1) {
        return error_set(error, "the peer did not begin with Kuntur's greeting");
    }
    if (oldest > PROTOCOL_VERSION) {
        return error_set(error, "the peer needs protocol version %lld, and this release speaks %d",
                         oldest, PROTOCOL_VERSION);
    }
    return 0;
}

static size_t count_pieces(const char *list, char separator)
{
    size_t count = *list != '\0';

    for (; *list != '\0'; list++) {
        count += *list == separator;
    }
    return count;
}

static size_t count_users(const char *jobs)
{
    AUTO_STRINGS words = { 0 };
    size_t count = 0;
    struct job_id id;

    text_split(jobs, " ", &words);
    ARRAY_FOREACH(word, &words) {
        count += !job_id_parse(*word, &id);
    }
    return count;
}

int message_check_lists(const struct classad *header, struct error *error)
{
    const char *jobs = classad_string(header, "Jobs", "");
    const size_t named = count_pieces(jobs, ' ');

    if (named > NAMED_JOB_LIMIT ||
        (named > NAMED_USER_LIMIT && count_users(jobs) > NAMED_USER_LIMIT)) {
        return error_set(error, "a request can name at most %d jobs and %d users; use a constraint",
                         NAMED_JOB_LIMIT, NAMED_USER_LIMIT);
    }
    if (count_pieces(classad_string(header, "Projection", ""), ',') > PROJECTED_LIMIT) {
        return error_set(error, "a query can name at most %d attributes; ask for whole ads",
                         PROJECTED_LIMIT);
    }
    return 0;
}

static int refuse_size(size_t length, size_t limit, struct error *error)
{
    return error_set(error, "a message of %zu bytes is over the limit of %zu", length, limit);
}

int message_frame(const struct classad *header, const struct buffer *body, struct buffer *out,
                  struct error *error)
{
    const size_t start = out->length;
    uint32_t prefix = 0;

    buffer_add(out, &prefix, sizeof(prefix));
    classad_encode(header, CLASSAD_WHOLE, out);

    const size_t length = out->length - start - sizeof(prefix) + (body ? body->length : 0);

    if (length > FRAME_LIMIT_BYTES) {
        buffer_truncate(out, start);
        return refuse_size(length, FRAME_LIMIT_BYTES, error);
    }
    prefix = htonl((uint32_t)length);
    memcpy(out->data + start, &prefix, sizeof(prefix));
    if (body != NULL) {
        buffer_add(out, body->data, body->length);
    }
    return 0;
}

ptrdiff_t message_parse(const char *bytes, size_t length, size_t limit, struct message *message,
                        struct error *error)
{
    uint32_t prefix = 0;

    if (length < sizeof(prefix)) {
        return 0;
    }
    memcpy(&prefix, bytes, sizeof(prefix));

    const size_t frame_length = ntohl(prefix);

    if (frame_length > limit) {
        return refuse_size(frame_length, limit, error);
    }
    if (length - sizeof(prefix) < frame_length) {
        return 0;
    }

    const char *cursor = bytes + sizeof(prefix);
    const char *end = cursor + frame_length;
    struct classad *header = classad_decode(&cursor, end, error);

    if (header == NULL) {
        return error_prefix(error, "a message has a malformed header");
    }
    *message = (struct message){ .header = header, .body = cursor, .end = end };
    return end - bytes;
}

bool message_has_more(const struct message *message)
{
    return message->body != message->end;
}

struct classad *message_next_ad(struct message *message, struct error *error)
{
    if (!message_has_more(message)) {
        message->is_malformed = true;
        error_set(error, "a message lacks an ad that it should carry");
        return NULL;
    }

    struct classad *ad = classad_decode(&message->body, message->end, error);

    if (ad == NULL) {
        message->is_malformed = true;
        error_prefix(error, "a message carries a malformed ad");
    }
    return ad;
}

void message_release(struct message *message)
{
    classad_unref(message->header);
    *message = (struct message){ 0 };
}
