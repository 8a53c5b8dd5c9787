#include "lib/macro/lines.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "lib/base/text.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define NON_BREAKING_SPACE "\xc2\xa0"

enum {
    READ_SIZE = 16 * 1024
};

struct lines {
    char *name;
    int fd;
    bool owns_fd;
    pid_t writer;         /* the command, until it has been waited for; else 0 */
    struct buffer window; /* what has been read; the next line begins at `start` */
    size_t start;
    bool is_drained;     /* nothing is left beyond the window */
    bool follows_return; /* the last line ended in a CR, so an LF next is part of that ending */
    int number;
};

static bool has_used_a_stream;

static struct lines *lines_new(int fd, const char *name)
{
    struct lines *lines = NEW(struct lines);

    lines->name = xstrdup(name);
    lines->fd = fd;
    return lines;
}

struct lines *lines_open_fd(int fd, const char *name)
{
    has_used_a_stream = true;
    return lines_new(fd, name);
}

bool lines_have_used_a_stream(void)
{
    return has_used_a_stream;
}

struct lines *lines_open_file(const char *path, struct error *error)
{
    struct stat status;
    const int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);

    if (fd < 0) {
        error_set_errno(error, "cannot open %s", path);
        return NULL;
    }

    struct lines *lines = lines_new(fd, path);

    has_used_a_stream |= fstat(fd, &status) < 0 || S_ISFIFO(status.st_mode) || isatty(fd);
    lines->owns_fd = true;
    return lines;
}

struct lines *lines_open_text(const char *bytes, size_t length, const char *name)
{
    struct lines *lines = lines_new(-1, name);

    buffer_add(&lines->window, bytes, length);
    lines->is_drained = true;
    return lines;
}

static int split_command(const char *command, struct strings *words, struct error *error)
{
    for (const char *at = command; *(at += strspn(at, " \t")) != '\0';) {
        AUTO_BUFFER word = { 0 };

        for (; *at != '\0' && !isblank((unsigned char)*at); at++) {
            if (*at != '"' && *at != '\'') {
                buffer_add_char(&word, *at);
                continue;
            }

            const char *close = strchr(at + 1, *at);

            if (close == NULL) {
                return error_set(error, "the command `%s` has a %c that is not closed", command,
                                 *at);
            }
            buffer_add(&word, at + 1, close - at - 1);
            at = close;
        }
        ARRAY_PUSH(words, buffer_take(&word));
    }
    return words->count > 0 ? 0 : error_set(error, "the command to run is missing");
}

/* Returns 0 or an errno. The program inherits none of a daemon's ignored or blocked signals. */
static int spawn_writer(char **words, int output_fd, pid_t *pid)
{
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    sigset_t signals;

    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, output_fd, STDOUT_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
    sigemptyset(&signals);
    posix_spawnattr_setsigmask(&attributes, &signals);
    sigfillset(&signals);
    posix_spawnattr_setsigdefault(&attributes, &signals);

    const int number = posix_spawnp(pid, words[0], &actions, &attributes, words, environ);

    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return number;
}

struct lines *lines_open_command(const char *command, struct error *error)
{
    AUTO_STRINGS words = { 0 };
    int ends[2];
    pid_t writer = 0;

    if (split_command(command, &words, error) < 0) {
        return NULL;
    }
    if (pipe2(ends, O_CLOEXEC) < 0) {
        error_set_errno(error, "cannot run `%s`", command);
        return NULL;
    }

    AUTO_CLOSE int read_fd = ends[0];
    AUTO_CLOSE int write_fd = ends[1];

    errno = spawn_writer(strings_terminated(&words), write_fd, &writer);
    if (errno != 0) {
        error_set_errno(error, "cannot run `%s`", command);
        return NULL;
    }

    AUTO_FREE char *name = xasprintf("the output of `%s`", command);
    struct lines *lines = lines_new(take_fd(&read_fd), name);

    lines->owns_fd = true;
    lines->writer = writer;
    return lines;
}

static int await_writer(struct lines *lines, struct error *error)
{
    const pid_t writer = lines->writer;
    int status = 0;

    lines->writer = 0;
    if (TEMP_FAILURE_RETRY(waitpid(writer, &status, 0)) < 0) {
        return error_set_errno(error, "cannot tell whether %s is whole", lines->name);
    }
    if (WIFSIGNALED(status)) {
        return error_set(error, "cannot use %s: it died of signal %d", lines->name,
                         WTERMSIG(status));
    }
    if (WEXITSTATUS(status) != 0) {
        return error_set(error, "cannot use %s: it exited with status %d", lines->name,
                         WEXITSTATUS(status));
    }
    return 0;
}

void lines_free(struct lines *lines)
{
    if (lines == NULL) {
        return;
    }
    if (lines->writer > 0) {
        struct error expected;

        (void)kill(lines->writer, SIGKILL);
        (void)await_writer(lines, &expected);
    }
    if (lines->owns_fd) {
        close_at(&lines->fd);
    }
    buffer_release(&lines->window);
    free(lines->name);
    free(lines);
}

static int refill(struct lines *lines, struct error *error)
{
    if (lines->start > 0) {
        buffer_drop(&lines->window, lines->start);
        lines->start = 0;
    }

    char *room = buffer_reserve(&lines->window, READ_SIZE);
    const ssize_t count = TEMP_FAILURE_RETRY(read(lines->fd, room, READ_SIZE));

    if (count < 0) {
        return error_set_errno(error, "cannot read %s", lines->name);
    }
    buffer_advance(&lines->window, count);
    lines->is_drained = count == 0;
    return lines->is_drained && lines->writer > 0 ? await_writer(lines, error) : 0;
}

/* Reads until the window holds the next line whole, and finds its length without the newline. */
static int measure_line(struct lines *lines, size_t *length, struct error *error)
{
    for (*length = 0;;) {
        const char *line = buffer_text(&lines->window) + lines->start;
        const size_t available = lines->window.length - lines->start;

        *length += strcspn(line + *length, "\r\n");
        if (*length > LINE_LIMIT) {
            return error_set(error, "%s, line %d: the line is longer than the limit of %zu bytes",
                             lines->name, lines->number + 1, LINE_LIMIT);
        }
        if (*length < available && line[*length] == '\0') {
            return error_set(error,
                             "%s, line %d: the text holds NUL bytes, as UTF-16 does; "
                             "save it as UTF-8",
                             lines->name, lines->number + 1);
        }
        if (*length < available || lines->is_drained) {
            return 0;
        }
        if (refill(lines, error) < 0) {
            return -1;
        }
    }
}

static void make_spaces_plain(char *line)
{
    char *to = strstr(line, NON_BREAKING_SPACE);

    if (to == NULL) {
        return;
    }
    for (const char *from = to; *from != '\0';) {
        const char *rest = text_after(from, NON_BREAKING_SPACE);

        *to++ = *(rest ? " " : from);
        from = rest ? rest : from + 1;
    }
    *to = '\0';
}

int lines_next(struct lines *lines, char **line, struct error *error)
{
    size_t length = 0;

    if (measure_line(lines, &length, error) < 0) {
        return -1;
    }
    if (lines->follows_return && buffer_text(&lines->window)[lines->start] == '\n') {
        lines->start++;
        if (measure_line(lines, &length, error) < 0) {
            return -1;
        }
    }
    if (lines->start == lines->window.length) {
        return 0;
    }
    if (lines->number == LINE_COUNT_LIMIT) {
        return error_set(error, "%s has more than the limit of %d lines", lines->name,
                         LINE_COUNT_LIMIT);
    }

    char *text = lines->window.data + lines->start;

    lines->follows_return = text[length] == '\r';
    lines->start += length + (text[length] != '\0');
    text[length] = '\0';
    if (++lines->number == 1 && text_after(text, BYTE_ORDER_MARK)) {
        text += strlen(BYTE_ORDER_MARK);
    }
    make_spaces_plain(text);
    *line = text;
    return 1;
}

int lines_fd(const struct lines *lines)
{
    return lines->fd;
}

const char *lines_name(const struct lines *lines)
{
    return lines->name;
}

int lines_number(const struct lines *lines)
{
    return lines->number;
}
