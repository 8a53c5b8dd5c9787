#include "lib/report/conversion.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <time.h>

#include "lib/report/cell.h"

static const char text_letters[] = "svVrR";

/* Reading */

static bool is_among(char letter, const char *letters)
{
    return letter != '\0' && strchr(letters, letter) != NULL;
}

/* Reads up to `most` digits of that base. */
static int read_digits(const char **cursor, int base, int most)
{
    static const char digits[] = "0123456789abcdef";
    int number = 0;

    for (; most > 0; most--, ++*cursor) {
        const char *digit = memchr(digits, tolower((unsigned char)**cursor), base);

        if (digit == NULL) {
            break;
        }
        number = number * base + (int)(digit - digits);
    }
    return number;
}

char *expand_escapes(const char *text)
{
    static const char letters[] = "abfnrtv\\'\"?";
    static const char meanings[] = "\a\b\f\n\r\t\v\\'\"?";
    struct buffer out = { 0 };

    while (*text != '\0') {
        char character = *text++;

        if (character == '\\' && is_among(*text, letters)) {
            character = meanings[strchr(letters, *text++) - letters];
        } else if (character == '\\' && is_among(*text, "01234567")) {
            character = (char)read_digits(&text, 8, 3);
        } else if (character == '\\' && *text == 'x' && isxdigit((unsigned char)text[1])) {
            text++;
            character = (char)read_digits(&text, 16, 2);
        }
        buffer_add_char(&out, character);
    }
    return buffer_take(&out);
}

/* Reads from just after a % up to the letter, and returns where that is. */
static const char *read_flags_and_sizes(const char *cursor, struct conversion *conversion)
{
    enum {
        MOST_DIGITS = 9
    };

    for (; is_among(*cursor, "-0#+ "); cursor++) {
        conversion->is_left_aligned |= *cursor == '-';
        conversion->pads_with_zeros |= *cursor == '0';
        conversion->is_alternate |= *cursor == '#';
        if (*cursor == '+' || (*cursor == ' ' && conversion->sign == 0)) {
            conversion->sign = *cursor;
        }
    }
    conversion->width = read_digits(&cursor, 10, MOST_DIGITS);
    if (*cursor == '.') {
        cursor++;
        conversion->precision = read_digits(&cursor, 10, MOST_DIGITS);
    }
    return cursor + strspn(cursor, "hlLjzq");
}

static int check_conversion(const struct conversion *conversion, struct error *error)
{
    if (conversion->width > WIDTH_LIMIT || conversion->precision > WIDTH_LIMIT) {
        return error_set(error, "a width or a precision can be at most %d", WIDTH_LIMIT);
    }
    if (!is_among(conversion->letter, "diuoxXceEfFgGTY") &&
        !is_among(conversion->letter, text_letters)) {
        return error_set(error, "%%%c is not a conversion; write %%%% for a percent sign",
                         conversion->letter);
    }
    return 0;
}

int conversion_parse(const char *format, struct conversion *conversion, struct error *error)
{
    struct conversion result = { .precision = NO_PRECISION };
    AUTO_BUFFER before = { 0 };
    AUTO_BUFFER after = { 0 };

    for (const char *cursor = format; *cursor != '\0'; cursor++) {
        struct conversion found = { .precision = NO_PRECISION };
        const char *letter = *cursor == '%' ? read_flags_and_sizes(cursor + 1, &found) : "";

        /* As in the C library, a % that starts nothing stands for itself. */
        if (!isalnum((unsigned char)*letter) && !is_among(*letter, "*$")) {
            buffer_add_char(result.letter ? &after : &before, *cursor);
            cursor += cursor[0] == '%' && cursor[1] == '%';
            continue;
        }
        found.letter = *letter;
        if (check_conversion(&found, error) < 0) {
            return error_prefix(error, "bad format \"%s\"", format);
        }
        if (result.letter != 0) {
            return error_set(error, "bad format \"%s\": it can hold only one conversion", format);
        }
        result = found;
        cursor = letter;
    }
    result.before = buffer_take(&before);
    result.after = buffer_take(&after);
    *conversion = result;
    return 0;
}

void conversion_release(struct conversion *conversion)
{
    free(TAKE(conversion->before));
    free(TAKE(conversion->after));
}

/* Writing. Each of these adds a value without the padding. */

static void add_sign(const struct conversion *conversion, bool is_negative, struct buffer *out)
{
    if (is_negative) {
        buffer_add_char(out, '-');
    } else if (conversion->sign != 0) {
        buffer_add_char(out, conversion->sign);
    }
}

/* Returns where the digits start. */
static size_t add_integer(const struct conversion *conversion, int64_t integer, struct buffer *out)
{
    const int precision = conversion->precision;
    uint64_t magnitude = (uint64_t)integer;

    if (is_among(conversion->letter, "di")) {
        add_sign(conversion, integer < 0, out);
        magnitude = integer < 0 ? -magnitude : magnitude;
    } else if (is_among(conversion->letter, "xX") && conversion->is_alternate && integer != 0) {
        buffer_add_text(out, "0x");
    }
    const size_t digits_at = out->length;

    if (is_among(conversion->letter, "xX")) {
        buffer_printf(out, "%.*" PRIx64, precision, magnitude);
    } else if (conversion->letter == 'o') {
        buffer_printf(out, conversion->is_alternate ? "%#.*" PRIo64 : "%.*" PRIo64, precision,
                      magnitude);
    } else {
        buffer_printf(out, "%.*" PRIu64, precision, magnitude);
    }
    return digits_at;
}

/* Returns where the digits start. */
static size_t add_real(const struct conversion *conversion, double real, struct buffer *out)
{
    const bool is_alternate = conversion->is_alternate;

    add_sign(conversion, signbit(real), out);
    const size_t digits_at = out->length;

    if (is_among(conversion->letter, "eE")) {
        buffer_printf(out, is_alternate ? "%#.*e" : "%.*e", conversion->precision, fabs(real));
    } else if (is_among(conversion->letter, "gG")) {
        buffer_printf(out, is_alternate ? "%#.*g" : "%.*g", conversion->precision, fabs(real));
    } else {
        buffer_printf(out, is_alternate ? "%#.*f" : "%.*f", conversion->precision, fabs(real));
    }
    return digits_at;
}

static void add_duration(int64_t seconds, int day_width, struct buffer *out)
{
    enum {
        MINUTE = 60,
        HOUR = 60 * MINUTE,
        DAY = 24 * HOUR
    };

    /* Two hosts' clocks may differ a little. */
    seconds = seconds < 0 ? 0 : seconds;
    buffer_printf(out, "%*" PRId64 "+%02d:%02d:%02d", day_width, seconds / DAY,
                  (int)(seconds % DAY / HOUR), (int)(seconds % HOUR / MINUTE),
                  (int)(seconds % MINUTE));
}

static bool add_date(time_t when, struct buffer *out)
{
    struct tm date;

    if (localtime_r(&when, &date) == NULL) {
        return false;
    }
    buffer_printf(out, "%2d/%-2d %02d:%02d", date.tm_mon + 1, date.tm_mday, date.tm_hour,
                  date.tm_min);
    return true;
}

static bool add_number(const struct conversion *conversion, struct value value, struct buffer *out)
{
    const size_t start = out->length;
    size_t digits_at = 0;
    bool takes_zeros = conversion->pads_with_zeros && !conversion->is_left_aligned;
    int64_t integer = 0;
    double real = 0;

    if (is_among(conversion->letter, "eEfFgG") && value_to_real(value, &real)) {
        digits_at = add_real(conversion, real, out);
        takes_zeros &= isfinite(real) != 0;
    } else if (value_to_integer(value, &integer)) {
        digits_at = add_integer(conversion, integer, out);
        takes_zeros &= conversion->precision == NO_PRECISION;
    } else {
        return false;
    }
    for (size_t i = start; isupper((unsigned char)conversion->letter) && i < out->length; i++) {
        out->data[i] = (char)toupper((unsigned char)out->data[i]);
    }
    if (takes_zeros && out->length - start < (size_t)conversion->width) {
        cell_insert(out, digits_at, '0', conversion->width - (out->length - start));
    }
    return true;
}

static bool add_bare_value(const struct conversion *conversion, struct value value,
                           struct buffer *out)
{
    int64_t integer = 0;

    switch (conversion->letter) {
    case 's':
    case 'v':
        if (value.type == VALUE_STRING) {
            buffer_add_text(out, value.string);
            return true;
        }
        if (conversion->letter == 's' &&
            (value.type == VALUE_UNDEFINED || value.type == VALUE_ERROR)) {
            return false;
        }
        value_print(value, out);
        return true;
    case 'V':
    case 'r':
    case 'R':
        value_print(value, out);
        return true;
    case 'c':
        if (!value_to_integer(value, &integer) || (char)integer == '\0') {
            return false;
        }
        buffer_add_char(out, (char)integer);
        return true;
    case 'T':
        if (!value_to_integer(value, &integer)) {
            return false;
        }
        add_duration(integer, conversion->width > 0 ? 1 : 3, out);
        return true;
    case 'Y':
        return value_to_integer(value, &integer) && add_date(integer, out);
    default:
        return add_number(conversion, value, out);
    }
}

/* Most formats have no text, and this is done for every value of every row. */
static void add_literal(const char *text, struct buffer *out)
{
    if (*text != '\0') {
        buffer_add_text(out, text);
    }
}

/* Cuts and pads the value that starts at `start`, and adds the rest of the format. */
static void finish(const struct conversion *conversion, size_t start, struct buffer *out)
{
    if (conversion->precision != NO_PRECISION && is_among(conversion->letter, text_letters)) {
        cell_cut(out, start, conversion->precision);
    }
    if (conversion->width > 0) {
        cell_pad(out, start, conversion->width, !conversion->is_left_aligned);
    }
    add_literal(conversion->after, out);
}

bool conversion_add_value(const struct conversion *conversion, struct value value,
                          struct buffer *out)
{
    const size_t format_at = out->length;

    add_literal(conversion->before, out);
    const size_t value_at = out->length;

    if (conversion->letter != 0 && !add_bare_value(conversion, value, out)) {
        buffer_truncate(out, format_at);
        return false;
    }
    finish(conversion, value_at, out);
    return true;
}

void conversion_add_text(const struct conversion *conversion, const char *text, struct buffer *out)
{
    add_literal(conversion->before, out);
    const size_t value_at = out->length;

    buffer_add_text(out, text);
    finish(conversion, value_at, out);
}
