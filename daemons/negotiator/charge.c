/* charge.c - what a job counts against, and the concurrency limits among that. */
#include <math.h>
#include <string.h>

#include "daemons/negotiator/shares.h"
#include "lib/base/text.h"
#include "lib/job/accounting.h"

/* The name of the limit that a list too long to read counts against. No job can name it. */
#define OVERLONG ""

struct limit {
    struct share share;
    size_t references;
};

static double capacity_of(const struct shares *shares, const char *name)
{
    return text_equal(name, OVERLONG) ? NAN : rulebook_capacity(shares->rules, name);
}

void limits_configure(struct shares *shares)
{
    MAP_FOREACH(entry, &shares->limits) {
        ((struct share *)map_value(entry))->capacity = capacity_of(shares, map_key(entry));
    }
}

static void add_limit(struct charge *charge, const char *name, double amount)
{
    struct shares *shares = charge->submitter->all;
    struct limit *limit = map_get(&shares->limits, name);

    if (limit == NULL) {
        limit = NEW(struct limit);
        limit->share =
            (struct share){ SHARE_LIMIT, xstrdup(name), .capacity = capacity_of(shares, name) };
        map_put(&shares->limits, name, limit);
    }
    ARRAY_FOREACH(portion, &charge->portions) {
        if (portion->share == &limit->share) {
            portion->amount += amount;
            return;
        }
    }
    limit->references++;
    ARRAY_PUSH(&charge->portions, (struct portion){ &limit->share, amount });
}

struct charge charge_new(struct submitter *submitter, double weight, const char *limits)
{
    struct charge charge = { .submitter = submitter, .weight = weight, .limits = xstrdup(limits) };
    AUTO_STRINGS items = { 0 };

    ASSERT(submitter->references > 0);
    submitter->references++;
    ARRAY_PUSH(&charge.portions, (struct portion){ &submitter->share, weight });
    if (strlen(limits) > LONGEST_LIMIT_LIST) {
        add_limit(&charge, OVERLONG, 1);
        return charge;
    }
    text_split(limits, LIST_SEPARATORS, &items);
    ARRAY_FOREACH(item, &items) {
        char *colon = strchr(*item + 1, ':');
        double amount = 1;

        if (colon != NULL) {
            *colon = '\0';
            /* As in HTCondor, a count that makes no sense is 1. */
            amount = text_to_real(colon + 1, &amount) && amount > 0 ? fmin(amount, INT32_MAX) : 1;
        }
        add_limit(&charge, *item, amount);
    }
    return charge;
}

void charge_apply(const struct charge *charge, int sign)
{
    ARRAY_FOREACH(portion, &charge->portions) {
        for (struct share *share = portion->share; share != NULL; share = share->parent) {
            share->taken += sign * portion->amount;
            if (share->taken < WEIGHT_EPSILON) {
                share->taken = 0;
            }
        }
    }
}

void charge_release(struct charge *charge)
{
    if (charge->submitter == NULL) {
        return;
    }
    for (size_t i = 1; i < charge->portions.count; i++) {
        struct limit *limit = (struct limit *)charge->portions.items[i].share;

        if (--limit->references == 0) {
            map_remove(&charge->submitter->all->limits, limit->share.name);
            free(limit->share.name);
            free(limit);
        }
    }
    ARRAY_RELEASE(&charge->portions);
    free(TAKE(charge->limits));
    submitter_unref(TAKE(charge->submitter));
}
