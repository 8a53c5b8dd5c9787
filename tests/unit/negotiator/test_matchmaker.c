/* The matchmaker on made-up pools. tests/simulation has it run for weeks. */
#include "tests/unit/testing.h"

#include <string.h>

#include "daemons/negotiator/matchmaker.h"
#include "lib/base/text.h"
#include "lib/classad/evaluate.h"
#include "lib/config/internal.h"
#include "lib/job/accounting.h"
#include "lib/macro/reader.h"

enum {
    MOST = 128
};

struct machine {
    struct classad *ad;
    struct slot *slot;
};

struct jobs {
    struct classad *ad;
    struct demand *demand;
    struct demand_report report;
    int64_t cpus;
    int running;
    enum wait_reason reason;
    char *detail;
    size_t booking_count;
    int booked; /* the machine of the first */
};

struct run {
    struct claim *claim;
    struct machine *machine;
    struct jobs *jobs;
    bool is_answered;
    bool is_recalled;
    bool is_evicted;
    struct machine own; /* its dynamic slot, once it is answered and while that lasts */
};

static struct rulebook rules;
static struct matchmaker *matchmaker;
static struct machine machines[MOST];
static struct jobs queue[MOST];
static int machine_count;
static int queue_length;
static ARRAY(struct run *) runs;
static int64_t now_ms;

static int read_rules(const char *lines, struct error *error)
{
    AUTO(config) *config = config_new(&(struct config_request){ .is_quiet = true });

    assert_int_equal(macro_read_text(config->macros, lines, "f", error), 0);
    config->is_loaded = true;
    return rulebook_read(&rules, &(struct site){ .config = config }, error);
}

static struct classad *ad_of(const char *usual, const char *own)
{
    AUTO_FREE char *text = xasprintf("[%s; %s]", usual, own);
    struct error error;
    AUTO(expr) *expr = expr_parse(text, SYNTAX_NEW, &error);

    assert_non_null(expr);
    return classad_copy(expr_ad(expr));
}

static void add_machines(int count, int cpus, const char *attributes)
{
    for (int i = 0; i < count; i++) {
        AUTO_FREE char *usual = xasprintf(
            "Name = \"slot%d\"; StartdName = Name; Index = %d; State = \"Unclaimed\"; Cpus = %d; "
            "TotalSlotCpus = %d; Memory = 1000; Disk = 1000; PartitionableSlot = true; "
            "Requirements = TARGET.RequestCpus <= Cpus",
            machine_count, machine_count, cpus, cpus);
        struct machine *machine = &machines[machine_count++];

        machine->ad = ad_of(usual, attributes);
        machine->slot = slot_new(matchmaker, machine->ad);
        (void)slot_changed(machine->slot);
    }
}

static void begin(const char *lines, int count, int cpus)
{
    struct error error;

    assert_int_equal(read_rules(lines, &error), 0);
    matchmaker = matchmaker_new(&rules);
    add_machines(count, cpus, "");
}

static void add_jobs(struct jobs *jobs, int64_t count)
{
    jobs->report.idle += count;
    (void)demand_update(jobs->demand, jobs->report);
}

static struct jobs *submit(const char *who, int count, int cpus, const char *attributes)
{
    AUTO_FREE char *usual =
        xasprintf("User = \"u@x\"; AccountingGroup = \"%s\"; RequestCpus = %d; Requirements = true",
                  who, cpus);
    struct jobs *jobs = &queue[queue_length++];

    *jobs = (struct jobs){ ad_of(usual, attributes), .report.cluster = queue_length, .cpus = cpus };
    jobs->demand = demand_new(matchmaker, jobs->ad, jobs);
    add_jobs(jobs, count);
    return jobs;
}

static struct record *record_of(const char *name)
{
    return &((struct submitter *)map_get(&matchmaker_shares(matchmaker)->submitters, name))->record;
}

static void *on_matched(const struct match *match, void *context)
{
    struct run *run = NEW(struct run);

    (void)context;
    *run = (struct run){ match->claim, &machines[classad_integer(match->slot_ad, "Index", 0)],
                         match->demand_data, .is_recalled = match->is_recalled };
    ARRAY_PUSH(&runs, run);
    return run;
}

static void on_recalled(void *claim_data, bool is_recalled, void *context)
{
    (void)context;
    ((struct run *)claim_data)->is_recalled = is_recalled;
}

static void on_evicted(void *claim_data, const struct eviction *eviction, void *context)
{
    (void)context;
    ((struct run *)claim_data)->is_evicted = eviction->submitter != NULL;
}

static void on_explained(void *demand_data, const struct verdict *verdict, void *context)
{
    struct jobs *jobs = demand_data;

    (void)context;
    free(jobs->detail);
    jobs->reason = verdict->reason;
    jobs->detail = xstrdup(verdict->detail ?: "");
    jobs->booking_count = verdict->bookings.count;
    if (jobs->booking_count > 0) {
        jobs->booked = (int)classad_integer(verdict->bookings.items[0].slot_ad, "Index", 0);
    }
}

static struct cycle pass_up_to(enum pass_kind kind, int64_t most_matches)
{
    const struct listener listener = { NULL,       on_matched,   on_recalled,
                                       on_evicted, on_explained, most_matches };

    return matchmaker_pass(matchmaker, kind, &listener);
}

static int64_t pass(enum pass_kind kind)
{
    return pass_up_to(kind, 0).matches;
}

static void add_cpus(const struct machine *machine, int64_t count)
{
    classad_set_integer(machine->ad, "Cpus", classad_integer(machine->ad, "Cpus", 0) + count);
    (void)slot_changed(machine->slot);
}

static void answer(struct run *run)
{
    if (!run->is_answered) {
        run->is_answered = true;
        run->jobs->running++;
        add_cpus(run->machine, -run->jobs->cpus);
        claim_release_slot(run->claim);
        claim_release_demand(run->claim);
        add_jobs(run->jobs, -1);

        AUTO_FREE char *name = xasprintf("%p", (void *)run);

        run->own.ad = ad_of("DynamicSlot = true; CurrentRank = 0", "");
        classad_set_string(run->own.ad, "Name", name);
        run->own.slot = slot_new(matchmaker, run->own.ad);
        (void)slot_changed(run->own.slot);
        claim_note_run(run->claim, name, now_ms, accounting_run_limit_ms(run->jobs->ad, NULL));
    }
}

/* As the startd's ads show it. */
static void leave_slot(struct run *run)
{
    if (run->own.ad != NULL) {
        run->jobs->running--;
        slot_free(run->own.slot);
        classad_unref(TAKE(run->own.ad));
        add_cpus(run->machine, run->jobs->cpus);
    }
}

static void finish(size_t index)
{
    AUTO_FREE struct run *run = runs.items[index];

    leave_slot(run);
    claim_free(run->claim);
    runs.items[index] = runs.items[--runs.count];
}

/* Lets that much time pass, and all that follows happen. */
static void settle(int64_t seconds)
{
    matchmaker_set_time(matchmaker, now_ms += 1000 * seconds);
    for (bool has_matched = true; has_matched;) {
        has_matched = pass(PASS_REVIEW) > 0;
        ARRAY_FOREACH(run, &runs) {
            answer(*run);
        }
    }
}

static int count_recalled(void)
{
    int count = 0;

    ARRAY_FOREACH(run, &runs) {
        count += (*run)->is_recalled;
    }
    return count;
}

static int end(void **state)
{
    (void)state;
    while (runs.count > 0) {
        finish(0);
    }
    for (; queue_length > 0; queue_length--) {
        demand_free(queue[queue_length - 1].demand);
        classad_unref(queue[queue_length - 1].ad);
        free(queue[queue_length - 1].detail);
    }
    for (; machine_count > 0; machine_count--) {
        slot_free(machines[machine_count - 1].slot);
        classad_unref(machines[machine_count - 1].ad);
    }
    ARRAY_RELEASE(&runs);
    matchmaker_free(matchmaker);
    rulebook_release(&rules);
    now_ms = 0;
    return 0;
}

/* Nothing is given out twice, and trying every pair finds nothing more that fits. */
static void check_against_plain_search(int64_t licences)
{
    int64_t cpus[MOST] = { 0 };
    int64_t wanted[MOST] = { 0 };

    for (int i = 0; i < machine_count; i++) {
        cpus[i] = classad_integer(machines[i].ad, "Cpus", 0);
    }
    for (int i = 0; i < queue_length; i++) {
        wanted[i] = queue[i].report.idle;
    }
    ARRAY_FOREACH(each, &runs) {
        const struct run *run = *each;

        licences -= classad_lookup(run->jobs->ad, "ConcurrencyLimits") != NULL;
        if (!run->is_answered) {
            assert_true(classad_match(run->machine->ad, run->jobs->ad));
            assert_true((cpus[run->machine - machines] -= run->jobs->cpus) >= 0);
            assert_true(--wanted[run->jobs - queue] >= 0);
        }
    }
    assert_true(licences >= 0);
    for (int i = 0; i < machine_count * queue_length; i++) {
        const int machine = i / queue_length;
        const struct jobs *jobs = &queue[i % queue_length];

        assert_false(wanted[jobs - queue] > 0 && cpus[machine] >= jobs->cpus &&
                     (licences > 0 || classad_lookup(jobs->ad, "ConcurrencyLimits") == NULL) &&
                     classad_match(machines[machine].ad, jobs->ad));
    }
}

static void every_pass_places_all_that_fits_and_no_more(void **state)
{
    struct dice dice = dice_new(7);
    int64_t total = 0;

    (void)state;
    begin("NEGOTIATOR_MAKE_RESERVATIONS = false\nX_LIMIT = 5", 9, 16);
    add_machines(3, 16, "Requirements = TARGET.RequestCpus == 1 && Cpus > 0");
    for (int i = 0; i < 3; i++) {
        (void)submit("ana", 0, 1 + 3 * i, "Rank = TARGET.Index");
        (void)submit("ben", 0, 1 + 3 * i, "Requirements = TARGET.Index >= 2");
    }
    (void)submit("eva", 0, 2, "ConcurrencyLimits = \"x\"");
    for (int round = 0; round < 3000; round++) {
        add_jobs(&queue[roll(&dice, queue_length)], roll(&dice, 3));
        while (runs.count > 0 && roll(&dice, 8) > 0) {
            answer(runs.items[roll(&dice, runs.count)]);
        }
        while (runs.count > 0 && roll(&dice, 2) > 0) {
            finish(roll(&dice, runs.count));
        }
        total += pass(roll(&dice, 2) ? PASS_QUICK : PASS_REVIEW);
        check_against_plain_search(5);
    }
    assert_true(total > 1500);
}

static void hundred_jobs_of_any_size_start_in_one_pass(void **state)
{
    static const int sizes[] = { 1, 8, 24, 48 };

    (void)state;
    begin("", 100, 48);
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        struct jobs *jobs = submit("ana", 100, sizes[i], "");

        assert_int_equal(pass(PASS_QUICK), 100);
        add_jobs(jobs, -100);
        while (runs.count > 0) {
            finish(0);
        }
    }
}

static void ranks_pack_or_spread(void **state)
{
    static const struct {
        const char *rules, *job, *machines;
    } cases[] = {
        { "", "", "0001" },
        { "NEGOTIATOR_POST_JOB_RANK = Cpus", "", "0120" },
        { "", "Rank = TARGET.Cpus", "0120" },
        { "NEGOTIATOR_POST_JOB_RANK = -Index", "Rank = TARGET.Index", "2221" },
        { "NEGOTIATOR_PRE_JOB_RANK = Index == 1", "Rank = TARGET.Index", "1112" },
        { "NEGOTIATOR_PRE_JOB_RANK = -Index", "FailedOnMachines = \"slot0,slot1\"", "2220" },
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        begin(cases[i].rules, 3, 3);
        (void)submit("ana", 4, 1, cases[i].job);
        assert_int_equal(pass(PASS_QUICK), 4);
        for (size_t j = 0; j < runs.count; j++) {
            assert_int_equal(runs.items[j]->machine - machines, cases[i].machines[j] - '0');
        }
        (void)end(state);
    }
}

#define TREE "GROUP_NAMES = a, a.x, a.y, b\nGROUP_QUOTA_a.x = 15\nGROUP_QUOTA_a.y = 5\n"
#define QUOTAS TREE "GROUP_QUOTA_a = 20\nGROUP_QUOTA_b = 10\n"

static void sixty_cores_are_divided(void **state)
{
    static const struct {
        const char *rules;
        const char *who[3];
        int cpus[3];
    } cases[] = {
        { "", { "ana", "ben", "eva" }, { 20, 20, 20 } },
        { "", { "ana", "nice-user.ben" }, { 60, 0 } },
        { QUOTAS, { "a.x.ana", "A.Y.ben.b", "b.eva" }, { 15, 5, 10 } },
        { QUOTAS, { "a.x.ana", "b.eva", "joe" }, { 15, 10, 35 } },
        { QUOTAS, { "a.ana", "a.y.ben" }, { 15, 5 } },
        { QUOTAS "GROUP_ACCEPT_SURPLUS_a.y = true", { "a.y.ben" }, { 20 } },
        { QUOTAS "GROUP_ACCEPT_SURPLUS = true", { "a.x.ana", "a.y.ben", "b.eva" }, { 30, 10, 20 } },
        { QUOTAS "GROUP_PRIO_FACTOR_b = 5", { "b.ana", "b.ben" }, { 5, 5 } },
        { TREE "GROUP_QUOTA_b = 20\nGROUP_QUOTA_DYNAMIC_a = 0.25", { "a.x.ana" }, { 10 } },
        { TREE "GROUP_QUOTA_a = 90\nGROUP_QUOTA_b = 30\n"
               "NEGOTIATOR_ALLOW_QUOTA_OVERSUBSCRIPTION = false",
          { "b.ana" },
          { 15 } },
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        begin(cases[i].rules, 6, 10);
        for (size_t j = 0; j < 3 && cases[i].who[j] != NULL; j++) {
            (void)submit(cases[i].who[j], 100, 1, "");
        }
        settle(0);
        for (int j = 0; j < queue_length; j++) {
            assert_int_equal(queue[j].running, cases[i].cpus[j]);
        }
        (void)end(state);
    }
}

static void group_without_its_parent_is_refused(void **state)
{
    struct error error;

    (void)state;
    assert_int_equal(read_rules("GROUP_NAMES = a.x", &error), -1);
    assert_non_null(strstr(error.message, "line 1: GROUP_NAMES has a.x, but not its parent"));
    rulebook_release(&rules);
}

static void floors_ceilings_and_weights_count(void **state)
{
    (void)state;
    begin("", 0, 0);
    add_machines(2, 10, "SlotWeight = 2 * Cpus");

    const struct jobs *ana = submit("ana", 100, 1, "");
    const struct jobs *ben = submit("ben", 100, 1, "");
    const struct jobs *eva = submit("eva", 100, 1, "");

    record_of("ana@x")->ceiling = 7;
    *record_of("ben@x") = (struct record){ .priority = 1000, .floor = 10, .ceiling = -1 };
    settle(0);
    assert_int_equal(ana->running, 3);
    assert_int_equal(ben->running, 5);
    assert_int_equal(eva->running, 12);
    assert_int_equal(count_recalled(), 0);

    /* After one half-life a priority has gone half the way to the weight in use. */
    settle(86400);
    assert_float_equal(record_of("ben@x")->priority, 505, 0.01);
    assert_float_equal(record_of("eva@x")->total.cpus, 12 * 86400, 0.01);
}

static void limits_are_read_as_htcondor_reads_them(void **state)
{
    static const struct {
        const char *limits;
        int running;
    } cases[] = {
        { "\"X\"", 6 },       { "\"x:2.5\"", 2 }, { "\"x, x\"", 3 },
        { "\"x:-1\"", 6 },    { "\"other\"", 4 }, { "\"set.one x\"", 5 },
        { "\"set.two\"", 1 }, { "\"wrong\"", 0 }, { "strcat(\"on\", TARGET.Index)", 8 },
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        AUTO_FREE char *attribute = xasprintf("ConcurrencyLimits = %s", cases[i].limits);

        begin("X_LIMIT = 2 * 3\nCONCURRENCY_LIMIT_DEFAULT = 4\nCONCURRENCY_LIMIT_DEFAULT_SET = 5\n"
              "SET.TWO_LIMIT = 1\nWRONG_LIMIT = many",
              2, 10);
        (void)submit("ana", 100, 1, attribute);
        settle(0);
        assert_int_equal(queue->running, cases[i].running);
        assert_int_equal(queue->reason, WAIT_LIMIT);
        (void)end(state);
    }
}

static void job_that_needs_a_whole_limit_does_not_starve(void **state)
{
    (void)state;
    begin("X_LIMIT = 3", 1, 10);
    (void)submit("ana", 100, 1, "ConcurrencyLimits = \"x\"");
    settle(0);

    const struct jobs *large = submit("ben", 1, 1, "ConcurrencyLimits = \"x:3\"");

    settle(1);
    assert_int_equal(count_recalled(), 3);
    for (int i = 0; i < 3; i++) {
        finish(0);
        assert_int_equal(pass(PASS_QUICK), i == 2);
    }
    settle(0);
    assert_int_equal(large->running, 1);
}

static void in_doubt_only_jobs_with_no_bound_start(void **state)
{
    AUTO(classad) *held = ad_of("Name = \"far\"; Submitter = \"b.eva@x\"; Cpus = 9", "");

    (void)state;
    begin(QUOTAS, 6, 10);
    (void)submit("b.ana", 100, 1, "");
    (void)submit("joe", 2, 1, "");
    matchmaker_set_doubt(matchmaker, true);
    assert_int_equal(pass(PASS_REVIEW), 2);

    struct claim *claim = claim_restore(matchmaker, held, 100, NULL);

    matchmaker_set_doubt(matchmaker, false);
    assert_int_equal(pass(PASS_QUICK), 1);
    assert_float_equal(record_of("b.eva@x")->total.cpus, 900, 0.01);
    claim_free(claim);
    assert_int_equal(pass(PASS_QUICK), 9);
}

static void only_claims_that_would_help_are_recalled(void **state)
{
    (void)state;
    begin("", 3, 4);
    (void)submit("ana", 100, 1, "");
    settle(0);
    (void)submit("eva", 1, 1, "Requirements = false");
    settle(5);
    assert_int_equal(count_recalled(), 0);

    struct jobs *ben = submit("ben", 1, 1, "Requirements = TARGET.Index == 1");

    settle(5);
    assert_int_equal(count_recalled(), 4);
    add_jobs(ben, -1);
    settle(0);
    assert_int_equal(count_recalled(), 0);
}

static void each_waiting_demand_has_its_reason(void **state)
{
    (void)state;
    begin(QUOTAS, 1, 10);
    add_machines(1, 1, "Requirements = false");
    add_machines(1, 1, "SetAside = true");
    (void)submit("b.ana", 11, 1, "Requirements = TARGET.Index == 0");
    settle(0);
    (void)submit("ben", 1, 1, "Requirements = TARGET.Index == 9");
    (void)submit("ben", 1, 1, "Requirements = TARGET.Index == 1");
    (void)submit("ben", 1, 1, "Requirements = TARGET.Index == 2");
    (void)submit("ben", 1, 1, "Requirements = TARGET.Index == 0");
    (void)submit("nice-user.eva", 1, 1, "");
    settle(0);

    const enum wait_reason reasons[] = { WAIT_QUOTA,     WAIT_NO_MACHINE, WAIT_REFUSED,
                                         WAIT_SET_ASIDE, WAIT_BUSY,       WAIT_BEHIND };

    for (size_t i = 0; i < COUNT_OF(reasons); i++) {
        assert_int_equal(queue[i].reason, reasons[i]);
    }
    assert_string_equal(queue->detail,
                        "the group b is at 10 of its quota of 10, and the job needs 1");
}

static void reservation_goes_where_room_comes_first_and_is_capped(void **state)
{
    (void)state;
    begin("NEGOTIATOR_MAX_RESERVED_FRACTION = 0", 3, 4);
    (void)submit("ana", 2, 3, "Requirements = TARGET.Index != 1");
    settle(0);
    settle(1000);
    (void)submit("ana", 1, 3, "AllowedExecuteDuration = 500");
    settle(0);

    const struct jobs *large = submit("ben", 3, 4, "");
    const struct jobs *small = submit("eva", 5, 1, "Requirements = TARGET.Index == 1");

    record_of("eva@x")->factor = 2000;
    settle(100);
    assert_int_equal(large->booking_count, 1);
    assert_int_equal(large->booked, 1);
    assert_int_equal(small->reason, WAIT_RESERVED);

    const struct jobs *too_long =
        submit("eva", 1, 1, "AllowedExecuteDuration = 401; Rank = Index == 1");
    const struct jobs *brief =
        submit("eva", 1, 1, "AllowedExecuteDuration = 400; Rank = Index == 1");

    settle(0);
    assert_true(too_long->running == 1 && runs.items[3]->machine != &machines[1]);
    assert_true(brief->running == 1 && runs.items[4]->machine == &machines[1]);
    assert_true(runs.items[4]->is_recalled);
}

static void own_later_jobs_do_not_starve_a_large_one(void **state)
{
    (void)state;
    begin("", 1, 4);
    (void)submit("ana", 2, 1, "");
    settle(0);

    const struct jobs *large = submit("ana", 1, 4, "");
    const struct jobs *later = submit("ana", 100, 1, "");

    settle(0);
    finish(0);
    finish(0);
    settle(0);
    assert_true(large->running == 1 && later->running == 0);
}

static void one_users_stream_is_never_recalled_or_reserved_for(void **state)
{
    (void)state;
    begin("", 2, 10);
    (void)submit("ana", 100, 4, "");
    settle(0);
    settle(100);
    assert_true(queue->running == 4 && queue->booking_count == 0 && count_recalled() == 0);
}

static void job_that_its_schedd_passes_over_has_claims_recalled(void **state)
{
    (void)state;
    begin("", 1, 4);
    (void)submit("ana", 100, 1, "");
    settle(0);
    submit("ana", 0, 1, "")->report.priority = 1;
    add_jobs(&queue[1], 1);
    settle(5);
    assert_int_equal(count_recalled(), 0);
    claim_note_run(runs.items[0]->claim, "dynamic", now_ms, NO_RUN_LIMIT);
    settle(0);
    assert_int_equal(count_recalled(), 4);
}

static void reservation_yields_only_if_its_holder_has_no_right_left(void **state)
{
    static const struct {
        const char *holder;
        double priority;
        int running;
    } cases[] = { { "ben", 0.5, 0 }, { "ben", 100, 7 }, { "nice-user.ben", 0.5, 7 } };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        AUTO_FREE char *name = xasprintf("%s@x", cases[i].holder);

        begin("", 1, 8);
        (void)submit("ana", 1, 1, "");
        settle(0);
        (void)submit(cases[i].holder, 1, 8, "");
        record_of(name)->priority = cases[i].priority;
        settle(0);
        assert_int_equal(queue[1].booking_count, 1);
        (void)submit("eva", 100, 1, "");
        settle(0);
        assert_int_equal(queue[2].running, cases[i].running);
        (void)end(state);
    }
}

static void users_who_have_just_their_shares_leave_each_other_alone(void **state)
{
    (void)state;
    begin("", 1, 8);
    (void)submit("ana", 100, 4, "");
    (void)submit("ben", 100, 1, "");
    settle(0);
    settle(100);
    assert_true(queue[0].running == 1 && queue[1].running == 4);
    assert_true(queue[0].booking_count == 0 && count_recalled() == 0);
}

/* The startd and the schedd each tell of a claim's end, in either order. */
static void preemption_evicts_no_more_than_the_share_in_any_order_of_news(void **state)
{
    struct dice dice = dice_new(11);

    for (int round = 0; round < 30; round++) {
        int evictions = 0;

        begin("PREEMPTION_REQUIREMENTS = true", 1, 8);
        (void)submit("hog", 8, 1, "");
        settle(0);
        record_of("hog@x")->priority = 1.5;
        (void)submit("new", 8, 1, "");
        for (int step = 0; step < 300; step++) {
            const size_t index = roll(&dice, runs.count);
            struct run *run = runs.items[index];

            if (run->own.ad == NULL) {
                finish(index);
            } else if (run->is_evicted) {
                evictions++;
                leave_slot(run);
            }
            settle(0);
        }
        assert_true(evictions == 6 && queue[0].running == 2 && queue[1].running == 6);
        (void)end(state);
    }
}

static int count_evicted(void)
{
    int count = 0;

    ARRAY_FOREACH(run, &runs) {
        count += (*run)->is_evicted;
    }
    return count;
}

static void job_with_a_reservation_preempts_once_the_policy_lets_it(void **state)
{
    (void)state;
    begin("PREEMPTION_REQUIREMENTS = TotalJobRunTime > 3600", 1, 4);
    (void)submit("hog", 100, 1, "");
    settle(0);
    record_of("hog@x")->priority = 100;

    const struct jobs *large = submit("new", 1, 3, "");

    settle(1);
    assert_true(large->booking_count == 1 && count_evicted() == 0);
    ARRAY_FOREACH(run, &runs) {
        classad_set_integer((*run)->own.ad, "TotalJobRunTime", 3601);
    }
    settle(1);
    assert_true(large->booking_count == 1 && count_evicted() == 3);
}

static void job_that_comes_before_its_victims_have_begun_preempts_them(void **state)
{
    (void)state;
    begin("", 0, 0);
    add_machines(1, 4, "Rank = TARGET.RequestCpus > 1");
    (void)submit("hog", 100, 1, "");
    assert_int_equal(pass(PASS_QUICK), 4);

    const struct jobs *large = submit("new", 1, 4, "");

    settle(0);
    settle(0);
    assert_int_equal(count_evicted(), 4);
    while (large->running == 0 && runs.count > 0) {
        finish(0);
        settle(0);
    }
    assert_true(large->running == 1 && queue[0].running == 0);
}

static void group_that_was_kept_short_is_repaid_but_one_that_stayed_away_is_not(void **state)
{
    for (int has_waited = 0; has_waited < 2; has_waited++) {
        begin("GROUP_NAMES = a, b\nGROUP_QUOTA_a = 50\nGROUP_QUOTA_b = 50\n"
              "GROUP_ACCEPT_SURPLUS = true",
              10, 10);
        (void)submit("a.ana", 1000, 1, "");
        settle(0);

        struct jobs *late = submit("b.ben", has_waited ? 1000 : 0, 1, "");

        settle(0);
        settle(86400);
        add_jobs(late, 1000);
        while (runs.count > 0) {
            finish(0);
        }
        settle(0);
        assert_int_equal(late->running, has_waited ? 55 : 50);
        (void)end(state);
    }
}

static void slot_that_refuses_is_passed_over_until_verdicts_are_forgotten(void **state)
{
    (void)state;
    begin("", 3, 4);
    (void)submit("ana", 1, 1, "");
    for (int attempt = 0; attempt < 3; attempt++) {
        if (attempt == 2) {
            matchmaker_forget_verdicts(matchmaker);
        }
        assert_int_equal(pass(PASS_QUICK), 1);
        assert_int_equal(runs.items[0]->machine - machines, attempt == 1);
        assert_non_null(claim_refuse(runs.items[0]->claim));
        finish(0);
    }
}

#define ON_A_POOL(test) cmocka_unit_test_teardown(test, end)

static void passes_that_are_cut_short_end_as_one_would(void **state)
{
    (void)state;
    begin("", 2, 10);

    const struct jobs *ana = submit("ana", 50, 1, "");
    const struct jobs *ben = submit("ben", 50, 1, "");

    for (int64_t placed = 0; placed < 18; placed += 6) {
        const struct cycle cycle = pass_up_to(placed == 6 ? PASS_REVIEW : PASS_QUICK, 6);

        assert_int_equal(cycle.idle_jobs, 100 - placed);
        assert_int_equal(cycle.matches, 6);
        assert_true(cycle.is_cut_short);
    }
    assert_false(pass_up_to(PASS_QUICK, 6).is_cut_short);
    assert_int_equal(runs.count, 20);
    settle(0);
    assert_int_equal(ana->running, 10);
    assert_int_equal(ben->running, 10);
}

static void a_job_that_fits_nowhere_is_judged_again_when_a_machine_changes(void **state)
{
    (void)state;
    begin("NEGOTIATOR_MAKE_RESERVATIONS = false", 4, 1);
    (void)submit("ana", 4, 1, "");
    settle(0);

    const struct jobs *picky = submit("ana", 1, 1, "Requirements = TARGET.IsNew");

    settle(1);
    assert_int_equal(picky->reason, WAIT_NO_MACHINE);
    classad_set_boolean(machines[2].ad, "IsNew", true);
    (void)slot_changed(machines[2].slot);
    settle(1);
    assert_int_equal(picky->reason, WAIT_BUSY);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ON_A_POOL(every_pass_places_all_that_fits_and_no_more),
        ON_A_POOL(passes_that_are_cut_short_end_as_one_would),
        ON_A_POOL(a_job_that_fits_nowhere_is_judged_again_when_a_machine_changes),
        ON_A_POOL(hundred_jobs_of_any_size_start_in_one_pass),
        cmocka_unit_test(ranks_pack_or_spread),
        cmocka_unit_test(sixty_cores_are_divided),
        cmocka_unit_test(group_without_its_parent_is_refused),
        ON_A_POOL(floors_ceilings_and_weights_count),
        cmocka_unit_test(limits_are_read_as_htcondor_reads_them),
        ON_A_POOL(job_that_needs_a_whole_limit_does_not_starve),
        ON_A_POOL(in_doubt_only_jobs_with_no_bound_start),
        ON_A_POOL(only_claims_that_would_help_are_recalled),
        ON_A_POOL(each_waiting_demand_has_its_reason),
        ON_A_POOL(reservation_goes_where_room_comes_first_and_is_capped),
        ON_A_POOL(own_later_jobs_do_not_starve_a_large_one),
        ON_A_POOL(one_users_stream_is_never_recalled_or_reserved_for),
        ON_A_POOL(job_that_its_schedd_passes_over_has_claims_recalled),
        cmocka_unit_test(reservation_yields_only_if_its_holder_has_no_right_left),
        ON_A_POOL(users_who_have_just_their_shares_leave_each_other_alone),
        cmocka_unit_test(preemption_evicts_no_more_than_the_share_in_any_order_of_news),
        ON_A_POOL(job_with_a_reservation_preempts_once_the_policy_lets_it),
        ON_A_POOL(job_that_comes_before_its_victims_have_begun_preempts_them),
        cmocka_unit_test(group_that_was_kept_short_is_repaid_but_one_that_stayed_away_is_not),
        ON_A_POOL(slot_that_refuses_is_passed_over_until_verdicts_are_forgotten),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
