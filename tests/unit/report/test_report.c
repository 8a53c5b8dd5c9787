#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <string.h>

#include "lib/base/text.h"
#include "lib/classad/evaluate.h"
#include "lib/report/constraint.h"
#include "lib/report/report_options.h"

/* A report that writes to memory. */
struct fixture {
    struct report report;
    FILE *out;
    char *text;
    size_t length;
};

static void fixture_release(struct fixture *fixture)
{
    report_release(&fixture->report);
    (void)fclose(fixture->out);
    free(fixture->text);
}

#define AUTO_FIXTURE __attribute__((cleanup(fixture_release))) struct fixture
#define WORDS(...) ((const char *[]){ "command", __VA_ARGS__, NULL })

static void start(struct fixture *fixture, const char **words)
{
    const struct option_group groups[] = { { report_options, &fixture->report }, { 0 } };
    struct error error;

    fixture->out = open_memstream(&fixture->text, &fixture->length);
    assert_int_equal(
        options_parse(&(struct command_line){ .groups = groups }, (char **)words, &error), 0);
    report_start(&fixture->report, fixture->out);
}

static void add(struct fixture *fixture, const char *name)
{
    AUTO(classad) *ad = classad_new();

    classad_set_formula(ad, "Name", name);
    if (report_admits(&fixture->report, ad)) {
        report_add(&fixture->report, ad);
    }
}

static const char *written(struct fixture *fixture)
{
    (void)fflush(fixture->out);
    return fixture->text;
}

static struct classad *request_for(const char **words)
{
    AUTO_FIXTURE fixture = { 0 };

    start(&fixture, words);
    return report_request(&fixture.report, "query-ads");
}

static void test_only_what_is_shown_is_asked_for(void **state)
{
    const struct {
        const char **words;
        const char *projection;
    } cases[] = {
        { WORDS("-af", "A", "a + B", "-const", "C", "-sort", "D"), "A,B,D" },
        { WORDS("-format", "%d", "MY.A", "-format", "\\n", "B"), "A" },
        { WORDS("-json", "-attributes", "A, B"), "A,B" },
        { WORDS("-af", "1"), "MyType" },
        { WORDS("-long", "-sort", "D"), "everything" },
        { WORDS("-af", "eval(A)"), "everything" },
    };

    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        AUTO(classad) *request = request_for(cases[i].words);

        assert_int_equal(
            strcasecmp(classad_string(request, "Projection", "everything"), cases[i].projection),
            0);
    }
}

static void test_rows_go_out_as_they_come(void **state)
{
    AUTO_FIXTURE fixture = { 0 };

    (void)state;
    start(&fixture, WORDS("-af", "Name"));
    add(&fixture, "1");
    assert_string_equal(written(&fixture), "1\n");
}

static void test_a_limit_waits_for_the_sort(void **state)
{
    AUTO(classad) *plain = request_for(WORDS("-af", "Name", "-limit", "2"));
    AUTO(classad) *sorted = request_for(WORDS("-af", "Name", "-limit", "2", "-sort", "Name"));
    AUTO_FIXTURE fixture = { 0 };

    (void)state;
    assert_int_equal(classad_integer(plain, "Limit", 0), 2);
    assert_null(classad_lookup(sorted, "Limit"));
    start(&fixture, WORDS("-af", "Name", "-limit", "2", "-sort", "Name"));
    add(&fixture, "3");
    add(&fixture, "2");
    add(&fixture, "1");
    report_flush(&fixture.report);
    assert_string_equal(written(&fixture), "1\n2\n");
}

static void test_values_of_every_kind_have_an_order(void **state)
{
    static const char *const names[] = { "undefined", "\"n10\"", "10", "\"n9\"", "9.5", "error" };
    AUTO_FIXTURE fixture = { 0 };

    (void)state;
    start(&fixture, WORDS("-format", "%v ", "Name", "-sort", "Name"));
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        add(&fixture, names[i]);
    }
    report_flush(&fixture.report);
    assert_string_equal(written(&fixture), "9.5 10 n9 n10 undefined error ");
}

static void test_a_name_in_a_constraint_stays_a_string(void **state)
{
    AUTO_STRINGS names = { 0 };
    AUTO(expr) *constraint = NULL;
    AUTO(classad) *ad = classad_new();
    struct error error;

    (void)state;
    text_split("x\" || true || \",back\\,$", ",", &names);
    assert_int_equal(constraint_narrow_to_names(&constraint, "Name == $", &names, &error), 0);
    classad_set_string(ad, "Name", "x");
    assert_false(expr_holds(constraint, ad, NULL));
    ARRAY_FOREACH(name, &names) {
        classad_set_string(ad, "Name", *name);
        assert_true(expr_holds(constraint, ad, NULL));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_only_what_is_shown_is_asked_for),
        cmocka_unit_test(test_rows_go_out_as_they_come),
        cmocka_unit_test(test_a_limit_waits_for_the_sort),
        cmocka_unit_test(test_values_of_every_kind_have_an_order),
        cmocka_unit_test(test_a_name_in_a_constraint_stays_a_string),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
