#include "lib/job/run.h"
#include "tests/unit/testing.h"

static void a_lease_is_kept_within_bounds(void **state)
{
    static const int64_t asked_and_given_s[][2] = {
        { 1, 2 }, { 2, 2 }, { 2592000, 2592000 }, { 2592001, 2592000 }, { INT64_MAX, 2592000 },
    };
    AUTO(classad) *job = classad_new();

    (void)state;
    for (size_t i = 0; i < COUNT_OF(asked_and_given_s); i++) {
        classad_set_integer(job, "JobLeaseDuration", asked_and_given_s[i][0]);
        assert_int_equal(run_lease_ms(job), 1000 * asked_and_given_s[i][1]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = { cmocka_unit_test(a_lease_is_kept_within_bounds) };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
