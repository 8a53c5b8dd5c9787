/* pass.c - one pass of matchmaking. */
#include <math.h>
#include <string.h>

#include "daemons/negotiator/market.h"
#include "lib/base/array.h"
#include "lib/classad/evaluate.h"

enum {
    RANK_COUNT = 4
};

struct candidate {
    struct slot *slot;
    double ranks[RANK_COUNT]; /* in order of weight; the higher the better */
};

/* A user's place in the pass: their demands in order, and the slots for the one being served. */
struct turn {
    struct user *user;
    ARRAY(struct demand *) demands;
    size_t served;
    bool has_candidates;
    ARRAY(struct candidate) candidates; /* the best last */
};

struct turns {
    ARRAY_FIELDS(struct turn);
};

static int64_t wanted(const struct demand *demand)
{
    return demand->report.idle - demand->match_count;
}

static bool fits(const struct slot *slot, const struct demand *demand, struct resources *share)
{
    if (!classad_match(demand->ad, slot->view) || !resources_share(slot->view, demand->ad, share) ||
        !custom_shares_choose(slot->view, demand->ad, NULL)) {
        return false;
    }
    if (!slot->is_partitionable) {
        *share = resources_of_slot(slot->view);
    }
    return map_get(&demand->refusers, slot_name(slot)) == NULL;
}

static double rank_of(const struct expr *rank, const struct classad *my,
                      const struct classad *target)
{
    double number = 0;

    return rank && value_to_real(expr_evaluate(rank, my, target), &number) && !isnan(number)
               ? number
               : 0;
}

static int compare_candidates(const void *left, const void *right)
{
    const struct candidate *a = left;
    const struct candidate *b = right;

    for (int i = 0; i < RANK_COUNT; i++) {
        if (a->ranks[i] != b->ranks[i]) {
            return a->ranks[i] < b->ranks[i] ? -1 : 1;
        }
    }
    return strverscmp(slot_name(b->slot), slot_name(a->slot));
}

/* Among equals the fullest goes first, which keeps whole machines free. */
static struct candidate candidate_for(struct slot *slot, const struct demand *demand)
{
    return (struct candidate){
        .slot = slot,
        .ranks[0] = rank_of(slot->matchmaker->pre_rank ?: classad_lookup(slot->ad, "Rank"),
                            slot->view, demand->ad),
        .ranks[1] = rank_of(classad_lookup(demand->ad, "Rank"), demand->ad, slot->view),
        .ranks[2] = rank_of(slot->matchmaker->post_rank, slot->view, demand->ad),
        .ranks[3] = -classad_real(slot->view, "Cpus", 0),
    };
}

/* What is left of the best candidate may rank lower than the whole did. */
static void rank_best_anew(struct turn *turn, const struct demand *demand)
{
    struct candidate *candidates = turn->candidates.items;
    size_t place = turn->candidates.count - 1;
    const struct candidate carved = candidate_for(candidates[place].slot, demand);

    for (; place > 0 && compare_candidates(&carved, &candidates[place - 1]) < 0; place--) {
        candidates[place] = candidates[place - 1];
    }
    candidates[place] = carved;
}

static void find_candidates(const struct matchmaker *matchmaker, const struct demand *demand,
                            struct turn *turn)
{
    struct resources share;

    turn->candidates.count = 0;
    for (struct slot *slot = TAILQ_LAST(&matchmaker->listed, slots);
         slot != NULL && slot->version > demand->tried_version;
         slot = TAILQ_PREV(slot, slots, by_version)) {
        if (fits(slot, demand, &share)) {
            ARRAY_PUSH(&turn->candidates, candidate_for(slot, demand));
        }
    }
    if (turn->candidates.count > 1) {
        qsort(turn->candidates.items, turn->candidates.count, sizeof(struct candidate),
              compare_candidates);
    }
}

static struct match *take_share(struct slot *slot, struct demand *demand, struct resources share)
{
    struct match *match = NEW(struct match);

    *match = (struct match){
        .slot_ad = slot->ad,
        .job_ad = demand->ad,
        .demand_data = demand->data,
        .slot = slot,
        .demand = demand,
        .share = share,
        .slot_name = xstrdup(slot_name(slot)),
        .slot_version = slot->ad_version,
    };
    (void)custom_shares_choose(slot->view, demand->ad, &match->customs);
    slot->custom_match_count += match->customs.count > 0;
    TAILQ_INSERT_TAIL(&slot->matches, match, on_slot);
    resources_add(&slot->held, share, 1);
    (void)slot_update_view(slot);
    TAILQ_INSERT_TAIL(&demand->matches, match, on_demand);
    demand->match_count++;
    demand->user->cores += share.of[RESOURCE_CPUS];
    return match;
}

/* The user's next match, or NULL if nothing more of theirs fits. */
static struct match *next_match(const struct matchmaker *matchmaker, struct turn *turn,
                                struct cycle *cycle)
{
    for (; turn->served < turn->demands.count; turn->served++, turn->has_candidates = false) {
        struct demand *demand = turn->demands.items[turn->served];
        struct resources share;

        if (wanted(demand) <= 0) {
            continue;
        }
        if (!turn->has_candidates) {
            find_candidates(matchmaker, demand, turn);
            turn->has_candidates = true;
        }
        for (; turn->candidates.count > 0; turn->candidates.count--) {
            struct slot *slot = turn->candidates.items[turn->candidates.count - 1].slot;

            if (fits(slot, demand, &share)) {
                struct match *match = take_share(slot, demand, share);

                if (slot->is_partitionable) {
                    rank_best_anew(turn, demand);
                }
                return match;
            }
        }
        demand->tried_version = matchmaker->version;
        cycle->rejections++;
    }
    return NULL;
}

static int compare_demands(const void *left, const void *right)
{
    const struct demand_report *a = &(*(struct demand *const *)left)->report;
    const struct demand_report *b = &(*(struct demand *const *)right)->report;

    if (a->priority != b->priority) {
        return a->priority > b->priority ? -1 : 1;
    }
    return (a->cluster > b->cluster) - (a->cluster < b->cluster);
}

static void line_up(const struct matchmaker *matchmaker, struct turns *turns, struct cycle *cycle)
{
    MAP_FOREACH(entry, &matchmaker->users) {
        struct turn turn = { .user = map_value(entry) };
        struct demand *demand = NULL;
        const int64_t idle_before = cycle->idle_jobs;

        TAILQ_FOREACH(demand, &turn.user->demands, of_user) {
            const struct slot *latest = TAILQ_LAST(&matchmaker->listed, slots);

            if (wanted(demand) <= 0) {
                continue;
            }
            cycle->idle_jobs += wanted(demand);
            if (latest != NULL && latest->version > demand->tried_version) {
                ARRAY_PUSH(&turn.demands, demand);
            } else {
                cycle->rejections++;
            }
        }
        cycle->submitters += cycle->idle_jobs > idle_before;
        if (turn.demands.count > 0) {
            qsort(turn.demands.items, turn.demands.count, sizeof(struct demand *), compare_demands);
            ARRAY_PUSH(turns, turn);
        }
    }
}

struct cycle matchmaker_pass(struct matchmaker *matchmaker, match_fn *matched, void *context)
{
    struct cycle cycle = { .total_slots = matchmaker->slot_count };
    struct turns turns = { 0 };

    line_up(matchmaker, &turns, &cycle);
    while (turns.count > 0) {
        struct turn *neediest = turns.items;

        ARRAY_FOREACH(turn, &turns) {
            neediest = turn->user->cores < neediest->user->cores ? turn : neediest;
        }

        struct match *match = next_match(matchmaker, neediest, &cycle);

        if (match != NULL) {
            cycle.matches++;
            matched(match, context);
        } else {
            ARRAY_RELEASE(&neediest->demands);
            ARRAY_RELEASE(&neediest->candidates);
            *neediest = turns.items[--turns.count];
        }
    }
    ARRAY_RELEASE(&turns);
    return cycle;
}
