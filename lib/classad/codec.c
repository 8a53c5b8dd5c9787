#include "lib/classad/codec.h"

#include <string.h>

#include "lib/classad/limits.h"
#include "lib/classad/parser.h"
#include "lib/classad/printer.h"
#include "lib/classad/walk.h"

static void encode_attribute(struct attribute attribute, struct buffer *out)
{
    const struct name *name = attribute.name;
    const size_t name_length = name->is_plain ? name->interned.length : 0;
    const size_t length = attribute.expr != NULL ? expr_length(attribute.expr) : 0;

    if (!name->is_plain) {
        print_name(name, out);
    }

    char *const start = buffer_reserve(out, name_length + length + 2);
    char *end = mempcpy(start, name_text(name), name_length);

    if (attribute.expr != NULL) {
        *end++ = '=';
        expr_write(attribute.expr, end, length);
        end += length;
    }
    *end++ = '\n';
    buffer_advance(out, end - start);
}

void classad_encode(const struct classad *ad, enum classad_view view, struct buffer *out)
{
    CLASSAD_FOREACH(cursor, ad, view) {
        encode_attribute((struct attribute){ cursor.spelling, cursor.expr }, out);
    }
    buffer_add_char(out, '\n');
}

static void encode_found(struct walk *walk, const struct name *name, struct attribute found)
{
    (void)name;
    if (found.expr != NULL) {
        encode_attribute(found, walk->context);
    }
}

void classad_encode_projection(const struct classad *ad, char *const *names, size_t count,
                               struct buffer *out)
{
    const size_t start = out->length;
    struct walk walk = { .ad = ad, .own = encode_found, .context = out };

    for (size_t i = 0; i < count; i++) {
        struct name *key = name_find_key(names[i]);

        if (key != NULL) {
            walk_attribute(&walk, key);
        }
    }
    if (walk.is_open) {
        buffer_truncate(out, start);
        classad_encode(ad, CLASSAD_WHOLE, out);
    } else {
        buffer_add_char(out, '\n');
    }
}

static struct name *decode_name(const char **cursor, const char *end, struct error *error)
{
    if (**cursor == '\'') {
        return parse_name(cursor, end, error);
    }

    const char *equals = memchr(*cursor, '=', end - *cursor);
    const size_t length = (equals != NULL ? equals : end) - *cursor;
    struct name *name = name_intern(*cursor, length);

    if (!name->is_plain) {
        name_unref(name);
        error_set(error, "expected an attribute's name");
        return NULL;
    }
    *cursor += length;
    return name;
}

static int decode_line(struct classad *ad, const char *line, const char *end, struct error *error)
{
    struct name *name = attribute_take_usual_name(ad, &line, end) ?: decode_name(&line, end, error);
    struct expr *expr = NULL;

    if (name == NULL) {
        return -1;
    }
    if (line < end && *line != '=') {
        name_unref(name);
        return error_set(error, "expected `=`");
    }
    if (line < end && !(expr = expr_parse_bytes(line + 1, end - line - 1, SYNTAX_NEW, error))) {
        name_unref(name);
        return -1;
    }
    attribute_put(ad, name, expr);
    return 0;
}

/* How many lines precede the empty one. */
static int count_lines(const char *line, const char *end, size_t *count, struct error *error)
{
    for (*count = 0; line < end && *line != '\n'; ++*count) {
        const char *newline = memchr(line, '\n', end - line);

        line = newline != NULL ? newline + 1 : end;
    }
    if (line == end) {
        return error_set(error, "cannot decode an ad: it is cut short");
    }
    if (*count > AD_MAX_ATTRIBUTES) {
        return error_set(error, "cannot decode an ad: it has more than %d attributes",
                         AD_MAX_ATTRIBUTES);
    }
    return 0;
}

struct classad *classad_decode(const char **cursor, const char *end, struct error *error)
{
    const char *line = *cursor;
    size_t count = 0;

    if (count_lines(line, end, &count, error) < 0) {
        return NULL;
    }

    AUTO(classad) *ad = classad_new();

    attribute_reserve(ad, count + 1); /* whoever keeps it tends to add one, such as a time */
    for (size_t i = 0; i < count; i++) {
        const char *newline = rawmemchr(line, '\n');

        if (decode_line(ad, line, newline, error) < 0) {
            error_prefix(error, "cannot decode line %zu of an ad", i + 1);
            return NULL;
        }
        line = newline + 1;
    }
    *cursor = line + 1;
    return TAKE(ad);
}
