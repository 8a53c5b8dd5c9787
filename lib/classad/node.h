/* node.h - the tree inside an expression. Private to lib/classad.
 *
 * Runs of one operator are flat, so that only nesting, which the parser limits, makes a tree deep.
 * Parentheses are nodes, so a tree prints as it was written. */
#pragma once

#include "lib/classad/expr.h"
#include "lib/classad/name.h"
#include "lib/classad/operator.h"

enum node_kind {
    NODE_LITERAL,     /* `detail` is its value_type; `count` is the length of a string */
    NODE_NAME,        /* `detail` is its keyword */
    NODE_ROOT_NAME,   /* .name */
    NODE_MEMBER,      /* .name, as a step of a path */
    NODE_AD,          /* [ ... ] */
    NODE_VALUE,       /* an element of a computed list, which no expression holds */
    NODE_PARENTHESES, /* from here on, nodes have `count` children */
    NODE_UNARY,       /* `detail` is its operator */
    NODE_CHAIN,       /* operands, each but the first with its `joiner`; `detail` is the first */
    NODE_CONDITIONAL, /* pairs of a condition and its result, then the result if none holds */
    NODE_PATH,        /* an operand, then its members and subscripts */
    NODE_CALL,        /* a name, then the arguments; `detail` is the function's id */
    NODE_LIST,
};

/* Names that have a meaning where no attribute has them. */
enum keyword {
    KEYWORD_NONE,
    KEYWORD_MY,
    KEYWORD_TARGET,
    KEYWORD_SELF,
    KEYWORD_PARENT,
    KEYWORD_ROOT,
    KEYWORD_CURRENT_TIME,
};

struct node {
    uint8_t kind;
    uint8_t joiner;
    uint16_t detail;
    uint32_t count;
    union {
        int64_t integer; /* also a boolean */
        double real;
        char *string;
        struct name *name;
        struct classad *ad;
        const struct value *value;
        struct node *children;
    };
};

struct expr {
    struct node root;
    struct interned interned; /* under its text in STYLE_EXACT */
};

/* Most of the values that set one ad apart from the next are ids, times and sizes. Such a number
 * is no object: its "address" is odd, and is the number itself, doubled, plus one. */
static inline bool expr_is_immediate(const struct expr *expr)
{
    return (uintptr_t)expr & 1;
}

static inline const struct node *expr_root(const struct expr *expr, struct node *room)
{
    if (!expr_is_immediate(expr)) {
        return &expr->root;
    }
    *room = (struct node){ .kind = NODE_LITERAL,
                           .detail = VALUE_INTEGER,
                           .integer = (int64_t)((uintptr_t)expr >> 1) };
    return room;
}

/* The tree of any expression, valid to the end of the block. */
#define EXPR_ROOT(expr) expr_root(expr, &(struct node){ 0 })

static inline bool node_has_children(const struct node *node)
{
    return node->kind >= NODE_PARENTHESES;
}

/* The value of a NODE_LITERAL. */
static inline struct value node_literal(const struct node *node)
{
    if (node->detail == VALUE_BOOLEAN) {
        return value_boolean(node->integer != 0);
    }
    return (struct value){ .type = node->detail, .integer = node->integer };
}

/* True for a bare MY or TARGET. Before `.` or `[` these mean an ad, whatever attributes exist. */
static inline bool node_is_side(const struct node *node)
{
    return node->kind == NODE_NAME &&
           (node->detail == KEYWORD_MY || node->detail == KEYWORD_TARGET);
}

/* Frees what the node owns. */
void node_release(struct node *node);

/* Writes its exact text, whose `length` is what expr_length says, with no NUL. */
void expr_write(const struct expr *expr, char *to, size_t length);

/* The one expression that prints as `root` does. Takes over what `root` owns. */
struct expr *expr_from_tree(struct node root);
/* Parses `length` bytes, of any length. The caller owns the result. */
struct expr *expr_parse_bytes(const char *text, size_t length, enum classad_syntax syntax,
                              struct error *error);
