/* market.h - the matchmaker's picture of slots and demand, which a pass works on. Private. */
#pragma once

#include "daemons/negotiator/matchmaker.h"

TAILQ_HEAD(matches, match);

struct user {
    char *name;
    size_t references;
    int64_t cores; /* claimed, or matched and not yet seen claimed */
    TAILQ_HEAD(, demand) demands;
};

struct slot {
    struct matchmaker *matchmaker;
    struct classad *ad;
    struct classad *view; /* the ad, less what matches hold */
    struct resources held;
    struct matches matches;
    size_t custom_match_count; /* of those that hold custom resources */
    bool is_partitionable;
    bool is_listed;   /* it has something to give */
    uint64_t version; /* when it last had more to give, or its ad changed */
    uint64_t ad_version;
    TAILQ_ENTRY(slot) by_version;

    struct user *claimant;
    int64_t claimed_cores;
};

struct demand {
    struct matchmaker *matchmaker;
    struct user *user;
    TAILQ_ENTRY(demand) of_user;
    struct classad *ad;
    void *data;
    struct demand_report report;
    struct matches matches;
    int64_t match_count;
    uint64_t tried_version; /* no slot that has not changed since then fits */
    struct map refusers;    /* the names of slots to keep off */
};

struct matchmaker {
    struct expr *pre_rank;
    struct expr *post_rank;
    struct map users;
    TAILQ_HEAD(slots, slot) listed; /* the latest change last */
    int64_t slot_count;
    uint64_t version;
};

/* Shows in the slot's view what its matches leave. False if that is nothing. */
bool slot_update_view(struct slot *slot);

const char *slot_name(const struct slot *slot);
