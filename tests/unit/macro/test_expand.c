#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#include <cmocka.h>

#include "lib/base/text.h"
#include "lib/macro/expand.h"
#include "lib/macro/reader.h"

static const char definitions[] = "N = 7.9\n"
                                  "AREA = 2 * $(SIDE)\n"
                                  "SIDE = 6\n"
                                  "EMPTY =\n"
                                  "NAME = abcdef\n"
                                  "WHICH = SIDE\n"
                                  "LIST = red, green, blue\n"
                                  "LOWER = toLower(\"Host.EDU\")\n"
                                  "FILE = /data/run7/out.tar.gz\n"
                                  "QUOTED = \"a b/c.d\"\n"
                                  "PER_JOB = out.$(Process)\n"
                                  "PING = $(PONG)\n"
                                  "PONG = $(PING)\n"
                                  "BAD = $INT(NAME)\n"
                                  "TYPO = $(proccess)\n";

static const char *find_live(const char *name, void *context)
{
    (void)context;
    return text_equal_nocase(name, "Process") ? "3" : text_equal(name, "Item") ? "$(SIDE)" : NULL;
}

static void note_undefined(const char *name, const struct macro_origin *origin, void *context)
{
    buffer_printf(context, "%s@%d ", name, origin ? origin->line : 0);
}

static struct macro_table *make_table(struct buffer *undefined)
{
    static const struct macro_dialect dialect = { .live = find_live, .undefined = note_undefined };
    struct macro_table *table = macro_table_new(&dialect, undefined);
    struct error error;

    assert_int_equal(macro_read_text(table, definitions, "f", &error), 0);
    return table;
}

static void assert_refused(struct macro_table *table, const char *text, const char *cause)
{
    AUTO_BUFFER out = { 0 };
    struct error error = { 0 };

    buffer_add_text(&out, "kept");
    if (macro_expand(table, text, NULL, &out, NULL, &error) == 0 || !strstr(error.message, cause)) {
        fail_msg("%.80s gave \"%.80s\" and \"%s\"", text, out.data, error.message);
    }
    assert_string_equal(out.data, "kept");
}

static void test_texts_expand(void **state)
{
    static const char *const cases[][2] = {
        { "<$(area)> <$(NOPE)>", "<2 * 6> <>" },
        { "$(NOPE:a(b):c) $(EMPTY:$(SIDE)) $(SIDE:$(PING))", "a(b):c 6 6" },
        { "$($(WHICH)) $(SI$(NOPE:DE):no)", "6 6" },
        { "$(Item) $(PER_JOB)", "6 out.3" },
        { "$(DOLLAR)(SIDE) $$(SIDE) $$([1+$(SIDE)]) $$$(SIDE)", "$(SIDE) $$(SIDE) $$([1+6]) $$6" },
        { "$ $$ $() $(ls -l) $FOO(x) $env(A) $Fz(FILE) $(N",
          "$ $$ $() $(ls -l) $FOO(x) $env(A) $Fz(FILE) $(N" },
        { "$(echo $(SIDE))", "$(echo 6)" },
        { "$ENV(MACRO_TEST) $ENV(MACRO_UNSET) $ENV(MACRO_UNSET:$(SIDE))", "$(SIDE) UNDEFINED 6" },
        { "$INT(N) $INT(AREA,%04d) $INT(AREA,Area=%x%%) $INT($(SIDE)+1)", "7 0012 Area=c% 7" },
        { "$INT(max({1,5})) $INT(NOPE:4) $INT(3 > 2) $INT(Process,%ld)", "5 4 1 3" },
        { "$INT(9007199254740993)", "9007199254740993" },
        { "$REAL(N) $REAL(3) $REAL(1/8.0,%.2f) $REAL(1e20)", "7.9 3 0.12 1E+20" },
        { "a.$REAL(3,%g) $REAL(N,%.0f) $REAL(N,%g)", "a.3.0 8.0 7.9" },
        { "$STRING(LOWER) $STRING(NAME,<%8s>) $STRING(FILE)",
          "host.edu <  abcdef> /data/run7/out.tar.gz" },
        { "$EVAL(AREA) $EVAL(LOWER) $EVAL(1 < 2) $EVAL(N)",
          "12 host.edu true 7.900000000000000E+00" },
        { "$SUBSTR(NAME,2) $SUBSTR(NAME,0,-2) $SUBSTR(NAME, 1, 3) $SUBSTR(NAME,-1)",
          "cdef abcd bcd f" },
        { "<$SUBSTR(NAME,4,-3)> <$SUBSTR(NAME,99)> <$SUBSTR(NOPE,0)> $SUBSTR(NAME,-99,2)",
          "<> <> <> ab" },
        { "$CHOICE(1,LIST) $CHOICE(Process,a,b,,d) <$CHOICE(1,a,,c)> $CHOICE(2,$(LIST))",
          "green d <> blue" },
        { "$RANDOM_CHOICE(only) $RANDOM_INTEGER(-4, -3, 2)", "only -4" },
        { "$Fp(FILE) $Fpb(FILE) $Fd(FILE) $Fddb(FILE) $Fdddd(FILE)",
          "/data/run7/ /data/run7 run7/ data/run7 /data/run7/" },
        { "$Fn(FILE) $Fx(FILE) $Fxb(FILE) $Fdnx(FILE) $Fpn(FILE)",
          "out.tar .gz gz run7/out.tar.gz /data/run7/out.tar" },
        { "$Fn(QUOTED) $Fq(QUOTED) $Fqan(QUOTED) $Fw(QUOTED) $Fud(a\\b\\c)",
          "c \"a b/c.d\" 'c' a b\\c.d b/" },
        { "$Fn(.rc) <$Fx(.rc)> <$Fp(plain)> <$Fn(a/)> $Ff(/x) $Fn($(WHICH))",
          ".rc <> <> <> /x SIDE" },
        { "$DIRNAME(FILE) $BASENAME(FILE, .tar.gz) $BASENAME(FILE,.zip)",
          "/data/run7/ out out.tar.gz" },
    };
    AUTO_BUFFER undefined = { 0 };
    AUTO(macro_table) *table = make_table(&undefined);

    (void)state;
    setenv("MACRO_TEST", "$(SIDE)", 1);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        AUTO_BUFFER out = { 0 };
        struct error error;

        if (macro_expand(table, cases[i][0], NULL, &out, NULL, &error) < 0) {
            fail_msg("%s: %s", cases[i][0], error.message);
        }
        assert_string_equal(buffer_text(&out), cases[i][1]);
    }
}

static void test_mistakes_name_their_cause(void **state)
{
    static const char *const cases[][2] = {
        { "$(PING)", "f, line 13: macros refer to each other in a cycle (PING -> PONG -> PING)" },
        { "$(BAD)", "f, line 14: $INT(NAME): \"abcdef\" does not evaluate to a number" },
        { "$REAL(BAD)", "f, line 14: $INT(NAME)" },
        { "$INT(1,%s)", "one conversion" },
        { "$INT(1,%n)", "one conversion" },
        { "$INT(1,%d%d)", "one conversion" },
        { "$INT(1,%*d)", "one conversion" },
        { "$INT(1,%9999d)", "one conversion" },
        { "$STRING(NAME,%)", "one conversion" },
        { "$REAL(1,plain)", "one conversion" },
        { "$CHOICE(3,LIST)", "the index is 3, but the choices are numbered 0 to 2" },
        { "$CHOICE(-1,LIST)", "the index is -1" },
        { "$CHOICE(0)", "nothing to choose from" },
        { "$RANDOM_CHOICE(EMPTY)", "nothing to choose from" },
        { "$RANDOM_INTEGER(2,1)", "MIN may not be above MAX" },
        { "$RANDOM_INTEGER(1,2,0)", "STEP has to be 1 or more" },
        { "$SUBSTR(NAME)", "write $SUBSTR(NAME, START)" },
    };
    AUTO_BUFFER undefined = { 0 };
    AUTO(macro_table) *table = make_table(&undefined);

    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_refused(table, cases[i][0], cases[i][1]);
    }
}

static void test_expansion_tells_whether_it_varies(void **state)
{
    static const struct {
        const char *text;
        bool varies;
    } cases[] = {
        { "$(AREA) $INT(AREA) $$(Process)", false },
        { "$(SIDE:$(Process))", false },
        { "$(PER_JOB)", true },
        { "$Fn(Item)", true },
        { "$RANDOM_CHOICE(a)", true },
        { "$RANDOM_INTEGER(1,1)", true },
        { "$INT(random(5))", true },
        { "$EVAL(time())", true },
    };
    AUTO_BUFFER undefined = { 0 };
    AUTO(macro_table) *table = make_table(&undefined);

    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        AUTO_BUFFER out = { 0 };
        struct error error;
        bool varies = false;

        assert_int_equal(macro_expand(table, cases[i].text, NULL, &out, &varies, &error), 0);
        assert_int_equal(varies, cases[i].varies);
    }
}

static void test_uses_and_undefined_names_are_noted(void **state)
{
    AUTO_BUFFER undefined = { 0 };
    AUTO(macro_table) *table = make_table(&undefined);
    AUTO_BUFFER out = { 0 };
    struct error error;

    (void)state;
    assert_int_equal(macro_expand(table, "$(TYPO)$(X:)$(EMPTY)$(AREA)", NULL, &out, NULL, &error),
                     0);
    assert_string_equal(buffer_text(&undefined), "proccess@15 ");
    assert_true(macro_peek(table, "SIDE")->is_used);
    assert_false(macro_peek(table, "NAME")->is_used);
    assert_int_equal(macro_expand_name(table, "EMPTY", &out, NULL, &error), 1);
    assert_int_equal(macro_expand_name(table, "NOPE", &out, NULL, &error), 0);
}

static void test_random_integers_keep_to_their_steps(void **state)
{
    AUTO(macro_table) *table = macro_table_new(NULL, NULL);
    AUTO_MAP seen = { 0 };

    (void)state;
    for (int i = 0; i < 300; i++) {
        AUTO_BUFFER out = { 0 };
        struct error error;

        assert_int_equal(macro_expand(table, "$RANDOM_INTEGER(1,8,3)", NULL, &out, NULL, &error),
                         0);
        map_put(&seen, out.data, &seen);
    }
    assert_int_equal(map_count(&seen), 3);
    assert_true(map_get(&seen, "1") && map_get(&seen, "4") && map_get(&seen, "7"));
}

/* M0 is `leaf`, and each further macro refers `fan` times to the one before. */
static struct macro_table *make_tower(int height, int fan, const char *leaf)
{
    struct macro_table *table = macro_table_new(NULL, NULL);
    AUTO_BUFFER text = { 0 };
    struct error error;

    buffer_printf(&text, "M0 = %s", leaf);
    for (int level = 1; level <= height; level++) {
        buffer_printf(&text, "\nM%d = ", level);
        for (int i = 0; i < fan; i++) {
            buffer_printf(&text, "$(M%d)", level - 1);
        }
    }
    assert_int_equal(macro_read_text(table, text.data, "f", &error), 0);
    return table;
}

static void test_limits_hold(void **state)
{
    AUTO(macro_table) *deep = make_tower(300, 1, "x");
    AUTO(macro_table) *wide = make_tower(10, 10, "0123456789abcdef0123456789abcdef");
    AUTO(macro_table) *hollow = make_tower(20, 10, "");
    AUTO_BUFFER unclosed = { 0 };
    AUTO_BUFFER out = { 0 };
    struct error error;

    (void)state;
    assert_int_equal(macro_expand_name(deep, "M255", &out, NULL, &error), 1);
    assert_refused(deep, "$(M256)", "deeper than the limit of 256");
    assert_refused(wide, "$(M10)", "expands to more than the limit of 16777216 bytes");
    assert_refused(hollow, "$(M20)", "reads more than the limit");
    for (int i = 0; i < 100000; i++) {
        buffer_add_text(&unclosed, "$(");
    }
    assert_refused(deep, unclosed.data, "reads more than the limit");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_texts_expand),
        cmocka_unit_test(test_mistakes_name_their_cause),
        cmocka_unit_test(test_expansion_tells_whether_it_varies),
        cmocka_unit_test(test_uses_and_undefined_names_are_noted),
        cmocka_unit_test(test_random_integers_keep_to_their_steps),
        cmocka_unit_test(test_limits_hold),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
