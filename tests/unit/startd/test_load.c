#include <math.h>

#include "daemons/startd/claim.h"
#include "lib/classad/evaluate.h"
#include "tests/unit/testing.h"

static int hundredths(const struct slot *slot, const char *name)
{
    return (int)lround(100 * classad_real(slot->ad, name, -1));
}

static void the_owners_load_reaches_jobs_last(void **state)
{
    static const char *const names[] = { "busy", "also busy", "free" };
    static const struct {
        double owners_load;
        int loads[3];
    } cases[] = {
        { 0.4, { 300, 0, 40 } },
        { 2.5, { 350, 0, 200 } },
        { 4, { 400, 100, 200 } },
        { 8, { 500, 200, 400 } },
    };
    struct claim claim = { 0 };
    struct slots slots = { .machine.of[RESOURCE_CPUS] = 4 };
    struct slot each[] = {
        { classad_new(), .free.of[RESOURCE_CPUS] = 1, .tenancy = { &claim, .load.average = 3 } },
        { classad_new(), .free.of[RESOURCE_CPUS] = 1, .tenancy = { &claim } },
        { classad_new(), .free.of[RESOURCE_CPUS] = 2 },
    };

    (void)state;
    for (size_t slot = 0; slot < COUNT_OF(each); slot++) {
        map_put(&slots.by_name, names[slot], &each[slot]);
    }
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        slots_show_load(&slots, cases[i].owners_load);
        for (size_t slot = 0; slot < COUNT_OF(each); slot++) {
            assert_int_equal(hundredths(&each[slot], "LoadAvg"), cases[i].loads[slot]);
        }
    }
    slot_renew_load(&each[0]);
    assert_int_equal(hundredths(&each[0], "CondorLoadAvg"), 100);
    assert_int_equal(hundredths(&each[0], "LoadAvg"), 300);
    for (size_t slot = 0; slot < COUNT_OF(each); slot++) {
        classad_unref(each[slot].ad);
    }
    map_release(&slots.by_name);
}

int main(void)
{
    const struct CMUnitTest tests[] = { cmocka_unit_test(the_owners_load_reaches_jobs_last) };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
