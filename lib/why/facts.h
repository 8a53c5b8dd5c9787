/* facts.h - all that an explanation is made from. Nothing here reads a clock or a file. */
#pragma once

#include "lib/report/analysis.h"
#include "lib/report/fetch.h"
#include "lib/why/job.h"

enum {
    WHY_GROUPS_SHOWN = 8
};

/* The idle, held, failed or removed jobs that have one cause. */
struct why_group {
    enum why_state state;
    struct why_set jobs;
    struct classad *example; /* the ad of the first; an idle job's has to be whole */
    bool is_varied;          /* they differ in their requests or requirements */

    /* From their standard error, where it could be read. */
    struct strings error_end;  /* the last lines of the first's */
    char *error_note;          /* why there are none, or why they may be another job's */
    struct strings last_lines; /* one for each job of a sample */
};

struct why_facts {
    double now; /* in seconds since 1970 */
    struct job_id subject;
    struct classad *manager; /* DAGMan's own job, if the subject is a DAG */
    struct why_job manager_job;

    struct why_set jobs;              /* the subject's, in order */
    int64_t submitted_count;          /* of the cluster's jobs, known or not; may be 0 */
    struct why_set kin;               /* those, and the others of a single job's cluster */
    ARRAY(struct why_group *) groups; /* the gravest and largest first */

    /* Of the pool. If it could not be asked, `pool_failure` says why. */
    char *pool_failure;
    struct ad_list slots;
    struct slot_pool pool;
    struct ad_list accounts;
    struct ad_list reservations;

    /* If the subject is a slot or a machine, `slots` has only that machine's. */
    char *slot_name;
    struct ad_list waiting; /* an idle job of each cluster, with the count of such in Idle */
    char *queue_failure;

    /* The rest is private. */
    struct map texts;
    struct map by_id;
    struct map by_cause;
};

struct why_facts *why_facts_new(struct job_id subject, double now);
void why_facts_free(struct why_facts *facts);
DEFINE_AUTO(why_facts, why_facts_free)

/* The attributes that a job's ad needs, between commas. The caller frees the result. */
char *why_facts_projection(void);

/* For a DAG, before the jobs of its nodes. */
void why_facts_set_manager(struct why_facts *facts, struct classad *ad);
/* A job that is known already is passed over. */
void why_facts_add_job(struct why_facts *facts, struct classad *ad);
void why_facts_add_slot(struct why_facts *facts, struct classad *ad);
/* After the last job. */
void why_facts_arrange(struct why_facts *facts);

/* The reservation on the slot of that name, or NULL. */
const struct classad *why_facts_reservation(const struct why_facts *facts, const char *slot);
