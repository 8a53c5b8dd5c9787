/* function_time.c - functions of the clock and the calendar. */
#include <inttypes.h>
#include <math.h>

#include "lib/base/clock.h"
#include "lib/classad/function.h"
#include "lib/classad/times.h"

enum {
    LONGEST_FORMATTED_TIME = 1024,
    STEPS_PER_CALENDAR = 32,
};

enum field {
    FIELD_YEAR,
    FIELD_MONTH,
    FIELD_DAY_OF_YEAR,
    FIELD_DAY_OF_MONTH,
    FIELD_DAY_OF_WEEK,
    FIELD_HOURS, /* from here on, an interval has them */
    FIELD_MINUTES,
    FIELD_SECONDS,
    FIELD_DAYS, /* which only an interval has */
};

static struct value seconds_now(const struct call *call)
{
    (void)call;
    return value_integer(clock_wall_s());
}

static struct value instant_now(const struct call *call)
{
    (void)call;
    return times_local(clock_wall_s());
}

static struct value zone_now(const struct call *call)
{
    return value_relative_time(instant_now(call).zone_s);
}

static struct value time_of_day(const struct call *call)
{
    const struct value now = instant_now(call);

    return value_relative_time((double)((now.integer + now.zone_s) % SECONDS_PER_DAY));
}

/* Of a number or a time. */
static bool whole_seconds(struct value value, int64_t *seconds)
{
    return value.type != VALUE_BOOLEAN && value.type != VALUE_STRING &&
           value_to_integer(function_number_of(value), seconds);
}

static struct value absolute_time(const struct call *call)
{
    if (call->count == 0) {
        return instant_now(call);
    }

    const struct value time = call->arguments[0];
    int64_t seconds = 0;
    int64_t zone_s = 0;

    evaluation_spend(STEPS_PER_CALENDAR);
    if (call->count > 1 && !whole_seconds(call->arguments[1], &zone_s)) {
        return value_error();
    }
    if (time.type == VALUE_UNDEFINED || time.type == VALUE_ABSOLUTE_TIME) {
        return time;
    }
    if (time.type == VALUE_STRING && call->count == 1) {
        return times_parse_absolute(time.string);
    }
    if (!whole_seconds(time, &seconds)) {
        return value_error();
    }
    return call->count > 1 ? times_in_zone(seconds, zone_s) : times_local(seconds);
}

static struct value relative_time(const struct call *call)
{
    const struct value time = call->arguments[0];
    double seconds = 0;

    if (time.type == VALUE_STRING) {
        return times_parse_relative(time.string);
    }
    if (time.type != VALUE_BOOLEAN && value_to_real(function_number_of(time), &seconds)) {
        return value_relative_time(seconds);
    }
    return time.type == VALUE_UNDEFINED ? time : value_error();
}

/* Every part has the sign of the whole. */
static int64_t interval_field(int64_t seconds, enum field field)
{
    switch (field) {
    case FIELD_DAYS:
        return seconds / SECONDS_PER_DAY;
    case FIELD_HOURS:
        return seconds % SECONDS_PER_DAY / SECONDS_PER_HOUR;
    case FIELD_MINUTES:
        return seconds % SECONDS_PER_HOUR / SECONDS_PER_MINUTE;
    default:
        return seconds % SECONDS_PER_MINUTE;
    }
}

static int calendar_field(const struct tm *fields, enum field field)
{
    const int numbers[] = {
        fields->tm_year + 1900, fields->tm_mon + 1, fields->tm_yday, fields->tm_mday,
        fields->tm_wday,        fields->tm_hour,    fields->tm_min,  fields->tm_sec,
    };

    return numbers[field];
}

static struct value get_field(const struct call *call)
{
    const struct value time = call->arguments[0];
    int64_t seconds = 0;
    struct tm fields;

    if (time.type == VALUE_RELATIVE_TIME && call->variant >= FIELD_HOURS &&
        whole_seconds(time, &seconds)) {
        return value_integer(interval_field(seconds, call->variant));
    }
    if (time.type == VALUE_ABSOLUTE_TIME && call->variant != FIELD_DAYS &&
        times_split(time, &fields)) {
        return value_integer(calendar_field(&fields, call->variant));
    }
    return value_error();
}

/* An absolute time, or a number of seconds in the local zone, with that zone's name. */
static bool calendar_of(struct value time, struct tm *fields)
{
    int64_t seconds = 0;

    evaluation_spend(STEPS_PER_CALENDAR);
    if (time.type == VALUE_ABSOLUTE_TIME) {
        return times_split(time, fields);
    }
    return time.type != VALUE_RELATIVE_TIME && whole_seconds(time, &seconds) &&
           times_split(times_local(seconds), fields) &&
           localtime_r(&(time_t){ seconds }, fields) != NULL;
}

static struct value split_time(const struct call *call)
{
    const struct value time = call->arguments[0];
    struct buffer *text = evaluation_scratch();
    int64_t seconds = 0;
    struct tm fields;

    if (time.type == VALUE_RELATIVE_TIME && whole_seconds(time, &seconds)) {
        buffer_printf(text,
                      "[Type=\"RelativeTime\";Days=%" PRId64 ";Hours=%" PRId64 ";Minutes=%" PRId64
                      ";Seconds=%f]",
                      interval_field(seconds, FIELD_DAYS), interval_field(seconds, FIELD_HOURS),
                      interval_field(seconds, FIELD_MINUTES), fmod(time.real, SECONDS_PER_MINUTE));
    } else if (calendar_of(time, &fields)) {
        buffer_printf(text,
                      "[Type=\"AbsoluteTime\";Year=%d;Month=%d;Day=%d;Hours=%d;Minutes=%d;"
                      "Seconds=%d;Offset=%ld]",
                      fields.tm_year + 1900, fields.tm_mon + 1, fields.tm_mday, fields.tm_hour,
                      fields.tm_min, fields.tm_sec, fields.tm_gmtoff);
    } else {
        return time.type == VALUE_UNDEFINED ? time : value_error();
    }
    return function_evaluate_text(buffer_text(text), call->scope);
}

static struct value format_time(const struct call *call)
{
    const char *format = function_string_or(call, 1, "%c");
    char text[1 + LONGEST_FORMATTED_TIME + 1];
    struct tm fields;

    if (!calendar_of(call->count > 0 ? call->arguments[0] : seconds_now(call), &fields)) {
        return value_error();
    }

    /* The blank tells an empty result from one that does not fit. */
    AUTO_FREE char *padded = xasprintf(" %.*s", 4 * LONGEST_FORMATTED_TIME, format);
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wformat-nonliteral" /* no format can misuse strftime */
    const size_t length = strftime(text, sizeof(text), padded, &fields);
#pragma GCC diagnostic pop

    return length > 0 ? evaluation_string(text + 1, length - 1) : value_error();
}

static struct value interval(const struct call *call)
{
    struct buffer *text = evaluation_scratch();
    int64_t seconds = 0;

    if (!value_to_integer(call->arguments[0], &seconds)) {
        return value_error();
    }

    const int64_t days = imaxabs(interval_field(seconds, FIELD_DAYS));
    const int hours = abs((int)interval_field(seconds, FIELD_HOURS));
    const int minutes = abs((int)interval_field(seconds, FIELD_MINUTES));

    buffer_add_text(text, seconds < 0 ? "-" : "");
    if (days > 0) {
        buffer_printf(text, "%" PRId64 "+%02d:%02d:", days, hours, minutes);
    } else if (hours > 0) {
        buffer_printf(text, "%d:%02d:", hours, minutes);
    } else if (minutes > 0) {
        buffer_printf(text, "%d:", minutes);
    }
    buffer_printf(text, "%0*d", days + hours + minutes > 0 ? 2 : 1,
                  abs((int)interval_field(seconds, FIELD_SECONDS)));
    return evaluation_string(text->data, text->length);
}

const struct function time_functions[] = {
    { "time", "", .apply = seconds_now, .reads = READS_CLOCK },
    { "currentTime", "", .apply = instant_now, .reads = READS_CLOCK },
    { "timeZoneOffset", "", .apply = zone_now, .reads = READS_CLOCK },
    { "dayTime", "", .apply = time_of_day, .reads = READS_CLOCK },
    { "absTime", "|..", .apply = absolute_time, .reads = READS_CLOCK_IF_BARE },
    { "relTime", ".", .apply = relative_time },
    { "formatTime", "|.S", .apply = format_time, .reads = READS_CLOCK_IF_BARE },
    { "interval", "N", .apply = interval },
    { "splitTime", ".", .apply = split_time },
    { "getYear", ".", .apply = get_field, FIELD_YEAR },
    { "getMonth", ".", .apply = get_field, FIELD_MONTH },
    { "getDayOfYear", ".", .apply = get_field, FIELD_DAY_OF_YEAR },
    { "getDayOfMonth", ".", .apply = get_field, FIELD_DAY_OF_MONTH },
    { "getDayOfWeek", ".", .apply = get_field, FIELD_DAY_OF_WEEK },
    { "getDays", ".", .apply = get_field, FIELD_DAYS },
    { "getHours", ".", .apply = get_field, FIELD_HOURS },
    { "getMinutes", ".", .apply = get_field, FIELD_MINUTES },
    { "getSeconds", ".", .apply = get_field, FIELD_SECONDS },
    { 0 },
};
