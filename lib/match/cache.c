#include "lib/match/cache.h"

/* The high bit marks each byte of a word but the last, and none of them is NUL. */
void key_add(struct buffer *key, uintptr_t word)
{
    char bytes[2 * sizeof(word)];
    size_t length = 0;

    for (; word >= 0x40; word >>= 7) {
        bytes[length++] = (char)(0x80 | (word & 0x7f));
    }
    bytes[length++] = (char)(0x40 | word);
    buffer_add(key, bytes, length);
}

void key_add_exprs(struct buffer *key, const struct exprs *exprs)
{
    ARRAY_FOREACH(expr, exprs) {
        key_add(key, (uintptr_t)*expr);
    }
}

void *cache_find(struct cache *cache, const struct buffer *key)
{
    struct cached *item = map_get(&cache->items, buffer_text(key));

    if (item != NULL) {
        item->references++;
    }
    return item;
}

void cache_add(struct cache *cache, const struct buffer *key, const struct cached_kind *kind,
               struct cached *item)
{
    *item = (struct cached){
        .kind = kind,
        .cache = cache,
        .key = xstrdup(buffer_text(key)),
        .references = 1,
    };
    map_put(&cache->items, item->key, item);
}

static void destroy(struct cached *item)
{
    map_remove(&item->cache->items, item->key);
    free(item->key);
    item->kind->destroy(item);
}

void cached_unref(struct cached *item)
{
    if (--item->references == 0 && !item->is_listed) {
        destroy(item);
    }
}

static void unlist(struct cached *item)
{
    if (item->is_listed) {
        TAILQ_REMOVE(&item->cache->listed, item, by_use);
        item->cache->bytes -= item->bytes;
        item->is_listed = false;
    }
}

void cached_touch(struct cached *item, size_t bytes)
{
    unlist(item);
    item->bytes = bytes;
    item->is_listed = true;
    item->cache->bytes += bytes;
    TAILQ_INSERT_TAIL(&item->cache->listed, item, by_use);
}

void cache_trim(struct cache *cache, size_t bytes)
{
    while (cache->bytes > bytes) {
        struct cached *item = TAILQ_FIRST(&cache->listed);

        unlist(item);
        item->kind->empty(item);
        if (item->references == 0) {
            destroy(item);
        }
    }
}
