/* cache.h - shared results under keys, and a limit on their memory. Private to lib/match. */
#pragma once

#include <sys/queue.h>

#include "lib/classad/clauses.h"

struct cached;

struct cached_kind {
    /* Frees what can be worked out again. */
    void (*empty)(struct cached *item);
    /* Frees the rest, and the item. */
    void (*destroy)(struct cached *item);
};

/* The first member of whatever is kept. An item that is in use is emptied, but stays. */
struct cached {
    const struct cached_kind *kind;
    struct cache *cache;
    char *key;
    size_t references;
    size_t bytes;
    bool is_listed;
    TAILQ_ENTRY(cached) by_use;
};

struct cache {
    struct map items;
    TAILQ_HEAD(, cached) listed; /* those that have something to give up, the latest used last */
    size_t bytes;
};

/* Keys are made of numbers and addresses. Whatever an address names has to outlast its key. */
void key_add(struct buffer *key, uintptr_t word);
void key_add_exprs(struct buffer *key, const struct exprs *exprs);

/* The caller gets a reference to the item, or NULL. */
void *cache_find(struct cache *cache, const struct buffer *key);
/* The caller has the first reference. */
void cache_add(struct cache *cache, const struct buffer *key, const struct cached_kind *kind,
               struct cached *item);
void cached_unref(struct cached *item);

/* Notes that the item has been used, and how large it now is. */
void cached_touch(struct cached *item, size_t bytes);
/* Gives up the least used, until the rest take no more than that. */
void cache_trim(struct cache *cache, size_t bytes);
