#include "lib/base/options.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "lib/base/text.h"
#include "lib/base/version.h"

static void print_help_row(const char *name, const char *value, const char *help)
{
    AUTO_FREE char *form = xasprintf("-%s %s", name, value ? value : "");
    AUTO_STRINGS lines = { 0 };

    text_split(help, "\n", &lines);
    ARRAY_FOREACH(line, &lines) {
        printf("  %-27s %s\n", line == lines.items ? form : "", *line);
    }
}

static void print_help(const struct command_line *line)
{
    printf("Usage: %s %s\n%s\n\n", program_invocation_short_name, line->usage, line->summary);
    for (const struct option_group *group = line->groups; group->rows != NULL; group++) {
        for (const struct option_row *row = group->rows; row->name != NULL; row++) {
            if (row->help != NULL) {
                AUTO_FREE char *names =
                    row->alias ? xasprintf("%s, -%s", row->name, row->alias) : xstrdup(row->name);

                print_help_row(names, row->value, row->help);
            }
        }
    }
    print_help_row("help", NULL, "print this and exit");
    print_help_row("version", NULL, "print the version and exit");
}

static bool selects(const struct command_line *line, const char *word, const struct option_row *row)
{
    __typeof__(text_equal) *equal = line->ignores_case ? text_equal_nocase : text_equal;

    if (equal(word, row->name) || (row->alias && equal(word, row->alias))) {
        return true;
    }
    return row->shortest > 0 && strlen(word) >= (size_t)row->shortest &&
           (line->ignores_case ? text_after_nocase : text_after)(row->name, word) != NULL;
}

/* Fills in the row and target for an option's name. */
static int look_up(const struct command_line *line, const char *name, struct option_use *use,
                   struct error *error)
{
    struct suggestion suggestion = { .word = name };

    for (const struct option_group *group = line->groups; group->rows != NULL; group++) {
        for (const struct option_row *row = group->rows; row->name != NULL; row++) {
            if (selects(line, name, row)) {
                use->row = row;
                use->target = group->settings ? (char *)group->settings + row->field : NULL;
                return 0;
            }
            suggestion_offer(&suggestion, row->name);
        }
    }
    if (*name != '\0' && text_after("help", name)) {
        print_help(line);
        exit(EXIT_SUCCESS);
    }
    if (*name != '\0' && text_after("version", name)) {
        puts(CONDOR_VERSION);
        exit(EXIT_SUCCESS);
    }
    if (suggestion.best != NULL) {
        return error_set(error, "there is no option -%s; did you mean -%s?", name, suggestion.best);
    }
    return error_set(error, "there is no option -%s; -help lists them", name);
}

static int apply_option(const struct command_line *line, const char *word, struct option_use *use,
                        struct error *error)
{
    const char *start = word + (word[1] == '-' ? 2 : 1);
    const char *colon = strchrnul(start, ':');
    AUTO_FREE char *name = xstrndup(start, colon - start);

    if (look_up(line, name, use, error) < 0) {
        return -1;
    }
    if (*colon == ':') {
        if (!use->row->has_modifiers) {
            return error_set(error, "-%s takes nothing after a colon", use->row->name);
        }
        use->modifiers = colon + 1;
    }
    if (use->row->value != NULL) {
        if (*use->rest == NULL) {
            return error_set(error, "-%s has to be followed by %s", use->row->name,
                             use->row->value);
        }
        use->value = *use->rest++;
    }
    return use->row->apply(use, error);
}

int options_parse(const struct command_line *line, char **argv, struct error *error)
{
    for (char **rest = *argv ? argv + 1 : argv; *rest != NULL;) {
        const char *word = *rest;
        struct option_use use = { .modifiers = "", .rest = rest + 1 };
        int status = 0;

        if (word[0] == '-' && word[1] != '\0') {
            status = apply_option(line, word, &use, error);
        } else if (line->operand != NULL) {
            use.target = line->groups->settings;
            use.value = word;
            status = line->operand(&use, error);
        } else {
            status = error_set(error, "\"%s\" is not an option; -help lists them", word);
        }
        if (status < 0) {
            return -1;
        }
        rest = use.rest;
    }
    return 0;
}

int option_set_flag(struct option_use *use, struct error *error)
{
    (void)error;
    *(bool *)use->target = true;
    return 0;
}

int option_set_text(struct option_use *use, struct error *error)
{
    (void)error;
    *(const char **)use->target = use->value;
    return 0;
}

int option_set_count(struct option_use *use, struct error *error)
{
    if (!text_to_integer(use->value, 0, INT64_MAX, use->target)) {
        return error_set(error, "-%s needs a whole number of 0 or more, not \"%s\"", use->row->name,
                         use->value);
    }
    return 0;
}

int option_refuse(struct option_use *use, struct error *error)
{
    return error_set(error, "Kuntur does not have HTCondor's option -%s", use->row->name);
}
