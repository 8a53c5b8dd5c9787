/* intern.h - tables that keep one counted copy of each text. Private to lib/classad.
 *
 * Unlike a map, a table costs one pointer an entry beyond the entry itself, of which a large queue
 * has millions. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* The last member of whatever is interned. */
struct interned {
    struct interned *next;
    uint32_t hash;
    uint32_t references;
    uint32_t length;
    char text[];
};

enum {
    INTERN_LINGERING = 1024
};

/* A zeroed table is empty and ready. */
struct intern_table {
    struct interned **buckets;
    size_t bucket_count;
    size_t count;
    size_t next_lingering;
    struct interned *lingering[INTERN_LINGERING];
};

/* A text that is looked for or added. */
struct intern_key {
    const char *text;
    size_t length;
    uint32_t hash;
};

/* The object of that type whose `interned` member `entry` is. */
#define INTERNED_OWNER(type, entry) ((type *)((char *)(entry)-offsetof(type, interned)))

struct intern_key intern_key(const char *text, size_t length);

/* NULL if absent. */
struct interned *intern_find(const struct intern_table *table, struct intern_key key);
/* Fills in `entry`, which has room for the text and a NUL, and gives it one reference. */
void intern_add(struct intern_table *table, struct interned *entry, struct intern_key key);
void intern_remove(struct intern_table *table, const struct interned *entry);

/* Keeps a reference to `entry` for a while, so that ads which are read and freed one by one do not
 * make it anew each time. Returns an older entry, or NULL, whose reference the caller has to drop.
 * An `entry` of NULL only pushes an older one out. */
struct interned *intern_linger(struct intern_table *table, struct interned *entry);
