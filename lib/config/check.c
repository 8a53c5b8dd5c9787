/* check.c - finds bad values, misspelt knobs, and HTCondor's knobs that Kuntur does not act on. */
#include <string.h>

#include "lib/base/text.h"
#include "lib/classad/references.h"
#include "lib/config/access_entry.h"
#include "lib/config/internal.h"
#include "lib/config/log_limit.h"
#include "lib/macro/expand.h"

#define COMMENT_REMEDY "a comment needs a line of its own"

struct check {
    struct config *config;
    config_report_fn *report;
    void *context;
    size_t errors;
    struct strings known_names; /* HTCondor's, and the detected ones */
    struct map foreign;         /* HTCondor's names that are no patterns */
    struct strings foreign_patterns;
    struct map published;              /* the macros that STARTD_ATTRS and SUBMIT_ATTRS name */
    struct map said[CONFIG_ERROR + 1]; /* by severity */
};

/* Many macros can fail for one cause, which is reported once. */
static void tell(enum config_severity severity, const char *message, void *context)
{
    struct check *check = context;

    if (map_get(&check->said[CONFIG_ERROR], message) == NULL &&
        map_put(&check->said[severity], message, check) == NULL) {
        check->errors += severity == CONFIG_ERROR;
        check->report(severity, message, check->context);
    }
}

PRINTF_LIKE(4, 5)
static void tell_of(struct check *check, enum config_severity severity, const struct macro *macro,
                    const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    AUTO_FREE char *text = xvasprintf(format, arguments);
    va_end(arguments);

    AUTO_FREE char *place = macro_origin_text(&macro->origin);
    AUTO_FREE char *message = xasprintf("%s: %s", place, text);

    tell(severity, message, check);
}

/* Any way of writing a truth stands for true or false. */
static bool is_one_of(const char *choices, const char *text)
{
    AUTO_STRINGS words = { 0 };
    bool truth = false;
    bool other = false;
    const bool is_truth = macro_to_boolean(text, &truth);

    text_split(choices, LIST_SEPARATORS, &words);
    ARRAY_FOREACH(word, &words) {
        if (text_equal_nocase(*word, text) ||
            (is_truth && macro_to_boolean(*word, &other) && other == truth)) {
            return true;
        }
    }
    return false;
}

static const char *without_prefixes(const char *name)
{
    const char *dot = strrchr(name, '.');

    return dot ? dot + 1 : name;
}

/* An error keeps the daemons from starting, so it has to be certain. What another daemon's macro
 * expands to is not: it may refer to further ones that only that daemon sees. */
static enum config_severity severity_of_bad_value(const struct check *check,
                                                  const struct macro *macro)
{
    const char *name = without_prefixes(macro->name);
    const bool is_certain = name == macro->name || strchr(macro->value, '$') == NULL ||
                            macro_peek(check->config->macros, name) == macro;

    return is_certain && knob_find(name) != NULL ? CONFIG_ERROR : CONFIG_WARNING;
}

static void check_items(struct check *check, const struct macro *macro, const struct knob *knob,
                        const char *text)
{
    AUTO_STRINGS items = { 0 };
    AUTO_BUFFER lacking = { 0 };

    text_split(text, LIST_SEPARATORS, &items);
    ARRAY_FOREACH(item, &items) {
        if (!is_one_of(knob->items, *item)) {
            buffer_printf(&lacking, "%s, ", *item);
        }
    }
    if (lacking.length > 0) {
        tell_of(check, CONFIG_WARNING, macro, "%s names %swhich Kuntur does not have and skips",
                macro->name, buffer_text(&lacking));
    }
}

/* Such a policy would never hold, and nothing would say why. `expr` may be NULL. */
static void check_calls(struct check *check, const struct macro *macro, const struct expr *expr)
{
    const char *function = expr ? references_unknown_function(expr) : NULL;

    if (function != NULL) {
        tell_of(check, CONFIG_WARNING, macro, "%s calls %s, which is no function and gives error",
                macro->name, function);
    }
}

static void check_value(struct check *check, const struct macro *macro, const struct knob *knob,
                        const char *text)
{
    const enum knob_type type = knob->type;
    struct error error;
    struct value value;
    int status = 0;

    if (type == KNOB_EXPRESSION) {
        AUTO(expr) *expr = expr_parse(text, SYNTAX_OLD, &error);

        status = expr ? 0 : error_prefix(&error, "it has to be a ClassAd expression");
        check_calls(check, macro, expr);
    } else if (type == KNOB_BOOLEAN || type == KNOB_INTEGER || type == KNOB_REAL) {
        status = knob_read(knob, text, &value, &error);
    } else if (type == KNOB_LOG_LIMIT) {
        status = log_limit_parse(text, &(struct log_limit){ 0 }, &error);
    } else if (knob->choices != NULL && !is_one_of(knob->choices, text)) {
        status = error_set(&error, "it has to be one of %s", knob->choices);
    }
    if (status < 0) {
        tell_of(check, severity_of_bad_value(check, macro), macro, "%s is \"%.200s\", but %s%s",
                macro->name, text, error.message,
                macro_seeming_comment(macro) ? "; " COMMENT_REMEDY : "");
    } else if (knob->items != NULL) {
        check_items(check, macro, knob, text);
    }
}

/* Only a warning: the pool works without that attribute, as HTCondor's does. */
static void check_published(struct check *check, const struct macro *macro, const char *text)
{
    struct error error;
    AUTO(expr) *expr = expr_parse(text, SYNTAX_OLD, &error);

    check_calls(check, macro, expr);
    if (expr == NULL) {
        tell_of(check, CONFIG_WARNING, macro,
                "%s cannot go into an ad, since it is no ClassAd expression (a string needs double "
                "quotes): %s",
                macro->name, error.message);
    }
}

static bool is_harmless(const struct foreign_knob *foreign, const char *text)
{
    bool given = false;
    bool harmless = false;

    if (foreign == NULL || foreign->harmless_value == NULL) {
        return false;
    }
    if (macro_to_boolean(foreign->harmless_value, &harmless)) {
        return macro_to_boolean(text, &given) ? given == harmless
                                              : text_equal(text, harmless ? "1" : "0");
    }
    return text_equal(text, foreign->harmless_value);
}

/* A pattern that starts with <name>, such as <name>_LIMIT, fits many of a site's own macros. It
 * counts only for one that nothing refers to. */
static bool is_foreign(struct check *check, const char *name, bool is_used)
{
    ARRAY_FOREACH(pattern, &check->foreign_patterns) {
        if (!(is_used && text_after(*pattern, "<name>")) && knob_pattern_fits(*pattern, name)) {
            return true;
        }
    }
    return map_get(&check->foreign, name) != NULL;
}

static bool is_published(const struct check *check, const char *name)
{
    const char *slot = text_after_nocase(name, "SLOT");
    const char *rest = slot ? text_after(slot + strspn(slot, "0123456789"), "_") : NULL;

    return map_get(&check->published, name) || (rest && map_get(&check->published, rest));
}

/* A type is used only through its count, which is easily forgotten. */
static void check_slot_type(struct check *check, const struct macro *macro)
{
    if (!knob_pattern_fits("SLOT_TYPE_<n>", macro->name)) {
        return;
    }

    const char *number = macro->name + strlen("SLOT_TYPE_");
    AUTO_FREE char *count = xasprintf("NUM_SLOTS_TYPE_%s", number);
    int64_t type = 0;

    if (!text_to_integer(number, 1, SLOT_TYPE_LIMIT, &type)) {
        tell_of(check, CONFIG_WARNING, macro, "%s makes no slots; number the types from 1 to %d",
                macro->name, SLOT_TYPE_LIMIT);
    } else if (config_raw(check->config, count) == NULL) {
        tell_of(check, CONFIG_WARNING, macro, "%s makes no slots until %s is set", macro->name,
                count);
    }
}

static void check_access_list(struct check *check, const struct macro *macro, const char *name,
                              const char *text)
{
    const bool is_allow = knob_pattern_fits("ALLOW_<level>", name);
    AUTO_STRINGS entries = { 0 };

    if (is_allow || knob_pattern_fits("DENY_<level>", name)) {
        text_split(text, LIST_SEPARATORS, &entries);
    }
    ARRAY_FOREACH(entry, &entries) {
        AUTO_FREE char *advice = is_allow ? access_entry_advice(*entry) : NULL;

        if (advice != NULL) {
            tell_of(check, CONFIG_WARNING, macro, "%s has %s: %s", macro->name, *entry, advice);
        }

        const char *host = access_entry_split(*entry).host;

        if (!is_allow && !text_equal(host, "*")) {
            tell_of(check, CONFIG_ERROR, macro,
                    "%s names the host %s, but Kuntur knows a peer by its identity alone; write "
                    "USER@DOMAIN, or DENY_DAEMON = condor@HOST for an execute host, or use a "
                    "firewall",
                    macro->name, host);
        }
    }
}

static void check_manager_count(struct check *check, const struct macro *macro, const char *name,
                                const char *text)
{
    if (text_equal_nocase(name, "COLLECTOR_HOST") && strpbrk(text, LIST_SEPARATORS) != NULL) {
        tell_of(check, CONFIG_WARNING, macro,
                "%s is a list, and no pool starts with more than one central manager", macro->name);
    }
}

/* Returns false if `name`, the macro's own or what follows one of its prefixes, means nothing. */
static bool check_as(struct check *check, const struct macro *macro, const char *name,
                     const char *text)
{
    const struct knob *knob = knob_find(name);
    const struct foreign_knob *foreign = foreign_knob_find(name);

    if (knob != NULL) {
        check_value(check, macro, knob, text);
        check_slot_type(check, macro);
        check_manager_count(check, macro, name, text);
        check_access_list(check, macro, name, text);
    } else if (detected_is_fixed(name)) {
        tell_of(check, CONFIG_WARNING, macro, "%s is detected, and setting it changes nothing%s",
                name, strcasestr(name, "HOSTNAME") ? "; set NETWORK_HOSTNAME" : "");
    } else if (is_harmless(foreign, text) || stock_macro_value(name) != NULL) {
        return true;
    } else if (foreign != NULL && foreign->replacement != NULL) {
        tell_of(check, foreign->restricts_access ? CONFIG_ERROR : CONFIG_WARNING, macro,
                "%s %s; %s", macro->name,
                foreign->restricts_access ? "restricts access, and Kuntur cannot enforce it"
                                          : "lets nobody in",
                foreign->replacement);
    } else if (foreign != NULL && foreign->restricts_access) {
        tell_of(check, CONFIG_ERROR, macro,
                "%s restricts access, and Kuntur cannot enforce it; remove it only if the pool is "
                "safe without it",
                macro->name);
    } else if (is_published(check, name)) {
        check_published(check, macro, text);
    } else if (foreign != NULL || is_foreign(check, name, macro->is_used)) {
        tell_of(check, CONFIG_WARNING, macro, "Kuntur does not act on %s", macro->name);
    } else if (!macro->is_used && knob_pattern_fits("<name>_LIMIT", name)) {
        check_value(check, macro, knob_find("CONCURRENCY_LIMIT_DEFAULT"), text);
    } else {
        return false;
    }
    return true;
}

/* Adds the names that a pattern stands for, as far as they can be told: <n> takes the number that
 * `name` has, and <level> each level. */
static void add_spellings(const char *pattern, const char *name, struct strings *spellings)
{
    const char *open = strchr(pattern, '<');
    const char *digits = name + strcspn(name, "0123456789");
    AUTO_FREE char *number = xstrndup(digits, strspn(digits, "0123456789"));
    const char *const numbers[] = { number, NULL };

    if (open == NULL) {
        strings_add(spellings, pattern);
        return;
    }

    const char *const *words = text_after(open, "<level>")          ? knob_levels
                               : text_after(open, "<n>") && *number ? numbers
                                                                    : numbers + 1;

    for (; *words != NULL; words++) {
        ARRAY_PUSH(spellings, xasprintf("%.*s%s%s", (int)(open - pattern), pattern, *words,
                                        strchr(open, '>') + 1));
    }
}

static void check_spelling(struct check *check, const struct macro *macro, const char *name)
{
    struct suggestion suggestion = { .word = name };
    AUTO_STRINGS spellings = { 0 };

    for (size_t i = 0; i < knob_count; i++) {
        add_spellings(knob_table[i].name, name, &spellings);
    }
    ARRAY_FOREACH(spelling, &spellings) {
        suggestion_offer(&suggestion, *spelling);
    }
    ARRAY_FOREACH(known, &check->known_names) {
        suggestion_offer(&suggestion, *known);
    }
    if (suggestion.best != NULL && suggestion.distance > 0) {
        tell_of(check, CONFIG_WARNING, macro,
                "%s is not a knob, and nothing refers to it; did you mean %s?", macro->name,
                suggestion.best);
    }
}

static void check_macro(struct check *check, const struct macro *macro, const char *text)
{
    const char *name = macro->name;

    while (!check_as(check, macro, name, text)) {
        const char *dot = strchr(name, '.');

        if (dot == NULL) {
            const struct macro *plain = map_get(macro_table_entries(check->config->macros), name);

            /* Another daemon reads SCHEDD.X where this one reads X. */
            if (!macro->is_used && !(plain && plain->is_used)) {
                check_spelling(check, macro, name);
            }
            return;
        }
        name = dot + 1;
    }
}

static void note_published(struct check *check, const char *list)
{
    AUTO_STRINGS names = { 0 };

    text_split(list, LIST_SEPARATORS "+", &names);
    ARRAY_FOREACH(name, &names) {
        map_put(&check->published, *name, check);
    }
}

/* The lines of a transform or a submit template are expanded later, with a job's own macros. */
static bool is_expanded_later(const char *name)
{
    return strcasestr(name, "SUBMIT_TEMPLATE_") || strcasestr(name, "_TRANSFORM_") ||
           strcasestr(name, "JOB_ROUTER_");
}

static int expand(struct check *check, const struct macro *macro, struct buffer *text,
                  struct error *error)
{
    if (is_expanded_later(macro->name)) {
        buffer_add_text(text, macro->value);
        return 0;
    }
    return macro_expand(check->config->macros, macro->value, &macro->origin, text, NULL, error);
}

/* Expanding marks all that the macro refers to as used. */
static void note_references(struct check *check, const struct macro *macro)
{
    AUTO_BUFFER text = { 0 };
    struct error reported_later;

    if (expand(check, macro, &text, &reported_later) == 0 &&
        (strcasestr(macro->name, "STARTD_ATTRS") || strcasestr(macro->name, "SUBMIT_ATTRS") ||
         strcasestr(macro->name, "SUBMIT_EXPRS"))) {
        note_published(check, buffer_text(&text));
    }
}

/* For such a knob, counting as not set would let people in. */
static bool restricts_access(const struct macro *macro)
{
    const char *name = without_prefixes(macro->name);
    const struct foreign_knob *foreign = foreign_knob_find(name);

    return knob_pattern_fits("ALLOW_<level>", name) || knob_pattern_fits("DENY_<level>", name) ||
           (foreign != NULL && foreign->restricts_access);
}

static void check_definition(struct check *check, const struct macro *macro)
{
    AUTO_BUFFER expanded = { 0 };
    struct error error;

    if (expand(check, macro, &expanded, &error) < 0) {
        tell(restricts_access(macro) ? CONFIG_ERROR : severity_of_bad_value(check, macro),
             error.message, check);
        return;
    }

    AUTO_FREE char *whole = buffer_take(&expanded);
    const char *text = text_trim(whole);
    const char *comment = macro_seeming_comment(macro);
    const size_t errors_before = check->errors;

    /* An empty value asks for nothing. */
    if (*text != '\0') {
        check_macro(check, macro, text);
    }
    if (comment != NULL && check->errors == errors_before) {
        tell_of(check, CONFIG_WARNING, macro,
                "\"%.40s\" is part of the value of %s; " COMMENT_REMEDY, comment, macro->name);
    }
}

static void learn_names(struct check *check)
{
    foreign_knob_names(&check->known_names);
    ARRAY_FOREACH(name, &check->known_names) {
        if (strchr(*name, '<') != NULL) {
            strings_add(&check->foreign_patterns, *name);
        } else {
            map_put(&check->foreign, *name, check);
        }
    }
    detected_names(&check->known_names);
}

size_t config_check(struct config *config, config_report_fn *report, void *context)
{
    const struct map *macros = macro_table_entries(config->macros);
    struct check check = { .config = config,
                           .report = report,
                           .context = context,
                           .foreign.ignores_case = true,
                           .published.ignores_case = true };

    learn_names(&check);
    ARRAY_FOREACH(warning, &config->warnings) {
        tell(CONFIG_WARNING, *warning, &check);
    }
    MAP_FOREACH(entry, macros) {
        note_references(&check, map_value(entry));
    }
    MAP_FOREACH(entry, macros) {
        check_definition(&check, map_value(entry));
    }
    check_groups(config, tell, &check);
    strings_release(&check.known_names);
    strings_release(&check.foreign_patterns);
    map_release(&check.foreign);
    map_release(&check.published);
    map_release(&check.said[CONFIG_WARNING]);
    map_release(&check.said[CONFIG_ERROR]);
    return check.errors;
}
