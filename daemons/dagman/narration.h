/* narration.h - the story of the nodes, in .dagman.out and in the job state log. Pegasus follows a
 * run by these lines, so they keep HTCondor's wording. */
#pragma once

#include "daemons/dagman/dagman.h"
#include "lib/eventlog/parse.h"

/* Before the run hears of it. `value` is for an event that tells of an end. */
void narrate_event(struct dagman *dagman, uint32_t node, const struct event *event,
                   const struct classad *details, int32_t value);
void narrate_script_start(struct dagman *dagman, uint32_t node, enum dag_script_kind kind);
void narrate_script_end(struct dagman *dagman, uint32_t node, enum dag_script_kind kind,
                        int32_t value);
void narrate_note(struct dagman *dagman, enum run_note note, uint32_t node);

/* Says why the node's submit or script could not be made, and keeps that for the end. */
void narrate_obstacle(struct dagman *dagman, uint32_t node, const struct error *error);

/* Why a failed node failed. The caller frees it. */
NEVER_NULL char *describe_failure(const struct dagman *dagman, uint32_t node);

/* -1.-1 if the attempt has had no job. */
struct job_id last_job_of(const struct attempt *attempt);
