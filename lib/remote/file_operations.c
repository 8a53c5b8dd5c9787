/* file_operations.c - the kernel's requests about open files and folders. */
#include <errno.h>
#include <string.h>

#include "lib/remote/operation.h"

/* They differ through the whole process, whose volumes share a shadow. */
static int64_t last_number;

static struct handle *handle_new(struct volume *volume, int flags)
{
    struct handle *handle = NEW(struct handle);

    *handle =
        (struct handle){ .volume = volume, .number = ++last_number, .access = flags & O_ACCMODE };
    read_ahead_init(&handle->ahead, handle);
    LIST_INSERT_HEAD(&volume->handles, handle, of_volume);
    return handle;
}

static void attach(struct handle *handle, struct node *node)
{
    handle->node = node_hold(node);
    LIST_INSERT_HEAD(&node->handles, handle, of_node);
}

void handle_free(struct handle *handle)
{
    read_ahead_forget(&handle->ahead);
    if (handle->node != NULL) {
        LIST_REMOVE(handle, of_node);
        node_drop(handle->node, 1);
    }
    LIST_REMOVE(handle, of_volume);
    free(handle);
}

/* A volume that is disconnected may be freed after its last call, and so must not add one. */
static void discard_if_closed(struct volume *volume, struct node *node)
{
    if (node->kept_path != NULL && LIST_EMPTY(&node->handles) && volume->readable != NULL) {
        struct operation *operation = operation_new_own(volume, CALL_DISCARD, node);

        operation->pending.prepare = NULL;
        operation->pending.call.path = node_give_up_kept(node);
        operation_start(operation, NULL);
    }
}

/* If it cannot be kept, the shadow's own descriptor has to do. */
static void note_kept(struct operation *operation, struct answer *answer)
{
    if (answer->error == 0 && operation->node->kept_path == NULL) {
        operation->node->kept_path = xstrndup(answer->bytes, answer->length);
        discard_if_closed(operation->volume, operation->node);
    }
}

void node_keep(struct volume *volume, struct node *node)
{
    struct operation *operation = operation_new_own(volume, CALL_KEEP, node);

    operation->pending.call.offset = ++last_number;
    operation->pending.is_awaited = true;
    operation_start(operation, note_kept);
}

static void note_closed(struct operation *operation, struct answer *answer)
{
    (void)answer;
    handle_free(operation->handle);
    discard_if_closed(operation->volume, operation->node);
}

static void close_handle(struct handle *handle)
{
    struct operation *operation = operation_new_own(handle->volume, CALL_CLOSE, handle->node);

    handle->is_open = false;
    read_ahead_forget(&handle->ahead);
    operation->handle = handle;
    operation_start(operation, note_closed);
}

static void on_release(fuse_req_t request, fuse_ino_t number, struct fuse_file_info *file)
{
    (void)number;
    close_handle(handle_of(file));
    (void)fuse_reply_err(request, 0);
}

/* The kernel keeps the pages that it has of a file that is unchanged. */
static struct fuse_file_info note_opened(struct handle *handle)
{
    struct node *node = handle->node;
    const bool is_same = memcmp(&node->cached, &node->facts.changed, sizeof(node->cached)) == 0;

    handle->is_open = true;
    node->cached = node->facts.changed;
    return (struct fuse_file_info){ .fh = (uintptr_t)handle,
                                    .keep_cache = is_same && S_ISREG(node->facts.mode) };
}

static void reply_open(struct operation *operation, struct answer *answer)
{
    struct volume *volume = operation->volume;
    struct node *node = operation->node;
    const int64_t size_before = node->facts.size;

    if (!operation_take_facts(operation, answer, &(struct stat){ 0 })) {
        note_closed(operation, answer);
        return;
    }

    const struct fuse_file_info file = note_opened(operation->handle);

    /* The reply has no room for facts, and a file is to be seen as it was when it was opened. */
    if (node->facts.size != size_before) {
        (void)fuse_lowlevel_notify_inval_inode(
            volume->session, node == &volume->nodes.top ? FUSE_ROOT_ID : (uintptr_t)node, -1, 0);
    }
    (void)fuse_reply_open(TAKE(operation->request), &file);
}

static int64_t flags_for(int flags)
{
    return (flags & O_TRUNC ? FLAG_TRUNCATE : 0) | (flags & O_EXCL ? FLAG_EXCLUSIVE : 0);
}

static void on_open(fuse_req_t request, fuse_ino_t number, struct fuse_file_info *file)
{
    struct operation *operation = operation_new(request, CALL_OPEN, number, NULL, NULL);

    operation->handle = handle_new(operation->volume, file->flags);
    operation->pending.call.flags = flags_for(file->flags);
    attach(operation->handle, operation->node);
    if ((file->flags & O_TRUNC) != 0) {
        node_note_change(operation->node);
    }
    operation_start(operation, reply_open);
}

static void reply_create(struct operation *operation, struct answer *answer)
{
    struct fuse_entry_param entry;

    if (!operation_take_entry(operation, answer, &entry)) {
        handle_free(operation->handle);
        return;
    }
    attach(operation->handle, node_of(operation->request, entry.ino));

    const struct fuse_file_info file = note_opened(operation->handle);

    (void)fuse_reply_create(TAKE(operation->request), &entry, &file);
}

static void on_create(fuse_req_t request, fuse_ino_t folder, const char *name, mode_t mode,
                      struct fuse_file_info *file)
{
    struct operation *operation = operation_new(request, CALL_CREATE, folder, name, NULL);

    operation->handle = handle_new(operation->volume, file->flags);
    operation->pending.call.flags = flags_for(file->flags);
    operation->pending.call.mode = mode;
    operation_start(operation, reply_create);
}

static void on_read(fuse_req_t request, fuse_ino_t number, size_t size, off_t offset,
                    struct fuse_file_info *file)
{
    (void)number;
    read_ahead_serve(&handle_of(file)->ahead, request, offset, (int64_t)size);
}

static int take_error(struct handle *handle)
{
    const int error = handle->error;

    handle->error = 0;
    return error;
}

static void note_written(struct operation *operation, struct answer *answer)
{
    const struct volume_owner *owner = &operation->volume->owner;
    const struct call *call = &operation->pending.call;

    operation->handle->unanswered_writes--;
    if (operation->request != NULL && answer->error == 0) {
        (void)fuse_reply_write(TAKE(operation->request), call->data.length);
    } else if (operation->request == NULL && answer->error != 0) {
        AUTO_FREE char *path = node_path(operation->node, NULL);

        operation->handle->error = answer->error;
        owner->lost(path ?: "a removed file", answer->error, owner->context);
    }
}

/* The kernel waits for the pages of a mapped file by itself, and only when it has to. */
static void on_write(fuse_req_t request, fuse_ino_t number, const char *bytes, size_t size,
                     off_t offset, struct fuse_file_info *file)
{
    if (handle_of(file)->error != 0) {
        (void)fuse_reply_err(request, take_error(handle_of(file)));
        return;
    }

    const bool appends = !file->writepage && (file->flags & O_APPEND) != 0;
    struct operation *operation =
        operation_new(request, appends ? CALL_APPEND : CALL_WRITE, number, NULL, file);

    operation->pending.call.offset = offset;
    buffer_add(&operation->pending.call.data, bytes, size);
    operation->handle->unanswered_writes++;
    operation->node->cached = (struct moment){ 0 };
    node_note_change(operation->node);
    if (!file->writepage && !queue_is_full(operation->volume->owner.queue)) {
        (void)fuse_reply_write(TAKE(operation->request), size);
    }
    operation_start(operation, note_written);
}

static void reply_settled(struct operation *operation, struct answer *answer)
{
    answer->error = take_error(operation->handle) ?: answer->error;
}

/* Any call will do to wait for the writes before it. */
static void on_flush(fuse_req_t request, fuse_ino_t number, struct fuse_file_info *file)
{
    if (handle_of(file)->unanswered_writes == 0) {
        (void)fuse_reply_err(request, take_error(handle_of(file)));
    } else {
        operation_start(operation_new(request, CALL_STAT, number, NULL, file), reply_settled);
    }
}

static void on_fsync(fuse_req_t request, fuse_ino_t number, int is_data_only,
                     struct fuse_file_info *file)
{
    (void)is_data_only;
    operation_start(operation_new(request, CALL_SYNC, number, NULL, file), reply_settled);
}

static void on_fallocate(fuse_req_t request, fuse_ino_t number, int mode, off_t offset, off_t size,
                         struct fuse_file_info *file)
{
    struct operation *operation = operation_new(request, CALL_ALLOCATE, number, NULL, file);

    operation->pending.call.mode = mode;
    operation->pending.call.offset = offset;
    operation->pending.call.size = size;
    node_note_change(operation->node);
    operation_start(operation, NULL);
}

static void reply_entries(struct operation *operation, struct answer *answer)
{
    const size_t room = operation->pending.call.size * 3 / 2;
    AUTO_FREE char *entries = xmalloc(room + 1);
    size_t length = 0;

    for (struct listed listed; answer_take(answer, &listed, sizeof(listed));) {
        const char *end = memchr(answer->bytes, '\0', answer->length);
        const struct stat about = { .st_ino = listed.inode, .st_mode = (mode_t)listed.mode };
        const size_t size =
            end ? fuse_add_direntry(operation->request, entries + length, room - length,
                                    answer->bytes, &about, listed.next_offset)
                : SIZE_MAX;

        if (size > room - length) {
            break;
        }
        length += size;
        answer->length -= end + 1 - answer->bytes;
        answer->bytes = end + 1;
    }
    if (answer->error == 0) {
        (void)fuse_reply_buf(TAKE(operation->request), entries, length);
    }
}

/* An entry takes up to half as much again for the kernel as it does from getdents. */
static void on_readdir(fuse_req_t request, fuse_ino_t number, size_t size, off_t offset,
                       struct fuse_file_info *file)
{
    struct operation *operation = operation_new(request, CALL_LIST, number, NULL, file);

    operation->pending.call.offset = offset;
    operation->pending.call.size = (int64_t)(size * 2 / 3);
    operation_start(operation, reply_entries);
}

void add_file_operations(struct fuse_lowlevel_ops *operations)
{
    operations->open = operations->opendir = on_open;
    operations->create = on_create;
    operations->release = operations->releasedir = on_release;
    operations->read = on_read;
    operations->write = on_write;
    operations->flush = on_flush;
    operations->fsync = operations->fsyncdir = on_fsync;
    operations->fallocate = on_fallocate;
    operations->readdir = on_readdir;
}
