/* What is said of idle, held and failed jobs, of DAGs and of slots. */
#include "tests/unit/why/stage.h"

#define TAKEN "State = \"Claimed\"; RemoteOwner = \"bob@lab\""

static struct classad *idle_job(int proc, const char *more)
{
    struct classad *ad = classad_new();

    amend(ad,
          "ClusterId = 12; ProcId = %d; JobStatus = 1; User = \"ann@lab\"; RequestCpus = 1;"
          "RequestMemory = 1024;"
          "Requirements = TARGET.Memory >= RequestMemory && TARGET.Cpus >= RequestCpus;%s",
          proc, more);
    return ad;
}

static void add_slot(struct why_facts *facts, int number, const char *more)
{
    AUTO(classad) *ad = classad_new();

    amend(ad,
          "Name = \"slot%d@a\"; Machine = \"a\"; Cpus = 4; Memory = 4096; Start = true;"
          "Requirements = START; HasSquid = true;%s",
          number, more);
    why_facts_add_slot(facts, ad);
}

static void test_each_reason_for_waiting_is_named(void **state)
{
    static const struct {
        const char *job;
        const char *slot;
        const char *cause;
        const char *words;
    } cases[] = {
        { "", "", "starting", "" },
        { "EnteredCurrentStatus = 5", "", "unknown", "does not know" },
        { "LastStartFailure = \"no such user\"", "", "start-failed", "no such user" },
        { "", TAKEN, "busy", "held by bob@lab|no honest estimate" },
        { "", TAKEN "; AccountingGroup = \"bio.bob@lab\"", "busy", "held by bio.bob@lab" },
        { "WaitReason = \"BehindOthers\"", TAKEN, "behind-others", "bob@lab, who also waits" },
        { "WaitReason = \"Limit\"; WaitReasonDetail = \"the limit x is full\"", "", "limit",
          "x is full" },
        { "WaitReason = \"Reservation\"; ReservedSlot = \"slot1@a\"; ReservedStartBy = 1000600",
          TAKEN, "reservation", "within 10 min" },
        { "WaitReason = \"ReservedForOthers\"", "", "reserved-for-others", "-reservations" },
        { "WaitReason = \"Schedd\"; WaitReasonDetail = \"it is shutting down\"", "", "schedd",
          "shutting down" },
        { "", "SetAside = true", "set-aside", "condor_status -broken" },
        { "DeferralTime = 1007200", "", "deferred", "in 2 h" },
        { "JobUniverse = 12", "", "local", "" },
        { "Requirements = TARGET.HasSqid", "", "requirements",
          "one called HasSquid|Requirements true" },
        { "Requirements = TARGET.HasSquid && TARGET.Rack == 1", "Start = false", "requirements",
          "not the only obstacle" },
        { "", "Start = TARGET.Project == \"x\"", "refused", "+Project = VALUE" },
        { "", "Start = KeyboardIdle > 900; KeyboardIdle = 3", "refused",
          "The slot's KeyboardIdle is 3." },
        { "RequestGPUs = 4; Requirements = TARGET.GPUs >= RequestGPUs",
          "MachineResources = \"Cpus Memory Disk Swap GPUs\"; GPUs = 2", "impossible-request",
          "RequestGPUs 2" },
        { "RequestGPUs = 1; Requirements = TARGET.GPUs >= RequestGPUs", "", "requirements",
          "without that request" },
        { "RequestDisk = 99999999; Requirements = TARGET.Disk >= RequestDisk", "Disk = 76712240",
          "impossible-request", "has 73 GB of disk|RequestDisk 67108864\n" },
        { "", NULL, "no-slots", "" },
    };

    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        AUTO(why_facts) *facts = facts_of(0);
        AUTO(classad) *job = idle_job(0, cases[i].job);

        for (int user = 0; user < 2; user++) {
            ARRAY_PUSH(&facts->accounts, classad_new());
            amend(facts->accounts.items[user], "Name = \"%s@lab\"; Priority = %d; Requested = 9",
                  user ? "bob" : "ann", user ? 500 : 9000);
        }
        why_facts_add_job(facts, job);
        if (cases[i].slot != NULL) {
            add_slot(facts, 1, cases[i].slot);
        }
        expect(facts, cases[i].cause, cases[i].words);
    }
}

static void test_the_nearest_request_is_one_that_a_slot_would_take(void **state)
{
    AUTO(why_facts) *facts = facts_of(0);
    AUTO(classad) *job = idle_job(0, "RequestCpus = 16; RequestMemory = 65536");

    (void)state;
    why_facts_add_job(facts, job);
    add_slot(facts, 1, "Cpus = 2; Memory = 65536");
    add_slot(facts, 2, "Cpus = 16; Memory = 49152");
    add_slot(facts, 3, "Cpus = 16; Memory = 65000; Start = false");
    expect(facts, "impossible-request",
           "The nearest is slot2@a|condor_qedit 12.0 RequestMemory 49152\n");
}

static void test_backfill_is_advised_only_with_a_limit_that_fits(void **state)
{
    (void)state;
    for (int has_time = 0; has_time < 2; has_time++) {
        AUTO(why_facts) *facts = facts_of(0);
        AUTO(classad) *job =
            idle_job(0, "WaitReason = \"ReservedForOthers\"; WaitReasonDetail = \"slot1@a\"");

        ARRAY_PUSH(&facts->reservations, classad_new());
        amend(facts->reservations.items[0],
              "ReservedSlot = \"slot1@a\"; Submitter = \"bob@lab\"; Cpus = 4; Memory = 2048;%s",
              has_time ? "ReservedStartBy = 1000600" : "");
        why_facts_add_job(facts, job);
        add_slot(facts, 1, "");

        AUTO(why_answer) *answer = answer_to(facts);
        const struct why_finding *found = answer->findings.items[0];

        assert_string_equal(found->evidence.items[0],
                            "That is a job of bob@lab, which needs 4 cores and 2 GB of memory.");
        assert_int_equal(found->advice.count, has_time);
        if (has_time) {
            assert_string_equal(found->advice.items[0].command, "allowed_execute_duration = 480");
        }
    }
}

static void test_advice_reaches_all_idle_jobs_and_a_condition_gets_its_range(void **state)
{
    AUTO(why_facts) *facts = facts_of(WHOLE_CLUSTER);

    (void)state;
    add_run(facts, (struct run){ .cpu = 10, .more = "JobStatus = 2" });
    for (int proc = 1; proc < 3; proc++) {
        AUTO(classad) *job = idle_job(proc, "Requirements = TARGET.Mips > 9000");

        why_facts_add_job(facts, job);
    }
    for (int slot = 1; slot < 9; slot++) {
        AUTO_FREE char *speed = xasprintf("Mips = %d", 1000 * slot);

        add_slot(facts, slot, speed);
    }
    expect(facts, "requirements",
           "Mips is from 1000 to 8000 on the slots|"
           "condor_qedit -constraint 'ClusterId == 12 && JobStatus == 1' Requirements");
}

static void test_a_wait_is_estimated_only_from_a_steady_pace(void **state)
{
    (void)state;
    for (int is_steady = 0; is_steady < 2; is_steady++) {
        AUTO(why_facts) *facts = facts_of(9);

        for (int proc = 0; proc < 10; proc++) {
            AUTO(classad) *waiting = idle_job(proc, "");

            if (proc < 3) {
                add_run(facts,
                        (struct run){ .proc = proc, .cpu = is_steady || proc > 0 ? 600 : 6000 });
            } else if (proc < 5) {
                add_run(facts, (struct run){ .proc = proc,
                                             .start = NOW - 1300,
                                             .cpu = 300,
                                             .more = "JobStatus = 2" });
            } else {
                why_facts_add_job(facts, waiting);
            }
        }
        add_slot(facts, 1, TAKEN);
        expect(facts, "busy",
               is_steady ? "2 slots and its pace of 10 min a job, it starts in about 25 min"
                         : "no honest estimate");
    }
}

static void test_each_end_is_named(void **state)
{
    static const char *const cases[][3] = {
        { "ExitCode = 127", "exit-status",
          "cannot find|error = job.$(Cluster)|condor_resubmit 12.0" },
        { "ExitCode = 139", "exit-status", "SIGSEGV" },
        { "ExitCode = 3; JobSuccessExitCode = 3", "healthy", "" },
        { "ExitBySignal = true; ExitSignal = 4", "signal", "-march=native" },
        { "ExitBySignal = true; ExitSignal = 99999", "signal", "signal 99999 after" },
        { "JobStatus = 3; RemoveReason = \"via condor_rm\"", "removed", "via condor_rm" },
        { "JobStatus = 5; HoldReasonCode = 34; HoldReasonSubCode = 102; MemoryUsage = 1025",
          "memory", "RequestMemory 2048|request_memory = 2GB" },
        { "JobStatus = 5; HoldReasonCode = 34; HoldReasonSubCode = 104; DiskUsage = 1048576",
          "disk", "RequestDisk 2097152" },
        { "JobStatus = 5; HoldReasonCode = 47", "time-limit", "AllowedExecuteDuration" },
        { "JobStatus = 5; HoldReasonCode = 999; HoldReason = \"\033[2J<b>\"", "held",
          "\\x1b[2J<b>" },
    };

    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        AUTO(why_facts) *facts = facts_of(0);

        add_run(facts, (struct run){ .cpu = 10, .more = cases[i][0] });
        expect(facts, cases[i][1], cases[i][2]);
    }
}

static void test_failures_point_to_their_host_and_rare_causes_are_counted(void **state)
{
    AUTO(why_facts) *facts = facts_of(WHOLE_CLUSTER);

    (void)state;
    for (int i = 0; i < 30; i++) {
        AUTO_FREE char *exit_code = xasprintf("ExitCode = %d", i < 5 ? 1 : i < 15 ? i : 0);

        add_run(facts, (struct run){ .proc = i, .host = i < 5, .cpu = 10, .more = exit_code });
    }
    expect(facts, "exit-status",
           "5 of the 30 jobs failed|all ran on node1|12.0 to 12.4|3 more jobs with 3 rarer causes");
}

/* "b" is retried. "join" has too many parents to name, and "watch" is a SERVICE node. */
static void test_the_critical_path_follows_what_each_node_awaited(void **state)
{
    static const struct run runs[] = {
        { 13, .start = 0, .cpu = 1000, .more = "DAGNodeName = \"watch\"; JobStatus = 3" },
        { 14, .start = 0, .cpu = 10, .more = "DAGNodeName = \"top\"" },
        { 15, .start = 10, .cpu = 50, .more = "DAGNodeName = \"a\"; DAGParentNodeNames = \"top\"" },
        { 16, .start = 10, .cpu = 20,
          .more = "DAGNodeName = \"b\"; DAGParentNodeNames = \"top\"; ExitCode = 1" },
        { 17, .start = 530, .cpu = 40,
          .more = "DAGNodeName = \"b\"; QDateMs = 1030000; LastWaitReason = \"Quota\"" },
        { 18, .start = 600, .cpu = 5,
          .more =
              "DAGNodeName = \"join\"; DAGNodeTurnDateMs = 1572000; DAGNodeReadyDateMs = 1580000" },
    };
    static const char *const path[] = { "14.0", "16.0", "17.0", "18.0" };
    AUTO(why_facts) *facts = facts_of(WHOLE_CLUSTER);
    AUTO(classad) *manager =
        idle_job(0, "JobStatus = 4; QDate = 1000; EnteredCurrentStatus = 1605");

    (void)state;
    why_facts_set_manager(facts, manager);
    for (size_t i = 0; i < COUNT_OF(runs); i++) {
        add_run(facts, runs[i]);
    }

    AUTO(why_answer) *answer = answer_to(facts);
    const struct why_finding *found = answer->findings.items[0];

    assert_int_equal(answer->findings.count, 1);
    assert_string_equal(found->verdict,
                        "DAG 12 took 10 min. Its critical path of 4 steps spent 83% of the time "
                        "waiting in the queue, above all at node b (8.3 min).");
    assert_int_equal(found->path.count, COUNT_OF(path));
    for (size_t i = 0; i < COUNT_OF(path); i++) {
        assert_string_equal(found->path.items[i].job, path[i]);
    }
    assert_float_equal(found->path.items[3].post_script_s, 2, 0.001);
    assert_float_equal(found->path.items[3].pre_script_s, 8, 0.001);
    assert_float_equal(found->path.items[3].before_submit_s, 30, 0.001);
}

static void test_each_state_of_a_slot_is_named(void **state)
{
    static const char *const cases[][3] = {
        { TAKEN "; JobId = \"7.0\"", "in-use", "Job 7.0 of bob@lab|the same with 1 other slot" },
        { "Memory = 0", "stranded-cores", "all its memory" },
        { "Memory = 512", "no-fit", "they require TARGET.Memory >= RequestMemory" },
        { "Start = KeyboardIdle > 900; KeyboardIdle = 3", "refuses", "KeyboardIdle > 900" },
        { "Draining = true; DrainReason = \"repairs\"", "draining",
          "repairs|condor_drain -cancel a" },
        { "SetAside = true; SetAsideUntil = 1000060", "set-aside", "in 60 s" },
        { "Absent = true; LastHeardFrom = 999400", "absent", "10 min ago" },
        { "", "jobs-kept-back", "condor_why 12.0" },
    };

    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        AUTO(why_facts) *facts = facts_of(0);

        facts->slot_name = xstrdup("a");
        ARRAY_PUSH(&facts->waiting, idle_job(0, ""));
        add_slot(facts, 1, cases[i][0]);
        add_slot(facts, 2, cases[i][0]);
        expect(facts, cases[i][1], cases[i][2]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_each_reason_for_waiting_is_named),
        cmocka_unit_test(test_the_nearest_request_is_one_that_a_slot_would_take),
        cmocka_unit_test(test_backfill_is_advised_only_with_a_limit_that_fits),
        cmocka_unit_test(test_advice_reaches_all_idle_jobs_and_a_condition_gets_its_range),
        cmocka_unit_test(test_a_wait_is_estimated_only_from_a_steady_pace),
        cmocka_unit_test(test_each_end_is_named),
        cmocka_unit_test(test_failures_point_to_their_host_and_rare_causes_are_counted),
        cmocka_unit_test(test_the_critical_path_follows_what_each_node_awaited),
        cmocka_unit_test(test_each_state_of_a_slot_is_named),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
