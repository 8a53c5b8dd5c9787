/* reasons.c - why a demand is left waiting, and what it is therefore first in line for. */
#include <math.h>

#include "daemons/negotiator/market.h"
#include "lib/base/text.h"
#include "lib/classad/evaluate.h"
#include "lib/job/accounting.h"

enum {
    /* A demand waits for a quota or a limit if that rules out so many of its slots in a row. */
    SAMPLED_SLOTS = 8
};

/* Takes ownership of `detail`, which may be NULL. */
static void set_reason(struct demand *demand, enum wait_reason reason, char *detail)
{
    demand->has_news |= reason != demand->reason || !text_equal(detail ?: "", demand->detail ?: "");
    demand->reason = reason;
    free(demand->detail);
    demand->detail = detail;
    demand_recount(demand);
}

static char *describe(const struct matchmaker *matchmaker, struct portion obstacle)
{
    static const char *const forms[][2] = {
        [SHARE_SUBMITTER] = { "the submitter", "their ceiling" },
        [SHARE_GROUP] = { "the group", "its quota" },
        [SHARE_LIMIT] = { "the concurrency limit", "its capacity" },
    };
    const struct share *share = obstacle.share;
    const char *const *words = forms[share->kind];

    if (isnan(share->capacity)) {
        return *share->name == '\0'
                   ? xasprintf("its concurrency limits take more than %d bytes", LONGEST_LIMIT_LIST)
                   : xasprintf("the pool's setting for the concurrency limit %s is not a number",
                               share->name);
    }
    if (matchmaker->is_in_doubt) {
        return xstrdup("the negotiator has yet to hear which claims a schedd holds");
    }

    const bool is_kept = share->taken + obstacle.amount <= share->capacity + WEIGHT_EPSILON;

    return xasprintf("%s %s is at %g of %s of %g, and the job needs %g%s", words[0], share->name,
                     share->taken, words[1], share->capacity, obstacle.amount,
                     is_kept ? " of what is kept for a job ahead of it" : "");
}

void wait_for_share(struct demand *demand, struct portion obstacle)
{
    struct share *share = obstacle.share;

    set_reason(demand, share->kind == SHARE_LIMIT ? WAIT_LIMIT : WAIT_QUOTA,
               describe(demand->matchmaker, obstacle));
    if (share->suitor == NULL && obstacle.amount <= share->capacity + WEIGHT_EPSILON) {
        share->suitor = demand;
        share->courted = obstacle.amount;
        demand->is_suitor = true;
    }
}

/* A vacant slot is whole in the index of offers too, where most of its verdicts are known. */
static void narrow_wholes(const struct demand *demand, enum match_side side, struct bitmap *places)
{
    AUTO_BITMAP vacant = { 0 };

    bitmap_copy(&vacant, places);
    bitmap_intersect(&vacant, &demand->matchmaker->vacant);
    bitmap_subtract(places, &vacant);
    match_query_narrow(demand->of_offers, side, &vacant);
    match_query_narrow(demand->of_wholes, side, places);
    bitmap_unite(places, &vacant);
}

enum wait_reason find_eligible(struct demand *demand)
{
    const struct matchmaker *matchmaker = demand->matchmaker;
    struct bitmap *eligible = &demand->eligible;

    bitmap_copy(eligible, match_index_places(matchmaker->wholes));
    narrow_wholes(demand, MATCH_JOB, eligible);
    if (bitmap_is_empty(eligible)) {
        return WAIT_NO_MACHINE;
    }
    narrow_wholes(demand, MATCH_SLOT, eligible);
    bitmap_subtract(eligible, &demand->refusers);
    if (bitmap_is_empty(eligible)) {
        return WAIT_REFUSED;
    }
    bitmap_subtract(eligible, &matchmaker->set_aside);
    return bitmap_is_empty(eligible) ? WAIT_SET_ASIDE : WAIT_BUSY;
}

bool is_hopeless(const struct demand *demand)
{
    return demand->reason == WAIT_NO_MACHINE &&
           demand->judged_version == demand->matchmaker->ad_version;
}

bool diagnose(struct demand *demand)
{
    const enum wait_reason reason = find_eligible(demand);
    size_t sampled = 0;

    demand->judged_version = reason == WAIT_NO_MACHINE ? demand->matchmaker->ad_version : 0;
    if (reason != WAIT_BUSY) {
        bitmap_release(&demand->eligible);
        set_reason(demand, reason, NULL);
        return false;
    }
    BITMAP_FOREACH(place, &demand->eligible) {
        const struct slot *slot = slot_at(demand->matchmaker, place);
        AUTO_SIZE size = { 0 };

        if (!size_of_job(&size, demand->ad, slot->whole)) {
            bitmap_put(&demand->eligible, place, false);
            continue;
        }

        AUTO_CHARGE charge = demand_charge(demand, slot, &size);
        const struct portion obstacle = obstacle_to(demand->matchmaker, &charge, demand);

        size_release(&demand->usual_size);
        demand->usual_size = size_take(&size);
        demand_recount(demand);
        if (obstacle.share == NULL) {
            return true;
        }
        if (++sampled == SAMPLED_SLOTS || bitmap_next(&demand->eligible, place + 1) == BITMAP_END) {
            wait_for_share(demand, obstacle);
            return false;
        }
    }
    set_reason(demand, WAIT_NO_MACHINE, NULL);
    return false;
}

/* One that would take the job now, but for its reservations. */
static const struct slot *find_reserved(const struct demand *demand)
{
    const struct matchmaker *matchmaker = demand->matchmaker;
    const struct reservation *reservation = NULL;
    AUTO_BITMAP places = { 0 };

    TAILQ_FOREACH(reservation, &matchmaker->reservations, all) {
        bitmap_put(&places, reservation->slot->place, true);
    }
    bitmap_intersect(&places, &matchmaker->listed);
    match_query_narrow(demand->of_offers, MATCH_BOTH, &places);
    return bitmap_is_empty(&places) ? NULL : slot_at(matchmaker, bitmap_next(&places, 0));
}

void wait_for_slots(struct pass *pass, struct demand *demand, bool *is_leading)
{
    const struct slot *reserved = find_reserved(demand);
    AUTO_BITMAP own = { 0 };

    bitmap_copy(&own, &demand->eligible);
    bitmap_intersect(&own, &pass->unwanted);
    bitmap_subtract(&pass->unwanted, &own);
    BITMAP_FOREACH(place, &own) {
        struct slot *slot = slot_at(pass->matchmaker, place);

        slot->suitor = demand;
        slot->stamp++;
        *is_leading = true;
    }
    if (reserved != NULL) {
        set_reason(demand, WAIT_RESERVED, xstrdup(reserved->name));
    } else {
        set_reason(demand, *is_leading ? WAIT_BUSY : WAIT_BEHIND, NULL);
    }
}

static void tell_verdict(const struct listener *listener, const struct demand *demand)
{
    struct verdict verdict = { demand->reason, demand->detail, demand->submitter->share.name, {} };
    const struct reservation *reservation = NULL;

    TAILQ_FOREACH(reservation, &demand->reservations, on_demand) {
        ARRAY_PUSH(&verdict.bookings, (struct booking){
                                          .slot_ad = reservation->slot->ad,
                                          .amounts = reservation->size.resources,
                                          .gpus = size_custom(&reservation->size, "GPUs"),
                                          .made_ms = reservation->made_ms,
                                          .start_by_ms = reservation->start_by_ms,
                                          .evicts = reservation->evicts,
                                      });
    }
    listener->explained(demand->data, &verdict, listener->context);
    ARRAY_RELEASE(&verdict.bookings);
}

void tell_verdicts(const struct pass *pass)
{
    const struct submitter *submitter = NULL;
    struct demand *demand = NULL;

    TAILQ_FOREACH(submitter, &pass->matchmaker->shares.active, among_active) {
        TAILQ_FOREACH(demand, &submitter->demands, of_submitter) {
            if (demand->has_news) {
                demand->has_news = false;
                tell_verdict(pass->listener, demand);
            }
        }
    }
}
