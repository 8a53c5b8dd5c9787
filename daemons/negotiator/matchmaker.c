/* matchmaker.c - the core as a whole. */
#include "daemons/negotiator/market.h"

#include <math.h>

#include "lib/job/accounting.h"

struct matchmaker *matchmaker_new(const struct rulebook *rules)
{
    struct matchmaker *matchmaker = NEW(struct matchmaker);
    struct error never;

    matchmaker->has_not_failed = expr_parse(
        "!stringListIMember(MY.StartdName, TARGET.FailedOnMachines)", SYNTAX_OLD, &never);
    matchmaker->own_rank = expr_parse("MY.Rank", SYNTAX_OLD, &never);
    matchmaker->fullness = expr_parse("-MY.Cpus", SYNTAX_OLD, &never);
    matchmaker->slots.ignores_case = true;
    matchmaker->offers = match_index_new(MATCH_INDEX_CACHE_BYTES);
    matchmaker->wholes = match_index_new(MATCH_INDEX_CACHE_BYTES);
    matchmaker->preemption_round = 1;
    TAILQ_INIT(&matchmaker->by_version);
    TAILQ_INIT(&matchmaker->claims);
    TAILQ_INIT(&matchmaker->reservations);
    matchmaker_set_rules(matchmaker, rules);
    return matchmaker;
}

void matchmaker_set_rules(struct matchmaker *matchmaker, const struct rulebook *rules)
{
    /* Evictions that the new rules still call for are planned again before any is called off. */
    for (struct reservation *each = TAILQ_FIRST(&matchmaker->reservations), *next; each != NULL;
         each = next) {
        next = TAILQ_NEXT(each, all);
        if (each->evicts || !rules->makes_reservations) {
            reservation_free(each);
        }
    }
    matchmaker->rules = rules;
    shares_configure(&matchmaker->shares, rules);
    matchmaker_forget_verdicts(matchmaker);
}

void matchmaker_free(struct matchmaker *matchmaker)
{
    ASSERT(map_count(&matchmaker->slots) == 0);
    shares_release(&matchmaker->shares);
    expr_unref(matchmaker->has_not_failed);
    expr_unref(matchmaker->own_rank);
    expr_unref(matchmaker->fullness);
    match_index_free(matchmaker->offers);
    match_index_free(matchmaker->wholes);
    bitmap_release(&matchmaker->listed);
    bitmap_release(&matchmaker->recent);
    bitmap_release(&matchmaker->vacant);
    bitmap_release(&matchmaker->set_aside);
    bitmap_release(&matchmaker->choosy);
    free(matchmaker);
}

void matchmaker_set_time(struct matchmaker *matchmaker, int64_t now_ms)
{
    matchmaker->shares.now_ms = now_ms;
}

void matchmaker_set_doubt(struct matchmaker *matchmaker, bool is_in_doubt)
{
    matchmaker->is_in_doubt = is_in_doubt;
}

void matchmaker_forget_verdicts(struct matchmaker *matchmaker)
{
    const struct submitter *submitter = NULL;
    struct demand *demand = NULL;

    matchmaker->ad_version++;
    match_index_expire(matchmaker->offers);
    match_index_expire(matchmaker->wholes);
    TAILQ_FOREACH(submitter, &matchmaker->shares.active, among_active) {
        TAILQ_FOREACH(demand, &submitter->demands, of_submitter) {
            demand->tried_version = 0;
            demand->lightest = INFINITY;
            demand->run_limit_ms =
                accounting_run_limit_ms(demand->ad, matchmaker->rules->run_limit);
            bitmap_release(&demand->refusers);
            bitmap_release(&demand->disappointments);
        }
    }
}

void matchmaker_catch_up(struct matchmaker *matchmaker)
{
    match_index_catch_up(matchmaker->offers);
    match_index_catch_up(matchmaker->wholes);
}

struct shares *matchmaker_shares(struct matchmaker *matchmaker)
{
    return &matchmaker->shares;
}
