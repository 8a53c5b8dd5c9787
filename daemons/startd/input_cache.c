#include "daemons/startd/input_cache.h"

#include <fcntl.h>
#include <string.h>
#include <sys/queue.h>
#include <sys/stat.h>

#include "lib/base/map.h"
#include "lib/base/memory.h"

enum {
    FILE_LIMIT = 256, /* each takes a descriptor */
    SIGHTING_LIMIT = 10 * 1000,
    KEY_LIMIT_BYTES = 256,
};

struct entry {
    char *name;
    int64_t size;
    int fd; /* -1 while it is being filled */
    TAILQ_HEAD(, cache_client) waiting;
};

struct input_cache {
    int64_t room_bytes;
    int64_t size_bytes;
    struct map entries;   /* in the order of their last use */
    struct map sightings; /* names that have come once, oldest first */
};

struct cache_client {
    struct input_cache *cache;
    char *scope;
    cache_answer_fn *answer;
    void *context;
    struct entry *filling;
    struct entry *awaited;
    TAILQ_ENTRY(cache_client) line;
};

static void drop(struct input_cache *cache, struct entry *entry)
{
    map_remove(&cache->entries, entry->name);
    cache->room_bytes += entry->size;
    close_at(&entry->fd);
    free(entry->name);
    free(entry);
}

static bool has_room(const struct input_cache *cache, int64_t size)
{
    return size <= cache->room_bytes && map_count(&cache->entries) < FILE_LIMIT;
}

static bool make_room(struct input_cache *cache, int64_t size)
{
    MAP_FOREACH(item, &cache->entries) {
        struct entry *entry = map_value(item);

        if (has_room(cache, size)) {
            break;
        }
        if (entry->fd >= 0) {
            drop(cache, entry);
        }
    }
    return has_room(cache, size);
}

static void serve(struct cache_client *client, const struct entry *entry)
{
    client->answer(fcntl(entry->fd, F_DUPFD_CLOEXEC, 0), false, client->context);
}

static void have_filled(struct cache_client *client, struct entry *entry)
{
    client->filling = entry;
    client->answer(-1, true, client->context);
}

static struct cache_client *stop_waiting(struct cache_client *client)
{
    TAILQ_REMOVE(&client->awaited->waiting, client, line);
    client->awaited = NULL;
    return client;
}

void cache_keep(struct cache_client *client, int fd)
{
    AUTO_CLOSE int copy_fd = fd;
    struct entry *entry = TAKE(client->filling);
    struct stat status;

    if (client->awaited != NULL) {
        stop_waiting(client)->answer(-1, false, client->context);
    }
    if (entry == NULL) {
        return;
    }
    if (fstat(copy_fd, &status) == 0 && S_ISREG(status.st_mode) && status.st_nlink == 0 &&
        status.st_size == entry->size) {
        entry->fd = take_fd(&copy_fd);
        while (!TAILQ_EMPTY(&entry->waiting)) {
            serve(stop_waiting(TAILQ_FIRST(&entry->waiting)), entry);
        }
    } else if (!TAILQ_EMPTY(&entry->waiting)) {
        have_filled(stop_waiting(TAILQ_FIRST(&entry->waiting)), entry);
    } else {
        drop(client->cache, entry);
    }
}

/* True if it has come before. */
static bool note_sighting(struct input_cache *cache, const char *name)
{
    if (map_put(&cache->sightings, name, cache) != NULL) {
        return true;
    }
    if (map_count(&cache->sightings) > SIGHTING_LIMIT) {
        map_remove(&cache->sightings, map_key(cache->sightings.first));
    }
    return false;
}

void cache_find(struct cache_client *client, const char *key, int64_t size)
{
    struct input_cache *cache = client->cache;
    AUTO_FREE char *name = xasprintf("%s\n%lld %s", client->scope, (long long)size, key);

    cache_keep(client, -1);

    struct entry *entry = map_remove(&cache->entries, name);

    if (entry != NULL) {
        map_put(&cache->entries, name, entry);
        if (entry->fd >= 0) {
            serve(client, entry);
        } else {
            client->awaited = entry;
            TAILQ_INSERT_TAIL(&entry->waiting, client, line);
        }
    } else if (size > 0 && size <= cache->size_bytes && strlen(key) <= KEY_LIMIT_BYTES &&
               note_sighting(cache, name) && make_room(cache, size)) {
        entry = NEW(struct entry);
        *entry = (struct entry){ .name = TAKE(name), .size = size, .fd = -1 };
        TAILQ_INIT(&entry->waiting);
        map_put(&cache->entries, entry->name, entry);
        cache->room_bytes -= size;
        have_filled(client, entry);
    } else {
        client->answer(-1, false, client->context);
    }
}

struct cache_client *cache_client_new(struct input_cache *cache, const char *scope,
                                      cache_answer_fn *answer, void *context)
{
    struct cache_client *client = NEW(struct cache_client);

    *client = (struct cache_client){
        .cache = cache, .scope = xstrdup(scope), .answer = answer, .context = context
    };
    return client;
}

void cache_client_free(struct cache_client *client)
{
    if (client == NULL) {
        return;
    }
    if (client->awaited != NULL) {
        (void)stop_waiting(client);
    }
    cache_keep(client, -1);
    free(client->scope);
    free(client);
}

struct input_cache *input_cache_new(int64_t size_bytes)
{
    struct input_cache *cache = NEW(struct input_cache);

    cache->room_bytes = cache->size_bytes = size_bytes;
    return cache;
}

void input_cache_grow(struct input_cache *cache, int64_t size_bytes)
{
    cache->room_bytes += size_bytes - cache->size_bytes;
    cache->size_bytes = size_bytes;
}

void input_cache_free(struct input_cache *cache)
{
    MAP_FOREACH(item, &cache->entries) {
        drop(cache, map_value(item));
    }
    map_release(&cache->sightings);
    free(cache);
}
