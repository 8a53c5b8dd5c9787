/* shares.h - who has how much of the pool, how much they may have, and who is next. Pure.
 *
 * Submitters are the leaves of a tree of groups, and each node counts the weight of all that is
 * charged beneath it. Of two siblings, the one whose `taken * stride` is less goes first. A
 * concurrency limit is a node outside the tree. */
#pragma once

#include <sys/queue.h>

#include "daemons/negotiator/rulebook.h"
#include "lib/base/heap.h"

#define BEST_PRIORITY 0.5
/* Sums of weights that differ by less are the same. */
#define WEIGHT_EPSILON 1e-6

struct demand;

enum share_kind {
    SHARE_SUBMITTER,
    SHARE_GROUP,
    SHARE_LIMIT,
};

struct share {
    enum share_kind kind;
    char *name;
    struct share *parent;
    int depth;
    double taken;    /* by claims, matches under way and reservations */
    double capacity; /* a ceiling, a quota with no surplus, or a limit; else INFINITY */
    double stride;
    /* The weight of reservations, smoothed as priorities are. It was taken and not had, and so is
     * made up for. */
    double refund;
    double arrears; /* more weight that it is to have, or less, for what it lately had */
    double use;     /* weight times seconds, since arrears were settled */
    double claim;   /* what it adds to its parent's `hungry_claim` */

    /* Sums over the children that want more, whose quotient is the standing that they would all
     * have if they shared what they have fairly. */
    double hungry_taken;
    double hungry_claim;
    double hungry_use;

    /* The first in line of those whom the capacity holds back, and how much they need. */
    struct demand *suitor;
    double courted;
};

struct quota_group {
    struct share share;
    struct share members; /* its own submitters, as one sibling of its subgroups */
    const struct group_rule *rule;
    struct quota_group *parent; /* NULL for the pool as a whole */
    ARRAY(struct quota_group *) subgroups;
    double quota;
    double own_quota; /* what its subgroups leave of that */
};

/* Amounts that are in use, or their integrals over seconds. */
struct usage {
    double slots;
    double weight;
    double cpus;
    double gpus;
};

/* What outlasts a restart. */
struct record {
    double priority; /* the real one: weight in use, smoothed */
    double factor;   /* 0 for the one that the rules give */
    double floor;
    double ceiling; /* negative for none */
    struct usage total;
    int64_t began_s; /* these two are wall times, which the ledger keeps */
    int64_t last_used_s;
};

/* Jobs that wait with no match. */
struct backlog {
    int64_t jobs;
    int64_t demands;
    double cpus; /* of those that may lack only room; a whole number */
};

struct submitter {
    struct share share;
    struct shares *all;
    struct quota_group *group;
    struct record record;
    double usual_factor;
    bool has_record; /* without one, it is freed with its last reference */
    int64_t advanced_ms;

    struct usage in_use;
    double appetite;              /* the cores that its jobs which lack only room ask for */
    bool is_modest;               /* even with those it would be below its share */
    double reserved;              /* the weight of its reservations that evict nobody */
    double leaving;               /* the weight of its claims that are being evicted */
    struct usage unbooked;        /* the part of `record.total` that the ledger has yet to take */
    int64_t reused_ms;            /* when one of its claims last began a further job */
    int64_t typical_run_ms;       /* of its latest jobs; 0 until one has ended */
    TAILQ_HEAD(, demand) demands; /* those with the most slots still to try first */
    struct backlog backlog;       /* the sum of theirs */
    struct heap line;             /* of those that have a job left, and may lack only room */

    size_t references;
    TAILQ_ENTRY(submitter) among_active;
};

struct shares {
    const struct rulebook *rules;
    int64_t now_ms;
    int64_t settled_ms;
    double pool_weight;
    size_t hungry_count; /* of the submitters that have an appetite */
    struct quota_group *pool;
    struct map groups; /* by name, a parent before its subgroups; the pool is not among them */
    struct map submitters;
    TAILQ_HEAD(, submitter) active; /* those that have references */
    struct map limits;              /* those that are charged */
};

/* shares.c */

/* `rules` have to last until the next call. The first is for zeroed shares. */
void shares_configure(struct shares *shares, const struct rulebook *rules);
/* Nothing may be charged any more. */
void shares_release(struct shares *shares);

void shares_set_pool_weight(struct shares *shares, double weight);
/* Brings the priorities of the active submitters, and the sums over them, up to `now_ms`. */
void shares_advance(struct shares *shares);
/* Takes that demand, or with NULL every one, out of every share's line. */
void shares_forget_suitor(struct shares *shares, const struct demand *demand);

/* True if `a` is served before `b`, were each to have so much more than now. */
bool submitter_precedes(const struct submitter *a, double a_more, const struct submitter *b,
                        double b_more);

/* The part of its share that it would have with so much more. Unlike the order of service, this
 * tells of one who has too little in a group that has enough. */
double submitter_fullness(const struct submitter *submitter, double more);
/* True if that is short of the whole. */
bool submitter_is_owed(const struct submitter *submitter, double more);
/* True if it has just its share, while others want theirs. */
bool submitter_is_level(const struct submitter *submitter);
/* True if `a` is owed, and has a smaller part of its share than `b`. */
bool submitter_is_owed_more(const struct submitter *a, const struct submitter *b);

/* arrears.c */

/* For the time since the last call. Every active submitter has to be up to date. */
void shares_settle_arrears(struct shares *shares);

/* submitter.c */

/* Finds or adds it. */
struct submitter *submitter_ref(struct shares *shares, const char *name);
void submitter_unref(struct submitter *submitter);

/* Finds its place in the tree, which has to be a new one or have nothing of it. */
void submitter_join_group(struct submitter *submitter);
/* Brings its record up to `now_ms`. Call it before a change to the record, and after. */
void submitter_advance(struct submitter *submitter);
/* Adds `amounts`, times `sign`, to what it has in use from now on. */
void submitter_use(struct submitter *submitter, struct usage amounts, int sign);
/* For what it had in use during so many seconds just past, unknown to us. */
void submitter_use_belatedly(struct submitter *submitter, struct usage amounts, double seconds);

struct record record_new(void);
/* The part of a priority that is left after so long. */
double priority_decay(const struct rulebook *rules, double seconds);
double submitter_factor(const struct submitter *submitter);
void usage_add(struct usage *usage, struct usage more, double times);

/* charge.c */

struct portion {
    struct share *share; /* and each of its parents */
    double amount;
};

/* What one job counts against: first its submitter, then its limits. A zeroed one is empty. */
struct charge {
    struct submitter *submitter;
    double weight;
    char *limits;
    ARRAY(struct portion) portions;
};

#define AUTO_CHARGE __attribute__((cleanup(charge_release))) struct charge

struct charge charge_new(struct submitter *submitter, double weight, const char *limits);
/* Adds it, times `sign`, to what is taken. */
void charge_apply(const struct charge *charge, int sign);
void charge_release(struct charge *charge);

/* Gives the charged limits their capacities anew. */
void limits_configure(struct shares *shares);
