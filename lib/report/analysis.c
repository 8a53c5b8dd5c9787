#include "lib/report/analysis.h"

#include "lib/base/text.h"
#include "lib/classad/clauses.h"
#include "lib/classad/evaluate.h"
#include "lib/job/full_size.h"

static char *tenant_key(const char *user, const struct classad *slot)
{
    return xasprintf("%s %s", user, classad_string(slot, "Machine", ""));
}

void slot_pool_add(struct slot_pool *pool, struct classad *slot)
{
    if (classad_boolean(slot, "DynamicSlot", false)) {
        AUTO_FREE char *key = tenant_key(classad_string(slot, "RemoteOwner", ""), slot);

        map_put(&pool->tenants, key, pool);
        return;
    }
    const char *state = classad_string(slot, "State", "Unclaimed");
    const size_t place = pool->slots.count;

    if (place == 0) {
        pool->now = match_index_new(MATCH_INDEX_CACHE_BYTES);
        pool->whole = match_index_new(MATCH_INDEX_CACHE_BYTES);
    }
    bitmap_put(&pool->taken, place,
               text_equal(state, "Claimed") || text_equal(state, "Matched") ||
                   text_equal(state, "Preempting"));
    bitmap_put(&pool->set_aside, place, classad_boolean(slot, "SetAside", false));
    map_put(&pool->machines, classad_string(slot, "Machine", ""), pool);
    ARRAY_PUSH(&pool->slots,
               (struct pool_slot){ .now = classad_ref(slot), .whole = slot_at_full_size(slot) });
    (void)match_index_add(pool->now, slot, NULL);
    (void)match_index_add(pool->whole, pool->slots.items[place].whole, NULL);
}

void slot_pool_release(struct slot_pool *pool)
{
    ARRAY_FOREACH(slot, &pool->slots) {
        classad_unref(slot->now);
        classad_unref(slot->whole);
    }
    ARRAY_RELEASE(&pool->slots);
    match_index_free(TAKE(pool->now));
    match_index_free(TAKE(pool->whole));
    bitmap_release(&pool->taken);
    bitmap_release(&pool->set_aside);
    map_release(&pool->machines);
    map_release(&pool->tenants);
}

static enum verdict busy_with(const struct classad *job, const struct slot_pool *pool, size_t place)
{
    const struct classad *slot = pool->slots.items[place].now;
    const char *user = classad_string(job, "User", "?");
    AUTO_FREE char *key = tenant_key(user, slot);
    const bool is_own = bitmap_has(&pool->taken, place)
                            ? text_equal(classad_string(slot, "RemoteOwner", ""), user)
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
 * clauses. The caller owns the result, and `*clause` if that is set. */
static char *find_refusal(const struct classad *slot, const struct classad *job,
                          struct expr **clause)
{
    enum {
        DEEPEST_NAME = 8
    };
    AUTO_FREE char *name = xstrdup("Requirements");
    const struct expr *definition = classad_lookup(slot, name);
    struct value constant;

    if (classad_boolean(slot, "Draining", false)) {
        return xasprintf("the machine is being drained: %s",
                         classad_string(slot, "DrainReason", "no reason is given"));
    }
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
            *clause = failing ? expr_ref(failing) : NULL;
            return xasprintf("%s needs %s", name, buffer_text(&text));
        }
        free(name);
        name = xstrdup(next);
    }
    return xstrdup("it has no Requirements");
}

static void count_refusal(struct analysis *analysis, struct map *seen, const struct slot_pool *pool,
                          size_t place, const struct classad *job)
{
    AUTO(expr) *clause = NULL;
    AUTO_FREE char *condition = find_refusal(pool->slots.items[place].whole, job, &clause);
    struct refusal *refusal = map_get(seen, condition);

    if (refusal == NULL) {
        refusal = NEW(struct refusal);
        map_put(seen, condition, refusal);
        refusal->condition = TAKE(condition);
        refusal->clause = TAKE(clause);
        refusal->place = place;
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

/* Adds the counts among those places. */
static void score_clauses(struct analysis *analysis, struct match_query *query,
                          const struct bitmap *places)
{
    AUTO_BITMAP alone = { 0 };
    AUTO_BITMAP together = { 0 };

    bitmap_copy(&together, places);
    ARRAY_FOREACH(score, &analysis->clauses) {
        bitmap_copy(&alone, places);
        match_query_narrow_by(query, score->clause, MATCH_JOB, &alone);
        bitmap_intersect(&together, &alone);
        score->alone += bitmap_count(&alone);
        score->together += bitmap_count(&together);
    }
}

/* Judges, at their full size, the slots that the job cannot have as they are. */
static void judge_whole(struct analysis *analysis, struct classad *job,
                        const struct slot_pool *pool, struct bitmap *places)
{
    AUTO(match_query) *query = match_query_new(pool->whole, job);
    AUTO_BITMAP matching = { 0 };
    AUTO_MAP refusals = { 0 };

    score_clauses(analysis, query, places);
    analysis->verdicts[REJECTED_BY_JOB] = bitmap_count(places);
    match_query_narrow(query, MATCH_JOB, places);
    analysis->verdicts[REJECTED_BY_JOB] -= bitmap_count(places);
    bitmap_copy(&matching, places);
    match_query_narrow(query, MATCH_SLOT, &matching);
    BITMAP_FOREACH(place, places) {
        if (!bitmap_has(&matching, place)) {
            analysis->verdicts[REJECTS_JOB]++;
            count_refusal(analysis, &refusals, pool, place, job);
        } else if (bitmap_has(&pool->set_aside, place)) {
            analysis->verdicts[SET_ASIDE]++;
        } else {
            analysis->verdicts[busy_with(job, pool, place)]++;
            bitmap_put(&analysis->busy, place, true);
        }
    }
}

static void judge(struct analysis *analysis, struct classad *job, const struct slot_pool *pool)
{
    AUTO(match_query) *query = match_query_new(pool->now, job);
    AUTO_BITMAP willing = { 0 };
    AUTO_BITMAP others = { 0 };

    bitmap_copy(&willing, match_index_places(pool->now));
    bitmap_subtract(&willing, &pool->taken);
    bitmap_subtract(&willing, &pool->set_aside);
    match_query_narrow(query, MATCH_BOTH, &willing);
    analysis->verdicts[WILLING] = bitmap_count(&willing);
    score_clauses(analysis, query, &willing);
    bitmap_copy(&others, match_index_places(pool->now));
    bitmap_subtract(&others, &willing);
    judge_whole(analysis, job, pool, &others);
}

void analysis_run(struct analysis *analysis, const struct classad *job,
                  const struct slot_pool *pool)
{
    const struct expr *requirements = classad_lookup(job, "Requirements");
    AUTO(classad) *copy = classad_flatten(job);
    AUTO_EXPRS clauses = { 0 };

    if (requirements != NULL) {
        expr_split_clauses(requirements, &clauses);
    }
    ARRAY_FOREACH(clause, &clauses) {
        ARRAY_PUSH(&analysis->clauses, (struct clause_score){ .clause = expr_ref(*clause) });
    }
    if (pool->slots.count > 0) {
        judge(analysis, copy, pool);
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
        expr_unref((*refusal)->clause);
        free(*refusal);
    }
    ARRAY_RELEASE(&analysis->refusals);
    bitmap_release(&analysis->busy);
}
