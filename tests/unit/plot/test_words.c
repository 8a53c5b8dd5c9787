/* Labels, and the writer of markup. */
#include "tests/unit/testing.h"

#include <math.h>

#include "lib/plot/label.h"
#include "lib/plot/markup.h"

static void test_durations_have_at_most_two_units(void **state)
{
    static const struct {
        int64_t duration_ms;
        const char *text;
    } cases[] = {
        { -1, "-" },
        { 0, "0 s" },
        { 999, "999 ms" },
        { 1000, "1 s" },
        { 4249, "4.2 s" },
        { 9999, "10 s" },
        { 59499, "59 s" },
        { 59500, "1 min" },
        { 372000, "6 min 12 s" },
        { 3630000, "1 h" },
        { 11100000, "3 h 5 min" },
        { 187200000, "2 d 4 h" },
        { INT64_MAX, "106751991167 d 7 h" },
    };

    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_string_equal(label_of_duration(cases[i].duration_ms).text, cases[i].text);
    }
}

static void test_counts_and_sizes(void **state)
{
    (void)state;
    assert_string_equal(label_of_count(1002003).text, "1,002,003");
    assert_string_equal(label_of_things(1, "job").text, "1 job");
    assert_string_equal(label_of_things(0, "job").text, "0 jobs");
    assert_string_equal(label_of_memory(1023).text, "1023 MB");
    assert_string_equal(label_of_memory(1536).text, "1.5 GB");
}

static void test_text_is_tamed_and_cut_by_columns(void **state)
{
    static const struct {
        const char *text;
        size_t most;
        const char *drawn;
        size_t columns;
    } cases[] = {
        { "señal", 5, "señal", 5 },
        { "señales", 6, "señ...", 6 },
        { "日本語の名前", 8, "日本...", 7 },
        { "\033[2J\n", 40, "\\x1b[2J\\x0a", 11 },
        { "\xc2\x9bm", 40, "\\xc2\\x9bm", 9 }, /* the one-character form of that escape */
        { "a\xe2\x80\xaez", 40, "a\\xe2\\x80\\xaez", 14 }, /* NOLINT: right to left from here on */
        { "\xef\xbf\xbf", 40, "\\xef\\xbf\\xbf", 12 },     /* which XML forbids */
        { "caf\xe9 \xe6\x97", 40, "caf\\xe9 \\xe6\\x97", 16 }, /* Latin-1, and half a character */
    };

    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        AUTO_BUFFER drawn = { 0 };

        assert_int_equal(label_add_text(&drawn, cases[i].text, cases[i].most), cases[i].columns);
        assert_string_equal(drawn.data, cases[i].drawn);
    }
}

static void test_no_argument_is_markup(void **state)
{
    AUTO_BUFFER out = { 0 };

    (void)state;
    markup(&out, "<a b='%s'>%d %zu %g %g %g %g%%</a>", "'\"><&%s\033", -3, (size_t)7, 100.0, 0.5,
           1e7 + 0.126, NAN);
    assert_string_equal(out.data,
                        "<a b='&#39;&#34;&#62;&#60;&#38;%s\\x1b'>-3 7 100 0.5 10000000.13 0%</a>");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_durations_have_at_most_two_units),
        cmocka_unit_test(test_counts_and_sizes),
        cmocka_unit_test(test_text_is_tamed_and_cut_by_columns),
        cmocka_unit_test(test_no_argument_is_markup),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
