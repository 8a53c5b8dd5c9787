/* accounts.c - the negotiator's answers to condor_userprio. */
#include <math.h>
#include <string.h>

#include "daemons/negotiator/ledger.h"
#include "lib/base/clock.h"
#include "lib/base/text.h"
#include "lib/classad/evaluate.h"
#include "lib/daemon/ad_query.h"
#include "lib/daemon/log.h"

enum {
    LONGEST_NAME = 1024
};

static struct classad *named_ad(const char *type, const char *name)
{
    struct classad *ad = classad_new();

    classad_set_string(ad, "MyType", type);
    classad_set_string(ad, "Name", name);
    return ad;
}

static struct classad *submitter_ad(struct submitter *submitter)
{
    struct classad *ad = named_ad("Accounting", submitter->share.name);

    ledger_update_record(submitter);
    ledger_put_record(&submitter->record, ad);
    classad_set_boolean(ad, "IsAccountingGroup", false);
    classad_set_string(ad, "AccountingGroup", submitter->group->share.name);
    classad_set_real(ad, "Priority", submitter->share.stride);
    classad_set_real(ad, "PriorityFactor", submitter_factor(submitter));
    classad_set_integer(ad, "ResourcesUsed", (int64_t)submitter->in_use.slots);
    classad_set_real(ad, "WeightedResourcesUsed", submitter->in_use.weight);
    classad_set_real(ad, "Requested", submitter->in_use.cpus + submitter_requested(submitter));
    return ad;
}

static struct classad *group_ad(const struct quota_group *group)
{
    const struct group_rule *rule = group->rule;
    struct classad *ad = named_ad("Accounting", group->share.name);

    classad_set_boolean(ad, "IsAccountingGroup", true);
    classad_set_string(ad, "AccountingGroup", group->share.name);
    classad_set_real(ad, "ConfigQuota", rule ? rule->quota : 0);
    classad_set_real(ad, "EffectiveQuota", group->own_quota);
    classad_set_real(ad, "SubtreeQuota", group->quota);
    classad_set_string(ad, "SurplusPolicy", !rule || rule->accepts_surplus ? "byquota" : "no");
    classad_set_integer(ad, "LastUpdate", clock_wall_s());
    if (rule != NULL && rule->factor > 0) {
        classad_set_real(ad, "PriorityFactor", rule->factor);
    }
    return ad;
}

/* A group's figures are the sums of its own members', and with `rolls_up` of its subgroups' too. */
static void add_to_groups(const struct map *ads, const struct submitter *submitter,
                          const struct classad *of_submitter, bool rolls_up)
{
    static const char *const sums[] = { "ResourcesUsed", "WeightedResourcesUsed", "Requested",
                                        "AccumulatedUsage", "WeightedAccumulatedUsage" };
    const struct record *record = &submitter->record;

    for (const struct quota_group *group = submitter->group; group != NULL;
         group = rolls_up ? group->parent : NULL) {
        struct classad *ad = map_get(ads, group->share.name);

        for (size_t i = 0; i < COUNT_OF(sums); i++) {
            classad_set_real(ad, sums[i],
                             classad_real(ad, sums[i], 0) + classad_real(of_submitter, sums[i], 0));
        }
        if (record->began_s > 0 &&
            record->began_s < classad_integer(ad, "BeginUsageTime", INT64_MAX)) {
            classad_set_integer(ad, "BeginUsageTime", record->began_s);
        }
        if (record->last_used_s > classad_integer(ad, "LastUsageTime", 0)) {
            classad_set_integer(ad, "LastUsageTime", record->last_used_s);
        }
    }
}

static void offer_accounts(struct ad_query *query, const struct shares *shares, bool rolls_up)
{
    AUTO_MAP groups = { 0 };

    MAP_FOREACH(entry, &shares->groups) {
        classad_unref(map_put(&groups, map_key(entry), group_ad(map_value(entry))));
    }
    classad_unref(map_put(&groups, shares->pool->share.name, group_ad(shares->pool)));
    MAP_FOREACH(entry, &shares->submitters) {
        AUTO(classad) *ad = submitter_ad(map_value(entry));

        add_to_groups(&groups, map_value(entry), ad, rolls_up);
        ad_query_offer(query, ad);
    }
    MAP_FOREACH(entry, &groups) {
        AUTO(classad) *ad = map_value(entry);

        if (map_count(&shares->groups) > 0) {
            ad_query_offer(query, ad);
        }
    }
}

static void offer_limits(struct ad_query *query, const struct shares *shares)
{
    MAP_FOREACH(entry, &shares->limits) {
        const struct share *limit = map_value(entry);
        AUTO(classad) *ad = named_ad("Limit", limit->name);

        classad_set_real(ad, "InUse", limit->taken);
        if (isfinite(limit->capacity)) {
            classad_set_real(ad, "Capacity", limit->capacity);
        }
        ad_query_offer(query, ad);
    }
}

static void offer_claims(struct ad_query *query, const struct schedd *schedd)
{
    MAP_FOREACH(entry, &schedd->tenures) {
        const struct tenure *tenure = map_value(entry);
        const struct claim *claim = tenure->claim;
        AUTO(classad) *ad = named_ad("Claim", claim_slot_name(claim));

        classad_set_string(ad, "Submitter", claim_submitter(claim)->share.name);
        classad_set_string(ad, "ScheddName", schedd->name);
        classad_set_integer(ad, "StartTime", tenure->began_s);
        ad_query_offer(query, ad);
    }
}

int handle_query_accounts(struct request *request, struct error *error)
{
    const struct negotiator *negotiator = request->context;
    const struct shares *shares = matchmaker_shares(matchmaker_now(negotiator));
    const char *type = classad_string(request->header, "Type", "Accounting");
    struct ad_query *query = ad_query_new(request);

    (void)error;
    if (text_equal(type, "Accounting")) {
        offer_accounts(query, shares, classad_boolean(request->header, "RollUp", false));
    } else if (text_equal(type, "Limit")) {
        offer_limits(query, shares);
    } else if (text_equal(type, "Claim")) {
        MAP_FOREACH(entry, &negotiator->schedds) {
            offer_claims(query, map_value(entry));
        }
    }
    ad_query_answer(query);
    return 0;
}

static void answer_with_usage(const struct usage_rows *rows, const struct error *failure,
                              void *context)
{
    struct ad_query *query = context;

    if (failure != NULL) {
        ad_query_fail(query, failure);
        return;
    }
    ARRAY_FOREACH(row, rows) {
        AUTO(classad) *ad = named_ad("Usage", row->submitter);
        AUTO_FREE char *month = xasprintf("%04d-%02d", row->month / 100, row->month % 100);
        const char *after_group = text_after_nocase(row->submitter, row->group);

        classad_set_string(ad, "Month", month);
        classad_set_string(ad, "User",
                           after_group && *after_group == '.' ? after_group + 1 : row->submitter);
        classad_set_string(ad, "AccountingGroup", row->group);
        classad_set_real(ad, "CpuHours", row->seconds.cpus / 3600);
        classad_set_real(ad, "GpuHours", row->seconds.gpus / 3600);
        classad_set_real(ad, "WeightedHours", row->seconds.weight / 3600);
        ad_query_offer(query, ad);
    }
    ad_query_answer(query);
}

int handle_query_usage(struct request *request, struct error *error)
{
    (void)error;
    ledger_read_usage(((struct negotiator *)request->context)->ledger, answer_with_usage,
                      ad_query_new(request));
    return 0;
}

/* Leaves `*field` as it is unless the request has that attribute. */
static int read_setting(const struct classad *request, const char *name, double lowest,
                        double *field, struct error *error)
{
    const double highest = 1e15;
    const double value = classad_real(request, name, NAN);

    if (classad_lookup(request, name) == NULL) {
        return 0;
    }
    if (!(value >= lowest && value <= highest)) {
        return error_set(error, "%s has to be a number from %g to %g", name, lowest, highest);
    }
    *field = value;
    return 0;
}

static int edit_record(struct record *record, const struct classad *request, struct error *error)
{
    double began_s = (double)record->began_s;
    double last_used_s = (double)record->last_used_s;

    if (read_setting(request, "RealPriority", BEST_PRIORITY, &record->priority, error) < 0 ||
        read_setting(request, "PriorityFactor", 1, &record->factor, error) < 0 ||
        read_setting(request, "Floor", 0, &record->floor, error) < 0 ||
        read_setting(request, "Ceiling", -1, &record->ceiling, error) < 0 ||
        read_setting(request, "WeightedAccumulatedUsage", 0, &record->total.weight, error) < 0 ||
        read_setting(request, "BeginUsageTime", 0, &began_s, error) < 0 ||
        read_setting(request, "LastUsageTime", 0, &last_used_s, error) < 0) {
        return -1;
    }
    record->began_s = (int64_t)began_s;
    record->last_used_s = (int64_t)last_used_s;
    if (classad_boolean(request, "ResetUsage", false)) {
        record->total = (struct usage){ 0 };
        record->began_s = clock_wall_s();
    }
    if (classad_boolean(request, "Delete", false)) {
        *record = record_new();
    }
    return 0;
}

static int edit(struct negotiator *negotiator, const char *name, const struct classad *request,
                struct error *error)
{
    struct submitter *submitter = submitter_ref(matchmaker_shares(negotiator->matchmaker), name);

    ledger_update_record(submitter);

    struct record record = submitter->record;
    const int status = edit_record(&record, request, error);

    if (status == 0) {
        /* What has yet to go into the monthly report needs a record until it has. */
        submitter->has_record = !classad_boolean(request, "Delete", false) ||
                                submitter->in_use.slots > 0 || submitter->unbooked.slots > 0;
        submitter->record = record;
        submitter_advance(submitter);
        ledger_note_edit(negotiator->ledger, name);
    }
    submitter_unref(submitter);
    return status;
}

static int check_name(const struct shares *shares, const struct classad *request, const char *name,
                      struct error *error)
{
    const bool needs_record =
        classad_boolean(request, "Delete", false) || classad_boolean(request, "ResetUsage", false);

    if (map_get(&shares->submitters, name) != NULL) {
        return 0;
    }
    if (strlen(name) > LONGEST_NAME) {
        return error_set(error, "a submitter's name can have at most %d bytes", LONGEST_NAME);
    }
    if (strchr(name, '@') == NULL) {
        return error_set(error, "%.200s is not a submitter's full name, which is like user@domain",
                         name);
    }
    return needs_record ? error_set(error, "there is no submitter named %s", name) : 0;
}

int handle_edit_account(struct request *request, struct error *error)
{
    struct negotiator *negotiator = request->context;
    const struct shares *shares = matchmaker_shares(matchmaker_now(negotiator));
    const char *name = classad_string(request->header, "Name", "");
    const bool is_for_all = classad_boolean(request->header, "All", false);

    if (is_for_all) {
        MAP_FOREACH(entry, &shares->submitters) {
            AUTO_FREE char *each = xstrdup(map_key(entry));

            if (edit(negotiator, each, request->header, error) < 0) {
                return -1;
            }
        }
    } else if (check_name(shares, request->header, name, error) < 0 ||
               edit(negotiator, name, request->header, error) < 0) {
        return -1;
    }
    log_info("%s has edited the accounts of %s", request_author(request),
             is_for_all ? "everyone" : name);
    ledger_save(negotiator->ledger, request_defer(request));
    timer_soon(negotiator->pass);
    return 0;
}
