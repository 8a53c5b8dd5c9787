#include "daemons/schedd/origin.h"

#include "lib/base/words.h"
#include "lib/classad/evaluate.h"

enum {
    VARYING_LIMIT = 10000
};

static void add_own_names(struct map *names, const struct classad *ad)
{
    CLASSAD_FOREACH(attribute, ad, CLASSAD_OWN) {
        map_put(names, attribute.name, names);
    }
}

static void get_names(const struct classad *ad, const char *attribute, struct map *names)
{
    AUTO_STRINGS words = { 0 };

    (void)words_split(classad_string(ad, attribute, ""), &words);
    ARRAY_FOREACH(word, &words) {
        map_put(names, *word, names);
    }
}

static void put_names(const struct map *names, struct classad *ad, const char *attribute)
{
    AUTO_BUFFER text = { 0 };

    MAP_FOREACH(name, names) {
        words_add(&text, map_key(name));
    }
    classad_set_string(ad, attribute, buffer_text(&text));
}

int origin_note_varying(struct map *names, const struct classad *job, struct error *error)
{
    add_own_names(names, job);
    if (map_count(names) > VARYING_LIMIT) {
        return error_set(error, "the jobs of a cluster can differ in at most %d attributes",
                         VARYING_LIMIT);
    }
    return 0;
}

void origin_put_varying(const struct map *names, struct classad *cluster)
{
    put_names(names, cluster, "VaryingAttrs");
}

void origin_get_varying(const struct classad *cluster, struct map *names)
{
    get_names(cluster, "VaryingAttrs", names);
}

void origin_note_transform(const struct classad *before, struct classad *job)
{
    AUTO(classad) *changes = classad_difference(before, job);
    AUTO(classad) *originals = classad_new();
    AUTO(expr) *absent = expr_from_value(value_undefined());

    CLASSAD_FOREACH(attribute, changes, CLASSAD_OWN) {
        classad_set(originals, attribute.name, classad_lookup(before, attribute.name) ?: absent);
    }
    if (classad_own_count(originals) > 0) {
        AUTO(expr) *nested = expr_from_value(classad_value(originals));

        classad_set(job, "UntransformedAttrs", nested);
    }
}

struct classad *origin_note_edit(const struct classad *job, const struct classad *changes)
{
    struct classad *noted = classad_copy(changes);
    AUTO_MAP names = { .ignores_case = true };

    get_names(job, "EditedAttrs", &names);
    add_own_names(&names, changes);
    put_names(&names, noted, "EditedAttrs");
    return noted;
}

static void copy_named(struct classad *to, const struct classad *from, const char *list)
{
    AUTO_MAP names = { .ignores_case = true };

    get_names(from, list, &names);
    MAP_FOREACH(name, &names) {
        const struct expr *expr = classad_lookup(from, map_key(name));

        if (expr != NULL) {
            classad_set(to, map_key(name), expr);
        } else {
            classad_remove(to, map_key(name));
        }
    }
}

struct classad *origin_restore(const struct classad *job)
{
    const struct expr *nested = classad_lookup(job, "UntransformedAttrs");
    const struct classad *originals = nested ? expr_ad(nested) : NULL;
    struct classad *restored = classad_new();

    classad_set_parent(restored, classad_parent(job));
    copy_named(restored, job, "VaryingAttrs");
    if (originals != NULL) {
        CLASSAD_FOREACH(attribute, originals, CLASSAD_OWN) {
            struct value value;

            if (expr_is_literal(attribute.expr, &value) && value.type == VALUE_UNDEFINED) {
                classad_remove(restored, attribute.name);
            } else {
                classad_set(restored, attribute.name, attribute.expr);
            }
        }
    }
    copy_named(restored, job, "EditedAttrs");
    return restored;
}
