#include "lib/classad/evaluation.h"

#include <string.h>
#include <sys/param.h>

#include "lib/classad/clauses.h"
#include "lib/classad/limits.h"

enum {
    BLOCK_SIZE = 32 << 10,
    ALIGNMENT = 8,
};

struct budget evaluation_budget;

/* Most evaluations need no more than this, and so never call malloc. */
static _Alignas(ALIGNMENT) char first_block[BLOCK_SIZE];

static struct {
    struct scope my;
    struct scope target;
    char *free_space;
    size_t free_size;
    size_t total_size;
    ARRAY(void *) blocks;
    struct exprs kept;
    struct buffer scratch;
} current;

static void release_memory(void)
{
    ARRAY_FOREACH(block, &current.blocks) {
        free(*block);
    }
    ARRAY_RELEASE(&current.blocks);
    exprs_release(&current.kept);
    buffer_release(&current.scratch);
}

const struct scope *evaluation_start(const struct classad *my, const struct classad *target)
{
    if (current.blocks.count > 0 || current.kept.count > 0 ||
        current.scratch.capacity > BLOCK_SIZE) {
        release_memory();
    }
    current.free_space = first_block;
    current.free_size = sizeof(first_block);
    current.total_size = 0;
    current.my = (struct scope){ .ad = my, .target = target != NULL ? &current.target : NULL };
    current.target = (struct scope){ .ad = target, .target = &current.my };
    evaluation_budget = (struct budget){ .steps = EVALUATION_MAX_STEPS };
    return &current.my;
}

static void count_bytes(size_t size)
{
    current.total_size += size;
    if (current.total_size > EVALUATION_MAX_BYTES) {
        evaluation_exhaust();
    }
}

void *evaluation_allocate(size_t size)
{
    size = roundup(size, (size_t)ALIGNMENT);
    count_bytes(size);
    if (size > current.free_size) {
        current.free_size = MAX(size, (size_t)BLOCK_SIZE);
        current.free_space = xmalloc(current.free_size);
        ARRAY_PUSH(&current.blocks, current.free_space);
    }

    void *memory = current.free_space;

    current.free_space += size;
    current.free_size -= size;
    return memory;
}

void evaluation_keep(struct expr *expr)
{
    /* A tree has at most about one node for each byte of its text. */
    count_bytes(sizeof(*expr) + expr_length(expr) * sizeof(struct node));
    ARRAY_PUSH(&current.kept, expr);
}

struct buffer *evaluation_scratch(void)
{
    buffer_truncate(&current.scratch, 0);
    return &current.scratch;
}

struct value evaluation_string(const char *text, size_t length)
{
    if (length > EVALUATION_MAX_BYTES || !evaluation_spend(length / EVALUATION_BYTES_PER_STEP)) {
        return evaluation_exhaust();
    }

    char *copy = evaluation_allocate(length + 1);

    if (length > 0) {
        memcpy(copy, text, length);
    }
    copy[length] = '\0';
    return value_string(copy);
}

struct value evaluation_list(const struct value *items, size_t count)
{
    if (!evaluation_spend(count)) {
        return value_error();
    }

    struct list *list = evaluation_allocate(sizeof(*list));
    struct node *nodes = evaluation_allocate(count * sizeof(*nodes));

    for (size_t i = 0; i < count; i++) {
        nodes[i] = (struct node){ .kind = NODE_VALUE, .value = &items[i] };
    }
    *list = (struct list){ .items = nodes, .count = count };
    return (struct value){ .type = VALUE_LIST, .list = list };
}
