/* fleet.h - simulated execute hosts, and an access point that can fill them. */
#pragma once

#include <sys/queue.h>

#include "lib/base/array.h"
#include "lib/daemon/advertiser.h"
#include "lib/job/resources.h"

#define ACCESS_POINT_ADDRESS "<127.0.0.1:0?sock=simulated>"

/* Ads of a real pool, of which all others are variations. */
struct model {
    struct classad *startd;
    struct classad *slot;
    struct classad *dynamic; /* its differences from `slot` */
    struct classad *job;
};

struct fleet {
    struct config *config;
    struct signing_key *key;
    struct model model;
    unsigned short dice[3];

    ARRAY(struct machine *) machines;
    size_t wanted_count;        /* of those */
    TAILQ_HEAD(, claim) claims; /* the accepted ones, the oldest first */
    struct access_point *access_point;

    struct timer *report; /* of these */
    int64_t connected;
    int64_t accepted;
    int64_t explained;
    int64_t done;
};

struct claim {
    struct machine *machine;
    struct token *token; /* until it is accepted */
    char *id;
    struct classad *slot;
    size_t number;           /* its place on the machine */
    bool is_simulated;       /* it is the access point's, and not a real schedd's */
    struct starter *starter; /* of a real schedd's, once that has accepted */
    TAILQ_ENTRY(claim) all;
};

static inline size_t fleet_roll(struct fleet *fleet, size_t count)
{
    return (size_t)nrand48(fleet->dice) % count;
}

/* Adds one to one of the figures that are reported. */
static inline void fleet_count(struct fleet *fleet, int64_t *figure)
{
    ++*figure;
    timer_soon(fleet->report);
}

/* machine.c */

/* Starts one more machine, unless there are enough. Each starts the next when it has connected. */
void machine_start(struct fleet *fleet);
/* Changes one slot of any machine, as the readings of its sensors would. */
void machine_change_any(struct fleet *fleet);
/* Ends the oldest claim, if there is one. */
void machine_finish_job(struct fleet *fleet);

/* starter.c */

/* Takes ownership of the claim's token. */
struct starter *starter_new(struct token *token, const char *schedd_address);
void starter_free(struct starter *starter);

/* access_point.c */

struct access_point *access_point_new(struct fleet *fleet);
/* Queues so many `kinds` of job, `jobs` of each. Their requests for memory all differ, and are
 * spread over a range of at least that many. */
void access_point_submit(struct access_point *point, int64_t kinds, int64_t jobs,
                         int64_t least_memory_mib, int64_t range_mib);
/* False if it has no job for the claim. */
bool access_point_accept(struct access_point *point, const struct claim *claim);
void access_point_release(struct access_point *point, const struct claim *claim);
