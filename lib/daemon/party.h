/* party.h - what all the connections of one user share: turns of the loop, and memory for input.
 *
 * A user with two thousand requests under way thus gets no more of a daemon than a user with one.
 */
#pragma once

#include <stddef.h>
#include <sys/queue.h>

#include "lib/daemon/loop.h"

struct party;

/* One connection's place. Set the first two fields, and zero the rest. With no party, it is never
 * kept waiting or refused. */
struct member {
    loop_fn *take_turn;
    void *context;
    struct party *party;
    size_t held_bytes;
    bool is_waiting;
    TAILQ_ENTRY(member) line;
};

/* A party lasts as long as the process. */
struct party *party_new(void);

/* Leaves any other party. `party` may be NULL. */
void party_join(struct member *member, struct party *party);

/* False if the party has had its share of this turn of the loop. `take_turn` is then called on a
 * later one, after those of its members that have waited longer. */
bool party_may_work(struct member *member);

/* Counts the time since then, by metrics_clock_us, against the share. `party` may be NULL. */
void party_charge(struct party *party, int64_t began_us);

/* Notes how much input the member holds. False if that is more than before, and too much in all. */
bool party_may_hold(struct member *member, size_t bytes);
