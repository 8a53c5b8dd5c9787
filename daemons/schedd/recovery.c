#include "daemons/schedd/recovery.h"

#include <sys/param.h>

#include "daemons/schedd/claims.h"
#include "daemons/schedd/factory.h"
#include "daemons/schedd/jobs.h"
#include "daemons/schedd/local_run.h"
#include "daemons/schedd/packing.h"
#include "lib/classad/evaluate.h"
#include "lib/daemon/log.h"

enum {
    ANNOUNCE_SLICE_JOBS = 1000
};

static void take_settings(void *context, struct classad *ad)
{
    struct schedd *schedd = context;

    classad_update(schedd->settings, ad);
    schedd->last_cluster_id = (int32_t)classad_integer(ad, "ReservedClusterId", 0);
    (void)autoclusters_learn(&schedd->autoclusters, classad_string(ad, "MachineAttrs", ""));
}

static void take_cluster(void *context, struct classad *ad, int32_t announced)
{
    struct schedd *schedd = context;
    const char *account = classad_string(ad, "Owner", "");
    /* The account is what counts: UID_DOMAIN follows the host's name, which may have changed. */
    AUTO_FREE char *user =
        xasprintf("%s@%s", account, site_text(&schedd->daemon.site, "UID_DOMAIN"));
    struct owner *owner = queue_owner(&schedd->queue, account, user);
    struct cluster *cluster = queue_add_cluster(&schedd->queue, job_id_of(ad).cluster, owner);

    classad_set_string(ad, "User", user);
    cluster->ad = classad_ref(ad);
    cluster->announced = announced;
    queue_commit_cluster(&schedd->queue, cluster);
}

static void take_factory(void *context, int32_t id, struct classad *state, struct classad *edits)
{
    struct schedd *schedd = context;
    struct cluster *cluster = queue_find_cluster(&schedd->queue, id);

    if (cluster != NULL) {
        factory_restore(schedd, cluster, state, edits);
    }
}

static void take_claim(void *context, struct classad *ad)
{
    claims_restore(((struct schedd *)context)->claims, ad);
}

static void take_receipt(void *context, struct classad *ad)
{
    receipts_restore(((struct schedd *)context)->receipts, ad);
}

static void take_log(void *context, int64_t id, int64_t offset, struct classad *ad)
{
    journal_restore_log(((struct schedd *)context)->journal, id, offset, ad);
}

static void take_events(void *context, int64_t number, int64_t log, const char *text)
{
    journal_restore_events(((struct schedd *)context)->journal, number, log, text);
}

static void resume_job(struct schedd *schedd, struct job *job)
{
    const char *claim_id = classad_string(job->ad, "PublicClaimId", NULL);

    if (claim_id != NULL && job->is_local) {
        local_run_restore(schedd, job);
    } else if (claim_id != NULL) {
        claims_restore_run(schedd->claims, job, claim_id);
    }
    job_settle(schedd, job);
    if (job->is_leaving) {
        history_note_recovered(&schedd->history, job);
    }
}

static bool take_job(void *context, struct job_id id, struct classad *ad)
{
    struct schedd *schedd = context;
    struct cluster *cluster = queue_find_cluster(&schedd->queue, id.cluster);

    if (cluster == NULL) {
        return false;
    }

    struct job *job = queue_add_job(&schedd->queue, cluster, id.proc, ad);

    if (id.proc < cluster->announced) {
        resume_job(schedd, job);
    }
    queue_pack_jobs(&schedd->queue);
    return true;
}

static void resume_cluster(struct schedd *schedd, struct cluster *cluster)
{
    const size_t count = cluster->jobs.count;

    if (count == 0 && cluster->factory == NULL) {
        store_drop_cluster(schedd->store, cluster->id);
        queue_discard_cluster(&schedd->queue, cluster);
        return;
    }
    while ((size_t)cluster->announced < count) {
        const size_t end = MIN((size_t)cluster->announced + ANNOUNCE_SLICE_JOBS, count);

        (void)jobs_announce(schedd, cluster, (int32_t)end, NULL);
        queue_pack_jobs(&schedd->queue);
    }
}

int recover(struct schedd *schedd, struct error *error)
{
    const struct store_reader reader = {
        schedd,       take_settings, take_cluster, take_factory, take_claim,
        take_receipt, take_log,      take_events,  take_job,
    };
    int32_t next_id = 0;

    if (store_load(schedd->store, &reader, error) < 0) {
        return -1;
    }
    for (struct cluster *cluster;
         (cluster = queue_cluster_from(&schedd->queue, next_id)) != NULL;) {
        next_id = cluster->id + 1;
        resume_cluster(schedd, cluster);
    }
    claims_resume(schedd->claims);
    log_info("the queue has %lld jobs", (long long)tally_total(&schedd->queue.tally));
    return local_runs_resume(schedd, error);
}
