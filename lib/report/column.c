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

/* Adds the text that stands for the value, if the conversion wants that in the value's place. */
static bool make_text(const struct column *column, const struct classad *ad, struct value value,
                      struct buffer *text)
{
    const char letter = column->conversion.letter;
    const bool wants_source = letter == 'r' || letter == 'R';

    /* Scripts apply %s to any attribute, and HTCondor then shows it as it is written. */
    if (wants_source || (letter == 's' && column->attribute && value.type != VALUE_STRING)) {
        const struct expr *source =
            column->attribute ? classad_lookup(ad, column->attribute) : column->expr;

        if (source != NULL) {
            expr_print(source, SYNTAX_OLD, text);
        }
        return source != NULL;
    }
    return false;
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

static void add_made_text(const struct conversion *conversion, const char *text, bool is_for_people,
                          struct buffer *out)
{
    AUTO_BUFFER printable = { 0 };

    if (is_for_people) {
        text_add_printable(&printable, text);
    }
    conversion_add_text(conversion, is_for_people ? buffer_text(&printable) : text, out);
}

static bool add_value(const struct column *column, const struct classad *ad, bool is_for_people,
                      struct buffer *out)
{
    const struct value value = expr_evaluate(column->expr, ad, NULL);
    AUTO_BUFFER text = { 0 };

    if (column->render ? column->render(value, ad, &text) : make_text(column, ad, value, &text)) {
        add_made_text(&column->conversion, buffer_text(&text), is_for_people, out);
        return true;
    }
    if (column->render != NULL || (column->absent != NULL && value.type == VALUE_UNDEFINED)) {
        return false;
    }
    return is_for_people ? add_printable(&column->conversion, value, out)
                         : conversion_add_value(&column->conversion, value, out);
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
