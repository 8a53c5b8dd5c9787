#include "daemons/schedd/choice.h"

#include "daemons/schedd/outcomes.h"
#include "lib/classad/evaluate.h"
#include "lib/job/custom_resources.h"
#include "lib/job/resources.h"

enum {
    LEADING_AUTOCLUSTERS = 31
};

static bool would_get_the_same(const struct classad *job, const struct classad *slot)
{
    const struct resources size = resources_of_slot(slot);
    struct resources share;

    return resources_share(slot, job, &share) &&
           share.of[RESOURCE_CPUS] == size.of[RESOURCE_CPUS] &&
           share.of[RESOURCE_MEMORY] == size.of[RESOURCE_MEMORY] && custom_shares_fill(slot, job);
}

static bool fits(const struct schedd *schedd, const struct job *job, const struct classad *slot,
                 enum slot_origin origin)
{
    struct resources share;

    if (!classad_match(job->ad, slot) || !custom_shares_choose(slot, job->ad, NULL)) {
        return false;
    }
    if (outcomes_bar(schedd->outcomes, job, slot) ||
        (origin == SLOT_REUSED && job_has_failed_on(job, slot))) {
        return false;
    }
    if (origin == SLOT_REUSED && classad_boolean(slot, "DynamicSlot", false)) {
        return would_get_the_same(job->ad, slot);
    }
    return resources_share(slot, job->ad, &share);
}

struct job *choose_job(const struct schedd *schedd, const struct owner *owner,
                       const struct classad *slot, const char *hint, enum slot_origin origin)
{
    const struct autocluster *hinted = hint ? map_get(&schedd->autoclusters.by_id, hint) : NULL;
    struct job *best = hinted && hinted->owner == owner ? autocluster_leader(hinted) : NULL;

    if (best != NULL && !fits(schedd, best, slot, origin)) {
        best = NULL;
    }
    /* An offered slot was carved for its autocluster, and a smaller job would waste it. */
    if (best != NULL && origin == SLOT_OFFERED) {
        return best;
    }
    for (size_t i = 0; i < owner->autoclusters.count && i < LEADING_AUTOCLUSTERS; i++) {
        struct job *job = autocluster_leader(owner->autoclusters.items[i]);

        if ((best == NULL || job_runs_before(job, best)) && fits(schedd, job, slot, SLOT_REUSED)) {
            best = job;
        }
    }
    return best;
}
