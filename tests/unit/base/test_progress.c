#include <string.h>

#include "lib/base/progress.h"
#include "tests/unit/testing.h"

static void bar_has_its_width_and_hides_no_part(void **state)
{
    struct dice dice = dice_new(1);

    (void)state;
    for (int round = 0; round < 2000; round++) {
        struct bar_part parts[5];
        const int width = roll(&dice, 40);
        int64_t total = 0;
        AUTO_BUFFER bar = { 0 };

        for (int i = 0; i < 5; i++) {
            parts[i] = (struct bar_part){ (int64_t)roll(&dice, 3) << roll(&dice, 40),
                                          (char)('a' + i), COLOUR_RED };
            total += parts[i].amount;
        }
        progress_add_bar(&bar, (struct progress_style){ 0 }, parts, 5, width);
        assert_int_equal(bar.length, width);
        for (int i = 0; i < 5 && width >= 5 && total > 0; i++) {
            const char *first = strchr(bar.data, parts[i].symbol);
            const size_t cells = first ? strrchr(bar.data, parts[i].symbol) - first + 1 : 0;

            assert_int_equal(cells > 0, parts[i].amount > 0);
            assert_float_equal(cells, (double)parts[i].amount / (double)total * width, 4);
        }
    }
}

static void pace_follows_a_change_and_fades_in_a_stall(void **state)
{
    struct pace pace = pace_from(0, 500);
    int64_t done = 500;
    double rate = pace_update(&pace, 10, 501);

    (void)state;
    assert_float_equal(rate, 0, 0);
    for (int64_t second = 1; second <= 200; second++) {
        done += second <= 100 ? 100 : 2;
        rate = pace_update(&pace, second * 1000, done);
    }
    assert_float_equal(rate, 2, 0.01);
    assert_in_range(100 * pace_update(&pace, 600 * 1000L, done), 1, 20);
}

static void pace_of_jobs_that_take_hours_is_steady(void **state)
{
    struct pace pace = pace_from(0, 0);

    (void)state;
    for (int64_t minute = 1; minute < 6000; minute++) {
        const double hourly = 3600 * pace_update(&pace, minute * 60 * 1000, minute / 60);

        assert_true(minute < 600 || (hourly > 0.9 && hourly < 1.01));
    }
}

static void figures_are_short(void **state)
{
    static const struct {
        double number;
        const char *said;
    } cases[] = {
        { 0.00001, "0.9/day 0.9 B/day 1s" },
        { 0.002, "7.2/h 7.2 B/h 1s" },
        { 0.5, "30/min 30 B/min 1s" },
        { 59.6, "60/s 60 B/s 1m00s" },
        { 7500, "7500/s 7.5 kB/s 2h05m" },
        { 999600, "999600/s 1.0 MB/s 11d13h" },
        { 1e10, "10000000000/s 10 GB/s 999d00h" },
    };

    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        AUTO_BUFFER text = { 0 };

        progress_add_rate(&text, cases[i].number, PROGRESS_JOBS);
        buffer_add_char(&text, ' ');
        progress_add_rate(&text, cases[i].number, PROGRESS_BYTES);
        buffer_add_char(&text, ' ');
        progress_add_duration(&text, cases[i].number);
        assert_string_equal(text.data, cases[i].said);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(bar_has_its_width_and_hides_no_part),
        cmocka_unit_test(pace_follows_a_change_and_fades_in_a_stall),
        cmocka_unit_test(pace_of_jobs_that_take_hours_is_steady),
        cmocka_unit_test(figures_are_short),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
