/* evaluation.h - the evaluation under way: its budget and its memory. Private to lib/classad.
 *
 * There is one at a time, and what it made lasts until the next one starts. Once it passes a
 * limit it is exhausted: every further step fails at once, and its result is `error`. */
#pragma once

#include "lib/classad/classad.h"
#include "lib/classad/node.h"

/* Where names are looked for. */
struct scope {
    const struct classad *ad;   /* may be NULL */
    const struct scope *outer;  /* that of the ad around this one */
    const struct scope *target; /* where a bare name is looked for last, if anywhere */
};

struct list {
    const struct node *items;
    size_t count;
    const struct scope *scope; /* in which they are evaluated */
};

struct budget {
    int64_t steps; /* negative once the evaluation is exhausted */
    int depth;
    unsigned pattern_steps;
    int64_t pattern_deadline_ms; /* in processor time; 0 until it is needed */
};

extern struct budget evaluation_budget;

/* Forgets the evaluation before, and gives the scope of `my`. */
const struct scope *evaluation_start(const struct classad *my, const struct classad *target);

/* False if the evaluation is exhausted. */
static inline bool evaluation_spend(size_t steps)
{
    evaluation_budget.steps -= (int64_t)steps;
    return evaluation_budget.steps >= 0;
}

static inline struct value evaluation_exhaust(void)
{
    evaluation_budget.steps = -1;
    return value_error();
}

/* Passing the limit on bytes exhausts the evaluation, but still gives the memory. */
NEVER_NULL void *evaluation_allocate(size_t size);
/* Takes over a reference, and drops it when the next evaluation starts. */
void evaluation_keep(struct expr *expr);

/* An empty buffer for building a string, valid until the next call or step. */
NEVER_NULL struct buffer *evaluation_scratch(void);

/* Values that last as long as the evaluation's results. A list borrows `items`. */
struct value evaluation_string(const char *text, size_t length);
struct value evaluation_list(const struct value *items, size_t count);

struct value evaluate_node(const struct node *node, const struct scope *scope);

static inline struct value evaluate_item(const struct list *list, size_t index)
{
    return evaluate_node(&list->items[index], list->scope);
}

const struct scope *evaluate_outermost(const struct scope *scope);

/* The expression that a reference such as `X`, `MY.X` or `TARGET.X` names, or NULL. */
const struct expr *evaluate_reference(const struct node *node, const struct scope *scope);
