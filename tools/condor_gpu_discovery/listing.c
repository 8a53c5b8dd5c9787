#include "tools/condor_gpu_discovery/listing.h"

#include <stdio.h>
#include <string.h>

#include "lib/base/text.h"
#include "lib/classad/evaluate.h"
#include "lib/job/custom_resources.h"

struct entry {
    char *id;
    struct classad *properties;
};

struct entries {
    ARRAY_FIELDS(struct entry);
};

/* CUDA knows an instance only by its whole UUID. */
static char *id_of(const struct listing *listing, const struct gpu *gpu, size_t index)
{
    if (text_after(gpu->uuid, "MIG-") != NULL || listing->naming == NAMING_UUID) {
        return xstrdup(gpu->uuid);
    }
    return listing->naming == NAMING_INDEX ? xasprintf("%s%zu", listing->prefix, index)
                                           : xstrndup(gpu->uuid, strlen("GPU-12345678"));
}

static bool is_chosen(const struct listing *listing, size_t index)
{
    ARRAY_FOREACH(chosen, &listing->chosen) {
        if (*chosen == (int64_t)index) {
            return true;
        }
    }
    return listing->chosen.count == 0;
}

static struct entry entry_for(const struct listing *listing, const struct gpu *gpu, size_t index)
{
    const struct entry entry = { id_of(listing, gpu, index), classad_copy(gpu->properties) };
    const int64_t memory_mib = classad_integer(gpu->properties, "GlobalMemoryMb", -1);

    if (listing->divides_memory && memory_mib >= 0) {
        classad_set_integer(entry.properties, "DeviceMemoryMb", memory_mib);
        classad_set_integer(entry.properties, "GlobalMemoryMb", memory_mib / listing->repeats);
    }
    return entry;
}

static void print_detected(const struct listing *listing, const struct entries *entries)
{
    const size_t total = entries->count * listing->repeats;
    const char *quote = total == 0 || listing->is_config ? "" : "\"";

    printf("Detected%s=%s%s", listing->tag, quote, total == 0 ? "0" : "");
    for (size_t i = 0; i < total; i++) {
        const size_t which = listing->is_packed ? i / listing->repeats : i % entries->count;

        printf("%s%s", i > 0 ? ", " : "", entries->items[which].id);
    }
    printf("%s\n", quote);
    if (listing->is_config) {
        printf("NUM_DETECTED_%s=%zu\n", listing->tag, total);
    }
}

/* Takes them out of the entries. */
static struct classad *extract_common(const struct entries *entries)
{
    struct classad *common = classad_copy(entries->items[0].properties);

    CLASSAD_FOREACH(property, entries->items[0].properties, CLASSAD_OWN) {
        ARRAY_FOREACH(entry, entries) {
            if (classad_lookup(entry->properties, property.name) != property.expr) {
                classad_remove(common, property.name);
            }
        }
    }
    CLASSAD_FOREACH(property, common, CLASSAD_OWN) {
        ARRAY_FOREACH(entry, entries) {
            classad_remove(entry->properties, property.name);
        }
    }
    return common;
}

static int compare_lines(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

/* `id` may be NULL. */
static void print_properties(const char *name, const char *id, const struct classad *properties,
                             bool is_flat)
{
    AUTO_STRINGS lines = { 0 };

    CLASSAD_FOREACH(property, properties, CLASSAD_OWN) {
        AUTO_BUFFER value = { 0 };

        expr_print(property.expr, SYNTAX_OLD, &value);
        ARRAY_PUSH(&lines, xasprintf("%s=%s", property.name, buffer_text(&value)));
    }
    if (lines.count > 0) {
        qsort(lines.items, lines.count, sizeof(char *), compare_lines);
    }
    if (is_flat) {
        ARRAY_FOREACH(line, &lines) {
            printf("%s%s\n", name, *line);
        }
        return;
    }
    printf("%s=[ ", name);
    if (id != NULL) {
        printf("id=\"%s\"; ", id);
    }
    ARRAY_FOREACH(line, &lines) {
        printf("%s; ", *line);
    }
    puts("]");
}

static void print_entries(const struct listing *listing, const struct entries *entries)
{
    AUTO(classad) *common = listing->is_mixed ? classad_new() : extract_common(entries);

    if (classad_own_count(common) > 0) {
        print_properties(listing->is_flat ? listing->prefix : "Common", NULL, common,
                         listing->is_flat);
    }
    ARRAY_FOREACH(entry, entries) {
        AUTO_FREE char *attribute = custom_device_attribute("", entry->id);

        print_properties(attribute + 1, entry->id, entry->properties, listing->is_flat);
    }
}

void listing_print(const struct listing *listing, const struct gpus *gpus)
{
    struct entries entries = { 0 };
    bool has_properties = false;

    for (size_t i = 0; i < gpus->count; i++) {
        if (is_chosen(listing, i)) {
            ARRAY_PUSH(&entries, entry_for(listing, &gpus->items[i], i));
            has_properties |= classad_own_count(gpus->items[i].properties) > 0;
        }
    }
    if (!listing->omits_detected) {
        print_detected(listing, &entries);
    }
    if (has_properties) {
        print_entries(listing, &entries);
    }
    ARRAY_FOREACH(entry, &entries) {
        free(entry->id);
        classad_unref(entry->properties);
    }
    ARRAY_RELEASE(&entries);
}

void listing_print_samples(const struct gpus *gpus)
{
    for (size_t i = 0; i < gpus->count; i++) {
        AUTO_FREE char *name = xasprintf("Sample%zu", i);

        print_properties(name, NULL, gpus->items[i].properties, false);
    }
    puts("-");
}
