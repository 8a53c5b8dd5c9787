#include "lib/report/column.h"

#include <string.h>

#include "lib/base/text.h"
#include "lib/classad/evaluate.h"
#include "lib/report/cell.h"

static int compile_expression(const char *text, struct column *column, struct error *error)
{
    AUTO_FREE char *copy = xstrdup(text);
    const char *name = text_trim(copy);

    column->expr = expr_parse(text, SYNTAX_OLD, error);
    if (column->expr == NULL) {
        return error_prefix(error, "cannot read the expression \"%s\"", text);
    }
    column->attribute = classad_is_plain_name(name) ? xstrdup(name) : NULL;
    return 0;
}

int column_compile(const struct column_spec *spec, struct column *column, struct error *error)
{
    static const struct renderer plain = { 0 };
    const struct renderer *renderer =
        spec->renderer ? renderer_named(spec->renderer, error) : &plain;
    struct column result = { .shape = spec->shape };

    if (renderer == NULL) {
        return -1;
    }
    const char *format = spec->format ? spec->format : renderer->format;
    AUTO_FREE char *formula = renderer_formula(renderer, spec->expression);

    if (conversion_parse(format ? format : "%v", &result.conversion, error) < 0) {
        return -1;
    }
    /* Scripts put anything after a format that is text alone: -format '\n' "''". */
    if (result.conversion.letter != 0 && compile_expression(formula, &result, error) < 0) {
        column_release(&result);
        return -1;
    }
    result.render = renderer->render;
    result.heading = xstrdup(spec->heading ? spec->heading : spec->expression);
    result.absent = spec->absent ? xstrdup(spec->absent) : NULL;
    *column = result;
    return 0;
}

void column_release(struct column *column)
{
    free(column->heading);
    free(column->absent);
    free(column->attribute);
    expr_unref(column->expr);
    conversion_release(&column->conversion);
}

/* The expression to show as it is written, in the value's place, or NULL. */
static const struct expr *source_to_show(const struct column *column, const struct classad *ad,
                                         struct value value)
{
    const char letter = column->conversion.letter;

    if (letter == 'r' || letter == 'R') {
        return column->attribute ? classad_lookup(ad, column->attribute) : column->expr;
    }
    /* Scripts apply %s to any attribute, and HTCondor then shows it as it is written. */
    if (letter == 's' && column->attribute != NULL && value.type != VALUE_STRING) {
        return classad_lookup(ad, column->attribute);
    }
    return NULL;
}

/* The same as conversion_add_value, but leaves alone only the control characters of the format. */
static bool add_printable(const struct conversion *conversion, struct value value,
                          struct buffer *out)
{
    char nothing[] = "";
    struct conversion bare = *conversion;
    AUTO_BUFFER text = { 0 };

    bare.before = bare.after = nothing;
    if (!conversion_add_value(&bare, value, &text)) {
        return false;
    }
    buffer_add_text(out, conversion->before);
    text_add_printable(out, buffer_text(&text));
    buffer_add_text(out, conversion->after);
    return true;
}

/* Adds the text that the column's renderer makes, or else that of `source`. */
static bool add_made_text(const struct column *column, const struct classad *ad, struct value value,
                          const struct expr *source, bool is_for_people, struct buffer *out)
{
    AUTO_BUFFER text = { 0 };
    AUTO_BUFFER printable = { 0 };

    if (column->render == NULL) {
        expr_print(source, SYNTAX_OLD, &text);
    } else if (!column->render(value, ad, &text)) {
        return false;
    }
    if (is_for_people) {
        text_add_printable(&printable, buffer_text(&text));
    }
    conversion_add_text(&column->conversion, buffer_text(is_for_people ? &printable : &text), out);
    return true;
}

static bool add_value(const struct column *column, const struct classad *ad, bool is_for_people,
                      struct buffer *out)
{
    const struct value value = expr_evaluate(column->expr, ad, NULL);
    const struct expr *source = source_to_show(column, ad, value);
    const bool is_number = value.type == VALUE_INTEGER || value.type == VALUE_REAL;

    if (column->render != NULL || source != NULL) {
        return add_made_text(column, ad, value, source, is_for_people, out);
    }
    if (column->absent != NULL && value.type == VALUE_UNDEFINED) {
        return false;
    }
    if (is_for_people && (!is_number || column->conversion.letter == 'c')) {
        return add_printable(&column->conversion, value, out);
    }
    return conversion_add_value(&column->conversion, value, out);
}

void column_add_text(const struct column *column, const struct classad *ad, bool is_for_people,
                     struct buffer *out)
{
    const size_t start = out->length;

    if (column->expr == NULL) {
        buffer_add_text(out, column->conversion.before);
    } else if (!add_value(column, ad, is_for_people, out)) {
        buffer_add_text(out, column->absent ? column->absent : "");
        cell_pad(out, start, column->conversion.width, !column->conversion.is_left_aligned);
    }
}
