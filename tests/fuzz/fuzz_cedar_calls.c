/* Any bytes can be what a program sends once it is let in: two for its command, and then packets,
 * here unsealed. The daemon is a stand-in that agrees to everything, a few times. */
#include <pthread.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "daemons/cedar/tasks.h"
#include "lib/base/file.h"
#include "lib/classad/evaluate.h"

#define REPLY                                                                                      \
    "ReplyTo=1\nClusterId=7\nOwner=\"ana\"\nUser=\"ana@pool\"\nFolder=\"/spool/7\"\nDone=1\n"      \
    "Verdicts=\"DN\"\n\n"
#define JOB                                                                                        \
    "ClusterId=7\nProcId=0\nJobStatus=5\nHoldReasonCode=16\nUser=\"ana@pool\"\nIwd=\"/spool/7/"    \
    "0\"\n"                                                                                        \
    "SpoolFolder=\"/spool/7\"\nSUBMIT_Iwd=\"/home\"\nTransferInput=\"data, more/\"\n"              \
    "MyAddress=\"<127.0.0.1:1>\"\n\n"

enum {
    REPLY_COUNT = 12
};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static int read_input(void *context, void *bytes, size_t length, struct error *error)
{
    const void *next = read_bytes(context, length);

    if (next == NULL) {
        return error_set(error, "the input has ended");
    }
    memcpy(bytes, next, length);
    return 0;
}

static int check_output(void *context, const void *bytes, size_t length, struct error *error)
{
    (void)context;
    (void)error;
    for (size_t at = 0, step = 0; at < length; at += step) {
        step = packet_length((const unsigned char *)bytes + at, length - at);
        ASSERT(step <= length - at);
    }
    return 0;
}

static void *drain(void *fd)
{
    char bytes[4096];

    while (read(*(const int *)fd, bytes, sizeof(bytes)) > 0) {
    }
    return NULL;
}

static void write_replies(int fd)
{
    static const char text[] = REPLY JOB;
    const char *cursor = text;
    struct error error;
    AUTO(classad) *header = classad_decode(&cursor, text + strlen(text), &error);
    const struct buffer body = { .data = (char *)cursor, .length = strlen(cursor) };
    AUTO_BUFFER frames = { 0 };
    AUTO(classad) *hello = message_hello();

    ASSERT(message_frame(hello, NULL, &frames, &error) == 0);
    for (int i = 0; i < REPLY_COUNT; i++) {
        ASSERT(message_frame(header, &body, &frames, &error) == 0);
    }
    ASSERT(file_write_all(fd, frames.data, frames.length) == 0 && shutdown(fd, SHUT_WR) == 0);
}

static void converse(struct session *session)
{
    struct error error;
    pthread_t drainer;
    int ends[2];

    ASSERT(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
    write_replies(ends[0]);
    ASSERT(pthread_create(&drainer, NULL, drain, &ends[0]) == 0);
    session->daemon = client_adopt(session->config, session->command->service, ends[1]);
    (void)serve(session, &error);
    client_free(session->daemon);
    session_release(session);
    pthread_join(drainer, NULL);
    close_at(&ends[0]);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static struct config *config;
    struct error error;

    if (config == NULL) {
        evaluate_without_waiting();
        config = config_load(&(struct config_request){ .root_file = "/dev/null" }, &error);
        ASSERT(config != NULL);
    }
    if (size < 2) {
        return 0;
    }

    const int number = data[0] << 8 | data[1];
    struct reader input = { .at = (const char *)data + 2, .end = (const char *)data + size };
    struct session session = {
        .command = cedar_command_find(SERVICE_SCHEDD, number, &error)
                       ?: cedar_command_find(SERVICE_COLLECTOR, number, &error),
        .user = "ana@pool",
        .config = config,
        .conduit = { .context = &input, .read = read_input, .write = check_output },
    };

    /* That one would dial this host's negotiator. */
    if (session.command != NULL && session.command->task != TASK_QUERY_ACCOUNTS) {
        converse(&session);
    }
    return 0;
}
