/* market.h - the matchmaker's picture of slots, demand and claims, and the parts of a pass over
 * it. Private to the core. */
#pragma once

#include "daemons/negotiator/matchmaker.h"
#include "daemons/negotiator/size.h"
#include "lib/base/heap.h"
#include "lib/match/index.h"

#define NO_PLACE SIZE_MAX

TAILQ_HEAD(claims, claim);
TAILQ_HEAD(reservations, reservation);

/* It lasts while it has an ad or a claim. A dynamic one is there only for its ad to be found. */
struct slot {
    struct matchmaker *matchmaker;
    const char *name;
    struct classad *ad;    /* may be NULL */
    size_t place;          /* in both indexes; NO_PLACE without an ad, or for a dynamic slot */
    struct classad *offer; /* the ad, less what matches under way hold */
    struct classad *whole; /* the ad with no job on it */
    double weight;         /* of the whole */
    bool is_partitionable;
    bool is_unclaimed;

    struct claims claims; /* on it, or on its dynamic slots */
    struct resources held;
    size_t holder_count;        /* of the claims that hold part of it */
    size_t custom_holder_count; /* of those with custom resources */
    struct reservations reservations;
    struct demand *suitor; /* during a review: the first in line for it */

    uint64_t stamp;   /* grows at every change to any of this */
    uint64_t version; /* when it last had more to give, or its ad changed */
    uint64_t ad_version;
    TAILQ_ENTRY(slot) by_version;
};

struct demand {
    struct matchmaker *matchmaker;
    struct submitter *submitter;
    TAILQ_ENTRY(demand) of_submitter;
    struct classad *ad;
    void *data;
    struct demand_report report;
    int64_t led_since_ms; /* by the same job */
    int64_t run_limit_ms;
    bool has_limits;
    bool has_limits_by_slot;

    struct backlog backlog; /* as its submitter has counted it */
    bool is_in_line;
    size_t line_place;

    struct claims matches;
    int64_t match_count;
    struct reservations reservations;
    int64_t reservation_count;

    struct match_query *of_offers;
    struct match_query *of_wholes;
    uint64_t tried_version; /* no slot that has not changed since then will do */
    double lightest;        /* of those that a capacity alone has ruled out; else INFINITY */
    struct bitmap refusers;
    struct bitmap disappointments; /* slots that had room for its reservation, to no avail */
    uint64_t preemption_round;

    struct bitmap eligible;  /* at the last review: the slots that it could have, were they empty */
    struct size usual_size;  /* on one of those */
    uint64_t judged_version; /* of the slots' ads, at that review */
    bool is_past_cap;        /* it would have reserved, but for the cap */
    bool is_suitor;          /* of a share */
    enum wait_reason reason;
    char *detail;
    bool has_news;
};

struct claim {
    struct slot *slot;
    TAILQ_ENTRY(claim) on_slot;
    TAILQ_ENTRY(claim) all;
    void *data;
    struct size size;
    struct charge charge;

    bool holds_slot;
    uint64_t slot_version;
    struct demand *demand; /* NULL once released */
    TAILQ_ENTRY(claim) on_demand;

    char *own_slot; /* the name, once it has a job */
    int64_t run_began_ms;
    int64_t run_limit_ms;

    struct reservation *evicted_for;
    double rank_when_chosen;
    bool is_evicted_by_rank;
    bool is_leaving; /* it counts in its submitter's `leaving` */
    bool is_evicted; /* these two as the listener was last told */
    bool is_recalled;
};

/* Part of a slot, kept for a demand's next job, and charged as if that had it. */
struct reservation {
    struct slot *slot;
    struct demand *demand;
    TAILQ_ENTRY(reservation) on_slot;
    TAILQ_ENTRY(reservation) on_demand;
    TAILQ_ENTRY(reservation) all;
    struct size size;
    struct charge charge;
    double rank; /* the slot's, of the job */
    bool evicts;
    size_t victim_count;
    int64_t made_ms;
    int64_t backfill_end_ms; /* a job that ends by then cannot delay it */
    int64_t start_by_ms;
    int64_t ripe_since_ms; /* when it should have had its room; else NEVER_MS */
};

struct matchmaker {
    const struct rulebook *rules;
    struct shares shares;
    bool is_in_doubt;
    struct expr *has_not_failed; /* these three are ranks */
    struct expr *own_rank;
    struct expr *fullness;

    struct map slots;
    int64_t slot_count;
    double pool_weight;
    struct match_index *offers;
    struct match_index *wholes;
    TAILQ_HEAD(slots, slot) by_version; /* the listed ones, the latest change last */
    uint64_t version;
    uint64_t ad_version;  /* grows when a slot's ad changes, or may be read otherwise */
    struct bitmap listed; /* slots with something to give */
    struct bitmap
        recent; /* those of them that changed after `recent_since`, up to `recent_until` */
    uint64_t recent_since;
    uint64_t recent_until;
    struct bitmap vacant; /* those of them that have given nothing */
    struct bitmap set_aside;
    struct bitmap choosy; /* their Rank depends on the job */

    struct claims claims;
    bool has_marked_claims; /* some may be recalled or evicted */
    struct reservations reservations;
    size_t waiting_count; /* of the reservations that evict nobody */
    double waiting_weight;
    size_t next_weighed[2]; /* places, among the listed slots and among all */
    uint64_t preemption_round;
};

static inline int64_t time_of(const struct matchmaker *matchmaker)
{
    return matchmaker->shares.now_ms;
}

static inline struct slot *slot_at(const struct matchmaker *matchmaker, size_t place)
{
    return match_index_data(matchmaker->offers, place);
}

/* Its jobs that have neither a match nor a reservation. */
static inline int64_t demand_uncovered(const struct demand *demand)
{
    return demand->report.idle - demand->match_count - demand->reservation_count;
}

/* slot.c */

/* Finds or adds it. */
struct slot *slot_named(struct matchmaker *matchmaker, const char *name);
void slot_free_if_unused(struct slot *slot);
/* Shows in its offer what matches under way leave. */
void slot_update_offer(struct slot *slot);
/* The same, and has every demand try it again. */
void slot_relist(struct slot *slot);

/* demand.c */

/* Call it after a change to its report, its counts, its reason or its usual size. */
void demand_recount(struct demand *demand);
/* Sets `tried_version` and `lightest`. */
void demand_note_tried(struct demand *demand, uint64_t version, double lightest);
/* The order in which they are served. */
bool demand_precedes(const struct demand *a, const struct demand *b);
/* False if the last review found that more room would not help it. */
bool demand_may_lack_room(const struct demand *demand);
/* The slot's Rank of the jobs. */
double demand_rank_on(struct demand *demand, const struct slot *slot);
/* What a job of that size would be charged there. */
struct charge demand_charge(struct demand *demand, const struct slot *slot,
                            const struct size *size);
/* The first share that has no room for the charge, with the amount; else one that is NULL. What is
 * kept for the first in line is no room for an `asker` behind them. `asker` may be NULL. */
struct portion obstacle_to(const struct matchmaker *matchmaker, const struct charge *charge,
                           const struct demand *asker);

/* claim.c */

/* Takes over the size and the charge. */
struct claim *claim_match(struct demand *demand, struct slot *slot, struct size *size,
                          struct charge *charge);
/* `reservation` is NULL to spare it, unless it has left its slot already. */
void claim_evict_for(struct claim *claim, struct reservation *reservation);
/* The ad of its own slot, or NULL if that is not known to be claimed. */
struct classad *claim_ad(const struct claim *claim);

/* candidates.c: slots in the order of their ranks. */

enum {
    RANK_COUNT = 8
};

struct candidate {
    struct slot *slot;
    double ranks[RANK_COUNT]; /* in order of weight; the higher the better */
    uint64_t stamp;
    size_t heap_place;
};

/* Sets the ranks, which start as zeroes. False if the slot will not do. */
typedef bool rate_fn(struct candidate *candidate, void *context);

/* Zeroed ones are empty, and have yet to be gathered. */
struct candidates {
    bool is_gathered;
    rate_fn *rate;
    void *context;
    struct candidate *all;
    struct heap heap;
};

void candidates_gather(struct candidates *candidates, const struct matchmaker *matchmaker,
                       const struct bitmap *places, rate_fn *rate, void *context);
/* NULL if none is left. One that has changed is rated again first. */
struct slot *candidates_best(struct candidates *candidates);
void candidates_drop_best(struct candidates *candidates);
void candidates_release(struct candidates *candidates);

/* A pass, and one demand's place in it. */

struct pass {
    struct matchmaker *matchmaker;
    const struct listener *listener;
    enum pass_kind kind;
    struct cycle cycle;
    struct bitmap unwanted; /* slots that have no suitor yet */
    int64_t preemption_budget;
    int64_t levelled_matches; /* how many there were when the shares were last worked out */
};

static inline bool pass_is_spent(const struct pass *pass)
{
    return pass->listener->most_matches > 0 && pass->cycle.matches >= pass->listener->most_matches;
}

struct search {
    struct pass *pass;
    struct demand *demand;
    struct candidates candidates; /* to preempt on, or to reserve */
    struct bitmap fitting;        /* the slots that it has yet to be placed on */
    bool has_fitting;             /* those have been found */
    bool has_waiting_elder; /* an earlier demand of the submitter's is left waiting for slots */
    const struct reservation *given_up; /* if the search succeeds; may be NULL */
};

/* placement.c */

/* Has it begin afresh. */
void search_reset(struct search *search);

enum {
    PREFERENCE_COUNT = 4
};

/* What the site and the job think of a slot as it is in that index, of which `query` is. */
void rate_preferences(const struct demand *demand, struct match_query *query,
                      const struct slot *slot, double ranks[static PREFERENCE_COUNT]);
/* False if the demand has been tried on the slots as they are, as have its submitter's next. */
bool placement_has_untried(const struct demand *demand);
/* False if the demand's jobs fit none of the slots, as they are and as far as has been tried. */
bool placement_is_worth_trying(const struct demand *demand);
/* Matches one job with the best slot, if any will do. */
bool place_next(struct search *search);
/* Matches the job with the slot that is reserved for it, if that has the room by now. */
bool place_reserved(struct pass *pass, struct reservation *reservation);

/* reservation.c */

/* Takes over the size and the charge. */
struct reservation *reservation_new(struct demand *demand, struct slot *slot, struct size *size,
                                    struct charge *charge, bool evicts);
void reservation_free(struct reservation *reservation);
/* Frees one whose job needs it no longer. If its submitter is still owed, what it has gathered goes
 * to another of their demands of that size. */
void reservation_pass_on(struct reservation *reservation);
/* True if it holds against that demand's jobs. */
bool reservation_binds(const struct reservation *reservation, struct demand *demand);
/* True if a job of that size leaves what is reserved, or ends in time. */
bool reservations_admit(const struct slot *slot, struct demand *demand, const struct size *size);
/* Drops those that have lost their point, and reckons the times of the others. */
void reservations_review(struct matchmaker *matchmaker);
/* Drops one that is in the way of the demand, and whose holder has lost the right to it. */
bool revoke_reservation(const struct demand *demand);
/* Reserves for one job the slot that is likely to free up first, if it needs that and may. */
bool reserve_next(struct search *search);

/* precedence.c */

/* Places the jobs that go ahead of their turn. */
void serve_precedence(struct pass *pass);

/* outlook.c: when a slot will have room. */

enum outlook {
    OUTLOOK_EARLIEST, /* a job with no enforced run time ends at once */
    OUTLOOK_LIKELY,
    OUTLOOK_SPARING, /* the same, but a large claim of one who is owed never ends */
    OUTLOOK_LATEST,  /* a job with no enforced run time never ends */
};

/* What the slot lacks for that size. Claims that have ended count as gone, whatever its ad says. */
struct shortfall slot_shortfall(const struct slot *slot, const struct size *size);
int64_t slot_time_of_room(const struct slot *slot, const struct size *size, enum outlook outlook);

/* preemption.c */

/* Has jobs evicted for one of the demand's, if the rules let it. */
bool preempt_next(struct search *search);
/* The same for jobs that wait with a reservation, which the rules may let by now. */
void preempt_for_holders(struct pass *pass);
/* True if none of the claims that it evicts is still in its slot. */
bool preemption_is_done(const struct reservation *reservation);
/* False once one of the claims that it evicts is not what it was chosen as. */
bool preemption_still_holds(const struct reservation *reservation);

/* reasons.c */

/* Sets the demand's `eligible`. Returns WAIT_BUSY, or else why there are none. */
enum wait_reason find_eligible(struct demand *demand);
/* True if no slot has changed since a review found that none could ever take its jobs. */
bool is_hopeless(const struct demand *demand);
/* Works out where the demand's jobs could run, and why they do not. True if they lack only room. */
bool diagnose(struct demand *demand);
/* Notes that the demand waits for that share, and puts it in line there. */
void wait_for_share(struct demand *demand, struct portion obstacle);
/* The same for the slots that it could have. `is_leading` says that its submitter is first in line
 * for some slot, and is set if it is so now. */
void wait_for_slots(struct pass *pass, struct demand *demand, bool *is_leading);
void tell_verdicts(const struct pass *pass);

/* recall.c */

/* Tells which claims have to be given back, and which have to go at once. */
void review_claims(const struct pass *pass, bool has_wanted_slots);
