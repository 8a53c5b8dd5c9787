/* step_environment.c - a job's environment: what getenv copies, overridden by what is spelt out. */
#include <ctype.h>
#include <fnmatch.h>
#include <string.h>
#include <unistd.h>

#include "lib/base/words.h"
#include "lib/job/arguments.h"
#include "lib/job/environment.h"
#include "lib/job/substitution.h"
#include "lib/submit/steps.h"
#include "lib/submit/values.h"

/* With no pattern that admits, everything is admitted that no ! pattern rejects. */
static bool is_wanted(const struct strings *patterns, const char *name)
{
    bool has_admitting = false;
    bool is_admitted = false;

    ARRAY_FOREACH(pattern, patterns) {
        const bool rejects = **pattern == '!';
        const bool matches = fnmatch(*pattern + rejects, name, FNM_CASEFOLD) == 0;

        if (rejects && matches) {
            return false;
        }
        has_admitting |= !rejects;
        is_admitted |= matches;
    }
    return is_admitted || !has_admitting;
}

/* Any word but a truth is a pattern, so a misspelt `true` would copy nothing. */
static void check_for_misspelt_truth(struct draft *draft, const struct setting *setting)
{
    struct suggestion suggestion = { .word = setting->text };

    suggestion_offer(&suggestion, "true");
    if (suggestion.best != NULL && getenv(setting->text) == NULL) {
        draft_warn(
            draft, setting,
            "this copies only a variable of that name, and you have none; did you mean true?");
    }
}

static void copy_variables(struct draft *draft, const struct setting *setting,
                           struct strings *entries)
{
    AUTO_STRINGS patterns = { 0 };

    if (setting == NULL || word_is_among(setting->text, FALSE_WORDS)) {
        return;
    }
    if (!word_is_among(setting->text, TRUE_WORDS " *")) {
        text_split(setting->text, LIST_SEPARATORS ";\"", &patterns);
        check_for_misspelt_truth(draft, setting);
    } else if (!draft->site.allows_getenv) {
        draft_refuse(draft, setting,
                     "this site forbids copying every variable (SUBMIT_ALLOW_GETENV); name those "
                     "that the job needs, as in getenv = PATH, HOME");
    }
    for (char **entry = environ; *entry != NULL; entry++) {
        AUTO_FREE char *name = xstrndup(*entry, strcspn(*entry, "="));

        /* An ad in its long form has no way to hold a newline. */
        if (*name != '\0' && strchr(*entry, '=') != NULL && strchr(*entry, '\n') == NULL &&
            is_wanted(&patterns, name)) {
            ARRAY_PUSH(entries, substitution_escape(*entry));
        }
    }
}

/* True for "A=1 B=2", which in the plain syntax is one variable. */
static bool looks_blank_separated(const char *text)
{
    for (const char *equals = strchr(text, '='); equals != NULL; equals = strchr(equals + 1, '=')) {
        const char *name = equals;

        while (name > text && (isalnum((unsigned char)name[-1]) || name[-1] == '_')) {
            name--;
        }

        const char *before = name;

        while (before > text && isblank((unsigned char)before[-1])) {
            before--;
        }
        if (name < equals && before < name && before > text && before[-1] != ';') {
            return true;
        }
    }
    return false;
}

static void add_variables(struct draft *draft, const struct setting *setting,
                          struct strings *entries)
{
    struct error error;

    if (setting == NULL) {
        return;
    }
    if (curly_quote_length(setting->text) > 0) {
        draft_refuse(draft, setting, "these quotes are curly; type straight ones");
    } else if (environment_from_submit(setting->text, entries, &error) < 0) {
        draft_refuse(draft, setting, "%s", error.message);
    } else if (!arguments_are_quoted(setting->text) && looks_blank_separated(setting->text)) {
        draft_warn(draft, setting,
                   "without double quotes, only a semicolon separates variables, so a blank and "
                   "all after it belong to the value before; write environment = \"A=1 B=2\"");
    }
}

void step_environment(struct draft *draft)
{
    AUTO_STRINGS entries = { 0 };
    AUTO_BUFFER text = { 0 };

    copy_variables(draft, draft_setting(draft, "getenv"), &entries);
    add_variables(draft, draft_setting(draft, "environment"), &entries);
    ARRAY_FOREACH(entry, &entries) {
        words_add(&text, *entry);
    }
    if (entries.count > 0 || draft_lookup(draft, "Env") == NULL) {
        draft_set_string(draft, "Environment", buffer_text(&text));
    }
}
