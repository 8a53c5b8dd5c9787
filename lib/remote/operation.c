#include "lib/remote/operation.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

enum {
    /* Programs size their buffers by this, and each write is a call. */
    PREFERRED_BYTES = 64 * 1024
};

struct node *node_of(fuse_req_t request, fuse_ino_t number)
{
    struct volume *volume = fuse_req_userdata(request);

    return number == FUSE_ROOT_ID ? &volume->nodes.top : (struct node *)(uintptr_t)number;
}

struct handle *handle_of(const struct fuse_file_info *file)
{
    return file ? (struct handle *)(uintptr_t)file->fh : NULL;
}

/* A file that is open is reached through a handle, since its name may be gone or forbidden. */
static const struct handle *handle_for(const struct operation *operation)
{
    const struct handle *handle = operation->handle;

    if (handle == NULL && operation->name == NULL) {
        LIST_FOREACH(handle, &operation->node->handles, of_node)
        {
            if (handle->is_open) {
                break;
            }
        }
    }
    return handle;
}

static void prepare(struct pending *pending)
{
    const struct operation *operation = (struct operation *)pending;
    const struct handle *handle = handle_for(operation);
    struct call *call = &pending->call;

    call->path = node_path(operation->node, operation->name);
    if (operation->name == NULL) {
        call->inode = operation->node->facts.inode;
    }
    if (operation->other != NULL) {
        call->other = node_path(operation->other, operation->other_name);
    }
    if (handle != NULL) {
        call->handle = handle->number;
        call->flags |= handle->access;
    }
}

static void on_answered(struct pending *pending, struct answer *answer)
{
    AUTO_FREE struct operation *operation = (struct operation *)pending;

    /* A name in a folder that has been removed. */
    if (answer->error == ESTALE && operation->name != NULL && pending->call.path == NULL) {
        answer->error = ENOENT;
    }
    if (operation->done != NULL) {
        operation->done(operation, answer);
    }
    if (operation->request != NULL) {
        (void)fuse_reply_err(operation->request, answer->error);
    }
    node_drop(operation->node, 1);
    node_drop(operation->other, 1);
    free(operation->name);
    free(operation->other_name);
    call_release(&pending->call);
}

struct operation *operation_new_own(struct volume *volume, enum call_kind kind, struct node *node)
{
    struct operation *operation = NEW(struct operation);

    operation->pending =
        (struct pending){ .call.kind = kind, .prepare = prepare, .answered = on_answered };
    operation->volume = volume;
    operation->node = node_hold(node);
    return operation;
}

struct operation *operation_new(fuse_req_t request, enum call_kind kind, fuse_ino_t number,
                                const char *name, const struct fuse_file_info *file)
{
    struct operation *operation =
        operation_new_own(fuse_req_userdata(request), kind, node_of(request, number));

    operation->request = request;
    operation->name = name ? xstrdup(name) : NULL;
    operation->handle = handle_of(file);
    return operation;
}

void operation_start(struct operation *operation, operation_fn *done)
{
    operation->done = done;
    operation->pending.is_awaited |= operation->request != NULL;
    queue_add(operation->volume->owner.queue, &operation->pending);
}

void node_note_change(struct node *node)
{
    struct handle *handle = NULL;

    LIST_FOREACH(handle, &node->handles, of_node)
    {
        read_ahead_forget(&handle->ahead);
    }
}

static struct stat note_facts(const struct volume *volume, struct node *node,
                              const struct facts *facts)
{
    const bool is_own = volume->owner.owns_everything;

    if (memcmp(&facts->changed, &node->facts.changed, sizeof(facts->changed)) != 0) {
        node_note_change(node);
    }
    node->facts = *facts;
    return (struct stat){
        .st_ino = facts->inode,
        .st_mode = (mode_t)facts->mode,
        .st_nlink = facts->links - (node->kept_path != NULL && facts->links > 0),
        .st_uid = is_own || facts->user == ID_OWN ? getuid() : (uid_t)facts->user,
        .st_gid = is_own || facts->group == ID_OWN ? getgid() : (gid_t)facts->group,
        .st_size = facts->size,
        .st_blksize = PREFERRED_BYTES,
        .st_blocks = facts->blocks,
        .st_atim = { facts->accessed.s, facts->accessed.ns },
        .st_mtim = { facts->modified.s, facts->modified.ns },
        .st_ctim = { facts->changed.s, facts->changed.ns },
    };
}

static bool take_facts(struct answer *answer, struct facts *facts)
{
    if (answer->error == 0 && !answer_take(answer, facts, sizeof(*facts))) {
        answer->error = EIO;
    }
    return answer->error == 0;
}

bool operation_take_facts(struct operation *operation, struct answer *answer, struct stat *about)
{
    struct facts facts;

    if (!take_facts(answer, &facts)) {
        return false;
    }
    /* The kernel would give up an inode whose type changed. */
    if ((facts.mode & S_IFMT) != (operation->node->facts.mode & S_IFMT)) {
        answer->error = ESTALE;
        return false;
    }
    facts.device = operation->node->facts.device;
    facts.inode = operation->node->facts.inode;
    *about = note_facts(operation->volume, operation->node, &facts);
    return true;
}

bool operation_take_entry(struct operation *operation, struct answer *answer,
                          struct fuse_entry_param *entry)
{
    struct facts facts;
    struct node *node =
        take_facts(answer, &facts) ? node_meet(operation->node, operation->name, &facts) : NULL;

    if (node == NULL) {
        answer->error = answer->error ?: ELOOP;
        return false;
    }
    *entry = (struct fuse_entry_param){ .ino = (uintptr_t)node,
                                        .attr = note_facts(operation->volume, node, &facts),
                                        .attr_timeout = CACHE_SECONDS,
                                        .entry_timeout = CACHE_SECONDS };
    return true;
}
