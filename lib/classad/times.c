#include "lib/classad/times.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

#define DIGITS "0123456789"
#define SPACES " \t\r\n"

struct value times_in_zone(int64_t seconds, int64_t zone_s)
{
    const struct value instant = {
        .type = VALUE_ABSOLUTE_TIME,
        .zone_s = (int32_t)zone_s,
        .integer = seconds,
    };

    return instant.zone_s == zone_s ? instant : value_error();
}

struct value times_local(int64_t seconds)
{
    const time_t clock = seconds;
    struct tm fields;

    return localtime_r(&clock, &fields) ? times_in_zone(seconds, fields.tm_gmtoff) : value_error();
}

bool times_split(struct value instant, struct tm *fields)
{
    time_t shifted = 0;

    if (instant.type != VALUE_ABSOLUTE_TIME ||
        __builtin_add_overflow(instant.integer, instant.zone_s, &shifted) ||
        gmtime_r(&shifted, fields) == NULL || fields->tm_year > INT32_MAX - 1900) {
        return false;
    }
    fields->tm_gmtoff = instant.zone_s;
    fields->tm_zone = instant.zone_s == 0 ? "UTC" : "";
    return true;
}

/* Reads exactly `count` digits, if they are there. */
static bool read_digits(const char **text, size_t count, int *number)
{
    if (strspn(*text, DIGITS) < count) {
        return false;
    }
    for (*number = 0; count > 0; count--) {
        *number = 10 * *number + (*(*text)++ - '0');
    }
    return true;
}

/* True if all of `text` is Z, +hhmm or +hh:mm. */
static bool read_zone(const char *text, int *zone_s)
{
    const char sign = *text++;
    int hours = 0;
    int minutes = 0;

    if (sign == '+' || sign == '-') {
        if (!read_digits(&text, 2, &hours)) {
            return false;
        }
        text += *text == ':';
        if (!read_digits(&text, 2, &minutes)) {
            return false;
        }
    } else if (toupper((unsigned char)sign) != 'Z') {
        return false;
    }
    *zone_s = (sign == '-' ? -1 : 1) * (hours * SECONDS_PER_HOUR + minutes * SECONDS_PER_MINUTE);
    return text[strspn(text, SPACES)] == '\0';
}

struct value times_parse_absolute(const char *text)
{
    int numbers[] = { 0, 1, 1, 0, 0, 0 }; /* from the year to the second */
    size_t count = 0;
    int zone_s = 0;

    while (*text != '\0' && !read_zone(text, &zone_s)) {
        if (!isdigit((unsigned char)*text)) {
            text++;
        } else if (count < COUNT_OF(numbers) &&
                   read_digits(&text, count == 0 ? 4 : 2, &numbers[count])) {
            count++;
        } else {
            return value_error();
        }
    }

    struct tm fields = {
        .tm_year = numbers[0] - 1900,
        .tm_mon = numbers[1] - 1,
        .tm_mday = numbers[2],
        .tm_hour = numbers[3],
        .tm_min = numbers[4],
        .tm_sec = numbers[5],
        .tm_isdst = -1,
    };

    if (count == 0) {
        return value_error();
    }
    return *text != '\0' ? times_in_zone(timegm(&fields) - zone_s, zone_s)
                         : times_local(mktime(&fields));
}

/* The length of a unit in seconds, or 0. A colon is hours if another follows, else minutes. */
static double unit_at(const char *text)
{
    switch (tolower((unsigned char)*text)) {
    case 'd':
    case '+':
        return SECONDS_PER_DAY;
    case 'h':
        return SECONDS_PER_HOUR;
    case ':':
        return strpbrk(text + 1, ":mM") != NULL ? SECONDS_PER_HOUR : SECONDS_PER_MINUTE;
    case 'm':
        return SECONDS_PER_MINUTE;
    case 's':
    case '\0':
        return 1;
    default:
        return 0;
    }
}

struct value times_parse_relative(const char *text)
{
    const double sign = *(text += strspn(text, SPACES)) == '-' ? -1 : 1;
    double seconds = 0;
    double last_unit = INFINITY;

    text += sign < 0;
    while (*(text += strspn(text, SPACES)) != '\0') {
        const char *digits_end = text + strspn(text, DIGITS ".");
        char *number_end = NULL;
        const double number = strtod(text, &number_end);
        const char *next = digits_end + strspn(digits_end, SPACES);
        const double unit = unit_at(next);

        if (number_end != digits_end || digits_end == text || unit == 0 || unit >= last_unit) {
            return value_error();
        }
        seconds += number * unit;
        last_unit = unit;
        text = next + (*next != '\0');
    }
    return value_relative_time(sign * seconds);
}

/* HTCondor writes Greenwich as -00:00. */
static void print_absolute(struct value instant, struct buffer *out)
{
    const long zone_s = labs(instant.zone_s);
    struct tm fields;

    if (times_split(instant, &fields)) {
        buffer_printf(out, "%04d-%02d-%02dT%02d:%02d:%02d%c%02ld:%02ld", fields.tm_year + 1900,
                      fields.tm_mon + 1, fields.tm_mday, fields.tm_hour, fields.tm_min,
                      fields.tm_sec, instant.zone_s > 0 ? '+' : '-', zone_s / SECONDS_PER_HOUR,
                      zone_s % SECONDS_PER_HOUR / SECONDS_PER_MINUTE);
    }
}

static void print_relative(double interval_s, struct buffer *out)
{
    const double length_s = fabs(interval_s);

    buffer_add_text(out, interval_s < 0 ? "-" : "");
    if (length_s >= SECONDS_PER_DAY) {
        buffer_printf(out, "%.0f+", floor(length_s / SECONDS_PER_DAY));
    }
    if (length_s >= SECONDS_PER_HOUR) {
        buffer_printf(out, "%02.0f:", floor(fmod(length_s, SECONDS_PER_DAY) / SECONDS_PER_HOUR));
    }
    if (length_s >= SECONDS_PER_MINUTE) {
        buffer_printf(out, "%02.0f:", floor(fmod(length_s, SECONDS_PER_HOUR) / SECONDS_PER_MINUTE));
    }
    buffer_printf(out, "%02g", fmod(length_s, SECONDS_PER_MINUTE));
}

void times_print(struct value time, struct buffer *out)
{
    if (time.type == VALUE_ABSOLUTE_TIME) {
        print_absolute(time, out);
    } else {
        print_relative(time.real, out);
    }
}
