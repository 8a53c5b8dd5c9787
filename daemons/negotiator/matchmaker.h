/* matchmaker.h - who gets which slot: a pure core, with no sockets and no clock. Ads, claims and
 * the time go in; matches, recalls, evictions, reservations and reasons come out.
 *
 * A claim is charged from the moment it is matched until it is freed. It also holds its part of the
 * slot until the startd's ad shows that, and counts against its demand until the schedd's report
 * does. So passes can follow each other at any speed without giving a resource out twice, a job two
 * slots, or anyone more than a quota or a limit. */
#pragma once

#include "daemons/negotiator/shares.h"
#include "lib/job/resources.h"
#include "lib/match/reason.h"

#define NEVER_MS INT64_MAX

struct matchmaker;
struct slot;
struct demand;
struct claim;

/* `rules` have to last until they are replaced. */
struct matchmaker *matchmaker_new(const struct rulebook *rules);
void matchmaker_set_rules(struct matchmaker *matchmaker, const struct rulebook *rules);
/* All its slots, demands and claims have to be gone. */
void matchmaker_free(struct matchmaker *matchmaker);

/* All that follows happens at that time, on a clock that never steps. */
void matchmaker_set_time(struct matchmaker *matchmaker, int64_t now_ms);
/* While there may be claims that it has not been told of, nothing starts that has a ceiling, a
 * quota or a limit to keep. */
void matchmaker_set_doubt(struct matchmaker *matchmaker, bool is_in_doubt);
/* Has the next pass try everything again, for expressions that read the clock. */
void matchmaker_forget_verdicts(struct matchmaker *matchmaker);
/* Takes in the changes to slots, so that they do not pile up for the next job's pass. */
void matchmaker_catch_up(struct matchmaker *matchmaker);

struct shares *matchmaker_shares(struct matchmaker *matchmaker);

/* Keeps a reference to the ad, whose Name no other has. Call slot_changed after each change. */
struct slot *slot_new(struct matchmaker *matchmaker, struct classad *ad);
/* True if the slot has something to give. */
bool slot_changed(struct slot *slot);
void slot_free(struct slot *slot);

/* The jobs of one autocluster that wait. */
struct demand_report {
    int64_t idle;
    int64_t priority; /* of its leading job: among one submitter's demands, the higher goes first */
    int64_t submitted_s; /* and then the older */
    int64_t cluster;
    int64_t proc;
};

/* Keeps a reference to the ad, which has all that matching reads of the jobs. */
struct demand *demand_new(struct matchmaker *matchmaker, struct classad *job_ad, void *data);
/* True if more is wanted than before. */
bool demand_update(struct demand *demand, struct demand_report report);
void demand_free(struct demand *demand);

/* The cores that a submitter's waiting jobs ask for. */
double submitter_requested(const struct submitter *submitter);

/* One that was matched before this matchmaker knew of it. The ad is that of its slot, with
 * Submitter and ConcurrencyLimits. It is also charged for the last `unseen_s`. */
struct claim *claim_restore(struct matchmaker *matchmaker, const struct classad *ad,
                            double unseen_s, void *data);
/* The startd has answered. */
void claim_release_slot(struct claim *claim);
/* The schedd's reports now allow for the claim. */
void claim_release_demand(struct claim *claim);
/* True while it holds a slot whose ad has changed since the match, which may explain a refusal. */
bool claim_is_stale(const struct claim *claim);
/* Keeps its demand off its slot until verdicts are forgotten. Returns the demand's data, or NULL if
 * that is released. */
void *claim_refuse(struct claim *claim);
/* It has a job in the slot of that name, since that time and for at most so long. */
void claim_note_run(struct claim *claim, const char *slot_name, int64_t began_ms, int64_t limit_ms);
/* Its schedd has forgotten whether it was recalled, so the next review says that again. */
void claim_forget_recall(struct claim *claim);
const char *claim_slot_name(const struct claim *claim);
const struct submitter *claim_submitter(const struct claim *claim);
void claim_free(struct claim *claim);

struct match {
    struct claim *claim;
    const struct classad *slot_ad;
    const struct classad *job_ad;
    void *demand_data;
    bool is_recalled; /* from the start: it is for one job */
};

struct eviction {
    const struct classad *slot_ad; /* the claim's own slot */
    const char *submitter;         /* for whom; NULL if it is called off */
    double rank;                   /* of their job on that machine */
    bool is_by_rank;
};

struct booking {
    const struct classad *slot_ad;
    struct resources amounts;
    int64_t gpus;
    int64_t made_ms;
    int64_t start_by_ms; /* NEVER_MS unless the jobs in its way have enforced run times */
    bool evicts;
};

/* Why a demand waits. Its first jobs hold the bookings, and the reason is that of the rest. */
struct verdict {
    enum wait_reason reason;
    const char *detail; /* may be NULL */
    const char *submitter;
    ARRAY(struct booking) bookings;
};

/* What a pass tells, and only when it is news. None of these may call back into the core. */
struct listener {
    void *context;
    /* The claim is now the listener's to free. Returns the data by which it is to be known. */
    void *(*matched)(const struct match *match, void *context);
    /* The claim is to be given back when its job ends, or no longer is. */
    void (*recalled)(void *claim_data, bool is_recalled, void *context);
    void (*evicted)(void *claim_data, const struct eviction *eviction, void *context);
    void (*explained)(void *demand_data, const struct verdict *verdict, void *context);
    int64_t most_matches; /* that it takes from one pass, more or less; 0 for any number */
};

/* What one pass found and did. */
struct cycle {
    int64_t idle_jobs; /* 0 if nothing waited, and the pass was no cycle */
    int64_t submitters;
    int64_t total_slots;
    int64_t matches;
    int64_t rejections; /* demands that were left waiting */
    bool is_cut_short;  /* by `most_matches`, so that another pass is due */
};

enum pass_kind {
    PASS_QUICK,  /* places every job that fits, in a time that follows what has changed */
    PASS_REVIEW, /* also looks at every claim, and at all that is left waiting */
};

struct cycle matchmaker_pass(struct matchmaker *matchmaker, enum pass_kind kind,
                             const struct listener *listener);
