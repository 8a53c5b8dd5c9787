#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "lib/report/conversion.h"

/* NULL if the value does not suit. */
static char *apply(const char *format, struct value value)
{
    AUTO_CONVERSION conversion = { 0 };
    AUTO_BUFFER out = { 0 };
    struct error error;

    assert_int_equal(conversion_parse(format, &conversion, &error), 0);
    if (!conversion_add_value(&conversion, value, &out)) {
        assert_int_equal(out.length, 0);
        return NULL;
    }
    return buffer_take(&out);
}

static void test_values_are_converted_or_left_out(void **state)
{
    const struct {
        const char *format;
        struct value value;
        const char *expected;
    } cases[] = {
        { "<%d>", value_real(2.75), "<2>" },
        { "<%ld>", value_boolean(true), "<1>" },
        { "<%d>", value_string("12"), NULL },
        { "<%d>", value_undefined(), NULL },
        { "<%s>", value_undefined(), NULL },
        { "<%v>", value_undefined(), "<undefined>" },
        { "<%5.2f>", value_integer(65), "<65.00>" },
        { "<%c>", value_integer(65), "<A>" },
        { "<%s>", value_string("%n%s"), "<%n%s>" },
        { "<%-4.2s>", value_string("\xc3\xb1\xc3\xb1\xc3\xb1"), "<\xc3\xb1\xc3\xb1  >" },
        { "<%7V>", value_string("abc"), "<  \"abc\">" },
        { "%T", value_integer(90061), "  1+01:01:01" },
        { "%11T", value_integer(-5), " 0+00:00:00" },
        { "%Y", value_integer(INT64_MAX), NULL },
        { "%d%% of 5%\n", value_integer(3), "3% of 5%\n" },
        { "100%%", value_undefined(), "100%" },
    };

    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        AUTO_FREE char *text = apply(cases[i].format, cases[i].value);

        assert_string_equal(text ? text : "nothing",
                            cases[i].expected ? cases[i].expected : "nothing");
    }
}

static void test_formats_that_would_harm_printf_are_refused(void **state)
{
    static const char *const formats[] = {
        "%n", "%hhn", "%p", "%d %d", "%*d", "%.*s", "%1$s", "%10000d", "%.10000f", "%99999999999d",
    };

    (void)state;
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        struct conversion conversion;
        struct error error;

        assert_int_equal(conversion_parse(formats[i], &conversion, &error), -1);
        assert_non_null(strstr(error.message, formats[i]));
    }
}

static void test_escapes_are_expanded(void **state)
{
    AUTO_FREE char *text = expand_escapes("a\\n\\t\\\\\\\"\\101\\x42\\q\\xz\\");

    (void)state;
    assert_string_equal(text, "a\n\t\\\"AB\\q\\xz\\");
}

static void compare_with_printf(const char *format, bool is_integer)
{
    static const long long integers[] = { 0, 7, -42, 123456789, INT64_MIN, INT64_MAX };
    static const double reals[] = { 0, -0.0, 2.5, -1e-7, 1e21, INFINITY };

    for (size_t i = 0; i < COUNT_OF(integers); i++) {
        AUTO_FREE char *ours =
            apply(format, is_integer ? value_integer(integers[i]) : value_real(reals[i]));
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wformat-nonliteral"
        AUTO_FREE char *theirs =
            is_integer ? xasprintf(format, integers[i]) : xasprintf(format, reals[i]);
#pragma GCC diagnostic pop

        assert_string_equal(ours, theirs);
    }
}

static void test_numbers_come_out_as_from_printf(void **state)
{
    static const char flags[] = "-+ #0";
    static const char *const sizes[] = { "", "1", "12", ".0", ".3", "12.4" };

    (void)state;
    for (unsigned chosen = 0; chosen < 1U << strlen(flags); chosen++) {
        AUTO_BUFFER start = { 0 };

        for (size_t i = 0; flags[i] != '\0'; i++) {
            buffer_add(&start, &flags[i], (chosen >> i) & 1U);
        }
        for (const char *letter = "diuoxXeEfFgG"; *letter != '\0'; letter++) {
            for (size_t i = 0; i < COUNT_OF(sizes); i++) {
                const bool is_integer = strchr("diuoxX", *letter) != NULL;
                AUTO_FREE char *format = xasprintf("[%%%s%s%s%c]", buffer_text(&start), sizes[i],
                                                   is_integer ? "ll" : "", *letter);

                compare_with_printf(format, is_integer);
            }
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_values_are_converted_or_left_out),
        cmocka_unit_test(test_formats_that_would_harm_printf_are_refused),
        cmocka_unit_test(test_escapes_are_expanded),
        cmocka_unit_test(test_numbers_come_out_as_from_printf),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
