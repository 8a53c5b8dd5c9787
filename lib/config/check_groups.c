/* check_groups.c - finds where GROUP_NAMES and the groups' own knobs do not agree. */
#include <ctype.h>
#include <string.h>

#include "lib/base/text.h"
#include "lib/config/internal.h"

#define PREFIX "NEGOTIATOR."

struct survey {
    struct config *config;
    config_report_fn *report;
    void *context;
    struct map listed;
};

/* The name under which the negotiator finds a knob, whichever program checks. The caller frees
 * it. */
static char *effective_name(const struct survey *survey, const char *stem, const char *group)
{
    AUTO_FREE char *own = xasprintf(PREFIX "%s%s", stem, group);

    return config_text(survey->config, own) ? TAKE(own) : xasprintf("%s%s", stem, group);
}

PRINTF_LIKE(4, 5)
static void tell(const struct survey *survey, enum config_severity severity, const char *knob,
                 const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    AUTO_FREE char *text = xvasprintf(format, arguments);
    va_end(arguments);

    AUTO_FREE char *message =
        xasprintf("%s: %s %s", config_source(survey->config, knob), knob, text);

    survey->report(severity, message, survey->context);
}

/* Words between dots, as the end of a knob's name has to be. */
static bool can_have_knobs(const char *group)
{
    for (const char *letter = group; *letter != '\0'; letter++) {
        const bool is_joint =
            *letter == '.' && letter > group && letter[1] != '\0' && letter[1] != '.';

        if (!is_joint && !isalnum((unsigned char)*letter) && *letter != '_') {
            return false;
        }
    }
    return true;
}

static bool accepts_surplus(const struct survey *survey, const char *group)
{
    AUTO_FREE char *own = effective_name(survey, "GROUP_ACCEPT_SURPLUS_", group);
    AUTO_FREE char *usual = effective_name(survey, "GROUP_ACCEPT_SURPLUS", "");
    const char *text = config_text(survey->config, own) ?: config_text(survey->config, usual);
    struct value truth;
    struct error reported_elsewhere;

    return text != NULL &&
           knob_read(knob_find("GROUP_ACCEPT_SURPLUS"), text, &truth, &reported_elsewhere) == 0 &&
           truth.boolean;
}

static void check_group(const struct survey *survey, const char *list, const char *group)
{
    const char *dot = strrchr(group, '.');
    AUTO_FREE char *parent = dot ? xstrndup(group, dot - group) : NULL;
    AUTO_FREE char *fixed = effective_name(survey, "GROUP_QUOTA_", group);
    AUTO_FREE char *dynamic = effective_name(survey, "GROUP_QUOTA_DYNAMIC_", group);
    const bool is_fixed = config_text(survey->config, fixed) != NULL;
    const bool is_dynamic = config_text(survey->config, dynamic) != NULL;

    if (!can_have_knobs(group)) {
        tell(survey, CONFIG_WARNING, list,
             "has %s, which no knob can name; use letters, digits and _, with dots between groups",
             group);
    } else if (parent != NULL && map_get(&survey->listed, parent) == NULL) {
        tell(survey, CONFIG_ERROR, list, "has %s, but not its parent; add %s", group, parent);
    } else if (is_fixed && is_dynamic) {
        tell(survey, CONFIG_WARNING, dynamic, "is not used, since %s is set; remove one", fixed);
    } else if (!is_fixed && !is_dynamic && !accepts_surplus(survey, group)) {
        tell(survey, CONFIG_WARNING, list,
             "has %s, whose jobs cannot run, since it has no quota and accepts no surplus; set %s",
             group, fixed);
    }
}

static void check_is_listed(const struct survey *survey, const struct macro *macro)
{
    const char *name = text_after_nocase(macro->name, PREFIX) ?: macro->name;
    const struct knob *knob = text_after_nocase(name, "GROUP_") ? knob_find(name) : NULL;
    const char *placeholder = knob ? strstr(knob->name, "<name>") : NULL;
    const char *group = placeholder ? name + (placeholder - knob->name) : NULL;

    if (group != NULL && !macro->is_used && map_get(&survey->listed, group) == NULL &&
        config_text(survey->config, macro->name) != NULL) {
        tell(survey, CONFIG_WARNING, macro->name, "does nothing until GROUP_NAMES has %s", group);
    }
}

void check_groups(struct config *config, config_report_fn *report, void *context)
{
    struct survey survey = { config, report, context, .listed.ignores_case = true };
    AUTO_FREE char *list = effective_name(&survey, "GROUP_NAMES", "");
    AUTO_STRINGS groups = { 0 };

    config_list(config, list, &groups);
    ARRAY_FOREACH(group, &groups) {
        map_put(&survey.listed, *group, *group);
    }
    ARRAY_FOREACH(group, &groups) {
        check_group(&survey, list, *group);
    }
    MAP_FOREACH(entry, macro_table_entries(config->macros)) {
        check_is_listed(&survey, map_value(entry));
    }
    map_release(&survey.listed);
}
