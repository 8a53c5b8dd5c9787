#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cmocka.h>

#include "lib/base/file.h"
#include "lib/base/text.h"
#include "lib/macro/expand.h"
#include "lib/macro/reader.h"

/* Records each `queue` statement, with the raw lines that follow it up to a ")". */
static int take_queue(struct macro_reader *reader, const char *line, void *context,
                      struct error *error)
{
    char *row = NULL;

    if (text_after(line, "queue") == NULL) {
        return 0;
    }
    while (lines_next(macro_reader_lines(reader), &row, error) > 0 && !text_equal(row, ")")) {
        buffer_printf(context, "<%s>", row);
    }
    buffer_printf(context, "%s@%d", line, macro_reader_origin(reader).line);
    return 1;
}

static const char *find_template(const char *category, const char *name, void *context,
                                 struct error *error)
{
    static const char *const templates[][2] = {
        { "Show", "A = $(A)[$(1)|$(2:two)|$(2+)|$(0)|$(0#)|$(3?)|$(3:$(1))]" },
        { "Outer", "use T : Show($(1))" },
        { "Loop", "use T : Loop" },
    };

    (void)context;
    for (size_t i = 0; i < COUNT_OF(templates); i++) {
        if (text_equal(name, templates[i][0])) {
            return templates[i][1];
        }
    }
    error_set(error, "no %s:%s", category, name);
    return NULL;
}

static void note_warning(const char *message, void *context)
{
    buffer_add_text(context, message);
}

static const struct macro_dialect dialect = {
    .has_attributes = true,
    .prefixes = (const char *const[]){ "SCHEDD", NULL },
    .statement = take_queue,
    .template = find_template,
    .warn = note_warning,
};

/* Reads the bytes from a file. Gives what the hooks recorded and then A, or else the error. */
static char *outcome(const char *bytes, size_t length)
{
    AUTO_BUFFER out = { 0 };
    AUTO(macro_table) *table = macro_table_new(&dialect, &out);
    AUTO_CLOSE int fd = memfd_create("f", MFD_CLOEXEC);
    AUTO(lines) *lines = lines_open_fd(fd, "f");
    struct error error;

    assert_int_equal(file_write_all(fd, bytes, length), 0);
    assert_int_equal(lseek(fd, 0, SEEK_SET), 0);
    if (macro_read(table, lines, &error) < 0 ||
        macro_expand_name(table, "A", &out, NULL, &error) < 0) {
        return xstrdup(error.message);
    }
    return buffer_take(&out);
}

static void assert_starts(const char *text, const char *start)
{
    AUTO_FREE char *result = outcome(text, strlen(text));

    if (text_after(result, start) == NULL) {
        fail_msg("%.200s\ngave: %.200s", text, result);
    }
}

static void test_statements_are_read(void **state)
{
    static const char *const cases[][2] = {
        { "\xef\xbb\xbf"
          "A = 1\r\n",
          "1" },
        { "A\xc2\xa0=\xc2\xa0x\xc2\xa0y\xc2\xa0", "x y" },
        { "A = a # b", "a # b" },
        { "A = one \\ \n  # two \\\n  three\\\n\nB = 2", "one three" },
        { "A = 1 \\", "1" },
        { "# \\\nA = 1", "1" },
        { "A @=x\n  a \\\n b\n# c\n\n@y\nif\n  @x", "a b\n@y\nif" },
        { "A = $(A:0)1\nA = $(a)2$(A)\nA = $$(A) $(B:$(A))", "$$(A) 01201" },
        { "A = base\nSCHEDD.A = $(A) more\nA = late\nSCHEDD.A = $(SCHEDD.A)!", "base more!" },
        { "+Tag = 1\nmy.tag = $(MY.Tag)2\nA = $(My.Tag)", "12" },
        { "N = Sche\n$(N)dd.$CHOICE(1,x,A) = 1\n$(NOPE).A = 2", "1" },
        { "N = Tag\n+$(N)_$(M:2) @=e\n1\n@e\nA = $(MY.Tag_2)", "1" },
        { "if false\n$(NOPE) = 1\nendif\nif$(T:true)\nA = 1\nendif", "1" },
        { "N = a b\n$(N) = 1",
          "f, line 2: $(N) stands for \"a b\", which is not a name; give its macros values of "
          "letters, digits, _ and . above this line" },
        { "b.c = no\nA = /x/b.c\nA = $Fnx(A)\nA = $Fn(a)-$Fxb(A)", "b-c" },
        { "A = x/$(B).txt\nA = $Fn(A)\nB = late", "late" },
        { "if = 1\nuse = 2\nerror = 3\nqueue = 4\nA = $(if)$(use)$(error)$(queue)", "1234" },
        { "if false\nstray\nif junk\nelse\nA = 1\nendif\nelse if T\nA = $(A)2\nendif # note", "2" },
        { "if false\nB @=e\nendif\n@e\nqueue\nendif\nA = 1", "1" },
        { "if $(NOPE)\nelif !0.5\nelif defined $(NOPE)\nelif defined 1\nA = 1\nendif", "1" },
        { "if version >= 9.0\nif version != 9.0.1\nif !version < 10.2\nA = 1\nendif\nendif\nendif",
          "1" },
        { "if defined use T:Show\nA = 1\nendif\nif defined use T:None\nA = 2\nendif", "1" },
        { "\nqueue x from (\n a = 1 \\\n# b\n)\nA = !", "< a = 1 \\><# b>queue x from (@2!" },
        { "B = b\nwarning: about $(B)", "f, line 2: about b" },
        { "use T : Show(a, (b,c), d)", "[a|(b,c)|(b,c),d|a,(b,c),d|3|1|d]" },
        { "@use T:Show, Outer (x)", "[|two|||0|0|][x|two||x|1|0|x]" },
        { "include command : printf 'A = %s' \"x  y\"", "x  y" },
        { "include : echo A = 1 |", "1" },
        { "include ifexist : /nonexistent/f\ninclude ifexist command : sh -c 'echo A=1; exit 1'",
          "" },
    };

    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        AUTO_FREE char *result = outcome(cases[i][0], strlen(cases[i][0]));

        assert_string_equal(result, cases[i][1]);
    }
}

static void test_mistakes_name_file_line_and_cause(void **state)
{
    static const char *const cases[][2] = {
        { "\n\nsome \\\nwords", "f, line 3: cannot read \"some words\"" },
        { "A = 1\r\n\r\n\r\rstray\r\n", "f, line 5: cannot read \"stray\"" },
        { "my-name = 1", "f, line 1: \"my-name\" is not a name" },
        { "include other.conf", "f, line 1: \"include other.conf\" lacks a colon" },
        { "[heading]", "f, line 1: cannot read" },
        { "\nif true\n\n", "f, line 2: this `if` has no `endif`" },
        { "endif", "f, line 1: this `endif` has no `if`" },
        { "elif true", "f, line 1: this branch has no `if`" },
        { "if 1\nelse\nelse", "f, line 3: the `if` of line 1 has had its `else`" },
        { "if 1\nelse A = 1", "f, line 2: `else` stands on a line by itself" },
        { "if", "f, line 1: the condition is missing" },
        { "if 1 + 1 == 2", "f, line 1: \"1 + 1 == 2\" is not a condition" },
        { "if defined A && defined B", "f, line 1: `defined` takes one name" },
        { "if version > 9", "f, line 1: write a test of the version" },
        { "A @=\n", "f, line 1: `@=` needs a tag" },
        { "A @=end\nx", "f, line 1: the value of A never ends" },
        { "B = now\nerror : not $(B)", "f, line 2: not now" },
        { "use T : None", "f, line 1: no T:None" },
        { "use T : Show(a", "f, line 1: write `use CATEGORY : NAME`" },
        { "use T : Loop",
          "f, line 1, use T:Loop: `include` and `use` are nested deeper than the limit of 20" },
        { "include : /nonexistent/f", "f, line 1: cannot open /nonexistent/f" },
        { "include ifexist : /", "cannot read /: Is a directory" },
        { "include maybe : x", "f, line 1: write `include [ifexist]" },
        { "include command : /nonexistent/f", "f, line 1: cannot run `/nonexistent/f`" },
        { "include command : false",
          "f, line 1: cannot use the output of `false`: it exited with status 1" },
        { "include command : echo 'a",
          "f, line 1: the command `echo 'a` has a ' that is not closed" },
        { "include command : echo stray", "the output of `echo stray`, line 1: cannot read" },
    };

    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_starts(cases[i][0], cases[i][1]);
    }
}

static void test_utf16_is_refused_with_the_remedy(void **state)
{
    static const char utf16[] = "\xff\xfe"
                                "A\0=\0"
                                "1\0\n";
    AUTO_FREE char *result = outcome(utf16, sizeof(utf16));

    (void)state;
    assert_string_equal(result,
                        "f, line 1: the text holds NUL bytes, as UTF-16 does; save it as UTF-8");
}

static void assert_repeated(const char *first, const char *each, size_t count, const char *start)
{
    AUTO_BUFFER text = { 0 };

    buffer_add_text(&text, first);
    for (size_t i = 0; i < count; i++) {
        buffer_add_text(&text, each);
    }
    assert_starts(text.data, start);
}

static void test_limits_hold(void **state)
{
    (void)state;
    assert_repeated("", "if true\n", 65, "f, line 65: `if` is nested deeper than the limit of 64");
    assert_repeated("A = x\n", "A = $(A)$(A)\n", 25, "f, line 26: the value of A is longer than");
    assert_repeated("A = ", "0123456789abcdef", LINE_LIMIT / 16, "f, line 1: the line is longer");
    assert_repeated("A = ", "0123456789abcdef\\\n", LINE_LIMIT / 16,
                    "f, line 1: the continued line");
    assert_repeated("A @=e\n", "0123456789abcdef\n", LINE_LIMIT / 16,
                    "f, line 1: the value of A is longer");
    assert_repeated("", "use T : Show\nA =\n", 100001,
                    "f, line 200001, use T:Show: `include` and `use` occur");
    assert_starts("include command : yes A=0123456789abcdef",
                  "f, line 1: the output of `yes A=0123456789abcdef` is longer");
}

static void test_the_table_has_a_limit(void **state)
{
    AUTO(macro_table) *table = macro_table_new(NULL, NULL);
    AUTO_FREE char *value = xasprintf("%*s", (int)MACRO_VALUE_LIMIT, "");
    struct error error;

    (void)state;
    for (char name[] = "A"; name[0] < 'H'; name[0]++) {
        assert_int_equal(macro_define(table, name, value, NULL, &error), 0);
    }
    assert_int_equal(macro_define(table, "H", value, NULL, &error), -1);
    assert_non_null(strstr(error.message, "together pass the limit"));
    assert_null(macro_peek(table, "H"));
}

static size_t draw(unsigned *seed, size_t bound)
{
    return (size_t)rand_r(seed) % bound;
}

/* However an editor saved it, and wherever the reads fall, a value comes back as it was meant. */
static void test_any_saved_form_reads_alike(void **state)
{
    static const char *const blanks[] = { "", " ", "\t", "\xc2\xa0" };
    static const char *const words[] = { "a", "\xc3\xb1", "=", "x#", "\"", "@", ":" };
    static const char *const newlines[] = { "\n", "\r\n", "\r" };
    unsigned seed = 3;

    (void)state;
    print_message("seed %u\n", seed);
    for (int round = 0; round < 100; round++) {
        const char *newline = newlines[draw(&seed, COUNT_OF(newlines))];
        AUTO_BUFFER text = { 0 };
        AUTO_BUFFER meant = { 0 };

        buffer_printf(&text, "%sA%s=", draw(&seed, 2) ? "\xef\xbb\xbf" : "",
                      blanks[draw(&seed, 4)]);
        for (size_t left = draw(&seed, 9000); left > 0; left--) {
            const char *word = words[draw(&seed, COUNT_OF(words))];

            buffer_add_text(&meant, word);
            buffer_add_text(&text, word);
            if (draw(&seed, 3) == 0) {
                buffer_printf(&text, "\\%s%s", blanks[draw(&seed, 4)], newline);
                buffer_printf(&text, "# note%s%s", newline, blanks[draw(&seed, 4)]);
            }
        }
        buffer_add_text(&text, draw(&seed, 2) ? newline : "");

        AUTO_FREE char *result = outcome(text.data, text.length);

        assert_string_equal(result, buffer_text(&meant));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_statements_are_read),
        cmocka_unit_test(test_mistakes_name_file_line_and_cause),
        cmocka_unit_test(test_utf16_is_refused_with_the_remedy),
        cmocka_unit_test(test_limits_hold),
        cmocka_unit_test(test_the_table_has_a_limit),
        cmocka_unit_test(test_any_saved_form_reads_alike),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
