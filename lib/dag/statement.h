/* statement.h - what the reader shares with the functions that carry out its statements.
 *
 * Lines may come in any order, so a scope is read in two passes: first the statements that declare
 * something, and then those that refer to it. */
#pragma once

#include "lib/base/buffer.h"
#include "lib/dag/reader.h"

struct pin {
    int64_t number;
    uint32_t node;
};

struct pins {
    ARRAY_FIELDS(struct pin);
};

/* How a splice looks from outside. */
struct splice {
    struct dag_place place;
    struct dag_indexes first_nodes; /* with no parent in it */
    struct dag_indexes last_nodes;
    struct pins inputs;
    struct pins outputs;
};

/* A file from the command line, or a spliced one, with those that it includes. */
struct scope {
    const char *prefix;          /* of its nodes' names */
    const char *category_prefix; /* of its categories' */
    const char *folder;
    const char *top_folder;   /* that of the outermost scope */
    struct splice *splice;    /* NULL unless it is one */
    struct dag_indexes nodes; /* those that ALL_NODES stands for */
    struct map splices;       /* of struct splice */
    struct map descriptions;  /* of struct dag_source */
    struct buffer later;      /* for the second pass: a struct dag_place and a string, each */
};

struct reader {
    const struct dag_request *request;
    struct dag *dag;
    struct scope *scope;
    struct buffer name; /* room to put a prefix before a name */
    struct map file_numbers;
    uint32_t recent_nodes[2];
    int depth;
    size_t opened_count;
};

struct statement {
    struct reader *reader;
    struct dag_place place;
    char *rest;          /* what has not been taken yet */
    const char *form;    /* how it should be written */
    struct lines *lines; /* those that follow, in the first pass */
    bool is_blamed;      /* the error names its file and line already */
};

typedef int statement_fn(struct statement *statement, struct error *error);

/* reader.c */

int reader_include(struct statement *statement, const char *path, struct error *error);
/* Both passes. `scope` has its first five fields set, and the others are released. */
int reader_read_scope(struct statement *statement, struct scope *scope, const char *path,
                      struct error *error);

/* statement.c: taking a line apart. Results point into the line. */

/* NULL at the line's end. */
char *take_word(struct statement *statement);
/* Takes the next word only if it is this one, in any case and with - and _ alike. */
bool take_keyword(struct statement *statement, const char *keyword);
/* The same as take_word, but quotes may hold blanks, and the end is an error that names `what`. */
char *need_word(struct statement *statement, const char *what, struct error *error);
int need_integer(struct statement *statement, const char *what, int64_t lowest, int64_t highest,
                 int64_t *number, struct error *error);
/* All that is left, trimmed. */
char *need_rest(struct statement *statement, const char *what, struct error *error);
int need_end(struct statement *statement, struct error *error);
bool is_at_end(struct statement *statement);
void statement_warn(const struct statement *statement, const char *format, ...) PRINTF_LIKE(2, 3);

/* `name` with the scope's prefix, valid until the next call. */
const char *full_name(const struct statement *statement, const char *name);
/* The error suggests a name. */
struct dag_node *need_node(const struct statement *statement, const char *name,
                           struct error *error);

/* declarations.c */
statement_fn declare_job, declare_final, declare_service, declare_subdag, declare_description;
statement_fn declare_splice, read_included;
void splice_free(struct splice *splice);

/* dependencies.c */
statement_fn add_dependency, add_weak_dependency, add_input_pin, add_output_pin, connect_splices;

/* properties.c */
statement_fn set_variables, set_script, set_pre_skip, set_retry, set_abort, set_priority;
statement_fn set_category, set_category_limit, set_tolerance, set_done, set_save_point;

/* directives.c */
statement_fn name_config_file, name_dot_file, name_status_file, name_jobstate_file;
statement_fn set_environment, set_job_attribute, reject_dag, refuse_provisioner;
