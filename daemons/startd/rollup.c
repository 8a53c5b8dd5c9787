/* rollup.c - the lists in which a partitionable slot shows its dynamic ones. */
#include <inttypes.h>

#include "daemons/startd/slots.h"
#include "lib/classad/evaluate.h"
#include "lib/classad/printer.h"

#define PREFIX "Child"

static const struct column {
    const char *name;
    bool follows_clock; /* so that a change is no news */
} columns[] = {
    { "ChildAccountingGroup", false },
    { "ChildActivity", false },
    { "ChildCpus", false },
    { "ChildCurrentRank", false },
    { "ChildEnteredCurrentState", false },
    { "ChildMemory", false },
    { "ChildName", false },
    { "ChildRemoteOwner", false },
    { "ChildRemoteUser", false },
    { "ChildRetirementTimeRemaining", true },
    { "ChildState", false },
};

struct children {
    ARRAY_FIELDS(const struct slot *);
};

void rollup_hide(const struct slot *slot)
{
    classad_remove(slot->ad, "PslotRollupInformation");
    for (size_t i = 0; i < COUNT_OF(columns); i++) {
        classad_remove(slot->ad, columns[i].name);
    }
}

static void find_children(const struct slot *parent, struct children *children)
{
    for (int64_t number = 1; number <= parent->highest_number; number++) {
        AUTO_FREE char *name =
            xasprintf("slot%d_%" PRId64 "@%s", parent->id, number, parent->all->daemon->name);
        const struct slot *child = map_get(&parent->all->by_name, name);

        if (child != NULL) {
            ARRAY_PUSH(children, child);
        }
    }
}

/* True if the list has changed. */
static bool show_column(const struct children *children, const char *name, struct classad *ad)
{
    AUTO_BUFFER text = { 0 };
    struct error too_long;

    buffer_add_char(&text, '{');
    ARRAY_FOREACH(child, children) {
        buffer_add_text(&text, child > children->items ? "," : "");
        value_print(classad_evaluate((*child)->ad, name + sizeof(PREFIX) - 1, NULL), &text);
    }
    buffer_add_char(&text, '}');

    AUTO(expr) *list = expr_parse(text.data, SYNTAX_NEW, &too_long);
    const struct expr *before = classad_lookup(ad, name);

    if (list == NULL || (before != NULL && expr_equal(before, list))) {
        return false;
    }
    classad_set(ad, name, list);
    return true;
}

void rollup_show(const struct slot *parent)
{
    struct children children = { 0 };
    bool is_news = false;

    if (!config_boolean(parent->all->daemon->config, "ADVERTISE_PSLOT_ROLLUP_INFORMATION")) {
        rollup_hide(parent);
        return;
    }

    const bool is_first = classad_lookup(parent->ad, "PslotRollupInformation") == NULL;

    find_children(parent, &children);
    classad_set_boolean(parent->ad, "PslotRollupInformation", true);
    for (size_t i = 0; i < COUNT_OF(columns); i++) {
        is_news |= show_column(&children, columns[i].name, parent->ad) && !columns[i].follows_clock;
    }
    for (size_t i = 0; i < children.count && is_first; i++) {
        rollup_hide(children.items[i]);
    }
    ARRAY_RELEASE(&children);
    if (is_news) {
        slot_publish(parent, ADVERTISE_SOON);
    }
}
