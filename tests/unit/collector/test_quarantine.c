#include "daemons/collector/quarantine.h"
#include "tests/unit/testing.h"

static void test_the_share_set_aside_is_capped(void **state)
{
    static const struct {
        size_t machines;
        double share;
        size_t room;
    } cases[] = {
        { 0, 0.1, 0 },  { 1, 1, 0 },       { 2, 0.1, 1 },      { 19, 0.1, 1 },
        { 20, 0.1, 2 }, { 100, 0.29, 29 }, { 2000, 0.1, 200 }, { 5, 1, 4 },
    };

    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_int_equal(quarantine_room(cases[i].machines, cases[i].share), cases[i].room);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = { cmocka_unit_test(test_the_share_set_aside_is_capped) };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
