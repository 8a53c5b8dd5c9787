/* demand.c - the jobs that wait, and what one of them would be charged. */
#include <math.h>
#include <sys/param.h>

#include "daemons/negotiator/market.h"
#include "lib/classad/evaluate.h"
#include "lib/job/accounting.h"

enum {
    /* That one job counts as, so that sums of them stay exact. */
    MOST_CPUS = 1 << 20
};

static bool is_before(const void *a, const void *b)
{
    return demand_precedes(a, b);
}

static const struct heap_order line_order = { is_before, offsetof(struct demand, line_place) };

static void count_backlog(const struct demand *demand, int sign)
{
    struct backlog *sum = &demand->submitter->backlog;

    sum->jobs += sign * demand->backlog.jobs;
    sum->demands += sign * demand->backlog.demands;
    sum->cpus = sum->demands > 0 ? fmax(sum->cpus + sign * demand->backlog.cpus, 0) : 0;
}

void demand_recount(struct demand *demand)
{
    struct heap *line = &demand->submitter->line;
    const int64_t jobs = MAX(demand->report.idle - demand->match_count, 0);
    const int64_t cpus = demand_may_lack_room(demand)
                             ? MIN(demand->usual_size.resources.of[RESOURCE_CPUS], MOST_CPUS)
                             : 0;
    const bool is_in_line = demand_uncovered(demand) > 0 && demand_may_lack_room(demand);

    count_backlog(demand, -1);
    demand->backlog = (struct backlog){ jobs, jobs > 0, (double)jobs * (double)cpus };
    count_backlog(demand, 1);
    if (is_in_line) {
        (demand->is_in_line ? heap_move : heap_add)(line, &line_order, demand);
    } else if (demand->is_in_line) {
        heap_remove(line, &line_order, demand);
    }
    demand->is_in_line = is_in_line;
}

void demand_note_tried(struct demand *demand, uint64_t version, double lightest)
{
    demand->tried_version = version;
    demand->lightest = lightest;
    TAILQ_REMOVE(&demand->submitter->demands, demand, of_submitter);
    if (version == demand->matchmaker->version && lightest == INFINITY) {
        TAILQ_INSERT_TAIL(&demand->submitter->demands, demand, of_submitter);
    } else {
        TAILQ_INSERT_HEAD(&demand->submitter->demands, demand, of_submitter);
    }
}

struct demand *demand_new(struct matchmaker *matchmaker, struct classad *job_ad, void *data)
{
    struct demand *demand = NEW(struct demand);
    AUTO_FREE char *submitter = accounting_submitter(job_ad);
    const struct expr *limits = classad_lookup(job_ad, "ConcurrencyLimits");
    struct value constant;

    *demand = (struct demand){
        .matchmaker = matchmaker,
        .submitter = submitter_ref(&matchmaker->shares, submitter),
        .ad = classad_ref(job_ad),
        .data = data,
        .led_since_ms = time_of(matchmaker),
        .run_limit_ms = accounting_run_limit_ms(job_ad, matchmaker->rules->run_limit),
        .has_limits = limits != NULL,
        .has_limits_by_slot = limits != NULL && !expr_is_literal(limits, &constant),
        .of_offers = match_query_new(matchmaker->offers, job_ad),
        .of_wholes = match_query_new(matchmaker->wholes, job_ad),
        .lightest = INFINITY,
        .usual_size.resources.of[RESOURCE_CPUS] = MAX(1, classad_integer(job_ad, "RequestCpus", 1)),
    };
    TAILQ_INIT(&demand->matches);
    TAILQ_INIT(&demand->reservations);
    TAILQ_INSERT_HEAD(&demand->submitter->demands, demand, of_submitter);
    return demand;
}

bool demand_update(struct demand *demand, struct demand_report report)
{
    const bool has_grown = report.idle > demand->report.idle;

    if (report.cluster != demand->report.cluster || report.proc != demand->report.proc) {
        demand->led_since_ms = time_of(demand->matchmaker);
    }
    demand->report = report;
    demand_recount(demand);
    while (demand->reservation_count > report.idle) {
        reservation_pass_on(TAILQ_LAST(&demand->reservations, reservations));
    }
    return has_grown;
}

void demand_free(struct demand *demand)
{
    while (!TAILQ_EMPTY(&demand->matches)) {
        claim_release_demand(TAILQ_FIRST(&demand->matches));
    }
    while (!TAILQ_EMPTY(&demand->reservations)) {
        reservation_pass_on(TAILQ_FIRST(&demand->reservations));
    }
    demand->report.idle = 0;
    demand_recount(demand);
    if (demand->is_suitor) {
        shares_forget_suitor(&demand->matchmaker->shares, demand);
    }
    TAILQ_REMOVE(&demand->submitter->demands, demand, of_submitter);
    submitter_unref(demand->submitter);
    match_query_free(demand->of_offers);
    match_query_free(demand->of_wholes);
    bitmap_release(&demand->refusers);
    bitmap_release(&demand->disappointments);
    bitmap_release(&demand->eligible);
    classad_unref(demand->ad);
    size_release(&demand->usual_size);
    free(demand->detail);
    free(demand);
}

double submitter_requested(const struct submitter *submitter)
{
    const struct demand *demand = NULL;
    double cpus = 0;

    TAILQ_FOREACH(demand, &submitter->demands, of_submitter) {
        cpus += (double)(demand->report.idle - demand->match_count) *
                fmax(classad_real(demand->ad, "RequestCpus", 1), 1);
    }
    return fmax(cpus, 0);
}

bool demand_precedes(const struct demand *a, const struct demand *b)
{
    if (a->submitter->group != b->submitter->group) {
        return submitter_is_owed_more(a->submitter, b->submitter) ||
               (submitter_precedes(a->submitter, 0, b->submitter, 0) &&
                !submitter_is_owed_more(b->submitter, a->submitter));
    }
    if (a->submitter != b->submitter) {
        return submitter_precedes(a->submitter, 0, b->submitter, 0);
    }
    if (a->report.priority != b->report.priority) {
        return a->report.priority > b->report.priority;
    }
    if (a->report.submitted_s != b->report.submitted_s) {
        return a->report.submitted_s < b->report.submitted_s;
    }
    return a->report.cluster != b->report.cluster ? a->report.cluster < b->report.cluster
                                                  : a->report.proc < b->report.proc;
}

bool demand_may_lack_room(const struct demand *demand)
{
    return demand->reason != WAIT_NO_MACHINE && demand->reason != WAIT_REFUSED &&
           demand->reason != WAIT_SET_ASIDE && demand->reason != WAIT_LIMIT;
}

double demand_rank_on(struct demand *demand, const struct slot *slot)
{
    return match_query_rank(demand->of_wholes, classad_lookup(slot->ad, "Rank"), MATCH_SLOT,
                            slot->place);
}

struct charge demand_charge(struct demand *demand, const struct slot *slot, const struct size *size)
{
    AUTO(classad) *carved = size_carve(size, slot->ad);
    const double weight = accounting_weight(carved);

    return charge_new(demand->submitter, weight, accounting_limits(demand->ad, carved));
}

static double kept_from(const struct share *share, const struct demand *asker)
{
    const struct demand *suitor = share->suitor;

    return suitor && asker && demand_uncovered(suitor) > 0 && demand_precedes(suitor, asker)
               ? share->courted
               : 0;
}

struct portion obstacle_to(const struct matchmaker *matchmaker, const struct charge *charge,
                           const struct demand *asker)
{
    ARRAY_FOREACH(portion, &charge->portions) {
        for (struct share *share = portion->share; share != NULL; share = share->parent) {
            const double needed = share->taken + portion->amount + kept_from(share, asker);
            const bool has_room = needed <= share->capacity + WEIGHT_EPSILON;

            if (share->capacity != INFINITY && (matchmaker->is_in_doubt || !has_room)) {
                return (struct portion){ share, portion->amount };
            }
        }
    }
    return (struct portion){ 0 };
}
