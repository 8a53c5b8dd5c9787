#include <string.h>

#include "daemons/startd/layout.h"
#include "lib/base/text.h"
#include "lib/classad/evaluate.h"
#include "lib/classad/report_reader.h"
#include "tests/unit/startd/configured.h"

#define ONE_OF_TYPE_1 "NUM_SLOTS_TYPE_1 = 1\nSLOT_TYPE_1 = "

static const struct resources machine = { { 8, 16000, 1000 } };

static void add_stock(struct inventory *inventory, const char *name, const char *printed)
{
    AUTO(classad) *report = classad_new();
    AUTO_STRINGS lines = { 0 };
    struct error error;

    text_split(printed, "\n", &lines);
    ARRAY_FOREACH(line, &lines) {
        assert_int_equal(report_take_line(report, "", *line, &error), 0);
    }
    assert_int_equal(inventory_add_report(inventory, name, report, &error), 0);
}

static int make_inventory(void **state)
{
    static struct inventory inventory;

    add_stock(&inventory, "GPUs",
              "DetectedGPUs = \"old, new\"\nold = [Capability = 7]\nnew = [Capability = 9]");
    add_stock(&inventory, "Tapes", "DetectedTapes = 5");
    *state = &inventory;
    return 0;
}

static int release_inventory(void **state)
{
    inventory_release(*state);
    return 0;
}

/* Each slot as "CPUS MEMORY DISK TAPES GPUS", after a P if it is partitionable; or the error. */
static char *lay_out(const struct inventory *inventory, const char *text)
{
    AUTO(config) *config = config_from(text);
    AUTO_BUFFER out = { 0 };
    struct layout layout = { 0 };
    struct error error;

    if (layout_read(config, machine, inventory, &layout, &error) < 0) {
        return xstrdup(error.message);
    }
    ARRAY_FOREACH(plan, &layout) {
        buffer_printf(&out, "(%s", plan->is_partitionable ? "P " : "");
        for (enum resource kind = 0; kind < RESOURCE_COUNT; kind++) {
            buffer_printf(&out, "%d ", (int)plan->size.of[kind]);
        }
        buffer_printf(&out, "%d ", (int)plan->holdings.items[1].amount);
        units_list(&plan->holdings.items[0].units, &out);
        buffer_add_char(&out, ')');
    }
    layout_release(&layout);
    return buffer_take(&out);
}

static void machines_are_divided_as_written(void **state)
{
    static const char *const cases[][2] = {
        { "", "(P 8 16000 1000 5 old,new)" },
        { "NUM_SLOTS = 3", "(2 5333 333 2 old)(2 5333 333 2 new)(2 5333 333 1 )" },
        { ONE_OF_TYPE_1 "1/2", "(4 8000 500 2 old)" },
        { ONE_OF_TYPE_1 "c=1, disk=auto, 25%", "(1 4000 1000 1 )" },
        { ONE_OF_TYPE_1 "25%, RAM=64, tapes=0", "(2 64 250 0 )" },
        { ONE_OF_TYPE_1 "cpus=2 memory=512 gpus=1", "(2 512 1000 5 old)" },
        { ONE_OF_TYPE_1 "cpus = 2,\tmemory = 1 / 4 disk = 10 %,", "(2 4000 100 5 old,new)" },
        { ONE_OF_TYPE_1 "cpus=1, swap=2048, v=10%, fpgas=50%", "(1 16000 1000 5 old,new)" },
        { ONE_OF_TYPE_1 "cpus=1, gpus=1 : \"new\"", "(1 16000 1000 5 new)" },
        { ONE_OF_TYPE_1 "cpus=2, gpus=1, tapes=1\nNUM_SLOTS_TYPE_7 = 1\n"
                        "SLOT_TYPE_7_PARTITIONABLE = true\n"
                        "SLOT_TYPE_7 @=end\nGPUs = 1 : member(Capability, {6, 7})\nm=1000\n@end",
          "(2 15000 500 1 new)(P 6 1000 500 4 old)" },
        { "use FEATURE : PartitionableSlot(2, cpus=4, 50%)", "(P 4 8000 500 2 old)" },
        { "use FEATURE : StaticSlots(1, 2)", "(4 8000 500 3 old)(4 8000 500 2 new)" },
        { "use FEATURE : StaticSlots(3, 2, cpus=1, 1/8)", "(1 2000 125 0 )(1 2000 125 0 )" },
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        AUTO_FREE char *slots = lay_out(*state, cases[i][0]);

        assert_string_equal(slots, cases[i][1]);
    }
}

static void mistakes_are_refused_with_their_cause(void **state)
{
    static const char *const cases[][2] = {
        { "NUM_SLOTS = 9", "the slots need 9 of Cpus, and the machine has 8" },
        { ONE_OF_TYPE_1 "memory=4GB", "f, line 2: SLOT_TYPE_1: \"4GB\" is not an amount" },
        { ONE_OF_TYPE_1 "memory=4 GB", "\"GB\" is not an amount" },
        { ONE_OF_TYPE_1 "cpus=1.5", "\"1.5\" is not an amount" },
        { ONE_OF_TYPE_1 "cpus=", "\"\" is not an amount" },
        { ONE_OF_TYPE_1 "4", "\"4\" is not an amount" },
        { ONE_OF_TYPE_1 "1/0", "is not an amount" },
        { ONE_OF_TYPE_1 "101%", "is not an amount" },
        { ONE_OF_TYPE_1 "1%", "gives its slots no Cpus" },
        { ONE_OF_TYPE_1 "memroy=50%", "did you mean Memory?" },
        { ONE_OF_TYPE_1 "gpu=0", "did you mean GPUs?" },
        { ONE_OF_TYPE_1 "fpgas=1", "no resource named fpgas" },
        { ONE_OF_TYPE_1 "tapes=6", "need 6 of Tapes" },
        { ONE_OF_TYPE_1 "cpus=1 : true", "only GPUs or a custom resource" },
        { ONE_OF_TYPE_1 ": true", "on the line of its resource" },
        { ONE_OF_TYPE_1 "gpus=2 : Capability > 8", "too few GPUs satisfy" },
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        AUTO_FREE char *message = lay_out(*state, cases[i][0]);

        if (strstr(message, cases[i][1]) == NULL) {
            fail_msg("%s gave %s", cases[i][0], message);
        }
    }
}

static char *random_types(struct dice *dice)
{
    static const char *const names[] = { "cpus=", "memory=", "disk=", "gpus=", "tapes=", "" };
    static const char *const amounts[] = { "auto", "1/8", "1/3", "25%", "50%", "1", "2" };
    AUTO_BUFFER text = { 0 };

    for (int type = 1 + roll(dice, 3); type > 0; type--) {
        buffer_printf(&text, "\nNUM_SLOTS_TYPE_%d = %d\nSLOT_TYPE_%d =", type, 1 + roll(dice, 3),
                      type);
        for (int item = roll(dice, 4); item > 0; item--) {
            buffer_printf(&text, " %s", names[roll(dice, COUNT_OF(names))]);
            buffer_printf(&text, "%s,", amounts[roll(dice, COUNT_OF(amounts))]);
        }
    }
    return buffer_take(&text);
}

static void assert_within_the_machine(const struct layout *layout)
{
    struct resources left = machine;
    int64_t tapes = 0;
    AUTO_MAP gpus = { 0 };

    ARRAY_FOREACH(plan, layout) {
        for (enum resource kind = 0; kind < RESOURCE_COUNT; kind++) {
            assert_in_range(plan->size.of[kind], 1, left.of[kind]);
        }
        resources_add(&left, plan->size, -1);
        tapes += plan->holdings.items[1].amount;
        assert_int_equal(plan->holdings.items[0].units.count, plan->holdings.items[0].amount);
        ARRAY_FOREACH(gpu, &plan->holdings.items[0].units) {
            assert_null(map_put(&gpus, (*gpu)->id, plan));
        }
    }
    assert_in_range(tapes, 0, 5);
}

static void nothing_is_given_out_twice(void **state)
{
    struct dice dice = dice_new(5);
    int accepted = 0;

    for (int round = 0; round < 500; round++) {
        AUTO_FREE char *text = random_types(&dice);
        AUTO(config) *config = config_from(text);
        struct layout layout = { 0 };
        struct error error;

        accepted += layout_read(config, machine, *state, &layout, &error) == 0;
        assert_within_the_machine(&layout);
        layout_release(&layout);
    }
    assert_in_range(accepted, 100, 450);
}

static void an_inventory_program_may_say_much_but_may_not_hang(void **state)
{
    AUTO(classad) *report = classad_new();
    struct error error;

    (void)state;
    assert_int_equal(inventory_run_program("seq -f 'Last = %g' 20000", 600, report, &error), 0);
    assert_int_equal(classad_integer(report, "Last", 0), 20000);
    assert_int_equal(inventory_run_program("sleep 600", 0, report, &error), -1);
    assert_non_null(strstr(error.message, "`sleep 600` did not finish"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(machines_are_divided_as_written),
        cmocka_unit_test(mistakes_are_refused_with_their_cause),
        cmocka_unit_test(nothing_is_given_out_twice),
        cmocka_unit_test(an_inventory_program_may_say_much_but_may_not_hang),
    };

    return cmocka_run_group_tests(tests, make_inventory, release_inventory);
}
