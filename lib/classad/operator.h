/* operator.h - the operators: how they are written, and what they give. Private to lib/classad. */
#pragma once

#include "lib/classad/value.h"

enum op {
    OP_NONE,
    OP_OR,
    OP_AND,
    OP_BIT_OR,
    OP_BIT_XOR,
    OP_BIT_AND,
    OP_EQUAL,
    OP_UNEQUAL,
    OP_IS,
    OP_ISNT,
    OP_LESS,
    OP_AT_MOST,
    OP_GREATER,
    OP_AT_LEAST,
    OP_SHIFT_LEFT,
    OP_SHIFT_RIGHT,
    OP_SHIFT_UNSIGNED,
    OP_PLUS,
    OP_MINUS,
    OP_TIMES,
    OP_DIVIDE,
    OP_MODULO,
    OP_NOT,
    OP_COMPLEMENT,
    OP_OTHERWISE, /* ?: */
    OP_COUNT,
};

struct operator_row {
    char symbol[4];
    uint8_t precedence; /* higher binds tighter; 0 for those that have a rule of their own */
};

extern const struct operator_row operators[OP_COUNT];

/* A value as a condition: a boolean, undefined or error. */
static inline struct value operator_truth(struct value value)
{
    switch (value.type) {
    case VALUE_BOOLEAN:
    case VALUE_UNDEFINED:
        return value;
    case VALUE_INTEGER:
        return value_boolean(value.integer != 0);
    case VALUE_REAL:
        return value_boolean(value.real != 0);
    default:
        return value_error();
    }
}

struct value operator_unary(enum op op, struct value operand);
/* For every operator that needs both operands, which leaves out &&, || and ?:. */
struct value operator_binary(enum op op, struct value left, struct value right);
