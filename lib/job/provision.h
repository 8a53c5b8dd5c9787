/* provision.h - what a job's ad and its log say of the slot that it was given. */
#pragma once

#include "lib/classad/classad.h"

/* Sets XProvisioned for each resource, AssignedX for devices and cores, and RemoteSlotID. What an
 * earlier run had and this one lacks is removed. */
void provision_record(const struct classad *slot, struct classad *job);

/* Adds the table of resources to an event's details: X, RequestX, XUsage and AssignedX. */
void provision_describe(const struct classad *job, struct classad *event);
