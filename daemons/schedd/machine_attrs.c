#include "daemons/schedd/machine_attrs.h"

#include <inttypes.h>
#include <sys/param.h>

#include "lib/base/text.h"
#include "lib/classad/evaluate.h"

enum {
    NAME_LIMIT = 100,
    LENGTH_LIMIT = 100,
    VALUE_LIMIT_BYTES = 4096, /* it comes from the execute host */
};

static int64_t length_of(const struct classad *job)
{
    return classad_integer(job, "JobMachineAttrsHistoryLength", 1);
}

/* Each once. */
static void list_names(const struct classad *job, const char *site_names, struct map *names)
{
    AUTO_STRINGS words = { 0 };

    text_split(site_names, LIST_SEPARATORS, &words);
    text_split(classad_string(job, "JobMachineAttrs", ""), LIST_SEPARATORS, &words);
    ARRAY_FOREACH(word, &words) {
        if (classad_is_plain_name(*word) && map_count(names) < 2 * (size_t)NAME_LIMIT) {
            map_put(names, *word, names);
        }
    }
}

static char *entry_name(const char *name, int64_t age)
{
    return xasprintf("MachineAttr%s%" PRId64, name, age);
}

int machine_attrs_check(const struct classad *job, struct error *error)
{
    AUTO_STRINGS words = { 0 };

    text_split(classad_string(job, "JobMachineAttrs", ""), LIST_SEPARATORS, &words);
    if (words.count > NAME_LIMIT || length_of(job) > LENGTH_LIMIT) {
        return error_set(error, "job_machine_attrs can keep at most %d attributes, of %d runs",
                         NAME_LIMIT, LENGTH_LIMIT);
    }
    ARRAY_FOREACH(word, &words) {
        if (!classad_is_plain_name(*word)) {
            return error_set(error, "job_machine_attrs has %s, which is no attribute's name",
                             *word);
        }
    }
    return 0;
}

static struct expr *value_in(const struct classad *slot, const char *name,
                             const struct classad *job)
{
    struct expr *value = expr_from_value(classad_evaluate(slot, name, job));
    AUTO_BUFFER text = { 0 };

    expr_print(value, SYNTAX_NEW, &text);
    if (text.length <= VALUE_LIMIT_BYTES) {
        return value;
    }
    expr_unref(value);
    return expr_from_value(value_error());
}

void machine_attrs_record(struct classad *job, const struct classad *slot, const char *site_names,
                          int64_t site_length)
{
    const int64_t length = MAX(length_of(job), site_length);
    AUTO_MAP names = { .ignores_case = true };

    if (length > 0) {
        list_names(job, site_names, &names);
    }
    MAP_FOREACH(name, &names) {
        AUTO_FREE char *latest = entry_name(map_key(name), 0);
        AUTO(expr) *value = value_in(slot, map_key(name), job);

        classad_set(job, latest, value);
    }
    /* For the shift at the run's end. */
    if (length > 1) {
        classad_set_integer(job, "JobMachineAttrsHistoryLength", length);
        classad_set_string(job, "SystemJobMachineAttrs", site_names);
    }
}

void machine_attrs_shift(struct classad *job)
{
    const int64_t length = MIN(length_of(job), LENGTH_LIMIT);
    AUTO_MAP names = { .ignores_case = true };

    if (length > 1) {
        list_names(job, classad_string(job, "SystemJobMachineAttrs", ""), &names);
    }
    MAP_FOREACH(name, &names) {
        for (int64_t age = length - 1; age > 0; age--) {
            AUTO_FREE char *newer = entry_name(map_key(name), age - 1);
            AUTO_FREE char *older = entry_name(map_key(name), age);
            const struct expr *value = classad_lookup(job, newer);

            if (value != NULL) {
                classad_set(job, older, value);
            }
        }
    }
}
