/* name_operations.c - the kernel's requests about names, and about files that need not be open. */
#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#include "lib/remote/operation.h"

static void reply_entry(struct operation *operation, struct answer *answer)
{
    struct fuse_entry_param entry;

    if (operation_take_entry(operation, answer, &entry)) {
        (void)fuse_reply_entry(TAKE(operation->request), &entry);
    }
}

static void reply_entry_or_absence(struct operation *operation, struct answer *answer)
{
    static const struct fuse_entry_param absence = { .entry_timeout = CACHE_SECONDS };

    if (answer->error == ENOENT) {
        (void)fuse_reply_entry(TAKE(operation->request), &absence);
    } else {
        reply_entry(operation, answer);
    }
}

static void on_lookup(fuse_req_t request, fuse_ino_t folder, const char *name)
{
    operation_start(operation_new(request, CALL_STAT, folder, name, NULL), reply_entry_or_absence);
}

static void on_forget(fuse_req_t request, fuse_ino_t number, uint64_t count)
{
    node_drop(node_of(request, number), count);
    fuse_reply_none(request);
}

static void reply_facts(struct operation *operation, struct answer *answer)
{
    struct stat about;

    if (operation_take_facts(operation, answer, &about)) {
        (void)fuse_reply_attr(TAKE(operation->request), &about, CACHE_SECONDS);
    }
}

static void on_getattr(fuse_req_t request, fuse_ino_t number, struct fuse_file_info *file)
{
    operation_start(operation_new(request, CALL_STAT, number, NULL, file), reply_facts);
}

static int64_t id_for(bool is_set, unsigned id, unsigned own)
{
    if (!is_set) {
        return ID_UNCHANGED;
    }
    return id == own ? ID_OWN : (int64_t)id;
}

static struct moment moment_for(bool is_set, bool is_now, struct timespec time)
{
    if (!is_set || is_now) {
        return (struct moment){ 0, is_now ? UTIME_NOW : UTIME_OMIT };
    }
    return (struct moment){ time.tv_sec, time.tv_nsec };
}

static void on_setattr(fuse_req_t request, fuse_ino_t number, struct stat *wanted, int set,
                       struct fuse_file_info *file)
{
    struct operation *operation = operation_new(request, CALL_CHANGE, number, NULL, file);
    struct call *call = &operation->pending.call;

    call->changes = (set & FUSE_SET_ATTR_MODE ? CHANGE_MODE : 0) |
                    (set & (FUSE_SET_ATTR_UID | FUSE_SET_ATTR_GID) ? CHANGE_OWNER : 0) |
                    (set & FUSE_SET_ATTR_SIZE ? CHANGE_SIZE : 0) |
                    (set & (FUSE_SET_ATTR_ATIME | FUSE_SET_ATTR_MTIME) ? CHANGE_TIMES : 0);
    call->mode = wanted->st_mode;
    call->size = set & FUSE_SET_ATTR_SIZE ? wanted->st_size : 0;
    call->user = id_for(set & FUSE_SET_ATTR_UID, wanted->st_uid, getuid());
    call->group = id_for(set & FUSE_SET_ATTR_GID, wanted->st_gid, getgid());
    call->accessed =
        moment_for(set & FUSE_SET_ATTR_ATIME, set & FUSE_SET_ATTR_ATIME_NOW, wanted->st_atim);
    call->modified =
        moment_for(set & FUSE_SET_ATTR_MTIME, set & FUSE_SET_ATTR_MTIME_NOW, wanted->st_mtim);
    node_note_change(operation->node);
    operation_start(operation, reply_facts);
}

static void on_access(fuse_req_t request, fuse_ino_t number, int mode)
{
    struct operation *operation = operation_new(request, CALL_ACCESS, number, NULL, NULL);

    operation->pending.call.mode = mode;
    operation_start(operation, NULL);
}

static void reply_target(struct operation *operation, struct answer *answer)
{
    if (answer->error == 0) {
        (void)fuse_reply_buf(TAKE(operation->request), answer->bytes, answer->length);
    }
}

static void on_readlink(fuse_req_t request, fuse_ino_t number)
{
    operation_start(operation_new(request, CALL_READ_LINK, number, NULL, NULL), reply_target);
}

static void reply_space(struct operation *operation, struct answer *answer)
{
    struct space space;

    if (!answer_take(answer, &space, sizeof(space))) {
        answer->error = answer->error ?: EIO;
        return;
    }
    (void)fuse_reply_statfs(TAKE(operation->request), &(struct statvfs){
                                                          .f_bsize = space.block_bytes,
                                                          .f_frsize = space.block_bytes,
                                                          .f_blocks = space.blocks,
                                                          .f_bfree = space.free_blocks,
                                                          .f_bavail = space.usable_blocks,
                                                          .f_files = space.files,
                                                          .f_ffree = space.free_files,
                                                          .f_namemax = space.longest_name,
                                                      });
}

static void on_statfs(fuse_req_t request, fuse_ino_t number)
{
    operation_start(operation_new(request, CALL_SPACE, number, NULL, NULL), reply_space);
}

static void on_mknod(fuse_req_t request, fuse_ino_t folder, const char *name, mode_t mode,
                     dev_t device)
{
    struct operation *operation = operation_new(request, CALL_MAKE, folder, name, NULL);

    (void)device;
    operation->pending.call.mode = mode;
    operation_start(operation, reply_entry);
}

static void on_mkdir(fuse_req_t request, fuse_ino_t folder, const char *name, mode_t mode)
{
    on_mknod(request, folder, name, S_IFDIR | mode, 0);
}

static void on_symlink(fuse_req_t request, const char *target, fuse_ino_t folder, const char *name)
{
    struct operation *operation = operation_new(request, CALL_SYMLINK, folder, name, NULL);

    operation->pending.call.other = xstrdup(target);
    operation_start(operation, reply_entry);
}

static void on_link(fuse_req_t request, fuse_ino_t number, fuse_ino_t folder, const char *name)
{
    struct operation *operation = operation_new(request, CALL_LINK, folder, name, NULL);

    operation->other = node_hold(node_of(request, number));
    operation->pending.call.inode = operation->other->facts.inode;
    operation_start(operation, reply_entry);
}

/* A file that is open is about to lose that name, and a new shadow would not find it. */
static void keep_if_open(fuse_req_t request, fuse_ino_t folder, const char *name)
{
    struct node *node = node_at(node_of(request, folder), name);

    if (node != NULL && S_ISREG(node->facts.mode) && !LIST_EMPTY(&node->handles) &&
        node->kept_path == NULL) {
        node_keep(fuse_req_userdata(request), node);
    }
}

static void note_removal(struct operation *operation, struct answer *answer)
{
    if (answer->error == 0) {
        node_note_removal(operation->node, operation->name);
    }
}

static void on_unlink(fuse_req_t request, fuse_ino_t folder, const char *name)
{
    keep_if_open(request, folder, name);
    operation_start(operation_new(request, CALL_REMOVE, folder, name, NULL), note_removal);
}

static void on_rmdir(fuse_req_t request, fuse_ino_t folder, const char *name)
{
    struct operation *operation = operation_new(request, CALL_REMOVE, folder, name, NULL);

    operation->pending.call.flags = FLAG_FOLDER;
    operation_start(operation, note_removal);
}

static void note_move(struct operation *operation, struct answer *answer)
{
    if (answer->error == 0) {
        node_note_move(operation->other, operation->other_name, operation->node, operation->name);
    }
}

/* An exchange is refused, as NFS does: a repeat could not tell whether it had been made. */
static void on_rename(fuse_req_t request, fuse_ino_t folder, const char *name,
                      fuse_ino_t new_folder, const char *new_name, unsigned flags)
{
    if ((flags & ~RENAME_NOREPLACE) != 0) {
        (void)fuse_reply_err(request, EINVAL);
        return;
    }

    struct operation *operation = operation_new(request, CALL_RENAME, new_folder, new_name, NULL);

    operation->other = node_hold(node_of(request, folder));
    operation->other_name = xstrdup(name);
    operation->pending.call.flags = flags != 0 ? FLAG_EXCLUSIVE : 0;
    keep_if_open(request, new_folder, new_name);
    operation_start(operation, note_move);
}

void add_name_operations(struct fuse_lowlevel_ops *operations)
{
    operations->lookup = on_lookup;
    operations->forget = on_forget;
    operations->getattr = on_getattr;
    operations->setattr = on_setattr;
    operations->access = on_access;
    operations->readlink = on_readlink;
    operations->statfs = on_statfs;
    operations->mknod = on_mknod;
    operations->mkdir = on_mkdir;
    operations->symlink = on_symlink;
    operations->link = on_link;
    operations->unlink = on_unlink;
    operations->rmdir = on_rmdir;
    operations->rename = on_rename;
}
