#include "lib/config/overrides.h"

#include <errno.h>
#include <fnmatch.h>
#include <string.h>

#include "lib/base/file.h"
#include "lib/base/format.h"
#include "lib/base/text.h"
#include "lib/config/internal.h"
#include "lib/config/reload.h"

#define SETTABLE_KNOB "SETTABLE_ATTRS_ADMINISTRATOR"

enum {
    SETTING_LIMIT_BYTES = 64 * 1024,
    FILE_LIMIT_BYTES = 16 * 1024 * 1024,
};

static const struct format file_format = { "overrides", 1 };

/* What governs overrides, what is read before them, and what only the master reads. */
static const char *const kept_to_files[] = {
    "SETTABLE_ATTRS_<name>", "ENABLE_PERSISTENT_CONFIG", "ENABLE_RUNTIME_CONFIG",
    "PERSISTENT_CONFIG_DIR", "LOCAL_CONFIG_<name>",      "MASTER_<name>",
    "SHUTDOWN_<name>",       "MAX_DEFAULT_LOG",          "MAX_<subsys>_LOG",
    "MAX_NUM_<subsys>_LOG",  "NOT_RESPONDING_TIMEOUT",   "<subsys>_NOT_RESPONDING_TIMEOUT",
};

static bool is_kept_to_files(const char *name)
{
    const char *dot = strrchr(name, '.');
    const char *plain = dot ? dot + 1 : name;
    bool is_kept = config_is_settled_at_start(plain);

    for (size_t i = 0; i < COUNT_OF(kept_to_files); i++) {
        is_kept |= knob_pattern_fits(kept_to_files[i], plain);
    }
    return is_kept;
}

static bool is_settable(struct config *config, const char *name)
{
    AUTO_STRINGS patterns = { 0 };
    bool is_listed = false;

    config_list(config, SETTABLE_KNOB, &patterns);
    ARRAY_FOREACH(pattern, &patterns) {
        is_listed |= fnmatch(*pattern, name, FNM_CASEFOLD) == 0;
    }
    return is_listed;
}

int overrides_admit(struct config *config, const char *name, const char *value, bool is_persistent,
                    struct error *error)
{
    const char *permit = is_persistent ? "ENABLE_PERSISTENT_CONFIG" : "ENABLE_RUNTIME_CONFIG";
    const char *text = value ? value : "";

    if (*name == '\0' || name[macro_name_length(name)] != '\0') {
        return error_set(error, "\"%.100s\" is not the name of a knob", name);
    }
    if (strpbrk(text, "\r\n") != NULL || strlen(name) + strlen(text) > SETTING_LIMIT_BYTES) {
        return error_set(error, "a setting has to be one line of at most %d bytes",
                         SETTING_LIMIT_BYTES);
    }
    if (!config_boolean(config, permit)) {
        return error_set(error, "this daemon takes no such settings, since %s is false", permit);
    }
    /* What has been taken off the list can still be unset, or it would stay for ever. */
    if (value == NULL && map_get(&config->overridden, name) != NULL) {
        return 0;
    }
    if (is_kept_to_files(name)) {
        return error_set(error, "%s can be changed only in the configuration files", name);
    }
    if (!is_settable(config, name)) {
        return error_set(error, "permission denied: %s is not in " SETTABLE_KNOB, name);
    }
    return 0;
}

void overrides_edit(struct strings *lines, const char *name, const char *value)
{
    size_t kept = 0;

    ARRAY_FOREACH(line, lines) {
        if (text_after_nocase(*line, name) && macro_name_length(*line) == strlen(name)) {
            free(*line);
        } else {
            lines->items[kept++] = *line;
        }
    }
    lines->count = kept;
    if (value != NULL) {
        ARRAY_PUSH(lines, xasprintf("%s = %s", name, value));
    }
}

char *overrides_path(struct config *config)
{
    return xasprintf("%s/overrides.%s",
                     config_text(config, "PERSISTENT_CONFIG_DIR") ?: config_text(config, "SPOOL"),
                     config->subsystem);
}

static int read_lines(const char *path, struct strings *lines, struct error *error)
{
    AUTO_BUFFER text = { 0 };

    if (file_read(path, FILE_LIMIT_BYTES, &text, error) < 0) {
        return error->number == ENOENT ? 0 : -1;
    }

    const char *settings = format_skip_heading(&file_format, buffer_text(&text), path, error);

    if (settings == NULL) {
        return -1;
    }
    text_split(settings, "\r\n", lines);
    return 0;
}

int overrides_store(const char *path, const char *name, const char *value, struct error *error)
{
    AUTO_STRINGS lines = { 0 };
    AUTO_BUFFER text = { 0 };

    if (read_lines(path, &lines, error) < 0) {
        return -1;
    }
    overrides_edit(&lines, name, value);
    format_add_heading(&file_format, &text);
    ARRAY_FOREACH(line, &lines) {
        buffer_printf(&text, "%s\n", *line);
    }
    if (text.length > FILE_LIMIT_BYTES) {
        return error_set(error, "%s would pass its limit of %d bytes", path, FILE_LIMIT_BYTES);
    }
    return file_replace(path, buffer_text(&text), text.length, 0644, error);
}

static int define(struct config *config, const char *line, const char *source, struct error *error)
{
    const struct macro_origin origin = { .file = source };
    AUTO_FREE char *name = xstrndup(line, macro_name_length(line));
    const char *value = text_after(line + strlen(name), " = ");

    if (*name == '\0' || value == NULL || is_kept_to_files(name)) {
        return error_set(error, "%s: condor_config_val did not write \"%.100s\"; remove that line",
                         source, line);
    }
    map_put(&config->overridden, name, config);
    return macro_define(config->macros, name, value, &origin, error);
}

static int define_all(struct config *config, const struct strings *lines, const char *source,
                      struct error *error)
{
    ARRAY_FOREACH(line, lines) {
        if (define(config, *line, source, error) < 0) {
            return -1;
        }
    }
    return 0;
}

int overrides_apply(struct config *config, struct error *error)
{
    const struct overrides *overrides = config->overrides;
    const bool has_runtime = config_boolean(config, "ENABLE_RUNTIME_CONFIG");
    AUTO_FREE char *path = overrides_path(config);
    AUTO_STRINGS stored = { 0 };

    if ((config_boolean(config, "ENABLE_PERSISTENT_CONFIG") &&
         read_lines(path, &stored, error) < 0) ||
        define_all(config, &stored, path, error) < 0 ||
        (has_runtime && define_all(config, &overrides->runtime, "<runtime>", error) < 0)) {
        return -1;
    }
    return overrides->trial ? define(config, overrides->trial, OVERRIDE_ON_TRIAL, error) : 0;
}

void config_take_overrides(struct config *config, const struct overrides *overrides)
{
    config->overrides = overrides;
}
