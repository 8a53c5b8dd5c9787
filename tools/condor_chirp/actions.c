#include "tools/condor_chirp/actions.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/param.h>
#include <time.h>
#include <unistd.h>

#include "lib/base/text.h"

enum {
    FIRST_TIME_FIELD = 10,
    UPLOAD_BYTES = 16 * CHIRP_CHUNK_BYTES,
};

/* Scripts read these labels, which are HTCondor's. */
static const char *const stat_labels[] = { "device", "inode",   "mode",  "nlink",   "uid",
                                           "gid",    "rdevice", "size",  "blksize", "blocks",
                                           "atime",  "mtime",   "ctime", NULL };
static const char *const statfs_labels[] = { "f_type",   "f_bsize", "f_blocks", "f_bfree",
                                             "f_bavail", "f_files", "f_ffree",  NULL };

static void close_file(FILE **file)
{
    if (*file != NULL && *file != stdout) {
        (void)fclose(*file);
    }
}

#define AUTO_FILE __attribute__((cleanup(close_file))) FILE

/* Sends the operands as they are. Returns the answer's number. */
static int64_t ask(const struct call *call, struct error *error)
{
    const struct action *action = call->action;
    const char *name = action->request ? action->request : action->name;
    AUTO_STRINGS words = { 0 };
    AUTO_BUFFER format = { 0 };

    buffer_add_text(&format, call->is_variant ? action->variant : name);
    for (size_t i = 0; i < OPERAND_LIMIT; i++) {
        const bool is_word = i >= call->operand_count || action->operands[i] == 'w';

        buffer_add_text(&format, i < call->operand_count ? " %s" : "");
        ARRAY_PUSH(&words, is_word ? xstrdup(call->operands[i] ? call->operands[i] : "")
                                   : xasprintf("%lld", (long long)call->numbers[i]));
    }
    return connection_call(call->connection, error, format.data, words.items[0], words.items[1],
                           words.items[2]);
}

static int run_quietly(const struct call *call, struct error *error)
{
    return ask(call, error) < 0 ? -1 : 0;
}

static int print_line(const struct call *call, int64_t length, struct error *error)
{
    if (length < 0 || connection_copy(call->connection, length, stdout, error) < 0) {
        return -1;
    }
    putchar('\n');
    return 0;
}

static int run_printing(const struct call *call, struct error *error)
{
    return print_line(call, ask(call, error), error);
}

/* Its last operand is the room for the answer, and may have been left out. */
static int run_with_room(const struct call *call, struct error *error)
{
    const size_t last = strcspn(call->action->operands, "?");
    struct action action = *call->action;
    struct call whole = *call;

    action.operands = last > 0 ? "wn" : "n";
    whole.action = &action;
    whole.numbers[last] = call->operand_count > last ? call->numbers[last] : PATH_MAX;
    whole.operand_count = last + 1;
    return run_printing(&whole, error);
}

static int print_fields(const struct call *call, const char *const *labels, const char *indent,
                        int64_t *left, struct error *error)
{
    AUTO_BUFFER line = { 0 };
    AUTO_STRINGS fields = { 0 };

    if (connection_read_line(call->connection, &line, error) < 0) {
        return -1;
    }
    *left -= (int64_t)line.length + 1;
    text_split(buffer_text(&line), " ", &fields);
    for (size_t i = 0; i < fields.count && labels[i] != NULL; i++) {
        int64_t seconds = 0;
        char text[64];
        const bool is_time = i >= FIRST_TIME_FIELD &&
                             text_to_integer(fields.items[i], INT64_MIN, INT64_MAX, &seconds) &&
                             ctime_r(&(time_t){ seconds }, text) != NULL;

        printf("%s%s: %s\n", indent, labels[i], is_time ? text_trim(text) : fields.items[i]);
    }
    return 0;
}

static int run_stat(const struct call *call, struct error *error)
{
    const bool is_of_file = !text_equal(call->action->name, "statfs");
    int64_t left = ask(call, error);

    return left < 0
               ? -1
               : print_fields(call, is_of_file ? stat_labels : statfs_labels, "", &left, error);
}

static int run_getdir(const struct call *call, struct error *error)
{
    int64_t left = ask(call, error);

    if (left < 0 || !call->is_variant) {
        return left < 0 ? -1 : connection_copy(call->connection, left, stdout, error);
    }
    while (left > 0) {
        AUTO_BUFFER name = { 0 };

        if (connection_read_line(call->connection, &name, error) < 0) {
            return -1;
        }
        puts(buffer_text(&name));
        left -= (int64_t)name.length + 1;
        if (print_fields(call, stat_labels, "\t", &left, error) < 0) {
            return -1;
        }
    }
    return 0;
}

/* The local file is touched only once the remote one is known to be there. */
static int run_fetch(const struct call *call, struct error *error)
{
    const char *local = call->operands[1];
    const int64_t length =
        connection_call(call->connection, error, "getfile %s", call->operands[0]);

    if (length < 0) {
        return -1;
    }

    AUTO_FILE *file = text_equal(local, "-") ? stdout : fopen(local, "we");

    if (file != NULL && connection_copy(call->connection, length, file, error) < 0) {
        return -1;
    }
    if (file == NULL || fflush(file) != 0) {
        return error_set(error, "cannot write %s: %s", local, strerror(errno));
    }
    return 0;
}

static int64_t open_remote(const struct call *call, const char *path, const char *mode,
                           struct error *error)
{
    const int64_t fd =
        connection_call(call->connection, error, "open %s %s %d", path, mode, call->permissions);
    AUTO_BUFFER status = { 0 };

    return fd < 0 || connection_read_line(call->connection, &status, error) < 0 ? -1 : fd;
}

static int run_read(const struct call *call, struct error *error)
{
    const int64_t fd = open_remote(call, call->operands[0], "r", error);
    const char *format = call->stride > 0 ? "sread %d %d %d %d %d" : "pread %d %d %d";

    if (fd < 0) {
        return -1;
    }
    return print_line(call,
                      connection_call(call->connection, error, format, fd, call->numbers[1],
                                      call->offset, call->stride, call->skip),
                      error);
}

/* Sends up to `most` bytes, to the file's position unless `is_placed`. */
static int upload(const struct call *call, const char *local, const char *remote, const char *mode,
                  int64_t most, bool is_placed, struct error *error)
{
    AUTO_CLOSE int local_fd =
        text_equal(local, "-") ? dup(STDIN_FILENO) : open(local, O_RDONLY | O_CLOEXEC);
    AUTO_FREE char *bytes = xmalloc_aligned(UPLOAD_BYTES);
    const int64_t stride = call->stride > 0 ? call->stride : INT64_MAX;
    int64_t fd = -1;

    /* The first read comes first, so that a local file that is of no use spoils no remote one. */
    for (int64_t done = 0, count = 1; count > 0; done += count) {
        const int64_t room = MIN(MIN(most - done, stride - done % stride), UPLOAD_BYTES);
        const uint64_t offset =
            (uint64_t)call->offset + (uint64_t)(done / stride) * call->skip + done % stride;

        count = local_fd < 0 ? -1 : read(local_fd, bytes, room);
        if (count < 0) {
            return error_set(error, "cannot read %s: %s", local, strerror(errno));
        }
        if ((fd < 0 && (fd = open_remote(call, remote, mode, error)) < 0) ||
            connection_send(call->connection, error, is_placed ? "pwrite %d %d %d" : "write %d %d",
                            fd, count, (int64_t)offset) < 0 ||
            connection_send_bytes(call->connection, bytes, count, error) < 0 ||
            connection_answer(call->connection, error) < 0) {
            return -1;
        }
    }
    return connection_call(call->connection, error, "close %d", fd) < 0 ? -1 : 0;
}

static int run_put(const struct call *call, struct error *error)
{
    return upload(call, call->operands[0], call->operands[1], call->mode ? call->mode : "wct",
                  INT64_MAX, false, error);
}

static int run_write(const struct call *call, struct error *error)
{
    return upload(call, call->operands[1], call->operands[0], "w",
                  call->operand_count > 2 ? call->numbers[2] : INT64_MAX, true, error);
}

#define PLACING "[-offset OFFSET] [-stride LENGTH SKIP] "

const struct action actions[] = {
    { "get_job_attr", "", "NAME", "w", .run = run_printing },
    { "set_job_attr", "", "NAME EXPRESSION", "ww", .run = run_quietly },
    { "get_job_attr_delayed", "", "NAME", "w", .run = run_printing },
    { "set_job_attr_delayed", "", "NAME EXPRESSION", "ww", .run = run_quietly },
    { "ulog", "", "TEXT", "w", .run = run_quietly },
    { "fetch", "", "REMOTE LOCAL", "ww", .run = run_fetch },
    { "put", "[-mode LETTERS] [-perm OCTAL] ", "LOCAL REMOTE", "ww", .run = run_put },
    { "remove", "", "REMOTE", "w", run_quietly, .request = "unlink" },
    { "read", PLACING, "REMOTE LENGTH", "wn", .run = run_read },
    { "write", PLACING, "REMOTE LOCAL [LENGTH]", "ww?n", .run = run_write },
    { "rmdir", "[-r] ", "REMOTE", "w", run_quietly, .variant = "rmall" },
    { "getdir", "[-l] ", "REMOTE", "w", run_getdir, .variant = "getlongdir" },
    { "link", "[-s] ", "OLD NEW", "ww", run_quietly, .variant = "symlink" },
    { "readlink", "", "REMOTE [LENGTH]", "w?n", .run = run_with_room },
    { "stat", "", "REMOTE", "w", .run = run_stat },
    { "lstat", "", "REMOTE", "w", .run = run_stat },
    { "statfs", "", "REMOTE", "w", .run = run_stat },
    { "access", "", "REMOTE LETTERS", "wa", .run = run_quietly },
    { "chmod", "", "REMOTE OCTAL", "wo", .run = run_quietly },
    { "chown", "", "REMOTE UID GID", "wii", .run = run_quietly },
    { "lchown", "", "REMOTE UID GID", "wii", .run = run_quietly },
    { "truncate", "", "REMOTE LENGTH", "wn", .run = run_quietly },
    { "utime", "", "REMOTE ATIME MTIME", "wii", .run = run_quietly },
    { "whoami", "", "", "?", .run = run_with_room },
    { "whoareyou", "", "HOST", "w?", .run = run_with_room },
    { 0 },
};
