/* machine_attrs.h - what a job remembers of the slots that it has run in. Pure.
 *
 * MachineAttrX0 is the slot's X, from a run's start on. When a run ends and the job is to run
 * again, each number is copied to the next, as in HTCondor: Requirements that read MachineAttrX1
 * then hold for the whole of the next run. */
#pragma once

#include "lib/classad/classad.h"

/* Fails if the job asks for more than may be kept. */
int machine_attrs_check(const struct classad *job, struct error *error);

void machine_attrs_record(struct classad *job, const struct classad *slot, const char *site_names,
                          int64_t site_length);
void machine_attrs_shift(struct classad *job);
