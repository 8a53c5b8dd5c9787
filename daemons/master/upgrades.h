/* upgrades.h - notices that programs have been replaced, and has them restarted. */
#pragma once

#include "daemons/master/ward.h"

/* A number that changes whenever one of the daemon's programs does; 0 while one is missing. */
uint64_t upgrades_stamp(enum service service);

/* Restarts a daemon or, for SERVICE_MASTER, all of them with the master. */
typedef int upgrade_fn(enum service service, enum manner manner, void *context,
                       struct error *error);

/* It goes on as long as the process, and follows the configuration. */
void upgrades_watch(struct household *household, upgrade_fn *restart, void *context);
