/* services.h - what a shadow does for a job while it runs: credentials, streams, files, chirp, and
 * the passing on of condor_tail's questions. A job that uses none of them costs nothing here. */
#pragma once

#include "lib/daemon/channel.h"
#include "lib/daemon/site.h"

struct services;

/* It lasts as long as the process. */
struct services *services_new(const struct site *site);

/* The commands of each channel, to be chained to its owner's. */
const struct channel_owner *services_for_starter(const struct services *services);
const struct channel_owner *services_for_schedd(const struct services *services);

void services_set_schedd(struct services *services, struct channel *schedd);
/* `starter` is NULL when there is none. */
void services_set_starter(struct services *services, struct channel *starter);
/* Keeps a reference to the ad of the run that the starter is about to be told of, and borrows
 * the slot's. */
void services_set_job(struct services *services, struct classad *job, struct classad *slot);
