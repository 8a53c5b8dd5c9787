/* drain.h - emptying the machine, at condor_drain's request.
 *
 * The claims that it finds are evicted. Those made meanwhile, under a START of the drain's own, are
 * backfill: they are evicted when the last of the others has gone. */
#pragma once

#include "daemons/startd/policy.h"
#include "lib/daemon/channel.h"
#include "lib/wire/power.h"

struct startd;

enum drain_sequel {
    SEQUEL_STAY,
    SEQUEL_RESUME,
    SEQUEL_RECONFIG,
    SEQUEL_RESTART,
    SEQUEL_COUNT,
};

/* A zeroed one is that of a machine which has never been drained. */
struct drain {
    enum drain_phase phase;
    enum haste haste;
    enum drain_sequel sequel;
    struct classad *attributes; /* for every slot's ad */
    char *explanation;          /* for evicted jobs */
    size_t awaited_claims;      /* those that it found, and that are still there */
    int64_t spared_until_ms;    /* when the longest retirement among those ends */
    int64_t request_count;
    bool is_final; /* the master waits for the startd to exit */
};

/* Their context is the startd. */
command_fn handle_drain;
command_fn handle_cancel_drain;

/* Takes no more jobs, and exits once the machine is empty. This cannot be cancelled. */
void drain_before_exit(enum manner manner, void *context);

/* How soon the drain wants a claimed slot back. */
enum haste drain_haste_for(const struct drain *drain, bool is_backfill);

void drain_note_claim_ended(struct startd *startd, bool was_backfill);
