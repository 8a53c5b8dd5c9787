/* table.h - named texts that refer to each other, as configuration and submit files define them.
 *
 * Names ignore case. A value is kept as it was written and expanded when it is read (expand.h),
 * except that its references to its own name are replaced at once by the value before. */
#pragma once

#include <stdbool.h>

#include "lib/base/error.h"
#include "lib/base/map.h"

struct macro_reader;
struct macro_table;

/* The longest value in bytes, as written or expanded. */
#define MACRO_VALUE_LIMIT ((size_t)16 << 20)

/* Where something was written. */
struct macro_origin {
    const char *file;     /* or a stand-in, such as "<Environment>" */
    int line;             /* 0 if it has no lines */
    const char *template; /* the "CATEGORY:Name" that this line uses, or NULL */
};

/* Valid as long as its table. Defining the name again changes it in place. */
struct macro {
    char *name; /* as first spelt */
    char *value;
    struct macro_origin origin;
    size_t sequence; /* larger for a later definition */
    bool is_used;    /* macro_find, an expansion or a condition has read it */
};

/* What a kind of file adds to the shared language. Any of it may be NULL. The texts that hooks
 * return must stay valid until the reading or expansion that asked for them ends. */
struct macro_dialect {
    /* `+Name = value` defines MY.Name. */
    bool has_attributes;
    /* `[Heading]` lines are passed over, and `NAME : value` assigns, with a warning. */
    bool has_old_forms;
    /* `include` is refused, for a text that must not reach files or run programs. */
    bool is_sealed;
    /* Tried in turn before a bare name, such as "SCHEDD". A NULL ends them. */
    const char *const *prefixes;

    /* A value that changes from job to job (Process, Item), or NULL. It hides any definition. */
    const char *(*live)(const char *name, void *context);
    /* The value of a name that nothing defines, or NULL. */
    const char *(*fallback)(const char *name, void *context);
    /* Told of each $(name) that has no value and no default, and so expands to nothing. */
    void (*undefined)(const char *name, const struct macro_origin *origin, void *context);

    /* Gets each line that is neither an assignment nor a word of the shared language, trimmed and
     * not expanded. Returns 1 if it took the line, 0 to have it refused as stray text, or -1. Its
     * errors pass through as they are, so they should name their own file and line. */
    int (*statement)(struct macro_reader *reader, const char *line, void *context,
                     struct error *error);
    /* The lines that `use CATEGORY : NAME` stands for. NULL, with an error, if there are none. */
    const char *(*template)(const char *category, const char *name, void *context,
                            struct error *error);
    /* May refuse a file that `include` or macro_read_file has opened, before any of it is read. */
    int (*admit_file)(const char *path, int fd, void *context, struct error *error);
    /* Gets the text of each `warning :` line, after its file and line. */
    void (*warn)(const char *message, void *context);
};

/* `dialect` and `context` are borrowed for the table's life. The caller owns the result. */
struct macro_table *macro_table_new(const struct macro_dialect *dialect, void *context);
/* For an owner that has moved its dialect and itself. */
void macro_table_rebind(struct macro_table *table, const struct macro_dialect *dialect,
                        void *context);
void macro_table_free(struct macro_table *table);
DEFINE_AUTO(macro_table, macro_table_free)

/* As a line `name = value` would. Everything is copied. Fails if the table would pass its limit. */
int macro_define(struct macro_table *table, const char *name, const char *value,
                 const struct macro_origin *origin, struct error *error);

/* The definition that `name` reaches, by the dialect's prefixes, or NULL. It is marked as used. */
const struct macro *macro_find(struct macro_table *table, const char *name);
/* The same, leaving no mark. */
const struct macro *macro_peek(const struct macro_table *table, const char *name);

/* Every `struct macro` by name, in order of first definition. */
const struct map *macro_table_entries(const struct macro_table *table);

/* How many of the first characters of `text` can be part of a name. */
size_t macro_name_length(const char *text);

/* Where a value of one line has a # that its author probably meant to start a comment, or NULL. */
const char *macro_seeming_comment(const struct macro *macro);

/* True, and sets `*boolean`, if `text` is true, yes, t, false, no or f, in any case. */
bool macro_to_boolean(const char *text, bool *boolean);

/* Puts "FILE, line N" before the message in `error`. Returns -1. */
int macro_blame(const struct macro_origin *origin, struct error *error);
/* "FILE, line N", which the caller frees. */
NEVER_NULL char *macro_origin_text(const struct macro_origin *origin);
