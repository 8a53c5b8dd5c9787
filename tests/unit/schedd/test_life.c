/* A job's state machine, through every order of happenings that the schedd can bring about. */
#include "tests/unit/testing.h"

#include <string.h>

#include "daemons/schedd/life.h"
#include "lib/classad/evaluate.h"

enum {
    LIVES = 2000
};

static int count_events(const struct buffer *log, const char *number)
{
    AUTO_FREE char *heading = xasprintf("%s (001.000.000) ", number);
    int count = 0;

    for (const char *at = buffer_text(log); (at = strstr(at, heading)) != NULL; at++) {
        count++;
    }
    return count;
}

static void live_one_life(struct dice *dice, const struct classad *details)
{
    AUTO(classad) *job = classad_new();
    AUTO_BUFFER log = { 0 };
    int64_t now_s = 1000000;
    size_t last_length = 0;

    job_id_put((struct job_id){ 1, 0 }, job);
    classad_set_integer(job, "JobStatus", JOB_IDLE);
    classad_set_formula(job, "OnExitHold", roll(dice, 4) == 0 ? "NumJobCompletions == 1" : "false");
    classad_set_formula(job, "OnExitRemove", roll(dice, 4) == 0 ? "NumJobCompletions > 2" : "true");
    while (!life_is_over(job)) {
        const enum happening_kind kind =
            HAPPENED_ASSIGNED + roll(dice, HAPPENED_FORCED - HAPPENED_ASSIGNED);

        if (life_allows(job, kind) && kind != HAPPENED_EDITED &&
            (kind != HAPPENED_REMOVED || roll(dice, 4) == 0)) {
            assert_int_equal(count_events(&log, "005") + count_events(&log, "009"), 0);
            now_s += roll(dice, 20) - 5; /* the clock may step back */
            last_length = log.length;
            life_apply(job, &(struct happening){ kind, details, now_s }, &log);
            assert_true(classad_real(job, "RemoteWallClockTime", 0) >= 0);
            assert_true(classad_lookup(job, "PublicClaimId") == NULL ||
                        classad_lookup(job, "PendingStopReason") != NULL ||
                        classad_integer(job, "JobStatus", 0) == JOB_RUNNING);
        }
    }

    const bool is_removed = classad_integer(job, "JobStatus", 0) == JOB_REMOVED;

    assert_true(log.length > last_length);
    assert_int_equal(count_events(&log, "009"), is_removed);
    assert_int_equal(count_events(&log, "005"), !is_removed);
    assert_int_equal(count_events(&log, "001"), classad_integer(job, "NumJobStarts", 0));
    assert_int_equal(count_events(&log, "012"), classad_integer(job, "NumHolds", 0));
    assert_int_equal(classad_lookup(job, "CompletionDate") == NULL, is_removed);
    assert_null(classad_lookup(job, "RemoteHost"));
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

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_life_has_one_last_event_that_agrees_with_the_ad),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
