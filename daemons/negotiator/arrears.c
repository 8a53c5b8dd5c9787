/* arrears.c - making up for what the order of service misses.
 *
 * Each slot goes to whoever is furthest behind at that moment. Over days that still favours some:
 * those whose jobs fit any gap, or who keep their claims. So what each has had, while they and a
 * sibling both wanted more, is compared with their part of it, and the difference leans on the
 * order. It fades as priorities do, and is bounded. */
#include <math.h>

#include "daemons/negotiator/shares.h"

/* A lasting lean of so many per cent leaves one per cent of a share missing. */
#define GAIN 8
/* As parts of a share. A quota is a promise, so a group leans less. */
#define MOST_FOR_SUBMITTER 0.5
#define MOST_FOR_GROUP 0.1

struct interval {
    double seconds;
    double decay;
};

typedef void visit_fn(struct share *share, const struct interval *interval);

/* Every share that has a parent. */
static void visit_all(struct shares *shares, visit_fn *visit, const struct interval *interval)
{
    struct submitter *submitter = NULL;

    visit(&shares->pool->members, interval);
    MAP_FOREACH(entry, &shares->groups) {
        struct quota_group *group = map_value(entry);

        visit(&group->share, interval);
        visit(&group->members, interval);
    }
    TAILQ_FOREACH(submitter, &shares->active, among_active) {
        visit(&submitter->share, interval);
    }
}

static void pool_use(struct share *share, const struct interval *interval)
{
    (void)interval;
    share->parent->hungry_use += share->claim > 0 ? share->use : 0;
}

static void settle(struct share *share, const struct interval *interval)
{
    share->arrears *= interval->decay;
    if (share->claim > 0) {
        const double part = share->claim / share->parent->hungry_claim;
        const double due = part * share->parent->hungry_use / interval->seconds;
        const double missed = due - share->use / interval->seconds;
        const double most =
            due * (share->kind == SHARE_SUBMITTER ? MOST_FOR_SUBMITTER : MOST_FOR_GROUP);

        share->arrears += (1 - interval->decay) * GAIN * missed;
        share->arrears = fmin(fmax(share->arrears, -most), most);
    }
}

static void start_afresh(struct share *share, const struct interval *interval)
{
    (void)interval;
    share->use = share->parent->hungry_use = 0;
}

void shares_settle_arrears(struct shares *shares)
{
    const double seconds = (double)(shares->now_ms - shares->settled_ms) / 1000;
    const struct interval interval = { seconds, priority_decay(shares->rules, seconds) };

    if (seconds > 0) {
        visit_all(shares, pool_use, &interval);
        visit_all(shares, settle, &interval);
        visit_all(shares, start_afresh, &interval);
        shares->settled_ms = shares->now_ms;
    }
}
