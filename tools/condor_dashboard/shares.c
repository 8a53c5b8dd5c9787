/* shares.c - what each user and group has, against what fair share would give them.
 *
 * A group is entitled to its quota. That, or without groups the pool, is divided among the users
 * who want some, inversely as their priorities, within their floors, ceilings and wishes. */
#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "lib/base/clock.h"
#include "lib/base/text.h"
#include "tools/condor_dashboard/pages.h"

enum {
    HALVINGS = 100,
    MOST_ROWS = 200,
    RECENT_S = 24 * 3600,
};

struct share {
    const char *name;
    const char *group;
    bool is_group;
    double priority;
    double least;
    double most;
    double in_use;
    double entitled;
};

struct shares {
    ARRAY_FIELDS(struct share);
};

static struct share share_of(const struct classad *ad)
{
    const double ceiling = classad_real(ad, "Ceiling", -1);
    const double in_use = classad_real(ad, "WeightedResourcesUsed", 0);
    const double wanted = fmax(classad_real(ad, "Requested", 0), in_use);
    const double most = ceiling >= 0 ? fmin(wanted, ceiling) : wanted;

    return (struct share){
        .name = classad_string(ad, "Name", ""),
        .group = classad_string(ad, "AccountingGroup", ""),
        .is_group = classad_boolean(ad, "IsAccountingGroup", false),
        .priority = fmax(classad_real(ad, "Priority", 1), 1e-6),
        .least = fmin(classad_real(ad, "Floor", 0), most),
        .most = most,
        .in_use = in_use,
        .entitled = classad_real(ad, "EffectiveQuota", 0),
    };
}

/* Each group is followed by its members, those who want nothing last. */
static int compare_shares(const void *left, const void *right)
{
    const struct share *a = left;
    const struct share *b = right;

    return strcasecmp(a->group, b->group) ?: b->is_group - a->is_group
           ?: (b->most > 0) - (a->most > 0) ?: strverscmp(a->name, b->name);
}

/* Gives each what `level` is worth at their priority. Returns the sum. */
static double fill(struct share *members, size_t count, double level)
{
    double sum = 0;

    for (struct share *member = members; member < members + count; member++) {
        member->entitled = fmin(fmax(level / member->priority, member->least), member->most);
        sum += member->entitled;
    }
    return sum;
}

static void divide(struct share *members, size_t count, double weight)
{
    double low = 0;
    double high = 0;

    for (size_t i = 0; i < count; i++) {
        high = fmax(high, members[i].most * members[i].priority);
    }
    for (int i = 0; i < HALVINGS; i++) {
        const double level = (low + high) / 2;

        *(fill(members, count, level) > weight ? &high : &low) = level;
    }
}

static void entitle(struct shares *shares, double pool_weight)
{
    const struct share *end = shares->items + shares->count;

    qsort(shares->items, shares->count, sizeof *shares->items, compare_shares);
    for (struct share *first = shares->items; first < end;) {
        const double weight = first->is_group ? first->entitled : pool_weight;
        struct share *members = first + first->is_group;
        struct share *next = members;

        while (next < end && text_equal_nocase(next->group, first->group) && !next->is_group) {
            next++;
        }
        divide(members, (size_t)(next - members), weight);
        first = next;
    }
}

static void list_share(struct visit *visit, const struct share *share, double longest)
{
    markup(visit->out, "<tr class='%s'><td>", share->is_group ? "group" : "member");
    if (share->is_group) {
        markup(visit->out, "%s", text_equal(share->name, "<none>") ? "in no group" : share->name);
    } else {
        frame_user(visit, share->name);
    }
    markup(visit->out, "</td><td class='long'><svg class='bar share user%d'>",
           share->is_group ? USER_COLOURS : visit_colour(visit, share->name));
    markup(visit->out, "<rect class='free' width='100%%'/><rect class='used' width='%g%%'/>",
           100 * share->in_use / longest);
    if (share->entitled > 0) {
        markup(visit->out, "<rect class='mark' x='%g%%'/>", 100 * share->entitled / longest);
    }
    markup(visit->out, "</svg></td><td class='number'>%g</td><td class='number'>%g</td>",
           round(share->in_use * 10) / 10, round(share->entitled * 10) / 10);
    markup(visit->out, "<td class='number none'>%s</td></tr>\n",
           share->is_group ? "" : label_of_count((size_t)fmin(round(share->priority), 1e15)).text);
}

static void list_shares(struct visit *visit, const struct shares *shares)
{
    double longest = 1;

    ARRAY_FOREACH(share, shares) {
        longest = fmax(longest, 1.08 * fmax(share->in_use, share->entitled));
    }
    markup(visit->out, "<small>in cores, or slot weight</small></header><div class='wide'><table>"
                       "<tr><th>User<th><th class='number'>Has<th class='number key mark'>Entitled"
                       "<th class='number' title='Lower is better'>Priority</tr>\n");
    for (size_t i = 0; i < MIN(shares->count, MOST_ROWS); i++) {
        list_share(visit, &shares->items[i], longest);
    }
    markup(visit->out, "</table></div>");
    if (shares->count > MOST_ROWS) {
        markup(visit->out, "<p class='note'>The first %d of %zu.</p>", MOST_ROWS, shares->count);
    }
    markup(visit->out, "</section>\n");
}

void section_shares(struct visit *visit, double free_weight)
{
    struct error error;
    AUTO(client) *negotiator = visit_connect(visit, SERVICE_NEGOTIATOR, NULL, &error);
    AUTO(classad) *request = message_header("query-accounts");
    AUTO_AD_LIST accounts = { 0 };
    struct shares shares = { 0 };
    double pool_weight = free_weight;

    frame_section(visit, "shares", "Shares against entitlement");
    if (negotiator == NULL ||
        client_query(negotiator, request, ad_list_take, &accounts, NULL, &error) < 0) {
        frame_empty(visit, error.message);
        return;
    }
    ARRAY_FOREACH(account, &accounts) {
        const struct share share = share_of(*account);

        if (share.most > 0 || share.in_use > 0 ||
            classad_integer(*account, "LastUsageTime", 0) > clock_wall_s() - RECENT_S) {
            ARRAY_PUSH(&shares, share);
            pool_weight += share.is_group ? 0 : share.in_use;
        }
    }
    if (shares.count == 0) {
        frame_empty(visit, "Nobody has used the pool today.");
        return;
    }
    entitle(&shares, pool_weight);
    list_shares(visit, &shares);
    ARRAY_RELEASE(&shares);
}
