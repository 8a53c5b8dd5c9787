/* map.h - a hash table from strings to pointers, which remembers the order of insertion.
 *
 * A zeroed map is empty and ready. It copies keys and never owns values. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct map_entry;

struct map {
    struct map_entry *first;
    bool ignores_case; /* of ASCII letters in keys; set it while the map is empty */
};

#define AUTO_MAP __attribute__((cleanup(map_release))) struct map

/* NULL if the key is absent. */
void *map_get(const struct map *map, const char *key);
/* Returns the value that the key had, or NULL. A key keeps its place and its first spelling. */
void *map_put(struct map *map, const char *key, void *value);
/* For a key that is absent. Returns the map's copy of it, which lasts until it is removed. */
const char *map_add(struct map *map, const char *key, void *value);
/* Returns the value that the key had, or NULL. */
void *map_remove(struct map *map, const char *key);
size_t map_count(const struct map *map);
/* Empties the map. */
void map_release(struct map *map);

struct map_entry *map_next(const struct map_entry *entry);
const char *map_key(const struct map_entry *entry);
void *map_value(const struct map_entry *entry);

/* Declares `entry` as each entry in turn, oldest first. The body may remove that entry only. */
#define MAP_FOREACH(entry, map)                                                                    \
    for (struct map_entry * (entry) = (map)->first, *entry##_next = NULL;                          \
         (entry) != NULL && (entry##_next = map_next(entry), true); (entry) = entry##_next)

/* A hash that differs from process to process, so that input cannot be made to collide. */
uint64_t hash_bytes(const void *bytes, size_t length);
