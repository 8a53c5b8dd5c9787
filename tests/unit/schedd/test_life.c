/* A job's state machine, through every order of happenings that the schedd can bring about. */
#include "tests/unit/testing.h"

#include "daemons/schedd/life.h"
#include "daemons/schedd/policy.h"
#include "lib/classad/evaluate.h"

enum {
    LIVES = 2000
};

static int count_events(const struct job_events *log, enum event_kind kind)
{
    int count = 0;

    ARRAY_FOREACH(event, log) {
        count += event->kind == kind;
    }
    return count;
}

static void live_one_life(struct dice *dice, struct classad *details)
{
    AUTO(classad) *job = classad_new();
    AUTO_JOB_EVENTS log = { 0 };
    int64_t now_s = 1000000;
    size_t last_count = 0;

    job_id_put((struct job_id){ 1, 0 }, job);
    classad_set_integer(job, "JobStatus", JOB_IDLE);
    classad_set_formula(job, "OnExitHold", roll(dice, 4) == 0 ? "NumJobCompletions == 1" : "false");
    classad_set_formula(job, "OnExitRemove", roll(dice, 4) == 0 ? "NumJobCompletions > 2" : "true");
    while (!life_is_over(job)) {
        const enum happening_kind kind =
            HAPPENED_ASSIGNED + roll(dice, HAPPENED_FORCED - HAPPENED_ASSIGNED);

        if (life_allows(job, kind) && kind != HAPPENED_EDITED &&
            (kind != HAPPENED_REMOVED || roll(dice, 4) == 0)) {
            assert_int_equal(
                count_events(&log, EVENT_TERMINATED) + count_events(&log, EVENT_ABORTED), 0);
            now_s += roll(dice, 20) - 5; /* the clock may step back */
            last_count = log.count;
            classad_set_boolean(details, "Suspended", roll(dice, 2));
            life_apply(job, &(struct happening){ kind, details, now_s }, &log);
            assert_true(classad_real(job, "RemoteWallClockTime", 0) >= 0);
            assert_true(classad_lookup(job, "PublicClaimId") == NULL ||
                        classad_lookup(job, "PendingStopReason") != NULL ||
                        life_allows(job, HAPPENED_VACATED));
            assert_int_equal(classad_integer(job, "JobStatus", 0) == JOB_SUSPENDED,
                             classad_integer(job, "LastSuspensionTime", 0) > 0);
        }
    }

    const bool is_removed = classad_integer(job, "JobStatus", 0) == JOB_REMOVED;

    assert_true(log.count > last_count);
    assert_int_equal(count_events(&log, EVENT_ABORTED), is_removed);
    assert_int_equal(count_events(&log, EVENT_TERMINATED), !is_removed);
    assert_int_equal(count_events(&log, EVENT_EXECUTE), classad_integer(job, "NumJobStarts", 0));
    assert_int_equal(count_events(&log, EVENT_HELD), classad_integer(job, "NumHolds", 0));
    assert_int_equal(classad_lookup(job, "CompletionDate") == NULL, is_removed);
    assert_int_equal(count_events(&log, EVENT_SUSPENDED),
                     classad_integer(job, "TotalSuspensions", 0));
    assert_null(classad_lookup(job, "RemoteHost"));
    assert_int_equal(classad_integer(job, "CurrentHosts", 0), 0);
}

static void every_life_has_one_last_event_that_agrees_with_the_ad(void **state)
{
    AUTO(classad) *details = classad_new();
    struct dice dice = dice_new(3);

    (void)state;
    classad_set_string(details, "PublicClaimId", "claim");
    classad_set_string(details, "Name", "slot1@node");
    classad_set_string(details, "Reason", "because");
    classad_set_integer(details, "ExitCode", 0);
    for (int life = 0; life < LIVES; life++) {
        live_one_life(&dice, details);
    }
}

static void holds_are_counted_by_their_reasons(void **state)
{
    static const int64_t codes[] = { 13, 1, 13, -5, 9999 };
    AUTO(classad) *job = classad_new();
    AUTO(classad) *details = classad_new();

    (void)state;
    classad_set_formula(job, "Counts",
                        "strcat(NumHoldsByReason.TransferInputError, NumHoldsByReason.UserRequest, "
                        "NumHoldsByReason.Unspecified)");
    for (size_t i = 0; i < COUNT_OF(codes); i++) {
        classad_set_integer(details, "HoldReasonCode", codes[i]);
        life_apply(job, &(struct happening){ HAPPENED_HELD, details, 1 }, NULL);
        life_apply(job, &(struct happening){ HAPPENED_RELEASED, details, 1 }, NULL);
    }
    assert_string_equal(classad_evaluate(job, "Counts", NULL).string, "212");
}

static void job_duration_counts_the_transfer_of_inputs(void **state)
{
    static const struct {
        const char *attributes;
        bool is_held;
    } cases[] = {
        { "[TransferringInput = true; TransferInStarted = 80]", true },
        { "[TransferringInput = true; TransferInStarted = 95]", false },
        { "[TransferringInput = true; TransferInStarted = 10; TransferQueued = true]", false },
        { "[TransferInputSeconds = 6; JobCurrentStartExecutingDate = 94]", true },
        { "[TransferInputSeconds = 6; TransferInStarted = 10]", false },
    };

    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct error error;
        AUTO(expr) *parsed = expr_parse(cases[i].attributes, SYNTAX_OLD, &error);
        AUTO(classad) *job = classad_copy(expr_ad(parsed));

        classad_set_integer(job, "JobStatus", JOB_RUNNING);
        classad_set_integer(job, "AllowedJobDuration", 10);

        AUTO(classad) *ruling = policy_periodic(&(struct rules){ 0 }, job, 100).details;

        assert_int_equal(ruling != NULL, cases[i].is_held);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_life_has_one_last_event_that_agrees_with_the_ad),
        cmocka_unit_test(holds_are_counted_by_their_reasons),
        cmocka_unit_test(job_duration_counts_the_transfer_of_inputs),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
