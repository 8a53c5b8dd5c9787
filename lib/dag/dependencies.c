/* dependencies.c - the statements that make nodes wait for others. */
#include <inttypes.h>

#include "lib/base/text.h"
#include "lib/dag/statement.h"

static int add_link(struct dag *dag, uint32_t node, struct error *error)
{
    if (dag->links.count == DAG_LINK_LIMIT) {
        return error_set(error, "a DAG's dependencies can name nodes at most %d times in all",
                         DAG_LINK_LIMIT);
    }
    ARRAY_PUSH(&dag->links, node);
    return 0;
}

/* Makes a dependency of the links from `first` on, of which those from `first_child` on wait. */
static void close_dependency(const struct statement *statement, size_t first, size_t first_child,
                             bool is_weak)
{
    struct dag *dag = statement->reader->dag;

    if (first == first_child || first_child == dag->links.count) {
        dag->links.count = first; /* an empty splice */
        return;
    }
    for (size_t i = first; i < dag->links.count; i++) {
        struct dag_node *node = &dag->nodes.items[dag->links.items[i]];

        *(i < first_child ? &node->has_children : &node->has_parents) = true;
    }
    ARRAY_PUSH(&dag->dependencies,
               (struct dag_dependency){ statement->place, (uint32_t)first,
                                        (uint32_t)(first_child - first),
                                        (uint32_t)(dag->links.count - first_child), is_weak });
}

static const struct dag_node *need_ordinary_node(const struct statement *statement,
                                                 const char *name, struct error *error)
{
    const struct dag_node *node = need_node(statement, name, error);

    if (node != NULL && (node->kind == DAG_FINAL || node->kind == DAG_SERVICE)) {
        error_set(error, "%s is a %s node, which can have no parents or children", name,
                  node->kind == DAG_FINAL ? "FINAL" : "SERVICE");
        return NULL;
    }
    return node;
}

/* A splice stands for its last nodes as a parent, and for its first as a child. */
static int link_named(const struct statement *statement, const char *name, bool is_parent,
                      struct error *error)
{
    struct dag *dag = statement->reader->dag;
    const struct splice *splice = map_get(&statement->reader->scope->splices, name);

    if (splice == NULL) {
        const struct dag_node *node = need_ordinary_node(statement, name, error);

        return node ? add_link(dag, dag_index_of(dag, node), error) : -1;
    }
    ARRAY_FOREACH(node, is_parent ? &splice->last_nodes : &splice->first_nodes) {
        if (add_link(dag, *node, error) < 0) {
            return -1;
        }
    }
    return 0;
}

static int read_dependency(struct statement *statement, bool is_weak, struct error *error)
{
    const struct dag_indexes *links = &statement->reader->dag->links;
    const size_t first = links->count;

    if (take_keyword(statement, "CHILD")) {
        return error_set(error, "a parent is missing; write %s", statement->form);
    }
    do {
        const char *name = need_word(statement, "CHILD", error);

        if (name == NULL || link_named(statement, name, true, error) < 0) {
            return -1;
        }
    } while (!take_keyword(statement, "CHILD"));

    const size_t first_child = links->count;

    do {
        const char *name = need_word(statement, "a child", error);

        if (name == NULL || link_named(statement, name, false, error) < 0) {
            return -1;
        }
    } while (!is_at_end(statement));
    close_dependency(statement, first, first_child, is_weak);
    return 0;
}

int add_dependency(struct statement *statement, struct error *error)
{
    return read_dependency(statement, false, error);
}

int add_weak_dependency(struct statement *statement, struct error *error)
{
    if (!take_keyword(statement, "PARENT")) {
        return error_set(error, "PARENT is missing; write %s", statement->form);
    }
    return read_dependency(statement, true, error);
}

/* Outside a splice a pin means nothing, so that the file can also run by itself. */
static int add_pin(struct statement *statement, bool is_input, struct error *error)
{
    struct splice *splice = statement->reader->scope->splice;
    const char *name = need_word(statement, "the node", error);
    const struct dag_node *node = name ? need_ordinary_node(statement, name, error) : NULL;
    int64_t number = 0;

    if (node == NULL || need_integer(statement, "the pin", 1, INT32_MAX, &number, error) < 0) {
        return -1;
    }
    if (splice != NULL) {
        ARRAY_PUSH(is_input ? &splice->inputs : &splice->outputs,
                   (struct pin){ number, dag_index_of(statement->reader->dag, node) });
    }
    return 0;
}

int add_input_pin(struct statement *statement, struct error *error)
{
    return add_pin(statement, true, error);
}

int add_output_pin(struct statement *statement, struct error *error)
{
    return add_pin(statement, false, error);
}

static int compare_pins(const void *a, const void *b)
{
    const struct pin *first = a;
    const struct pin *second = b;

    return (first->number > second->number) - (first->number < second->number);
}

/* The next splice's input or output pins, in order. */
static const struct pins *need_pins(struct statement *statement, bool are_inputs,
                                    struct error *error)
{
    const char *name = need_word(statement, "a splice", error);
    struct splice *splice = name ? map_get(&statement->reader->scope->splices, name) : NULL;
    struct pins *pins = splice == NULL ? NULL : are_inputs ? &splice->inputs : &splice->outputs;

    if (pins != NULL && pins->count > 0) {
        qsort(pins->items, pins->count, sizeof(*pins->items), compare_pins);
        return pins;
    }
    if (name != NULL) {
        error_set(error, "%.200s is not a splice with a %s line", name,
                  are_inputs ? "PIN_IN" : "PIN_OUT");
    }
    return NULL;
}

/* Links the nodes of that pin, which start at `*at`. */
static int link_pin(struct dag *dag, const struct pins *pins, size_t *at, int64_t number,
                    struct error *error)
{
    if (*at == pins->count || pins->items[*at].number != number) {
        return error_set(error,
                         "only one of the splices has pin %" PRId64 "; number the pins of both "
                         "from 1, with no gap",
                         number);
    }
    for (; *at < pins->count && pins->items[*at].number == number; ++*at) {
        if (add_link(dag, pins->items[*at].node, error) < 0) {
            return -1;
        }
    }
    return 0;
}

int connect_splices(struct statement *statement, struct error *error)
{
    struct dag *dag = statement->reader->dag;
    const struct pins *outputs = need_pins(statement, false, error);
    const struct pins *inputs = outputs ? need_pins(statement, true, error) : NULL;
    size_t output = 0;
    size_t input = 0;

    if (inputs == NULL) {
        return -1;
    }
    for (int64_t number = 1; output < outputs->count || input < inputs->count; number++) {
        const size_t first = dag->links.count;

        if (link_pin(dag, outputs, &output, number, error) < 0) {
            return -1;
        }

        const size_t first_child = dag->links.count;

        if (link_pin(dag, inputs, &input, number, error) < 0) {
            return -1;
        }
        close_dependency(statement, first, first_child, false);
    }
    return 0;
}
