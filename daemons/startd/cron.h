/* cron.h - STARTD_CRON_*: the site's programs whose output goes into the slots' ads. */
#pragma once

#include "daemons/startd/slots.h"

struct cron;

/* Calls `changed` after the ads have. It lasts as long as the process. */
struct cron *cron_new(struct slots *slots, loop_fn *changed, void *context);

/* Fails if a job of STARTD_CRON_JOBLIST is not described well. */
int cron_check_config(struct config *config, struct error *error);

/* For a configuration that passed that check. New and changed jobs run at once. A job that is no
 * longer listed is killed, and its attributes are taken away. */
void cron_configure(struct cron *cron);
