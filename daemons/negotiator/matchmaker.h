/* matchmaker.h - who gets which slot: a pure core, with no sockets and no clock.
 *
 * A match holds its share of the slot until the startd's ad shows it, and counts against its demand
 * until the schedd's report does. So passes can follow each other at any speed without giving a
 * resource out twice or a job two slots.
 *
 * A demand that has been tried on every slot is tried next only on those that changed since. */
#pragma once

#include <sys/queue.h>

#include "lib/job/custom_resources.h"
#include "lib/job/resources.h"

struct matchmaker;
struct slot;
struct demand;

/* The jobs of one autocluster that wait. */
struct demand_report {
    int64_t idle;
    int64_t priority; /* of its leading job: among one user's demands, the higher goes first */
    int64_t cluster;  /* and then the older */
};

struct match {
    const struct classad *slot_ad; /* these three are valid only while the match is being told */
    const struct classad *job_ad;
    void *demand_data;
    char *slot_name;

    /* The rest is private. */
    struct slot *slot;     /* NULL once released */
    struct demand *demand; /* NULL once released */
    struct resources share;
    struct custom_shares customs;

    uint64_t slot_version;
    TAILQ_ENTRY(match) on_slot;
    TAILQ_ENTRY(match) on_demand;
};

/* What one pass found and did. */
struct cycle {
    int64_t idle_jobs; /* 0 if nothing waited, and the pass was no cycle */
    int64_t submitters;
    int64_t total_slots;
    int64_t matches;
    int64_t rejections; /* demands that were left waiting */
};

/* The ranks, which may be NULL, are evaluated in the slot: before the job's Rank, and after it.
 * Without the first, the slot's own Rank stands in. */
struct matchmaker *matchmaker_new(const struct expr *pre_rank, const struct expr *post_rank);
void matchmaker_set_ranks(struct matchmaker *matchmaker, const struct expr *pre_rank,
                          const struct expr *post_rank);
/* All its slots, demands and matches have to be gone. */
void matchmaker_free(struct matchmaker *matchmaker);

/* Keeps a reference to the ad. Call slot_changed after each change to that. */
struct slot *slot_new(struct matchmaker *matchmaker, struct classad *ad);
/* True if the slot has something to give. */
bool slot_changed(struct slot *slot);
void slot_free(struct slot *slot);

/* Keeps a reference to the ad, which has all that matching reads of the jobs. */
struct demand *demand_new(struct matchmaker *matchmaker, const char *user, struct classad *job_ad,
                          void *data);
/* True if more is wanted than before. */
bool demand_update(struct demand *demand, struct demand_report report);
void demand_free(struct demand *demand);

/* Takes ownership of `match`. */
typedef void match_fn(struct match *match, void *context);

/* Places every job that fits. The user with the fewest cores in use gets each next slot. */
struct cycle matchmaker_pass(struct matchmaker *matchmaker, match_fn *matched, void *context);

/* Has the next pass try everything again, for expressions that read the clock. */
void matchmaker_forget_verdicts(struct matchmaker *matchmaker);

/* The startd has answered. */
void match_release_slot(struct match *match);
/* True while the match holds a slot whose ad has changed since, which may explain a refusal. */
bool match_is_stale(const struct match *match);
/* Keeps the demand off the slot until verdicts are forgotten. Returns the demand's data, or NULL if
 * it is released. */
void *match_refuse(struct match *match);
/* The schedd's reports now allow for the match, or it has come to nothing. */
void match_release_demand(struct match *match);
bool match_is_released(const struct match *match);
void match_free(struct match *match);
