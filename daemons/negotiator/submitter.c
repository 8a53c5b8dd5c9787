/* submitter.c - one submitter's usage, and the priority that follows from it. */
#include <math.h>
#include <string.h>

#include "daemons/negotiator/shares.h"
#include "lib/base/text.h"

struct record record_new(void)
{
    return (struct record){ .priority = BEST_PRIORITY, .ceiling = -1 };
}

void usage_add(struct usage *usage, struct usage more, double times)
{
    usage->slots += times * more.slots;
    usage->weight += times * more.weight;
    usage->cpus += times * more.cpus;
    usage->gpus += times * more.gpus;
}

double priority_decay(const struct rulebook *rules, double seconds)
{
    return exp2(-fmax(seconds, 0) / rules->halflife_s);
}

double submitter_factor(const struct submitter *submitter)
{
    return submitter->record.factor > 0 ? submitter->record.factor : submitter->usual_factor;
}

/* The deepest group that the name starts with. A user's own name may have dots too. */
static struct quota_group *group_of(const struct shares *shares, const char *name)
{
    const char *at = strrchr(name, '@');
    AUTO_FREE char *prefix = xstrndup(name, at ? (size_t)(at - name) : strlen(name));

    for (;;) {
        struct quota_group *group = map_get(&shares->groups, prefix);
        char *dot = strrchr(prefix, '.');

        if (group != NULL || dot == NULL) {
            return group ?: shares->pool;
        }
        *dot = '\0';
    }
}

static double usual_factor(const struct submitter *submitter)
{
    const struct rulebook *rules = submitter->all->rules;
    const struct group_rule *group = submitter->group->rule;
    const char *name = submitter->share.name;
    const char *after_nice = rules->nice_group ? text_after(name, rules->nice_group) : NULL;
    const char *at = strrchr(name, '@');

    if (group != NULL && group->factor > 0) {
        return group->factor;
    }
    if (after_nice != NULL && *after_nice == '.') {
        return rules->nice_factor;
    }
    return rules->local_domain && at && !text_equal_nocase(at + 1, rules->local_domain)
               ? rules->remote_factor
               : rules->usual_factor;
}

void submitter_join_group(struct submitter *submitter)
{
    struct share *share = &submitter->share;

    submitter->group = group_of(submitter->all, share->name);
    submitter->usual_factor = usual_factor(submitter);
    share->parent = &submitter->group->members;
    share->depth = share->parent->depth + 1;
    for (struct share *above = share->parent; above != NULL; above = above->parent) {
        above->taken += share->taken;
    }
    submitter_advance(submitter);
}

struct submitter *submitter_ref(struct shares *shares, const char *name)
{
    struct submitter *submitter = map_get(&shares->submitters, name);

    if (submitter == NULL) {
        submitter = NEW(struct submitter);
        *submitter = (struct submitter){ .share = { SHARE_SUBMITTER, xstrdup(name) },
                                         .all = shares,
                                         .record = record_new(),
                                         .advanced_ms = shares->now_ms };
        TAILQ_INIT(&submitter->demands);
        submitter_join_group(submitter);
        map_put(&shares->submitters, name, submitter);
    }
    if (submitter->references++ == 0) {
        TAILQ_INSERT_TAIL(&shares->active, submitter, among_active);
    }
    return submitter;
}

void submitter_unref(struct submitter *submitter)
{
    if (--submitter->references > 0) {
        return;
    }
    TAILQ_REMOVE(&submitter->all->active, submitter, among_active);
    ARRAY_RELEASE(&submitter->line);
    submitter->share.arrears = submitter->share.use = submitter->share.claim = 0;
    if (!submitter->has_record) {
        map_remove(&submitter->all->submitters, submitter->share.name);
        free(submitter->share.name);
        free(submitter);
    }
}

static void accrue(struct submitter *submitter, struct usage amounts, double seconds)
{
    usage_add(&submitter->record.total, amounts, seconds);
    usage_add(&submitter->unbooked, amounts, seconds);
    submitter->record.priority +=
        (1 - priority_decay(submitter->all->rules, seconds)) * amounts.weight;
}

void submitter_advance(struct submitter *submitter)
{
    struct record *record = &submitter->record;
    const double seconds = (double)(submitter->all->now_ms - submitter->advanced_ms) / 1000;

    if (seconds > 0) {
        const double decay = priority_decay(submitter->all->rules, seconds);

        submitter->share.refund += (1 - decay) * (submitter->reserved - submitter->share.refund);
        record->priority *= decay;
        accrue(submitter, submitter->in_use, seconds);
        for (struct share *share = &submitter->share; share->parent; share = share->parent) {
            share->use += submitter->in_use.weight * seconds;
        }
        submitter->advanced_ms = submitter->all->now_ms;
    }
    record->priority = fmax(record->priority, BEST_PRIORITY);
    submitter->share.stride = record->priority * submitter_factor(submitter);
    submitter->share.capacity = record->ceiling < 0 ? INFINITY : record->ceiling;
}

void submitter_use(struct submitter *submitter, struct usage amounts, int sign)
{
    submitter_advance(submitter);
    submitter->has_record |= sign > 0;
    usage_add(&submitter->in_use, amounts, sign);
    if (submitter->in_use.slots == 0) {
        submitter->in_use = (struct usage){ 0 };
    }
}

void submitter_use_belatedly(struct submitter *submitter, struct usage amounts, double seconds)
{
    accrue(submitter, amounts, fmax(seconds, 0));
}
