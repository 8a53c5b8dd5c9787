#include "daemons/schedd/schedule.h"

#include <math.h>
#include <string.h>
#include <time.h>

#include "lib/base/text.h"
#include "lib/classad/evaluate.h"

/* The 29th of February can be eight years away. */
enum {
    SEARCH_DAYS = 9 * 366,
    MINUTE_S = 60,
    HOUR_S = 3600,
    DAY_S = 24 * HOUR_S,
    SUNDAY_AGAIN = 7
};

/* A job has to have its slot before its time, and is looked at about once a second. */
enum {
    SHORTEST_PREPARATION_S = 5
};

enum field {
    MINUTE,
    HOUR,
    DAY_OF_MONTH,
    MONTH,
    DAY_OF_WEEK,
    FIELD_COUNT
};

static const struct field_range {
    const char *attribute;
    int64_t lowest;
    int64_t highest;
} ranges[FIELD_COUNT] = {
    [MINUTE] = { "CronMinute", 0, 59 },
    [HOUR] = { "CronHour", 0, 23 },
    [DAY_OF_MONTH] = { "CronDayOfMonth", 1, 31 },
    [MONTH] = { "CronMonth", 1, 12 },
    [DAY_OF_WEEK] = { "CronDayOfWeek", 0, SUNDAY_AGAIN },
};

struct crontab {
    uint64_t allowed[FIELD_COUNT]; /* a bit for each value */
    bool is_any[FIELD_COUNT];
};

bool schedule_is_cron(const struct classad *job)
{
    for (enum field field = 0; field < FIELD_COUNT; field++) {
        if (classad_lookup(job, ranges[field].attribute) != NULL) {
            return true;
        }
    }
    return false;
}

/* A star, a number or a range; with a step after a slash. */
static bool read_item(char *item, const struct field_range *range, uint64_t *allowed)
{
    char *step_text = item;
    char *last_text = strsep(&step_text, "/");
    const char *first_text = strsep(&last_text, "-");
    int64_t first = range->lowest;
    int64_t last = range->highest;
    int64_t step = 1;

    if (step_text != NULL && !text_to_integer(step_text, 1, range->highest, &step)) {
        return false;
    }
    if (!text_equal(first_text, "*") || last_text != NULL) {
        if (!text_to_integer(first_text, range->lowest, range->highest, &first) ||
            (last_text != NULL && !text_to_integer(last_text, first, range->highest, &last))) {
            return false;
        }
        last = last_text == NULL && step_text == NULL ? first : last;
    }
    for (int64_t value = first; value <= last; value += step) {
        *allowed |= UINT64_C(1) << value;
    }
    return true;
}

static int read_field(const struct classad *job, enum field field, struct crontab *crontab,
                      struct error *error)
{
    const struct field_range *range = &ranges[field];
    const struct value value = classad_evaluate(job, range->attribute, NULL);
    AUTO_BUFFER text = { 0 };
    AUTO_STRINGS items = { 0 };

    if (value.type == VALUE_STRING || value.type == VALUE_UNDEFINED) {
        buffer_add_text(&text, value.type == VALUE_STRING ? value.string : "*");
    } else {
        value_print(value, &text);
    }
    text_split(buffer_text(&text), LIST_SEPARATORS, &items);
    crontab->is_any[field] = items.count == 1 && text_equal(items.items[0], "*");

    bool is_valid = items.count > 0;

    ARRAY_FOREACH(item, &items) {
        is_valid &= read_item(*item, range, &crontab->allowed[field]);
    }
    if (!is_valid) {
        return error_set(
            error, "%s is \"%s\"; write *, numbers from %d to %d, ranges, or steps such as */5",
            range->attribute, buffer_text(&text), (int)range->lowest, (int)range->highest);
    }
    return 0;
}

static bool allows(const struct crontab *crontab, enum field field, int value)
{
    return (crontab->allowed[field] >> value & 1) != 0;
}

/* As in cron, where both kinds of day are given, either will do. */
static bool allows_day(const struct crontab *crontab, const struct tm *time)
{
    const bool by_date = allows(crontab, DAY_OF_MONTH, time->tm_mday);
    const bool by_weekday = allows(crontab, DAY_OF_WEEK, time->tm_wday) ||
                            (time->tm_wday == 0 && allows(crontab, DAY_OF_WEEK, SUNDAY_AGAIN));
    const bool needs_both = crontab->is_any[DAY_OF_MONTH] || crontab->is_any[DAY_OF_WEEK];

    return allows(crontab, MONTH, time->tm_mon + 1) &&
           (needs_both ? by_date && by_weekday : by_date || by_weekday);
}

int64_t schedule_next_cron_time(const struct classad *job, int64_t now_s, struct error *error)
{
    struct crontab crontab = { 0 };

    for (enum field field = 0; field < FIELD_COUNT; field++) {
        if (read_field(job, field, &crontab, error) < 0) {
            return -1;
        }
    }
    for (time_t at = now_s - now_s % MINUTE_S + MINUTE_S;
         at < now_s + (int64_t)SEARCH_DAYS * DAY_S;) {
        struct tm local;

        localtime_r(&at, &local);

        const time_t to_next_hour_s = HOUR_S - local.tm_min * MINUTE_S;

        if (!allows_day(&crontab, &local)) {
            /* Short of midnight, since a day may lack an hour. */
            at += to_next_hour_s + (local.tm_hour < 22 ? (22 - local.tm_hour) * HOUR_S : 0);
        } else if (!allows(&crontab, HOUR, local.tm_hour)) {
            at += to_next_hour_s;
        } else if (!allows(&crontab, MINUTE, local.tm_min)) {
            at += MINUTE_S;
        } else {
            return at;
        }
    }
    return error_set(error, "the job's cron_* commands allow no date");
}

bool schedule_is_early(const struct classad *job, int64_t now_s)
{
    if (classad_lookup(job, "DeferralTime") == NULL) {
        return schedule_is_cron(job);
    }
    return (double)now_s <
           classad_real(job, "DeferralTime", 0) -
               fmax(classad_real(job, "DeferralPrepTime", 0), SHORTEST_PREPARATION_S);
}
