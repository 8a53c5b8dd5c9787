/* pass.c - one pass of matchmaking.
 *
 * Some large jobs have precedence. After them, the submitter who is furthest below their share
 * has the next turn, for their next job. In a review, a job that fits nowhere may preempt, or else
 * reserve; failing that it is first in line for each of its slots that nobody ahead of it wants. */
#include "daemons/negotiator/market.h"

enum {
    /* The slots and claims that one review weighs for preemption, give or take one demand's. */
    PREEMPTION_BUDGET = 20000
};

enum stage {
    STAGE_PLACING,
    STAGE_PREEMPTING,
    STAGE_RESERVING,
};

/* A submitter's place in the pass: their demands in order, and the search for the present one. */
struct turn {
    ARRAY(struct demand *) demands;
    size_t served;
    enum stage stage;
    struct search search;
    bool is_leading;
};

struct turns {
    ARRAY_FIELDS(struct turn *);
};

static void enter(struct turn *turn, enum stage stage)
{
    search_reset(&turn->search);
    turn->stage = stage;
}

/* False if nothing more can be done for the demand. */
static bool serve_job(struct pass *pass, struct turn *turn)
{
    struct search *search = &turn->search;

    if (turn->stage == STAGE_PLACING) {
        if (place_next(search)) {
            return true;
        }
        if (pass->kind != PASS_REVIEW || !diagnose(search->demand)) {
            return false;
        }
        if (pass->levelled_matches != pass->cycle.matches) {
            pass->levelled_matches = pass->cycle.matches;
            shares_advance(&pass->matchmaker->shares);
        }
        if (revoke_reservation(search->demand)) {
            enter(turn, STAGE_PLACING);
            return true;
        }
        enter(turn, STAGE_PREEMPTING);
    }
    if (turn->stage == STAGE_PREEMPTING) {
        if (preempt_next(search)) {
            return true;
        }
        enter(turn, STAGE_RESERVING);
    }
    if (reserve_next(search)) {
        return true;
    }
    wait_for_slots(pass, search->demand, &turn->is_leading);
    search->has_waiting_elder = true;
    return false;
}

/* False once the submitter has nothing left to try. */
static bool take_turn(struct pass *pass, struct turn *turn)
{
    for (; turn->served < turn->demands.count; turn->served++) {
        turn->search.demand = turn->demands.items[turn->served];
        if (demand_uncovered(turn->search.demand) > 0 && serve_job(pass, turn)) {
            return true;
        }
        enter(turn, STAGE_PLACING);
    }
    return false;
}

static int compare_demands(const void *left, const void *right)
{
    const struct demand *a = *(struct demand *const *)left;
    const struct demand *b = *(struct demand *const *)right;

    return demand_precedes(b, a) - demand_precedes(a, b);
}

static void line_up(struct pass *pass, const struct submitter *submitter, struct turns *turns)
{
    struct turn *turn = NULL;
    struct demand *demand = NULL;

    TAILQ_FOREACH(demand, &submitter->demands, of_submitter) {
        const bool is_reviewed = pass->kind == PASS_REVIEW && !is_hopeless(demand);

        if (pass->kind != PASS_REVIEW && !placement_has_untried(demand)) {
            break;
        }
        if (demand_uncovered(demand) <= 0 || !(is_reviewed || placement_is_worth_trying(demand))) {
            continue;
        }
        if (turn == NULL) {
            turn = NEW(struct turn);
            turn->search.pass = pass;
            ARRAY_PUSH(turns, turn);
        }
        ARRAY_PUSH(&turn->demands, demand);
    }
    if (turn != NULL) {
        qsort(turn->demands.items, turn->demands.count, sizeof(struct demand *), compare_demands);
    }
}

static void serve_submitters(struct pass *pass)
{
    const struct submitter *submitter = NULL;
    struct turns turns = { 0 };

    TAILQ_FOREACH(submitter, &pass->matchmaker->shares.active, among_active) {
        line_up(pass, submitter, &turns);
    }
    while (turns.count > 0) {
        struct turn **next = turns.items;

        for (struct turn **turn = next + 1; turn < turns.items + turns.count; turn++) {
            if (demand_precedes((*turn)->demands.items[0], (*next)->demands.items[0])) {
                next = turn;
            }
        }
        pass->cycle.is_cut_short = pass_is_spent(pass);
        if (pass->cycle.is_cut_short || !take_turn(pass, *next)) {
            search_reset(&(*next)->search);
            ARRAY_RELEASE(&(*next)->demands);
            free(*next);
            *next = turns.items[--turns.count];
        }
    }
    ARRAY_RELEASE(&turns);
}

/* Also notes each submitter's appetite. */
static struct cycle count_waiting(const struct matchmaker *matchmaker)
{
    struct cycle cycle = { .total_slots = matchmaker->slot_count };
    struct submitter *submitter = NULL;

    TAILQ_FOREACH(submitter, &matchmaker->shares.active, among_active) {
        submitter->appetite = submitter->backlog.cpus;
        cycle.idle_jobs += submitter->backlog.jobs;
        cycle.rejections += submitter->backlog.demands;
        cycle.submitters += submitter->backlog.demands > 0;
    }
    return cycle;
}

static void begin_review(struct pass *pass)
{
    struct matchmaker *matchmaker = pass->matchmaker;

    pass->preemption_budget = PREEMPTION_BUDGET;
    bitmap_copy(&pass->unwanted, match_index_places(matchmaker->wholes));
    shares_forget_suitor(&matchmaker->shares, NULL);
    reservations_review(matchmaker);
}

static void end_review(struct pass *pass)
{
    struct matchmaker *matchmaker = pass->matchmaker;
    AUTO_BITMAP wanted = { 0 };

    bitmap_copy(&wanted, match_index_places(matchmaker->wholes));
    bitmap_subtract(&wanted, &pass->unwanted);
    /* Who is first in line for a claim is known only once everyone has had their turn. */
    if (!pass->cycle.is_cut_short) {
        preempt_for_holders(pass);
        review_claims(pass, !bitmap_is_empty(&wanted));
        matchmaker->preemption_round += pass->preemption_budget > 0;
    }
    tell_verdicts(pass);
    BITMAP_FOREACH(place, &wanted) {
        slot_at(matchmaker, place)->suitor = NULL;
    }
    bitmap_release(&pass->unwanted);
}

struct cycle matchmaker_pass(struct matchmaker *matchmaker, enum pass_kind kind,
                             const struct listener *listener)
{
    struct pass pass = { matchmaker, listener, kind, .cycle = count_waiting(matchmaker) };

    if (matchmaker->pool_weight != matchmaker->shares.pool_weight) {
        shares_set_pool_weight(&matchmaker->shares, matchmaker->pool_weight);
    }
    shares_advance(&matchmaker->shares);
    if (kind == PASS_REVIEW) {
        begin_review(&pass);
    }
    serve_precedence(&pass);
    serve_submitters(&pass);
    if (kind == PASS_REVIEW) {
        end_review(&pass);
    }
    pass.cycle.rejections = count_waiting(matchmaker).rejections;
    return pass.cycle;
}
