/* ad_json_reader.c - reads ads in JSON, by rewriting each in the new syntax.
 *
 * An expression is the string "\/Expr(...)\/". Only the needless backslashes tell it from a user's
 * text, and Jansson drops those, so such strings are first marked with a NUL. */
#include <jansson.h>
#include <string.h>

#include "lib/base/text.h"
#include "lib/classad/ad_source.h"
#include "lib/classad/parser.h"
#include "lib/classad/printer.h"

#define OPENER "\"\\/Expr("
#define CLOSER ")\\/\""

static int add_value(json_t *json, struct buffer *out, struct error *error);

static void mark_expressions(const char *text, const char *end, struct buffer *out)
{
    for (const char *open = NULL; (open = memchr(text, '"', end - text)) != NULL;) {
        const char *close = open + 1;

        while (close < end && *close != '"') {
            close += *close == '\\' && close + 1 < end ? 2 : 1;
        }
        close += close < end;
        buffer_add(out, text, open + 1 - text);
        if ((size_t)(close - open) >= strlen(OPENER CLOSER) && text_after(open, OPENER) != NULL &&
            text_after(close - strlen(CLOSER), CLOSER) != NULL) {
            buffer_add_text(out, "\\u0000");
        }
        buffer_add(out, open + 1, close - open - 1);
        text = close;
    }
    buffer_add(out, text, end - text);
}

static int add_string(json_t *json, struct buffer *out, struct error *error)
{
    const char *text = json_string_value(json);
    const size_t length = json_string_length(json);

    if (strlen(text) == length) {
        print_value(value_string(text), STYLE_EXACT, out);
        return 0;
    }

    const char *inside = *text == '\0' ? text_after(text + 1, "/Expr(") : NULL;
    const char *end = text + length - strlen(")/");

    if (inside == NULL || inside > end) {
        return error_set(error, "a string holds a NUL");
    }

    AUTO(expr) *expr = expr_parse_bytes(inside, end - inside, SYNTAX_NEW, error);

    if (expr == NULL) {
        return -1;
    }
    expr_print(expr, SYNTAX_NEW, out);
    return 0;
}

static int add_object(json_t *object, struct buffer *out, struct error *error)
{
    buffer_add_char(out, '[');
    for (void *at = json_object_iter(object); at != NULL; at = json_object_iter_next(object, at)) {
        const size_t start = out->length;

        buffer_add_char(out, '\'');
        print_escaped(json_object_iter_key(at), '\'', STYLE_EXACT, out);
        buffer_add_char(out, '\'');

        const int name_length = (int)(out->length - start);

        buffer_add_char(out, '=');
        if (add_value(json_object_iter_value(at), out, error) < 0) {
            return error_prefix(error, "in %.*s", name_length, out->data + start);
        }
        buffer_add_char(out, ';');
    }
    buffer_add_char(out, ']');
    return 0;
}

static int add_array(json_t *array, struct buffer *out, struct error *error)
{
    buffer_add_char(out, '{');
    for (size_t i = 0; i < json_array_size(array); i++) {
        buffer_add_text(out, i > 0 ? "," : "");
        if (add_value(json_array_get(array, i), out, error) < 0) {
            return -1;
        }
    }
    buffer_add_char(out, '}');
    return 0;
}

static int add_value(json_t *json, struct buffer *out, struct error *error)
{
    if (json_is_object(json)) {
        return add_object(json, out, error);
    }
    if (json_is_array(json)) {
        return add_array(json, out, error);
    }
    if (json_is_string(json)) {
        return add_string(json, out, error);
    }
    print_value(json_is_integer(json)   ? value_integer(json_integer_value(json))
                : json_is_real(json)    ? value_real(json_real_value(json))
                : json_is_boolean(json) ? value_boolean(json_is_true(json))
                                        : value_undefined(),
                STYLE_EXACT, out);
    return 0;
}

int ad_json_next(struct ad_source *source, struct classad **ad, struct error *error)
{
    size_t length = 0;
    const int found = ad_source_find_ad(source, "{}", "[]", &length, error);

    if (found <= 0) {
        return found;
    }

    AUTO_BUFFER text = { 0 };
    json_error_t problem;
    const char *failed_at = NULL;

    mark_expressions(ad_source_text(source), ad_source_text(source) + length, &text);

    json_auto_t *object = json_loadb(text.data, text.length, JSON_ALLOW_NUL, &problem);

    buffer_truncate(&text, 0);
    if (object == NULL) {
        text_add_printable(&text, problem.text);
        return error_set(error, "%s, line %zu: bad JSON: %s", source->name,
                         source->line + problem.line - 1, buffer_text(&text));
    }
    if (add_object(object, &text, error) < 0 ||
        (*ad = parse_ad(text.data, text.length, &failed_at, error)) == NULL) {
        return ad_source_blame(source, 0, error);
    }
    ad_source_skip(source, length);
    return 1;
}
