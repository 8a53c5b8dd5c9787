/* regrowth.h - a larger request for a job that has outgrown its slot. Part of life.c's machine. */
#pragma once

#include "lib/classad/classad.h"

/* `failure` has a run's HoldReasonCode and HoldReasonSubCode, and the pool's LargestMemory if that
 * is known. If the job is to run again, this raises its request, and returns words for its log that
 * the caller frees. Otherwise NULL. */
char *regrowth_raise_request(struct classad *job, const struct classad *failure);
