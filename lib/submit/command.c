#include "lib/submit/command.h"

#include <fnmatch.h>
#include <string.h>

bool word_is_among(const char *word, const char *words)
{
    const size_t length = strlen(word);

    while (words != NULL && *words != '\0') {
        const size_t span = strcspn(words, " ");

        if (span == length && strncasecmp(word, words, length) == 0) {
            return true;
        }
        words += span + (words[span] == ' ');
    }
    return false;
}

static bool is_pattern(const struct submit_command *command)
{
    return strchr(command->name, '*') != NULL;
}

static enum spelling spelling_of(const struct submit_command *command, const char *name)
{
    if (is_pattern(command)) {
        return fnmatch(command->name, name, FNM_CASEFOLD) == 0 ? SPELLING_NAME : SPELLING_COUNT;
    }
    if (text_equal_nocase(name, command->name)) {
        return SPELLING_NAME;
    }
    if (command->attribute != NULL && text_equal_nocase(name, command->attribute)) {
        return SPELLING_ATTRIBUTE;
    }
    return word_is_among(name, command->aliases) ? SPELLING_ALIAS : SPELLING_COUNT;
}

const struct submit_command *command_named(const char *name, enum spelling *spelling)
{
    for (const struct submit_command *row = submit_commands; row->name != NULL; row++) {
        const enum spelling found = spelling_of(row, name);

        if (found != SPELLING_COUNT) {
            *spelling = found;
            return row;
        }
    }
    return NULL;
}

char *command_attribute(const struct submit_command *command, const char *name)
{
    const char *pattern = command->attribute;
    const char *star = pattern != NULL ? strchr(pattern, '*') : NULL;

    if (star == NULL) {
        return pattern != NULL ? xstrdup(pattern) : NULL;
    }

    const size_t filling = strlen(name) + 1 - strlen(command->name);

    return xasprintf("%.*s%.*s%s", (int)(star - pattern), pattern, (int)filling,
                     name + strcspn(command->name, "*"), star + 1);
}

void command_suggest(struct suggestion *suggestion)
{
    for (const struct submit_command *row = submit_commands; row->name != NULL; row++) {
        if (!is_pattern(row)) {
            suggestion_offer(suggestion, row->name);
        }
    }
}
