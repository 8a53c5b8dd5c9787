/* Integers wrap around, as HTCondor's do; the arithmetic is unsigned so that C allows it. */
#include "lib/classad/operator.h"

#include <math.h>
#include <string.h>

const struct operator_row operators[OP_COUNT] = {
    [OP_OR] = { "||", 1 },          [OP_AND] = { "&&", 2 },
    [OP_BIT_OR] = { "|", 3 },       [OP_BIT_XOR] = { "^", 4 },
    [OP_BIT_AND] = { "&", 5 },      [OP_EQUAL] = { "==", 6 },
    [OP_UNEQUAL] = { "!=", 6 },     [OP_IS] = { "=?=", 6 },
    [OP_ISNT] = { "=!=", 6 },       [OP_LESS] = { "<", 7 },
    [OP_AT_MOST] = { "<=", 7 },     [OP_GREATER] = { ">", 7 },
    [OP_AT_LEAST] = { ">=", 7 },    [OP_SHIFT_LEFT] = { "<<", 8 },
    [OP_SHIFT_RIGHT] = { ">>", 8 }, [OP_SHIFT_UNSIGNED] = { ">>>", 8 },
    [OP_PLUS] = { "+", 9 },         [OP_MINUS] = { "-", 9 },
    [OP_TIMES] = { "*", 10 },       [OP_DIVIDE] = { "/", 10 },
    [OP_MODULO] = { "%", 10 },      [OP_NOT] = { "!", 0 },
    [OP_COMPLEMENT] = { "~", 0 },   [OP_OTHERWISE] = { "?:", 0 },
};

struct value operator_unary(enum op op, struct value operand)
{
    if (op == OP_NOT) {
        operand = operator_truth(operand);
        return operand.type == VALUE_BOOLEAN ? value_boolean(!operand.boolean) : operand;
    }
    if (operand.type == VALUE_INTEGER && op != OP_PLUS) {
        const uint64_t bits = (uint64_t)operand.integer;

        return value_integer((int64_t)(op == OP_MINUS ? -bits : ~bits));
    }
    if ((operand.type == VALUE_REAL || operand.type == VALUE_RELATIVE_TIME) &&
        op != OP_COMPLEMENT) {
        operand.real = op == OP_MINUS ? -operand.real : operand.real;
        return operand;
    }
    return operand.type == VALUE_INTEGER || operand.type == VALUE_UNDEFINED ? operand
                                                                            : value_error();
}

static struct value identical(struct value a, struct value b)
{
    if (a.type != b.type) {
        return value_boolean(false);
    }
    switch (a.type) {
    case VALUE_UNDEFINED:
    case VALUE_ERROR:
        return value_boolean(true);
    case VALUE_BOOLEAN:
        return value_boolean(a.boolean == b.boolean);
    case VALUE_INTEGER:
    case VALUE_ABSOLUTE_TIME:
        return value_boolean(a.integer == b.integer && a.zone_s == b.zone_s);
    case VALUE_REAL:
    case VALUE_RELATIVE_TIME:
        return value_boolean(a.real == b.real);
    case VALUE_STRING:
        return value_boolean(strcmp(a.string, b.string) == 0);
    default:
        return value_error();
    }
}

/* None of the three holds if a real is not a number. */
static struct value ordered(enum op op, bool less, bool equal, bool greater)
{
    switch (op) {
    case OP_EQUAL:
        return value_boolean(equal);
    case OP_UNEQUAL:
        return value_boolean(!equal);
    case OP_LESS:
        return value_boolean(less);
    case OP_AT_MOST:
        return value_boolean(less || equal);
    case OP_GREATER:
        return value_boolean(greater);
    case OP_AT_LEAST:
        return value_boolean(greater || equal);
    default:
        return value_error();
    }
}

#define ORDERED(op, a, b) ordered(op, (a) < (b), (a) == (b), (a) > (b))

static struct value on_integers(enum op op, int64_t a, int64_t b)
{
    switch (op) {
    case OP_PLUS:
        return value_integer((int64_t)((uint64_t)a + (uint64_t)b));
    case OP_MINUS:
        return value_integer((int64_t)((uint64_t)a - (uint64_t)b));
    case OP_TIMES:
        return value_integer((int64_t)((uint64_t)a * (uint64_t)b));
    case OP_DIVIDE:
        return b == 0 ? value_error()
                      : value_integer(a == INT64_MIN && b == -1 ? INT64_MAX : a / b);
    case OP_MODULO:
        return b == 0 ? value_error() : value_integer(b == -1 ? 0 : a % b);
    default:
        return ORDERED(op, a, b);
    }
}

static struct value on_bits(enum op op, int64_t a, int64_t b)
{
    const unsigned distance = (uint64_t)b % 64;

    switch (op) {
    case OP_BIT_OR:
        return value_integer(a | b);
    case OP_BIT_XOR:
        return value_integer(a ^ b);
    case OP_BIT_AND:
        return value_integer(a & b);
    case OP_SHIFT_LEFT:
        return value_integer((int64_t)((uint64_t)a << distance));
    case OP_SHIFT_RIGHT:
        return value_integer(a >> distance);
    case OP_SHIFT_UNSIGNED:
        return value_integer((int64_t)((uint64_t)a >> distance));
    default:
        return on_integers(op, a, b);
    }
}

/* HTCondor makes an error of a result that is infinite, but only of a positive one. */
static struct value computed(double real)
{
    return real == INFINITY ? value_error() : value_real(real);
}

static struct value on_reals(enum op op, double a, double b)
{
    switch (op) {
    case OP_PLUS:
        return computed(a + b);
    case OP_MINUS:
        return computed(a - b);
    case OP_TIMES:
        return computed(a * b);
    case OP_DIVIDE:
        return computed(a / b);
    default:
        return ORDERED(op, a, b);
    }
}

/* Gives a number that is a time the type of one. Any other value passes. */
static struct value as_interval(struct value seconds)
{
    if (seconds.type == VALUE_INTEGER) {
        return value_relative_time((double)seconds.integer);
    }
    return seconds.type == VALUE_REAL ? value_relative_time(seconds.real) : seconds;
}

static struct value moved(enum op op, struct value instant, struct value interval)
{
    int64_t seconds = 0;

    if (!value_to_integer(value_real(interval.real), &seconds)) {
        return value_error();
    }
    instant.integer = on_integers(op, instant.integer, seconds).integer;
    return instant;
}

static struct value on_times(enum op op, struct value a, struct value b)
{
    const bool adds = op == OP_PLUS || op == OP_MINUS;
    const bool compares = op >= OP_EQUAL && op <= OP_AT_LEAST;
    double factor = 0;

    if ((op == OP_PLUS && a.type == VALUE_RELATIVE_TIME && b.type == VALUE_ABSOLUTE_TIME) ||
        (op == OP_TIMES && a.type != VALUE_RELATIVE_TIME && b.type == VALUE_RELATIVE_TIME)) {
        return on_times(op, b, a);
    }
    if (a.type == VALUE_ABSOLUTE_TIME && b.type == a.type && (compares || op == OP_MINUS)) {
        return as_interval(on_integers(op, a.integer, b.integer));
    }
    if (a.type == VALUE_ABSOLUTE_TIME && b.type == VALUE_RELATIVE_TIME && adds) {
        return moved(op, a, b);
    }
    if (a.type == VALUE_RELATIVE_TIME && b.type == a.type && (compares || adds)) {
        return as_interval(on_reals(op, a.real, b.real));
    }
    if (a.type == VALUE_RELATIVE_TIME && (op == OP_TIMES || op == OP_DIVIDE) &&
        b.type != VALUE_BOOLEAN && value_to_real(b, &factor)) {
        return as_interval(on_reals(op, a.real, factor));
    }
    return value_error();
}

/* Kept apart, so that the common cases do not pay for its stack frame. */
__attribute__((noinline)) static struct value on_mixed(enum op op, struct value a, struct value b)
{
    int64_t integers[2];
    double reals[2];

    if (a.type != VALUE_REAL && b.type != VALUE_REAL && value_to_integer(a, &integers[0]) &&
        value_to_integer(b, &integers[1])) {
        return on_integers(op, integers[0], integers[1]);
    }
    if (value_to_real(a, &reals[0]) && value_to_real(b, &reals[1])) {
        return on_reals(op, reals[0], reals[1]);
    }
    return on_times(op, a, b);
}

struct value operator_binary(enum op op, struct value left, struct value right)
{
    if (op == OP_IS || op == OP_ISNT) {
        const struct value same = identical(left, right);

        return op == OP_IS ? same : operator_unary(OP_NOT, same);
    }
    if (left.type == VALUE_INTEGER && right.type == VALUE_INTEGER) {
        return on_bits(op, left.integer, right.integer);
    }
    if (left.type == VALUE_STRING && right.type == VALUE_STRING) {
        const int order = strcasecmp(left.string, right.string);

        return ORDERED(op, order, 0);
    }
    if (left.type == VALUE_ERROR || right.type == VALUE_ERROR) {
        return value_error();
    }
    if (left.type == VALUE_UNDEFINED || right.type == VALUE_UNDEFINED) {
        return value_undefined();
    }

    return on_mixed(op, left, right);
}
