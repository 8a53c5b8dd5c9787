/* operation.h - what the parts of a volume share: a request of the kernel's on its way as a call.
 */
#pragma once

#define FUSE_USE_VERSION 31
#include <fuse3/fuse_lowlevel.h>

#include "lib/daemon/loop.h"
#include "lib/remote/nodes.h"
#include "lib/remote/read_ahead.h"
#include "lib/remote/volume.h"

/* For how long the kernel may believe what it has heard of a name or a file. */
#define CACHE_SECONDS 1.0

struct volume {
    struct volume_owner owner;
    struct nodes nodes;
    struct fuse_session *session;
    struct fuse_buf input;
    struct watch *readable; /* NULL once it is disconnected */
    LIST_HEAD(, handle) handles;
};

struct handle {
    struct volume *volume;
    struct node *node; /* NULL until the file has been made */
    int64_t number;
    int64_t access;
    bool is_open;
    size_t unanswered_writes;
    int error; /* of a write that was thought done, until the job has been told */
    struct read_ahead ahead;
    LIST_ENTRY(handle) of_node;
    LIST_ENTRY(handle) of_volume;
};

struct operation;

/* Called with the answer. Unless it takes `request`, that then gets the answer's errno. */
typedef void operation_fn(struct operation *operation, struct answer *answer);

struct operation {
    struct pending pending;
    struct volume *volume;
    fuse_req_t request; /* NULL if the kernel does not wait for it */
    /* The call's `path` is that of `name` in `node`, or of `node` itself; its `other` likewise. */
    struct node *node;
    char *name;
    struct node *other;
    char *other_name;
    struct handle *handle;
    void *context;
    operation_fn *done; /* may be NULL */
};

struct node *node_of(fuse_req_t request, fuse_ino_t number);
struct handle *handle_of(const struct fuse_file_info *file);

/* `name` and `file` may be NULL. */
struct operation *operation_new(fuse_req_t request, enum call_kind kind, fuse_ino_t number,
                                const char *name, const struct fuse_file_info *file);
/* For a call that the kernel has not asked for. */
struct operation *operation_new_own(struct volume *volume, enum call_kind kind, struct node *node);
void operation_start(struct operation *operation, operation_fn *done);

/* Each is false, with the answer's errno set, unless that holds facts. The first notes them in the
 * operation's node; the second finds the node of its name, which the kernel then has to be given.
 */
bool operation_take_facts(struct operation *operation, struct answer *answer, struct stat *about);
bool operation_take_entry(struct operation *operation, struct answer *answer,
                          struct fuse_entry_param *entry);

/* What has been read ahead of that file may be out of date. */
void node_note_change(struct node *node);

/* Has the shadow keep a link to the file, for as long as that is open. */
void node_keep(struct volume *volume, struct node *node);

void handle_free(struct handle *handle);

/* In name_operations.c and file_operations.c. */
void add_name_operations(struct fuse_lowlevel_ops *operations);
void add_file_operations(struct fuse_lowlevel_ops *operations);
