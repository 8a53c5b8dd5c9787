/* The index against its oracle, the plain evaluator, on random pools that keep changing. */
#include <math.h>
#include <string.h>
#include <unistd.h>

#include "lib/base/clock.h"
#include "lib/classad/evaluate.h"
#include "lib/match/slots.h"
#include "tests/unit/testing.h"

enum {
    PLACE_COUNT = 70, /* more than a word of a bitmap */
    JOB_COUNT = 12,
    STEP_COUNT = 500,
    ROUNDS = 24,
};

#define ONE_OF(dice, choices) ((choices)[roll(dice, COUNT_OF(choices))])

/* Both kinds of ad draw on the same few names, so that they hide and read each other's. */
static const char *const names[] = { "A", "B", "C", "D", "Start", "Nest" };

static void add_term(struct dice *dice, int depth, struct buffer *text);

static void add_leaf(struct dice *dice, struct buffer *text)
{
    static const char *const scopes[] = { "", "MY.", "TARGET.", "TARGET." };
    static const char *const constants[] = {
        "0",    "1",     "2",     "3",         "2.0",   "2.5",           "true",
        "true", "false", "\"x\"", "undefined", "error", "real(\"NaN\")", "\"Y\"",
    };
    static const char *const oddities[] = {
        "9007199254740993",
        "9007199254740992",
        "eval(\"TARGET.B\")",
        "eval(\"C\")",
        "TARGET[\"A\"]",
        "TARGET[strcat(\"C\")]",
        "TARGET.Nest.A",
        "[A = B; E = C].A",
        "Nest.D",
        "{A, TARGET.A}[1]",
        "relTime(2)",
        "size(TARGET)",
        "countMatches(TARGET.B, {[A = 1], [C = 2]})",
        "countMatches(MY.C, {TARGET.Nest})",
    };
    const int kind = roll(dice, 20);

    if (kind < 12) {
        buffer_add_text(text, ONE_OF(dice, scopes));
        buffer_add_text(text, names[roll(dice, 4)]);
    } else {
        buffer_add_text(text, kind < 19 ? ONE_OF(dice, constants) : ONE_OF(dice, oddities));
    }
}

static void add_term(struct dice *dice, int depth, struct buffer *text)
{
    static const char *const operators[] = { "<",   "<=", ">=", ">=", ">",  "!=", "=?=",
                                             "=!=", "+",  "||", "||", "&&", "?:" };

    if (depth == 0) {
        add_leaf(dice, text);
        return;
    }
    buffer_add_char(text, '(');
    add_term(dice, roll(dice, depth), text);
    buffer_printf(text, " %s ", ONE_OF(dice, operators));
    add_term(dice, roll(dice, depth), text);
    buffer_add_char(text, ')');
}

static struct expr *parsed(const char *text)
{
    struct error error;
    struct expr *expr = expr_parse(text, SYNTAX_NEW, &error);

    assert_non_null(expr);
    return expr;
}

/* There are few texts in a world, so that ads come to share them. */
struct world {
    struct dice dice;
    struct exprs formulas;
    struct exprs conditions;
    struct match_index *index;
    struct classad *slots[PLACE_COUNT];
    struct classad *jobs[JOB_COUNT];
    struct match_query *queries[JOB_COUNT];
    size_t slots_made;
    size_t admitted;
    size_t refused;
};

static const struct expr *one_of(struct world *world, const struct exprs *exprs)
{
    return exprs->items[roll(&world->dice, exprs->count)];
}

static void invent_texts(struct world *world)
{
    for (int i = 0; i < 8; i++) {
        AUTO_BUFFER formula = { 0 };
        AUTO_BUFFER condition = { 0 };

        add_term(&world->dice, roll(&world->dice, 3), &formula);
        ARRAY_PUSH(&world->formulas, parsed(buffer_text(&formula)));
        add_term(&world->dice, 1, &condition);
        for (int more = roll(&world->dice, 3); more > 0; more--) {
            buffer_add_text(&condition, roll(&world->dice, 4) ? " && " : " && MY.Start && ");
            add_term(&world->dice, 1 + roll(&world->dice, 2), &condition);
        }
        ARRAY_PUSH(&world->conditions, parsed(buffer_text(&condition)));
    }
}

static void change_attribute(struct world *world, struct classad *ad, size_t which)
{
    static const char *const nests[] = { "[A = 1]", "[A = C; D = 2]", "[B = TARGET.D]" };
    const char *name = which < COUNT_OF(names) ? names[which] : "Requirements";
    const int kind = roll(&world->dice, 16);

    if (kind == 0) {
        classad_remove(ad, name);
    } else if (which == COUNT_OF(names) - 1) {
        classad_set_formula(ad, name, ONE_OF(&world->dice, nests));
    } else if (which >= 4 && kind < 10) {
        classad_set(ad, name, one_of(world, &world->conditions));
    } else if (kind < 3) {
        classad_set(ad, name, one_of(world, &world->formulas));
    } else {
        classad_set_integer(ad, name, which >= 4 ? 1 : roll(&world->dice, 4));
    }
}

static struct classad *random_ad(struct world *world)
{
    struct classad *ad = classad_new();

    for (size_t which = 0; which <= COUNT_OF(names); which++) {
        change_attribute(world, ad, which);
    }
    return ad;
}

static void change_slot(struct world *world)
{
    const size_t place = roll(&world->dice, PLACE_COUNT);
    struct classad *slot = world->slots[place];

    if (slot == NULL) {
        AUTO_FREE char *name = xasprintf("slot%zu_%zu", place % 11, world->slots_made++);

        slot = random_ad(world);
        classad_set_string(slot, "Name", name);
        world->slots[match_index_add(world->index, slot, slot)] = slot;
    } else if (roll(&world->dice, 8) == 0) {
        assert_ptr_equal(match_index_data(world->index, place), slot);
        match_index_remove(world->index, place);
        classad_unref(TAKE(world->slots[place]));
    } else {
        change_attribute(world, slot, roll(&world->dice, COUNT_OF(names) + 1));
        match_index_update(world->index, place, slot);
    }
}

/* The new job differs from another in one attribute, which its terms must notice or not need. */
static void replace_job(struct world *world, size_t which)
{
    const struct classad *model = world->jobs[roll(&world->dice, JOB_COUNT)];
    struct classad *job = model != NULL ? classad_copy(model) : random_ad(world);

    change_attribute(world, job, roll(&world->dice, COUNT_OF(names) + 1));
    match_query_free(world->queries[which]);
    classad_unref(world->jobs[which]);
    world->jobs[which] = job;
    world->queries[which] = match_query_new(world->index, job);
}

static bool accepts(const struct classad *my, const struct classad *target)
{
    return expr_holds(classad_lookup(my, "Requirements"), my, target);
}

static void check_requirements(struct world *world, size_t which)
{
    const struct classad *job = world->jobs[which];
    const enum match_side sides = 1 + roll(&world->dice, MATCH_BOTH);
    const int one_in = 1 << roll(&world->dice, 3) * 2;
    AUTO_BITMAP asked = { 0 };
    AUTO_BITMAP found = { 0 };

    for (size_t place = 0; place < PLACE_COUNT; place++) {
        bitmap_put(&asked, place, roll(&world->dice, one_in) == 0);
    }
    bitmap_copy(&found, &asked);
    match_query_narrow(world->queries[which], sides, &found);
    for (size_t place = 0; place < PLACE_COUNT; place++) {
        const struct classad *slot = world->slots[place];
        const bool is_tried = slot != NULL && bitmap_has(&asked, place);
        const bool holds = is_tried && (sides == MATCH_BOTH  ? classad_match(job, slot)
                                        : sides == MATCH_JOB ? accepts(job, slot)
                                                             : accepts(slot, job));

        assert_int_equal(bitmap_has(&found, place), holds);
        world->admitted += holds;
        world->refused += is_tried && !holds;
    }
}

static void check_formula(struct world *world, size_t which)
{
    const struct expr *formula = one_of(world, &world->formulas);
    const enum match_side my = roll(&world->dice, 2) ? MATCH_JOB : MATCH_SLOT;
    AUTO_BITMAP found = { 0 };

    bitmap_copy(&found, match_index_places(world->index));
    match_query_narrow_by(world->queries[which], formula, my, &found);
    BITMAP_FOREACH(place, match_index_places(world->index)) {
        const struct classad *own = my == MATCH_JOB ? world->jobs[which] : world->slots[place];
        const struct classad *other = my == MATCH_JOB ? world->slots[place] : world->jobs[which];
        double rank = 0;

        assert_int_equal(bitmap_has(&found, place), expr_holds(formula, own, other));
        (void)value_to_real(expr_evaluate(formula, own, other), &rank);
        assert_true(match_query_rank(world->queries[which], formula, my, place) ==
                    (isnan(rank) ? 0 : rank));
    }
}

static double rank_by(const struct match_criterion *criterion, const struct classad *job,
                      const struct classad *slot)
{
    const bool is_jobs = criterion->my == MATCH_JOB;
    double rank = 0;

    (void)value_to_real(expr_evaluate(criterion->rank, is_jobs ? job : slot, is_jobs ? slot : job),
                        &rank);
    return isnan(rank) ? 0 : rank;
}

static void check_best(struct world *world, size_t which)
{
    const struct classad *job = world->jobs[which];
    const struct match_criterion criteria[] = {
        { world->formulas.items[roll(&world->dice, 2)], MATCH_JOB },
        { roll(&world->dice, 2) ? world->formulas.items[2] : NULL, MATCH_SLOT },
    };
    AUTO_BITMAP asked = { 0 };
    size_t best = BITMAP_END;

    BITMAP_FOREACH(place, match_index_places(world->index)) {
        bitmap_put(&asked, place, roll(&world->dice, 2) == 0);
    }
    BITMAP_FOREACH(place, &asked) {
        const struct classad *slot = world->slots[place];
        int order = best == BITMAP_END;

        for (size_t i = 0; order == 0 && i < COUNT_OF(criteria); i++) {
            const double rank = rank_by(&criteria[i], job, slot);
            const double best_rank = rank_by(&criteria[i], job, world->slots[best]);

            order = (rank > best_rank) - (rank < best_rank);
        }
        order = order
                    ?: strverscmp(classad_string(world->slots[best], "Name", ""),
                                  classad_string(slot, "Name", ""));
        best = order > 0 ? place : best;
    }
    assert_int_equal(match_query_best(world->queries[which], criteria, COUNT_OF(criteria), &asked),
                     best);
}

static void live(struct world *world, size_t cache_bytes)
{
    world->index = match_index_new(cache_bytes);
    invent_texts(world);
    for (size_t i = 0; i < JOB_COUNT; i++) {
        replace_job(world, i);
    }
    for (int step = 0; step < STEP_COUNT; step++) {
        const size_t which = roll(&world->dice, JOB_COUNT);

        for (int changes = roll(&world->dice, 4); changes > 0; changes--) {
            change_slot(world);
        }
        if (roll(&world->dice, 3) == 0) {
            replace_job(world, which);
        }
        check_requirements(world, which);
        assert_true(world->index->cache.bytes <= cache_bytes);
        if (step % 4 == 0) {
            check_formula(world, which);
        }
        if (step % 7 == 0) {
            match_index_catch_up(world->index);
        }
        check_best(world, which);
    }
    for (size_t i = 0; i < JOB_COUNT; i++) {
        match_query_free(world->queries[i]);
        classad_unref(world->jobs[i]);
    }
    for (size_t place = 0; place < PLACE_COUNT; place++) {
        classad_unref(world->slots[place]);
    }
    match_index_free(world->index);
    exprs_release(&world->formulas);
    exprs_release(&world->conditions);
}

static void test_agrees_with_the_plain_evaluator(void **state)
{
    static const size_t cache_sizes[] = { MATCH_INDEX_CACHE_BYTES, MATCH_INDEX_CACHE_BYTES, 40000,
                                          0 };
    struct dice dice = dice_new(7);
    size_t admitted = 0;
    size_t refused = 0;

    (void)state;
    for (size_t round = 0; round < ROUNDS; round++) {
        struct world world = { .dice = dice };

        live(&world, cache_sizes[round % COUNT_OF(cache_sizes)]);
        dice = world.dice;
        admitted += world.admitted;
        refused += world.refused;
    }
    assert_true(admitted > refused / 5 && refused > admitted / 5);
}

static struct match_index *pool_of(size_t count, const char *requirements)
{
    struct match_index *index = match_index_new(MATCH_INDEX_CACHE_BYTES);

    for (size_t i = 0; i < count; i++) {
        AUTO(classad) *slot = classad_new();

        classad_set_integer(slot, "Memory", (int64_t)i);
        classad_set_formula(slot, "Requirements", requirements);
        (void)match_index_add(index, slot, NULL);
    }
    return index;
}

static size_t count_matches(struct match_index *index, const char *requirements)
{
    AUTO(classad) *job = classad_new();
    AUTO_BITMAP places = { 0 };

    classad_set_formula(job, "Requirements", requirements);

    AUTO(match_query) *query = match_query_new(index, job);

    bitmap_copy(&places, match_index_places(index));
    match_query_narrow(query, MATCH_BOTH, &places);
    return bitmap_count(&places);
}

static void test_the_clock_is_read_again_after_an_expiry(void **state)
{
    const int64_t due_s = clock_wall_s() + 2;
    AUTO_FREE char *is_due = xasprintf("time() >= %lld", (long long)due_s);
    AUTO(match_index) *willing = pool_of(10, "true");
    AUTO(match_index) *waiting = pool_of(10, is_due);

    (void)state;
    if (count_matches(willing, is_due) + count_matches(waiting, "true") > 0) {
        assert_true(clock_wall_s() >= due_s);
        skip();
    }
    while (clock_wall_s() < due_s) {
        (void)usleep(20000);
    }
    assert_int_equal(count_matches(willing, is_due) + count_matches(waiting, "true"), 0);
    match_index_expire(willing);
    match_index_expire(waiting);
    assert_int_equal(count_matches(willing, is_due) + count_matches(waiting, "true"), 20);
}

static void test_chance_falls_on_each_slot_by_itself(void **state)
{
    AUTO(match_index) *index = pool_of(1000, "true");

    (void)state;
    assert_in_range(count_matches(index, "random(2) < 1"), 300, 700);
    assert_in_range(count_matches(index, "random(2) == 1"), 300, 700);
}

static void test_more_clauses_and_names_than_are_tracked(void **state)
{
    AUTO_BUFFER clauses = { 0 };
    AUTO_BUFFER sum = { 0 };

    (void)state;
    for (int i = 0; i < 2 * NAME_SET_MAX; i++) {
        buffer_printf(&clauses, "TARGET.X%d =?= undefined && ", i);
        buffer_printf(&sum, "(TARGET.Y%d ?: 0) + ", i);
    }
    buffer_add_text(&clauses, "Memory >= 4");
    buffer_add_text(&sum, "Memory < 7");

    AUTO(match_index) *index = pool_of(10, buffer_text(&clauses));

    assert_int_equal(count_matches(index, buffer_text(&sum)), 3);
    assert_int_equal(count_matches(index, "Requirements && Requirements"), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_agrees_with_the_plain_evaluator),
        cmocka_unit_test(test_the_clock_is_read_again_after_an_expiry),
        cmocka_unit_test(test_chance_falls_on_each_slot_by_itself),
        cmocka_unit_test(test_more_clauses_and_names_than_are_tracked),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
