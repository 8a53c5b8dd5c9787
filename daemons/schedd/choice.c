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

enum slot_origin {
    SLOT_OFFERED,
    SLOT_REUSED,
};

static bool fits(const struct schedd *schedd, const struct job *job, const struct classad *slot,
                 enum slot_origin origin)
{
    struct resources share;

    if (outcomes_bar(schedd->outcomes, job, slot) ||
        (origin == SLOT_REUSED && job_has_failed_on(job, slot))) {
        return false;
    }
    if (!classad_match(job->ad, slot) || !custom_shares_choose(slot, job->ad, NULL)) {
        return false;
    }
    if (origin == SLOT_REUSED && classad_boolean(slot, "DynamicSlot", false)) {
        return would_get_the_same(job->ad, slot);
    }
    return resources_share(slot, job->ad, &share);
}

struct job *choose_first_job(const struct schedd *schedd, const struct autocluster *autocluster,
                             const struct classad *slot)
{
    struct job *job = autocluster_leader(autocluster);

    return job != NULL && fits(schedd, job, slot, SLOT_OFFERED) ? job : NULL;
}

static void consider(const struct schedd *schedd, struct job **best,
                     const struct autocluster *autocluster, const struct classad *slot,
                     const struct tenure *tenure)
{
    struct job *job = autocluster_leader(autocluster);

    if (job != NULL && (*best == NULL || job_runs_before(job, *best)) &&
        tenure_covers(tenure, job) && fits(schedd, job, slot, SLOT_REUSED)) {
        *best = job;
    }
}

struct job *choose_next_job(const struct schedd *schedd, const struct owner *owner,
                            const struct autocluster *last, const struct classad *slot,
                            const struct tenure *tenure)
{
    struct job *best = NULL;

    if (last != NULL) {
        consider(schedd, &best, last, slot, tenure);
    }
    for (size_t i = 0; i < owner->autoclusters.count && i < LEADING_AUTOCLUSTERS; i++) {
        consider(schedd, &best, owner->autoclusters.items[i], slot, tenure);
    }
    return best;
}
