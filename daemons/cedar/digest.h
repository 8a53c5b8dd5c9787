/* digest.h - the jobs of a cluster that a program leaves to the schedd to make.
 *
 * The program sends the whole ad of the first job, the rows of items, and a digest: a submit
 * description that has little more than the commands that vary. Our schedd takes every job at the
 * submit, so lib/submit reads the digest here, and each job gets what it finds to differ from the
 * first. */
#pragma once

#include "lib/client/client.h"

struct digest {
    char *text; /* its last line is the queue statement */
    struct buffer rows;
};

/* `each` gets the jobs in turn, with `cluster` for their parent. `grant` is the answer to
 * submit-begin. It empties the environment, which the digest could otherwise read. */
int digest_expand(const struct digest *digest, struct config *config, struct classad *grant,
                  struct classad *cluster, client_ad_fn *each, void *context, struct error *error);
