#include "lib/submit/settings.h"

#include <string.h>

#include "lib/classad/ad_reader.h"
#include "lib/submit/advice.h"
#include "lib/submit/files.h"
#include "lib/submit/values.h"

static const struct submit_command custom_attribute = { .name = "+", .parse = parse_custom };

static void parse_forbidden(struct draft *draft, struct setting *setting)
{
    draft_refuse(draft, setting,
                 "this site has turned the command off in EXTENDED_SUBMIT_COMMANDS; remove it");
}

/* A site gives the kind of a command's value by an example. NULL means no command. */
static command_parse_fn *parser_like(const struct expr *example)
{
    struct value value;

    if (!expr_is_literal(example, &value)) {
        value = expr_evaluate(example, NULL, NULL);
        return value.type == VALUE_INTEGER && value.integer < 0 ? parse_integer : parse_expression;
    }
    switch (value.type) {
    case VALUE_UNDEFINED:
        return NULL;
    case VALUE_ERROR:
        return parse_forbidden;
    case VALUE_BOOLEAN:
        return parse_boolean;
    case VALUE_INTEGER:
        return value.integer < 0 ? parse_integer : parse_count;
    case VALUE_STRING:
        if (strchr(value.string, ',') != NULL) {
            return parse_list;
        }
        return text_after_nocase(value.string, "file") != NULL ? parse_path : parse_label;
    default:
        return parse_expression;
    }
}

static void add_site_command(struct settings *settings, const char *name, command_parse_fn *parse)
{
    const size_t size = strlen(name) + 1;
    struct submit_command *row = xmalloc(sizeof *row + size);
    const char *copy = memcpy(row + 1, name, size);

    *row = (struct submit_command){ .name = copy, .attribute = copy, .parse = parse };
    free(map_put(&settings->site_commands, name, row));
}

static int read_site_commands(struct settings *settings, const char *text, struct error *error)
{
    AUTO(ad_reader) *reader =
        ad_reader_from_bytes("EXTENDED_SUBMIT_COMMANDS", text, strlen(text), AD_FORM_AUTO);
    AUTO(classad) *examples = classad_new();
    struct classad *part = NULL;
    int status = 0;

    while ((status = ad_reader_next(reader, &part, error)) > 0) {
        classad_update(examples, part);
        classad_unref(part);
    }
    if (status < 0) {
        return error_prefix(error, "the pool's administrator has to mend a knob");
    }
    CLASSAD_FOREACH(example, examples, CLASSAD_WHOLE) {
        command_parse_fn *parse = parser_like(example.expr);

        if (parse != NULL) {
            add_site_command(settings, example.name, parse);
        }
    }
    return 0;
}

/* Finds or adds the setting. `attribute` is taken over. */
static struct setting *setting_for(struct map *settings, const char *key,
                                   const struct submit_command *command, char *attribute)
{
    struct setting *setting = map_get(settings, key);

    if (setting == NULL) {
        setting = NEW(struct setting);
        map_put(settings, key, setting);
    }
    free(setting->attribute);
    setting->attribute = attribute;
    setting->command = command;
    return setting;
}

int settings_start(struct settings *settings, struct draft *draft, struct error *error)
{
    const char *site_commands = classad_string(draft->grant, "ExtendedSubmitCommands", NULL);

    settings->site_commands.ignores_case = true;
    for (const struct submit_command *row = submit_commands; row->name != NULL; row++) {
        if (row->knob != NULL) {
            setting_for(&draft->commands, row->name, row, command_attribute(row, row->name));
        }
    }
    return site_commands != NULL ? read_site_commands(settings, site_commands, error) : 0;
}

static const struct submit_command *find_command(const struct settings *settings, const char *name,
                                                 enum spelling *spelling)
{
    const struct submit_command *own = command_named(name, spelling);
    const bool is_exact = own != NULL && strchr(own->name, '*') == NULL;
    const struct submit_command *site =
        map_get(&settings->site_commands, is_exact ? own->name : name);

    return site != NULL && (!is_exact || site->parse == parse_forbidden) ? site : own;
}

static void refuse_attribute_name(struct draft *draft, const struct macro *macro)
{
    const struct setting blamed = { .name = macro->name,
                                    .text = macro->value,
                                    .origin = macro->origin };

    draft_refuse(draft, &blamed,
                 "no attribute can have this name; use letters, digits and _, with no digit first");
}

static void add_custom(struct draft *draft, const struct macro *macro, const char *attribute)
{
    enum spelling spelling;
    const struct submit_command *row = command_named(attribute, &spelling);

    if (!is_attribute_name(attribute)) {
        refuse_attribute_name(draft, macro);
        return;
    }
    if (draft->request->batch_name != NULL && text_equal_nocase(attribute, "JobBatchName")) {
        (void)macro_find(draft->macros, macro->name);
        return;
    }

    struct setting *setting =
        setting_for(&draft->customs, attribute, &custom_attribute, xstrdup(attribute));

    setting->spellings[SPELLING_NAME] = macro;
    if (row != NULL && row->attribute != NULL && text_equal_nocase(row->attribute, attribute)) {
        setting->stands_for = row;
    }
}

static void add_command(const struct settings *settings, struct draft *draft,
                        const struct macro *macro)
{
    enum spelling spelling = SPELLING_NAME;
    const struct submit_command *row = find_command(settings, macro->name, &spelling);

    if (row == NULL) {
        return;
    }

    const char *key = strchr(row->name, '*') != NULL ? macro->name : row->name;
    struct setting *setting =
        setting_for(&draft->commands, key, row, command_attribute(row, macro->name));

    setting->spellings[spelling] = macro;
    if (setting->attribute != NULL && !is_attribute_name(setting->attribute)) {
        refuse_attribute_name(draft, macro);
    }
}

static void add_new_macros(struct settings *settings, struct draft *draft)
{
    const struct map_entry *entry = settings->last_seen != NULL
                                        ? map_next(settings->last_seen)
                                        : macro_table_entries(draft->macros)->first;

    for (; entry != NULL; entry = map_next(entry)) {
        const struct macro *macro = map_value(entry);
        const char *attribute = text_after_nocase(macro->name, "MY.");

        if (attribute != NULL) {
            add_custom(draft, macro, attribute);
        } else {
            add_command(settings, draft, macro);
        }
        settings->last_seen = entry;
    }
}

/* The spelling that counts, unless its value is empty. NULL for a default of the configuration. */
static const struct macro *first_spelling(const struct setting *setting)
{
    for (size_t i = 0; i < SPELLING_COUNT; i++) {
        if (setting->spellings[i] != NULL) {
            return setting->spellings[i];
        }
    }
    return NULL;
}

static void refresh_each(struct draft *draft, const struct map *settings)
{
    MAP_FOREACH(entry, settings) {
        struct setting *setting = map_value(entry);
        const struct macro *macro = first_spelling(setting);

        setting->expanded_at = 0;
        setting->varies = false;
        if (macro != NULL) {
            setting->origin_when_queued = macro->origin;
            advise_on_comment(draft, macro);
        }
    }
}

void settings_refresh(struct settings *settings, struct draft *draft)
{
    add_new_macros(settings, draft);
    refresh_each(draft, &draft->commands);
    refresh_each(draft, &draft->customs);
}

static void warn_of_each_late(struct draft *draft, const struct map *settings)
{
    MAP_FOREACH(entry, settings) {
        const struct setting *setting = map_value(entry);
        const struct macro_origin *queued = &setting->origin_when_queued;
        const struct macro *macro = first_spelling(setting);

        if (macro != NULL && (queued->file == NULL || queued->line != macro->origin.line)) {
            (void)macro_find(draft->macros, macro->name);
            draft_warn_at(draft, &macro->origin, macro->name,
                          "%s comes after the last queue statement, so no job gets it; move it up",
                          macro->name);
        }
    }
}

void settings_warn_of_late(struct settings *settings, struct draft *draft)
{
    add_new_macros(settings, draft);
    warn_of_each_late(draft, &draft->commands);
    warn_of_each_late(draft, &draft->customs);
}

void settings_suggest(const struct settings *settings, struct suggestion *suggestion)
{
    command_suggest(suggestion);
    MAP_FOREACH(entry, &settings->site_commands) {
        suggestion_offer(suggestion, map_key(entry));
    }
}

void settings_release(struct settings *settings)
{
    MAP_FOREACH(entry, &settings->site_commands) {
        free(map_value(entry));
    }
    map_release(&settings->site_commands);
}
