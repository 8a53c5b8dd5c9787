/* Queue statements, their items, and sizes. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <inttypes.h>
#include <string.h>

#include "lib/submit/items.h"
#include "lib/submit/values.h"

/* Adds "COUNT VARIABLES:" and each item, or else the error. */
static void describe(const char *text, const char *below, struct buffer *out)
{
    const struct macro_origin origin = { .file = "f", .line = 1 };
    AUTO(lines) *lines = lines_open_text(below, strlen(below), "f");
    AUTO_QUEUE_STATEMENT statement = { 0 };
    AUTO(items) *items = NULL;
    struct error error;
    struct item item;
    int status = queue_statement_parse(text, &statement, &error);

    if (status == 0 && (items = items_open(&statement, &origin, lines, &error)) != NULL) {
        buffer_printf(out, "%" PRId64 " ", statement.count);
        add_joined(out, &statement.variables);
        buffer_add_char(out, ':');
        while ((status = items_next(items, &item, &error)) > 0) {
            buffer_printf(out, " %" PRId64 "=%s", item.index, item.text);
        }
    }
    if (status < 0 || items == NULL) {
        buffer_printf(out, "!%s", error.message);
    }
}

static void statements_give_their_items(void **state)
{
    static const char *const samples[][3] = {
        { "", "", "1 : 0=" },
        { " 2 * (1 + 2) ", "", "6 : 0=" },
        { "in a", "", "1 Item: 0=a" },
        { "2*3 x IN(a,b c)", "", "6 x: 0=a 1=b 2=c" },
        { "max({1, 2}) input, info from (a b)", "", "2 input,info: 0=a b" },
        { "x in in from", "", "1 x: 0=in 1=from" },
        { "x in ( a", " b, c\n# d\n\n ) \nrest", "1 x: 0=a 1=b 2=c" },
        { "x y from (", "a 1\n , ,\nf(x) 2\n)", "1 x,y: 0=a 1 1=f(x) 2" },
        { "x in [1::2] a b c d", "", "1 x: 1=b 3=d" },
        { "x in [ -3 : -1 ] (", "a b\nc d\n)", "1 x: 1=b 2=c" },
        { "x in [-9::2] a b c", "", "1 x: 0=a 2=c" },
        { "x in [7:] a", "", "1 x:" },
        { "x in [1]x [a]", "", "1 x: 0=[1]x 1=[a]" },
        { "x from printf 'a b\\nc' |", "", "1 x: 0=a b 1=c" },
    };

    (void)state;
    for (size_t i = 0; i < COUNT_OF(samples); i++) {
        AUTO_BUFFER seen = { 0 };

        describe(samples[i][0], samples[i][1], &seen);
        assert_string_equal(buffer_text(&seen), samples[i][2]);
    }
}

static void bad_statements_are_explained(void **state)
{
    static const char *const samples[][2] = {
        { "many", "!\"many\" is not a number of jobs" },
        { "2 # jobs", "!# starts a comment only" },
        { "-1", "!-1 jobs cannot be queued" },
        { "2147483648", "!2147483648 jobs cannot be queued" },
        { "x in", "!no items follow" },
        { "x in [::0] a", "!a slice's step" },
        { "x in [::-1] a", "!a slice's step" },
        { "x in [1:2:3:4] a", "!the slice cannot be read" },
        { "x in (a) b", "!\"b\" follows the closing" },
        { "x in (a", "!f, line 1: the list of items is never closed" },
        { "x from false |", "!f, line 1: " },
    };

    (void)state;
    for (size_t i = 0; i < COUNT_OF(samples); i++) {
        AUTO_BUFFER seen = { 0 };

        describe(samples[i][0], "", &seen);
        if (strstr(buffer_text(&seen), samples[i][1]) == NULL) {
            fail_msg("queue %s gave: %s", samples[i][0], buffer_text(&seen));
        }
    }
}

static void variables_have_a_limit(void **state)
{
    AUTO_BUFFER text = { 0 };
    AUTO_BUFFER seen = { 0 };

    (void)state;
    for (int i = 0; i <= MOST_QUEUE_VARIABLES; i++) {
        buffer_printf(&text, "v%d,", i);
    }
    buffer_add_text(&text, " in a");
    describe(buffer_text(&text), "", &seen);
    assert_string_equal(buffer_text(&seen), "!there are more than 1000 variables; use fewer");
}

static void rows_are_cut_into_fields(void **state)
{
    static const char *const samples[][2] = {
        { "a b\tc", "3 a|b|c" }, { "a , b ,c , d", "3 a|b|c , d" },
        { "a,,c", "3 a||c" },    { ",b,", "3 |b|" },
        { "a", "1 a||" },        { "a b \x1f c,d", "2 a b|c,d|" },
    };

    (void)state;
    for (size_t i = 0; i < COUNT_OF(samples); i++) {
        AUTO_FREE char *row = xstrdup(samples[i][0]);
        const char *fields[3];
        const size_t found = item_split(row, fields, COUNT_OF(fields));
        AUTO_FREE char *seen = xasprintf("%zu %s|%s|%s", found, fields[0], fields[1], fields[2]);

        assert_string_equal(seen, samples[i][1]);
    }
}

static void sizes_are_rounded_up_to_the_unit(void **state)
{
    static const struct {
        const char *text;
        int64_t size_mib;
    } samples[] = {
        { "512", 512 },     { "512.0", 512 }, { "0.1", 1 },     { ".5g", 512 },
        { "2GiB", 2048 },   { "2 gb", 2048 }, { "1025K", 2 },   { "2097152.000KB", 2048 },
        { "1P", 1L << 30 }, { "1 B", 1 },     { "1,024", -1 },  { "-1", -1 },
        { "2 Gigs", -1 },   { "GB", -1 },     { "1.2.3M", -1 }, { "99999999999999P", -1 },
        { "2 * 3", -1 },    { "", -1 },
    };

    (void)state;
    for (size_t i = 0; i < COUNT_OF(samples); i++) {
        int64_t size_mib = -1;

        assert_int_equal(size_parse(samples[i].text, MIB, &size_mib), samples[i].size_mib >= 0);
        assert_int_equal(size_mib, samples[i].size_mib);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(statements_give_their_items),
        cmocka_unit_test(bad_statements_are_explained),
        cmocka_unit_test(variables_have_a_limit),
        cmocka_unit_test(rows_are_cut_into_fields),
        cmocka_unit_test(sizes_are_rounded_up_to_the_unit),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
