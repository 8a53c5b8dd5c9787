#include "lib/dag/dag.h"

#include <obstack.h>
#include <string.h>

#include "lib/base/text.h"

#define obstack_chunk_alloc xmalloc
#define obstack_chunk_free free

enum {
    CHUNK_BYTES = 64 * 1024,
    FIRST_NAME_SLOTS = 64,
};

const char *const dag_script_names[DAG_SCRIPT_KINDS] = { "PRE", "POST", "HOLD" };

/* For each node, a run of dependencies: node n's ends where node n + 1's starts. */
struct incidence {
    uint32_t *starts;
    uint32_t *dependencies;
};

/* A struct map would take as much memory as the nodes themselves, and twice the time to read. */
struct name_slot {
    uint32_t hash;
    uint32_t ordinal; /* the node's index plus 1; 0 in a free slot */
};

struct dag_storage {
    struct obstack arena;
    struct name_slot *slots; /* at most half are taken */
    size_t slot_count;
    struct incidence above;
    struct incidence below;
};

struct dag *dag_new(void)
{
    struct dag *dag = NEW(struct dag);

    dag->storage = NEW(struct dag_storage);
    dag->storage->slot_count = FIRST_NAME_SLOTS;
    dag->storage->slots = xcalloc(FIRST_NAME_SLOTS, sizeof(struct name_slot));
    obstack_begin(&dag->storage->arena, CHUNK_BYTES);
    obstack_alignment_mask(&dag->storage->arena) = sizeof(void *) - 1;
    return dag;
}

void dag_free(struct dag *dag)
{
    if (dag == NULL) {
        return;
    }
    ARRAY_RELEASE(&dag->nodes);
    ARRAY_RELEASE(&dag->dependencies);
    ARRAY_RELEASE(&dag->links);
    ARRAY_RELEASE(&dag->final);
    map_release(&dag->categories);
    strings_release(&dag->files);
    strings_release(&dag->attributes);
    strings_release(&dag->wanted_names);
    strings_release(&dag->given_settings);
    obstack_free(&dag->storage->arena, NULL);
    free(dag->storage->slots);
    free(dag->storage->above.starts);
    free(dag->storage->above.dependencies);
    free(dag->storage->below.starts);
    free(dag->storage->below.dependencies);
    free(dag->storage);
    free(dag);
}

/* The C library's macro aligns by adding to a null pointer. */
__attribute__((no_sanitize("pointer-overflow"))) void *dag_allocate(struct dag *dag, size_t size)
{
    return memset(obstack_alloc(&dag->storage->arena, size), 0, size);
}

const char *dag_keep(struct dag *dag, const char *text)
{
    const size_t size = strlen(text) + 1;

    return memcpy(dag_allocate(dag, size), text, size);
}

static uint32_t hash_name(const char *name)
{
    return (uint32_t)hash_bytes(name, strlen(name));
}

static void put_slot(struct dag_storage *storage, struct name_slot slot)
{
    const size_t mask = storage->slot_count - 1;
    size_t at = slot.hash & mask;

    while (storage->slots[at].ordinal != 0) {
        at = (at + 1) & mask;
    }
    storage->slots[at] = slot;
}

static void double_slots(struct dag_storage *storage)
{
    AUTO_FREE struct name_slot *old = storage->slots;
    const size_t old_count = storage->slot_count;

    storage->slot_count *= 2;
    storage->slots = xcalloc(storage->slot_count, sizeof(*old));
    for (size_t i = 0; i < old_count; i++) {
        if (old[i].ordinal != 0) {
            put_slot(storage, old[i]);
        }
    }
}

struct dag_node *dag_add_node(struct dag *dag, const char *name)
{
    ARRAY_PUSH(&dag->nodes, (struct dag_node){ .name = dag_keep(dag, name),
                                               .tolerance = -1,
                                               .unless_exit = DAG_NO_VALUE,
                                               .pre_skip = DAG_NO_VALUE,
                                               .abort_value = DAG_NO_VALUE });
    if (2 * dag->nodes.count > dag->storage->slot_count) {
        double_slots(dag->storage);
    }
    put_slot(dag->storage, (struct name_slot){ hash_name(name), (uint32_t)dag->nodes.count });
    return &dag->nodes.items[dag->nodes.count - 1];
}

struct dag_node *dag_find_node(const struct dag *dag, const char *name)
{
    const struct name_slot *slots = dag->storage->slots;
    const size_t mask = dag->storage->slot_count - 1;
    const uint32_t hash = hash_name(name);

    for (size_t at = hash & mask; slots[at].ordinal != 0; at = (at + 1) & mask) {
        struct dag_node *node = &dag->nodes.items[slots[at].ordinal - 1];

        if (slots[at].hash == hash && text_equal(node->name, name)) {
            return node;
        }
    }
    return NULL;
}

uint32_t dag_index_of(const struct dag *dag, const struct dag_node *node)
{
    return (uint32_t)(node - dag->nodes.items);
}

struct dag_span dag_parents(const struct dag *dag, uint32_t dependency)
{
    const struct dag_dependency *it = &dag->dependencies.items[dependency];

    return (struct dag_span){ dag->links.items + it->first_link, it->parent_count };
}

struct dag_span dag_children(const struct dag *dag, uint32_t dependency)
{
    const struct dag_span parents = dag_parents(dag, dependency);

    return (struct dag_span){ parents.items + parents.count,
                              dag->dependencies.items[dependency].child_count };
}

/* A counting sort of the dependencies by their members on one side. */
static struct incidence gather(const struct dag *dag,
                               struct dag_span (*side)(const struct dag *, uint32_t))
{
    uint32_t *starts = xcalloc(dag->nodes.count + 2, sizeof(*starts));

    for (uint32_t i = 0; i < dag->dependencies.count; i++) {
        const struct dag_span members = side(dag, i);

        ARRAY_FOREACH(node, &members) {
            starts[*node + 2]++;
        }
    }
    for (size_t i = 2; i < dag->nodes.count + 2; i++) {
        starts[i] += starts[i - 1];
    }

    uint32_t *dependencies = xcalloc(starts[dag->nodes.count + 1] + 1, sizeof(*dependencies));

    for (uint32_t i = 0; i < dag->dependencies.count; i++) {
        const struct dag_span members = side(dag, i);

        ARRAY_FOREACH(node, &members) {
            dependencies[starts[*node + 1]++] = i;
        }
    }
    return (struct incidence){ starts, dependencies };
}

void dag_seal(struct dag *dag)
{
    dag->storage->above = gather(dag, dag_children);
    dag->storage->below = gather(dag, dag_parents);
}

static struct dag_span span_of(const struct incidence *incidence, uint32_t node)
{
    const uint32_t *start = &incidence->starts[node];

    return (struct dag_span){ incidence->dependencies + start[0], start[1] - start[0] };
}

struct dag_span dag_above(const struct dag *dag, uint32_t node)
{
    return span_of(&dag->storage->above, node);
}

struct dag_span dag_below(const struct dag *dag, uint32_t node)
{
    return span_of(&dag->storage->below, node);
}

int dag_blame(const struct dag *dag, struct dag_place place, struct error *error)
{
    return error_prefix(error, "%s, line %d", dag->files.items[place.file], place.line);
}
