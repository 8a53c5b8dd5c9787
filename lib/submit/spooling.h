/* spooling.h - for -spool: points each job at the schedd's spool, and sends its inputs there. */
#pragma once

#include "lib/client/client.h"
#include "lib/job/job_id.h"
#include "lib/transfer/packing_list.h"

/* A zeroed one is ready. */
struct spooling {
    bool leaves_inputs; /* they are another host's, which sends them later: only folders go */
    struct job_id next;
    char *folder;                /* the cluster's, at the schedd */
    struct classad *cluster;     /* its ad, as the schedd gets it */
    struct packing_list parcels; /* what that folder is to hold */
    struct map sources;          /* of those, as keys: jobs that share a file send it once */
};

int spooling_begin(struct spooling *spooling, struct client *client, int32_t cluster,
                   struct error *error);

/* The next job as the schedd is to get it, which the caller owns; NULL if it cannot be spooled. */
struct classad *spooling_add(struct spooling *spooling, const struct classad *job,
                             struct error *error);

/* Returns once the schedd has all the files on disk, and shows a terminal its progress meanwhile.
 * No other reply may be outstanding. */
int spooling_send(const struct spooling *spooling, struct client *client, struct error *error);

void spooling_release(struct spooling *spooling);
