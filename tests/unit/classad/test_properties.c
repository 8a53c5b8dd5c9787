/* What holds for every expression and ad, tried on random ones. KUNTUR_SEED picks other ones. */
#include <math.h>

#include "lib/classad/ad_reader.h"
#include "lib/classad/ad_writer.h"
#include "lib/classad/codec.h"
#include "tests/unit/classad/support.h"

enum {
    ROUNDS = 2000,
    NAMES = 40,
};

static unsigned short generator[3];

static size_t below(size_t count)
{
    return (size_t)nrand48(generator) % count;
}

#define ONE_OF(...)                                                                                \
    ({                                                                                             \
        static const char *const choices[] = { __VA_ARGS__ };                                      \
        choices[below(COUNT_OF(choices))];                                                         \
    })

/* In a shape, E is an expression and O a binary operator. */
static void add_expression(struct buffer *out, int depth)
{
    const char *shape =
        depth == 0 ? ONE_OF("a", "b", "c", "d", "MY.a", "MY[\"b\"]", ".c", "'x y'", "0", "7", "-3",
                            "2.5", "1e-7", "true", "false", "undefined", "error", "\"\"", "\"a\"",
                            "\"q\\\"\\\\é\\t\"", "\"/Expr(<&)/\"", "{}", "[]", "eval(\"d\")")
                   : ONE_OF("E O E", "E O E", "E O E O E", "(E)", "- E", "!E", "~E", "E ? E : E",
                            "{E, E}", "[a = E; x = E]", "[x = E].b", "E .a", "E[E]", "size(E)",
                            "strcat(E, E)", "isUndefined(E)", "countMatches(E, {[b = E]})", "E");

    for (; *shape != '\0'; shape++) {
        if (depth > 0 && *shape == 'E') {
            add_expression(out, (int)below(depth));
        } else if (depth > 0 && *shape == 'O') {
            buffer_add_text(out, ONE_OF("||", "&&", "|", "^", "&", "==", "!=", "is", "=!=", "<",
                                        ">=", "<<", ">>>", "+", "-", "*", "/", "%", "?:"));
        } else {
            buffer_add_char(out, *shape);
        }
    }
}

static struct expr *any_expression(void)
{
    AUTO_BUFFER text = { 0 };

    add_expression(&text, (int)below(5));
    return parsed(buffer_text(&text));
}

static struct classad *any_ad(void)
{
    struct classad *ad = classad_new();

    for (size_t count = 1 + below(6); count > 0; count--) {
        AUTO(expr) *expr = any_expression();

        classad_set(ad, ONE_OF("a", "b", "c", "d", "x y", "<\"'>"), expr);
    }
    return ad;
}

static struct classad *decoded(const struct buffer *bytes)
{
    const char *cursor = bytes->data;
    struct error error;
    struct classad *ad = classad_decode(&cursor, bytes->data + bytes->length, &error);

    assert_non_null(ad);
    assert_ptr_equal(cursor, bytes->data + bytes->length);
    return ad;
}

/* The first is gone before the second is parsed, so the table of known texts cannot answer. */
TEST(printing_then_parsing_changes_nothing)
{
    for (int round = 0; round < ROUNDS; round++) {
        AUTO(classad) *ad = any_ad();
        struct expr *first = any_expression();
        AUTO_BUFFER exact = { 0 };
        AUTO_BUFFER old = { 0 };
        AUTO_BUFFER value = { 0 };
        AUTO_BUFFER again = { 0 };
        struct error error;

        expr_print(first, SYNTAX_NEW, &exact);
        expr_print(first, SYNTAX_OLD, &old);
        value_print(expr_evaluate(first, ad, NULL), &value);
        expr_unref(first);
        expr_forget_unused();

        AUTO(expr) *second = parsed(exact.data);

        expr_print(second, SYNTAX_NEW, &again);
        assert_text(&again, exact.data, exact.data);
        assert_value(exact.data, ad, NULL, value.data);

        AUTO(expr) *third = expr_parse(old.data, SYNTAX_OLD, &error);

        assert_non_null(third);
        value_print(expr_evaluate(third, ad, NULL), &again);
        assert_text(&again, value.data, old.data);
    }
}

TEST(encoding_then_decoding_keeps_every_bit)
{
    for (int round = 0; round < ROUNDS; round++) {
        struct classad *ad = classad_new();
        AUTO_BUFFER bytes = { 0 };
        char text[16] = { 0 };
        union {
            uint16_t parts[4];
            int64_t integer;
            double real;
        } number = { .parts = { below(65536), below(65536), below(65536), below(65536) } };

        for (size_t i = below(sizeof(text)); i > 0; i--) {
            text[i - 1] = (char)(below(2) ? 1 + below(255) : (size_t) "\\\"'\n=07"[below(7)]);
        }
        classad_set_string(ad, text, text);
        classad_set_integer(ad, "AnyIntegerAtAll64", number.integer);
        classad_set_real(ad, "AnyRealAtAll64Bits", number.real);
        classad_encode(ad, CLASSAD_OWN, &bytes);
        classad_unref(ad);
        expr_forget_unused();

        AUTO(classad) *copy = decoded(&bytes);
        const double real = classad_real(copy, "AnyRealAtAll64Bits", 0);

        assert_string_equal(classad_string(copy, text, NULL), text);
        assert_int_equal(classad_integer(copy, "AnyIntegerAtAll64", 0), number.integer);
        assert_true(real == number.real || (isnan(real) && isnan(number.real)));
    }
}

TEST(a_projection_has_the_same_value)
{
    char name[] = "a";

    for (int round = 0; round < ROUNDS; round++) {
        AUTO(classad) *ad = any_ad();
        AUTO_BUFFER bytes = { 0 };
        AUTO_BUFFER value = { 0 };

        classad_encode_projection(ad, (char *[]){ name }, 1, &bytes);
        value_print(classad_evaluate(ad, name, NULL), &value);

        AUTO(classad) *part = decoded(&bytes);

        assert_value(name, part, NULL, value.data);
    }
}

static void write_one(const struct classad *ad, enum ad_form form, struct buffer *out)
{
    struct ad_writer writer = { .form = form };

    ad_writer_add(&writer, ad, out);
    ad_writer_finish(&writer, out);
}

TEST(every_form_reads_back)
{
    for (int round = 0; round < ROUNDS; round++) {
        const enum ad_form form = AD_FORM_LONG + below(AD_FORM_XML);
        AUTO(classad) *ad = any_ad();
        AUTO(classad) *copy = NULL;
        AUTO_BUFFER file = { 0 };
        AUTO_BUFFER before = { 0 };
        struct error error;

        write_one(ad, form, &file);

        AUTO(ad_reader) *reader = ad_reader_from_bytes("f", file.data, file.length, AD_FORM_AUTO);

        assert_int_equal(ad_reader_next(reader, &copy, &error), 1);
        assert_int_equal(ad_reader_next(reader, &copy, &error), 0);
        value_print(classad_evaluate(ad, "a", NULL), &before);
        assert_value("a", copy, NULL, before.data);
        assert_int_equal(classad_own_count(copy), classad_own_count(ad));
    }
}

/* The model is an array, in which 0 is an absent attribute. */
TEST(an_ad_is_a_table)
{
    AUTO(classad) *ad = classad_new();
    int model[NAMES] = { 0 };
    size_t count = 0;

    for (int round = 1; round <= 10 * ROUNDS; round++) {
        const size_t which = below(NAMES);
        AUTO_FREE char *name = xasprintf("%s%zu", ONE_OF("Name", "NAME", "name"), which);

        assert_int_equal(classad_integer(ad, name, 0), model[which]);
        count -= model[which] != 0;
        /* Sets and removals take turns at being likely, so that the ad grows and shrinks. */
        model[which] = below(10) < (round / 500 % 2 ? 1 : 9) ? round : 0;
        if (model[which] != 0) {
            classad_set_integer(ad, name, round);
            count++;
        } else {
            classad_remove(ad, name);
        }
        assert_int_equal(classad_own_count(ad), count);
    }
}

/* Copies share their names with the original until they part, and strangers when they meet. The
 * long name and the count are past what strangers share. */
TEST(ads_that_share_names_keep_their_own)
{
    enum {
        ADS = 6,
        MANY_NAMES = 600,
    };
    static int64_t models[ADS][MANY_NAMES]; /* 0 for what is absent */
    struct classad *ads[ADS] = { 0 };

    for (int round = 0; round < 10 * ROUNDS; round++) {
        const size_t i = below(ADS);
        const size_t other = below(ADS);
        const size_t count = below(500) == 0 ? MANY_NAMES : 1;

        if (ads[i] == NULL || below(20) == 0) {
            struct classad *former = ads[i];
            const bool is_copy = ads[other] != NULL && below(2) == 0;

            ads[i] = is_copy ? classad_copy(ads[other]) : classad_new();
            for (size_t n = 0; n < MANY_NAMES; n++) {
                models[i][n] = is_copy ? models[other][n] : 0;
            }
            classad_unref(former);
        }
        for (size_t n = count > 1 ? 0 : below(12), end = n + count; n < end; n++) {
            AUTO_FREE char *name = xasprintf("%s%0*zu", ONE_OF("n", "N"), n == 11 ? 200 : 1, n);

            assert_int_equal(classad_integer(ads[i], name, 0), models[i][n]);
            models[i][n] = below(count > 1 ? 50 : 3) > 0 ? round + 1 : 0;
            if (models[i][n] != 0) {
                classad_set_integer(ads[i], name, models[i][n]);
            } else {
                classad_remove(ads[i], name);
            }
        }

        size_t present = 0;

        for (size_t n = 0; n < MANY_NAMES; n++) {
            present += models[i][n] != 0;
        }
        assert_int_equal(classad_own_count(ads[i]), present);
        CLASSAD_FOREACH(attribute, ads[i], CLASSAD_WHOLE) {
            assert_int_equal(expr_evaluate(attribute.expr, NULL, NULL).integer,
                             models[i][strtol(attribute.name + 1, NULL, 10)]);
            present--;
        }
        assert_int_equal(present, 0);
    }
    for (size_t i = 0; i < ADS; i++) {
        classad_unref(ads[i]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(printing_then_parsing_changes_nothing),
        cmocka_unit_test(encoding_then_decoding_keeps_every_bit),
        cmocka_unit_test(a_projection_has_the_same_value),
        cmocka_unit_test(every_form_reads_back),
        cmocka_unit_test(an_ad_is_a_table),
        cmocka_unit_test(ads_that_share_names_keep_their_own),
    };
    const char *chosen = getenv("KUNTUR_SEED");
    int64_t seed = 1;

    if (chosen != NULL && !text_to_integer(chosen, 0, UINT32_MAX, &seed)) {
        return EXIT_FAILURE;
    }
    printf("seed %" PRId64 "\n", seed);
    generator[1] = (unsigned short)seed;
    generator[2] = (unsigned short)(seed >> 16);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
