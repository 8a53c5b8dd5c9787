/* Filling in $$() references from a slot. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <string.h>

#include "lib/classad/evaluate.h"
#include "lib/job/substitution.h"

/* The job whose attribute X is `formula`, filled in. */
static struct classad *substituted(const char *formula, struct error *error)
{
    AUTO(classad) *cluster = classad_new();
    AUTO(classad) *job = classad_new();
    AUTO(classad) *slot = classad_new();

    classad_set_formula(cluster, "X", formula);
    classad_set_integer(job, "ProcId", 4);
    classad_set_parent(job, cluster);
    classad_set_string(slot, "OpSys", "LINUX");
    classad_set_string(slot, "Odd", "a\", \"$$(OpSys)\\");
    classad_set_integer(slot, "Memory", 1000);
    classad_set_formula(slot, "Half", "Memory / 2");
    return job_substitute(job, slot, error);
}

static void references_are_filled_in(void **state)
{
    static const char *const samples[][2] = {
        { "\"run.$$(opsys).$$(Memory).$$(Half)\"", "run.LINUX.1000.500" },
        { "\"$$(OpSys:none) $$(Absent:/a:b) $$(Absent:)!\"", "LINUX /a:b !" },
        { "\"$$([TARGET.Memory / 4 + MY.ProcId]) $$([strcat(\\\"(\\\", OpSys, \\\")\\\")])\"",
          "254 (LINUX)" },
        { "\"$$(DOLLARDOLLAR)(OpSys) $$ $$(not a name) $$(Open\"",
          "$$(OpSys) $$ $$(not a name) $$(Open" },
        { "strcat(\"<$$(Odd)>\", \"$$(OpSys)\")", "<a\", \"$$(OpSys)\\>LINUX" },
    };

    (void)state;
    for (size_t i = 0; i < COUNT_OF(samples); i++) {
        struct error error;
        AUTO(classad) *job = substituted(samples[i][0], &error);

        assert_non_null(job);

        const struct value value = classad_evaluate(job, "X", NULL);

        assert_int_equal(value.type, VALUE_STRING);
        assert_string_equal(value.string, samples[i][1]);
    }
}

static void only_what_changes_is_stored(void **state)
{
    struct error error;
    AUTO(classad) *plain = substituted("\"text\"", &error);
    AUTO(classad) *filled = substituted("\"$$(Memory)\"", &error);

    (void)state;
    assert_int_equal(classad_own_count(plain), 0);
    assert_int_equal(classad_integer(plain, "ProcId", -1), 4);
    assert_int_equal(classad_own_count(filled), 2);
    assert_int_equal(classad_integer(filled, "MATCH_Memory", -1), 1000);
    assert_string_equal(classad_string(classad_parent(filled), "X", ""), "$$(Memory)");
}

static void a_reference_with_no_value_is_named(void **state)
{
    static const char *const samples[][2] = {
        { "\"$$(Absent)\"", "the job's X: the slot has no value for $$(Absent)" },
        { "{ \"$$([Absent + 1])\" }", "$$([Absent + 1]) has no value" },
        { "\"$$([1 +])\"", "$$([1 +]): " },
    };

    (void)state;
    for (size_t i = 0; i < COUNT_OF(samples); i++) {
        struct error error;

        assert_null(substituted(samples[i][0], &error));
        assert_non_null(strstr(error.message, samples[i][1]));
    }
}

static void a_slot_cannot_choose_the_files(void **state)
{
    static const struct {
        const char *name;
        const char *text;
        const char *given;
        bool is_taken;
    } samples[] = {
        { "TransferInput", "data.$$(X)", "LINUX", true },
        { "Out", "out/$$(X)", "slot1_2@a.b", true },
        { "TransferInput", "$$(X)/data", "http://cache:80", true },
        { "TransferInput", "$$([strcat(\"../\", ProcId)])", "", true },
        { "In", "$$([X == \"\" ? \"/a\" : \"/b\"])", "", true },
        { "Arguments", "$$(X)", "../a,b", true },
        { "Cmd", "$$(X)", "/usr/bin/java", true },
        { "transferinput", "data.$$(X)", "a,/etc/passwd", false },
        { "In", "in/$$(X)", "a/../../b", false },
        { "In", ".$$(X)", "./b", false },
        { "In", "$$(X)./b", "a/.", false },
        { "In", "$$(X)/etc/passwd", "", false },
        { "Err", "$$([TARGET.X])", " /a", false },
        { "TransferOutputRemaps", "a=$$(X)", "b;c=/d", false },
    };

    (void)state;
    for (size_t i = 0; i < COUNT_OF(samples); i++) {
        AUTO(classad) *job = classad_new();
        AUTO(classad) *slot = classad_new();
        struct error error;

        classad_set_string(job, samples[i].name, samples[i].text);
        classad_set_boolean(job, "TransferExecutable", false);
        classad_set_integer(job, "ProcId", 4);
        classad_set_string(slot, "X", samples[i].given);

        AUTO(classad) *filled = job_substitute_warily(job, slot, &error);

        assert_int_equal(filled != NULL, samples[i].is_taken);
        assert_true(filled != NULL || strstr(error.message, "another file") != NULL);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(references_are_filled_in),
        cmocka_unit_test(only_what_changes_is_stored),
        cmocka_unit_test(a_reference_with_no_value_is_named),
        cmocka_unit_test(a_slot_cannot_choose_the_files),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
