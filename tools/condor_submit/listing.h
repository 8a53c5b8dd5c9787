/* listing.h - jobs' ads as -dry-run, -dump and -verbose show them.
 *
 * They wait in a temporary file until the submit has succeeded, so that a refused one shows none
 * and overwrites nothing. */
#pragma once

#include <stdio.h>

#include "lib/job/job_id.h"

enum listing_form {
    LISTING_DIFFERENCES, /* the cluster's attributes, then those of each job that differ */
    LISTING_WHOLE,       /* each job's whole ad */
    LISTING_HEADED,      /* the same, each under a line with its id */
};

/* Set the form, and leave the rest at zero. */
struct listing {
    enum listing_form form;
    FILE *waiting;
    struct buffer text;
};

/* `job` is as submit_hooks.add_job gets it. `stamps` has what the schedd would add to it. */
int listing_add(struct listing *listing, const struct classad *job, struct job_id id,
                const struct classad *stamps, struct error *error);

/* Writes all of it to `path`, where "-" is standard output. */
int listing_write(struct listing *listing, const char *path, struct error *error);

void listing_release(struct listing *listing);
