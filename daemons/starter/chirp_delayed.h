/* chirp_delayed.h - attributes that a job sets without waiting for its schedd.
 *
 * All of them are sent together: soon after a change, at the run's end, and to each new shadow. */
#pragma once

#include "daemons/starter/tether.h"

struct delayed;

struct delayed *delayed_new(struct tether *tether);

/* Answers a request of the kind CHIRP_DELAYED. */
void delayed_serve(struct delayed *delayed, const struct classad *job, const struct strings *words,
                   struct buffer *answer);

/* Sends them now if any has changed, or if there is any at all. */
void delayed_flush(struct delayed *delayed);
void delayed_repeat(struct delayed *delayed);

void delayed_forget(struct delayed *delayed);
