/* nodes.h - the files of one remote path that the job's kernel knows, and a way to name each.
 *
 * A file is one node however many links it has, so that its cached pages are the same through all.
 * A node remembers only the name under which it was last seen. Once that is gone, calls on it fail
 * with ESTALE, and the kernel looks up another. */
#pragma once

#include <sys/queue.h>

#include "lib/base/map.h"
#include "lib/remote/call.h"

struct handle;

struct node {
    struct facts facts;   /* as last heard */
    struct moment cached; /* its `changed` when it was last opened */
    char *kept_path;      /* a link that the shadow has made, since the file is open; or NULL */
    LIST_HEAD(, handle) handles;
    /* The rest is private. */
    struct nodes *nodes;
    struct node *folder; /* NULL if it has no name, and for the top */
    char *name;
    uint64_t references; /* the kernel's, its children's, and those of calls and handles */
    LIST_ENTRY(node) link;
};

struct nodes {
    struct node top; /* whose name is its whole path */
    struct map by_identity;
    struct map by_name;
    LIST_HEAD(, node) all;
};

void nodes_init(struct nodes *nodes, const char *path, const struct facts *facts);
void nodes_release(struct nodes *nodes);

/* Each accepts NULL. */
struct node *node_hold(struct node *node);
void node_drop(struct node *node, uint64_t count);

/* The node of a file that was found there, held once. NULL for a folder within itself. */
struct node *node_meet(struct node *folder, const char *name, const struct facts *facts);

/* NULL unless some node goes by that name. */
struct node *node_at(const struct node *folder, const char *name);

void node_note_removal(struct node *folder, const char *name);
void node_note_move(struct node *folder, const char *name, struct node *new_folder,
                    const char *new_name);
/* Forgets the kept path, and returns it. */
char *node_give_up_kept(struct node *node);

/* Of the node, or of `name` in it unless that is NULL. NULL if it has none. The caller frees it. */
char *node_path(const struct node *node, const char *name);
