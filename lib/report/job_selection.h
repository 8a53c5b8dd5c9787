/* job_selection.h - the jobs that a command line names: by id, by cluster or by owner. */
#pragma once

#include "lib/base/array.h"
#include "lib/classad/classad.h"

/* A zeroed selection names nothing, and so selects every job. */
struct job_selection {
    struct map names; /* the keys are as in a query's Jobs */
    bool names_single_jobs;
};

/* Refuses a word that can be neither an id nor an owner, such as an empty one. */
int job_selection_check(const char *word, struct error *error);
int job_selection_add(struct job_selection *selection, const char *word, struct error *error);

bool job_selection_is_empty(const struct job_selection *selection);
bool job_selection_admits(const struct job_selection *selection, const struct classad *job);
/* Sets the request's Jobs. */
void job_selection_put(const struct job_selection *selection, struct classad *request);

void job_selection_release(struct job_selection *selection);

/* Narrows `*constraint` to the jobs that are charged to any of these users or groups. */
int constraint_narrow_to_submitters(struct expr **constraint, const struct strings *submitters,
                                    struct error *error);
