#include "daemons/cedar/fields.h"

#include <endian.h>
#include <string.h>

#include "lib/base/text.h"

/* Stands for a null pointer, at the start of a text. */
#define NO_TEXT '\255'
/* Says that the next line of an ad is a secret. */
#define SECRET_MARK "ZKM"

struct reader reader_of(const struct buffer *message, bool is_sealed)
{
    const char *start = buffer_text(message);

    return (struct reader){ start, start + message->length, .is_sealed = is_sealed };
}

const void *read_bytes(struct reader *reader, size_t count)
{
    reader->has_failed |= count > (size_t)(reader->end - reader->at);
    if (reader->has_failed) {
        return NULL;
    }
    reader->at += count;
    return reader->at - count;
}

int64_t read_integer(struct reader *reader)
{
    uint64_t number = 0;
    const void *bytes = read_bytes(reader, sizeof(number));

    if (bytes != NULL) {
        memcpy(&number, bytes, sizeof(number));
    }
    return (int64_t)be64toh(number);
}

const char *read_text(struct reader *reader)
{
    const size_t size = reader->is_sealed ? (size_t)read_integer(reader)
                                          : strnlen(reader->at, reader->end - reader->at) + 1;
    const char *text = read_bytes(reader, size);

    if (text != NULL && size > 0 && *text == NO_TEXT) {
        return "";
    }
    reader->has_failed |= text == NULL || strnlen(text, size) + 1 != size;
    return text == NULL || reader->has_failed ? "" : text;
}

static bool take_line(struct classad *ad, const char *line)
{
    const char *equals = strchr(line, '=');
    AUTO_FREE char *left = xstrndup(line, equals ? equals - line : 0);
    const char *name = text_trim(left);
    struct error unused;

    return equals != NULL && classad_is_plain_name(name) &&
           classad_set_text(ad, name, equals + 1, &unused) == 0;
}

struct classad *read_ad(struct reader *reader)
{
    struct classad *ad = classad_new();

    for (int64_t left = read_integer(reader); left > 0 && !reader->has_failed; left--) {
        const char *line = read_text(reader);

        if (!take_line(ad, text_equal(line, SECRET_MARK) ? read_text(reader) : line)) {
            reader->has_failed = true;
        }
    }
    /* Its two types, which are now among its attributes. */
    (void)read_text(reader);
    (void)read_text(reader);
    return ad;
}

int reader_check(const struct reader *reader, struct error *error)
{
    return reader->has_failed
               ? error_set(error, "a message is cut short, or has an expression that is malformed")
               : 0;
}

void write_integer(struct writer *writer, int64_t integer)
{
    buffer_add(&writer->bytes, &(uint64_t){ htobe64((uint64_t)integer) }, sizeof(uint64_t));
}

void write_text(struct writer *writer, const char *text)
{
    const size_t size = strlen(text) + 1;

    if (writer->is_sealed) {
        write_integer(writer, (int64_t)size);
    }
    buffer_add(&writer->bytes, text, size);
}

/* A line break in a string has to travel as it is, since the old syntax has no escape for it. */
void print_for_htcondor(const struct expr *expr, struct buffer *out)
{
    struct value value;

    if (expr_is_literal(expr, &value) && value.type == VALUE_STRING) {
        value_print(value, out);
    } else {
        expr_print(expr, SYNTAX_OLD, out);
    }
}

/* A name that needs quotes cannot be written in this form, and is left out. */
void write_ad(struct writer *writer, const struct classad *ad)
{
    const size_t start = writer->bytes.length;
    AUTO_BUFFER line = { 0 };
    uint64_t count = 0;

    write_integer(writer, 0);
    CLASSAD_FOREACH(attribute, ad, CLASSAD_WHOLE) {
        if (classad_is_plain_name(attribute.name)) {
            buffer_truncate(&line, 0);
            buffer_add_text(&line, attribute.name);
            buffer_add_text(&line, " = ");
            print_for_htcondor(attribute.expr, &line);
            write_text(writer, line.data);
            count++;
        }
    }
    memcpy(writer->bytes.data + start, &(uint64_t){ htobe64(count) }, sizeof(count));
    write_text(writer, "");
    write_text(writer, "");
}
