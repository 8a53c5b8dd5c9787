/* Each limit of ClassAds in docs/limits.md, from both sides. Work that grew faster than its input
 * would keep these from ending. */
#include <sys/mman.h>
#include <unistd.h>

#include "lib/base/file.h"
#include "lib/classad/ad_reader.h"
#include "lib/classad/codec.h"
#include "lib/classad/limits.h"
#include "lib/classad/references.h"
#include "tests/unit/classad/support.h"

/* These two free the text. */
static void assert_gives(char *text, const struct classad *ad, const char *expected)
{
    assert_value(text, ad, NULL, expected);
    free(text);
}

static void assert_refused(char *text, const char *reason)
{
    struct error error;

    assert_null(expr_parse(text, SYNTAX_NEW, &error));
    assert_mentions(&error, reason);
    free(text);
}

/* A0 is `first`, and each later one is `step`, with @ standing for the one before. */
static struct classad *ladder(const char *first, const char *step, int rungs)
{
    struct classad *ad = classad_new();

    classad_set_formula(ad, "A0", first);
    for (int i = 1; i <= rungs; i++) {
        AUTO_FREE char *name = xasprintf("A%d", i);
        AUTO_BUFFER text = { 0 };

        for (const char *letter = step; *letter != '\0'; letter++) {
            buffer_printf(&text, *letter == '@' ? "A%d" : "%c", *letter == '@' ? i - 1 : *letter);
        }
        classad_set_formula(ad, name, buffer_text(&text));
    }
    return ad;
}

TEST(nesting)
{
    static const char *const brackets[][2] = {
        { "(", ")" },     { "+", "" },     { "{", "}[0]" },
        { "[a=", "].a" }, { "int(", ")" }, { "1?", ":0" },
    };

    for (size_t i = 0; i < COUNT_OF(brackets); i++) {
        assert_gives(repeated(brackets[i][0], EXPR_MAX_DEPTH, "7", brackets[i][1]), NULL, "7");
        assert_refused(repeated(brackets[i][0], EXPR_MAX_DEPTH + 1, "7", brackets[i][1]),
                       "nested more than 500 deep");
    }
}

TEST(runs_are_not_nesting)
{
    assert_gives(repeated("x == 1 || ", 50000, "true", ""), NULL, "true");
    assert_gives(repeated("2 - 1 + ", 50000, "0", ""), NULL, "50000");
    assert_gives(repeated("false ? 1 : ", 50000, "7", ""), NULL, "7");
    assert_gives(repeated("x ?: ", 50000, "7", ""), NULL, "7");
    assert_gives(repeated("", 50000, "x", ".a[0]"), NULL, "undefined");
}

TEST(size_of_an_expression)
{
    assert_gives(repeated("1+", EXPR_MAX_TERMS - 2, "1", ""), NULL, "999999");
    assert_refused(repeated("1+", EXPR_MAX_TERMS - 1, "1", ""), "more than 1000000 terms");
    assert_gives(repeated("        ", EXPR_MAX_BYTES / 8 - 1, "       7", ""), NULL, "7");
    assert_refused(repeated("        ", EXPR_MAX_BYTES / 8, "7", ""), "longer than 16 MiB");

    AUTO_FREE char *mebibyte = repeated("xxxxxxxx", 1 << 17, "", "");
    AUTO_FREE char *string = xasprintf("\"%s\"", mebibyte);

    assert_gives(repeated("isError([a=", 63, string, "])"), NULL, "false");
    assert_refused(repeated("isError([a=", 64, string, "])"), "more than 64 MiB");
}

TEST(depth_of_an_evaluation)
{
    AUTO(classad) *ad = ladder("7", "@", 100000);
    AUTO_REFERENCES references = REFERENCES_EMPTY;

    assert_int_equal(classad_integer(ad, "A2000", 0), 7);
    assert_int_equal(classad_evaluate(ad, "A2001", NULL).type, VALUE_ERROR);
    references_add_attribute(&references, "A100000", ad);
    assert_int_equal(map_count(&references.own), 100001);
}

TEST(circles_end)
{
    static const char *const circles[] = {
        "A = A",         "A = B + B; B = A + A",          "A = eval(\"A\")", "A = L.x; L = {L}",
        "A = [x = A].x", "A = countMatches(A, {[], []})", "A = sum({A, A})",
    };

    for (size_t i = 0; i < COUNT_OF(circles); i++) {
        AUTO(classad) *ad = ad_of(circles[i]);

        assert_value("A", ad, NULL, "error");
    }
}

TEST(an_exhausted_evaluation_stops_at_every_level)
{
    AUTO_FREE char *sum = repeated("", 500000, "A", "+1");
    AUTO(classad) *ad = classad_new();

    classad_set_formula(ad, "A", sum);
    for (int i = 0; i < 100; i++) {
        assert_value("A", ad, NULL, "error");
    }
}

TEST(steps_of_an_evaluation)
{
    AUTO(classad) *ad = ladder("1", "@ + @", 60);

    assert_value("A20", ad, NULL, "1048576");
    assert_value("A21", ad, NULL, "error");
    assert_value("isError(A60) || true", ad, NULL, "error");
}

TEST(bytes_of_an_evaluation)
{
    AUTO(classad) *ad = ladder("\"xxxxxxxx\"", "strcat(@, @)", 60);
    AUTO_FREE char *ads = repeated("[],", 9999, "[]", "");
    AUTO_FREE char *list = xasprintf("{%s}", ads);

    assert_value("size(A16)", ad, NULL, "524288");
    assert_value("size(A60)", ad, NULL, "error");
    assert_value("size(replaceAll(\"x\", A12, A12))", ad, NULL, "error");
    classad_set_formula(ad, "Ads", list);
    assert_value("size(join(A10, evalInEachContext(1, Ads)))", ad, NULL, "error");
    assert_value("evalInEachContext(Ads, Ads)", ad, NULL, "error");
}

TEST(patterns_spend_steps)
{
    AUTO(classad) *ad = ladder("\"aaaaaaaa\"", "strcat(@, @)", 14);
    AUTO_FREE char *hosts = repeated("node123|", 900, "^b", "");

    classad_set_formula(ad, "Short", "strcat(substr(A13, 600), \"b\")");
    assert_value("size(Short)", ad, NULL, "64937");
    assert_value("regexp(\"^(a|b)*$\", A10)", ad, NULL, "true");
    assert_value("regexp(\"^(a+)+$\", strcat(A3, \"b\"))", ad, NULL, "error");
    assert_value("regexp(\"a*?[bc]\", A14)", ad, NULL, "error");
    assert_value("regexp(\"a{65000}\", strcat(Short, Short, Short, Short, Short, Short))", ad, NULL,
                 "error");
    assert_gives(xasprintf("regexp(\"%s\", \"b\")", hosts), NULL, "true");
    assert_gives(xasprintf("regexp(\"%s|%s\", \"b\")", hosts, hosts), NULL, "error");
}

TEST(attributes_of_an_ad)
{
    for (size_t extra = 0; extra <= 1; extra++) {
        AUTO_FREE char *text = repeated("A\n", AD_MAX_ATTRIBUTES + extra, "\n", "");
        const char *cursor = text;
        struct error error;
        AUTO(classad) *ad = classad_decode(&cursor, text + strlen(text), &error);

        assert_true((ad == NULL) == (extra > 0));
    }
}

/* Reads `count` comment lines of 1 MiB inside or between ads, from a real file. */
static int read_padded(const char *before, size_t count, const char *after, struct error *error)
{
    AUTO_CLOSE int fd = memfd_create("ads", MFD_CLOEXEC);
    AUTO_FREE char *path = xasprintf("/proc/self/fd/%d", fd);
    AUTO_FREE char *line = repeated("########", (1 << 17) - 1, "#######\n", "");
    struct classad *ad = NULL;
    int status = file_write_all(fd, before, strlen(before));

    for (size_t i = 0; i < count; i++) {
        status |= file_write_all(fd, line, strlen(line));
    }
    assert_int_equal(status | file_write_all(fd, after, strlen(after)), 0);

    AUTO(ad_reader) *reader = ad_reader_open(path, AD_FORM_AUTO, error);

    while ((status = ad_reader_next(reader, &ad, error)) > 0) {
        classad_unref(ad);
    }
    return status;
}

TEST(size_of_an_ad_in_a_file)
{
    struct error error;

    assert_int_equal(read_padded("A = 1\n\n", 65, "B = 2\n", &error), 0);
    assert_int_equal(read_padded("A = 1\n", 65, "B = 2\n", &error), -1);
    assert_mentions(&error, "line 1: the ad is longer than 64 MiB");
    assert_int_equal(read_padded("<c>", 100, "</c>", &error), -1);
    assert_mentions(&error, "the ad is longer than 64 MiB");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(nesting),
        cmocka_unit_test(runs_are_not_nesting),
        cmocka_unit_test(size_of_an_expression),
        cmocka_unit_test(depth_of_an_evaluation),
        cmocka_unit_test(circles_end),
        cmocka_unit_test(an_exhausted_evaluation_stops_at_every_level),
        cmocka_unit_test(steps_of_an_evaluation),
        cmocka_unit_test(bytes_of_an_evaluation),
        cmocka_unit_test(patterns_spend_steps),
        cmocka_unit_test(attributes_of_an_ad),
        cmocka_unit_test(size_of_an_ad_in_a_file),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
