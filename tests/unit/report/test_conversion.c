#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "lib/report/conversion.h"

#define INTEGER(number)                                                                            \
    {                                                                                              \
        .type = VALUE_INTEGER, .integer = (number)                                                 \
    }
#define REAL(number)                                                                               \
    {                                                                                              \
        .type = VALUE_REAL, .real = (number)                                                       \
    }
#define STRING(text)                                                                               \
    {                                                                                              \
        .type = VALUE_STRING, .string = (text)                                                     \
    }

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
    static const struct {
        const char *format;
        struct value value;
        const char *expected;
    } cases[] = {
        { "<%d>", REAL(2.75), "<2>" },
        { "<%ld>", { .type = VALUE_BOOLEAN, .boolean = true }, "<1>" },
        { "<%d>", STRING("12"), NULL },
        { "<%d>", { .type = VALUE_UNDEFINED }, NULL },
        { "<%s>", { .type = VALUE_UNDEFINED }, NULL },
        { "<%v>", { .type = VALUE_UNDEFINED }, "<undefined>" },
        { "<%5.2f>", INTEGER(65), "<65.00>" },
        { "<%c>", INTEGER(65), "<A>" },
        { "<%s>", STRING("%n%s"), "<%n%s>" },
        { "<%-4.2s>", STRING("\xc3\xb1\xc3\xb1\xc3\xb1"), "<\xc3\xb1\xc3\xb1  >" },
        { "<%7V>", STRING("abc"), "<  \"abc\">" },
        { "%T", INTEGER(90061), "  1+01:01:01" },
        { "%11T", INTEGER(-5), " 0+00:00:00" },
        { "%Y", INTEGER(INT64_MAX), NULL },
        { "%d%% of 5%\n", INTEGER(3), "3% of 5%\n" },
        { "100%%", { .type = VALUE_UNDEFINED }, "100%" },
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
        AUTO_FREE char *ours = apply(format, is_integer ? (struct value)INTEGER(integers[i])
                                                        : (struct value)REAL(reals[i]));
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
