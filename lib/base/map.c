#include "lib/base/map.h"

#include <ctype.h>
#include <string.h>
#include <sys/auxv.h>

#include "lib/base/memory.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

/* uthash's hooks. Every function below has a `map` in scope for them. */
#define HASH_FUNCTION(key, length, hash) ((hash) = hash_key(map, key, length))
#define HASH_KEYCMP(a, b, length) (map->ignores_case ? strncasecmp : strncmp)(a, b, length)
#define uthash_malloc(size) xmalloc(size)
#include <uthash.h>

/* A table grows when a chain is this long. With the usual 10, a search in a large map spends its
 * time on reading other keys' entries from memory. */
#undef HASH_BKT_CAPACITY_THRESH
#define HASH_BKT_CAPACITY_THRESH 6U

struct map_entry {
    UT_hash_handle hh;
    void *value;
    char key[];
};

static uint64_t seed;

__attribute__((constructor)) static void choose_seed(void)
{
    /* The kernel's 16 random bytes; the C library keeps its stack guard in the first eight. */
    memcpy(&seed, (const char *)getauxval(AT_RANDOM) + sizeof(seed), sizeof(seed));
}

uint64_t hash_bytes(const void *bytes, size_t length)
{
    return XXH3_64bits_withSeed(bytes, length, seed);
}

static unsigned hash_key(const struct map *map, const char *key, size_t length)
{
    if (!map->ignores_case) {
        return (unsigned)hash_bytes(key, length);
    }

    char folded[64];
    uint64_t hash = 0;

    for (size_t done = 0; done < length;) {
        size_t count = 0;

        while (count < sizeof(folded) && done < length) {
            folded[count++] = (char)tolower((unsigned char)key[done++]);
        }
        hash = 31 * hash + hash_bytes(folded, count);
    }
    return (unsigned)hash;
}

static struct map_entry *find(const struct map *map, const char *key)
{
    struct map_entry *entry = NULL;

    HASH_FIND(hh, map->first, key, strlen(key), entry);
    return entry;
}

void *map_get(const struct map *map, const char *key)
{
    const struct map_entry *entry = find(map, key);

    return entry ? entry->value : NULL;
}

const char *map_add(struct map *map, const char *key, void *value)
{
    const size_t length = strlen(key);
    struct map_entry *entry = xcalloc(1, sizeof(*entry) + length + 1);

    entry->value = value;
    memcpy(entry->key, key, length + 1);
    HASH_ADD_KEYPTR(hh, map->first, entry->key, length, entry);
    return entry->key;
}

void *map_put(struct map *map, const char *key, void *value)
{
    struct map_entry *entry = find(map, key);

    if (entry == NULL) {
        (void)map_add(map, key, value);
        return NULL;
    }

    void *previous = entry->value;

    entry->value = value;
    return previous;
}

void *map_remove(struct map *map, const char *key)
{
    AUTO_FREE struct map_entry *entry = find(map, key);

    if (entry == NULL) {
        return NULL;
    }
    HASH_DELETE(hh, map->first, entry);
    return entry->value;
}

size_t map_count(const struct map *map)
{
    return HASH_COUNT(map->first);
}

void map_release(struct map *map)
{
    struct map_entry *entry = map->first;

    HASH_CLEAR(hh, map->first);
    while (entry != NULL) {
        struct map_entry *next = map_next(entry);

        free(entry);
        entry = next;
    }
}

struct map_entry *map_next(const struct map_entry *entry)
{
    return entry->hh.next;
}

const char *map_key(const struct map_entry *entry)
{
    return entry->key;
}

void *map_value(const struct map_entry *entry)
{
    return entry->value;
}
