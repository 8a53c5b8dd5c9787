/* The next time of a crontab, in a zone with summer time. */
#include "tests/unit/testing.h"

#include <string.h>
#include <time.h>

#include "daemons/schedd/schedule.h"
#include "lib/base/text.h"

static void next_time_is_the_first_minute_that_fits(void **state)
{
    static const char *const names[] = { "CronMinute", "CronHour", "CronDayOfMonth", "CronMonth",
                                         "CronDayOfWeek" };
    static const struct {
        const char *fields;
        const char *next; /* or a part of the error */
    } cases[] = {
        { "* * * * *", "2026-03-27 10:18" },
        { "17 * * * *", "2026-03-27 11:17" },
        { "*/15 * * * *", "2026-03-27 10:30" },
        { "5,50-55/2 9-10 * * *", "2026-03-27 10:50" },
        { "0 0 * * 7", "2026-03-29 00:00" },
        { "0 0 30 * *", "2026-03-30 00:00" },
        { "30 2 29 * *", "2026-04-29 02:30" }, /* that hour is skipped in March */
        { "0 0 15 * 2", "2026-03-31 00:00" },
        { "0 0 29 2 *", "2028-02-29 00:00" },
        { "0 0 31 4 *", "no date" },
        { "5-1 * * * *", "CronMinute" },
        { "* */0 * * *", "CronHour" },
        { "* * 0 * *", "CronDayOfMonth" },
        { ", * * * *", "CronMinute" },
    };
    const int64_t now_s = 1774603025; /* Friday 2026-03-27 10:17:05 there */

    (void)state;
    assert_int_equal(setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3", true), 0);
    tzset();
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        AUTO(classad) *job = classad_new();
        AUTO_STRINGS fields = { 0 };
        struct error found;
        struct tm local;

        text_split(cases[i].fields, " ", &fields);
        for (size_t field = 0; field < fields.count; field++) {
            classad_set_string(job, names[field], fields.items[field]);
        }

        const time_t next = schedule_next_cron_time(job, now_s, &found);

        if (next >= 0) {
            strftime(found.message, sizeof(found.message), "%F %R", localtime_r(&next, &local));
        }
        if (strstr(found.message, cases[i].next) == NULL) {
            fail_msg("%s gave %s", cases[i].fields, found.message);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = { cmocka_unit_test(next_time_is_the_first_minute_that_fits) };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
