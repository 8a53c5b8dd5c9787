/* An ad holds only expressions, in the order in which they were first set; their names are in its
 * layout. A dropped entry stays as a gap, until gaps are half of them all. */
#include "lib/classad/classad.h"

#include <string.h>

#include "lib/classad/attribute.h"
#include "lib/classad/layout.h"
#include "lib/classad/lexer.h"
#include "lib/classad/node.h"

struct classad {
    struct classad *parent;
    struct layout *layout;
    struct expr **entries; /* NULL for a hidden one */
    uint32_t references;
    uint32_t count; /* of entries, without the gaps */
    uint32_t used;  /* with them */
    uint32_t capacity;
};

static struct expr gap;

static inline struct expr **find_own(const struct classad *ad, const struct name *key)
{
    const size_t position = layout_find(ad->layout, key);

    return position < ad->used && ad->entries[position] != &gap ? &ad->entries[position] : NULL;
}

struct attribute attribute_find(const struct classad *ad, const struct name *key)
{
    for (; ad != NULL && key != NULL; ad = ad->parent) {
        struct expr **entry = find_own(ad, key);

        if (entry != NULL) {
            return (struct attribute){ ad->layout->names[entry - ad->entries], *entry };
        }
    }
    return (struct attribute){ 0 };
}

void attribute_prefetch(const struct classad *ad, const struct name *key)
{
    const size_t position = layout_find(ad->layout, key);

    if (position < ad->used) {
        __builtin_prefetch(&ad->entries[position]);
    }
}

struct name *attribute_take_usual_name(const struct classad *ad, const char **cursor,
                                       const char *end)
{
    struct name *usual = layout_name(ad->layout, ad->used);
    const size_t length = usual != NULL ? usual->interned.length : 0;
    const char *text = *cursor;

    if (usual == NULL || !usual->is_plain || length >= (size_t)(end - text) ||
        (text[length] != '=' && text[length] != ' ') ||
        memcmp(name_text(usual), text, length) != 0) {
        return NULL;
    }
    *cursor += length;
    return name_ref(usual);
}

void attribute_reserve(struct classad *ad, size_t count)
{
    if (count > ad->capacity) {
        ASSERT(count < UINT32_MAX);
        ad->entries = xreallocarray(ad->entries, count, sizeof(*ad->entries));
        ad->capacity = count;
    }
}

static void append(struct classad *ad, struct name *name, struct expr *expr)
{
    if (ad->used == ad->capacity) {
        /* Slow growth, since ads are many and stay. */
        attribute_reserve(ad, (size_t)ad->used + ad->used / 8 + (ad->used > 0 ? 4 : 3));
    }
    layout_extend(&ad->layout, ad->used, name);
    ad->entries[ad->used++] = expr;
    ad->count++;
}

static void close_gaps(struct classad *ad)
{
    struct layout *former = TAKE(ad->layout);
    const size_t used = ad->used;

    ad->count = ad->used = 0;
    for (size_t i = 0; i < used; i++) {
        if (ad->entries[i] != &gap) {
            append(ad, former->names[i], ad->entries[i]);
        }
    }
    layout_unref(former);
}

/* Takes over the reference to `expr`. The ad may drop its layout on the way, so something else has
 * to hold `name`. */
static void put_entry(struct classad *ad, struct name *name, struct expr *expr)
{
    const bool is_usual = layout_name(ad->layout, ad->used) == name;
    const size_t position = is_usual ? LAYOUT_ABSENT : layout_find(ad->layout, name->key);
    const bool has_place = position < ad->used;

    if (has_place && ad->entries[position] != &gap) {
        expr_unref(ad->entries[position]);
        ad->entries[position] = expr;
    } else if (has_place && ad->layout->names[position] == name) {
        ad->entries[position] = expr;
        ad->count++;
    } else {
        /* A gap that is spelled otherwise is in the way. */
        if (has_place || ad->used > 2 * ad->count) {
            close_gaps(ad);
        }
        append(ad, name, expr);
    }
}

void attribute_put(struct classad *ad, struct name *name, struct expr *expr)
{
    put_entry(ad, name, expr);
    name_unref(name);
}

static void put_copy(struct classad *ad, struct name *name, const struct expr *expr)
{
    put_entry(ad, name, expr_ref(expr));
}

/* Moves the cursor on in its present level. */
static bool next_in_level(struct classad_cursor *cursor)
{
    const struct classad *level = cursor->level;

    while (cursor->index < level->used) {
        struct name *name = level->layout->names[cursor->index];
        const struct expr *expr = level->entries[cursor->index++];
        bool is_shown = expr != &gap && (expr != NULL || cursor->view == CLASSAD_OWN);

        for (const struct classad *heir = cursor->ad; is_shown && heir != level;
             heir = heir->parent) {
            is_shown = find_own(heir, name->key) == NULL;
        }
        if (is_shown) {
            cursor->spelling = name;
            cursor->name = name_text(name);
            cursor->expr = expr;
            return true;
        }
    }
    return false;
}

bool classad_next(struct classad_cursor *cursor)
{
    cursor->level = cursor->level ?: cursor->ad;
    while (cursor->level != NULL) {
        if (next_in_level(cursor)) {
            return true;
        }
        if (cursor->view == CLASSAD_OWN || cursor->level->parent == NULL) {
            break;
        }
        cursor->level = cursor->level->parent;
        cursor->index = 0;
    }
    return false;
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
    copy->layout = layout_ref(ad->layout);
    copy->count = ad->count;
    attribute_reserve(copy, ad->used);
    for (; copy->used < ad->used; copy->used++) {
        const struct expr *expr = ad->entries[copy->used];

        copy->entries[copy->used] = expr != &gap ? expr_ref(expr) : &gap;
    }
    return copy;
}

struct classad *classad_flatten(const struct classad *ad)
{
    struct classad *flat = classad_new();

    attribute_reserve(flat, (size_t)ad->count + (ad->parent != NULL ? ad->parent->count : 0));
    CLASSAD_FOREACH(cursor, ad, CLASSAD_WHOLE) {
        put_copy(flat, cursor.spelling, cursor.expr);
    }
    return flat;
}

/* `entry` may be NULL. */
static void drop(struct classad *ad, struct expr **entry)
{
    if (entry != NULL && *entry != &gap) {
        expr_unref(*entry);
        *entry = &gap;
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
    layout_unref(ad->layout);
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
    return attribute_find(ad, name_find_key(name)).expr;
}

/* Takes over the reference to `expr`. */
static void put(struct classad *ad, const char *name, struct expr *expr)
{
    struct name *usual = layout_name(ad->layout, ad->used);
    const bool is_usual = usual != NULL && strcmp(name_text(usual), name) == 0;

    attribute_put(ad, is_usual ? name_ref(usual) : name_intern(name, strlen(name)), expr);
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
    const struct attribute inherited = attribute_find(ad->parent, key);

    if (inherited.expr != NULL) {
        put_entry(ad, inherited.name, NULL);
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
        if (cursor.expr != NULL) {
            put_copy(ad, cursor.spelling, cursor.expr);
        } else {
            remove_key(ad, cursor.spelling->key);
        }
    }
}

struct classad *classad_difference(const struct classad *before, const struct classad *after)
{
    struct classad *delta = classad_new();

    CLASSAD_FOREACH(cursor, after, CLASSAD_OWN) {
        struct expr **former = find_own(before, cursor.spelling->key);

        if (former == NULL || *former != cursor.expr) {
            put_copy(delta, cursor.spelling, cursor.expr);
        }
    }
    CLASSAD_FOREACH(cursor, before, CLASSAD_OWN) {
        const struct name *key = cursor.spelling->key;

        if (find_own(after, key) == NULL) {
            /* Hiding would cover what the parent has, so the delta gives that instead. */
            put_copy(delta, cursor.spelling, attribute_find(after->parent, key).expr);
        }
    }
    return delta;
}

size_t classad_own_count(const struct classad *ad)
{
    return ad->count;
}
