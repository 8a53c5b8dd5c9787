/* negotiator.h - the daemon around the matchmaker, and its parts. */
#pragma once

#include "daemons/negotiator/matchmaker.h"
#include "daemons/negotiator/size.h"
#include "lib/classad/footprint.h"
#include "lib/classad/references.h"
#include "lib/daemon/ad_table.h"
#include "lib/daemon/batch.h"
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

/* A schedd that is connected, or may still hold claims. */
struct schedd {
    struct negotiator *negotiator;
    char *name;
    struct channel *channel; /* NULL while it is away */
    char *address;
    char *session;      /* names this connection in the tokens of its matches */
    struct map demands; /* of struct autocluster, by the schedd's id for it */
    struct map tenures; /* by the claim's id */
    struct batch recalls;
    struct batch reasons;

    int64_t lease_ms; /* the longest of its jobs' */
    bool is_lease_assumed;
    struct timer *absence;
    bool is_awaited; /* the ledger names it, and it has not reported since our start */
    int64_t seen_s;  /* and then: until when its claims have been charged */
    bool is_being_recorded;
    bool is_recorded; /* the ledger names it */
};

struct autocluster {
    struct schedd *schedd;
    char *id;
    struct demand *demand;
    ARRAY(struct classad *) reservation_ads;
};

/* A claim, from its match until its schedd gives it back. */
struct tenure {
    struct schedd *schedd;
    const char *id;
    struct claim *claim;
    int64_t began_s;
    int64_t expires_ms; /* while its startd or its schedd has yet to answer */
    bool has_verdict;   /* its startd has */
    bool is_held;       /* its schedd has */
    bool is_unlisted;   /* its schedd has come back, and has yet to name it */
};

struct negotiator {
    struct daemon daemon;
    struct rulebook *rules;
    struct matchmaker *matchmaker;
    struct ledger *ledger;
    bool is_stopping;

    struct timer *pass;
    struct timer *review;
    struct timer *interval;
    int64_t began_ms;
    int64_t next_pass_ms;   /* the earliest, unless more jobs wait */
    int64_t next_review_ms; /* the earliest */
    bool is_cycle_forced;
    struct past_cycle cycles[REMEMBERED_CYCLES]; /* the latest first */

    struct ad_table slots;
    TAILQ_HEAD(, sized) sized;          /* those that are not dynamic */
    struct references read_by_machines; /* its `target` only grows */
    struct name_set known_reads;        /* of those, the first that slots brought, for speed */
    struct classad *profile;            /* what schedds were last told about the slots */
    struct timer *profile_check;
    struct size largest; /* the most of each resource that any slot has */
    struct timer *recount;
    struct timer *catch_up;

    struct map schedds;   /* by name */
    struct map under_way; /* of struct tenure, by id, the oldest first */
    struct map outbox;    /* of struct buffer, by startd, during a pass */
    struct timer *expiry;
};

/* cycles.c: when passes run, and what is published about them. */
void cycles_begin(struct negotiator *negotiator);
/* The matchmaker, with its time set. */
struct matchmaker *matchmaker_now(const struct negotiator *negotiator);
/* Calls for a pass, after any change but new demand. */
void cycles_note_change(const struct negotiator *negotiator);
/* Forgets the verdicts, now and again each NEGOTIATOR_INTERVAL. */
loop_fn cycles_try_everything;
loop_fn cycles_publish;
command_fn handle_reschedule;

/* mirror.c: the slots, as the collector tells them. */
loop_fn mirror_subscribe;
void mirror_clear(const struct error *why, void *context);
command_fn handle_slot_change;
/* Tells every schedd if the profile has changed. */
loop_fn mirror_check_profile;
loop_fn mirror_recount;
loop_fn mirror_catch_up;

/* schedds.c: their coming and going, and their demand. */
void schedd_await(struct negotiator *negotiator, const char *name, int64_t lease_ms,
                  int64_t seen_s);
command_fn handle_schedd_here;
command_fn handle_demand;
command_fn handle_all_reported;
void schedd_left(struct channel *channel, const struct error *why, void *context);
/* NULL, with an error, unless the request is of a schedd that has introduced itself. */
struct schedd *schedd_of(const struct request *request, struct error *error);

/* tenures.c: matches on their way, and the claims that they become. */
void *tenure_issue(const struct match *match, void *context);
void tenure_free(struct tenure *tenure);
void tenures_flush(struct negotiator *negotiator);
loop_fn tenures_expire;
/* The matches under way to that slot, or with NULL to any, may have died with a daemon. Their jobs
 * can be matched again at once, but they stay charged in case they live. */
void tenures_doubt(struct negotiator *negotiator, const char *slot_name);
command_fn handle_matches_taken;
command_fn handle_claims;

/* orders.c: what else a review has to tell schedds, startds and the collector. */
void order_recall(void *claim_data, bool is_recalled, void *context);
void order_eviction(void *claim_data, const struct eviction *eviction, void *context);
void publish_verdict(void *demand_data, const struct verdict *verdict, void *context);
/* Withdraws the ads of all but its first `kept` reservations. */
void withdraw_reservations(struct autocluster *autocluster, size_t kept);

/* accounts.c: the answers to condor_userprio. */
command_fn handle_query_accounts;
command_fn handle_query_usage;
command_fn handle_edit_account;
