#include "lib/dag/cycle.h"

#include "lib/base/buffer.h"

enum {
    SHOWN_BYTES = 600
};

/* What is left after taking away every node whose parents have all been taken. */
struct remains {
    uint32_t *waits;   /* by node: its dependencies that are left */
    uint32_t *parents; /* by dependency: its parents that are left */
};

/* Returns how many nodes could be taken. */
static size_t peel(const struct dag *dag, const struct remains *remains)
{
    struct dag_indexes taken = { 0 };

    for (uint32_t i = 0; i < dag->dependencies.count; i++) {
        remains->parents[i] = dag->dependencies.items[i].parent_count;
    }
    for (uint32_t node = 0; node < dag->nodes.count; node++) {
        remains->waits[node] = (uint32_t)dag_above(dag, node).count;
        if (remains->waits[node] == 0) {
            ARRAY_PUSH(&taken, node);
        }
    }
    for (size_t i = 0; i < taken.count; i++) {
        const struct dag_span below = dag_below(dag, taken.items[i]);

        ARRAY_FOREACH(dependency, &below) {
            if (--remains->parents[*dependency] > 0) {
                continue;
            }

            const struct dag_span children = dag_children(dag, *dependency);

            ARRAY_FOREACH(child, &children) {
                if (--remains->waits[*child] == 0) {
                    ARRAY_PUSH(&taken, *child);
                }
            }
        }
    }
    free(taken.items);
    return taken.count;
}

static uint32_t first_left(struct dag_span span, const uint32_t *counts)
{
    while (counts[*span.items] == 0) {
        span.items++;
    }
    return *span.items;
}

/* Every node that is left has a parent that is left, so going up has to come round. */
static int describe(const struct dag *dag, const struct remains *remains, struct error *error)
{
    AUTO_FREE uint32_t *child_of = xcalloc(dag->nodes.count, sizeof(*child_of));
    AUTO_FREE uint32_t *way_up = xcalloc(dag->nodes.count, sizeof(*way_up)); /* plus 1 */
    AUTO_BUFFER shown = { 0 };
    uint32_t start = 0;
    uint32_t last_dependency = 0;
    size_t length = 0;

    while (remains->waits[start] == 0) {
        start++;
    }
    while (way_up[start] == 0) {
        const uint32_t child = start;

        way_up[child] = first_left(dag_above(dag, child), remains->parents) + 1;
        start = first_left(dag_parents(dag, way_up[child] - 1), remains->waits);
        child_of[start] = child;
    }
    for (uint32_t node = start; node != start || length == 0; node = child_of[node], length++) {
        if (shown.length < SHOWN_BYTES) {
            buffer_printf(&shown, "%s -> ", dag->nodes.items[node].name);
            buffer_add_text(&shown, shown.length < SHOWN_BYTES ? "" : "... -> ");
        }
        if (way_up[node] - 1 > last_dependency) {
            last_dependency = way_up[node] - 1;
        }
    }
    error_set(error, "this closes a cycle of %zu node%s: %s%s; remove one of its dependencies",
              length, length == 1 ? "" : "s", shown.data, dag->nodes.items[start].name);
    return dag_blame(dag, dag->dependencies.items[last_dependency].place, error);
}

int dag_refuse_cycles(const struct dag *dag, struct error *error)
{
    AUTO_FREE uint32_t *waits = xcalloc(dag->nodes.count + 1, sizeof(*waits));
    AUTO_FREE uint32_t *parents = xcalloc(dag->dependencies.count + 1, sizeof(*parents));
    const struct remains remains = { waits, parents };

    return peel(dag, &remains) == dag->nodes.count ? 0 : describe(dag, &remains, error);
}
