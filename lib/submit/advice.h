/* advice.h - warnings about what is allowed, but is seldom what its writer meant. */
#pragma once

#include "lib/submit/draft.h"
#include "lib/submit/items.h"

struct settings;

/* A "# comment" after a value, which is part of the value. */
void advise_on_comment(struct draft *draft, const struct macro *macro);

/* Quotes, ~ or $HOME in a file's name, which only a shell would read as meant. */
void advise_on_file_name(struct draft *draft, const struct setting *setting);

/* A $(name) that has no value. `known` holds the nearest of the automatic variables. */
void advise_on_undefined(struct draft *draft, struct suggestion known,
                         const struct macro_origin *origin);

/* An item that looks like a comment or a spreadsheet's row, or has only `found` of its `values`. */
void advise_on_item(struct draft *draft, const struct queue_statement *statement,
                    const struct item *item, const char *const *values, size_t found);

/* At the end: macros that nothing read, and comments in those that were read. */
void advise_on_macros(struct draft *draft, const struct settings *settings);

enum {
    REMEMBERED_OUTPUTS = 1000,
    OUTPUT_SLOTS = 4 * REMEMBERED_OUTPUTS,
};

/* Hashes of the files that the first jobs and the latest write to. Start from zero. */
struct known_outputs {
    uint64_t *first; /* an open hash table, once there is a file; its owner frees it */
    size_t count;
    uint64_t latest_output;
    uint64_t latest_error;
    bool is_warned_of;
};

/* A job whose output or error file is that of an earlier job. */
void advise_on_shared_output(struct draft *draft, const struct classad *job,
                             struct known_outputs *known);
