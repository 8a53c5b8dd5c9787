/* selection.h - the jobs that a request names, and a walk over them that can pause.
 *
 * The walk keeps only an id, so the queue may change between its steps. */
#pragma once

#include "daemons/schedd/queue.h"

struct selection {
    ARRAY(struct job_id) ids; /* sorted */
    struct strings owners;    /* accounts or users. With neither list, every job is named. */
    const struct owner *only; /* if not NULL, nobody else's jobs are selected */
    struct job_id next;
};

/* From a request's Jobs. */
void selection_read(struct selection *selection, const struct classad *header);
void selection_release(struct selection *selection);

bool selection_names_all(const struct selection *selection);
/* If it names all jobs, and the constraint (which may be NULL) admits only those of one cluster, it
 * comes to name no others. */
void selection_narrow(struct selection *selection, const struct expr *constraint);
/* The constant that a constraint asks an attribute to equal, whatever else it asks; or NULL. The
 * caller owns it. */
struct expr *constraint_demand(const struct expr *constraint, const char *name);

/* Where it is among the ids, which are in order; -1 if it is not. */
ptrdiff_t selection_place_of(const struct selection *selection, struct job_id id);

bool selection_names(const struct selection *selection, struct job_id id, const char *account,
                     const char *user);

/* The next selected job, which may be packed, or NULL at the end. */
struct job *selection_next(struct selection *selection, const struct queue *queue);

/* True if every job of the cluster is selected. */
bool selection_covers(const struct selection *selection, const struct cluster *cluster);
void selection_skip_cluster(struct selection *selection);

/* The first cluster with that id or a higher one that may be selected, or NULL. */
struct cluster *selection_candidate_from(const struct selection *selection,
                                         const struct queue *queue, int32_t id);

/* The first selected cluster with a factory and that id or a higher one, or NULL. */
struct cluster *selection_factory_from(const struct selection *selection, const struct queue *queue,
                                       int32_t id);

/* Declares `each` as each of those in turn. */
#define SELECTION_FOREACH_FACTORY(each, selection, queue)                                          \
    for (const struct cluster *(each) = selection_factory_from(selection, queue, 0);               \
         (each) != NULL; (each) = selection_factory_from(selection, queue, (each)->id + 1))
