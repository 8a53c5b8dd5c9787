#include "lib/match/term.h"

#include <math.h>

#include "lib/classad/evaluate.h"

enum {
    /* Judging one slot takes about as long as uniting so many words of two bitmaps. */
    WORDS_A_SLOT = 16
};

struct result {
    double value;
    uint64_t born; /* of the group that it is for; 0 for none */
};

struct term {
    struct cached cached;
    struct view *view;
    size_t wanted_count; /* of the view, when the footprint was taken */
    struct source source;
    enum reading reading;
    struct exprs footprint; /* in the job, after the source's own expression */
    enum influence influences;
    size_t fixed_bytes;

    ARRAY(struct result) results; /* by the group's id */
    struct bitmap known;          /* the places for which one of the next two is true */
    struct bitmap holds;
    struct series series;
    bool has_read_clock; /* for any of these */
    uint64_t tick;
    uint64_t seen_moves; /* of the view */
};

double reading_of(enum reading reading, const struct expr *expr, enum match_side my,
                  const struct classad *job, const struct classad *slot)
{
    const struct classad *own = my == MATCH_JOB ? job : slot;
    const struct classad *other = my == MATCH_JOB ? slot : job;
    const double exact_below = 0x1p53;
    double number = NAN;

    if (reading == READ_VERDICT) {
        return expr_holds(expr, own, other);
    }

    const struct value value = expr_evaluate(expr, own, other);

    if (reading == READ_RANK) {
        return value_to_real(value, &number) && !isnan(number) ? number : 0;
    }
    if (value.type == VALUE_INTEGER || value.type == VALUE_REAL) {
        (void)value_to_real(value, &number);
    }
    return fabs(number) < exact_below ? number : NAN;
}

static void empty(struct cached *item)
{
    struct term *term = (struct term *)item;

    ARRAY_RELEASE(&term->results);
    bitmap_release(&term->known);
    bitmap_release(&term->holds);
    series_release(&term->series);
    term->has_read_clock = false;
}

static void destroy(struct cached *item)
{
    struct term *term = (struct term *)item;

    cached_unref(&term->view->cached);
    exprs_release(&term->footprint);
    free(term);
}

static const struct cached_kind term_kind = { empty, destroy };

static void touch(struct term *term)
{
    cached_touch(&term->cached,
                 term->fixed_bytes + series_bytes(&term->series) +
                     term->results.capacity * sizeof(struct result) +
                     (term->known.word_count + term->holds.word_count) * sizeof(uint64_t));
}

/* The job reads attributes of the slots, whose formulas read the job, whose formulas read the
 * slots again. This follows them until nothing more turns up. */
static void trace(struct term *term, struct match_index *index, const struct classad *job)
{
    const struct expr *own = term->source.my == MATCH_JOB ? term->source.expr : NULL;
    const struct name_set nothing = { 0 };
    AUTO_NAME_SET asked = { 0 };

    for (;;) {
        exprs_release(&term->footprint);
        ARRAY_PUSH(&term->footprint, expr_ref(term->source.expr));
        term->influences = footprint_take(job, own, term->view ? &term->view->wanted : &nothing,
                                          &term->footprint, &asked);
        if (term->view != NULL && term->view->asked.count == asked.count) {
            term->wanted_count = term->view->wanted.count;
            return;
        }
        if (term->view != NULL) {
            cached_unref(&term->view->cached);
        }
        term->view = view_get(index, &term->source, &asked);
    }
}

static struct term *term_get(struct match_index *index, const struct source *source,
                             enum reading reading, const struct classad *job)
{
    struct term *term = NEW(struct term);
    AUTO_BUFFER key = { 0 };

    *term = (struct term){ .source = *source, .reading = reading, .tick = index->tick };
    trace(term, index, job);
    key_add(&key, (uintptr_t)term->view);
    key_add(&key, term->wanted_count);
    key_add(&key, reading);
    key_add_exprs(&key, &term->footprint);

    struct term *same = cache_find(&index->cache, &key);

    if (same != NULL) {
        destroy(&term->cached);
        return same;
    }
    term->fixed_bytes = sizeof(*term) + 2 * key.length;
    ARRAY_FOREACH(expr, &term->footprint) {
        term->fixed_bytes += *expr != NULL ? expr_length(*expr) : 0;
    }
    cache_add(&index->cache, &key, &term_kind, &term->cached);
    return term;
}

static void catch_up(struct term *term, const struct match_index *index)
{
    if (term->has_read_clock && term->tick < index->expired) {
        empty(&term->cached);
    }
    view_forget_moved(term->view, &term->seen_moves, &term->known);
    term->tick = index->tick;
    touch(term);
}

void term_prepare(struct term **term, struct match_index *index, const struct source *source,
                  enum reading reading, const struct classad *job)
{
    struct term *former = *term;

    if (former != NULL) {
        view_catch_up(former->view);
    }
    if (former == NULL || former->wanted_count != former->view->wanted.count) {
        *term = term_get(index, source, reading, job);
        term_unref(former);
    }
    catch_up(*term, index);
}

bool term_is_prepared(const struct term *term)
{
    return term != NULL && term->tick == term->view->index->tick &&
           term->view->tick == term->tick && term->wanted_count == term->view->wanted.count;
}

struct term *term_ref(struct term *term)
{
    term->cached.references++;
    return term;
}

void term_unref(struct term *term)
{
    if (term != NULL) {
        cached_unref(&term->cached);
    }
}

bool term_reads_job(const struct term *term)
{
    return term->footprint.count > 1;
}

const struct partition *term_groups(const struct term *term)
{
    return &term->view->groups;
}

enum influence term_influences(const struct term *term, const struct group *group)
{
    return term->influences | (group != NULL ? group->influences : term->view->influences);
}

static double evaluate(const struct term *term, const struct classad *job, size_t place)
{
    const struct match_index *index = term->view->index;

    return reading_of(term->reading, source_expr(&term->source, index, place), term->source.my, job,
                      index->slots.items[place]->ad);
}

static struct result *make_room(struct term *term, const struct group *group)
{
    if (term->results.count <= group->id) {
        while (term->results.count <= group->id) {
            ARRAY_PUSH(&term->results, (struct result){ 0 });
        }
        touch(term);
    }
    return &term->results.items[group->id];
}

void term_look_ahead(const struct term *term, size_t word, uint64_t bits)
{
    view_look_ahead(term->view, word, bits);
}

double term_result(struct term *term, const struct classad *job, size_t place)
{
    const struct group *group = term->view->groups.of_place.items[place];
    const enum influence influences = term_influences(term, group);

    if (influences & INFLUENCE_ERRATIC) {
        return evaluate(term, job, place);
    }

    struct result *result = make_room(term, group);

    if (result->born != group->born) {
        *result = (struct result){ evaluate(term, job, place), group->born };
        term->has_read_clock |= (influences & INFLUENCE_CLOCK) != 0;
    }
    return result->value;
}

struct series *term_series(struct term *term, const struct classad *job,
                           const struct bitmap *places)
{
    for (size_t word = 0; word < places->word_count; word++) {
        const uint64_t unknown = places->words[word] & ~bitmap_word(&term->known, word);

        if (unknown != 0) {
            term_look_ahead(term, word, unknown);
        }
        BITS_FOREACH(bit, unknown) {
            const size_t place = word * BITMAP_WORD_BITS + bit;
            const struct group *group = partition_group(term_groups(term), place);
            const bool is_erratic = term_influences(term, group) & INFLUENCE_ERRATIC;

            series_put(&term->series, place, is_erratic ? NAN : term_result(term, job, place));
            bitmap_put(&term->known, place, true);
        }
    }
    touch(term);
    return &term->series;
}

static void judge_group(struct term *term, const struct classad *job, const struct group *group,
                        struct bitmap *open)
{
    const size_t place = bitmap_first_shared(&group->members, open);

    if (place != BITMAP_END && !(term_influences(term, group) & INFLUENCE_ERRATIC)) {
        const bool holds = source_expr(&term->source, term->view->index, place) == NULL ||
                           term_result(term, job, place) != 0;

        (holds ? bitmap_unite : bitmap_subtract)(&term->holds, &group->members);
        bitmap_unite(&term->known, &group->members);
    }
}

void term_find_open(struct term *term, const struct classad *job, const struct bitmap *places,
                    struct bitmap *open)
{
    const struct partition *groups = term_groups(term);

    bitmap_copy(open, places);
    bitmap_subtract(open, &term->known);
    if (bitmap_has_more_than(open, groups->mapped.count * open->word_count / WORDS_A_SLOT)) {
        ARRAY_FOREACH(group, &groups->mapped) {
            if (*group != NULL) {
                judge_group(term, job, *group, open);
            }
        }
        bitmap_subtract(open, &term->known);
    }
}

void term_note_verdict(struct term *term, size_t place, bool holds)
{
    const enum influence influences =
        term_influences(term, partition_group(term_groups(term), place));

    bitmap_put(&term->known, place, !(influences & INFLUENCE_ANYTHING));
    bitmap_put(&term->holds, place, holds);
    term->has_read_clock |= (influences & INFLUENCE_CLOCK) != 0;
}

const struct bitmap *term_verdicts(struct term *term)
{
    touch(term);
    return &term->holds;
}
