/* pace.c - whether jobs are slow: beside their like, or for what they do with their time. */
#include <math.h>

#include "lib/why/contrast.h"
#include "lib/why/topics.h"
#include "lib/why/traits.h"

enum {
    FEWEST_TO_COMPARE_WITH = 3,
};

/* Of a job's time in its slot. Programs sleep a little for many good reasons. */
#define NOTABLE_WAIT 0.25
#define NOTABLE_SLEEP 0.5
/* Of all the jobs' time, or of all that the slow ones lost. */
#define NOTABLE_PART 0.1
/* A running job counts as slow once it has taken so many times the mean of those that have ended.
 */
#define STRAGGLER 2.0
#define SAME_WORK 0.15

static const char *const causes[WHY_USE_COUNT] = {
    [WHY_IN_TRANSFER] = "transfer",
    [WHY_WAITING_FOR_CPU] = "waiting-for-cpu",
    [WHY_WAITING_FOR_DISK] = "local-disk",
    [WHY_WAITING_FOR_SHARED_FILES] = "shared-files",
    [WHY_STALLED_ON_MEMORY] = "memory-pressure",
    [WHY_SUSPENDED] = "suspended",
    [WHY_ASLEEP] = "asleep",
    [WHY_UNMEASURED] = "unmeasured",
};

/* Jobs, by the use that tells most about each. */
struct sorting {
    struct why_set sets[WHY_USE_COUNT];
    double seconds[WHY_USE_COUNT];
};

static void sorting_release(struct sorting *sorting)
{
    for (enum why_use use = 0; use < WHY_USE_COUNT; use++) {
        why_set_release(&sorting->sets[use]);
    }
}

#define AUTO_SORTING __attribute__((cleanup(sorting_release))) struct sorting

/* Of the uses of time in a slot. */
static enum why_use largest_use(const double seconds[WHY_USE_COUNT])
{
    enum why_use largest = WHY_ON_CPU;

    for (enum why_use use = WHY_IN_TRANSFER; use < WHY_USE_COUNT; use++) {
        largest = seconds[use] > seconds[largest] ? use : largest;
    }
    return largest;
}

static bool sleeps_by_design(const struct why_job *job)
{
    return job->figures[FIGURE_GPUS] > 0;
}

/* The wait that has cost the job most, if that is notable; else WHY_ON_CPU. */
static enum why_use worst_wait(const struct why_job *job)
{
    double notable_s[WHY_USE_COUNT] = { 0 };

    if (job->is_suspended) {
        return WHY_SUSPENDED;
    }
    for (enum why_use use = WHY_IN_TRANSFER; use < WHY_UNMEASURED; use++) {
        const double least_s = fmax(
            (use == WHY_ASLEEP ? NOTABLE_SLEEP : NOTABLE_WAIT) * why_job_slot_s(job), NOTABLE_S);

        if (use != WHY_ON_CPU && job->seconds[use] >= least_s &&
            !(use == WHY_ASLEEP && sleeps_by_design(job))) {
            notable_s[use] = job->seconds[use];
        }
    }
    return largest_use(notable_s);
}

static double total_slot_s(const struct why_set *jobs)
{
    return jobs->count > 0 ? (double)jobs->count * why_mean(jobs, why_job_slot_s) : 0;
}

static void add_columns(const struct draft *draft, const struct why_set *others)
{
    AUTO_FREE char *these = xasprintf("these %zu", draft->jobs->count);

    add_times(draft, draft->jobs->count == 1 ? phrase_id(draft->jobs->items[0]->id).text : these,
              draft->jobs);
    if (others->count > 0) {
        add_times(draft, phrase_count((double)others->count, "other").text, others);
    }
}

/* A slow group */

static char *compare_times(const struct draft *draft, const struct why_set *others)
{
    const double slow_s = why_mean(draft->jobs, why_job_slot_s);
    const double usual_s = why_mean(others, why_job_slot_s);
    bool is_over = true;

    ARRAY_FOREACH(job, draft->jobs) {
        is_over &= (*job)->state != WHY_RUNNING;
    }

    const char *verb = is_over ? "took" : draft->jobs->count == 1 ? "has taken" : "have taken";
    const char *those = draft->facts->jobs.count == 1 ? "the others of its cluster"
                        : others->count == 1          ? "the other"
                                                      : "the others";

    if (usual_s < NOTABLE_S / 10) {
        return xasprintf("%s %s far longer than %s (%s against %s)", draft->who.text, verb, those,
                         phrase_time(slow_s).text, phrase_time(usual_s).text);
    }
    return xasprintf("%s %s %s as long as %s (%s against %s)", draft->who.text, verb,
                     phrase_count(slow_s / usual_s, "time").text, those, phrase_time(slow_s).text,
                     phrase_time(usual_s).text);
}

static void explain_gap(const struct draft *draft, enum why_use use, const struct why_set *others)
{
    const double cpu_s = why_mean(draft->jobs, why_job_cpu_s);
    const double usual_cpu_s = why_mean(others, why_job_cpu_s);
    const double gap_s = why_mean(draft->jobs, why_job_slot_s) - why_mean(others, why_job_slot_s);
    const double part = (why_mean_use(draft->jobs, use) - why_mean_use(others, use)) / gap_s;
    const bool is_same_work =
        fabs(cpu_s - usual_cpu_s) <= SAME_WORK * fmax(usual_cpu_s, NOTABLE_PART * gap_s);
    AUTO_FREE char *opening = compare_times(draft, others);

    add_evidence(draft, "%s used %s CPU time: %s%s, against %s.", draft->say.it_first,
                 is_same_work          ? "about the same"
                 : cpu_s > usual_cpu_s ? "more"
                                       : "less",
                 phrase_time(cpu_s).text, draft->say.each, phrase_time(usual_cpu_s).text);

    AUTO_FREE char *doing = explain_use(draft, use, others);
    const struct traits traits = describe_traits(draft, others);

    add_columns(draft, others);
    if (use == WHY_ON_CPU) {
        conclude_on_work(draft, others, traits, opening);
    } else if (use == WHY_UNMEASURED) {
        conclude(draft, causes[use], GOOD_TO_KNOW,
                 "%s, and Kuntur has no record of where that time went.", opening);
    } else {
        conclude(draft, causes[use],
                 use == WHY_ASLEEP && sleeps_by_design(draft->jobs->items[0]) ? GOOD_TO_KNOW
                                                                              : TROUBLE,
                 "%s, and spent %sthe difference %s.", opening,
                 part >= 1 - SAME_WORK ? ""
                 : part > 0.5          ? "most of "
                                       : "much of ",
                 doing);
    }
}

/* Explains the slow jobs by what each lost most time to. Marks those uses in `is_told`. */
static void explain_slow(const struct why_facts *facts, const struct why_set *slow,
                         const struct why_set *others, bool is_told[WHY_USE_COUNT],
                         struct why_answer *answer)
{
    const double usual_cpu_s = why_mean(others, why_job_cpu_s);
    const double lost_s =
        total_slot_s(slow) - (double)slow->count * why_mean(others, why_job_slot_s);
    double usual_s[WHY_USE_COUNT];
    AUTO_SORTING sorting = { 0 };

    for (enum why_use use = 0; use < WHY_USE_COUNT; use++) {
        usual_s[use] = why_mean_use(others, use);
    }
    ARRAY_FOREACH(job, slow) {
        double more_s[WHY_USE_COUNT];
        double all_more_s = 0;

        for (enum why_use use = WHY_IN_TRANSFER; use < WHY_USE_COUNT; use++) {
            more_s[use] = (*job)->seconds[use] - usual_s[use];
            all_more_s += more_s[use];
        }

        /* On a busy machine, more work means more waiting too. That is the work's doing. */
        const double more_work =
            fmax(why_job_cpu_s(*job) / fmax(usual_cpu_s, NOTABLE_S / 100) - 1, 0);
        const double due_s =
            fmin(more_work * usual_s[WHY_WAITING_FOR_CPU], fmax(more_s[WHY_WAITING_FOR_CPU], 0));

        more_s[WHY_WAITING_FOR_CPU] -= due_s;
        more_s[WHY_ON_CPU] += due_s;
        ARRAY_PUSH(&sorting.sets[largest_use(more_s)], *job);
        sorting.seconds[largest_use(more_s)] += all_more_s;
    }
    for (enum why_use use = 0;
         sorting.seconds[use = largest_use(sorting.seconds)] >= NOTABLE_PART * lost_s;) {
        const struct draft draft = draft_new(facts, &sorting.sets[use], answer);

        explain_gap(&draft, use, others);
        is_told[use] = true;
        sorting.seconds[use] = 0;
    }
}

static void choose(const struct why_set *jobs, enum why_state state, struct why_set *chosen)
{
    ARRAY_FOREACH(job, jobs) {
        if ((*job)->state == state) {
            ARRAY_PUSH(chosen, *job);
        }
    }
}

static void find_slow_in_cluster(const struct why_facts *facts, struct why_set *slow,
                                 struct why_set *others)
{
    AUTO_WHY_SET ended = { 0 };
    AUTO_WHY_SET sample = { 0 };

    choose(&facts->jobs, WHY_SUCCEEDED, &ended);

    const double usual_s = ended.count > 0 ? why_mean(&ended, why_job_slot_s) : INFINITY;

    ARRAY_FOREACH(job, &facts->jobs) {
        if ((*job)->state == WHY_SUCCEEDED ||
            ((*job)->state == WHY_RUNNING && why_job_slot_s(*job) >= STRAGGLER * usual_s)) {
            ARRAY_PUSH(&sample, *job);
        }
    }
    (void)contrast_split(&sample, slow, others);
}

/* A single job is slow if it is in the slow group of its cluster. */
static void find_slow_among_kin(const struct why_facts *facts, struct why_set *slow,
                                struct why_set *others)
{
    const struct why_job *subject = facts->jobs.items[0];
    AUTO_WHY_SET sample = { 0 };
    AUTO_WHY_SET group = { 0 };

    choose(&facts->kin, WHY_SUCCEEDED, &sample);
    if (subject->state == WHY_RUNNING) {
        ARRAY_PUSH(&sample, subject);
    }
    if (sample.count > FEWEST_TO_COMPARE_WITH && contrast_split(&sample, &group, others)) {
        ARRAY_FOREACH(job, &group) {
            if (*job == subject &&
                contrast_is_slow(why_job_slot_s(subject), why_mean(others, why_job_slot_s))) {
                ARRAY_PUSH(slow, subject);
            }
        }
    }
}

/* Waits that need no comparison */

static void explain_wait(const struct draft *draft, enum why_use use, const struct why_set *all)
{
    AUTO_WHY_SET others = { 0 };
    const struct why_job *first = draft->jobs->items[0];
    const double wait_s = why_mean_use(draft->jobs, use);
    const double slot_s = why_mean(draft->jobs, why_job_slot_s);

    ARRAY_FOREACH(job, all) {
        if (worst_wait(*job) != use) {
            ARRAY_PUSH(&others, *job);
        }
    }

    AUTO_FREE char *doing = explain_use(draft, use, &others);

    (void)describe_traits(draft, &others);
    add_columns(draft, &others);
    if (draft->jobs->count == 1 && first->is_suspended) {
        conclude(draft, causes[use], TROUBLE,
                 "%s is suspended, and has been for %s of the %s that it has had its slot.",
                 draft->who.text, phrase_time(wait_s).text, phrase_time(slot_s).text);
        return;
    }
    conclude(draft, causes[use], TROUBLE, "%s %s%sspent %s of %s time %s (%s of %s%s).",
             draft->who.text, first->state == WHY_RUNNING ? draft->say.has : "",
             first->state == WHY_RUNNING ? " " : "", phrase_percent(wait_s, slot_s).text,
             draft->say.its, doing, phrase_time(wait_s).text, phrase_time(slot_s).text,
             draft->say.each);
}

static void explain_waits(const struct why_facts *facts, const struct why_set *jobs,
                          const bool is_told[WHY_USE_COUNT], struct why_answer *answer)
{
    AUTO_SORTING sorting = { 0 };
    const double least_s = NOTABLE_PART * total_slot_s(jobs);

    ARRAY_FOREACH(job, jobs) {
        const enum why_use use = worst_wait(*job);

        if (use != WHY_ON_CPU && !is_told[use]) {
            ARRAY_PUSH(&sorting.sets[use], *job);
            sorting.seconds[use] +=
                (*job)->is_suspended ? least_s + NOTABLE_S : (*job)->seconds[use];
        }
    }
    for (enum why_use use = 0; sorting.seconds[use = largest_use(sorting.seconds)] > least_s;) {
        const struct draft draft = draft_new(facts, &sorting.sets[use], answer);

        explain_wait(&draft, use, jobs);
        sorting.seconds[use] = 0;
    }
}

static void explain_reruns(const struct why_facts *facts, const struct why_set *jobs,
                           struct why_answer *answer)
{
    AUTO_WHY_SET rerun = { 0 };
    double lost_s = 0;

    ARRAY_FOREACH(job, jobs) {
        if ((*job)->seconds[WHY_IN_EARLIER_RUNS] >=
            fmax(NOTABLE_WAIT * why_job_slot_s(*job), NOTABLE_S)) {
            ARRAY_PUSH(&rerun, *job);
            lost_s += (*job)->seconds[WHY_IN_EARLIER_RUNS];
        }
    }
    if (rerun.count == 0 || lost_s < NOTABLE_PART * total_slot_s(jobs)) {
        return;
    }

    const struct draft draft = draft_new(facts, &rerun, answer);

    conclude(&draft, "restarted", TROUBLE, "%s had to start again, and spent %s%s in earlier runs.",
             draft.who.text, phrase_time(lost_s / (double)rerun.count).text, draft.say.each);
    add_evidence(&draft, "%s started %s%s.", draft.say.it_first,
                 phrase_often(why_mean_figure(&rerun, FIGURE_STARTS)).text, draft.say.each);
    cite(&draft, "Why a run was stopped", rerun.items[0]->texts[TEXT_VACATE_REASON]);
    add_columns(&draft, &(struct why_set){ 0 });
    advise(&draft, "A program that saves its progress can go on from there: see "
                   "checkpoint_exit_code in the manual.");
}

static void describe_spread(const struct draft *draft)
{
    double least_s = INFINITY;
    double most_s = 0;
    size_t count = 0;

    ARRAY_FOREACH(job, draft->jobs) {
        if ((*job)->state == WHY_SUCCEEDED) {
            least_s = fmin(least_s, why_job_slot_s(*job));
            most_s = fmax(most_s, why_job_slot_s(*job));
            count++;
        }
    }
    if (count > 1) {
        add_evidence(draft, "%s took from %s to %s, with no slow group among them.",
                     count == draft->jobs->count ? "They" : "Those that have ended",
                     phrase_time(least_s).text, phrase_time(most_s).text);
    }
}

static void give_all_clear(const struct draft *draft, size_t running)
{
    const struct grammar *say = &draft->say;
    const double slot_s = why_mean(draft->jobs, why_job_slot_s);
    const double queue_s = why_mean_use(draft->jobs, WHY_IN_QUEUE);
    const char *who = draft->who.text;

    if (draft->jobs->count == 1 && running == 0 && queue_s > fmax(slot_s, 2 * NOTABLE_S)) {
        conclude(draft, "queue", GOOD_TO_KNOW,
                 "%s spent most of its time in the queue: %s, against %s in its slot.", who,
                 phrase_time(queue_s).text, phrase_time(slot_s).text);
    } else if (why_mean_use(draft->jobs, WHY_UNMEASURED) > fmax(slot_s / 2, 5 * NOTABLE_S)) {
        conclude(draft, "unmeasured", GOOD_TO_KNOW,
                 "%s ran for %s%s, and Kuntur has no record of where that time went.", who,
                 phrase_time(slot_s).text, say->each);
    } else if (running == 0) {
        conclude(draft, "healthy", GOOD_TO_KNOW, "%s succeeded in %s%s%s, and nothing held %s up.",
                 who, *say->each ? "about " : "", phrase_time(slot_s).text, say->each, say->them);
    } else {
        conclude(draft, "healthy", GOOD_TO_KNOW,
                 "%s %s running%s, and nothing has held %s up so far.", who, say->is,
                 running < draft->jobs->count ? " or have succeeded" : "", say->them);
    }
    if (draft->jobs->count == 1 && queue_s >= 2 * NOTABLE_S) {
        explain_queueing(draft, draft->jobs->items[0]);
    }
    describe_spread(draft);
    describe_remote_calls(draft);
    add_columns(draft, &(struct why_set){ 0 });
}

void explain_pace(const struct why_facts *facts, struct why_answer *answer)
{
    const size_t findings_before = answer->findings.count;
    bool is_told[WHY_USE_COUNT] = { false };
    AUTO_WHY_SET jobs = { 0 };
    AUTO_WHY_SET slow = { 0 };
    AUTO_WHY_SET others = { 0 };
    size_t running = 0;

    ARRAY_FOREACH(job, &facts->jobs) {
        if ((*job)->state == WHY_SUCCEEDED || (*job)->state == WHY_RUNNING) {
            ARRAY_PUSH(&jobs, *job);
            running += (*job)->state == WHY_RUNNING;
        }
    }
    if (jobs.count == 0) {
        return;
    }
    (facts->subject.proc == WHOLE_CLUSTER ? find_slow_in_cluster
                                          : find_slow_among_kin)(facts, &slow, &others);
    if (slow.count > 0) {
        explain_slow(facts, &slow, &others, is_told, answer);
    }
    explain_waits(facts, &jobs, is_told, answer);
    explain_reruns(facts, &jobs, answer);
    if (answer->findings.count == findings_before) {
        const struct draft draft = draft_new(facts, &jobs, answer);

        give_all_clear(&draft, running);
    }
}
