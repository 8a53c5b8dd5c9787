#include "lib/match/bitmap.h"

#include <string.h>
#include <sys/param.h>

#include "lib/base/memory.h"

void bitmap_release(struct bitmap *bitmap)
{
    free(TAKE(bitmap->words));
    bitmap->word_count = 0;
}

void bitmap_reserve(struct bitmap *bitmap, size_t word_count)
{
    const size_t former_count = bitmap->word_count;

    if (word_count > former_count) {
        bitmap->word_count = MAX(word_count, former_count + former_count / 4);
        bitmap->words = xreallocarray(bitmap->words, bitmap->word_count, sizeof(uint64_t));
        memset(bitmap->words + former_count, 0,
               (bitmap->word_count - former_count) * sizeof(uint64_t));
    }
}

void bitmap_put(struct bitmap *bitmap, size_t member, bool is_in)
{
    const size_t word = member / BITMAP_WORD_BITS;
    const uint64_t bit = UINT64_C(1) << member % BITMAP_WORD_BITS;

    if (is_in) {
        bitmap_reserve(bitmap, word + 1);
        bitmap->words[word] |= bit;
    } else if (word < bitmap->word_count) {
        bitmap->words[word] &= ~bit;
    }
}

static void clear_from(struct bitmap *bitmap, size_t word)
{
    if (word < bitmap->word_count) {
        memset(bitmap->words + word, 0, (bitmap->word_count - word) * sizeof(uint64_t));
    }
}

void bitmap_clear(struct bitmap *bitmap)
{
    clear_from(bitmap, 0);
}

void bitmap_copy(struct bitmap *to, const struct bitmap *from)
{
    bitmap_reserve(to, from->word_count);
    if (from->word_count > 0) {
        memmove(to->words, from->words, from->word_count * sizeof(uint64_t));
    }
    clear_from(to, from->word_count);
}

void bitmap_unite(struct bitmap *bitmap, const struct bitmap *other)
{
    bitmap_reserve(bitmap, other->word_count);
    for (size_t i = 0, count = other->word_count; i < count; i++) {
        bitmap->words[i] |= other->words[i];
    }
}

void bitmap_intersect(struct bitmap *bitmap, const struct bitmap *other)
{
    for (size_t i = 0, count = MIN(bitmap->word_count, other->word_count); i < count; i++) {
        bitmap->words[i] &= other->words[i];
    }
    clear_from(bitmap, other->word_count);
}

void bitmap_subtract(struct bitmap *bitmap, const struct bitmap *other)
{
    for (size_t i = 0, count = MIN(bitmap->word_count, other->word_count); i < count; i++) {
        bitmap->words[i] &= ~other->words[i];
    }
}

size_t bitmap_first_shared(const struct bitmap *a, const struct bitmap *b)
{
    for (size_t i = 0; i < MIN(a->word_count, b->word_count); i++) {
        if (a->words[i] & b->words[i]) {
            return i * BITMAP_WORD_BITS + __builtin_ctzll(a->words[i] & b->words[i]);
        }
    }
    return BITMAP_END;
}

bool bitmap_has_more_than(const struct bitmap *bitmap, size_t count)
{
    size_t found = 0;

    for (size_t i = 0; i < bitmap->word_count && found <= count; i++) {
        found += bitmap->words[i] != 0 ? __builtin_popcountll(bitmap->words[i]) : 0;
    }
    return found > count;
}

size_t bitmap_count(const struct bitmap *bitmap)
{
    size_t count = 0;

    for (size_t i = 0; i < bitmap->word_count; i++) {
        count += bitmap->words[i] != 0 ? __builtin_popcountll(bitmap->words[i]) : 0;
    }
    return count;
}

size_t bitmap_next(const struct bitmap *bitmap, size_t from)
{
    uint64_t mask = UINT64_MAX << from % BITMAP_WORD_BITS;

    for (size_t i = from / BITMAP_WORD_BITS; i < bitmap->word_count; i++, mask = UINT64_MAX) {
        if (bitmap->words[i] & mask) {
            return i * BITMAP_WORD_BITS + __builtin_ctzll(bitmap->words[i] & mask);
        }
    }
    return BITMAP_END;
}
