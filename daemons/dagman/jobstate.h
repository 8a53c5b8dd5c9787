/* jobstate.h - the file that JOBSTATE_LOG names: a line for each step of each node.
 *
 * Every function but the first accepts NULL, and then does nothing. */
#pragma once

#include "lib/dag/dag.h"
#include "lib/job/job_id.h"

struct jobstate;

struct jobstate *jobstate_open(const struct dag *dag, struct error *error);

/* A line about DAGMan itself. */
void jobstate_announce(struct jobstate *log, const char *format, ...) PRINTF_LIKE(2, 3);

/* In recovery, the time of the event at hand: lines that the file has already are left out. At
 * other times, 0. */
void jobstate_set_event_time(struct jobstate *log, int64_t time_s);

void jobstate_add(struct jobstate *log, uint32_t node, const char *step, struct job_id job);
void jobstate_add_result(struct jobstate *log, uint32_t node, int32_t value);
/* The node's further lines get a new sequence number. */
void jobstate_begin_attempt(struct jobstate *log, uint32_t node);
