/* use.c - `use CATEGORY : NAME(ARGUMENT, ...) NAME...`.
 *
 * Before a template's lines are read, these are replaced in them: $(1) by the first argument and so
 * on, $(0) by all, $(1:text) by the text if that argument is empty, $(1?) by whether it is not,
 * $(2+) by the second and all later ones, and $(0#) by their number. */
#include <ctype.h>
#include <string.h>

#include "lib/base/text.h"
#include "lib/macro/internal.h"
#include "lib/macro/lines.h"

/* Adds the argument of that number, with those after it if `has_rest`. */
static void add_arguments(const struct strings *arguments, size_t number, bool has_rest,
                          struct buffer *out)
{
    const size_t first = number > 0 ? number - 1 : 0;
    const size_t end = number == 0 || has_rest ? arguments->count : number;

    for (size_t i = first; i < end && i < arguments->count; i++) {
        buffer_printf(out, "%s%s", i > first ? "," : "", arguments->items[i]);
    }
}

/* Adds what the parameter whose digit is at `digit` stands for, and returns where to go on from.
 * `*skipped` is set to a ")" that is then to be left out. Returns NULL if it is no parameter. */
static const char *add_parameter(const char *digit, const char *end,
                                 const struct strings *arguments, struct buffer *out,
                                 const char **skipped)
{
    const bool has_mark = digit[1] != '\0' && strchr("?#+", digit[1]) != NULL;
    const char *after = digit + 1 + has_mark;
    const char *close = *after == ':' ? closing_parenthesis(digit - 1, end) : after;
    const size_t start = out->length;

    if (close == NULL || *close != ')') {
        return NULL;
    }
    add_arguments(arguments, *digit - '0', digit[1] == '+', out);

    const bool is_given = out->length > start;

    if (digit[1] == '?' || digit[1] == '#') {
        buffer_truncate(out, start);
        buffer_printf(out, "%zu", digit[1] == '?' ? is_given : arguments->count);
    } else if (!is_given && close > after) {
        *skipped = close;
        return after + 1;
    }
    return close + 1;
}

static int fill_in(const char *text, const struct strings *arguments, struct buffer *out,
                   struct error *error)
{
    const char *end = text + strlen(text);
    ARRAY(const char *) closers = { 0 }; /* of the defaults that are being copied */

    while (text < end && out->length <= MACRO_VALUE_LIMIT) {
        const char *skipped = NULL;
        const char *next = text_after(text, "$(") && isdigit((unsigned char)text[2])
                               ? add_parameter(text + 2, end, arguments, out, &skipped)
                               : NULL;

        if (skipped != NULL) {
            ARRAY_PUSH(&closers, skipped);
        } else if (closers.count > 0 && closers.items[closers.count - 1] == text) {
            closers.count--;
        } else if (next == NULL) {
            buffer_add_char(out, *text);
        }
        text = next ? next : text + 1;
    }
    ARRAY_RELEASE(&closers);
    if (text < end) {
        return error_set(error, "the template grows past the limit of %zu bytes",
                         MACRO_VALUE_LIMIT);
    }
    return 0;
}

static int use_one(struct macro_table *table, const char *category, const char *name,
                   const struct strings *arguments, const struct macro_origin *origin,
                   struct error *error)
{
    const char *template = table->dialect->template(category, name, table->context, error);
    AUTO_BUFFER text = { 0 };

    if (template == NULL || fill_in(template, arguments, &text, error) < 0) {
        return macro_blame(origin, error);
    }

    AUTO_FREE char *title = xasprintf("%s:%s", category, name);
    AUTO(lines) *lines = lines_open_text(buffer_text(&text), text.length, title);
    struct macro_origin user = *origin;

    /* What one template takes from another is put down to the one that the file names. */
    user.template = origin->template ? origin->template : macro_table_keep(table, title);
    return reader_read_nested(table, lines, &user, error);
}

static int refuse_form(const struct macro_origin *origin, struct error *error)
{
    error_set(error, "write `use CATEGORY : NAME` or `use CATEGORY : NAME(ARGUMENT, ...)`");
    return macro_blame(origin, error);
}

int use_carry_out(struct macro_table *table, const char *category, const char *names,
                  const struct macro_origin *origin, struct error *error)
{
    const char *end = names + strlen(names);

    if (table->dialect->template == NULL) {
        error_set(error, "this kind of file has no templates to use");
        return macro_blame(origin, error);
    }
    if (*category == '\0' || *names == '\0') {
        return refuse_form(origin, error);
    }
    for (const char *at = names; *(at += strspn(at, LIST_SEPARATORS)) != '\0';) {
        AUTO_FREE char *name = xstrndup(at, macro_name_length(at));
        const char *open = skip_blanks(at + strlen(name));
        const char *close = *open == '(' ? closing_parenthesis(open, end) : NULL;
        AUTO_STRINGS arguments = { 0 };

        if (*name == '\0' || (*open == '(' && close == NULL)) {
            return refuse_form(origin, error);
        }
        if (close != NULL) {
            AUTO_FREE char *inside = xstrndup(open + 1, close - open - 1);

            split_arguments(inside, &arguments);
        }
        if (use_one(table, category, name, &arguments, origin, error) < 0) {
            return -1;
        }
        at = close ? close + 1 : open;
    }
    return 0;
}
