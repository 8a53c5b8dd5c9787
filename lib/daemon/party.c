#include "lib/daemon/party.h"

#include "lib/base/memory.h"
#include "lib/daemon/metrics.h"

enum {
    SHARE_US = 2000,
    /* A step cannot be cut short. After one this long, the others have the loop for as long. */
    LONG_STEP_US = 200 * 1000,
    HELD_LIMIT_BYTES = 256 * 1024 * 1024,
};

struct party {
    TAILQ_HEAD(, member) waiting;
    struct timer *round;
    int64_t spent_us;
    size_t held_bytes;
};

static void stop_waiting(struct member *member)
{
    TAILQ_REMOVE(&member->party->waiting, member, line);
    member->is_waiting = false;
}

static void begin_round(void *context)
{
    struct party *party = context;

    party->spent_us = 0;
    while (party->spent_us < SHARE_US && !TAILQ_EMPTY(&party->waiting)) {
        struct member *member = TAILQ_FIRST(&party->waiting);

        stop_waiting(member);
        member->take_turn(member->context);
    }
}

struct party *party_new(void)
{
    struct party *party = NEW(struct party);

    TAILQ_INIT(&party->waiting);
    party->round = timer_new(begin_round, party);
    return party;
}

void party_join(struct member *member, struct party *party)
{
    if (member->is_waiting) {
        stop_waiting(member);
    }
    (void)party_may_hold(member, 0);
    member->party = party;
}

bool party_may_work(struct member *member)
{
    struct party *party = member->party;

    if (party != NULL && party->spent_us >= SHARE_US && !member->is_waiting) {
        TAILQ_INSERT_TAIL(&party->waiting, member, line);
        member->is_waiting = true;
    }
    return !member->is_waiting;
}

void party_charge(struct party *party, int64_t began_us)
{
    if (party != NULL && (party->spent_us += metrics_clock_us() - began_us) >= SHARE_US) {
        timer_within(party->round, party->spent_us >= LONG_STEP_US ? party->spent_us / 1000 : 0);
    }
}

bool party_may_hold(struct member *member, size_t bytes)
{
    const size_t before = member->held_bytes;

    if (member->party == NULL) {
        return true;
    }
    member->party->held_bytes += bytes - before;
    member->held_bytes = bytes;
    return bytes <= before || member->party->held_bytes <= HELD_LIMIT_BYTES;
}
