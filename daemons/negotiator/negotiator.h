/* negotiator.h - the daemon around the matchmaker, and its parts. */
#pragma once

#include "daemons/negotiator/matchmaker.h"
#include "lib/classad/references.h"
#include "lib/daemon/ad_table.h"
#include "lib/daemon/daemon.h"

enum {
    REMEMBERED_CYCLES = 3
};

struct past_cycle {
    struct cycle cycle;
    int64_t start_ms;
    int64_t end_ms;
    int64_t schedd_count;
};

/* A schedd that has introduced itself. */
struct schedd {
    struct channel *channel;
    char *name;
    char *address;
    struct map demands; /* of struct autocluster, by the schedd's id for it */
    TAILQ_ENTRY(schedd) all;
};

struct autocluster {
    struct schedd *schedd;
    char *id;
    char *user;
    struct demand *demand;
};

struct negotiator {
    struct daemon daemon;
    struct matchmaker *matchmaker;
    struct timer *pass;
    struct timer *interval;
    bool is_cycle_forced;
    struct past_cycle cycles[REMEMBERED_CYCLES]; /* the latest first */

    struct ad_table slots;
    struct references read_by_machines; /* its `target` only grows */
    struct classad *profile;            /* what schedds were last told about the slots */
    struct timer *profile_check;

    TAILQ_HEAD(, schedd) schedds;
    int64_t schedd_count;

    struct map issued; /* of the matches under way, by claim id, the oldest first */
    struct map outbox; /* of struct buffer, by startd, during a pass */
    struct timer *expiry;
};

/* mirror.c: the slots, as the collector tells them. */
loop_fn mirror_subscribe;
void mirror_clear(const struct error *why, void *context);
command_fn handle_slot_change;
/* Tells every schedd if the profile has changed. */
loop_fn mirror_check_profile;

/* schedds.c: demand, as the schedds report it. */
command_fn handle_schedd_here;
command_fn handle_demand;
void schedd_left(struct channel *channel, const struct error *why, void *context);

/* issue.c: matches on their way to the startds. */
match_fn issue_match;
void issue_flush(struct negotiator *negotiator);
loop_fn issue_expire;
command_fn handle_matches_taken;
command_fn handle_matches_settled;
