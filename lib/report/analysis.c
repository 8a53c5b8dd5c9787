#include "lib/report/analysis.h"

#include "lib/base/text.h"
#include "lib/classad/clauses.h"
#include "lib/classad/evaluate.h"
#include "lib/job/custom_resources.h"

static char *tenant_key(const char *user, const struct classad *slot)
{
    return xasprintf("%s %s", user, classad_string(slot, "Machine", ""));
}

static struct classad *at_full_size(struct classad *slot)
{
    struct classad *whole = classad_new();
    AUTO_STRINGS resources = { 0 };

    classad_set_parent(whole, slot);
    text_split(classad_string(slot, "MachineResources", "Cpus Memory Disk GPUs"), LIST_SEPARATORS,
               &resources);
    ARRAY_FOREACH(resource, &resources) {
        AUTO_FREE char *name = xasprintf("TotalSlot%s", *resource);
        AUTO_FREE char *assigned = xasprintf("Assigned%s", *resource);
        const struct expr *total = classad_lookup(slot, name);
        AUTO_STRINGS devices = { 0 };

        if (total != NULL) {
            classad_set(whole, *resource, total);
        }
        text_split(classad_string(slot, assigned, ""), LIST_SEPARATORS, &devices);
        if (devices.count > 0) {
            custom_list_available(whole, *resource, &devices);
        }
    }
    return whole;
}

void slot_pool_add(struct slot_pool *pool, struct classad *slot)
{
    if (classad_boolean(slot, "DynamicSlot", false)) {
        AUTO_FREE char *key = tenant_key(classad_string(slot, "RemoteOwner", ""), slot);

        map_put(&pool->tenants, key, pool);
        return;
    }
    const bool is_partitionable = classad_boolean(slot, "PartitionableSlot", false);

    map_put(&pool->machines, classad_string(slot, "Machine", ""), pool);
    ARRAY_PUSH(&pool->slots, (struct pool_slot){ .now = classad_ref(slot),
                                                 .whole = is_partitionable ? at_full_size(slot)
                                                                           : classad_ref(slot) });
}

void slot_pool_release(struct slot_pool *pool)
{
    ARRAY_FOREACH(slot, &pool->slots) {
        classad_unref(slot->now);
        classad_unref(slot->whole);
    }
    ARRAY_RELEASE(&pool->slots);
    map_release(&pool->machines);
    map_release(&pool->tenants);
}

static bool accepts(const struct classad *ad, const struct classad *other)
{
    const struct expr *requirements = classad_lookup(ad, "Requirements");

    return requirements != NULL && expr_holds(requirements, ad, other);
}

static enum verdict judge(const struct classad *job, const struct pool_slot *slot,
                          const struct slot_pool *pool)
{
    const char *state = classad_string(slot->now, "State", "Unclaimed");
    const bool is_taken = text_equal(state, "Claimed") || text_equal(state, "Matched") ||
                          text_equal(state, "Preempting");

    if (!is_taken && classad_match(job, slot->now)) {
        return WILLING;
    }
    if (!accepts(job, slot->whole)) {
        return REJECTED_BY_JOB;
    }
    if (!accepts(slot->whole, job)) {
        return REJECTS_JOB;
    }
    const char *user = classad_string(job, "User", "?");
    AUTO_FREE char *key = tenant_key(user, slot->now);
    const bool is_own = is_taken ? text_equal(classad_string(slot->now, "RemoteOwner", ""), user)
                                 : map_get(&pool->tenants, key) != NULL;

    return is_own ? BUSY_WITH_OWN_JOBS : BUSY_WITH_OTHERS;
}

static const struct expr *first_failing(const struct exprs *clauses, const struct classad *slot,
                                        const struct classad *job)
{
    ARRAY_FOREACH(clause, clauses) {
        if (!expr_holds(*clause, slot, job)) {
            return *clause;
        }
    }
    return NULL;
}

/* Names the condition on which the slot refuses, following names such as START to their own
 * clauses. The caller frees the result. */
static char *find_refusal(const struct classad *slot, const struct classad *job)
{
    enum {
        DEEPEST_NAME = 8
    };
    AUTO_FREE char *name = xstrdup("Requirements");
    const struct expr *definition = classad_lookup(slot, name);
    struct value constant;

    for (int depth = 0; definition != NULL; depth++) {
        AUTO_EXPRS clauses = { 0 };
        AUTO_BUFFER text = { 0 };

        expr_split_clauses(definition, &clauses);
        const struct expr *failing = first_failing(&clauses, slot, job);

        expr_print(failing ? failing : definition, SYNTAX_OLD, &text);
        if (expr_is_literal(definition, &constant)) {
            return xasprintf("%s = %s", name, buffer_text(&text));
        }
        const char *unscoped = text_after_nocase(buffer_text(&text), "MY.");
        const char *next = unscoped ? unscoped : buffer_text(&text);

        definition = depth < DEEPEST_NAME ? classad_lookup(slot, next) : NULL;
        if (definition == NULL) {
            return xasprintf("%s needs %s", name, buffer_text(&text));
        }
        free(name);
        name = xstrdup(next);
    }
    return xstrdup("it has no Requirements");
}

static void count_refusal(struct analysis *analysis, struct map *seen, const struct classad *slot,
                          const struct classad *job)
{
    AUTO_FREE char *condition = find_refusal(slot, job);
    struct refusal *refusal = map_get(seen, condition);

    if (refusal == NULL) {
        refusal = NEW(struct refusal);
        map_put(seen, condition, refusal);
        refusal->condition = TAKE(condition);
        ARRAY_PUSH(&analysis->refusals, refusal);
    }
    refusal->slots++;
}

static int compare_refusals(const void *first, const void *second)
{
    const struct refusal *a = *(struct refusal *const *)first;
    const struct refusal *b = *(struct refusal *const *)second;

    return (a->slots < b->slots) - (a->slots > b->slots);
}

static void score_clauses(struct analysis *analysis, const struct classad *job,
                          const struct classad *slot)
{
    bool all_hold = true;

    ARRAY_FOREACH(score, &analysis->clauses) {
        const bool holds = expr_holds(score->clause, job, slot);

        all_hold &= holds;
        score->alone += holds;
        score->together += all_hold;
    }
}

void analysis_run(struct analysis *analysis, const struct classad *job,
                  const struct slot_pool *pool)
{
    const struct expr *requirements = classad_lookup(job, "Requirements");
    AUTO_EXPRS clauses = { 0 };
    AUTO_MAP refusals = { 0 };

    if (requirements != NULL) {
        expr_split_clauses(requirements, &clauses);
    }
    ARRAY_FOREACH(clause, &clauses) {
        ARRAY_PUSH(&analysis->clauses, (struct clause_score){ .clause = expr_ref(*clause) });
    }
    ARRAY_FOREACH(slot, &pool->slots) {
        const enum verdict verdict = judge(job, slot, pool);

        analysis->verdicts[verdict]++;
        score_clauses(analysis, job, verdict == WILLING ? slot->now : slot->whole);
        if (verdict == REJECTS_JOB) {
            count_refusal(analysis, &refusals, slot->whole, job);
        }
    }
    if (analysis->refusals.count > 1) {
        qsort(analysis->refusals.items, analysis->refusals.count, sizeof *analysis->refusals.items,
              compare_refusals);
    }
}

void analysis_release(struct analysis *analysis)
{
    ARRAY_FOREACH(score, &analysis->clauses) {
        expr_unref(score->clause);
    }
    ARRAY_RELEASE(&analysis->clauses);
    ARRAY_FOREACH(refusal, &analysis->refusals) {
        free((*refusal)->condition);
        free(*refusal);
    }
    ARRAY_RELEASE(&analysis->refusals);
}
