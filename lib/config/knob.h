/* knob.h - the settings that Kuntur knows, and those that it knows only as HTCondor's.
 *
 * A name may be a pattern, in which <n> stands for a number, <level> for an access level,
 * <subsys> for a daemon or TOOL, and <name> for anything. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "lib/base/array.h"

enum knob_type {
    KNOB_TEXT,
    KNOB_BOOLEAN,
    KNOB_INTEGER,
    KNOB_REAL,
    KNOB_EXPRESSION, /* read as text; checked to be a ClassAd expression */
    KNOB_LOG_LIMIT,  /* read as text; see log_limit.h */
    KNOB_NEEDLESS,   /* Kuntur meets its purpose with no setting, so any value is accepted */
};

struct knob {
    const char *name;
    enum knob_type type;
    const char *value; /* the default, or NULL */
    const char *help;
    int64_t lowest; /* of a number */
    int64_t highest;
    const char *choices;    /* of a text: the words that it may be, between commas; NULL for any */
    const char *items;      /* of a list: those that Kuntur acts on, between commas; NULL for any */
    const char *home_value; /* the default with no site configuration, if that differs */
    const char *referred_value; /* what $(NAME) gives while it is not set, if not the default */
};

extern const struct knob knob_table[];
extern const size_t knob_count;

/* What <level> stands for. A NULL ends them. */
extern const char *const knob_levels[];

/* The row of that name, or else the first whose pattern fits; or NULL. */
const struct knob *knob_find(const char *name);

bool knob_pattern_fits(const char *pattern, const char *name);

/* One of HTCondor's settings that Kuntur does not act on. */
struct foreign_knob {
    const char *name;
    /* A value that asks for nothing but what Kuntur does anyway, or NULL. It is the default too. */
    const char *harmless_value;
    bool restricts_access;
    const char *replacement; /* what to do instead; may be NULL */
};

/* Only those with a harmless value or that restrict access have a row. NULL for the others. */
const struct foreign_knob *foreign_knob_find(const char *name);

/* Adds every name and pattern in HTCondor's manual. */
void foreign_knob_names(struct strings *names);
