/* Which jobs are called slow, and for what reason. */
#include "tests/unit/why/stage.h"

#include <math.h>

/* Within a tenth of 1. */
static double jitter(struct dice *dice)
{
    return 0.9 + roll(dice, 2001) / 10000.0;
}

/* Of 22 jobs on two hosts, the odd ones are like `slow`. */
static struct why_facts *story(int proc, struct run slow)
{
    struct why_facts *facts = facts_of(proc);

    for (int i = 0; i < 22; i++) {
        struct run run = i % 2 ? slow : (struct run){ .cpu = 360 };

        run.proc = i;
        add_run(facts, run);
    }
    return facts;
}

static void test_each_cause_of_a_slow_half_is_named(void **state)
{
    static const struct {
        struct run slow;
        const char *cause;
        const char *words;
    } cases[] = {
        { { .host = 1, .cpu = 360, .cpu_wait = 720 },
          "waiting-for-cpu",
          "11 of the 22 jobs took 3 times as long as the others (18 min against 6 min), and spent "
          "the difference waiting for a CPU.|about the same CPU time|ran on node1, and the others "
          "on node0.|Up to 11 jobs" },
        { { .cpu = 360, .cpu_wait = 720, .more = "BoundToCpus = \"0,1\"" },
          "waiting-for-cpu",
          "crowded onto 2 cores|taskset" },
        { { .cpu = 360, .cpu_wait = 720, .more = "BoundToCpus = \"0,1\"; AssignedCpus = \"0,1\"" },
          "waiting-for-cpu",
          "NUM_CPUS" },
        { { .cpu = 360, .files_wait = 720, .more = "RemoteFilesMount = \"/data (nfs4)\"" },
          "shared-files",
          "the shared file system /data (nfs4)" },
        { { .cpu = 360, .asleep = 720 }, "asleep", "the difference asleep" },
        { { .cpu = 360, .more = "SecondsWaitingForDisk = 720; BlockReadKbytes = 4194304" },
          "local-disk",
          "read more from storage: 4 GB" },
        { { .cpu = 360, .more = "SecondsStalledOnMemory = 720" },
          "memory-pressure",
          "request_memory = 1536MB" },
        { { .cpu = 1080, .more = "TransferInputBytes = 3221225472" }, "larger-input", "3 GB each" },
        { { .host = 1, .cpu = 1080 }, "slow-host", "rank = Machine != \"node1\"" },
        { { .cpu = 1080, .system = 700 }, "system-time", "more time in the kernel: 12 min" },
        { { .start = -800, .cpu = 760, .system = 400, .more = "MinorPageFaults = 900000" },
          "first-on-host",
          "more page faults" },
        { { .cpu = 1080 }, "computed-longer", "Nothing that Kuntur measures says why" },
    };

    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        AUTO(why_facts) *facts = story(WHOLE_CLUSTER, cases[i].slow);

        expect(facts, cases[i].cause, cases[i].words);
    }
}

static void test_one_job_is_set_beside_its_cluster(void **state)
{
    AUTO(why_facts) *slow = story(3, (struct run){ .cpu = 360, .cpu_wait = 720 });
    AUTO(why_facts) *usual = story(4, (struct run){ .cpu = 360, .cpu_wait = 720 });

    (void)state;
    expect(slow, "waiting-for-cpu", "Job 12.3 took 3 times as long as the others of its cluster");
    expect(usual, "healthy", "Job 12.4 succeeded in 6 min");
}

static void test_lines_are_wrapped_between_words_and_keep_their_units(void **state)
{
    static const char opening[] =
        "11 of the 22 jobs took 3 times as long as the others\n(18 min against 6 min), and";
    AUTO(why_facts) *facts = story(WHOLE_CLUSTER, (struct run){ .cpu = 360, .asleep = 720 });
    AUTO(why_answer) *answer = answer_to(facts);
    AUTO_BUFFER text = { 0 };

    (void)state;
    why_write_text(answer, (struct why_style){ .width = 57 }, &text);
    assert_non_null(text_after(buffer_text(&text), opening));
}

static void test_a_lone_job_is_judged_by_its_own_time(void **state)
{
    static const struct {
        struct run run;
        const char *cause;
        const char *words;
    } cases[] = {
        { { .cpu = 600, .more = "ThreadSecondsWaitingForCpu = 4200" },
          "waiting-for-cpu",
          "more threads than cores|request_cpus = 8" },
        { { .cpu = 600,
            .more = "ThreadSecondsWaitingForCpu = 1800; RequestCpus = 4; BoundToCpus = \"0\"" },
          "waiting-for-cpu",
          "crowded onto one core|mpirun" },
        { { .cpu = 60, .asleep = 540, .more = "GPUsProvisioned = 1" }, "healthy", "" },
        { { .cpu = 600,
            .more = "RemoteWallClockTime = 1800; NumJobStarts = 3; VacateReason = \"drained\"" },
          "restarted",
          "20 min in earlier runs|drained" },
        { { .cpu = 5, .more = "QDateMs = 975000; LastWaitReason = \"Busy\"" },
          "queue",
          "25 s, against 5 s|every slot that could run it was busy" },
        { { .cpu = 5, .more = "QDateMs = 975000" }, "queue", "is not on record" },
        { { .cpu = 0, .more = "LastRemoteWallClockTime = 600" }, "unmeasured", "no record" },
        { { .cpu = 1, .more = "JobStatus = 2; RemoteWallClockTime = 0" },
          "asleep",
          "has spent 100%" },
        { { .cpu = 5,
            .more = "UsesFileTransfer = true; JobCurrentStartDateMs = 900000; "
                    "JobCurrentFinishTransferInputDateMs = 1000000; TransferInputSeconds = 2" },
          "transfer",
          "98 s went to waiting for a turn" },
        { { .cpu = 5,
            .more = "SecondsAsleep = real(\"INF\"); SecondsSuspended = real(\"NaN\"); MemoryUsage "
                    "= -1e300" },
          "asleep",
          "" },
    };

    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        AUTO(why_facts) *facts = facts_of(0);

        add_run(facts, cases[i].run);
        expect(facts, cases[i].cause, cases[i].words);
    }
}

static void test_more_work_on_a_busy_machine_is_not_blamed_on_the_machine(void **state)
{
    AUTO(why_facts) *facts = facts_of(WHOLE_CLUSTER);

    (void)state;
    for (int i = 0; i < 22; i++) {
        add_run(facts,
                (struct run){ .proc = i, .cpu = i % 2 ? 300 : 100, .cpu_wait = i % 2 ? 600 : 200 });
    }
    expect(facts, "waiting-for-cpu", "All 22 jobs spent 67%|because they computed for longer");
}

static void test_hosts_are_not_blamed_when_each_had_one_job(void **state)
{
    AUTO(why_facts) *facts = facts_of(WHOLE_CLUSTER);

    (void)state;
    for (int i = 0; i < 400; i++) {
        add_run(facts, (struct run){ .proc = i, .host = i, .cpu = i % 2 ? 300 : 100 });
    }
    expect(facts, "computed-longer", "may be chance");
}

static void test_crowded_jobs_are_a_group_though_their_times_blend_in(void **state)
{
    AUTO(why_facts) *facts = facts_of(WHOLE_CLUSTER);

    (void)state;
    for (int i = 0; i < 13; i++) {
        add_run(facts, (struct run){ .proc = i,
                                     .cpu = 10,
                                     .cpu_wait = 10 * pow(1.3, i),
                                     .more = i < 3 ? NULL : "BoundToCpus = \"0\"" });
    }
    expect(facts, "waiting-for-cpu", "10 of the 13 jobs took|crowded onto one core|12.3 to 12.12");
}

/* Run times are alike, or spread evenly, or by factors; each job also waits a little. */
static void test_healthy_clusters_get_no_diagnosis(void **state)
{
    struct dice dice = dice_new(10);

    (void)state;
    for (int round = 0; round < 600; round++) {
        AUTO(why_facts) *facts = facts_of(WHOLE_CLUSTER);
        const int count = 1 + roll(&dice, round % 4 ? 12 : 120);
        const int hosts = 1 + roll(&dice, count);
        const double usual = pow(10, roll(&dice, 600) / 100.0 - 2);

        for (int i = 0; i < count; i++) {
            const double even = roll(&dice, 1000) / 500.0;
            const double bell =
                (roll(&dice, 1000) + roll(&dice, 1000) + roll(&dice, 1000)) / 1000.0;
            const double cpu = usual * (round % 3 == 0   ? jitter(&dice)
                                        : round % 3 == 1 ? even
                                                         : exp(bell));

            add_run(facts, (struct run){ .proc = i,
                                         .host = roll(&dice, hosts),
                                         .start = usual * roll(&dice, 4),
                                         .cpu = cpu,
                                         .system = cpu * roll(&dice, 50) / 1000,
                                         .cpu_wait = cpu * roll(&dice, 80) / 1000,
                                         .files_wait = cpu * roll(&dice, 50) / 1000,
                                         .asleep = (cpu + 5) * roll(&dice, 80) / 1000 });
        }

        AUTO(why_answer) *answer = answer_to(facts);
        const struct why_finding *first = answer->findings.items[0];

        if (first->is_trouble || (round % 3 == 0 && !text_equal(first->cause, "healthy"))) {
            fail_msg("round %d: %s", round, first->verdict);
        }
    }
}

static void test_a_planted_group_is_found_exactly(void **state)
{
    struct dice dice = dice_new(11);

    (void)state;
    for (int round = 0; round < 60; round++) {
        AUTO(why_facts) *facts = facts_of(WHOLE_CLUSTER);
        const int count = round == 0 ? 5000 : 6 + roll(&dice, 60);
        const int slow = round == 0 ? 3 : 1 + roll(&dice, 3 * count / 4);

        for (int i = 0; i < count; i++) {
            add_run(facts, (struct run){ .proc = i,
                                         .cpu = 100 * jitter(&dice),
                                         .files_wait = i < slow ? 150 * jitter(&dice) : 0 });
        }

        AUTO(why_answer) *answer = answer_to(facts);
        const struct why_finding *first = answer->findings.items[0];

        assert_string_equal(first->cause, "shared-files");
        assert_non_null(strstr(first->verdict, "as long as"));
        assert_int_equal(first->jobs.count, slow);
        assert_int_equal(first->jobs.items[slow - 1].proc, slow - 1);
    }
}

static void test_requests_follow_use_and_leave_outliers_to_a_retry(void **state)
{
    AUTO(why_facts) *facts = facts_of(WHOLE_CLUSTER);

    (void)state;
    for (int i = 0; i < 40; i++) {
        add_run(facts, (struct run){ .proc = i,
                                     .cpu = 100,
                                     .more = i == 7 ? "MemoryUsage = 6000; RequestCpus = 8"
                                                    : "TotalSubmitProcs = 50" });
    }
    expect(facts, "healthy",
           "too many cores and too little memory|request_cpus = 1|request_memory = "
           "896MB|retry_request_memory = 8GB|Only 40 of the cluster's 50");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_each_cause_of_a_slow_half_is_named),
        cmocka_unit_test(test_one_job_is_set_beside_its_cluster),
        cmocka_unit_test(test_lines_are_wrapped_between_words_and_keep_their_units),
        cmocka_unit_test(test_a_lone_job_is_judged_by_its_own_time),
        cmocka_unit_test(test_more_work_on_a_busy_machine_is_not_blamed_on_the_machine),
        cmocka_unit_test(test_hosts_are_not_blamed_when_each_had_one_job),
        cmocka_unit_test(test_crowded_jobs_are_a_group_though_their_times_blend_in),
        cmocka_unit_test(test_healthy_clusters_get_no_diagnosis),
        cmocka_unit_test(test_a_planted_group_is_found_exactly),
        cmocka_unit_test(test_requests_follow_use_and_leave_outliers_to_a_retry),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
