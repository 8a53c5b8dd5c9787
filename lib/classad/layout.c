/* Listed layouts form a tree. Where an ad's next name is not its layout's, it takes the branch that
 * is listed under that layout, position and name, or begins that branch as a copy.
 *
 * A layout outlasts the ads that made it long, so the tree has limits. An ad that would pass one
 * gets a layout that only its own copies share. */
#include "lib/classad/layout.h"

#include <string.h>

#include "lib/base/error.h"

enum {
    FEWEST_NAMES = 4,
    MOST_NAMES_LISTED = 512,
    MOST_NAMES_IN_TREE = 256 * 1024,
    LONGEST_NAME_LISTED = 128,
};

struct fork {
    const struct layout *trunk;
    size_t position;
    const struct name *name;
};

static struct intern_table branches;
static size_t names_in_tree;

struct layout *layout_ref(struct layout *layout)
{
    if (layout != NULL) {
        layout->interned.references++;
    }
    return layout;
}

void layout_unref(struct layout *layout)
{
    if (layout == NULL || --layout->interned.references > 0) {
        return;
    }
    if (layout->is_listed) {
        intern_remove(&branches, &layout->interned);
        names_in_tree -= layout->count;
    }
    for (size_t i = 0; i < layout->count; i++) {
        name_unref(layout->names[i]);
    }
    layout_unref(layout->trunk);
    free(layout->names);
    free(layout);
}

static void linger(struct layout *layout)
{
    struct interned *oldest = intern_linger(&branches, layout != NULL ? &layout->interned : NULL);

    if (oldest != NULL) {
        layout_unref(INTERNED_OWNER(struct layout, oldest));
    }
}

void layout_forget_unused(void)
{
    for (size_t i = 0; i < INTERN_LINGERING; i++) {
        linger(NULL);
    }
}

static void grow(struct layout *layout)
{
    const size_t index_size_a_name = 2 * sizeof(uint32_t);

    ASSERT(layout->capacity < UINT32_MAX / 4);
    layout->capacity = layout->capacity > 0 ? 2 * layout->capacity : FEWEST_NAMES;
    layout->names =
        xreallocarray(layout->names, layout->capacity, sizeof(*layout->names) + index_size_a_name);
    memset(layout->names + layout->capacity, 0, layout->capacity * index_size_a_name);
    for (uint32_t i = 0; i < layout->count; i++) {
        *layout_cell(layout, layout->names[i]->key) = i + 1;
    }
}

static void append(struct layout *layout, struct name *name)
{
    if (layout->count == layout->capacity) {
        grow(layout);
    }
    layout->names[layout->count] = name_ref(name);
    *layout_cell(layout, name->key) = layout->count + 1;
    layout->count++;
    names_in_tree += layout->is_listed;
}

/* With no `fork`, it is not listed. */
static struct layout *copy_of(struct layout *trunk, size_t count, const struct intern_key *fork)
{
    struct layout *layout = xcalloc(1, sizeof(*layout) + sizeof(struct fork) + 1);

    layout->interned.references = 1;
    if (fork != NULL) {
        intern_add(&branches, &layout->interned, *fork);
        layout->is_listed = true;
        layout->trunk = layout_ref(trunk);
    }
    for (size_t i = 0; i < count; i++) {
        append(layout, trunk->names[i]);
    }
    return layout;
}

/* The caller owns a reference to the result. */
static struct layout *extended(struct layout *layout, size_t count, struct name *name)
{
    const struct fork fork = { layout, count, name };
    const struct intern_key key = intern_key((const char *)&fork, sizeof(fork));
    struct interned *branch = intern_find(&branches, key);

    if (branch != NULL) {
        return layout_ref(INTERNED_OWNER(struct layout, branch));
    }

    const bool may_be_listed = (layout == NULL || layout->is_listed) && count < MOST_NAMES_LISTED &&
                               name->interned.length <= LONGEST_NAME_LISTED &&
                               names_in_tree + count < MOST_NAMES_IN_TREE;

    if (layout != NULL && layout->count == count && layout->is_listed == may_be_listed) {
        append(layout, name);
        return layout_ref(layout);
    }

    struct layout *copy = copy_of(layout, count, may_be_listed ? &key : NULL);

    append(copy, name);
    linger(may_be_listed ? copy : NULL);
    return copy;
}

void layout_extend(struct layout **layout, size_t count, struct name *name)
{
    struct layout *former = *layout;

    if (layout_name(former, count) != name) {
        *layout = extended(former, count, name);
        layout_unref(former);
    }
}
