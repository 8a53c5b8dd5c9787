/* function.h - the built-in functions, each one row of a table. Private to lib/classad. */
#pragma once

#include "lib/classad/evaluation.h"

struct call {
    const struct value *arguments; /* checked against the row's `parameters` */
    size_t count;
    const struct node *nodes; /* the same arguments, as written */
    const struct scope *scope;
    int variant;
};

/* What a function reads, other than the values of its arguments. */
enum function_reads {
    READS_NOTHING_ELSE,
    READS_CLOCK,
    READS_CHANCE,
    READS_CLOCK_IF_BARE,  /* when it has no arguments */
    READS_ANY_NAME,       /* as eval() does */
    READS_IN_OTHER_SCOPE, /* its first argument is evaluated inside other ads */
};

struct function {
    const char *name; /* NULL ends a table */
    /* A letter for each parameter:
     *   s string   i integer   l list   t text: any value, as string() shows it
     *   n number: any value, as real() reads it, but an integer stays one
     * With these, an `error` or the wrong type gives `error`, and `undefined` gives `undefined`;
     * with their capitals, `undefined` gives `error` too.
     *   . any value at all   - not evaluated
     * Those after a `|` may be left out, and one before a `*` repeats. */
    const char *parameters;
    struct value (*apply)(const struct call *call);
    int variant; /* tells apart the rows that share `apply` */
    enum function_reads reads;
};

extern const struct function ad_functions[];
extern const struct function environment_functions[];
extern const struct function list_functions[];
extern const struct function number_functions[];
extern const struct function pattern_functions[];
extern const struct function string_functions[];
extern const struct function string_list_functions[];
extern const struct function time_functions[];
extern const struct function type_functions[];

/* What a NODE_CALL keeps in place of the name; 0 if there is no such function. */
uint16_t function_id(const char *name);
/* NULL for 0. */
const struct function *function_with_id(uint16_t id);

struct value function_call(const struct node *node, const struct scope *scope);

/* A string or a number, as for the parameters `t` and `n`; else `undefined` or `error`. */
struct value function_text_of(struct value value);
struct value function_number_of(struct value value);

/* Parses `text` in the new syntax and evaluates it; `error` if it does not parse. */
struct value function_evaluate_text(const char *text, const struct scope *scope);

/* The string at that place among the arguments, or `otherwise` if there is none. */
const char *function_string_or(const struct call *call, size_t index, const char *otherwise);

struct value function_user_map(const struct call *call);

enum summary {
    SUMMARY_SUM,
    SUMMARY_AVERAGE,
    SUMMARY_LEAST,
    SUMMARY_GREATEST,
};

/* Of the numbers in a list. Undefined elements are passed over, and any others give `error`. */
struct value function_summarize(enum summary summary, const struct list *list);

/* The strings between any of the `separators`, trimmed, and without the empty ones. */
struct value *function_string_list(const char *text, const char *separators, size_t *count);
