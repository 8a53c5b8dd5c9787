/* precedence.c - the jobs that are placed ahead of their submitter's turn.
 *
 * Room for a large job takes hours to gather, and one small job breaks it up. So what comes free is
 * first offered, the largest job first, to those who hold reservations and to those who are
 * just short of their share, as they are when one of their own large jobs ends, or are hardly
 * better off than the neediest. */
#include <math.h>

#include "daemons/negotiator/market.h"

/* As a part of a share. */
#define NEAR 0.25

struct demands {
    ARRAY_FIELDS(struct demand *);
};

static void place_holders(struct pass *pass, bool is_room_their_own)
{
    for (struct reservation *each = TAILQ_FIRST(&pass->matchmaker->reservations), *next;
         each != NULL; each = next) {
        next = TAILQ_NEXT(each, all);
        if (demand_uncovered(each->demand) >= 0 &&
            (each->evicts && preemption_is_done(each)) == is_room_their_own) {
            (void)place_reserved(pass, each);
        }
    }
}

/* True if the job of the demand's latest reservation has started elsewhere, or is gone. */
static bool replace_reservation(struct search *search)
{
    struct reservation *latest = TAILQ_LAST(&search->demand->reservations, reservations);

    charge_apply(&latest->charge, -1);

    const bool is_needless = demand_uncovered(search->demand) < 0 || place_next(search);

    charge_apply(&latest->charge, 1);
    if (is_needless) {
        reservation_pass_on(latest);
    }
    return is_needless;
}

/* `least` is the fullness of the neediest submitter, or negative if one is below their floor. */
static bool is_topping_up(const struct demand *demand, double least)
{
    const double fullness = submitter_fullness(demand->submitter, 0);

    return demand_uncovered(demand) > 0 && least >= 0 && submitter_is_owed(demand->submitter, 0) &&
           (fullness >= 1 - NEAR || fullness <= least + NEAR);
}

static double least_fullness(const struct shares *shares)
{
    const struct submitter *submitter = NULL;
    double least = 1;

    TAILQ_FOREACH(submitter, &shares->active, among_active) {
        if (submitter->appetite > 0) {
            const bool is_below_floor = submitter->share.taken < submitter->record.floor;

            least = fmin(least, is_below_floor ? -1 : submitter_fullness(submitter, 0));
        }
    }
    return least;
}

static void serve(struct pass *pass, struct demand *demand, double least)
{
    struct search search = { .pass = pass, .demand = demand };
    bool is_placing = true;

    while (is_placing && !pass_is_spent(pass) && is_topping_up(demand, least)) {
        is_placing = place_next(&search);
    }
    while (is_placing && demand->reservation_count > 0) {
        is_placing = replace_reservation(&search);
    }
    while (demand->reservation_count > 0 && demand_uncovered(demand) < 0) {
        (void)replace_reservation(&search);
    }
    search_reset(&search);
}

static void add_holders(const struct matchmaker *matchmaker, struct demands *demands)
{
    const struct reservation *reservation = NULL;

    TAILQ_FOREACH(reservation, &matchmaker->reservations, all) {
        if (reservation == TAILQ_FIRST(&reservation->demand->reservations)) {
            ARRAY_PUSH(demands, reservation->demand);
        }
    }
}

/* The first of the submitter's that lacks only room, if its jobs are large. */
static void add_leader(const struct submitter *submitter, double least, struct demands *demands)
{
    struct demand *first = submitter->line.count > 0 ? submitter->line.items[0] : NULL;

    if (first != NULL && first->reservation_count == 0 &&
        first->usual_size.resources.of[RESOURCE_CPUS] > 1 && is_topping_up(first, least)) {
        ARRAY_PUSH(demands, first);
    }
}

static int compare_demands(const void *left, const void *right)
{
    const struct demand *a = *(struct demand *const *)left;
    const struct demand *b = *(struct demand *const *)right;
    const int64_t lead =
        a->usual_size.resources.of[RESOURCE_CPUS] - b->usual_size.resources.of[RESOURCE_CPUS];

    return (lead < 0) - (lead > 0) ?: demand_precedes(b, a) - demand_precedes(a, b);
}

void serve_precedence(struct pass *pass)
{
    const struct submitter *submitter = NULL;
    const double least = least_fullness(&pass->matchmaker->shares);
    struct demands demands = { 0 };

    /* A job that took the room of another's victims would have its own spared too late. */
    place_holders(pass, true);
    place_holders(pass, false);
    add_holders(pass->matchmaker, &demands);
    TAILQ_FOREACH(submitter, &pass->matchmaker->shares.active, among_active) {
        add_leader(submitter, least, &demands);
    }
    if (demands.count > 1) {
        qsort(demands.items, demands.count, sizeof(*demands.items), compare_demands);
    }
    ARRAY_FOREACH(demand, &demands) {
        serve(pass, *demand, least);
    }
    ARRAY_RELEASE(&demands);
}
