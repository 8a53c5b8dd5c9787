#include "lib/job/arguments.h"

#include <string.h>

#include "lib/base/text.h"
#include "lib/base/words.h"
#include "lib/classad/evaluate.h"

/* Adds what stands between the quote at `text` and its partner, with a doubled quote read as one.
 * Returns what follows, or NULL if there is no partner. */
static const char *read_quoted(const char *text, struct buffer *out)
{
    const char quote = *text;

    for (;;) {
        const char *end = strchr(++text, quote);

        if (end == NULL) {
            return NULL;
        }
        buffer_add(out, text, (size_t)(end - text));
        text = end + 1;
        if (*text != quote) {
            return text;
        }
        buffer_add_char(out, quote);
    }
}

int arguments_split(const char *text, struct strings *words, struct error *error)
{
    const char *open_quote = words_split(text, words);

    if (open_quote != NULL) {
        return error_set(error,
                         "the single quote at %.40s is never closed; close it, or write '''' for a "
                         "single quote that is meant literally",
                         open_quote);
    }
    return 0;
}

bool arguments_are_quoted(const char *value)
{
    return value[strspn(value, WORD_BLANKS)] == '"';
}

static int from_quoted_value(const char *value, struct strings *words, struct error *error)
{
    AUTO_BUFFER inside = { 0 };
    const char *rest = read_quoted(value + strspn(value, WORD_BLANKS), &inside);

    if (rest == NULL) {
        return error_set(error, "the opening double quote is never closed; end the value with \"");
    }
    rest += strspn(rest, WORD_BLANKS);
    if (*rest != '\0') {
        return error_set(error,
                         "%.40s follows the closing double quote; put double quotes around the "
                         "whole value only, single quotes around a word with blanks, and \"\" for "
                         "a double quote that is meant literally",
                         rest);
    }
    return arguments_split(buffer_text(&inside), words, error);
}

static int from_plain_value(const char *value, struct strings *words, struct error *error)
{
    AUTO_BUFFER text = { 0 };

    for (; *value != '\0'; value++) {
        if (*value == '"') {
            return error_set(error,
                             "the double quote at %.40s does not group words here; write the whole "
                             "value as \"one 'two words'\", or \\\" for a double quote that is "
                             "meant literally",
                             value);
        }
        if (value[0] == '\\' && value[1] == '"') {
            value++;
        }
        buffer_add_char(&text, *value);
    }
    text_split(buffer_text(&text), WORD_BLANKS, words);
    return 0;
}

int arguments_from_submit(const char *value, struct strings *words, struct error *error)
{
    return arguments_are_quoted(value) ? from_quoted_value(value, words, error)
                                       : from_plain_value(value, words, error);
}

int arguments_from_ad(const struct classad *job, struct strings *words, struct error *error)
{
    struct value value = classad_evaluate(job, "Arguments", NULL);

    if (value.type == VALUE_STRING) {
        return arguments_split(value.string, words, error) < 0
                   ? error_prefix(error, "cannot read the job's Arguments")
                   : 0;
    }
    if (value.type == VALUE_UNDEFINED) {
        value = classad_evaluate(job, "Args", NULL);
    }
    if (value.type == VALUE_STRING) {
        text_split(value.string, WORD_BLANKS, words);
    } else if (value.type != VALUE_UNDEFINED) {
        return error_set(error, "the job's Arguments or Args is not a string");
    }
    return 0;
}
