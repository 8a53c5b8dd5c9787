/* Attributes wait in a list of tasks, so a long chain of them costs no stack. */
#include "lib/classad/walk.h"

#include "lib/classad/function.h"

/* Where a name may be looked for. */
enum sides {
    SIDE_OWN = 1,
    SIDE_TARGET = 2,
    SIDE_BOTH = SIDE_OWN | SIDE_TARGET,
    SIDE_TARGET_IF_ABSENT = 4,
};

/* Where a node stands. */
struct place {
    const struct scope *nested; /* the nested ads around it */
    bool is_anywhere;
};

static void read_node(struct walk *walk, const struct node *node, struct place place);

/* A name's mark is the walk's once it has been read, and one more once it was read `anywhere`. */
static const struct expr *read_own(struct walk *walk, struct name *name, bool is_anywhere)
{
    static uint64_t last_mark;

    if (walk->mark == 0) {
        walk->mark = last_mark += 2;
    }

    const struct attribute found = attribute_find(walk->ad, name->key);
    const uint64_t visit = name->key->visit;

    if (visit < walk->mark + is_anywhere) {
        name->key->visit = walk->mark + is_anywhere;
        if (found.expr != NULL && EXPR_ROOT(found.expr)->kind != NODE_LITERAL) {
            ARRAY_PUSH(&walk->tasks, (struct walk_task){ found.expr, is_anywhere });
        }
    }
    if (visit < walk->mark) {
        walk->own(walk, name, found);
    }
    return found.expr;
}

static void read_name(struct walk *walk, struct name *name, int sides, struct place place)
{
    if (place.is_anywhere) {
        sides = SIDE_BOTH;
    }
    if ((sides & SIDE_OWN) && read_own(walk, name, place.is_anywhere) == NULL &&
        (sides & SIDE_TARGET_IF_ABSENT)) {
        sides |= SIDE_TARGET;
    }
    if ((sides & SIDE_TARGET) && walk->target != NULL) {
        walk->target(walk, name);
    }
}

static bool names_scope(const struct node *node)
{
    return node->kind == NODE_NAME && node->detail != KEYWORD_NONE &&
           node->detail != KEYWORD_CURRENT_TIME;
}

static void read_bare_name(struct walk *walk, const struct node *node, struct place place)
{
    for (const struct scope *scope = place.nested; scope != NULL; scope = scope->outer) {
        if (!place.is_anywhere && attribute_find(scope->ad, node->name->key).expr != NULL) {
            return;
        }
        walk->work++;
    }
    read_name(walk, node->name, SIDE_OWN | (node->detail ? 0 : SIDE_TARGET_IF_ABSENT), place);
    /* A whole ad is a value here, and anything may be read from it. */
    walk->is_open |= names_scope(node) && attribute_find(walk->ad, node->name->key).expr == NULL;
}

/* A name that a nested ad lacks is looked for in the ads around it, so every step counts. */
static void read_path(struct walk *walk, const struct node *node, struct place place)
{
    const struct node *first = &node->children[0];
    const bool is_scope = names_scope(first);
    int sides = !is_scope ? SIDE_BOTH : first->detail == KEYWORD_TARGET ? SIDE_TARGET : SIDE_OWN;

    if (!is_scope) {
        read_node(walk, first, place);
    } else if (!node_is_side(first)) {
        read_name(walk, first->name, SIDE_OWN, place);
    }
    for (size_t i = 1; i < node->count; i++, sides = SIDE_BOTH) {
        const struct node *step = &node->children[i];

        if (step->kind == NODE_MEMBER) {
            if (!walk->trusts_nested_ads || (i == 1 && is_scope)) {
                read_name(walk, step->name, sides, place);
            }
            walk->is_volatile |= step->detail == KEYWORD_CURRENT_TIME;
            walk->is_open |= step->detail != KEYWORD_NONE && step->detail != KEYWORD_CURRENT_TIME;
        } else if (i == 1 && is_scope && step->kind == NODE_LITERAL &&
                   step->detail == VALUE_STRING) {
            struct name *name = name_intern(step->string, step->count);

            read_name(walk, name, sides, place);
            name_unref(name);
        } else {
            read_node(walk, step, place);
            walk->is_open |= i == 1 && is_scope;
        }
    }
}

static void read_call(struct walk *walk, const struct node *node, struct place place)
{
    const struct function *function = function_with_id(node->detail);
    const enum function_reads reads = function != NULL ? function->reads : READS_NOTHING_ELSE;

    if (function == NULL) {
        walk->unknown_function = node->children[0].name;
    }
    walk->is_volatile |= reads == READS_CLOCK || (reads == READS_CLOCK_IF_BARE && node->count == 1);
    walk->is_volatile |= reads == READS_CHANCE;
    walk->is_random |= reads == READS_CHANCE;
    walk->is_open |= reads == READS_ANY_NAME;
    for (size_t i = 1; i < node->count; i++) {
        const bool moves = i == 1 && reads == READS_IN_OTHER_SCOPE;

        read_node(walk, &node->children[i],
                  (struct place){ place.nested, place.is_anywhere || moves });
    }
}

static void read_ad(struct walk *walk, const struct classad *ad, struct place place)
{
    const struct scope inner = { .ad = ad, .outer = place.nested };

    CLASSAD_FOREACH(cursor, ad, CLASSAD_WHOLE) {
        read_node(walk, EXPR_ROOT(cursor.expr), (struct place){ &inner, place.is_anywhere });
    }
}

static void read_node(struct walk *walk, const struct node *node, struct place place)
{
    walk->work++;
    if (node->kind == NODE_NAME) {
        walk->is_volatile |= node->detail == KEYWORD_CURRENT_TIME;
        read_bare_name(walk, node, place);
    } else if (node->kind == NODE_ROOT_NAME) {
        walk->is_volatile |= node->detail == KEYWORD_CURRENT_TIME;
        walk->is_open |= node->detail != KEYWORD_NONE;
        read_name(walk, node->name, SIDE_OWN, place);
    } else if (node->kind == NODE_AD) {
        read_ad(walk, node->ad, place);
    } else if (node->kind == NODE_PATH) {
        read_path(walk, node, place);
    } else if (node->kind == NODE_CALL) {
        read_call(walk, node, place);
    } else if (node_has_children(node)) {
        for (size_t i = 0; i < node->count; i++) {
            read_node(walk, &node->children[i], place);
        }
    }
}

static void finish(struct walk *walk)
{
    while (walk->tasks.count > 0) {
        const struct walk_task task = walk->tasks.items[--walk->tasks.count];

        read_node(walk, EXPR_ROOT(task.expr), (struct place){ .is_anywhere = task.is_anywhere });
    }
    ARRAY_RELEASE(&walk->tasks);
}

void walk_expr(struct walk *walk, const struct expr *expr)
{
    read_node(walk, EXPR_ROOT(expr), (struct place){ 0 });
    finish(walk);
}

void walk_attribute(struct walk *walk, struct name *name)
{
    read_own(walk, name, false);
    finish(walk);
}

void walk_attribute_anywhere(struct walk *walk, struct name *name)
{
    read_own(walk, name, true);
    finish(walk);
}
