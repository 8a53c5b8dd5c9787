#include "lib/submit/draft.h"

#include <string.h>

#include "lib/macro/expand.h"

enum {
    REMEMBERED_FORMULAS = 256,
    SHOWN_VALUE_BYTES = 100,
};

struct draft draft_make(const struct submit_request *request, struct macro_table *macros,
                        const char *folder)
{
    struct config *config = request->config;
    const struct site site = {
        .refuses_bad_files = !config_boolean(config, "SUBMIT_SKIP_FILECHECKS"),
        .allows_getenv = config_boolean(config, "SUBMIT_ALLOW_GETENV"),
        .matches_custom_resources =
            config_boolean(config, "SUBMIT_GENERATE_CUSTOM_RESOURCE_REQUIREMENTS"),
        .usual_retries = config_integer(config, "DEFAULT_JOB_MAX_RETRIES"),
        .most_in_cluster = config_integer(config, "SUBMIT_MAX_PROCS_IN_CLUSTER"),
    };

    return (struct draft){
        .request = request,
        .site = site,
        .macros = macros,
        .folder = folder,
        .commands.ignores_case = true,
        .customs.ignores_case = true,
    };
}

static void forget_formulas(struct draft *draft)
{
    MAP_FOREACH(entry, &draft->formulas) {
        expr_unref(map_value(entry));
    }
    map_release(&draft->formulas);
}

static void free_settings(struct map *settings)
{
    MAP_FOREACH(entry, settings) {
        struct setting *setting = map_value(entry);

        buffer_release(&setting->expansion);
        free(setting->attribute);
        free(setting);
    }
    map_release(settings);
}

void draft_release(struct draft *draft)
{
    free_settings(&draft->commands);
    free_settings(&draft->customs);
    forget_formulas(draft);
    map_release(&draft->varying_attributes);
    map_release(&draft->knobs);
    map_release(&draft->checked_paths);
    map_release(&draft->warnings);
}

const char *draft_knob(struct draft *draft, const char *name)
{
    const char *text = map_get(&draft->knobs, name);

    if (text == NULL) {
        text = config_text(draft->request->config, name) ?: "";
        map_put(&draft->knobs, name, (void *)text);
    }
    return *text != '\0' ? text : NULL;
}

/* Adds "FILE, line N: name = value: ". */
static void add_blame(const struct draft *draft, const struct setting *setting, struct buffer *out)
{
    AUTO_FREE char *place = macro_origin_text(setting ? &setting->origin : &draft->statement);

    buffer_printf(out, "%s: ", place);
    if (setting != NULL) {
        const char *custom = text_after_nocase(setting->name, "MY.");

        buffer_printf(out, "%s%s = %.*s%s: ", custom ? "+" : "", custom ? custom : setting->name,
                      SHOWN_VALUE_BYTES, setting->text,
                      strlen(setting->text) > SHOWN_VALUE_BYTES ? "..." : "");
    }
}

void draft_refuse(struct draft *draft, const struct setting *setting, const char *format, ...)
{
    AUTO_BUFFER message = { 0 };
    va_list arguments;

    if (draft->is_refused) {
        return;
    }
    add_blame(draft, setting, &message);
    va_start(arguments, format);
    buffer_vprintf(&message, format, arguments);
    va_end(arguments);
    error_set(&draft->refusal, "%s", buffer_text(&message));
    draft->is_refused = true;
}

static bool is_new_warning(struct draft *draft, const char *subject, const char *format)
{
    AUTO_FREE char *key = xasprintf("%s %p", subject, (const void *)format);

    return !draft->is_refused && map_put(&draft->warnings, key, draft) == NULL;
}

void draft_warn(struct draft *draft, const struct setting *setting, const char *format, ...)
{
    AUTO_BUFFER message = { 0 };
    va_list arguments;

    if (!is_new_warning(draft, setting ? setting->name : "", format)) {
        return;
    }
    add_blame(draft, setting, &message);
    va_start(arguments, format);
    buffer_vprintf(&message, format, arguments);
    va_end(arguments);
    draft->request->hooks->warn(buffer_text(&message), draft->request->context);
}

void draft_warn_at(struct draft *draft, const struct macro_origin *origin, const char *subject,
                   const char *format, ...)
{
    AUTO_BUFFER message = { 0 };
    va_list arguments;

    if (!is_new_warning(draft, subject, format)) {
        return;
    }

    AUTO_FREE char *place = macro_origin_text(origin);

    buffer_printf(&message, "%s: ", place);
    va_start(arguments, format);
    buffer_vprintf(&message, format, arguments);
    va_end(arguments);
    draft->request->hooks->warn(buffer_text(&message), draft->request->context);
}

bool draft_is_local(const struct draft *draft)
{
    return draft->universe == UNIVERSE_SCHEDULER || draft->universe == UNIVERSE_LOCAL;
}

bool draft_honours(const struct draft *draft, const char *name)
{
    enum spelling spelling;

    if (draft->request->is_dry_run) {
        return true;
    }

    const struct setting *setting = map_get(&draft->commands, name);
    const struct submit_command *row = setting ? setting->command : command_named(name, &spelling);

    ASSERT(row != NULL);
    return row->missing == NULL;
}

void draft_lacks(struct draft *draft, const struct setting *setting,
                 const struct missing_feature *feature)
{
    if (draft->request->is_dry_run) {
        return;
    }
    if (feature->is_refused) {
        draft_refuse(draft, setting, "Kuntur has no %s; %s", feature->name, feature->consequence);
    } else {
        draft_warn(draft, setting, "not acted on, since Kuntur has no %s; %s", feature->name,
                   feature->consequence);
    }
}

void draft_check_support(struct draft *draft, struct setting *setting)
{
    const struct submit_command *row = setting->stands_for ? setting->stands_for : setting->command;

    if (row->missing == NULL || setting->is_warned_of || draft->request->is_dry_run ||
        word_is_among(setting->text, row->harmless)) {
        return;
    }
    setting->is_warned_of = true;
    if (setting->stands_for != NULL) {
        draft_warn(draft, setting, "set but not acted on, since Kuntur has no %s",
                   row->missing->name);
    } else {
        draft_lacks(draft, setting, row->missing);
    }
}

static void expand_spelling(struct draft *draft, struct setting *setting, const struct macro *macro)
{
    setting->name = macro->name;
    setting->origin = macro->origin;
    buffer_truncate(&setting->expansion, 0);
    draft->expanding = setting;
    if (macro_expand_name(draft->macros, macro->name, &setting->expansion, &setting->varies,
                          &draft->refusal) < 0) {
        draft->is_refused = true;
    } else if (setting->expansion.length > 0) {
        setting->text = text_trim(setting->expansion.data);
    }
    draft->expanding = NULL;
}

static void expand_setting(struct draft *draft, struct setting *setting)
{
    const char *knob = setting->command->knob;

    setting->text = "";
    for (size_t i = 0; i < SPELLING_COUNT && *setting->text == '\0' && !draft->is_refused; i++) {
        if (setting->spellings[i] != NULL) {
            expand_spelling(draft, setting, setting->spellings[i]);
        }
    }
    if (*setting->text == '\0' && knob != NULL && draft_knob(draft, knob) != NULL) {
        setting->name = knob;
        setting->origin = (struct macro_origin){ .file = "the configuration" };
        setting->text = draft_knob(draft, knob);
    }
    if (*setting->text != '\0' && !setting->command->may_be_misspelt) {
        draft_check_support(draft, setting);
    }
}

bool draft_expand(struct draft *draft, struct setting *setting)
{
    const bool is_stale =
        setting->expanded_at == 0 || (setting->varies && setting->expanded_at != draft->serial);

    if (is_stale) {
        setting->expanded_at = draft->serial;
        expand_setting(draft, setting);
    }
    draft->unit_varies |= setting->varies;
    return *setting->text != '\0' && !draft->is_refused;
}

struct setting *draft_setting(struct draft *draft, const char *name)
{
    struct setting *setting = map_get(&draft->commands, name);

    return setting != NULL && draft_expand(draft, setting) ? setting : NULL;
}

const char *draft_text(struct draft *draft, const char *name)
{
    const struct setting *setting = draft_setting(draft, name);

    return setting != NULL ? setting->text : NULL;
}

static void note_read(struct draft *draft, const char *attribute)
{
    draft->unit_varies = draft->unit_varies || map_get(&draft->varying_attributes, attribute);
}

const struct expr *draft_lookup(struct draft *draft, const char *attribute)
{
    note_read(draft, attribute);
    return classad_lookup(draft->ad, attribute);
}

const char *draft_string(struct draft *draft, const char *attribute, const char *otherwise)
{
    note_read(draft, attribute);
    return classad_string(draft->ad, attribute, otherwise);
}

bool draft_boolean(struct draft *draft, const char *attribute, bool otherwise)
{
    note_read(draft, attribute);
    return classad_boolean(draft->ad, attribute, otherwise);
}

const struct expr *draft_parse(struct draft *draft, const char *text, struct error *error)
{
    struct expr *expr = map_get(&draft->formulas, text);

    if (expr == NULL && (expr = expr_parse(text, SYNTAX_OLD, error)) != NULL) {
        if (map_count(&draft->formulas) == REMEMBERED_FORMULAS) {
            forget_formulas(draft);
        }
        map_put(&draft->formulas, text, expr);
    }
    return expr;
}

static bool is_open(const struct draft *draft, const char *attribute)
{
    return map_get(&draft->customs, attribute) == NULL;
}

void draft_set(struct draft *draft, const char *attribute, const struct expr *expr)
{
    if (expr != NULL && is_open(draft, attribute)) {
        classad_set(draft->ad, attribute, expr);
    }
}

void draft_set_string(struct draft *draft, const char *attribute, const char *string)
{
    if (is_open(draft, attribute)) {
        classad_set_string(draft->ad, attribute, string);
    }
}

void draft_set_integer(struct draft *draft, const char *attribute, int64_t integer)
{
    if (is_open(draft, attribute)) {
        classad_set_integer(draft->ad, attribute, integer);
    }
}

void draft_set_boolean(struct draft *draft, const char *attribute, bool boolean)
{
    if (is_open(draft, attribute)) {
        classad_set_boolean(draft->ad, attribute, boolean);
    }
}

void draft_set_formula(struct draft *draft, const char *attribute, const char *text)
{
    struct error error;
    const struct expr *expr = draft_parse(draft, text, &error);

    /* Parts that are within the limits on depth and size may pass them together. */
    if (expr == NULL) {
        draft_refuse(draft, NULL, "cannot make the job's %s: %s", attribute, error.message);
    }
    draft_set(draft, attribute, expr);
}
