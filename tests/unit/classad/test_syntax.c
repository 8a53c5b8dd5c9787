/* Parsing and printing, in both syntaxes. */
#include "lib/classad/clauses.h"
#include "tests/unit/classad/support.h"

TEST(prints_what_it_read)
{
    static const struct {
        enum classad_syntax syntax;
        const char *text, *as_old, *as_new;
    } cases[] = {
        { SYNTAX_OLD, "1+2*3", "1 + 2 * 3", "1 + 2 * 3" },
        { SYNTAX_OLD, "x\xc2\xa0<\xc2\xa0y", "x < y", "x < y" },
        { SYNTAX_OLD, "((a))", "((a))", "((a))" },
        { SYNTAX_OLD, "a IS b isnt c", "a =?= b =!= c", "a =?= b =!= c" },
        { SYNTAX_OLD, "!a&&!b", "!a &&  !b", "!a && !b" },
        { SYNTAX_OLD, "a-1 - -1 - - 1", "a - 1 - -1 -  - 1", "a - 1 - -1 - - 1" },
        { SYNTAX_OLD, "a?b:c?d:e", "a ? b : c ? d : e", "a ? b : c ? d : e" },
        { SYNTAX_OLD, "a? :b", "a ?: b", "a ?: b" },
        { SYNTAX_OLD, "f(1;2) // why", "f(1,2)", "f(1,2)" },
        { SYNTAX_OLD, "My . x [ 0 ] /* why */", "My.x[0]", "My.x[0]" },
        { SYNTAX_OLD, "[bb=1;;a={}]", "[ a = {  }; bb = 1 ]", "[ bb = 1; a = {  } ]" },
        { SYNTAX_OLD, "'odd name'+'is'+'x'", "'odd name' + 'is' + x", "'odd name' + 'is' + x" },
        { SYNTAX_OLD, "-9223372036854775808", "-9223372036854775808", "-9223372036854775808" },
        { SYNTAX_OLD, "0.30000000000000004", "0.3", "0.30000000000000004" },
        { SYNTAX_OLD, "1e999", "real(\"INF\")", "1E+999" },
        { SYNTAX_OLD, "\"a\\n\\\"b\"", "\"a\\n\\\"b\"", "\"a\\\\n\\\"b\"" },
        { SYNTAX_OLD, "\"C:\\tmp\\\" ", "\"C:\\tmp\\\"", "\"C:\\\\tmp\\\\\"" },
        { SYNTAX_NEW, "\"a\" \"\\t\\1011é\"", "\"a\tA1é\"", "\"a\\tA1é\"" },
        { SYNTAX_NEW, "\"a\\r\\nB = 1\"", "\"a\\r\\nB = 1\"", "\"a\\r\\nB = 1\"" },
        { SYNTAX_NEW, "{\"\\\\\"}", "{ substr(\"\\ \",0,-1) }", "{ \"\\\\\" }" },
    };
    AUTO_BUFFER text = { 0 };
    struct error error;

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        AUTO(expr) *expr = expr_parse(cases[i].text, cases[i].syntax, &error);

        assert_non_null(expr);
        expr_print(expr, SYNTAX_OLD, &text);
        assert_text(&text, cases[i].as_old, cases[i].text);
        expr_print(expr, SYNTAX_NEW, &text);
        assert_text(&text, cases[i].as_new, cases[i].text);
    }
}

TEST(says_what_is_wrong_and_where)
{
    static const char *const cases[][2] = {
        { "", "expected a value at the end" },
        { "1 +", "expected a value at the end" },
        { "(1", "expected `)` at the end" },
        { "2 GB", "expected an operator at `GB`" },
        { "a = 1", "`==` compares" },
        { "{1,}", "expected a value at `}`" },
        { "[a = 1, b = 2]", "expected `;` or `]` at `, b = 2]`" },
        { "[true = 1]", "expected an attribute's name" },
        { "a ? b", "expected `:`" },
        { "007", "cannot start with 0" },
        { "1.", "lacks digits" },
        { "9223372036854775808", "does not fit in 64 bits" },
        { "\"open", "closing quote is missing at `\"open`" },
        { "\"\\0\"", "NUL" },
        { "1 /* open", "comment is not closed" },
        { "“x”", "curly" },
        { "a \x1b[2J", "unexpected character at `\\x1b[2J`" },
    };
    struct error error;

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_null(expr_parse(cases[i][0], SYNTAX_NEW, &error));
        assert_mentions(&error, cases[i][1]);
    }
}

TEST(a_known_text_still_follows_its_syntax)
{
    struct error error;
    AUTO(expr) *tab = parsed("\"\\t\"");
    AUTO(expr) *two_letters = expr_parse("\"\\t\"", SYNTAX_OLD, &error);
    AUTO(expr) *same_tab = expr_from_value(value_string("\t"));
    struct value value;

    assert_true(expr_equal(tab, same_tab));
    assert_true(expr_is_literal(two_letters, &value));
    assert_string_equal(value.string, "\\t");
}

TEST(tells_plain_names)
{
    assert_true(classad_is_plain_name("_Request2"));
    assert_true(classad_is_plain_name("island"));
    assert_false(classad_is_plain_name(""));
    assert_false(classad_is_plain_name("2x"));
    assert_false(classad_is_plain_name("a.b"));
    assert_false(classad_is_plain_name("Undefined"));
}

TEST(splits_conjunctions)
{
    AUTO(expr) *whole = parsed("(a && (b || c)) && ((!d)) && (x ? y && z : w) && a");
    AUTO_EXPRS clauses = { 0 };
    AUTO_BUFFER text = { 0 };

    expr_split_clauses(whole, &clauses);
    ARRAY_FOREACH(clause, &clauses) {
        expr_print(*clause, SYNTAX_NEW, &text);
        buffer_add_char(&text, ';');
    }
    assert_text(&text, "a;b || c;!d;x ? y && z : w;a;", "splitting");
    assert_ptr_equal(clauses.items[0], clauses.items[4]);
}

static void assert_takes_form(struct expr *combined, const char *expected)
{
    AUTO_BUFFER text = { 0 };

    expr_print(combined, SYNTAX_NEW, &text);
    expr_unref(combined);
    assert_text(&text, expected, "combining");
}

TEST(combines_conditions)
{
    AUTO(expr) *either = parsed("a || b");
    AUTO(expr) *choice = parsed("c ? d : e");
    AUTO(expr) *less = parsed("f < 1");

    assert_takes_form(expr_and(either, less), "(a || b) && f < 1");
    assert_takes_form(expr_or(choice, either), "(c ? d : e) || a || b");
    assert_takes_form(expr_not(less), "!(f < 1)");
    assert_takes_form(expr_and(NULL, less), "f < 1");
    assert_null(expr_or(NULL, NULL));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(prints_what_it_read),
        cmocka_unit_test(says_what_is_wrong_and_where),
        cmocka_unit_test(a_known_text_still_follows_its_syntax),
        cmocka_unit_test(tells_plain_names),
        cmocka_unit_test(splits_conjunctions),
        cmocka_unit_test(combines_conditions),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
