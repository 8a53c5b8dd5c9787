/* An ad keeps its entries in the order in which they were first set. A small ad is searched; a
 * larger one has a hash index after its entries, in the same block. A dropped entry stays, as a
 * gap that matches no name, until the block is next rebuilt. */
#include "lib/classad/classad.h"

#include <string.h>

#include "lib/classad/attribute.h"
#include "lib/classad/lexer.h"

enum {
    LARGEST_UNINDEXED = 8
};

struct classad {
    struct classad *parent;
    struct attribute *entries;
    uint32_t references;
    uint32_t count; /* of entries, without the gaps */
    uint32_t used;  /* with them */
    uint32_t capacity;
};

static struct name gap;

static size_t slot_count(size_t capacity)
{
    return capacity > LARGEST_UNINDEXED ? capacity + capacity / 2 : 0;
}

/* A slot is 0, or an entry's position plus one in its low bits and some of its key's hash in the
 * rest, so that a search seldom has to look at another entry than the right one. */
static uint32_t position_mask(const struct classad *ad)
{
    return UINT32_MAX >> __builtin_clz(ad->capacity);
}

static uint32_t tag_of(const struct classad *ad, const struct name *key)
{
    return __builtin_bswap32(key->interned.hash) & ~position_mask(ad);
}

/* The key's slot, or else the empty one where it belongs. */
static inline uint32_t *find_slot(const struct classad *ad, const struct name *key)
{
    uint32_t *slots = (uint32_t *)(ad->entries + ad->capacity);
    const size_t count = slot_count(ad->capacity);
    const uint32_t mask = position_mask(ad);
    const uint32_t tag = tag_of(ad, key);
    size_t i = (size_t)((uint64_t)key->interned.hash * count >> 32);

    while (slots[i] != 0 &&
           ((slots[i] & ~mask) != tag || ad->entries[(slots[i] & mask) - 1].name->key != key)) {
        i = i + 1 < count ? i + 1 : 0;
    }
    return &slots[i];
}

static inline struct attribute *find_own(const struct classad *ad, const struct name *key)
{
    if (ad->capacity > LARGEST_UNINDEXED) {
        const uint32_t position = *find_slot(ad, key) & position_mask(ad);

        return position != 0 ? &ad->entries[position - 1] : NULL;
    }
    for (size_t i = 0; i < ad->used; i++) {
        if (ad->entries[i].name->key == key) {
            return &ad->entries[i];
        }
    }
    return NULL;
}

const struct attribute *attribute_find(const struct classad *ad, const struct name *key)
{
    for (; ad != NULL && key != NULL; ad = ad->parent) {
        const struct attribute *entry = find_own(ad, key);

        if (entry != NULL) {
            return entry->expr != NULL ? entry : NULL;
        }
    }
    return NULL;
}

static void append(struct classad *ad, struct attribute entry)
{
    ad->entries[ad->used++] = entry;
    ad->count++;
    if (ad->capacity > LARGEST_UNINDEXED) {
        uint32_t *slot = find_slot(ad, entry.name->key);

        *slot = tag_of(ad, entry.name->key) | ad->used;
    }
}

static void rebuild(struct classad *ad, size_t capacity)
{
    const struct classad old = *ad;
    const size_t index_size = slot_count(capacity) * sizeof(uint32_t);

    ASSERT(capacity < UINT32_MAX);
    ad->entries = xmalloc(capacity * sizeof(*ad->entries) + index_size);
    ad->capacity = capacity;
    ad->count = ad->used = 0;
    memset(ad->entries + capacity, 0, index_size);
    for (size_t i = 0; i < old.used; i++) {
        if (old.entries[i].name != &gap) {
            append(ad, old.entries[i]);
        }
    }
    free(old.entries);
}

void attribute_reserve(struct classad *ad, size_t count)
{
    if (count > ad->capacity) {
        rebuild(ad, count);
    }
}

void attribute_put(struct classad *ad, struct name *name, struct expr *expr)
{
    struct attribute *entry = find_own(ad, name->key);

    if (entry != NULL) {
        name_unref(name);
        expr_unref(entry->expr);
        entry->expr = expr;
        return;
    }
    if (ad->used == ad->capacity) {
        /* Slow growth, since ads are many and stay: 3, 5, 8, 12, ... 104. */
        rebuild(ad, ad->count > 0 ? (size_t)ad->count + ad->count / 4 + 2 : 3);
    }
    append(ad, (struct attribute){ name, expr });
}

static void put_copy(struct classad *ad, const struct attribute *entry)
{
    attribute_put(ad, name_ref(entry->name), expr_ref(entry->expr));
}

static const struct attribute *next_entry(struct classad_cursor *cursor)
{
    const struct classad *level = cursor->level != NULL ? cursor->level : cursor->ad;

    while (level != NULL) {
        cursor->level = level;
        while (cursor->index < level->used) {
            const struct attribute *entry = &level->entries[cursor->index++];

            if (cursor->view == CLASSAD_OWN ? entry->name != &gap
                : level == cursor->ad       ? entry->expr != NULL
                                      : attribute_find(cursor->ad, entry->name->key) == entry) {
                return entry;
            }
        }
        level = cursor->view == CLASSAD_WHOLE ? level->parent : NULL;
        cursor->index = level != NULL ? 0 : cursor->index;
    }
    return NULL;
}

bool classad_next(struct classad_cursor *cursor)
{
    const struct attribute *entry = next_entry(cursor);

    if (entry == NULL) {
        return false;
    }
    cursor->entry = entry;
    cursor->name = name_text(entry->name);
    cursor->expr = entry->expr;
    return true;
}

struct classad *classad_new(void)
{
    struct classad *ad = xmalloc(sizeof(*ad));

    *ad = (struct classad){ .references = 1 };
    return ad;
}

struct classad *classad_ref(struct classad *ad)
{
    if (ad != NULL) {
        ad->references++;
    }
    return ad;
}

struct classad *classad_copy(const struct classad *ad)
{
    struct classad *copy = classad_new();

    copy->parent = classad_ref(ad->parent);
    attribute_reserve(copy, ad->count);
    CLASSAD_FOREACH(cursor, ad, CLASSAD_OWN) {
        put_copy(copy, cursor.entry);
    }
    return copy;
}

struct classad *classad_flatten(const struct classad *ad)
{
    struct classad *flat = classad_new();

    attribute_reserve(flat, (size_t)ad->count + (ad->parent != NULL ? ad->parent->count : 0));
    CLASSAD_FOREACH(cursor, ad, CLASSAD_WHOLE) {
        put_copy(flat, cursor.entry);
    }
    return flat;
}

static void drop(struct classad *ad, struct attribute *entry)
{
    if (entry != NULL && entry->name != &gap) {
        name_unref(entry->name);
        expr_unref(entry->expr);
        *entry = (struct attribute){ .name = &gap };
        ad->count--;
    }
}

void classad_unref(struct classad *ad)
{
    if (ad == NULL || --ad->references > 0) {
        return;
    }
    for (size_t i = 0; i < ad->used; i++) {
        drop(ad, &ad->entries[i]);
    }
    classad_unref(ad->parent);
    free(ad->entries);
    free(ad);
}

void classad_set_parent(struct classad *ad, struct classad *parent)
{
    struct classad *former = ad->parent;

    ad->parent = classad_ref(parent);
    classad_unref(former);
}

struct classad *classad_parent(const struct classad *ad)
{
    return ad->parent;
}

bool classad_is_plain_name(const char *name)
{
    return lexer_is_plain_name(name, strlen(name));
}

const struct expr *classad_lookup(const struct classad *ad, const char *name)
{
    const struct attribute *entry = attribute_find(ad, name_find_key(name));

    return entry != NULL ? entry->expr : NULL;
}

/* Takes over the reference to `expr`. */
static void put(struct classad *ad, const char *name, struct expr *expr)
{
    attribute_put(ad, name_intern(name, strlen(name)), expr);
}

void classad_set(struct classad *ad, const char *name, const struct expr *expr)
{
    ASSERT(expr != NULL);
    put(ad, name, expr_ref(expr));
}

void classad_set_boolean(struct classad *ad, const char *name, bool boolean)
{
    put(ad, name, expr_from_value(value_boolean(boolean)));
}

void classad_set_integer(struct classad *ad, const char *name, int64_t integer)
{
    put(ad, name, expr_from_value(value_integer(integer)));
}

void classad_set_real(struct classad *ad, const char *name, double real)
{
    put(ad, name, expr_from_value(value_real(real)));
}

void classad_set_string(struct classad *ad, const char *name, const char *string)
{
    put(ad, name, expr_from_value(value_string(string)));
}

int classad_set_text(struct classad *ad, const char *name, const char *text, struct error *error)
{
    struct expr *expr = expr_parse(text, SYNTAX_OLD, error);

    if (expr == NULL) {
        return -1;
    }
    put(ad, name, expr);
    return 0;
}

void classad_set_formula(struct classad *ad, const char *name, const char *text)
{
    struct error error;
    const int status = classad_set_text(ad, name, text, &error);

    ASSERT(status == 0);
}

static void remove_key(struct classad *ad, const struct name *key)
{
    const struct attribute *inherited = attribute_find(ad->parent, key);

    if (inherited != NULL) {
        attribute_put(ad, name_ref(inherited->name), NULL);
    } else if (key != NULL) {
        drop(ad, find_own(ad, key));
    }
}

void classad_remove(struct classad *ad, const char *name)
{
    remove_key(ad, name_find_key(name));
}

void classad_hide(struct classad *ad, const char *name)
{
    put(ad, name, NULL);
}

void classad_inherit(struct classad *ad, const char *name)
{
    const struct name *key = name_find_key(name);

    if (key != NULL) {
        drop(ad, find_own(ad, key));
    }
}

void classad_update(struct classad *ad, const struct classad *delta)
{
    CLASSAD_FOREACH(cursor, delta, CLASSAD_OWN) {
        if (cursor.entry->expr != NULL) {
            put_copy(ad, cursor.entry);
        } else {
            remove_key(ad, cursor.entry->name->key);
        }
    }
}

struct classad *classad_difference(const struct classad *before, const struct classad *after)
{
    struct classad *delta = classad_new();

    CLASSAD_FOREACH(cursor, after, CLASSAD_OWN) {
        const struct attribute *former = find_own(before, cursor.entry->name->key);

        if (former == NULL || former->expr != cursor.entry->expr) {
            put_copy(delta, cursor.entry);
        }
    }
    CLASSAD_FOREACH(cursor, before, CLASSAD_OWN) {
        if (find_own(after, cursor.entry->name->key) == NULL) {
            /* Hiding would cover what the parent has, so the delta gives that instead. */
            const struct attribute *inherited =
                attribute_find(after->parent, cursor.entry->name->key);

            attribute_put(delta, name_ref(cursor.entry->name),
                          inherited != NULL ? expr_ref(inherited->expr) : NULL);
        }
    }
    return delta;
}

size_t classad_own_count(const struct classad *ad)
{
    return ad->count;
}
