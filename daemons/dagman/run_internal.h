/* run_internal.h - what the three files behind run.h share: run.c moves nodes along, run_jobs.c
 * follows their jobs, and run_agenda.c decides whose turn it is. */
#pragma once

#include "daemons/dagman/run.h"

struct category_room {
    int64_t submitted;
    struct heap parked; /* nodes whose turn came while it was full */
};

/* run.c */

/* Also takes the node out of its queue. */
void run_set_state(struct run *run, uint32_t node, enum node_state state);
struct attempt *run_attempt(struct run *run, uint32_t node);
/* Brings a node that has not had its turn to SUBMITTED. False if it is past that. */
bool run_catch_up(struct run *run, uint32_t node);
/* The attempt's jobs have ended with that value, or were never submitted. */
void run_conclude_jobs(struct run *run, uint32_t node, int32_t value);

/* run_jobs.c */

void run_remove_all(struct run *run, const char *reason);

/* run_agenda.c */

enum arrival {
    ARRIVE_LAST,
    ARRIVE_FIRST,
};

/* Queues the node for what its state calls for. */
void agenda_add(struct run *run, uint32_t node, enum arrival arrival);
/* The same, once that time has come. */
void agenda_add_at(struct run *run, uint32_t node, int64_t due_ms);
void agenda_remove(struct run *run, uint32_t node);
void agenda_add_hold_script(struct run *run, uint32_t node, int64_t due_ms);
void agenda_drop_hold_scripts(struct run *run);
/* A node of the category has left the queue of jobs. */
void agenda_make_room(struct run *run, const struct dag_category *category);
