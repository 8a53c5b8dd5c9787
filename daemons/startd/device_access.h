/* device_access.h - how a job finds the devices that are its own, and is kept from the others. */
#pragma once

#include "daemons/startd/inventory.h"

/* Adds NAME=value words, in the syntax of a job's Environment: _CONDOR_AssignedX, and those that
 * ENVIRONMENT_FOR_AssignedX asks for. */
void device_add_environment(struct config *config, const struct stock *stock,
                            const struct units *own, struct buffer *words);

/* Adds, between commas, the DeviceFiles that only other devices of the stock have. */
void device_add_denied(struct config *config, const struct stock *stock, const struct units *own,
                       struct buffer *paths);
