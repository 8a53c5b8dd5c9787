/* classad.h - ads: named expressions, with names that ignore case.
 *
 * An ad may have a parent, from which it inherits every attribute that it neither sets nor hides.
 * That is how a job stores only what differs from its cluster. An ad with hidden attributes also
 * serves as a delta, for classad_update. */
#pragma once

#include "lib/classad/expr.h"

struct classad;
struct name;

/* Ads are counted. The caller owns one reference to each of these results. */
struct classad *classad_new(void);
struct classad *classad_ref(struct classad *ad);
/* The same own attributes and the same parent. */
struct classad *classad_copy(const struct classad *ad);
/* Everything that the ad shows, with no parent. */
struct classad *classad_flatten(const struct classad *ad);

void classad_unref(struct classad *ad);
DEFINE_AUTO(classad, classad_unref)

/* The ad keeps a reference to its parent, which may be NULL. */
void classad_set_parent(struct classad *ad, struct classad *parent);
struct classad *classad_parent(const struct classad *ad);

/* True for a name that needs no quotes: a letter or `_`, then those or digits, and no keyword. */
bool classad_is_plain_name(const char *name);

/* NULL if absent. The result is borrowed. */
const struct expr *classad_lookup(const struct classad *ad, const char *name);

/* The ad takes its own reference to `expr`. */
void classad_set(struct classad *ad, const char *name, const struct expr *expr);
void classad_set_boolean(struct classad *ad, const char *name, bool boolean);
void classad_set_integer(struct classad *ad, const char *name, int64_t integer);
void classad_set_real(struct classad *ad, const char *name, double real);
void classad_set_string(struct classad *ad, const char *name, const char *string);
/* Parses `text` in the old syntax. */
int classad_set_text(struct classad *ad, const char *name, const char *text, struct error *error);
/* The same for text that is our own, and therefore known to parse. */
void classad_set_formula(struct classad *ad, const char *name, const char *text);

/* Makes the attribute absent: dropped, and hidden if the parent has it. */
void classad_remove(struct classad *ad, const char *name);
/* Makes it absent whatever parent the ad has or gets. */
void classad_hide(struct classad *ad, const char *name);
/* Drops the ad's own entry, set or hidden, so that the parent's shows. */
void classad_inherit(struct classad *ad, const char *name);

/* Sets what `delta` itself sets, and removes what it hides. */
void classad_update(struct classad *ad, const struct classad *delta);
/* A new delta that turns the own entries of `before` into those of `after`. */
struct classad *classad_difference(const struct classad *before, const struct classad *after);

/* How many entries are the ad's own, hidden ones included. */
size_t classad_own_count(const struct classad *ad);

enum classad_view {
    CLASSAD_WHOLE, /* all that it shows, inherited or not */
    CLASSAD_OWN,   /* its own entries; `expr` is NULL for a hidden one */
};

struct classad_cursor {
    const char *name;
    const struct expr *expr;
    /* The rest is private. */
    struct name *spelling;
    const struct classad *ad;
    const struct classad *level;
    enum classad_view view;
    size_t index;
};

bool classad_next(struct classad_cursor *cursor);

/* Declares `cursor`, whose `name` and `expr` are each attribute in turn. The ad must not change. */
#define CLASSAD_FOREACH(cursor, of, which)                                                         \
    for (struct classad_cursor(cursor) = { .ad = (of), .view = (which) }; classad_next(&(cursor));)
