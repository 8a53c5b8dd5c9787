/* market.c - keeping the picture of slots, demand and matches true. */
#include "daemons/negotiator/market.h"

#include "lib/base/text.h"
#include "lib/classad/evaluate.h"

struct matchmaker *matchmaker_new(const struct expr *pre_rank, const struct expr *post_rank)
{
    struct matchmaker *matchmaker = NEW(struct matchmaker);

    matchmaker_set_ranks(matchmaker, pre_rank, post_rank);
    TAILQ_INIT(&matchmaker->listed);
    return matchmaker;
}

void matchmaker_set_ranks(struct matchmaker *matchmaker, const struct expr *pre_rank,
                          const struct expr *post_rank)
{
    expr_unref(matchmaker->pre_rank);
    expr_unref(matchmaker->post_rank);
    matchmaker->pre_rank = pre_rank ? expr_ref(pre_rank) : NULL;
    matchmaker->post_rank = post_rank ? expr_ref(post_rank) : NULL;
}

void matchmaker_free(struct matchmaker *matchmaker)
{
    ASSERT(matchmaker->slot_count == 0 && map_count(&matchmaker->users) == 0);
    matchmaker_set_ranks(matchmaker, NULL, NULL);
    free(matchmaker);
}

static struct user *user_ref(struct matchmaker *matchmaker, const char *name)
{
    struct user *user = map_get(&matchmaker->users, name);

    if (user == NULL) {
        user = NEW(struct user);
        user->name = xstrdup(name);
        TAILQ_INIT(&user->demands);
        map_put(&matchmaker->users, name, user);
    }
    user->references++;
    return user;
}

static void user_unref(struct matchmaker *matchmaker, struct user *user)
{
    if (--user->references == 0) {
        map_remove(&matchmaker->users, user->name);
        free(user->name);
        free(user);
    }
}

static void unlist(struct slot *slot)
{
    if (slot->is_listed) {
        TAILQ_REMOVE(&slot->matchmaker->listed, slot, by_version);
        slot->is_listed = false;
    }
}

bool slot_update_view(struct slot *slot)
{
    struct resources left = resources_of_slot(slot->ad);

    if (TAILQ_EMPTY(&slot->matches)) {
        classad_unref(slot->view);
        slot->view = classad_ref(slot->ad);
    } else {
        classad_unref(slot->view);
        slot->view = classad_new();
        classad_set_parent(slot->view, slot->ad);
        resources_add(&left, slot->held, -1);
        resources_put_in_slot(left, slot->view);
    }
    for (const struct match *match = TAILQ_FIRST(&slot->matches);
         slot->custom_match_count > 0 && match != NULL; match = TAILQ_NEXT(match, on_slot)) {
        custom_shares_withhold(&match->customs, slot->view);
    }
    return left.of[RESOURCE_CPUS] > 0;
}

static void set_claimant(struct slot *slot, const char *name)
{
    struct user *before = slot->claimant;

    slot->claimant = name ? user_ref(slot->matchmaker, name) : NULL;
    if (before != NULL) {
        before->cores -= slot->claimed_cores;
        user_unref(slot->matchmaker, before);
    }
    if (slot->claimant != NULL) {
        slot->claimed_cores = resources_of_slot(slot->ad).of[RESOURCE_CPUS];
        slot->claimant->cores += slot->claimed_cores;
    }
}

/* In the states Owner and Drained, it is for the slot's requirements to say. */
static bool is_unclaimed(const struct slot *slot)
{
    const char *state = classad_string(slot->ad, "State", "");

    return text_equal(state, "Unclaimed") || text_equal(state, "Owner") ||
           text_equal(state, "Drained");
}

static void relist(struct slot *slot)
{
    unlist(slot);
    slot->version = ++slot->matchmaker->version;
    if (slot_update_view(slot) && is_unclaimed(slot)) {
        TAILQ_INSERT_TAIL(&slot->matchmaker->listed, slot, by_version);
        slot->is_listed = true;
    }
}

bool slot_changed(struct slot *slot)
{
    set_claimant(slot, classad_string(slot->ad, "RemoteOwner", NULL));
    slot->is_partitionable = classad_boolean(slot->ad, "PartitionableSlot", false);
    relist(slot);
    slot->ad_version = slot->version;
    return slot->is_listed;
}

struct slot *slot_new(struct matchmaker *matchmaker, struct classad *ad)
{
    struct slot *slot = NEW(struct slot);

    slot->matchmaker = matchmaker;
    slot->ad = classad_ref(ad);
    TAILQ_INIT(&slot->matches);
    matchmaker->slot_count++;
    return slot;
}

void slot_free(struct slot *slot)
{
    while (!TAILQ_EMPTY(&slot->matches)) {
        match_release_slot(TAILQ_FIRST(&slot->matches));
    }
    set_claimant(slot, NULL);
    unlist(slot);
    slot->matchmaker->slot_count--;
    classad_unref(slot->view);
    classad_unref(slot->ad);
    free(slot);
}

struct demand *demand_new(struct matchmaker *matchmaker, const char *user, struct classad *job_ad,
                          void *data)
{
    struct demand *demand = NEW(struct demand);

    demand->matchmaker = matchmaker;
    demand->user = user_ref(matchmaker, user);
    demand->ad = classad_ref(job_ad);
    demand->data = data;
    TAILQ_INIT(&demand->matches);
    TAILQ_INSERT_TAIL(&demand->user->demands, demand, of_user);
    return demand;
}

bool demand_update(struct demand *demand, struct demand_report report)
{
    const bool has_grown = report.idle > demand->report.idle;

    demand->report = report;
    return has_grown;
}

void demand_free(struct demand *demand)
{
    while (!TAILQ_EMPTY(&demand->matches)) {
        match_release_demand(TAILQ_FIRST(&demand->matches));
    }
    TAILQ_REMOVE(&demand->user->demands, demand, of_user);
    user_unref(demand->matchmaker, demand->user);
    map_release(&demand->refusers);
    classad_unref(demand->ad);
    free(demand);
}

void matchmaker_forget_verdicts(struct matchmaker *matchmaker)
{
    MAP_FOREACH(entry, &matchmaker->users) {
        const struct user *user = map_value(entry);
        struct demand *demand = NULL;

        TAILQ_FOREACH(demand, &user->demands, of_user) {
            demand->tried_version = 0;
            map_release(&demand->refusers);
        }
    }
}

const char *slot_name(const struct slot *slot)
{
    return classad_string(slot->ad, "Name", "");
}

bool match_is_stale(const struct match *match)
{
    return match->slot != NULL && match->slot->ad_version != match->slot_version;
}

void *match_refuse(struct match *match)
{
    if (match->demand == NULL) {
        return NULL;
    }
    map_put(&match->demand->refusers, match->slot_name, match->demand);
    return match->demand->data;
}

void match_release_slot(struct match *match)
{
    struct slot *slot = TAKE(match->slot);

    if (slot == NULL) {
        return;
    }
    TAILQ_REMOVE(&slot->matches, match, on_slot);
    resources_add(&slot->held, match->share, -1);
    slot->custom_match_count -= match->customs.count > 0;
    relist(slot);
}

void match_release_demand(struct match *match)
{
    struct demand *demand = TAKE(match->demand);

    if (demand != NULL) {
        TAILQ_REMOVE(&demand->matches, match, on_demand);
        demand->match_count--;
        demand->user->cores -= match->share.of[RESOURCE_CPUS];
    }
}

bool match_is_released(const struct match *match)
{
    return match->slot == NULL && match->demand == NULL;
}

void match_free(struct match *match)
{
    match_release_slot(match);
    match_release_demand(match);
    custom_shares_release(&match->customs);
    free(match->slot_name);
    free(match);
}
