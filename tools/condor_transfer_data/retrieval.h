/* retrieval.h - brings one spooled job's outputs and events to where its submit file wanted them.
 */
#pragma once

#include "lib/client/client.h"

/* A job that had completed then leaves the queue. After a failure `client` is of no more use. */
int retrieve(struct client *client, const struct classad *job, struct error *error);
