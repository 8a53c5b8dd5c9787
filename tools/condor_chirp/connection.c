#include "tools/condor_chirp/connection.h"

#include <arpa/inet.h>
#include <errno.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <signal.h>
#include <string.h>
#include <sys/param.h>

#include "lib/base/file.h"
#include "lib/base/text.h"

struct connection {
    FILE *input; /* its descriptor is written to as well */
};

static int fail_to_read(struct error *error)
{
    return error_set(error,
                     "the starter broke the connection, as it does when it loses its shadow; "
                     "the command may or may not have taken effect");
}

int connection_send_bytes(struct connection *connection, const void *bytes, size_t length,
                          struct error *error)
{
    return file_write_all(fileno(connection->input), bytes, length) < 0 ? fail_to_read(error) : 0;
}

int connection_send(struct connection *connection, struct error *error, const char *format, ...)
{
    AUTO_STRINGS parts = { 0 };
    AUTO_BUFFER line = { 0 };
    bool has_empty_word = false;
    va_list arguments;

    text_split(format, " ", &parts);
    va_start(arguments, format);
    ARRAY_FOREACH(part, &parts) {
        if (text_equal(*part, "%d")) {
            buffer_printf(&line, " %lld", (long long)va_arg(arguments, int64_t));
        } else {
            const char *word = text_equal(*part, "%s") ? va_arg(arguments, const char *) : *part;

            has_empty_word |= *word == '\0';
            chirp_add_word(&line, word);
        }
    }
    va_end(arguments);
    buffer_add_char(&line, '\n');
    if (has_empty_word) {
        return error_set(error, "an argument is empty");
    }
    if (line.length > CHIRP_LINE_LIMIT_BYTES) {
        return error_set(error, "the arguments are longer than %d bytes", CHIRP_LINE_LIMIT_BYTES);
    }
    return connection_send_bytes(connection, line.data, line.length, error);
}

int connection_read_line(struct connection *connection, struct buffer *line, struct error *error)
{
    for (int byte; (byte = getc(connection->input)) != '\n';) {
        if (byte == EOF || line->length >= CHIRP_LINE_LIMIT_BYTES) {
            return fail_to_read(error);
        }
        buffer_add_char(line, (char)byte);
    }
    return 0;
}

int64_t connection_answer(struct connection *connection, struct error *error)
{
    AUTO_BUFFER line = { 0 };
    int64_t number = 0;

    if (connection_read_line(connection, &line, error) < 0) {
        return -1;
    }
    if (!text_to_integer(buffer_text(&line), INT64_MIN, INT64_MAX, &number)) {
        return error_set(error, "the starter's answer is not Chirp's");
    }
    if (number < 0) {
        error_format(error, chirp_errno_of(number), "%s", strerror(chirp_errno_of(number)));
        return -1;
    }
    return number;
}

int connection_copy(struct connection *connection, int64_t length, FILE *to, struct error *error)
{
    char bytes[64 * 1024];

    while (length > 0) {
        const size_t count = MIN((size_t)length, sizeof(bytes));

        if (fread(bytes, 1, count, connection->input) < count) {
            return fail_to_read(error);
        }
        if (fwrite(bytes, 1, count, to) < count) {
            return error_set(error, "cannot write the output: %s", strerror(errno));
        }
        length -= (int64_t)count;
    }
    return 0;
}

static char *config_path(void)
{
    const char *path = getenv("_CONDOR_CHIRP_CONFIG");
    const char *scratch = getenv("_CONDOR_SCRATCH_DIR");

    return path ? xstrdup(path) : path_join(scratch ? scratch : ".", CHIRP_CONFIG_FILE);
}

static int dial(const char *path, const struct strings *words, struct error *error)
{
    struct sockaddr_in address = { .sin_family = AF_INET };
    int64_t port = 0;
    const int on = 1;

    if (words->count != 3 || inet_pton(AF_INET, words->items[0], &address.sin_addr) != 1 ||
        !text_to_integer(words->items[1], 1, UINT16_MAX, &port)) {
        return error_set(error, "%s does not hold an IPv4 address, a port and a cookie", path);
    }
    address.sin_port = htons((uint16_t)port);

    AUTO_CLOSE int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);

    if (fd < 0 || connect(fd, (struct sockaddr *)&address, sizeof(address)) < 0) {
        return error_set_errno(error, "cannot reach the starter that %s names", path);
    }
    (void)setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof(on));
    return take_fd(&fd);
}

struct connection *connection_open(struct error *error)
{
    AUTO_FREE char *path = config_path();
    AUTO_BUFFER text = { 0 };
    AUTO_STRINGS words = { 0 };

    if (file_read(path, CHIRP_LINE_LIMIT_BYTES, &text, error) < 0) {
        error_prefix(error, "this works only inside a job on a slot, where ENABLE_CHIRP is true");
        return NULL;
    }
    chirp_split(text.data, text.length, &words);

    const int fd = dial(path, &words, error);

    if (fd < 0) {
        return NULL;
    }

    AUTO(connection) *connection = NEW(struct connection);

    (void)signal(SIGPIPE, SIG_IGN);
    connection->input = fdopen(fd, "r");
    ASSERT(connection->input != NULL);
    if (connection_call(connection, error, "cookie %s", words.items[2]) < 0) {
        error_prefix(error, "the starter does not take the cookie in %s", path);
        return NULL;
    }
    return TAKE(connection);
}

void connection_free(struct connection *connection)
{
    if (connection != NULL) {
        (void)fclose(connection->input);
        free(connection);
    }
}
