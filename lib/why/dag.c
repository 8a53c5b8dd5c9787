/* dag.c - a DAG's critical path: the chain of nodes that ended last, each of which waited for the
 * one before. */
#include <inttypes.h>
#include <math.h>

#include "lib/base/text.h"
#include "lib/classad/evaluate.h"
#include "lib/why/contrast.h"
#include "lib/why/topics.h"

/* One cluster of a node, for which the job that ended last stands. */
struct attempt {
    const struct why_job *job;
    const struct attempt *earlier; /* of the same node */
};

struct timeline {
    ARRAY(struct attempt *) attempts; /* in the order of their ends */
    struct map latest;                /* by node */
    size_t unpassed;                  /* attempts that the walk back has not passed */
};

enum part {
    PART_RUN,
    PART_QUEUE,
    PART_TRANSFER,
    PART_SCRIPTS,
    PART_DAGMAN,
    PART_COUNT,
};

static const struct {
    const char *cause;
    const char *words;
    const char *advice;
} parts[PART_COUNT] = {
    [PART_RUN] = { "dag-running", "running", NULL },
    [PART_QUEUE] = { "dag-queue", "waiting in the queue",
                     "A PRIORITY line lets the nodes of this path go before the DAG's others." },
    [PART_TRANSFER] = { "dag-transfer", "transferring files", NULL },
    [PART_SCRIPTS] = { "dag-scripts", "in PRE and POST scripts",
                       "Scripts run on the access point, 20 of a kind at a time unless -MaxPre or "
                       "-MaxPost says otherwise. Move long work into the jobs." },
    [PART_DAGMAN] = { "dag-throttle", "waiting for DAGMan to submit a node that was ready",
                      "Look at the throttles: -MaxJobs, -MaxIdle, MAXJOBS and DAGMAN_SUBMIT_DELAY. "
                      "A halt file or a restart of DAGMan looks the same." },
};

/* Of those that have not ended, the oldest counts as the last. */
static int by_end(const void *a, const void *b)
{
    const struct why_job *first = (*(struct attempt *const *)a)->job;
    const struct why_job *second = (*(struct attempt *const *)b)->job;

    return why_compare_numbers(&first->ended_at, &second->ended_at)
               ?: job_id_compare(second->id, first->id);
}

static void timeline_fill(struct timeline *timeline, const struct why_set *jobs)
{
    struct attempt *attempt = NULL;

    ARRAY_FOREACH(job, jobs) {
        if (attempt == NULL || attempt->job->id.cluster != (*job)->id.cluster) {
            attempt = NEW(struct attempt);
            attempt->job = *job;
            attempt->earlier = map_put(&timeline->latest, (*job)->texts[TEXT_NODE], attempt);
            ARRAY_PUSH(&timeline->attempts, attempt);
        } else if ((*job)->ended_at > attempt->job->ended_at) {
            attempt->job = *job;
        }
    }
    timeline->unpassed = timeline->attempts.count;
    if (timeline->attempts.count > 1) {
        qsort(timeline->attempts.items, timeline->attempts.count, sizeof(struct attempt *), by_end);
    }
}

static void timeline_release(struct timeline *timeline)
{
    ARRAY_FOREACH(attempt, &timeline->attempts) {
        free(*attempt);
    }
    ARRAY_RELEASE(&timeline->attempts);
    map_release(&timeline->latest);
}

/* A SERVICE node outlasts all the others, and is then removed. */
static const struct attempt *last_to_end(const struct timeline *timeline)
{
    const size_t count = timeline->attempts.count;

    for (size_t i = count; i-- > 0;) {
        if (timeline->attempts.items[i]->job->state != WHY_REMOVED) {
            return timeline->attempts.items[i];
        }
    }
    return count > 0 ? timeline->attempts.items[count - 1] : NULL;
}

static const struct attempt *last_parent(const struct timeline *timeline, const struct why_job *job)
{
    const struct attempt *last = NULL;
    AUTO_STRINGS names = { 0 };

    text_split(job->texts[TEXT_PARENTS], ",", &names);
    ARRAY_FOREACH(name, &names) {
        const struct attempt *parent = map_get(&timeline->latest, *name);

        if (parent != NULL && parent->job->id.cluster < job->id.cluster &&
            (last == NULL || parent->job->ended_at > last->job->ended_at)) {
            last = parent;
        }
    }
    return last;
}

/* A job does not name its parents if they are many, and a NOOP parent has no job. What ended last
 * before the node's turn then stands in. */
static const struct attempt *awaited_by(struct timeline *timeline, const struct attempt *attempt)
{
    const struct attempt *awaited = attempt->earlier ?: last_parent(timeline, attempt->job);

    while (awaited == NULL && timeline->unpassed > 0) {
        const struct attempt *next = timeline->attempts.items[--timeline->unpassed];

        if (next->job->ended_at <= attempt->job->turn_at &&
            next->job->id.cluster < attempt->job->id.cluster) {
            awaited = next;
        }
    }
    return awaited;
}

static struct why_step step_of(const struct why_job *job, double since)
{
    const double submitted_at = fmax(job->submitted_at, since);
    const double turn_at = fmin(fmax(job->turn_at, since), submitted_at);
    const double ready_at = fmin(fmax(job->ready_at, turn_at), submitted_at);

    return (struct why_step){
        .node = printable(job->texts[TEXT_NODE]),
        .job = xstrdup(phrase_id(job->id).text),
        .before_submit_s = submitted_at - since,
        .post_script_s = turn_at - since,
        .pre_script_s = ready_at - turn_at,
        .queue_s = job->seconds[WHY_IN_QUEUE],
        .transfer_s = job->seconds[WHY_IN_TRANSFER],
        .run_s = why_job_run_s(job) + job->seconds[WHY_IN_EARLIER_RUNS],
    };
}

/* The path's seconds by part, and the job that has most of each. */
struct account {
    double total_s;
    double seconds[PART_COUNT];
    double most_s[PART_COUNT];
    const struct why_job *worst[PART_COUNT];
};

static void book(struct account *account, enum part part, double seconds, const struct why_job *job)
{
    account->total_s += seconds;
    account->seconds[part] += seconds;
    if (account->worst[part] == NULL || seconds > account->most_s[part]) {
        account->most_s[part] = seconds;
        account->worst[part] = job;
    }
}

static struct account trace_path(const struct draft *draft, double began_at)
{
    __attribute__((cleanup(timeline_release))) struct timeline timeline = { 0 };
    struct account account = { 0 };
    AUTO_WHY_SET backwards = { 0 };
    const struct why_job *before = NULL;

    timeline_fill(&timeline, &draft->facts->jobs);
    for (const struct attempt *at = last_to_end(&timeline); at != NULL;
         at = awaited_by(&timeline, at)) {
        ARRAY_PUSH(&backwards, at->job);
    }
    for (size_t i = backwards.count; i-- > 0; before = backwards.items[i]) {
        const struct why_job *job = backwards.items[i];
        const struct why_step step = step_of(job, before ? before->ended_at : began_at);

        ARRAY_PUSH(&draft->finding->path, step);
        book(&account, PART_SCRIPTS, step.post_script_s, before ?: job);
        book(&account, PART_SCRIPTS, step.pre_script_s, job);
        book(&account, PART_DAGMAN, step.before_submit_s - step.post_script_s - step.pre_script_s,
             job);
        book(&account, PART_QUEUE, step.queue_s, job);
        book(&account, PART_TRANSFER, step.transfer_s, job);
        book(&account, PART_RUN, step.run_s, job);
    }
    return account;
}

static void explain_path(const struct draft *draft, const char *opening, double began_at)
{
    const struct account account = trace_path(draft, began_at);
    enum part largest = PART_RUN;

    if (draft->finding->path.count == 0) {
        conclude(draft, "dag-no-jobs", GOOD_TO_KNOW,
                 "%s, and neither the queue nor the history has a job of it.", opening);
        return;
    }
    for (enum part part = 0; part < PART_COUNT; part++) {
        largest = account.seconds[part] > account.seconds[largest] ? part : largest;
    }

    const struct why_job *worst = account.worst[largest];

    conclude(draft, parts[largest].cause, GOOD_TO_KNOW,
             "%s. Its critical path of %s spent %s of the time %s, above all at node %s (%s).",
             opening, phrase_count((double)draft->finding->path.count, "step").text,
             phrase_percent(account.seconds[largest], account.total_s).text, parts[largest].words,
             worst->texts[TEXT_NODE], phrase_time(account.most_s[largest]).text);
    for (enum part part = 0; part < PART_COUNT; part++) {
        if (part != largest && account.seconds[part] >= fmax(NOTABLE_S, account.total_s / 20)) {
            add_evidence(draft, "It spent %s %s, most at node %s.",
                         phrase_time(account.seconds[part]).text, parts[part].words,
                         account.worst[part]->texts[TEXT_NODE]);
        }
    }
    if (account.most_s[PART_QUEUE] >= 2 * NOTABLE_S) {
        explain_queueing(draft, account.worst[PART_QUEUE]);
    }
    if (parts[largest].advice != NULL) {
        advise(draft, "%s", parts[largest].advice);
    } else {
        advise(draft,
               "Only the nodes of this path decide how long the DAG takes. See where the time of "
               "%s went:",
               worst->texts[TEXT_NODE]);
        add_command(draft, "condor_why %s", phrase_id(worst->id).text);
    }
}

static void explain_failed_nodes(const struct draft *draft, int64_t failed)
{
    const struct classad *manager = draft->facts->manager;
    const char *first = classad_string(manager, "DAG_FirstFailure", NULL);
    const int64_t futile = classad_integer(manager, "DAG_NodesFutile", 0);

    conclude(draft, "dag-failed", TROUBLE, "In DAG %" PRId32 ", %" PRId64 " of %s failed.",
             draft->facts->subject.cluster, failed,
             phrase_count(classad_real(manager, "DAG_NodesTotal", 0), "node").text);
    if (first != NULL) {
        add_evidence(draft, "%s %s.", failed == 1 ? "That is" : "One is", first);
    }
    if (futile > 0) {
        add_evidence(draft, "Because of that, %s cannot run.",
                     phrase_count((double)futile, "later node").text);
    }
    advise(draft, "Mend the cause, and once the DAG has ended submit it again without -f: the "
                  "nodes that are done are skipped. Its .dagman.out file ends with every failure.");
}

void explain_dag(const struct why_facts *facts, struct why_answer *answer)
{
    const struct why_set none = { 0 };
    const int64_t failed = classad_integer(facts->manager, "DAG_NodesFailed", 0);
    const struct why_job *own = &facts->manager_job;
    AUTO_FREE char *opening =
        xasprintf("DAG %" PRId32 " %s %s", facts->subject.cluster,
                  own->state == WHY_RUNNING   ? "has been running for"
                  : own->state == WHY_REMOVED ? "was removed after"
                                              : "took",
                  phrase_time(fmax(own->ended_at - own->submitted_at, 0)).text);

    if (failed > 0) {
        const struct draft failure = draft_new(facts, &none, answer);

        explain_failed_nodes(&failure, failed);
    }

    const struct draft draft = draft_new(facts, &none, answer);

    explain_path(&draft, opening, own->submitted_at);
    if (own->state == WHY_RUNNING) {
        add_evidence(&draft, "%" PRId64 " of its %s are done. The path is the one so far.",
                     classad_integer(facts->manager, "DAG_NodesDone", 0),
                     phrase_count(classad_real(facts->manager, "DAG_NodesTotal", 0), "node").text);
    }
}
