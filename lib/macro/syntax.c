/* syntax.c - finds the brackets, commas and words in a line. */
#include <ctype.h>
#include <string.h>

#include "lib/base/text.h"
#include "lib/macro/internal.h"

size_t macro_name_length(const char *text)
{
    size_t length = 0;

    while (isalnum((unsigned char)text[length]) || text[length] == '_' || text[length] == '.') {
        length++;
    }
    return length;
}

const char *macro_seeming_comment(const struct macro *macro)
{
    const char *value = macro->value;
    bool is_quoted = false;

    if (strchr(value, '\n') != NULL) {
        return NULL;
    }
    for (const char *at = value; *at != '\0'; at++) {
        if (*at == '\\' && at[1] == '"') {
            at++;
        } else if (*at == '"') {
            is_quoted = !is_quoted;
        } else if (*at == '#' && !is_quoted && (at == value || isblank((unsigned char)at[-1]))) {
            return at;
        }
    }
    return NULL;
}

bool macro_to_boolean(const char *text, bool *boolean)
{
    static const char *const words[][2] = { { "false", "true" }, { "no", "yes" }, { "f", "t" } };

    for (size_t i = 0; i < COUNT_OF(words); i++) {
        if (text_equal_nocase(text, words[i][false]) || text_equal_nocase(text, words[i][true])) {
            *boolean = text_equal_nocase(text, words[i][true]);
            return true;
        }
    }
    return false;
}

const char *closing_parenthesis(const char *open, const char *end)
{
    size_t depth = 0;

    for (const char *at = open; at < end; at++) {
        if (*at == '(') {
            depth++;
        } else if (*at == ')' && --depth == 0) {
            return at;
        }
    }
    return NULL;
}

const char *find_outside_brackets(const char *text, char wanted)
{
    size_t depth = 0;
    bool is_quoted = false;

    for (; *text != '\0'; text++) {
        if (*text == '"') {
            is_quoted = !is_quoted;
        } else if (is_quoted) {
            text += text[0] == '\\' && text[1] == '"';
        } else if (*text == wanted && depth == 0) {
            break;
        } else if (strchr("([{", *text) != NULL) {
            depth++;
        } else if (strchr(")]}", *text) != NULL && depth > 0) {
            depth--;
        }
    }
    return text;
}

void split_arguments(const char *text, struct strings *arguments)
{
    for (bool has_more = *skip_blanks(text) != '\0'; has_more;) {
        const char *end = find_outside_brackets(text, ',');
        AUTO_FREE char *argument = xstrndup(text, end - text);

        strings_add(arguments, text_trim(argument));
        has_more = *end == ',';
        text = end + 1;
    }
}

const char *after_word(const char *text, const char *word)
{
    const char *rest = text_after_nocase(text, word);

    return rest && macro_name_length(rest) == 0 ? skip_blanks(rest) : NULL;
}

const char *skip_blanks(const char *text)
{
    while (isspace((unsigned char)*text)) {
        text++;
    }
    return text;
}
