/* retrieval.h - brings one spooled job's outputs and events to where its submit file wanted them.
 */
#pragma once

#include "lib/base/progress.h"
#include "lib/client/client.h"

/* How far the retrieval of all the jobs has got. */
struct haul {
    struct meter meter;
    int64_t bytes;
    int64_t expected_bytes; /* 0 if that is unknown */
};

/* A job that had completed then leaves the queue. After a failure `client` is of no more use. */
int retrieve(struct client *client, const struct classad *job, struct haul *haul,
             struct error *error);
