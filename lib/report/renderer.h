/* renderer.h - the named ways to show a column, which a print format picks with PRINTAS. */
#pragma once

#include "lib/classad/classad.h"

/* A machine's processor and system in short, such as x64/Debian12. */
#define PLATFORM_FORMULA "strcat(Arch == \"X86_64\" ? \"x64\" : Arch, \"/\", OpSysAndVer ?: OpSys)"

/* Adds the text for a value of that ad. False if there is nothing to show. */
typedef bool render_fn(struct value value, const struct classad *ad, struct buffer *out);

struct renderer {
    const char *name;
    /* What is evaluated, with $ for the column's own expression; NULL for that alone. It mentions
     * every attribute that `render` reads, so that the daemon is asked for them. */
    const char *formula;
    const char *format; /* unless the column has its own; NULL is %v */
    render_fn *render;  /* may be NULL */
};

/* The error suggests a name that is near. */
const struct renderer *renderer_named(const char *name, struct error *error);

/* The text of what to evaluate for a column's `expression`. The caller frees it. */
NEVER_NULL char *renderer_formula(const struct renderer *renderer, const char *expression);
