/* shares.c - the tree of groups, their quotas, and the order in which submitters are served. */
#include "daemons/negotiator/shares.h"

#include <math.h>
#include <string.h>

/* Puts a group with no quota behind every one that has any. */
#define STRIDE_WITHOUT_QUOTA 1e30
/* A part of a submitter's share. */
#define OWED_BELOW 0.99

enum {
    /* What one leaves of their share can make another's more than they want. */
    LEVELLING_ROUNDS = 8
};

static struct quota_group *group_new(struct quota_group *parent, const struct group_rule *rule)
{
    struct quota_group *group = NEW(struct quota_group);
    char *name = xstrdup(rule ? rule->name : "<none>");
    const int depth = parent ? parent->share.depth + 1 : 0;

    *group = (struct quota_group){
        .share = { SHARE_GROUP, name, parent ? &parent->share : NULL, depth, .capacity = INFINITY },
        .members = { SHARE_GROUP, name, &group->share, depth + 1, .capacity = INFINITY },
        .rule = rule,
        .parent = parent,
    };
    if (parent != NULL) {
        ARRAY_PUSH(&parent->subgroups, group);
    }
    return group;
}

static void group_free(struct quota_group *group)
{
    if (group != NULL) {
        ARRAY_RELEASE(&group->subgroups);
        free(group->share.name);
        free(group);
    }
}

static void free_groups(struct shares *shares)
{
    MAP_FOREACH(entry, &shares->groups) {
        group_free(map_value(entry));
    }
    map_release(&shares->groups);
    group_free(TAKE(shares->pool));
}

static double stride_for(double quota)
{
    return quota > WEIGHT_EPSILON ? 1 / quota : STRIDE_WITHOUT_QUOTA;
}

/* As in HTCondor, static quotas come first, and dynamic ones are fractions of what they leave. */
static void divide_quota(struct quota_group *group, bool allows_oversubscription)
{
    double fixed = 0;
    double fractions = 0;

    ARRAY_FOREACH(sub, &group->subgroups) {
        *((*sub)->rule->is_dynamic ? &fractions : &fixed) += (*sub)->rule->quota;
    }

    const double scale =
        allows_oversubscription || fixed <= group->quota ? 1 : group->quota / fixed;
    const double rest = fmax(group->quota - fixed, 0);

    group->own_quota = rest * fmax(1 - fractions, 0);
    group->members.stride = stride_for(group->own_quota);
    ARRAY_FOREACH(each, &group->subgroups) {
        struct quota_group *sub = *each;
        const struct group_rule *rule = sub->rule;
        const double exact = rule->quota * (rule->is_dynamic ? rest / fmax(fractions, 1) : scale);

        sub->quota = exact == rule->quota || exact == 0 ? exact : fmax(round(exact), 1);
        sub->share.stride = stride_for(sub->quota);
        sub->share.capacity = rule->accepts_surplus ? INFINITY : sub->quota;
    }
}

void shares_set_pool_weight(struct shares *shares, double weight)
{
    const bool allows_oversubscription = shares->rules->allows_oversubscription;

    shares->pool->quota = shares->pool_weight = weight;
    divide_quota(shares->pool, allows_oversubscription);
    MAP_FOREACH(entry, &shares->groups) {
        divide_quota(map_value(entry), allows_oversubscription);
    }
}

void shares_configure(struct shares *shares, const struct rulebook *rules)
{
    if (shares->rules == NULL) {
        TAILQ_INIT(&shares->active);
        shares->groups.ignores_case = shares->limits.ignores_case = true;
    }
    free_groups(shares);
    shares->rules = rules;
    shares->pool = group_new(NULL, NULL);
    ARRAY_FOREACH(rule, &rules->groups) {
        const char *dot = strrchr(rule->name, '.');
        AUTO_FREE char *parent = xstrndup(rule->name, dot ? (size_t)(dot - rule->name) : 0);

        map_put(&shares->groups, rule->name,
                group_new(map_get(&shares->groups, parent) ?: shares->pool, rule));
    }
    shares_set_pool_weight(shares, shares->pool_weight);
    MAP_FOREACH(entry, &shares->submitters) {
        submitter_join_group(map_value(entry));
    }
    limits_configure(shares);
}

void shares_release(struct shares *shares)
{
    ASSERT(TAILQ_EMPTY(&shares->active) && map_count(&shares->limits) == 0);
    MAP_FOREACH(entry, &shares->submitters) {
        struct submitter *submitter = submitter_ref(shares, map_key(entry));

        submitter->has_record = false;
        submitter_unref(submitter);
    }
    free_groups(shares);
}

/* The half is Sainte-Laguë's, which favours neither large shares nor small ones. It also orders
 * those who have nothing yet. */
static double counted(const struct share *share, double more)
{
    return fmax(share->taken - share->refund - share->arrears + more, 0) + 0.5;
}

static double standing(const struct share *share, double more)
{
    return counted(share, more) * share->stride;
}

/* Up to the first group that is counted already, or may have no more. */
static void count_hunger(struct share *share)
{
    for (bool is_first = true; is_first && share->parent && share->taken < share->capacity;
         share = share->parent) {
        is_first = share->parent->hungry_claim == 0;
        share->claim = 1 / share->stride;
        share->parent->hungry_taken += counted(share, 0);
        share->parent->hungry_claim += share->claim;
    }
}

static void forget_hunger(struct share *share)
{
    share->claim = share->hungry_taken = share->hungry_claim = 0;
}

static void count_all_hunger(struct shares *shares)
{
    struct submitter *submitter = NULL;

    forget_hunger(&shares->pool->share);
    forget_hunger(&shares->pool->members);
    MAP_FOREACH(entry, &shares->groups) {
        struct quota_group *group = map_value(entry);

        forget_hunger(&group->share);
        forget_hunger(&group->members);
    }
    TAILQ_FOREACH(submitter, &shares->active, among_active) {
        forget_hunger(&submitter->share);
        if (submitter->appetite > 0 && !submitter->is_modest) {
            count_hunger(&submitter->share);
        }
    }
}

/* True if there are any more who want less than their share. */
static bool find_modest(struct shares *shares)
{
    struct submitter *submitter = NULL;
    bool is_any = false;

    TAILQ_FOREACH(submitter, &shares->active, among_active) {
        const struct share *share = &submitter->share;
        const double more = fmin(submitter->appetite, share->capacity - share->taken);

        if (more > 0 && !submitter->is_modest &&
            standing(share, more) * share->parent->hungry_claim < share->parent->hungry_taken) {
            submitter->is_modest = is_any = true;
        }
    }
    return is_any;
}

void shares_advance(struct shares *shares)
{
    struct submitter *submitter = NULL;

    shares->hungry_count = 0;
    shares->pool->share.refund = shares->pool->members.refund = 0;
    MAP_FOREACH(entry, &shares->groups) {
        struct quota_group *group = map_value(entry);

        group->share.refund = group->members.refund = 0;
    }
    TAILQ_FOREACH(submitter, &shares->active, among_active) {
        submitter_advance(submitter);
        submitter->is_modest = false;
        shares->hungry_count += submitter->appetite > 0;
        for (struct share *above = &submitter->group->members; above; above = above->parent) {
            above->refund += submitter->share.refund;
        }
    }
    shares_settle_arrears(shares);
    count_all_hunger(shares);
    for (int round = 0; round < LEVELLING_ROUNDS && find_modest(shares); round++) {
        count_all_hunger(shares);
    }
}

double submitter_fullness(const struct submitter *submitter, double more)
{
    double fullness = 1;

    for (const struct share *share = &submitter->share; share->parent; share = share->parent) {
        const struct share *parent = share->parent;

        if (parent->hungry_claim > 0) {
            fullness *= standing(share, more) * parent->hungry_claim / parent->hungry_taken;
        }
    }
    return fullness;
}

static void forget_suitor(struct share *share, const struct demand *demand)
{
    if (demand == NULL || share->suitor == demand) {
        share->suitor = NULL;
    }
}

void shares_forget_suitor(struct shares *shares, const struct demand *demand)
{
    struct submitter *submitter = NULL;

    TAILQ_FOREACH(submitter, &shares->active, among_active) {
        forget_suitor(&submitter->share, demand);
    }
    MAP_FOREACH(entry, &shares->groups) {
        forget_suitor(map_value(entry), demand);
    }
    MAP_FOREACH(entry, &shares->limits) {
        forget_suitor(map_value(entry), demand);
    }
}

static bool is_below_floor(const struct submitter *submitter, double more)
{
    return submitter->share.taken + more < submitter->record.floor - WEIGHT_EPSILON;
}

bool submitter_is_owed(const struct submitter *submitter, double more)
{
    return submitter_fullness(submitter, more) < OWED_BELOW;
}

bool submitter_is_level(const struct submitter *submitter)
{
    return submitter->all->hungry_count > 1 && !is_below_floor(submitter, 0) &&
           fabs(submitter_fullness(submitter, 0) - 1) < 1 - OWED_BELOW;
}

bool submitter_is_owed_more(const struct submitter *a, const struct submitter *b)
{
    return !is_below_floor(b, 0) && submitter_is_owed(a, 0) &&
           submitter_fullness(a, 0) < submitter_fullness(b, 0);
}

bool submitter_precedes(const struct submitter *a, double a_more, const struct submitter *b,
                        double b_more)
{
    const struct share *left = &a->share;
    const struct share *right = &b->share;

    if (is_below_floor(a, a_more) != is_below_floor(b, b_more)) {
        return is_below_floor(a, a_more);
    }
    while (left->parent != right->parent) {
        if (left->depth >= right->depth) {
            left = left->parent;
        } else {
            right = right->parent;
        }
    }
    return standing(left, a_more) < standing(right, b_more);
}
