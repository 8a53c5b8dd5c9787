/* internal.h - what the files of lib/macro share with each other alone. */
#pragma once

#include "lib/base/array.h"
#include "lib/base/buffer.h"
#include "lib/macro/table.h"

struct macro_table {
    const struct macro_dialect *dialect;
    void *context;
    struct map macros;
    struct map kept;       /* the strings of origins, each held once */
    size_t size;           /* roughly the bytes held */
    size_t definitions;    /* how many have been made */
    bool has_dotted_names; /* if not, no prefix can match */
    int open_sources;      /* how many texts are being read, one within another */
    size_t nested_sources; /* how many have been opened from within another */
};

/* table.c */

/* A copy that lasts as long as the table. NULL gives NULL. */
const char *macro_table_keep(struct macro_table *table, const char *text);

/* The value of `name` as written, or NULL. `*macro` is its definition, if that is where the value
 * comes from. `*is_live` is set if it is a live one. */
const char *macro_resolve(struct macro_table *table, const char *name, const struct macro **macro,
                          bool *is_live);

/* syntax.c */

/* The ")" that closes the "(" at `open`, before `end`; or NULL. */
const char *closing_parenthesis(const char *open, const char *end);

/* The first `wanted` outside brackets and double quotes, or the end of the text. */
const char *find_outside_brackets(const char *text, char wanted);

/* Adds the pieces between such commas, trimmed. Empty ones count; an empty text has none. */
void split_arguments(const char *text, struct strings *arguments);

/* What follows `word` and any blanks, if `text` starts with that whole word in any case. */
const char *after_word(const char *text, const char *word);

const char *skip_blanks(const char *text);

/* expand.c */

struct expansion;

/* Adds `text`, expanded. */
int expansion_add(struct expansion *expansion, const char *text, struct buffer *out);
/* Adds the value of `name`. Returns 1 if it has one, 0 if not, or -1. */
int expansion_add_name(struct expansion *expansion, const char *name, struct buffer *out);
/* Records that the result may differ the next time. */
void expansion_varies(struct expansion *expansion);

/* functions.c */

/* One $NAME(body). A function that fails fills `error` with the cause alone. */
struct macro_call {
    struct expansion *expansion;
    const char *name;
    const char *body; /* not expanded */
    struct buffer *out;
    struct error *error;
};

typedef int macro_function_fn(const struct macro_call *call);

/* NULL if no function has that name. */
macro_function_fn *macro_function_find(const char *name, size_t length);

/* path_parts.c */

/* The letters that may follow $F. */
#define PATH_PART_LETTERS "abdfnpquwx"

/* Adds the parts of `path` that `letters` select. */
int path_parts_add(const char *letters, const char *path, struct buffer *out, struct error *error);

/* condition.c */

/* Decides the text after an `if`. The error names its origin. */
int condition_decide(struct macro_table *table, const char *text, const struct macro_origin *origin,
                     bool *holds, struct error *error);

/* reader.c */

struct lines;

/* Reads lines that `origin` asked for. If it names a template, they count as written there. */
int reader_read_nested(struct macro_table *table, struct lines *lines,
                       const struct macro_origin *origin, struct error *error);

/* include.c and use.c: each carries out a line, given the text before and after its colon. */

int include_carry_out(struct macro_table *table, const char *options, const char *target,
                      const struct macro_origin *origin, struct error *error);
int use_carry_out(struct macro_table *table, const char *category, const char *names,
                  const struct macro_origin *origin, struct error *error);
