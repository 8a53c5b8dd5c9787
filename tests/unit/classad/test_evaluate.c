/* Values and references. tests/conformance holds the answers that are HTCondor's own; here are the
 * ones that it leaves open, and the C interface. */
#include "lib/classad/references.h"
#include "tests/unit/classad/support.h"

static void assert_values(const char *const (*cases)[2], size_t count, const struct classad *my,
                          const struct classad *target)
{
    for (size_t i = 0; i < count; i++) {
        assert_value(cases[i][0], my, target, cases[i][1]);
    }
}

TEST(operators_are_total)
{
    static const char *const cases[][2] = {
        { "9223372036854775807 + 1", "-9223372036854775808" },
        { "-9223372036854775808 / -1", "9223372036854775807" },
        { "-9223372036854775808 % -1", "0" },
        { "- -9223372036854775808", "-9223372036854775808" },
        { "1 << 65", "2" },
        { "real(\"NaN\") == real(\"NaN\")", "false" },
        { "undefined && true && false", "false" },
        { "undefined || \"x\" || true", "error" },
        { "5 ?: 1 + 2", "7" },
        { "x ?: !false", "true" },
        { "absTime(90) - absTime(30)", "relTime(\"01:00\")" },
        { "2 * relTime(30) == relTime(\"1m\")", "true" },
        { "absTime(0, 60) == absTime(0, 0)", "true" },
        { "absTime(0, 60) is absTime(0, 0)", "false" },
        { "relTime(1) + 1", "error" },
    };

    assert_values(cases, COUNT_OF(cases), NULL, NULL);
}

TEST(functions_follow_the_manual)
{
    static const char *const cases[][2] = {
        { "int(\"9007199254740993\")", "9007199254740993" },
        { "int(1e300)", "9223372036854775807" },
        { "pow(-2, 3)", "-8" },
        { "pow(3, 39)", "4052555153018976267" },
        { "pow(3, 40)", "error" },
        { "quantize(-5, 4)", "-4" },
        { "quantize(2.7, {1, 2, 0.5})", "3.0" },
        { "random(0)", "error" },
        { "join(\",\", \"\", \"b\")", "\",b\"" },
        { "join(split(\"a b c\"))", "\"abc\"" },
        { "substr(\"condor\", -9223372036854775808, -2)", "\"cond\"" },
        { "anyCompare(\">\", {undefined, 5}, 1)", "true" },
        { "stringListAvg(\"1,2\")", "1.5" },
        { "stringListMax(\"-3,-2\")", "-2" },
        { "versioncmp(\"010\", \"09\")", "-1" },
        { "regexp(\"A\", \"a\", \"I\")", "true" },
        { "replaceAll(\"x*\", \"abc\", \"-\")", "\"-a-b-c-\"" },
        { "regexps(\"(a)(z)?\", \"abc\", \"\\\\2\\\\1\")", "\"a\"" },
        { "regexps(\"(a)\", \"abc\", \"\\\\2\")", "error" },
        { "regexpMember(\"a\", {regexps(\"b\", \"b\", \"a\")})", "true" },
        { "mergeEnvironment(\"Z=1 A='a b'\", undefined, \"Z=7\")", "\"A=a' 'b Z=7\"" },
        { "mergeEnvironment(\"A='open\")", "error" },
        { "envV1ToV2(\"|A=1;2|B=2\")", "\"A=1;2 B=2\"" },
        { "argsToList(\"a 'b c' ''\")", "{ \"a\",\"b c\",\"\" }" },
        { "listToArgs({\"it's\", \"\"})", "\"it''''s ''\"" },
        { "listToArgs({\"a b\"}, 1)", "error" },
        { "substr(userHome(\"root\"), 0, 1)", "\"/\"" },
        { "userMap(\"none\", \"ana\", \"first\", \"default\")", "\"default\"" },
        { "absTime(strcat(\"2024-02-29 12:30\", \"Z\"))",
          "absTime(\"2024-02-29T12:30:00-00:00\")" },
        { "[g = [a = 1]; n = g.a + Z + MY.Gone + TARGET.g + z + CurrentTime; u = unresolved(n)].u",
          "\"g,Gone,Z\"" },
        { "absTime(\"soon\")", "error" },
        { "relTime(\"-1d 2h 3m 4.5s\")", "relTime(\"-1+02:03:4.5\")" },
        { "relTime(\"1:2:3:4\")", "error" },
        { "getDayOfYear(absTime(86400 * 40, 0))", "40" },
        { "getHours(relTime(90061))", "1" },
        { "splitTime(absTime(0, 3600)).Hours", "1" },
        { "splitTime(relTime(90.5)).Seconds", "30.5" },
        { "formatTime(absTime(0, 3600), \"%H %z\")", "\"01 +0100\"" },
        { "formatTime(9223372036854775807)", "error" },
        { "interval(-70)", "\"-1:10\"" },
        { "CurrentTime - time() <= 0 && CurrentTime > 1600000000", "true" },
    };

    assert_values(cases, COUNT_OF(cases), NULL, NULL);
}

TEST(names_are_found_in_their_scopes)
{
    static const char *const cases[][2] = {
        { "Both", "1" },
        { "TARGET.Both", "2" },
        { "Theirs", "21" },
        { "MY.Theirs", "undefined" },
        { "Target", "\"shadow\"" },
        { "TARGET.Gpus[1].Mem", "80" },
        { "TARGET.Gpus.Mem", "{ 16,80 }" },
        { "[x = Theirs].x", "undefined" },
        { "[x = TARGET.Both].x", "2" },
        { "countMatches(Mem > Wanted, Gpus)", "1" },
        { "countMatches(Mem > TARGET.Wanted, Gpus)", "1" },
        { "Loop", "error" },
        { "isError(Loop)", "error" },
        { "Both == 1 || Loop", "true" },
    };
    AUTO(classad) *my = ad_of("Both = 1; Wanted = 20; Target = \"shadow\"; Loop = Loop + Loop");
    AUTO(classad) *target =
        ad_of("Both = 2; Theirs = Both * 10 + TARGET.Both; Gpus = {[Mem = 16], [Mem = 80]}");

    assert_values(cases, COUNT_OF(cases), my, target);
}

TEST(an_inherited_expression_reads_the_child)
{
    AUTO(classad) *cluster =
        ad_of("Memory = 100 * (ProcId + 1); Requirements = TARGET.Free > Memory");
    AUTO(classad) *job = ad_of("ProcId = 2");
    AUTO(classad) *large = ad_of("Free = 301; Requirements = TARGET.ProcId == 2");
    AUTO(classad) *small = ad_of("Free = 300; Requirements = true");
    AUTO(classad) *silent = ad_of("Free = 301");

    classad_set_parent(job, cluster);
    assert_int_equal(classad_integer(job, "MEMORY", 0), 300);
    assert_true(classad_match(job, large));
    assert_false(classad_match(job, small));
    assert_false(classad_match(job, silent));
}

TEST(getters_fall_back)
{
    AUTO(classad) *ad = ad_of("Real = 2.9; Text = \"x\"; Computed = strcat(Text, 1)");

    assert_int_equal(classad_integer(ad, "Real", 7), 2);
    assert_int_equal(classad_integer(ad, "Text", 7), 7);
    assert_true(classad_boolean(ad, "Real", false));
    assert_true(classad_real(ad, "NeverSeenAnywhere", 0.5) == 0.5);
    assert_string_equal(classad_string(ad, "text", ""), "x");
    assert_null(classad_string(ad, "Computed", NULL));
}

TEST(parts_of_a_value_stay_valid_together)
{
    AUTO(classad) *ad = ad_of("N = 1; L = {strcat(\"a\", N), [x = strcat(\"b\", N)]}");
    const struct value list = classad_evaluate(ad, "L", NULL);
    const struct value first = value_list_item(list, 0);
    const struct value nested = value_list_item(list, 1);

    assert_int_equal(value_list_count(list), 2);
    assert_int_equal(classad_own_count(value_ad(nested)), 1);
    assert_string_equal(value_ad_attribute(nested, "X").string, "b1");
    assert_string_equal(first.string, "a1");
}

static void add_names(const struct map *names, struct buffer *out)
{
    MAP_FOREACH(entry, names) {
        buffer_printf(out, "%s ", map_key(entry));
    }
}

TEST(finds_what_is_read)
{
    static const char *const cases[][2] = {
        { "Have + Lack", "Have Lack / Lack " },
        { "MY.Lack + TARGET.Have + TARGET[\"Key\"]", "Lack / Have Key " },
        { "Ping", "Ping Pong / Far " },
        { "[Inner = Have; b = Inner]", "Have / " },
        { "countMatches(Have > 1, TARGET.Gpus)", "Have / Have Gpus " },
        { "size(Have) + formatTime(0)", "Have / " },
        { "time()", "/ volatile" },
        { "formatTime()", "/ volatile" },
        { "CurrentTime", "CurrentTime / volatile" },
        { "eval(\"Have\")", "/ open" },
        { "TARGET[Have]", "Have / open" },
        { "size(MY)", "MY / open" },
    };
    AUTO(classad) *ad = ad_of("Have = 1; Ping = Pong; Pong = Ping + TARGET.Far");
    AUTO_BUFFER text = { 0 };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        AUTO(expr) *expr = parsed(cases[i][0]);
        AUTO_REFERENCES references = REFERENCES_EMPTY;

        references_add_expr(&references, expr, ad);
        add_names(&references.own, &text);
        buffer_add_text(&text, "/ ");
        add_names(&references.target, &text);
        buffer_add_text(&text, references.is_volatile ? "volatile" : "");
        buffer_add_text(&text, references.is_open ? "open" : "");
        assert_text(&text, cases[i][1], cases[i][0]);
    }
}

TEST(references_follow_each_ad_anew)
{
    AUTO(classad) *first = ad_of("Start = TARGET.Owner");
    AUTO(classad) *second = ad_of("Start = TARGET.Group");
    AUTO_REFERENCES references = REFERENCES_EMPTY;

    references_add_attribute(&references, "Start", first);
    references_add_attribute(&references, "Start", second);
    assert_non_null(map_get(&references.own, "start"));
    assert_non_null(map_get(&references.target, "owner"));
    assert_non_null(map_get(&references.target, "group"));
}

/* It cannot be undone, so this runs last. */
TEST(a_daemon_looks_no_account_up)
{
    evaluate_without_waiting();
    assert_value("userHome(\"root\")", NULL, NULL, "undefined");
    assert_value("userHome(\"root\", \"/other\")", NULL, NULL, "\"/other\"");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(operators_are_total),
        cmocka_unit_test(functions_follow_the_manual),
        cmocka_unit_test(names_are_found_in_their_scopes),
        cmocka_unit_test(an_inherited_expression_reads_the_child),
        cmocka_unit_test(getters_fall_back),
        cmocka_unit_test(parts_of_a_value_stay_valid_together),
        cmocka_unit_test(finds_what_is_read),
        cmocka_unit_test(references_follow_each_ad_anew),
        cmocka_unit_test(a_daemon_looks_no_account_up),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
