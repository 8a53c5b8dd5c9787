#include "daemons/startd/latches.h"

#include "lib/classad/evaluate.h"

static void latch(const char *name, struct value value, const struct classad *before, int64_t now_s,
                  struct classad *after)
{
    AUTO_FREE char *value_name = xasprintf("%sValue", name);
    AUTO_FREE char *time_name = xasprintf("%sTime", name);
    int64_t number = 0;

    if (value_to_integer(value, &number)) {
        const bool is_same = classad_integer(before, value_name, ~number) == number;

        classad_set_integer(after, value_name, number);
        classad_set_integer(after, time_name,
                            is_same ? classad_integer(before, time_name, now_s) : now_s);
    } else {
        classad_hide(after, value_name); /* a dynamic slot is not to show its parent's */
        classad_hide(after, time_name);
    }
}

bool latches_update(const struct strings *names, struct classad *slot, const struct classad *job,
                    int64_t now_s, struct classad **shown)
{
    if (names->count == 0 && *shown == NULL) {
        return false;
    }

    AUTO(classad) *before = *shown ? *shown : classad_new();

    *shown = classad_new();
    ARRAY_FOREACH(name, names) {
        latch(*name, classad_evaluate(slot, *name, job), before, now_s, *shown);
    }

    AUTO(classad) *changes = classad_difference(before, *shown);

    CLASSAD_FOREACH(change, changes, CLASSAD_OWN) {
        if (change.expr != NULL) {
            classad_set(slot, change.name, change.expr);
        } else {
            classad_hide(slot, change.name);
        }
    }
    return classad_own_count(changes) > 0;
}
