/* policy.h - the owner's policy for one slot: a pure state machine, with no sockets and no clock.
 *
 *     Owner <-> Unclaimed <-> Drained      with no claim, by IS_OWNER and by draining
 *     Claimed: Idle <-> Busy <-> Suspended, and from either to Retiring <-> Suspended
 *     Preempting: Vacating -> Killing      until the claim has ended
 *
 * A step makes at most one change, since the expressions read State and Activity from the slot's
 * ad: the caller shows the change there, carries out the order, and steps again if told to. */
#pragma once

#include "lib/classad/classad.h"

enum state {
    STATE_OWNER,
    STATE_UNCLAIMED,
    STATE_CLAIMED,
    STATE_PREEMPTING,
    STATE_DRAINED,
    STATE_COUNT,
};

enum activity {
    ACTIVITY_IDLE,
    ACTIVITY_BUSY,
    ACTIVITY_SUSPENDED,
    ACTIVITY_RETIRING,
    ACTIVITY_VACATING,
    ACTIVITY_KILLING,
    ACTIVITY_COUNT,
};

extern const char *const state_names[STATE_COUNT];
extern const char *const activity_names[ACTIVITY_COUNT];

/* The expressions that are not in the slot's ad, as Start and the two times are. */
enum rule {
    RULE_IS_OWNER,
    RULE_WANT_SUSPEND,
    RULE_SUSPEND,
    RULE_CONTINUE,
    RULE_PREEMPT,
    RULE_WANT_VACATE,
    RULE_KILL,
    RULE_WANT_HOLD,
    RULE_WANT_HOLD_REASON,
    RULE_WANT_HOLD_SUBCODE,
    RULE_COUNT,
};

extern const char *const rule_knobs[RULE_COUNT];

/* One that is NULL never holds. */
struct rules {
    struct expr *of[RULE_COUNT];
};

void rules_release(struct rules *rules);

/* How soon an administrator, a drain or a shutdown wants the slot back. */
enum haste {
    HASTE_NONE,
    HASTE_GRACEFUL, /* after the job's retirement time */
    HASTE_QUICK,    /* after its vacate time */
    HASTE_FAST,
};

enum drain_phase {
    DRAIN_NONE,
    DRAIN_UNDER_WAY,
    DRAIN_DONE,
};

/* All that a step looks at. */
struct situation {
    const struct rules *rules;
    const struct classad *slot;
    const struct classad *job; /* NULL if none runs */
    bool is_claimed;
    bool is_suspended_by_user;
    enum haste haste;
    int64_t spared_until_ms; /* a graceful eviction lets the job run at least so long */
    enum drain_phase drain;
    int64_t killing_timeout_ms;
    int64_t now_ms;
};

/* A new slot's is zeroed, and may be in the state Unclaimed. */
struct standing {
    enum state state;
    enum activity activity;
    bool is_suspended;  /* by this policy */
    bool is_unwelcome;  /* PREEMPT has held for this job, which is for good */
    bool is_closed;     /* the claim has been told to take no further job */
    int64_t ran_ms;     /* by this job up to the last step, suspensions aside */
    int64_t stepped_ms; /* the time of that step */
    int64_t ends_ms;    /* when Vacating or Killing has lasted too long */
};

enum order {
    ORDER_NONE,
    ORDER_SUSPEND,
    ORDER_CONTINUE,
    ORDER_CLOSE, /* the claim takes no further job */
    ORDER_VACATE,
    ORDER_KILL,
    ORDER_KILL_STARTER,
};

struct decision {
    enum order order;
    bool holds_job;   /* with ORDER_VACATE or ORDER_KILL */
    bool steps_again; /* at once */
    int64_t wake_ms;  /* when the time alone calls for a step; 0 for never */
};

struct decision policy_step(struct standing *standing, const struct situation *situation);

/* Brings `ran_ms` up to date, as every step also does. */
void policy_count_time(struct standing *standing, int64_t now_ms);

/* How much longer the running job is promised, as of the last step. */
int64_t policy_retirement_left_ms(const struct standing *standing,
                                  const struct situation *situation);
/* How long it would have to exit, if it were told to now. */
int64_t policy_vacate_ms(const struct standing *standing, const struct situation *situation);
