#include "daemons/startd/inventory.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <unistd.h>

#include "lib/base/file.h"
#include "lib/base/text.h"
#include "lib/classad/evaluate.h"
#include "lib/classad/report_reader.h"
#include "lib/config/inspect.h"
#include "lib/daemon/log.h"
#include "lib/job/custom_resources.h"
#include "lib/macro/lines.h"

#define LIST_PREFIX "MACHINE_RESOURCE_"
#define PROGRAM_PREFIX "MACHINE_RESOURCE_INVENTORY_"

enum {
    LARGEST_AMOUNT = INT32_MAX,
    PATIENCE_S = 120,
};

void units_list(const struct units *units, struct buffer *ids)
{
    ARRAY_FOREACH(unit, units) {
        buffer_printf(ids, "%s%s", unit > units->items ? "," : "", (*unit)->id);
    }
}

static bool is_among(const char *word, const char *list)
{
    AUTO_STRINGS words = { 0 };
    bool is_found = false;

    text_split(list, LIST_SEPARATORS, &words);
    ARRAY_FOREACH(listed, &words) {
        is_found |= text_equal_nocase(*listed, word);
    }
    return is_found;
}

/* A report gives properties in nested ads, Common and one for each device, or else as attributes
 * whose names begin with CUDA or with the device's. */
static void take_properties(const struct classad *report, const char *nested, const char *prefix,
                            struct classad *properties, struct map *used)
{
    const struct expr *expr = classad_lookup(report, nested);

    if (expr != NULL && expr_ad(expr) != NULL) {
        classad_update(properties, expr_ad(expr));
        map_put(used, nested, used);
        return;
    }
    CLASSAD_FOREACH(attribute, report, CLASSAD_OWN) {
        const char *property = text_after_nocase(attribute.name, prefix);

        if (property != NULL && isupper((unsigned char)*property)) {
            classad_set(properties, property, attribute.expr);
        }
    }
}

static void add_unit(struct stock *stock, const char *id, const struct classad *report,
                     struct map *used)
{
    struct device *device = map_get(&stock->devices, id);
    AUTO_FREE char *attribute = custom_device_attribute("", id);

    if (device == NULL) {
        device = NEW(struct device);
        *device = (struct device){ xstrdup(id), stock->units.count, classad_new(),
                                   .utilization = -1, .memory_mib = -1 };
        take_properties(report, "Common", "CUDA", device->properties, used);
        take_properties(report, attribute + 1, attribute + 1, device->properties, used);
        classad_remove(device->properties, "Id");
        classad_set_string(device->properties, "Id", id);
        map_put(&stock->devices, id, device);
    }
    ARRAY_PUSH(&stock->units, device);
}

static int check_ids(const struct stock *stock, struct error *error)
{
    AUTO_MAP attributes = { .ignores_case = true };

    MAP_FOREACH(entry, &stock->devices) {
        AUTO_FREE char *attribute = custom_device_attribute(stock->name, map_key(entry));
        const struct device *other = map_put(&attributes, attribute, map_value(entry));

        if (other != NULL) {
            return error_set(error, "the ids %s and %s differ only in case or punctuation",
                             other->id, map_key(entry));
        }
    }
    return 0;
}

static int fill_stock(struct stock *stock, const struct classad *report, struct map *used,
                      struct error *error)
{
    AUTO_FREE char *detected = xasprintf("Detected%s", stock->name);
    const struct value value = classad_evaluate(report, detected, NULL);
    AUTO_STRINGS ids = { 0 };

    map_put(used, detected, used);
    if (value.type != VALUE_STRING) {
        return value_to_integer(value, &stock->amount) && stock->amount >= 0 &&
                       stock->amount <= LARGEST_AMOUNT
                   ? 0
                   : error_set(error, "%s has to be a number from 0 to %d, or a list of ids",
                               detected, LARGEST_AMOUNT);
    }
    text_split(value.string, LIST_SEPARATORS, &ids);
    if (ids.count > DEVICE_LIMIT) {
        return error_set(error, "a resource can have at most %d ids", DEVICE_LIMIT);
    }
    ARRAY_FOREACH(id, &ids) {
        add_unit(stock, *id, report, used);
    }
    stock->is_named = true;
    stock->amount = (int64_t)ids.count;
    return check_ids(stock, error);
}

int inventory_add_report(struct inventory *inventory, const char *name,
                         const struct classad *report, struct error *error)
{
    AUTO_MAP used = { .ignores_case = true };

    if (!classad_is_plain_name(name) || strlen(name) > CUSTOM_NAME_LIMIT ||
        is_among(name, STANDARD_RESOURCES " Name State Activity Start Rank Machine Requirements")) {
        return error_set(error,
                         "a custom resource cannot be named %s; use up to %d letters and digits "
                         "that name no attribute of a slot",
                         name, CUSTOM_NAME_LIMIT);
    }
    if (inventory->count == STOCK_LIMIT) {
        return error_set(error, "a machine can have at most %d custom resources", STOCK_LIMIT);
    }
    ARRAY_PUSH(inventory, (struct stock){ .name = xstrdup(name) });
    if (fill_stock(&inventory->items[inventory->count - 1], report, &used, error) < 0) {
        return -1;
    }
    inventory->facts = inventory->facts ?: classad_new();
    CLASSAD_FOREACH(attribute, report, CLASSAD_OWN) {
        if (map_get(&used, attribute.name) == NULL) {
            classad_set(inventory->facts, attribute.name, attribute.expr);
        }
    }
    return 0;
}

/* A stuck driver must not keep the startd from ever saying why it has not started. */
static int await_output(int fd, const char *command, int patience_s, struct error *error)
{
    struct pollfd hangup = { .fd = fd };

    (void)fcntl(fd, F_SETPIPE_SZ, REPORT_LIMIT_BYTES);
    return TEMP_FAILURE_RETRY(poll(&hangup, 1, 1000 * patience_s)) > 0
               ? 0
               : error_set(error, "`%s` did not finish within %d seconds and %d bytes of output",
                           command, patience_s, REPORT_LIMIT_BYTES);
}

int inventory_run_program(const char *command, int patience_s, struct classad *report,
                          struct error *error)
{
    AUTO(lines) *lines = lines_open_command(command, error);
    char *line = NULL;
    int status = lines && await_output(lines_fd(lines), command, patience_s, error) == 0 ? 1 : -1;

    while (status > 0 && (status = lines_next(lines, &line, error)) > 0) {
        if (report_take_line(report, "", line, error) < 0) {
            return error_prefix(error, "line %d of what it printed", lines_number(lines));
        }
    }
    return status;
}

/* A number may be a sum, as in 2 * $(DETECTED_CPUS). Anything else is a list of ids. */
static void report_from_list(const char *name, const char *text, struct classad *report)
{
    AUTO_FREE char *detected = xasprintf("Detected%s", name);
    struct error no_expression;

    (void)classad_set_text(report, detected, text, &no_expression);

    const enum value_type type = classad_evaluate(report, detected, NULL).type;

    if (type == VALUE_UNDEFINED || type == VALUE_ERROR) {
        classad_set_string(report, detected, text);
    }
}

static int read_stock(struct config *config, struct inventory *inventory, const char *name,
                      struct error *error)
{
    AUTO_FREE char *list_knob = xasprintf(LIST_PREFIX "%s", name);
    AUTO_FREE char *program_knob = xasprintf(PROGRAM_PREFIX "%s", name);
    const char *list = config_text(config, list_knob);
    const char *command = list ? NULL : config_text(config, program_knob);
    const char *knob = command ? program_knob : list_knob;
    AUTO(classad) *report = classad_new();

    if (command == NULL) {
        report_from_list(name, list ? list : "0", report);
    }
    if ((command != NULL && inventory_run_program(command, PATIENCE_S, report, error) < 0) ||
        inventory_add_report(inventory, name, report, error) < 0) {
        return error_prefix(error, "%s: %s", config_source(config, knob) ?: "<Default>", knob);
    }
    return 0;
}

/* Nobody has asked for GPUs here, so a failure to find them stops nothing. */
static int detect_gpus(struct inventory *inventory, const char *arguments, struct error *error)
{
    AUTO_FREE char *program = path_beside_program("condor_gpu_discovery");
    AUTO_FREE char *command = xasprintf("\"%s\" %s", program, arguments);
    AUTO(classad) *report = classad_new();
    bool is_on = true;

    classad_set_integer(report, "DetectedGPUs", 0);
    (void)macro_to_boolean(arguments, &is_on);
    if (is_on && inventory_run_program(command, PATIENCE_S, report, error) < 0) {
        log_warning("cannot look for GPUs (STARTD_DETECT_GPUS): %s", error->message);
    }
    return inventory_add_report(inventory, "GPUs", report, error);
}

/* By name, those that the configuration defines and MACHINE_RESOURCE_NAMES does not leave out. */
static void list_configured(struct config *config, struct map *names)
{
    const char *wanted = config_text(config, LIST_PREFIX "NAMES");

    MAP_FOREACH(entry, macro_table_entries(config_macros(config))) {
        const char *knob = text_after_nocase(map_key(entry), "STARTD.") ?: map_key(entry);
        const char *name =
            text_after_nocase(knob, PROGRAM_PREFIX) ?: text_after_nocase(knob, LIST_PREFIX);

        if (name != NULL && !text_equal_nocase(name, "NAMES") && config_text(config, knob) &&
            (wanted == NULL || is_among(name, wanted))) {
            map_put(names, name, names);
        }
    }
}

int inventory_read(struct config *config, struct inventory *inventory, struct error *error)
{
    AUTO_MAP names = { .ignores_case = true };

    list_configured(config, &names);
    if ((map_remove(&names, "GPUs") != NULL
             ? read_stock(config, inventory, "GPUs", error)
             : detect_gpus(inventory, config_text(config, "STARTD_DETECT_GPUS") ?: "false",
                           error)) < 0) {
        return -1;
    }
    MAP_FOREACH(entry, &names) {
        if (read_stock(config, inventory, map_key(entry), error) < 0) {
            return -1;
        }
    }
    inventory_mark_offline(config, inventory);
    return 0;
}

void inventory_mark_offline(struct config *config, const struct inventory *inventory)
{
    ARRAY_FOREACH(stock, inventory) {
        AUTO_FREE char *knob = xasprintf("OFFLINE_MACHINE_RESOURCE_%s", stock->name);
        AUTO_STRINGS ids = { 0 };

        MAP_FOREACH(entry, &stock->devices) {
            ((struct device *)map_value(entry))->is_offline = false;
        }
        config_list(config, knob, &ids);
        ARRAY_FOREACH(id, &ids) {
            struct device *device = map_get(&stock->devices, *id);

            if (device != NULL) {
                device->is_offline = true;
            } else {
                log_warning("%s names %s, which this machine does not have", knob, *id);
            }
        }
    }
}

static void describe_stock(const struct stock *stock, struct classad *ad)
{
    AUTO_FREE char *detected = xasprintf("Detected%s", stock->name);
    AUTO_FREE char *total = xasprintf("Total%s", stock->name);
    AUTO_FREE char *offline = xasprintf("Offline%s", stock->name);
    AUTO_BUFFER all_ids = { 0 };
    AUTO_BUFFER offline_ids = { 0 };
    int64_t online = stock->amount;

    ARRAY_FOREACH(unit, &stock->units) {
        buffer_printf(&all_ids, "%s%s", all_ids.length > 0 ? ", " : "", (*unit)->id);
        online -= (*unit)->is_offline;
    }
    MAP_FOREACH(entry, &stock->devices) {
        if (((const struct device *)map_value(entry))->is_offline) {
            buffer_printf(&offline_ids, "%s%s", offline_ids.length > 0 ? "," : "", map_key(entry));
        }
    }
    classad_set_integer(ad, total, online);
    classad_set_integer(ad, detected, stock->amount);
    if (all_ids.length > 0 && text_equal(stock->name, "GPUs")) {
        classad_set_string(ad, detected, all_ids.data);
    }
    if (offline_ids.length > 0) {
        classad_set_string(ad, offline, offline_ids.data);
    } else {
        classad_remove(ad, offline);
    }
}

void inventory_describe(const struct inventory *inventory, struct classad *ad)
{
    AUTO_BUFFER names = { 0 };

    if (inventory->facts != NULL) {
        classad_update(ad, inventory->facts);
    }
    buffer_add_text(&names, STANDARD_RESOURCES);
    ARRAY_FOREACH(stock, inventory) {
        buffer_printf(&names, " %s", stock->name);
        describe_stock(stock, ad);
    }
    classad_set_string(ad, "MachineResources", names.data);
}

void inventory_release(struct inventory *inventory)
{
    ARRAY_FOREACH(stock, inventory) {
        MAP_FOREACH(entry, &stock->devices) {
            AUTO_FREE struct device *device = map_value(entry);

            free(device->id);
            classad_unref(device->properties);
        }
        map_release(&stock->devices);
        ARRAY_RELEASE(&stock->units);
        free(stock->name);
    }
    ARRAY_RELEASE(inventory);
    classad_unref(TAKE(inventory->facts));
}
