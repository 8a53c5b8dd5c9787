#include "lib/daemon/ad_table.h"

#include "lib/base/text.h"
#include "lib/classad/evaluate.h"

const char *const ad_change_commands[AD_CHANGE_COUNT] = {
    [AD_PUT] = "put-ads",
    [AD_MERGE] = "merge-ads",
    [AD_DROP] = "drop-ads",
};

enum ad_change ad_change_of(const struct classad *header)
{
    const char *command = classad_string(header, "Command", "");
    enum ad_change change = AD_PUT;

    while (change < AD_DROP && !text_equal(command, ad_change_commands[change])) {
        change++;
    }
    return change;
}

static char *key_for(const struct classad *ad, const char *name_attribute)
{
    const char *type = classad_string(ad, "MyType", NULL);
    const char *name = classad_string(ad, name_attribute, NULL);

    /* A user has a Submitter ad at each schedd. */
    const char *schedd =
        type && text_equal_nocase(type, "Submitter") ? classad_string(ad, "ScheddName", "") : "";

    return type && name ? xasprintf("%s\n%s\n%s", type, name, schedd) : NULL;
}

char *ad_key(const struct classad *ad)
{
    return key_for(ad, "Name");
}

struct classad *ad_label(const struct classad *ad)
{
    static const char *const names[] = { "MyType", "Name", "ScheddName" };
    struct classad *label = classad_new();

    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const struct expr *expr = classad_lookup(ad, names[i]);

        if (expr != NULL) {
            classad_set(label, names[i], expr);
        }
    }
    return label;
}

static struct ad_entry *find_by(const struct ad_table *table, const struct classad *ad,
                                const char *name_attribute)
{
    AUTO_FREE char *key = key_for(ad, name_attribute);

    return key ? map_get(&table->entries, key) : NULL;
}

struct ad_entry *ad_table_find(const struct ad_table *table, const struct classad *ad)
{
    return find_by(table, ad, "Name");
}

static struct ad_entry *insert(struct ad_table *table, const char *key, struct classad *ad)
{
    const struct ad_entry *parent = find_by(table, ad, "ParentSlotName");
    struct ad_entry *entry = NEW(struct ad_entry);

    /* A parent is given only here, and has none itself, so there are no chains and no cycles. */
    if (parent != NULL && classad_parent(parent->ad) == NULL) {
        classad_set_parent(ad, parent->ad);
    }
    entry->ad = classad_ref(ad);
    map_put(&table->entries, key, entry);
    return entry;
}

struct ad_entry *ad_table_apply(struct ad_table *table, enum ad_change change, struct classad *ad)
{
    AUTO_FREE char *key = ad_key(ad);
    struct ad_entry *entry = key ? map_get(&table->entries, key) : NULL;

    if (entry == NULL) {
        return key != NULL && change == AD_PUT ? insert(table, key, ad) : NULL;
    }

    /* In place, since other ads may inherit from this one. */
    AUTO(classad) *delta = change == AD_PUT ? classad_difference(entry->ad, ad) : classad_ref(ad);

    classad_update(entry->ad, delta);
    return entry;
}

void ad_table_remove(struct ad_table *table, struct ad_entry *entry)
{
    AUTO_FREE char *key = ad_key(entry->ad);

    map_remove(&table->entries, key);
    classad_unref(entry->ad);
    free(entry);
}
