/* courier.h - sends a job's credentials to its starter, and sends again each one that changes.
 *
 * The files are read as the job's owner, and are only those that the committed job names. */
#pragma once

#include "daemons/shadow/desk.h"

struct courier;

struct courier *courier_new(struct desk *desk);

/* For the notice `want-credentials`. It goes on until the epoch is over. */
void courier_start(struct courier *courier);
