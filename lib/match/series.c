/* Each block remembers how the last bound cut it. Requests differ far more finely than machines do,
 * so the next bound mostly falls between the same two numbers, and cuts it the same way. */
#include "lib/match/series.h"

#include <math.h>

/* True of every bound between `low` and `high`, or of the one that is equal to both. */
struct cut {
    double low;
    double high;
    uint64_t less;
    uint64_t equal;
    uint64_t greater;
};

struct series_block {
    struct cut cut;
    double numbers[BITMAP_WORD_BITS];
};

void series_put(struct series *series, size_t place, double number)
{
    while (series->blocks.count <= place / BITMAP_WORD_BITS) {
        ARRAY_PUSH(&series->blocks, NEW(struct series_block));
    }

    struct series_block *block = series->blocks.items[place / BITMAP_WORD_BITS];

    block->numbers[place % BITMAP_WORD_BITS] = number;
    block->cut = (struct cut){ .low = NAN, .high = NAN };
}

static bool cuts_alike(const struct cut *cut, double bound)
{
    return cut->equal != 0 ? bound == cut->low : cut->low < bound && bound < cut->high;
}

static struct cut cut_at(const struct series_block *block, double bound)
{
    struct cut cut = { .low = -INFINITY, .high = INFINITY };

    for (int i = 0; i < BITMAP_WORD_BITS; i++) {
        const double number = block->numbers[i];

        cut.less |= (uint64_t)(number < bound) << i;
        cut.equal |= (uint64_t)(number == bound) << i;
        cut.greater |= (uint64_t)(number > bound) << i;
        cut.low = number <= bound && number > cut.low ? number : cut.low;
        cut.high = number >= bound && number < cut.high ? number : cut.high;
    }
    return cut;
}

void series_compare(struct series *series, enum order order, double bound,
                    const struct bitmap *among, struct bitmap *open, struct bitmap *passed)
{
    bitmap_reserve(passed, open->word_count);
    for (size_t word = 0; word < open->word_count && !isnan(bound); word++) {
        const uint64_t asked = open->words[word] & bitmap_word(among, word);

        if (asked == 0) {
            continue;
        }

        struct series_block *block = series->blocks.items[word];
        const struct cut *cut = &block->cut;

        if (!cuts_alike(cut, bound)) {
            block->cut = cut_at(block, bound);
        }
        open->words[word] &= ~(asked & (cut->less | cut->equal | cut->greater));
        passed->words[word] |=
            asked & ((order & ORDER_LESS ? cut->less : 0) | (order & ORDER_EQUAL ? cut->equal : 0) |
                     (order & ORDER_GREATER ? cut->greater : 0));
    }
}

size_t series_bytes(const struct series *series)
{
    return series->blocks.count * sizeof(struct series_block);
}

void series_release(struct series *series)
{
    ARRAY_FOREACH(block, &series->blocks) {
        free(*block);
    }
    ARRAY_RELEASE(&series->blocks);
}
