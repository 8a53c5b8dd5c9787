#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "lib/config/log_limit.h"

static void test_sizes_and_ages_are_read(void **state)
{
    static const struct {
        const char *text;
        struct log_limit limit;
    } cases[] = {
        { "0", { 0, false } },
        { "640000", { 640000, false } },
        { "10 Mb", { 10 << 20, false } },
        { "10MB", { 10 << 20, false } },
        { "10M", { 10 << 20, false } },
        { "10m", { 600, true } },
        { "10 Min", { 600, true } },
        { "1 Day", { 86400, true } },
        { "2 wk", { 1209600, true } },
        { "4 * 1024 * 1024", { 4 << 20, false } },
    };
    struct log_limit limit;
    struct error error;

    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_int_equal(log_limit_parse(cases[i].text, &limit, &error), 0);
        assert_int_equal(limit.amount, cases[i].limit.amount);
        assert_int_equal(limit.is_time, cases[i].limit.is_time);
    }
}

static void test_anything_else_is_refused(void **state)
{
    static const char *const texts[] = {
        "-1", "Mb", "10 miles", "1.5 Gb", "true", "99999999999 Tb"
    };
    struct log_limit limit;
    struct error error;

    (void)state;
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        assert_int_equal(log_limit_parse(texts[i], &limit, &error), -1);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_sizes_and_ages_are_read),
        cmocka_unit_test(test_anything_else_is_refused),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
