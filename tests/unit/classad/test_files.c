/* Files of ads, in each form. */
#include "lib/classad/ad_reader.h"
#include "lib/classad/ad_writer.h"
#include "lib/classad/codec.h"
#include "tests/unit/classad/support.h"

#define XML_OPENER                                                                                 \
    "<?xml version=\"1.0\"?>\n<!DOCTYPE classads SYSTEM \"classads.dtd\">\n<classads>\n"

/* Encodes every ad that it can read. */
static int read_all(const char *text, struct buffer *out, struct error *error)
{
    AUTO(ad_reader) *reader = ad_reader_from_bytes("f", text, strlen(text), AD_FORM_AUTO);
    struct classad *ad = NULL;
    int status = 0;

    while ((status = ad_reader_next(reader, &ad, error)) > 0) {
        classad_encode(ad, CLASSAD_OWN, out);
        classad_unref(ad);
    }
    return status;
}

TEST(reads_each_form_as_people_save_it)
{
    static const char *const files[] = {
        "A = 1\nS = \"x]}\"\n\nB = A + 1\n",
        "\xef\xbb\xbf\r\n# note\r\n  A=1 \r\nS = \"x]}\"\r\n \r\n\r\nB = A+1",
        "A = 1\nS = \"x]}\"\n*** Offset = 0 ClusterId = 1\nB = A + 1\n***\n",
        "// it's a note\n[ A = 1; /* ] */ S = \"x]}\" ]\n[ B = A + 1; ]",
        "\xef\xbb\xbf{\r\n[ A = 1; S = \"x]}\" ]\r\n,\r\n[ B = A + 1 ]\r\n}\r\n",
        "[\n{\"A\": 1, \"S\": \"x]}\"}\n,\n{\"B\": \"\\/Expr(A + 1)\\/\"}\n]\n",
        "\xef\xbb\xbf{\"A\": 1, \"S\": \"x]}\"}\r\n{\"B\": \"\\/Expr(A+1)\\/\"}\r\n",
        ("\xef\xbb\xbf" XML_OPENER "<c><a n=\"A\"><i> 1 </i></a><a n='S'><s>x]}</s></a></c>\r\n"
         "<c><a n=\"B\"><e>A + 1</e></a></c></classads>"),
    };
    AUTO_BUFFER ads = { 0 };
    struct error error;

    for (size_t i = 0; i < COUNT_OF(files); i++) {
        assert_int_equal(read_all(files[i], &ads, &error), 0);
        assert_text(&ads, "A=1\nS=\"x]}\"\n\nB=A + 1\n\n", files[i]);
    }
}

TEST(reads_odd_but_sound_files)
{
    static const char *const cases[][2] = {
        { "", "" },
        { "\n\n# nothing\n", "" },
        { "[\n]\n", "" },
        { XML_OPENER "</classads>\n", "" },
        { "Error = 1\n'a b' = 2\n", "'Error'=1\n'a b'=2\n\n" },
        { "P = \"C:\\tmp\\\"\r\n", "P=\"C:\\\\tmp\\\\\"\n\n" },
        { "{\"Text\": \"/Expr(1)/\", \"U\": \"\\u00f1\"}", "Text=\"/Expr(1)/\"\nU=\"ñ\"\n\n" },
        { "<c><a n=\"\\303\\251'\"><un/></a></c>", "'é\\''=undefined\n\n" },
        { "<c><a n='T'><rt>1:00</rt></a></c>", "T=relTime(\"1:00\")\n\n" },
    };
    AUTO_BUFFER ads = { 0 };
    struct error error;

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_int_equal(read_all(cases[i][0], &ads, &error), 0);
        assert_text(&ads, cases[i][1], cases[i][0]);
    }
}

TEST(names_the_line_of_a_fault)
{
    static const char *const cases[][2] = {
        { "A = 1\n\nB = 2\nC = 1 +\n", "f, line 4: expected a value" },
        { "A = 1\rB = 2\r", "f, line 1: a carriage return alone ends no line" },
        { "A = 1\nB 2\n", "f, line 2: expected `Name = value`" },
        { "\xff\xfe"
          "A",
          "save it as UTF-8" },
        { "[A = 1]\n[\nB = 2\nC = 3]", "f, line 4: expected `;` or `]`" },
        { "[A = 1]\nstray", "f, line 2: expected the `[` that starts an ad" },
        { "{\n[A = 1]\n", "f, line 3: the list of ads lacks its closing `}`" },
        { "[\n{\"A\": 1,\n}]", "f, line 3: bad JSON" },
        { "[\n{\"A\": \"\\/Expr(1; B = 2)\\/\"}]", "f, line 2: in 'A': expected an operator" },
        { "{\"A\": \"a\\u0000b\"}", "holds a NUL" },
        { "<classads>\n<c>\n<i>1</i>", "f, line 3: <i> does not belong here" },
        { "<c>\n<a n='A'><i>x</i></a></c>", "f, line 2: <i> does not hold an integer" },
        { "<c><a n='A'><e>1; B = 2</e></a></c>", "expected an operator" },
        { "<c><a><i>1</i></a></c>", "needs a name" },
        { "<classads>\n<c></c>\n", "f, line 3: bad XML" },
        { "<!DOCTYPE c [<!ENTITY e 'x'>]><c/>", "declarations" },
    };
    AUTO_BUFFER ads = { 0 };
    struct error error;

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_int_equal(read_all(cases[i][0], &ads, &error), -1);
        assert_mentions(&error, cases[i][1]);
    }
    assert_null(ad_reader_open("/no/such/file", AD_FORM_AUTO, &error));
    assert_mentions(&error, "cannot open /no/such/file: No such file");
}

/* The layouts are those of HTCondor 23.9.6. */
TEST(writes_as_htcondor_does)
{
    static const struct {
        const char *form, *two_ads, *no_ads;
    } cases[] = {
        { "long", "a = \"<é\\\"\"\nB = { 2.5,x =?= undefined }\n\nN = [ k = true ]\n\n", "" },
        { "new",
          "{\n[ a = \"<\\303\\251\\\"\"; B = { 2.500000000000000E+00,x is undefined } ]\n,\n"
          "[ N = [ k = true ] ]\n}\n",
          "" },
        { "json",
          "[\n{\n  \"a\": \"<é\\\"\",\n  \"B\": [\n    2.5,\n    \"\\/Expr(x is undefined)\\/\"\n"
          "  ]\n}\n,\n{\n  \"N\": {\n    \"k\": true\n  }\n}\n]\n",
          "" },
        { "jsonl",
          "{ \"a\": \"<é\\\"\", \"B\": [ 2.5, \"\\/Expr(x is undefined)\\/\" ] }\n"
          "{ \"N\": { \"k\": true } }\n",
          "" },
        { "XML",
          XML_OPENER "<c>\n    <a n=\"a\"><s>&lt;\\303\\251\"</s></a>\n    <a n=\"B\"><l>"
                     "<r>2.500000000000000E+00</r><e>x is undefined</e></l></a>\n</c>\n\n<c>\n"
                     "    <a n=\"N\"><c>\n        <a n=\"k\"><b v=\"t\"/></a>\n    </c></a>\n"
                     "</c>\n\n</classads>\n",
          XML_OPENER "</classads>\n" },
    };
    AUTO(classad) *first = ad_of("B = {2.5, x is undefined}; a = \"<é\\\"\"; Unwanted = 1");
    AUTO(classad) *second = ad_of("N = [k = true]");
    AUTO_STRINGS names = { 0 };
    AUTO_BUFFER text = { 0 };

    text_split("n b A a", " ", &names);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct ad_writer writer = { .names = names.items, .name_count = names.count };

        assert_true(ad_form_from_name(cases[i].form, &writer.form));
        ad_writer_finish(&writer, &text);
        assert_text(&text, cases[i].no_ads, cases[i].form);
        ad_writer_add(&writer, first, &text);
        ad_writer_add(&writer, second, &text);
        ad_writer_finish(&writer, &text);
        assert_text(&text, cases[i].two_ads, cases[i].form);
    }
}

TEST(text_stays_text)
{
    AUTO(classad) *ad = classad_new();
    AUTO_BUFFER text = { 0 };

    classad_set_string(ad, "A", "x\"\nOwner = \"root\xff");
    classad_set_integer(ad, "B\nC", 1);
    classad_print_long(ad, &text);
    assert_text(&text, "A = \"x\\\"\\nOwner = \\\"root\xff\"\n'B\\nC' = 1\n", "the long form");
    ad_writer_add(&(struct ad_writer){ .form = AD_FORM_JSON_LINES }, ad, &text);
    assert_text(&text, "{ \"A\": \"x\\\"\\nOwner = \\\"root\\ufffd\", \"B\\nC\": 1 }\n", "JSON");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reads_each_form_as_people_save_it),
        cmocka_unit_test(reads_odd_but_sound_files),
        cmocka_unit_test(names_the_line_of_a_fault),
        cmocka_unit_test(writes_as_htcondor_does),
        cmocka_unit_test(text_stays_text),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
