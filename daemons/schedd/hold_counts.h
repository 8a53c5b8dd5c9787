/* hold_counts.h - NumHoldsByReason, which counts a job's holds under HTCondor's names for them. */
#pragma once

#include "lib/classad/classad.h"

/* Counts the hold that the job's HoldReasonCode tells. */
void hold_counts_add(struct classad *job);
