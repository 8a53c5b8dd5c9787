/* dag.h - a workflow as its files describe it: nodes, and the dependencies between them.
 *
 * A dependency joins all the parents of one PARENT line with all its children, so a layer of M and
 * N nodes takes M + N of memory and time. Nodes and dependencies are known by their indexes. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "lib/base/array.h"
#include "lib/base/error.h"
#include "lib/base/map.h"

enum {
    DAG_NODE_LIMIT = 20 * 1000 * 1000,
    DAG_LINK_LIMIT = 200 * 1000 * 1000, /* parents and children, summed over the dependencies */
    DAG_NAME_LIMIT = 4000,
    DAG_NO_VALUE = INT16_MIN, /* in place of an exit value */
};

struct dag_place {
    uint32_t file; /* in the DAG's `files` */
    int32_t line;
};

enum dag_node_kind {
    DAG_JOB,
    DAG_SUBDAG,
    DAG_FINAL,
    DAG_SERVICE,
};

/* What a node submits: a file, or a description that stands in a DAG file. */
struct dag_source {
    const char *name; /* the file's, or where the description is */
    const char *text; /* NULL for a file */
    bool has_queue_statement;
};

enum dag_script_kind {
    DAG_PRE,
    DAG_POST,
    DAG_HOLD,
    DAG_SCRIPT_KINDS,
};

extern const char *const dag_script_names[DAG_SCRIPT_KINDS];

struct dag_script {
    const char *command;    /* words between blanks */
    const char *debug_file; /* or NULL */
    bool keeps_output;
    bool keeps_errors;
    int16_t defer_value;
    int32_t defer_s;
};

/* A choice that a setting makes unless the DAG does. */
enum dag_choice {
    DAG_UNSAID,
    DAG_NO,
    DAG_YES,
};

struct dag_variable {
    const struct dag_variable *earlier; /* nodes may share these */
    uint8_t is_appended;                /* an enum dag_choice */
    char assignment[];                  /* NAME=VALUE */
};

struct dag_category {
    const char *name;
    uint32_t index;
    int32_t most_nodes; /* with jobs in the queue; 0 for any number */
};

struct dag_node {
    const char *name;
    const struct dag_source *source;
    const char *folder; /* "" for DAGMan's own */
    const struct dag_variable *last_variable;
    const struct dag_script *scripts[DAG_SCRIPT_KINDS];
    const struct dag_category *category;
    const char *save_file;
    struct dag_place place;
    int32_t priority;
    int32_t retries;
    int32_t tolerance; /* of failed jobs; -1 if the DAG does not say */
    int16_t unless_exit;
    int16_t pre_skip;
    int16_t abort_value;
    int16_t abort_status;
    uint8_t kind;       /* an enum dag_node_kind */
    uint8_t fails_fast; /* an enum dag_choice */
    bool tolerance_is_percent;
    bool is_noop;
    bool is_done;
    bool has_parents;
    bool has_children;
};

struct dag_dependency {
    struct dag_place place;
    uint32_t first_link; /* its parents, and then its children, stand here in the DAG's `links` */
    uint32_t parent_count;
    uint32_t child_count;
    bool is_weak; /* a parent that fails satisfies it too */
};

struct dag_indexes {
    ARRAY_FIELDS(uint32_t);
};

/* A borrowed run of indexes, for ARRAY_FOREACH. */
struct dag_span {
    const uint32_t *items;
    size_t count;
};

struct dag_dot_file {
    const char *path; /* NULL if none is wanted */
    const char *header;
    bool is_updated;
    bool is_numbered;
};

struct dag_status_file {
    const char *path; /* NULL if none is wanted */
    int32_t interval_s;
    bool is_always_updated;
};

struct dag {
    ARRAY(struct dag_node) nodes;
    ARRAY(struct dag_dependency) dependencies;
    struct dag_indexes links;
    struct map categories; /* of struct dag_category */
    struct strings files;
    struct dag_indexes final; /* at most one */

    const char *config_file;
    const char *jobstate_file;
    struct dag_dot_file dot;
    struct dag_status_file status;
    struct strings attributes;     /* SET_JOB_ATTR: NAME = VALUE */
    struct strings wanted_names;   /* ENV GET */
    struct strings given_settings; /* ENV SET */

    struct dag_storage *storage;
};

struct dag *dag_new(void);
void dag_free(struct dag *dag);
DEFINE_AUTO(dag, dag_free)

/* Zeroed memory, or a copy, that lasts as long as the DAG. */
NEVER_NULL void *dag_allocate(struct dag *dag, size_t size);
NEVER_NULL const char *dag_keep(struct dag *dag, const char *text);

/* The name has to be new. Pointers to nodes are valid until the next one is added. */
struct dag_node *dag_add_node(struct dag *dag, const char *name);
/* NULL if there is none of that name. */
struct dag_node *dag_find_node(const struct dag *dag, const char *name);
uint32_t dag_index_of(const struct dag *dag, const struct dag_node *node);

struct dag_span dag_parents(const struct dag *dag, uint32_t dependency);
struct dag_span dag_children(const struct dag *dag, uint32_t dependency);

/* Ends the adding of nodes and dependencies, which the next two need. */
void dag_seal(struct dag *dag);
/* The dependencies in which the node is a child, and those in which it is a parent. */
struct dag_span dag_above(const struct dag *dag, uint32_t node);
struct dag_span dag_below(const struct dag *dag, uint32_t node);

/* Puts "FILE, line N" before the message in `error`. Returns -1. */
int dag_blame(const struct dag *dag, struct dag_place place, struct error *error);
