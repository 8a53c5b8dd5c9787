/* lease.h - how long a starter may go on with its job, as a pure function of what it has heard.
 *
 * The schedd counts a lease from when it loses the starter, and then runs the job elsewhere. Word
 * from a shadow can be any time on its way, so the starter counts from when it said the thing that
 * the word answers. Its count then always ends first. Times are of the steady clock. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct lease {
    int64_t length_ms;
    int64_t start_ms;
    int64_t connected_ms; /* when the present connection was proved at this end */
    int64_t reported_ms;  /* when the last run's end was first told */
};

/* A heartbeat has come back, which says when it was sent. */
void lease_note_echo(struct lease *lease, int64_t sent_ms, int64_t now_ms);

/* Any order shows that the shadow has taken the connection. */
void lease_note_order(struct lease *lease);

/* For the order of a new run, with that run's length of lease. False if the order may be so old
 * that the run has been given up; nothing changes then. */
bool lease_begin_run(struct lease *lease, int64_t length_ms, int64_t now_ms);
