/* config.c - where a name's value comes from, and what it means as a number or a truth. */
#include "lib/config/config.h"

#include <unistd.h>

#include "lib/base/text.h"
#include "lib/base/tool.h"
#include "lib/classad/evaluate.h"
#include "lib/config/inspect.h"
#include "lib/config/internal.h"
#include "lib/config/templates.h"
#include "lib/macro/expand.h"

const char *config_keep(struct config *config, const char *text)
{
    char *copy = map_get(&config->kept, text);

    if (copy == NULL) {
        copy = xstrdup(text);
        map_put(&config->kept, text, copy);
    }
    return copy;
}

static const char *row_default(const struct config *config, const struct knob *knob)
{
    return config->has_home_defaults && knob->home_value ? knob->home_value : knob->value;
}

const char *config_default(struct config *config, const char *name)
{
    const struct knob *knob = knob_find(name);

    if (knob != NULL) {
        return row_default(config, knob);
    }

    const struct foreign_knob *foreign = foreign_knob_find(name);
    const char *value = foreign ? foreign->harmless_value : stock_macro_value(name);

    return value ? value : detected_value(config, name, DETECTED_DEFAULT);
}

static const char *find_fixed(const char *name, void *context)
{
    return detected_value(context, name, DETECTED_FIXED);
}

static const char *find_referred(const char *name, void *context)
{
    const struct knob *knob = knob_find(name);

    return knob && knob->referred_value ? knob->referred_value : config_default(context, name);
}

static const char *find_template(const char *category, const char *name, void *context,
                                 struct error *error)
{
    const struct config_template *template = config_template_find(category, name, error);

    (void)context;
    return template ? template->text : NULL;
}

static int admit_file(const char *path, int fd, void *context, struct error *error)
{
    struct config *config = context;

    strings_add(&config->files, path);
    return trust_admit(config, path, fd, error);
}

static void warn(const char *message, void *context)
{
    struct config *config = context;

    strings_add(&config->warnings, message);
    if (!config->is_quiet) {
        tool_warn("%s", message);
    }
}

struct config *config_new(const struct config_request *request)
{
    struct config *config = NEW(struct config);

    config->subsystem = config_keep(config, request->subsystem ? request->subsystem : "TOOL");
    if (request->local_name != NULL) {
        config->local_name = config_keep(config, request->local_name);
        ARRAY_PUSH(&config->prefixes, xasprintf("%s.%s", config->subsystem, config->local_name));
        strings_add(&config->prefixes, config->local_name);
    }
    strings_add(&config->prefixes, config->subsystem);
    config->dialect = (struct macro_dialect){
        .has_old_forms = true,
        .prefixes = (const char *const *)strings_terminated(&config->prefixes),
        .live = find_fixed,
        .fallback = find_referred,
        .template = find_template,
        .admit_file = admit_file,
        .warn = warn,
    };
    config->macros = macro_table_new(&config->dialect, config);
    config->is_root = getuid() == 0;
    config->is_privileged = request->is_privileged;
    config->is_quiet = request->is_quiet;
    config->texts.ignores_case = true;
    config->overridden.ignores_case = true;
    return config;
}

void config_free(struct config *config)
{
    if (config == NULL) {
        return;
    }
    macro_table_free(config->macros);
    strings_release(&config->prefixes);
    strings_release(&config->files);
    strings_release(&config->warnings);
    strings_release(&config->spare_copies);
    map_release(&config->texts);
    map_release(&config->overridden);
    map_release(&config->detected);
    MAP_FOREACH(entry, &config->kept) {
        free(map_value(entry));
    }
    map_release(&config->kept);
    free(config);
}

const char *config_raw(struct config *config, const char *name)
{
    const char *fixed = detected_value(config, name, DETECTED_FIXED);
    const struct macro *macro = fixed ? NULL : macro_find(config->macros, name);

    return fixed ? fixed : macro ? macro->value : config_default(config, name);
}

const char *config_source(struct config *config, const char *name)
{
    const bool is_fixed = detected_value(config, name, DETECTED_FIXED) != NULL;
    const struct macro *macro = is_fixed ? NULL : macro_peek(config->macros, name);

    if (macro != NULL) {
        AUTO_FREE char *place = macro_origin_text(&macro->origin);

        return config_keep(config, place);
    }
    if (is_fixed || detected_value(config, name, DETECTED_DEFAULT) != NULL) {
        return "<Detected>";
    }
    return config_default(config, name) ? "<Default>" : NULL;
}

int config_expand(struct config *config, const char *name, struct buffer *out, struct error *error)
{
    const char *raw = config_raw(config, name);

    if (raw == NULL) {
        return 0;
    }
    /* Going by the name lets the message for a cycle start from it. */
    if (macro_peek(config->macros, name) != NULL) {
        return macro_expand_name(config->macros, name, out, NULL, error) < 0 ? -1 : 0;
    }
    return macro_expand(config->macros, raw, NULL, out, NULL, error);
}

/* A peer can ask for any name, so only a bounded set of them may take up room. */
static bool is_worth_remembering(const struct config *config, const char *name)
{
    const struct knob *knob = knob_find(name);

    return (knob && text_equal_nocase(knob->name, name)) || macro_peek(config->macros, name);
}

const char *config_text(struct config *config, const char *name)
{
    const char *text = map_get(&config->texts, name);

    if (text == NULL) {
        AUTO_BUFFER expanded = { 0 };
        struct error error;

        if (config_expand(config, name, &expanded, &error) < 0 && !config->is_quiet) {
            tool_warn("%s; %s counts as not set", error.message, name);
        }

        AUTO_FREE char *whole = buffer_take(&expanded);

        text = config_keep(config, text_trim(whole));
        if (config->is_loaded && is_worth_remembering(config, name)) {
            map_put(&config->texts, name, (void *)text);
        }
    }
    return *text != '\0' ? text : NULL;
}

void config_list(struct config *config, const char *name, struct strings *items)
{
    const char *text = config_text(config, name);

    text_split(text ? text : "", LIST_SEPARATORS, items);
}

/* A number, a truth or an expression of constants. Anything else gives `undefined`. */
static struct value evaluate_constant(const char *text)
{
    struct value value = { .type = VALUE_INTEGER };
    struct error ignored;
    double real = 0;

    if (text_to_integer(text, INT64_MIN, INT64_MAX, &value.integer)) {
        return value;
    }
    if (macro_to_boolean(text, &value.boolean)) {
        value.type = VALUE_BOOLEAN;
        return value;
    }

    AUTO(expr) *expr = expr_parse(text, SYNTAX_OLD, &ignored);

    value = expr ? expr_evaluate(expr, NULL, NULL) : (struct value){ .type = VALUE_UNDEFINED };
    return value_to_real(value, &real) ? value : (struct value){ .type = VALUE_UNDEFINED };
}

int knob_read(const struct knob *knob, const char *text, struct value *value, struct error *error)
{
    const struct value given = evaluate_constant(text);
    struct value read = { .type = VALUE_BOOLEAN };
    bool fits = given.type != VALUE_BOOLEAN;

    if (knob->type == KNOB_BOOLEAN) {
        if (!value_to_boolean(given, &read.boolean)) {
            return error_set(error, "it has to be true or false");
        }
        fits = true;
    } else if (knob->type == KNOB_INTEGER) {
        read.type = VALUE_INTEGER;
        fits = fits && value_to_integer(given, &read.integer) && read.integer >= knob->lowest &&
               read.integer <= knob->highest;
    } else {
        read.type = VALUE_REAL;
        fits = fits && value_to_real(given, &read.real) && read.real >= (double)knob->lowest &&
               read.real <= (double)knob->highest;
    }
    if (!fits) {
        return error_set(error, "it has to be a number from %lld to %lld", (long long)knob->lowest,
                         (long long)knob->highest);
    }
    *value = read;
    return 0;
}

static struct value read_typed(struct config *config, const char *name, enum knob_type type)
{
    const struct knob *knob = knob_find(name);
    const char *text = config_text(config, name);
    struct value value = { .type = VALUE_UNDEFINED, .integer = 0 };
    AUTO_BUFFER usual = { 0 };
    struct error ignored;

    ASSERT(knob != NULL && knob->type == type);
    if (text != NULL && knob_read(knob, text, &value, &ignored) == 0) {
        return value;
    }

    const char *raw = row_default(config, knob);

    if (raw != NULL && macro_expand(config->macros, raw, NULL, &usual, NULL, &ignored) == 0) {
        (void)knob_read(knob, buffer_text(&usual), &value, &ignored);
    }
    return value;
}

bool config_boolean(struct config *config, const char *name)
{
    return read_typed(config, name, KNOB_BOOLEAN).boolean;
}

int64_t config_integer(struct config *config, const char *name)
{
    return read_typed(config, name, KNOB_INTEGER).integer;
}

double config_real(struct config *config, const char *name)
{
    return read_typed(config, name, KNOB_REAL).real;
}

struct macro_table *config_macros(struct config *config)
{
    return config->macros;
}

const struct strings *config_files(const struct config *config)
{
    return &config->files;
}

void config_names(struct config *config, struct strings *names)
{
    MAP_FOREACH(entry, macro_table_entries(config->macros)) {
        strings_add(names, map_key(entry));
    }
    for (size_t i = 0; i < knob_count; i++) {
        if (config_default(config, knob_table[i].name) != NULL) {
            strings_add(names, knob_table[i].name);
        }
    }
    stock_macro_names(names);
    detected_names(names);
}
