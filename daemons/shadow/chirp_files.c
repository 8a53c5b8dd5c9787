#include "daemons/shadow/chirp_files.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "daemons/shadow/chirp_call.h"
#include "lib/base/file.h"
#include "lib/base/text.h"
#include "lib/job/chirp.h"

enum {
    OPEN_FILE_LIMIT = 64,
    AT_POSITION = -1, /* for an offset: wherever the file is */
};

/* Which bytes of a file a command moves: strides of `stride` bytes, that begin `skip` apart. */
struct span {
    int64_t length;
    int64_t offset;
    int64_t stride;
    int64_t skip;
};

/* A command that has more steps to come. */
struct flow {
    bool is_active;
    bool is_inward;
    int fd;
    bool owns_fd;
    struct span span;
    int64_t done;
    int failure; /* an errno, which is told once the client has sent all that it announced */
};

struct chirp_files {
    struct fence fence;
    char *user;
    int fds[OPEN_FILE_LIMIT]; /* by the client's number for them */
    struct flow flow;
};

static int64_t fail(int number)
{
    errno = number;
    return -1;
}

static int fd_of(const struct chirp_files *files, int64_t number)
{
    return number >= 0 && number < OPEN_FILE_LIMIT && files->fds[number] >= 0 ? files->fds[number]
                                                                              : (int)fail(EBADF);
}

/* Anything else could block for ever. */
static int open_regular(const struct chirp_call *call, int flags, int64_t mode, struct stat *status)
{
    AUTO_CLOSE int fd = fence_open(call->fence, call->words[0], flags | O_NONBLOCK | O_NOCTTY,
                                   mode & CHIRP_MODE_BITS);

    if (fd < 0 || fstat(fd, status) < 0) {
        return -1;
    }
    return S_ISREG(status->st_mode) ? take_fd(&fd)
                                    : (int)fail(S_ISDIR(status->st_mode) ? EISDIR : EINVAL);
}

static int open_flags(const char *letters)
{
    static const struct {
        char letter;
        int flag;
    } extras[] = { { 'c', O_CREAT }, { 't', O_TRUNC }, { 'x', O_EXCL }, { 'a', O_APPEND } };
    int flags = O_RDONLY;

    if (strchr(letters, 'w') != NULL) {
        flags = strchr(letters, 'r') != NULL ? O_RDWR : O_WRONLY;
    }
    for (size_t i = 0; i < COUNT_OF(extras); i++) {
        flags |= strchr(letters, extras[i].letter) != NULL ? extras[i].flag : 0;
    }
    return flags;
}

static int64_t run_open(const struct chirp_call *call)
{
    int *fds = call->files->fds;
    int64_t number = 0;
    struct stat status;

    while (number < OPEN_FILE_LIMIT && fds[number] >= 0) {
        number++;
    }
    if (number == OPEN_FILE_LIMIT) {
        return fail(EMFILE);
    }
    fds[number] = open_regular(call, open_flags(call->words[1]), call->numbers[2], &status);
    if (fds[number] < 0) {
        return -1;
    }
    chirp_add_stat(call->tail, &status);
    return number;
}

static int64_t run_close(const struct chirp_call *call)
{
    return close(take_fd(&call->files->fds[call->numbers[0]]));
}

static int64_t run_fsync(const struct chirp_call *call)
{
    return fsync(call->fd);
}

static int64_t run_lseek(const struct chirp_call *call)
{
    return call->numbers[2] > SEEK_END ? fail(EINVAL)
                                       : lseek(call->fd, call->numbers[1], (int)call->numbers[2]);
}

/* Goes to byte `done` of the span. Returns how many of `room` bytes follow it without a gap. */
static int64_t seek_in(int fd, struct span span, int64_t done, int64_t room)
{
    const int64_t stride = span.stride > 0 ? span.stride : INT64_MAX;
    int64_t offset = 0;

    if (span.offset == AT_POSITION) {
        return room;
    }
    if (__builtin_mul_overflow(done / stride, span.skip, &offset) ||
        __builtin_add_overflow(offset, done % stride, &offset) ||
        __builtin_add_overflow(offset, span.offset, &offset)) {
        return fail(EFBIG);
    }
    return lseek(fd, offset, SEEK_SET) < 0 ? -1 : MIN(room, stride - done % stride);
}

/* Moves bytes `done` and on of the span, as many as the file has. Returns their count. A span with
 * an offset of its own leaves the file's position as it was. */
static int64_t move(const struct flow *flow, char *bytes, int64_t length)
{
    const off_t position = lseek(flow->fd, 0, SEEK_CUR);
    int64_t moved = 0;
    int64_t count = 1;

    while (moved < length && count > 0) {
        count = seek_in(flow->fd, flow->span, flow->done + moved, length - moved);
        if (count > 0) {
            count = flow->is_inward ? write(flow->fd, bytes + moved, count)
                                    : read(flow->fd, bytes + moved, count);
        }
        moved += MAX(count, 0);
    }
    if (flow->span.offset != AT_POSITION) {
        (void)lseek(flow->fd, position, SEEK_SET);
    }
    return count < 0 ? -1 : moved;
}

/* The answer begins with its length, so that has to be known first. */
static int64_t begin_sending(const struct chirp_call *call, int fd, bool owns_fd, struct span span)
{
    const off_t start = span.offset == AT_POSITION ? lseek(fd, 0, SEEK_CUR) : span.offset;
    struct stat status;

    if ((fcntl(fd, F_GETFL) & O_ACCMODE) == O_WRONLY) {
        return fail(EBADF);
    }
    span.length = fstat(fd, &status) < 0 ? 0 : MAX(0, MIN(span.length, status.st_size - start));
    call->files->flow = (struct flow){ true, false, fd, owns_fd, .span = span };
    return span.length;
}

static int64_t run_read(const struct chirp_call *call)
{
    return begin_sending(call, call->fd, false,
                         (struct span){ .length = call->numbers[1], .offset = AT_POSITION });
}

static int64_t run_pread(const struct chirp_call *call)
{
    return begin_sending(call, call->fd, false,
                         (struct span){ .length = call->numbers[1], .offset = call->numbers[2] });
}

static int64_t run_getfile(const struct chirp_call *call)
{
    struct stat status;
    const int fd = open_regular(call, O_RDONLY, 0, &status);

    return fd < 0 ? -1 : begin_sending(call, fd, true, (struct span){ .length = INT64_MAX });
}

static struct span strides_of(const struct chirp_call *call)
{
    return (struct span){ call->numbers[1], call->numbers[2], call->numbers[3], call->numbers[4] };
}

static int64_t run_sread(const struct chirp_call *call)
{
    const struct flow flow = { .fd = call->fd, .span = strides_of(call) };

    if (flow.span.length > CHIRP_ANSWER_LIMIT_BYTES) {
        return fail(EFBIG);
    }

    const int64_t count =
        move(&flow, buffer_reserve(call->tail, flow.span.length), flow.span.length);

    buffer_advance(call->tail, MAX(count, 0));
    return count;
}

/* The client sends the bytes at once, so they have to be taken even for a file that is not open. */
static int64_t begin_receiving(const struct chirp_call *call, struct span span)
{
    const int fd = fd_of(call->files, call->numbers[0]);

    call->files->flow =
        (struct flow){ true, true, fd, .span = span, .failure = fd < 0 ? EBADF : 0 };
    return 0;
}

static int64_t run_write(const struct chirp_call *call)
{
    return begin_receiving(call,
                           (struct span){ .length = call->numbers[1], .offset = AT_POSITION });
}

/* Without the last two numbers, this is pwrite. */
static int64_t run_swrite(const struct chirp_call *call)
{
    return begin_receiving(call, strides_of(call));
}

static int64_t run_putfile(const struct chirp_call *call)
{
    const struct span span = { .length = call->numbers[2], .offset = AT_POSITION };
    struct stat status;
    const int fd = open_regular(call, O_WRONLY | O_CREAT | O_TRUNC, call->numbers[1], &status);

    if (fd >= 0) {
        call->files->flow = (struct flow){ true, true, fd, true, .span = span };
    }
    return fd < 0 ? -1 : 0;
}

static int64_t answer_text(const struct chirp_call *call, const char *text, int64_t room)
{
    buffer_add(call->tail, text, MIN(strlen(text), (size_t)room));
    return (int64_t)call->tail->length;
}

static int64_t run_whoami(const struct chirp_call *call)
{
    return answer_text(call, call->files->user, call->numbers[0]);
}

/* Nothing is asked of another host. This is HTCondor's answer for every one. */
static int64_t run_whoareyou(const struct chirp_call *call)
{
    return answer_text(call, "UNKNOWN", call->numbers[1]);
}

static const struct chirp_command own_commands[] = {
    { "open", "wwn", run_open },
    { "close", "f", run_close },
    { "fsync", "f", run_fsync },
    { "lseek", "fin", run_lseek },
    { "read", "fn", run_read },
    { "pread", "fnn", run_pread },
    { "sread", "fnnnn", run_sread },
    { "write", "in", run_write },
    { "pwrite", "inn", run_swrite },
    { "swrite", "innnn", run_swrite },
    { "getfile", "w", run_getfile },
    { "putfile", "wnn", run_putfile },
    { "whoami", "n", run_whoami },
    { "whoareyou", "wn", run_whoareyou },
    { 0 },
};

static const struct chirp_command *find_command(const struct chirp_command *table, const char *name)
{
    while (table->name != NULL && !text_equal(table->name, name)) {
        table++;
    }
    return table->name != NULL ? table : NULL;
}

static int64_t run_request(struct chirp_files *files, const struct strings *words,
                           struct buffer *tail)
{
    const char *name = words->count > 0 ? words->items[0] : "";
    const struct chirp_command *command = find_command(own_commands, name);

    command = command ? command : find_command(chirp_name_commands, name);
    if (command == NULL || words->count != 1 + strlen(command->arguments)) {
        return fail(EINVAL);
    }

    struct chirp_call call = { files, &files->fence, .words = words->items + 1, .tail = tail };
    const char first = command->arguments[0];
    AUTO_CLOSE int path_fd = -1;

    for (size_t i = 0; i + 1 < words->count; i++) {
        const char letter = command->arguments[i];

        if (strchr("nif", letter) != NULL &&
            !text_to_integer(call.words[i], letter == 'n' ? 0 : INT64_MIN, INT64_MAX,
                             &call.numbers[i])) {
            return fail(EINVAL);
        }
    }
    if (first == 'f') {
        call.fd = fd_of(files, call.numbers[0]);
    } else if (first == 'p' || first == 'l') {
        path_fd =
            fence_open(call.fence, call.words[0], O_PATH | (first == 'l' ? O_NOFOLLOW : 0), 0);
        call.fd = path_fd;
    }
    return call.fd < 0 ? -1 : command->run(&call);
}

static void begin_command(struct chirp_files *files, struct chirp_step *step)
{
    const struct flow *flow = &files->flow;
    AUTO_STRINGS words = { 0 };
    AUTO_BUFFER tail = { 0 };

    chirp_split(step->input.data, step->input.length, &words);

    const int64_t result = run_request(files, &words, &tail);

    /* Of the commands that take bytes, only putfile is answered before them as well. */
    if (result < 0) {
        chirp_add_status(&step->output, errno);
    } else if (!flow->is_inward || flow->owns_fd) {
        chirp_add_number(&step->output, result);
        buffer_add(&step->output, buffer_text(&tail), tail.length);
    }
}

static void send_piece(struct flow *flow, struct chirp_step *step)
{
    const int64_t length = MIN(flow->span.length - flow->done, CHIRP_CHUNK_BYTES);

    /* A file that has shrunk cannot give what was announced. */
    step->is_broken = move(flow, buffer_reserve(&step->output, length), length) != length;
    buffer_advance(&step->output, step->is_broken ? 0 : length);
    flow->done = step->is_broken ? flow->span.length : flow->done + length;
}

static void receive_piece(struct flow *flow, const struct buffer *piece)
{
    const int64_t length = MIN(flow->span.length - flow->done, (int64_t)piece->length);

    if (flow->failure == 0 && move(flow, piece->data, length) < 0) {
        flow->failure = errno;
    }
    flow->done += length;
}

static void end_flow(struct flow *flow, struct buffer *output)
{
    if (flow->owns_fd && close(flow->fd) < 0 && flow->failure == 0) {
        flow->failure = errno;
    }
    if (flow->is_inward && flow->failure != 0) {
        chirp_add_status(output, flow->failure);
    } else if (flow->is_inward) {
        chirp_add_number(output, flow->done);
    }
    *flow = (struct flow){ 0 };
}

void chirp_files_step(struct chirp_files *files, struct chirp_step *step)
{
    struct flow *flow = &files->flow;

    if (!flow->is_active) {
        begin_command(files, step);
    } else if (flow->is_inward) {
        receive_piece(flow, &step->input);
    }
    if (flow->is_active && !flow->is_inward) {
        send_piece(flow, step);
    }
    if (flow->is_active && flow->done == flow->span.length) {
        end_flow(flow, &step->output);
    }
    step->wanted_bytes = flow->is_inward ? flow->span.length - flow->done : 0;
    step->has_more = flow->is_active && !flow->is_inward;
    step->holds_files = flow->is_active;
    for (size_t i = 0; i < OPEN_FILE_LIMIT; i++) {
        step->holds_files |= files->fds[i] >= 0;
    }
}

struct chirp_files *chirp_files_new(struct fence fence, const char *user)
{
    struct chirp_files *files = NEW(struct chirp_files);

    files->fence = fence;
    files->user = xstrdup(user);
    for (size_t i = 0; i < OPEN_FILE_LIMIT; i++) {
        files->fds[i] = -1;
    }
    return files;
}

void chirp_files_free(struct chirp_files *files)
{
    if (files == NULL) {
        return;
    }
    if (files->flow.owns_fd) {
        close_at(&files->flow.fd);
    }
    for (size_t i = 0; i < OPEN_FILE_LIMIT; i++) {
        close_at(&files->fds[i]);
    }
    fence_release(&files->fence);
    free(files->user);
    free(files);
}
