#include "lib/remote/nodes.h"

#include <inttypes.h>

#include "lib/base/array.h"

static char *identity_of(const struct facts *facts)
{
    return xasprintf("%" PRIx64 " %" PRIx64 " %" PRIx64, facts->device, facts->inode,
                     facts->mode & S_IFMT);
}

static char *place_of(const struct node *folder, const char *name)
{
    return xasprintf("%p/%s", (const void *)folder, name);
}

/* The submit host may give its number to another file. */
static void forget_identity(struct node *node)
{
    AUTO_FREE char *identity = identity_of(&node->facts);

    if (map_get(&node->nodes->by_identity, identity) == node) {
        map_remove(&node->nodes->by_identity, identity);
    }
}

/* Returns its folder, for the caller to drop. */
static struct node *forget_name(struct node *node)
{
    if (node->folder != NULL) {
        AUTO_FREE char *place = place_of(node->folder, node->name);

        map_remove(&node->nodes->by_name, place);
        free(TAKE(node->name));
    }
    return TAKE(node->folder);
}

static void destroy(struct node *node)
{
    LIST_REMOVE(node, link);
    free(node->name);
    free(node->kept_path);
    free(node);
}

void nodes_init(struct nodes *nodes, const char *path, const struct facts *facts)
{
    *nodes = (struct nodes){ .top = { .facts = *facts, .nodes = nodes, .name = xstrdup(path) } };
}

void nodes_release(struct nodes *nodes)
{
    for (struct node *node = LIST_FIRST(&nodes->all), *next; node != NULL; node = next) {
        next = LIST_NEXT(node, link);
        destroy(node);
    }
    free(nodes->top.name);
    map_release(&nodes->by_identity);
    map_release(&nodes->by_name);
}

struct node *node_hold(struct node *node)
{
    if (node != NULL) {
        node->references++;
    }
    return node;
}

void node_drop(struct node *node, uint64_t count)
{
    while (node != NULL && node != &node->nodes->top && (node->references -= count) == 0) {
        struct node *folder = forget_name(node);

        forget_identity(node);
        destroy(node);
        node = folder;
        count = 1;
    }
}

struct node *node_at(const struct node *folder, const char *name)
{
    AUTO_FREE char *place = place_of(folder, name);

    return map_get(&folder->nodes->by_name, place);
}

static bool is_within(const struct node *node, const struct node *folder)
{
    while (node != NULL && node != folder) {
        node = node->folder;
    }
    return node != NULL;
}

static void give_name(struct node *node, struct node *folder, const char *name)
{
    struct node *holder = node_at(folder, name);

    if (holder != node) {
        AUTO_FREE char *place = place_of(node_hold(folder), name);

        node_drop(holder ? forget_name(holder) : NULL, 1);
        node_drop(forget_name(node), 1);
        node->folder = folder;
        node->name = xstrdup(name);
        map_put(&node->nodes->by_name, place, node);
    }
}

struct node *node_meet(struct node *folder, const char *name, const struct facts *facts)
{
    struct nodes *nodes = folder->nodes;
    AUTO_FREE char *identity = identity_of(facts);
    struct node *node = map_get(&nodes->by_identity, identity);

    if (node == NULL) {
        node = NEW(struct node);
        *node = (struct node){ .facts = *facts, .nodes = nodes };
        LIST_INSERT_HEAD(&nodes->all, node, link);
        map_put(&nodes->by_identity, identity, node);
    } else if (is_within(folder, node)) {
        return NULL;
    }
    give_name(node_hold(node), folder, name);
    return node;
}

void node_note_removal(struct node *folder, const char *name)
{
    struct node *node = node_at(folder, name);

    if (node == NULL) {
        return;
    }
    if (node->kept_path == NULL && (S_ISDIR(node->facts.mode) || --node->facts.links <= 0)) {
        forget_identity(node);
    }
    node_drop(forget_name(node), 1);
}

void node_note_move(struct node *folder, const char *name, struct node *new_folder,
                    const char *new_name)
{
    struct node *node = node_at(folder, name);

    if (node == NULL || node != node_at(new_folder, new_name)) {
        node_note_removal(new_folder, new_name);
    }
    if (node != NULL && !is_within(new_folder, node)) {
        give_name(node, new_folder, new_name);
    }
}

char *node_give_up_kept(struct node *node)
{
    if (node->kept_path != NULL && node->name == NULL) {
        forget_identity(node);
    }
    return TAKE(node->kept_path);
}

char *node_path(const struct node *node, const char *name)
{
    ARRAY(const char *) names = { 0 };
    AUTO_BUFFER path = { 0 };
    const struct node *above = node;

    if (name != NULL) {
        ARRAY_PUSH(&names, name);
    }
    for (; above->folder != NULL; above = above->folder) {
        ARRAY_PUSH(&names, above->name);
    }
    if (above == &node->nodes->top) {
        buffer_add_text(&path, above->name);
        while (names.count > 0) {
            buffer_printf(&path, "/%s", names.items[--names.count]);
        }
    } else if (name == NULL && node->kept_path != NULL) {
        buffer_add_text(&path, node->kept_path);
    }
    ARRAY_RELEASE(&names);
    return path.length > 0 ? buffer_take(&path) : NULL;
}
