/* reservation.c - keeping what comes free on a slot for a job that needs more than one piece.
 *
 * Every claim on a reserved slot is recalled, and a new job starts there only if it leaves the
 * reserved amounts or ends in time. So the holder waits for no job but those that were there. */
#include <sys/param.h>

#include "daemons/negotiator/market.h"
#include "lib/classad/evaluate.h"
#include "lib/job/accounting.h"

#define FAR_OVER_SHARE 1.5
/* So many times another's factor is for jobs that are to have only what is left, as nice ones. */
#define BACKGROUND_FACTOR 1000

enum {
    /* For a slot's ad to show the room that its claims have left. */
    RIPE_PATIENCE_MS = 10 * 1000,
    /* A one-core job that could follow any of so many claims needs no reservation. */
    ENOUGH_TURNOVER = 16,
    LEFT_OVER_MULTIPLE = 4,
    /* Slots that are weighed for one demand in one review. */
    WEIGHED_SLOTS = 256,
};

static void count(const struct reservation *reservation, int sign)
{
    struct matchmaker *matchmaker = reservation->demand->matchmaker;

    charge_apply(&reservation->charge, sign);
    reservation->demand->reservation_count += sign;
    demand_recount(reservation->demand);
    reservation->demand->has_news = true;
    reservation->slot->stamp++;
    if (!reservation->evicts) {
        reservation->demand->submitter->reserved += sign * reservation->charge.weight;
        matchmaker->waiting_count += sign;
        matchmaker->waiting_weight += sign * reservation->charge.weight;
    }
}

static void reckon_times(struct reservation *reservation)
{
    const struct slot *slot = reservation->slot;
    const int64_t earliest_ms = slot_time_of_room(slot, &reservation->size, OUTLOOK_EARLIEST);
    const int64_t latest_ms = slot_time_of_room(slot, &reservation->size, OUTLOOK_LATEST);

    reservation->backfill_end_ms = MIN(reservation->backfill_end_ms, earliest_ms);
    reservation->demand->has_news |= latest_ms != reservation->start_by_ms;
    reservation->start_by_ms = latest_ms;
}

struct reservation *reservation_new(struct demand *demand, struct slot *slot, struct size *size,
                                    struct charge *charge, bool evicts)
{
    struct reservation *reservation = NEW(struct reservation);
    const int64_t now_ms = time_of(demand->matchmaker);

    *reservation = (struct reservation){
        .slot = slot,
        .demand = demand,
        .size = size_take(size),
        .charge = *charge,
        .rank = demand_rank_on(demand, slot),
        .evicts = evicts,
        .made_ms = now_ms,
        .backfill_end_ms = evicts ? now_ms : NEVER_MS,
        .start_by_ms = NEVER_MS,
        .ripe_since_ms = NEVER_MS,
    };
    *charge = (struct charge){ 0 };
    TAILQ_INSERT_TAIL(&slot->reservations, reservation, on_slot);
    TAILQ_INSERT_TAIL(&demand->reservations, reservation, on_demand);
    TAILQ_INSERT_TAIL(&demand->matchmaker->reservations, reservation, all);
    count(reservation, 1);
    if (!evicts) {
        reckon_times(reservation);
    }
    return reservation;
}

void reservation_free(struct reservation *reservation)
{
    struct slot *slot = reservation->slot;
    struct claim *claim = NULL;

    TAILQ_FOREACH(claim, &slot->claims, on_slot) {
        if (claim->evicted_for == reservation) {
            claim_evict_for(claim, NULL);
        }
    }
    count(reservation, -1);
    TAILQ_REMOVE(&slot->reservations, reservation, on_slot);
    TAILQ_REMOVE(&reservation->demand->reservations, reservation, on_demand);
    TAILQ_REMOVE(&slot->matchmaker->reservations, reservation, all);
    slot_relist(slot);
    charge_release(&reservation->charge);
    size_release(&reservation->size);
    free(reservation);
}

static struct demand *find_heir(const struct reservation *reservation)
{
    const int64_t cpus = reservation->size.resources.of[RESOURCE_CPUS];
    struct demand *heir = NULL;
    struct demand *demand = NULL;

    TAILQ_FOREACH(demand, &reservation->demand->submitter->demands, of_submitter) {
        if (demand != reservation->demand && demand_uncovered(demand) > 0 &&
            demand->usual_size.resources.of[RESOURCE_CPUS] == cpus &&
            (heir == NULL || demand_precedes(demand, heir)) &&
            classad_match(demand->ad, reservation->slot->whole)) {
            heir = demand;
        }
    }
    return heir;
}

void reservation_pass_on(struct reservation *reservation)
{
    struct slot *slot = reservation->slot;
    struct demand *heir = reservation->evicts ? NULL : find_heir(reservation);
    AUTO_SIZE size = { 0 };

    reservation_free(reservation);
    if (heir == NULL || !submitter_is_owed(heir->submitter, 0) ||
        !size_of_job(&size, heir->ad, slot->whole)) {
        return;
    }

    AUTO_CHARGE charge = demand_charge(heir, slot, &size);

    if (obstacle_to(slot->matchmaker, &charge, NULL).share == NULL) {
        (void)reservation_new(heir, slot, &size, &charge, false);
    }
}

/* A machine's owner has the last word. */
bool reservation_binds(const struct reservation *reservation, struct demand *demand)
{
    return demand_rank_on(demand, reservation->slot) <= reservation->rank;
}

bool reservations_admit(const struct slot *slot, struct demand *demand, const struct size *size)
{
    const struct reservation *reservation = NULL;
    int64_t end_ms = NEVER_MS;

    if (TAILQ_EMPTY(&slot->reservations)) {
        return true;
    }

    struct shortfall shortfall = shortfall_in(slot->offer, size);

    TAILQ_FOREACH(reservation, &slot->reservations, on_slot) {
        if (reservation_binds(reservation, demand)) {
            shortfall_add(&shortfall, &reservation->size, 1);
            end_ms = MIN(end_ms, reservation->backfill_end_ms);
        }
    }
    return shortfall_is_nil(&shortfall) ||
           (demand->run_limit_ms != NO_RUN_LIMIT &&
            time_of(slot->matchmaker) + demand->run_limit_ms <= end_ms);
}

static bool is_ripe(const struct reservation *reservation)
{
    const struct shortfall shortfall = slot_shortfall(reservation->slot, &reservation->size);

    return reservation->evicts ? reservation->victim_count == 0 : shortfall_is_nil(&shortfall);
}

static bool has_point(struct reservation *reservation)
{
    struct demand *demand = reservation->demand;
    const struct slot *slot = reservation->slot;
    const int64_t now_ms = time_of(slot->matchmaker);

    reservation->ripe_since_ms =
        is_ripe(reservation) ? MIN(reservation->ripe_since_ms, now_ms) : NEVER_MS;
    if (reservation->ripe_since_ms <= now_ms - RIPE_PATIENCE_MS) {
        bitmap_put(&demand->disappointments, slot->place, true);
        return false;
    }
    return !bitmap_has(&slot->matchmaker->set_aside, slot->place) &&
           classad_match(demand->ad, slot->whole) && preemption_still_holds(reservation);
}

void reservations_review(struct matchmaker *matchmaker)
{
    for (struct reservation *each = TAILQ_FIRST(&matchmaker->reservations), *next; each != NULL;
         each = next) {
        next = TAILQ_NEXT(each, all);
        if (!has_point(each)) {
            reservation_free(each);
        } else if (!each->evicts) {
            reckon_times(each);
        }
    }
}

/* One who is merely behind keeps theirs, or every newcomer would undo every reservation. */
static bool has_lost_right(const struct reservation *reservation, const struct submitter *other)
{
    const struct submitter *holder = reservation->demand->submitter;
    const double less = -reservation->charge.weight;

    return !reservation->evicts && holder != other && submitter_precedes(other, 0, holder, less) &&
           (submitter_fullness(holder, less) > FAR_OVER_SHARE ||
            submitter_factor(holder) >= BACKGROUND_FACTOR * submitter_factor(other));
}

bool revoke_reservation(const struct demand *demand)
{
    struct reservation *reservation = NULL;

    TAILQ_FOREACH_REVERSE(reservation, &demand->matchmaker->reservations, reservations, all) {
        if (bitmap_has(&demand->eligible, reservation->slot->place) &&
            has_lost_right(reservation, demand->submitter)) {
            reservation_free(reservation);
            return true;
        }
    }
    return false;
}

/* How many claims the slot has, if the job could simply follow any one of them; else 0. A job of
 * several cores follows only its own submitter's, who would otherwise recall them for nothing. */
static size_t count_turnover(const struct slot *slot, const struct demand *demand,
                             const struct size *size)
{
    const int64_t cpus = size->resources.of[RESOURCE_CPUS];
    const struct claim *claim = NULL;
    size_t count = 0;

    TAILQ_FOREACH(claim, &slot->claims, on_slot) {
        if (claim->size.resources.of[RESOURCE_CPUS] < cpus ||
            (cpus > 1 && claim->charge.submitter != demand->submitter)) {
            return 0;
        }
    }

    const struct shortfall now = slot_shortfall(slot, size);

    TAILQ_FOREACH(claim, &slot->claims, on_slot) {
        struct shortfall then = now;

        shortfall_add(&then, &claim->size, -1);
        if (!shortfall_is_nil(&then)) {
            return 0;
        }
        count++;
    }
    return count;
}

static bool has_enough_turnover(const struct demand *demand, const struct bitmap *places)
{
    AUTO_SIZE size = { 0 };
    size_t count = 0;

    BITMAP_FOREACH(place, places) {
        const struct slot *slot = slot_at(demand->matchmaker, place);

        if (slot->is_partitionable && size_of_job(&size, demand->ad, slot->whole)) {
            count += count_turnover(slot, demand, &size);
            if (size.resources.of[RESOURCE_CPUS] > 1 || count >= ENOUGH_TURNOVER) {
                return size.resources.of[RESOURCE_CPUS] == 1;
            }
        }
    }
    return false;
}

/* Only the first in line for a slot may reserve it, or one who is below their share and either
 * further below it or not past the cap. `suitor` may be NULL. */
static bool may_pass(const struct demand *demand, const struct demand *suitor)
{
    if (suitor == NULL || suitor->submitter == demand->submitter) {
        return suitor == NULL;
    }
    return suitor->is_past_cap ? submitter_is_owed(demand->submitter, 0)
                               : submitter_is_owed_more(demand->submitter, suitor->submitter);
}

static bool rate(struct candidate *candidate, void *context)
{
    const struct demand *demand = context;
    const struct slot *slot = candidate->slot;
    AUTO_SIZE size = { 0 };

    if (!slot->is_partitionable || !may_pass(demand, slot->suitor) ||
        !TAILQ_EMPTY(&slot->reservations) || !size_of_job(&size, demand->ad, slot->whole) ||
        count_turnover(slot, demand, &size) > 0) {
        return false;
    }

    const struct shortfall shortfall = shortfall_in(slot->offer, &size);

    candidate->ranks[0] = -(double)slot_time_of_room(slot, &size, OUTLOOK_SPARING);
    if (candidate->ranks[0] == -(double)NEVER_MS) {
        candidate->ranks[1] = -(double)slot_time_of_room(slot, &size, OUTLOOK_LIKELY);
    }
    rate_preferences(demand, demand->of_wholes, slot, candidate->ranks + 2);
    candidate->ranks[2 + PREFERENCE_COUNT] = -(double)shortfall.of[RESOURCE_CPUS];
    return !shortfall_is_nil(&shortfall);
}

/* Nobody holds more than a multiple of what is left of the cap, so some is left for the next. */
static bool is_within_cap(struct demand *demand, double weight)
{
    const struct matchmaker *matchmaker = demand->matchmaker;
    const double left = matchmaker->rules->reserved_fraction * matchmaker->pool_weight -
                        matchmaker->waiting_weight - weight + WEIGHT_EPSILON;

    demand->is_past_cap =
        matchmaker->waiting_count > 0 && demand->submitter->reserved > LEFT_OVER_MULTIPLE * left;
    return !demand->is_past_cap;
}

static bool is_worth_looking(struct demand *demand, const struct bitmap *places)
{
    const size_t first = bitmap_next(places, 0);
    const struct slot *sample = first != BITMAP_END ? slot_at(demand->matchmaker, first) : NULL;
    AUTO_SIZE size = { 0 };

    if (sample != NULL && sample->is_partitionable &&
        size_of_job(&size, demand->ad, sample->whole)) {
        AUTO_CHARGE charge = demand_charge(demand, sample, &size);

        if (!is_within_cap(demand, charge.weight)) {
            return false;
        }
    }
    return !has_enough_turnover(demand, places);
}

/* Moves members of `from` to `to` until that has so many, from `*next` on and then around. */
static void draw(struct bitmap *from, struct bitmap *to, size_t count, size_t *next)
{
    for (size_t had = bitmap_count(to); had < count && !bitmap_is_empty(from); had++) {
        const size_t place = bitmap_next(from, bitmap_next(from, *next) != BITMAP_END ? *next : 0);

        bitmap_put(from, place, false);
        bitmap_put(to, place, true);
        *next = place + 1;
    }
}

/* Of a large pool, some of the slots that have something free, and others in rotation. */
static void gather(struct search *search, struct bitmap *places)
{
    struct matchmaker *matchmaker = search->pass->matchmaker;
    AUTO_BITMAP sample = { 0 };
    AUTO_BITMAP listed = { 0 };

    bitmap_copy(&listed, places);
    bitmap_intersect(&listed, &matchmaker->listed);
    draw(&listed, &sample, WEIGHED_SLOTS / 2, &matchmaker->next_weighed[0]);
    bitmap_subtract(places, &sample);
    draw(places, &sample, WEIGHED_SLOTS, &matchmaker->next_weighed[1]);
    candidates_gather(&search->candidates, matchmaker, &sample, rate, search->demand);
}

bool reserve_next(struct search *search)
{
    struct matchmaker *matchmaker = search->pass->matchmaker;
    struct demand *demand = search->demand;
    AUTO_SIZE size = { 0 };

    if (!search->candidates.is_gathered) {
        AUTO_BITMAP places = { 0 };

        bitmap_copy(&places, &demand->eligible);
        demand->is_past_cap = false;
        if (!submitter_is_owed(demand->submitter, 0) || search->has_waiting_elder) {
            bitmap_intersect(&places, &search->pass->unwanted);
        }
        bitmap_subtract(&places, &demand->disappointments);
        if (!matchmaker->rules->makes_reservations || submitter_is_level(demand->submitter) ||
            !is_worth_looking(demand, &places)) {
            return false;
        }
        gather(search, &places);
    }

    struct slot *slot = candidates_best(&search->candidates);

    if (slot == NULL || !size_of_job(&size, demand->ad, slot->whole)) {
        return false;
    }

    AUTO_CHARGE charge = demand_charge(demand, slot, &size);

    if (!is_within_cap(demand, charge.weight) ||
        obstacle_to(matchmaker, &charge, demand).share != NULL) {
        return false;
    }
    (void)reservation_new(demand, slot, &size, &charge, false);
    return true;
}
