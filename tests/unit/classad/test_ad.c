/* Ads, their parents and deltas, and their stored form. */
#include "lib/classad/codec.h"
#include "lib/classad/name.h"
#include "tests/unit/classad/support.h"

static void assert_encodes(const struct classad *ad, enum classad_view view, const char *expected)
{
    AUTO_BUFFER text = { 0 };

    classad_encode(ad, view, &text);
    assert_text(&text, expected, "encoding");
}

TEST(each_ad_keeps_its_spelling)
{
    AUTO(classad) *first = ad_of("RequestCpus = 1");
    AUTO(classad) *second = ad_of("REQUESTCPUS = 2");

    classad_set_integer(first, "requestcpus", 3);
    assert_encodes(first, CLASSAD_OWN, "RequestCpus=3\n\n");
    assert_encodes(second, CLASSAD_OWN, "REQUESTCPUS=2\n\n");
}

TEST(unused_names_do_not_pile_up)
{
    struct classad *ad = ad_of("Fleeting = AlsoFleeting");

    assert_non_null(name_find_key("FLEETING"));
    assert_non_null(name_find_key("alsofleeting"));
    classad_unref(ad);
    for (int i = 0; i < INTERN_LINGERING; i++) {
        AUTO_FREE char *text = xasprintf("Other%d = 1", i);

        classad_unref(ad_of(text));
    }
    assert_null(name_find_key("FLEETING"));
    assert_null(name_find_key("alsofleeting"));
}

TEST(a_name_that_only_a_former_copy_had_can_be_set)
{
    AUTO(classad) *ad = ad_of("Passing = 1");
    struct classad *copy = classad_copy(ad);

    classad_set_integer(copy, "Rare", 2);
    classad_unref(copy);
    classad_remove(ad, "Passing");
    expr_forget_unused();
    classad_set_integer(ad, "Rare", 3);
    assert_encodes(ad, CLASSAD_OWN, "Rare=3\n\n");
    assert_value("Rare", ad, NULL, "3");
}

TEST(a_child_hides_and_inherits)
{
    AUTO(classad) *parent = ad_of("A = 1; B = 2; C = 3");
    AUTO(classad) *child = ad_of("b = 20; D = 4");

    classad_set_parent(child, parent);
    classad_remove(child, "C");
    classad_remove(child, "D");
    assert_encodes(child, CLASSAD_OWN, "b=20\nC\n\n");
    assert_encodes(child, CLASSAD_WHOLE, "b=20\nA=1\n\n");

    AUTO(classad) *flat = classad_flatten(child);
    AUTO(classad) *copy = classad_copy(child);

    classad_inherit(child, "B");
    classad_inherit(child, "C");
    assert_encodes(child, CLASSAD_WHOLE, "A=1\nB=2\nC=3\n\n");
    assert_encodes(flat, CLASSAD_OWN, "b=20\nA=1\n\n");
    assert_encodes(copy, CLASSAD_OWN, "b=20\nC\n\n");
    assert_ptr_equal(classad_parent(copy), parent);
}

TEST(a_difference_brings_an_ad_up_to_date)
{
    AUTO(classad) *parent = ad_of("Shared = 0");
    AUTO(classad) *before = ad_of("Same = 1; Changed = 2; Gone = 3; Shared = 4");
    AUTO(classad) *after = ad_of("Same = 1; Changed = 20; New = 5");

    classad_set_parent(before, parent);
    classad_set_parent(after, parent);

    AUTO(classad) *delta = classad_difference(before, after);

    assert_encodes(delta, CLASSAD_OWN, "Changed=20\nNew=5\nGone\nShared=0\n\n");
    classad_update(before, delta);
    assert_encodes(before, CLASSAD_WHOLE, "Same=1\nChanged=20\nShared=0\nNew=5\n\n");
}

/* A stored format: these bytes have to mean the same in every release. */
TEST(the_stored_form_stays_as_it_is)
{
    static const char stored[] = "S=\"a\\n\\\"\\\\\\001é\"\nR=0.1\n'odd=name'=-5\nHidden\n"
                                 "E=!a && MY.b =?= { 1,[ c = 2.0 ] }\n\n"
                                 "Next=1\n\n";
    const char *cursor = stored;
    struct error error;
    AUTO(classad) *ad = classad_decode(&cursor, stored + strlen(stored), &error);
    AUTO_FREE char *first = xstrndup(stored, cursor - stored);

    assert_string_equal(cursor, "Next=1\n\n");
    assert_string_equal(classad_string(ad, "S", ""), "a\n\"\\\001é");
    assert_true(classad_real(ad, "R", 0) == 0.1);
    assert_int_equal(classad_integer(ad, "odd=name", 0), -5);
    assert_encodes(ad, CLASSAD_OWN, first);
}

TEST(damaged_bytes_are_refused)
{
    static const char *const cases[][2] = {
        { "", "cut short" },
        { "A=1\n", "cut short" },
        { "A=1\nB=\n\n", "line 2 of an ad: expected a value" },
        { "A B=1\n\n", "expected an attribute's name" },
        { "=1\n\n", "expected an attribute's name" },
        { "'A'1\n\n", "expected `=`" },
        { "'A=1\n\n", "closing quote" },
    };
    struct error error;

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const char *cursor = cases[i][0];

        assert_null(classad_decode(&cursor, cursor + strlen(cursor), &error));
        assert_ptr_equal(cursor, cases[i][0]);
        assert_mentions(&error, cases[i][1]);
    }
}

TEST(a_projection_brings_what_it_reads)
{
    static const char *const cases[][2] = {
        { "a A Missing", "A=1\n\n" },
        { "Sum", "Sum=A + MY.B + TARGET.C\nA=1\nB=Sum\n\n" },
        { "Any", "A=1\nB=Sum\nC=3\nSum=A + MY.B + TARGET.C\nAny=eval(\"C\")\n\n" },
    };
    AUTO(classad) *ad =
        ad_of("A = 1; B = Sum; C = 3; Sum = A + MY.B + TARGET.C; Any = eval(\"C\")");
    AUTO_BUFFER text = { 0 };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        AUTO_STRINGS names = { 0 };

        text_split(cases[i][0], " ", &names);
        classad_encode_projection(ad, names.items, names.count, &text);
        assert_text(&text, cases[i][1], cases[i][0]);
    }
}

TEST(a_number_is_one_expression_however_it_is_made)
{
    static const int64_t numbers[] = {
        0, 9, 10, 999999999, 1000000000, 999999999999999999, 1000000000000000000, INT64_MAX, -1,
    };

    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        AUTO_FREE char *text = xasprintf("%" PRId64, numbers[i]);
        AUTO_FREE char *padded = xasprintf(" %s /**/", text);
        AUTO_FREE char *encoded = xasprintf("N=%s\n\n", text);
        AUTO(expr) *plain = parsed(text);
        AUTO(expr) *roundabout = parsed(padded);
        AUTO(classad) *ad = classad_new();

        classad_set_integer(ad, "N", numbers[i]);
        assert_ptr_equal(plain, roundabout);
        assert_ptr_equal(plain, classad_lookup(ad, "N"));
        assert_int_equal(expr_length(plain), strlen(text));
        assert_encodes(ad, CLASSAD_OWN, encoded);
        assert_value("N", ad, NULL, text);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_ad_keeps_its_spelling),
        cmocka_unit_test(a_number_is_one_expression_however_it_is_made),
        cmocka_unit_test(unused_names_do_not_pile_up),
        cmocka_unit_test(a_name_that_only_a_former_copy_had_can_be_set),
        cmocka_unit_test(a_child_hides_and_inherits),
        cmocka_unit_test(a_difference_brings_an_ad_up_to_date),
        cmocka_unit_test(the_stored_form_stays_as_it_is),
        cmocka_unit_test(damaged_bytes_are_refused),
        cmocka_unit_test(a_projection_brings_what_it_reads),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
