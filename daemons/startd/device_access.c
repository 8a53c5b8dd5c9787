#include "daemons/startd/device_access.h"

#include <string.h>

#include "lib/base/text.h"
#include "lib/base/words.h"
#include "lib/classad/evaluate.h"

static void add_variable(struct buffer *words, const char *name, const char *value)
{
    AUTO_FREE char *entry = xasprintf("%s=%s", name, value);

    words_add(words, entry);
}

/* `edit` is /PATTERN/REPLACEMENT/, with any character in place of the slash. */
static void add_edited(struct buffer *out, const char *id, const char *edit)
{
    const char delimiter[] = { *edit, '\0' };
    AUTO_FREE char *copy = xstrdup(*edit != '\0' ? edit + 1 : "");
    char *rest = copy;
    AUTO(classad) *scratch = classad_new();

    classad_set_string(scratch, "Id", id);
    classad_set_string(scratch, "Pattern", strsep(&rest, delimiter));
    classad_set_string(scratch, "Replacement", strsep(&rest, delimiter) ?: "");
    classad_set_formula(scratch, "Edited",
                        "regexp(Pattern, Id) ? replace(Pattern, Id, Replacement) : Id");

    const struct value edited = classad_evaluate(scratch, "Edited", NULL);

    buffer_add_text(out, edited.type == VALUE_STRING ? edited.string : id);
}

/* A device counts once, however many shares of it the slot has. */
static void list_distinct(const struct units *units, struct map *devices)
{
    ARRAY_FOREACH(unit, units) {
        map_put(devices, (*unit)->id, *unit);
    }
}

static void add_configured(struct config *config, const struct stock *stock,
                           const struct map *devices, struct buffer *words)
{
    AUTO_FREE char *knob = xasprintf("ENVIRONMENT_FOR_Assigned%s", stock->name);
    AUTO_FREE char *none_knob = xasprintf("ENVIRONMENT_VALUE_FOR_UnAssigned%s", stock->name);
    const char *none = config_text(config, none_knob);
    AUTO_STRINGS items = { 0 };

    text_split(config_text(config, knob) ?: "", WORD_BLANKS, &items);
    ARRAY_FOREACH(item, &items) {
        char *edit = *item;
        const char *name = strsep(&edit, "=");
        const char *usual_edit = text_equal(name, "CUDA_VISIBLE_DEVICES") ? "/CUDA//" : "";
        AUTO_BUFFER value = { 0 };

        MAP_FOREACH(entry, devices) {
            buffer_add_text(&value, value.length > 0 ? "," : "");
            add_edited(&value, map_key(entry), edit ? edit : usual_edit);
        }
        if (map_count(devices) > 0 || none != NULL) {
            add_variable(words, name, map_count(devices) > 0 ? buffer_text(&value) : none);
        }
    }
}

/* NVIDIA's container runtime knows a GPU only by its whole UUID. */
static void add_for_containers(const struct map *devices, struct buffer *words)
{
    AUTO_BUFFER uuids = { 0 };

    MAP_FOREACH(entry, devices) {
        const struct device *device = map_value(entry);
        const char *uuid = classad_string(device->properties, "DeviceUuid", NULL);

        if (uuid == NULL) {
            return;
        }
        buffer_printf(&uuids, "%s%s%s", uuids.length > 0 ? "," : "",
                      text_after(uuid, "MIG-") ? "" : "GPU-", uuid);
    }
    add_variable(words, "NVIDIA_VISIBLE_DEVICES", uuids.length > 0 ? uuids.data : "none");
}

void device_add_environment(struct config *config, const struct stock *stock,
                            const struct units *own, struct buffer *words)
{
    AUTO_FREE char *name = xasprintf("_CONDOR_Assigned%s", stock->name);
    AUTO_BUFFER ids = { 0 };
    AUTO_MAP devices = { 0 };

    units_list(own, &ids);
    if (ids.length > 0) {
        add_variable(words, name, ids.data);
    }
    list_distinct(own, &devices);
    add_configured(config, stock, &devices, words);
    if (text_equal(stock->name, "GPUs")) {
        add_for_containers(&devices, words);
    }
}

static void list_files(const struct units *units, struct strings *files)
{
    ARRAY_FOREACH(unit, units) {
        text_split(classad_string((*unit)->properties, "DeviceFiles", ""), LIST_SEPARATORS, files);
    }
}

void device_add_denied(struct config *config, const struct stock *stock, const struct units *own,
                       struct buffer *paths)
{
    AUTO_STRINGS allowed = { 0 };
    AUTO_STRINGS all = { 0 };
    AUTO_MAP seen = { 0 };

    if (!config_boolean(config, "STARTER_HIDE_GPU_DEVICES")) {
        return;
    }
    list_files(own, &allowed);
    list_files(&stock->units, &all);
    ARRAY_FOREACH(file, &allowed) {
        map_put(&seen, *file, &seen);
    }
    ARRAY_FOREACH(file, &all) {
        if (map_put(&seen, *file, &seen) == NULL) {
            buffer_printf(paths, "%s%s", paths->length > 0 ? "," : "", *file);
        }
    }
}
