/* bitmap.h - sets of small numbers. A zeroed bitmap is empty and ready, and it grows by itself. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    BITMAP_WORD_BITS = 64
};

#define BITMAP_END SIZE_MAX

struct bitmap {
    uint64_t *words;
    size_t word_count;
};

#define AUTO_BITMAP __attribute__((cleanup(bitmap_release))) struct bitmap

void bitmap_release(struct bitmap *bitmap);
/* Makes sure of that many words. */
void bitmap_reserve(struct bitmap *bitmap, size_t word_count);

void bitmap_put(struct bitmap *bitmap, size_t member, bool is_in);
void bitmap_clear(struct bitmap *bitmap);
void bitmap_copy(struct bitmap *to, const struct bitmap *from);
void bitmap_unite(struct bitmap *bitmap, const struct bitmap *other);
void bitmap_intersect(struct bitmap *bitmap, const struct bitmap *other);
void bitmap_subtract(struct bitmap *bitmap, const struct bitmap *other);

static inline bool bitmap_has(const struct bitmap *bitmap, size_t member)
{
    return member / BITMAP_WORD_BITS < bitmap->word_count &&
           (bitmap->words[member / BITMAP_WORD_BITS] >> member % BITMAP_WORD_BITS & 1);
}

/* The members from 64 times `word` on, as bits. */
static inline uint64_t bitmap_word(const struct bitmap *bitmap, size_t word)
{
    return word < bitmap->word_count ? bitmap->words[word] : 0;
}

/* Declares `bit` as the number of each that is set in `word`, the least first. */
#define BITS_FOREACH(bit, word)                                                                    \
    for (uint64_t bit##_left = (word), (bit) = 0;                                                  \
         bit##_left != 0 && ((bit) = __builtin_ctzll(bit##_left), true);                           \
         bit##_left &= bit##_left - 1)

/* The least member of both, or BITMAP_END. */
size_t bitmap_first_shared(const struct bitmap *a, const struct bitmap *b);
bool bitmap_has_more_than(const struct bitmap *bitmap, size_t count);
size_t bitmap_count(const struct bitmap *bitmap);
/* The least member that is not below `from`, or BITMAP_END. */
size_t bitmap_next(const struct bitmap *bitmap, size_t from);

static inline bool bitmap_is_empty(const struct bitmap *bitmap)
{
    return bitmap_next(bitmap, 0) == BITMAP_END;
}

/* Declares `member` as each one in turn, the least first. The body may take that one out. */
#define BITMAP_FOREACH(member, bitmap)                                                             \
    for (size_t(member) = bitmap_next(bitmap, 0); (member) != BITMAP_END;                          \
         (member) = bitmap_next(bitmap, (member) + 1))
