/* outlook.c - when a slot's claims will have left room for a job. */
#include <sys/param.h>

#include "daemons/negotiator/market.h"
#include "lib/job/accounting.h"

struct ending {
    int64_t time_ms;
    const struct size *size;
};

struct shortfall slot_shortfall(const struct slot *slot, const struct size *size)
{
    const struct shortfall by_ad = shortfall_in(slot->offer, size);
    struct shortfall by_claims = shortfall_in(slot->whole, size);
    const struct claim *claim = NULL;

    TAILQ_FOREACH(claim, &slot->claims, on_slot) {
        shortfall_add(&by_claims, &claim->size, 1);
    }
    if (slot->is_partitionable) { /* a static slot shows its whole size even when it is claimed */
        shortfall_lessen(&by_claims, &by_ad);
    }
    return by_claims;
}

/* Breaking it up would only have its submitter reserve another. */
static bool is_worth_sparing(const struct claim *claim)
{
    const struct submitter *submitter = claim->charge.submitter;

    return claim->size.resources.of[RESOURCE_CPUS] > 1 && submitter->appetite > 0 &&
           submitter_is_owed(submitter, -submitter->reserved - claim->charge.weight);
}

/* A job is likely to run as long as its submitter's do, and then for as long again as it has. */
static int64_t end_of(const struct claim *claim, enum outlook outlook, int64_t now_ms)
{
    const bool has_limit = claim->run_limit_ms != NO_RUN_LIMIT;
    const int64_t latest_ms = has_limit ? claim->run_began_ms + claim->run_limit_ms : NEVER_MS;
    const int64_t age_ms = now_ms - claim->run_began_ms;

    if (outlook == OUTLOOK_SPARING && is_worth_sparing(claim)) {
        return NEVER_MS;
    }
    if (outlook == OUTLOOK_LIKELY || outlook == OUTLOOK_SPARING) {
        return MIN(latest_ms,
                   now_ms + MAX(age_ms, claim->charge.submitter->typical_run_ms - age_ms));
    }
    return outlook == OUTLOOK_EARLIEST && !has_limit ? now_ms : latest_ms;
}

static int compare_endings(const void *left, const void *right)
{
    const struct ending *a = left;
    const struct ending *b = right;

    return (a->time_ms > b->time_ms) - (a->time_ms < b->time_ms);
}

int64_t slot_time_of_room(const struct slot *slot, const struct size *size, enum outlook outlook)
{
    const int64_t now_ms = time_of(slot->matchmaker);
    struct shortfall shortfall = slot_shortfall(slot, size);
    ARRAY(struct ending) endings = { 0 };
    const struct claim *claim = NULL;
    int64_t time_ms = now_ms;

    TAILQ_FOREACH(claim, &slot->claims, on_slot) {
        ARRAY_PUSH(&endings, (struct ending){ end_of(claim, outlook, now_ms), &claim->size });
    }
    if (endings.count > 1) {
        qsort(endings.items, endings.count, sizeof(struct ending), compare_endings);
    }
    for (size_t i = 0; i < endings.count && !shortfall_is_nil(&shortfall); i++) {
        shortfall_add(&shortfall, endings.items[i].size, -1);
        time_ms = endings.items[i].time_ms;
    }
    ARRAY_RELEASE(&endings);
    return time_ms;
}
