/* Arguments and environments, in submit files and in ads. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <string.h>

#include "lib/classad/codec.h"
#include "lib/job/arguments.h"
#include "lib/job/environment.h"

typedef int text_reader_fn(const char *value, struct strings *words, struct error *error);
typedef int ad_reader_fn(const struct classad *job, struct strings *words, struct error *error);

struct sample {
    const char *text;
    const char *outcome; /* each word in brackets, or else a part of the error */
};

static void check(int status, const struct strings *words, const struct error *error,
                  const char *outcome)
{
    AUTO_BUFFER shown = { 0 };

    ARRAY_FOREACH(word, words) {
        buffer_printf(&shown, "[%s]", *word);
    }
    if (*outcome == '[' || *outcome == '\0') {
        assert_int_equal(status, 0);
        assert_string_equal(buffer_text(&shown), outcome);
    } else {
        assert_int_equal(status, -1);
        assert_int_equal(words->count, 0);
        assert_non_null(strstr(error->message, outcome));
    }
}

static void check_values(text_reader_fn *read, const struct sample *samples)
{
    for (; samples->text != NULL; samples++) {
        AUTO_STRINGS words = { 0 };
        struct error error;

        check(read(samples->text, &words, &error), &words, &error, samples->outcome);
    }
}

/* Each text is an ad as daemons send it. */
static void check_ads(ad_reader_fn *read, const struct sample *samples)
{
    for (; samples->text != NULL; samples++) {
        AUTO_FREE char *lines = xasprintf("%s\n\n", samples->text);
        const char *cursor = lines;
        AUTO_STRINGS words = { 0 };
        struct error error;
        AUTO(classad) *job = classad_decode(&cursor, lines + strlen(lines), &error);

        assert_non_null(job);
        check(read(job, &words, &error), &words, &error, samples->outcome);
    }
}

static void arguments_in_a_submit_file(void **state)
{
    (void)state;
    check_values(arguments_from_submit, (const struct sample[]){
                                            { "a  \t b", "[a][b]" },
                                            { "\\\"a\\\" 'b c' C:\\d", "[\"a\"]['b][c'][C:\\d]" },
                                            { "\"\"", "" },
                                            { "\"a 'b  c' \"\"d\"\" 'it''s' '' e\\f\" ",
                                              "[a][b  c][\"d\"][it's][][e\\f]" },
                                            { "\"a'b c'd\"", "[ab cd]" },
                                            { "a \"b c\"", "does not group words" },
                                            { "\"a", "never closed" },
                                            { "\"a 'b\"", "single quote at 'b" },
                                            { "\"a\" b", "b follows the closing" },
                                            { 0 },
                                        });
}

static void arguments_in_an_ad(void **state)
{
    (void)state;
    check_ads(arguments_from_ad, (const struct sample[]){
                                     { "Cmd=\"x\"", "" },
                                     { "Args=\"'a b' c\"", "['a][b'][c]" },
                                     { "Args=\"old\"\nArguments=\"'a b' c\"", "[a b][c]" },
                                     { "Args=\"old\"\nArguments=undefined", "[old]" },
                                     { "N=3\nArguments=strcat(\"-n \", N)", "[-n][3]" },
                                     { "Arguments=\"'a\"", "cannot read the job's Arguments" },
                                     { "Arguments=3", "not a string" },
                                     { 0 },
                                 });
}

static void environment_in_a_submit_file(void **state)
{
    (void)state;
    check_values(environment_from_submit,
                 (const struct sample[]){
                     { "A=1; B=two words;;C=", "[A=1][B=two words][C=]" },
                     { "|A=1;2|B=\"3\"", "[A=1;2][B=\"3\"]" },
                     { "\"A=1 B='x  y;z' C=\"\"q\"\" A=k=v\"", "[A=k=v][B=x  y;z][C=\"q\"]" },
                     { "\"a=1 A=2 $$(Extra)\"", "[a=1][A=2][$$(Extra)]" },
                     { "\"A = 1\"", "\"A\" is not NAME=value" },
                     { "A=1;=2", "\"=2\" is not NAME=value" },
                     { 0 },
                 });
}

static void environment_in_an_ad(void **state)
{
    (void)state;
    check_ads(environment_from_ad, (const struct sample[]){
                                       { "Cmd=\"x\"", "" },
                                       { "Env=\"A=1;B=x y\"", "[A=1][B=x y]" },
                                       { "Env=\"A=1;2|B=3\"\nEnvDelim=\"|\"", "[A=1;2][B=3]" },
                                       { "Env=\"A=old\"\nEnvironment=\"B='x y'\"", "[B=x y]" },
                                       { "Environment=\"$$(Extra)\"", "not NAME=value" },
                                       { "Environment={}", "not a string" },
                                       { 0 },
                                   });
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(arguments_in_a_submit_file),
        cmocka_unit_test(arguments_in_an_ad),
        cmocka_unit_test(environment_in_a_submit_file),
        cmocka_unit_test(environment_in_an_ad),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
