/* Where a job's wall time is said to have gone. */
#include "tests/unit/testing.h"

#include "daemons/starter/kernel_file.h"
#include "daemons/starter/timesheet.h"

#define CLOSE_S 1e-6

static void test_each_second_goes_to_its_cause(void **state)
{
    static const struct {
        struct stretch stretch;
        double seconds[TIME_USE_COUNT];
    } cases[] = {
        { { .wall_s = 1 }, { [TIME_ASLEEP] = 1 } },
        { { .wall_s = 1, .was_suspended = true, .cpu_s = 0.1 }, { [TIME_SUSPENDED] = 1 } },
        { { .wall_s = 1, .cpu_s = 8, .queued_s = 3 }, { [TIME_ON_CPU] = 1 } },
        { { .wall_s = 1, .cpu_s = 0.25, .queued_s = 0.75 },
          { [TIME_ON_CPU] = 0.25, [TIME_WAITING_FOR_CPU] = 0.75 } },
        { { .wall_s = 1, .cpu_s = 0.2, .seen_cpu_s = 0.05, .queued_s = 0.15 },
          { [TIME_ON_CPU] = 0.2, [TIME_WAITING_FOR_CPU] = 0.6, [TIME_ASLEEP] = 0.2 } },
        { { .wall_s = 1, .cpu_s = 0.25, .ended_at_work = true },
          { [TIME_ON_CPU] = 0.25, [TIME_WAITING_FOR_CPU] = 0.75 } },
        { { .wall_s = 1, .cpu_s = 0.25, .waiting = WAITING_FOR_DISK },
          { [TIME_ON_CPU] = 0.25, [TIME_WAITING_FOR_DISK] = 0.75 } },
        { { .wall_s = 1, .stalled_s = 0.5, .waiting = WAITING_FOR_REMOTE_FILES },
          { [TIME_STALLED_ON_MEMORY] = 0.5, [TIME_WAITING_FOR_REMOTE_FILES] = 0.5 } },
    };

    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct timesheet sheet = { 0 };

        timesheet_add(&sheet, &cases[i].stretch);
        for (enum time_use use = 0; use < TIME_USE_COUNT; use++) {
            assert_float_equal(sheet.seconds[use], cases[i].seconds[use], CLOSE_S);
        }
    }
}

static void test_a_job_seen_at_work_waits_for_what_it_last_did(void **state)
{
    struct timesheet sheet = { 0 };

    (void)state;
    timesheet_add(&sheet, &(struct stretch){ .wall_s = 1, .waiting = WAITING_FOR_DISK });
    timesheet_add(&sheet, &(struct stretch){ .wall_s = 1, .cpu_s = 0.5, .is_runnable = true });
    assert_float_equal(sheet.seconds[TIME_WAITING_FOR_DISK], 1.5, CLOSE_S);
}

static void test_the_parts_always_add_up(void **state)
{
    struct dice dice = dice_new(5);
    struct timesheet sheet = { 0 };
    double left_s = 0;

    (void)state;
    for (int i = 0; i < 1000; i++) {
        const struct stretch stretch = {
            .wall_s = roll(&dice, 100) / 100.0,
            .was_suspended = roll(&dice, 10) == 0,
            .cpu_s = roll(&dice, 200) / 100.0 - 0.5,
            .queued_s = roll(&dice, 100) / 100.0,
            .stalled_s = roll(&dice, 20) / 100.0,
            .is_runnable = roll(&dice, 2),
            .waiting = roll(&dice, WAITING_FOR_REMOTE_FILES + 1),
        };

        timesheet_add(&sheet, &stretch);
        left_s += stretch.wall_s;
    }
    for (enum time_use use = 0; use < TIME_USE_COUNT; use++) {
        assert_true(sheet.seconds[use] > 0);
        left_s -= sheet.seconds[use];
    }
    assert_float_equal(left_s, 0, CLOSE_S);
}

static void test_kernel_functions_tell_the_wait(void **state)
{
    (void)state;
    assert_int_equal(waiting_in_function("hrtimer_nanosleep", 'S'), WAITING_ASLEEP);
    assert_int_equal(waiting_in_function("0", 'D'), WAITING_FOR_DISK);
    assert_int_equal(waiting_in_function("folio_wait_bit_common", 'D'), WAITING_FOR_DISK);
    assert_int_equal(waiting_in_function("kernel_clone", 'D'), WAITING_ASLEEP);
    assert_int_equal(waiting_in_function("rpc_wait_bit_killable", 'D'), WAITING_FOR_REMOTE_FILES);
    assert_int_equal(waiting_in_function("request_wait_answer", 'S'), WAITING_FOR_REMOTE_FILES);
    assert_int_equal(waiting_in_function("fuse_dev_do_read", 'S'), WAITING_ASLEEP);
    assert_int_equal(waiting_in_function("reclaim_throttle", 'D'), WAITING_FOR_MEMORY);
}

static void test_a_field_is_found_only_at_the_start_of_its_line(void **state)
{
    static const char text[] = "inactive_anon 1\nanon_thp 2\n\nanon 3\nRssAnon:\t  4 kB";

    (void)state;
    assert_int_equal(kernel_field(text, "anon "), 3);
    assert_int_equal(kernel_field(text, "RssAnon:"), 4);
    assert_int_equal(kernel_field(text, "shmem "), 0);
    assert_int_equal(kernel_field("", ""), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_each_second_goes_to_its_cause),
        cmocka_unit_test(test_a_job_seen_at_work_waits_for_what_it_last_did),
        cmocka_unit_test(test_the_parts_always_add_up),
        cmocka_unit_test(test_kernel_functions_tell_the_wait),
        cmocka_unit_test(test_a_field_is_found_only_at_the_start_of_its_line),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
