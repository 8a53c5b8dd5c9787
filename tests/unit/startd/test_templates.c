/* What the policy templates do to a job, through the startd's own reading of them. */
#include <string.h>

#include "daemons/startd/description.h"
#include "daemons/startd/latches.h"
#include "lib/base/text.h"
#include "lib/classad/evaluate.h"
#include "lib/classad/report_reader.h"
#include "tests/unit/startd/configured.h"

/* Wednesday noon, with nobody at a machine whose job is well within its slot. */
#define USUAL                                                                                      \
    "State = \"Claimed\"; Activity = \"Busy\"; EnteredCurrentActivity = time(); ClockDay = 3; "    \
    "ClockMin = 720; KeyboardIdle = 9999; LoadAvg = 1; CondorLoadAvg = 1; TotalJobRunTime = 50; "  \
    "Cpus = 1; Memory = 128; Disk = 1024; MemoryUsage = 128; DiskUsage = 1024;"
#define FREE "State = \"Unclaimed\"; Activity = \"Idle\"; CondorLoadAvg = 0; LoadAvg = 0;"
#define PAUSED "Activity = \"Suspended\";"
#define LONG_BUSY "CpuBusyValue = 1; CpuBusyTime = time() - 130; LoadAvg = 2;"

static char *judge(const struct classad *ad, const struct rules *rules)
{
    AUTO(classad) *job = classad_new();
    const bool is_free = text_equal(classad_string(ad, "Activity", ""), "Idle");
    const bool is_paused = text_equal(classad_string(ad, "Activity", ""), "Suspended");
    const struct situation situation = { rules, ad, is_free ? NULL : job, .is_claimed = !is_free };
    struct standing standing = { STATE_CLAIMED, is_paused ? ACTIVITY_SUSPENDED : ACTIVITY_BUSY,
                                 .is_suspended = is_paused,
                                 .ran_ms = 1000 * classad_integer(ad, "TotalJobRunTime", 0) };
    const struct decision decision = policy_step(&standing, &situation);

    if (is_free) {
        assert_int_equal(classad_boolean(ad, "Start", false), standing.state == STATE_UNCLAIMED);
        return xstrdup(state_names[standing.state]);
    }
    if (decision.holds_job) {
        const int subcode = (int)expr_evaluate(rules->of[RULE_WANT_HOLD_SUBCODE], ad, job).integer;
        const struct value reason = expr_evaluate(rules->of[RULE_WANT_HOLD_REASON], ad, job);

        return xasprintf("%d %s", subcode, reason.type == VALUE_STRING ? reason.string : "?");
    }
    return xstrdup(activity_names[standing.activity]);
}

/* Each case has facts that differ from the usual, and the state, activity or hold that follows. */
static void check(const char *text, const char *const (*cases)[2])
{
    AUTO(config) *config = config_from(text);
    struct slots slots = { 0 };
    struct error error;

    for (; (*cases)[0] != NULL; cases++) {
        AUTO(classad) *ad = classad_new();
        AUTO_STRINGS facts = { 0 };
        struct rules rules = { 0 };

        if (describe_policy(config, &(struct slot){ .all = &slots }, ad, &rules, &error) < 0) {
            fail_msg("%s", error.message);
        }
        text_split(USUAL, ";", &facts);
        text_split((*cases)[0], ";", &facts);
        ARRAY_FOREACH(fact, &facts) {
            assert_int_equal(report_take_line(ad, "", *fact, &error), 0);
        }

        AUTO_FREE char *outcome = judge(ad, &rules);

        rules_release(&rules);
        if (!text_equal(outcome, (*cases)[1])) {
            fail_msg("%s\nwith %s: %s, not %s", text, (*cases)[0], outcome, (*cases)[1]);
        }
    }
}

#define CHECK(text, ...) check(text, (const char *const[][2]){ __VA_ARGS__, { NULL, NULL } })

static void a_desktop_pauses_jobs_for_its_owner(void **state)
{
    static const char *const texts[] = { "use POLICY : Desktop", "use POLICY : UWCS_Desktop" };

    (void)state;
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        CHECK(texts[i], { FREE, "Unclaimed" }, { FREE "KeyboardIdle = 800", "Owner" },
              { FREE "LoadAvg = 0.4", "Owner" }, { "", "Busy" },
              { "KeyboardIdle = 5", "Suspended" }, { LONG_BUSY, "Suspended" },
              { LONG_BUSY "CpuBusyTime = time() - 10", "Busy" },
              { PAUSED "KeyboardIdle = 200", "Suspended" }, { PAUSED, "Busy" },
              { PAUSED "KeyboardIdle = 5; EnteredCurrentActivity = time() - 700", "Vacating" });
    }
    CHECK("use POLICY : Desktop\nPREEMPT = $(PREEMPT) || TotalJobRunTime > 99", { "", "Busy" },
          { "TotalJobRunTime = 100", "Vacating" });
}

static void a_desktop_may_evict_by_the_clock_or_the_keyboard(void **state)
{
    (void)state;
    CHECK("use POLICY : Desktop_Hours", { FREE, "Owner" }, { FREE "ClockDay = 0", "Owner" },
          { FREE "ClockMin = 17 * 60; KeyboardIdle = 0", "Unclaimed" }, { "", "Vacating" });
    CHECK("use POLICY : Desktop_Hours(12.5, 12 + 6, 1)", { "", "Busy" },
          { "ClockMin = 750", "Vacating" }, { "ClockMin = 750; ClockDay = 6", "Busy" });
    CHECK("use POLICY : Desktop_Idle", { FREE, "Unclaimed" }, { FREE "KeyboardIdle = 9", "Owner" },
          { "", "Busy" }, { "KeyboardIdle = 5", "Vacating" }, { LONG_BUSY, "Vacating" });
    CHECK("use POLICY : Desktop_Idle(8, 17, 1, 5)", { "KeyboardIdle = 5", "Vacating" },
          { "KeyboardIdle = 5; ClockDay = 0", "Busy" }, { FREE, "Unclaimed" },
          { FREE "KeyboardIdle = 5; ClockMin = 60", "Unclaimed" });
}

static void run_time_is_limited_whatever_the_job_has_been_through(void **state)
{
    (void)state;
    CHECK("use POLICY : Always_Run_Jobs\nPREEMPT = true", { "", "Busy" });
    CHECK("use POLICY : Always_Run_Jobs\nuse POLICY : Limit_Job_Runtimes(60)", { "", "Busy" },
          { "TotalJobRunTime = 61", "Vacating" });
    CHECK("MaxJobRetirementTime = 9999\nuse POLICY : Preempt_If_Runtime_Exceeds(2 * 30)",
          { "", "Busy" }, { "TotalJobRunTime = 61; Activity = \"Retiring\"", "Vacating" });
    CHECK("use POLICY : Hold_If_Runtime_Exceeds(60)", { "TotalJobRunTime = undefined", "Busy" },
          { "TotalJobRunTime = 61", "103 runtime exceeded 60 seconds" });
}

static void each_excess_has_its_own_hold(void **state)
{
    (void)state;
    CHECK("use POLICY : Always_Run_Jobs, Preempt_If_Cpus_Exceeded, Preempt_If_Disk_Exceeded\n"
          "use POLICY : Preempt_If_Memory_Exceeded",
          { "CondorLoadAvg = 1.7", "Busy" }, { "CondorLoadAvg = 1.9", "Vacating" },
          { "DiskUsage = 1025", "Vacating" }, { "MemoryUsage = 129", "Vacating" });
    CHECK("HOLD_SUBCODE_DISK_EXCEEDED = 7\nHOLD_REASON_DISK_EXCEEDED = too big, sorry\n"
          "use POLICY : Desktop, Hold_If_Cpus_Exceeded, Hold_If_Disk_Exceeded\n"
          "use POLICY : Hold_If_Memory_Exceeded\n"
          "ODD = Colour == \"red\" && Size > 1\nuse POLICY : Want_Hold_If(ODD, 9, red and large)",
          { "", "Busy" }, { "KeyboardIdle = 0", "Suspended" },
          { "Colour = \"blue\"; KeyboardIdle = 0", "Suspended" },
          { "Colour = \"red\"; Size = 2; KeyboardIdle = 0", "9 red and large" },
          { "CondorLoadAvg = 1.9", "101 cpu usage exceeded request_cpus" },
          { "DiskUsage = 1025", "7 too big, sorry" },
          { "MemoryUsage = 129", "102 memory usage exceeded request_memory" });
}

static void a_template_names_the_arguments_that_it_lacks(void **state)
{
    AUTO(config) *config = config_from("use FEATURE : GPUs(-divide 2)");
    struct error error;

    (void)state;
    assert_non_null(
        strstr(config_text(config, "MACHINE_RESOURCE_INVENTORY_GPUs"), " -properties -divide 2"));
    assert_int_equal(macro_read_text(config->macros, "use POLICY : Want_Hold_If(X)", "f", &error),
                     -1);
    assert_non_null(strstr(error.message, "a subcode and a reason"));
}

static void a_latch_keeps_the_time_of_the_last_change(void **state)
{
    static const struct {
        const char *value;
        bool is_news;
        int64_t latched, since;
    } turns[] = {
        { "undefined", true, -1, -1 }, { "false", true, 0, 1 },       { "0", false, 0, 1 },
        { "2 > 1", true, 1, 3 },       { "undefined", true, -1, -1 }, { "true", true, 1, 5 },
    };
    AUTO(classad) *slot = classad_new();
    AUTO(classad) *shown = NULL;
    AUTO_STRINGS names = { 0 };

    (void)state;
    strings_add(&names, "Hot");
    for (size_t now = 0; now < COUNT_OF(turns); now++) {
        classad_set_formula(slot, "Hot", turns[now].value);
        assert_int_equal(latches_update(&names, slot, NULL, (int64_t)now, &shown),
                         turns[now].is_news);
        assert_int_equal(classad_integer(slot, "HotValue", -1), turns[now].latched);
        assert_int_equal(classad_integer(slot, "HotTime", -1), turns[now].since);
    }
    assert_true(latches_update(&(struct strings){ 0 }, slot, NULL, 9, &shown));
    assert_null(classad_lookup(slot, "HotTime"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_desktop_pauses_jobs_for_its_owner),
        cmocka_unit_test(a_desktop_may_evict_by_the_clock_or_the_keyboard),
        cmocka_unit_test(run_time_is_limited_whatever_the_job_has_been_through),
        cmocka_unit_test(each_excess_has_its_own_hold),
        cmocka_unit_test(a_template_names_the_arguments_that_it_lacks),
        cmocka_unit_test(a_latch_keeps_the_time_of_the_last_change),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
