/* function_number.c - functions of numbers. */
#include <math.h>
#include <sys/random.h>

#include "lib/classad/function.h"

enum rounding {
    ROUND_DOWN,
    ROUND_UP,
    ROUND_TO_EVEN,
};

enum {
    STEPS_PER_RANDOM = 64 /* it is a system call */
};

static double real_of(struct value number)
{
    return number.type == VALUE_INTEGER ? (double)number.integer : number.real;
}

static struct value round_number(const struct call *call)
{
    const struct value number = call->arguments[0];
    int64_t integer = 0;

    if (number.type == VALUE_INTEGER) {
        return number;
    }

    const double rounded = call->variant == ROUND_DOWN ? floor(number.real)
                           : call->variant == ROUND_UP ? ceil(number.real)
                                                       : rint(number.real);

    return value_to_integer(value_real(rounded), &integer) ? value_integer(integer) : value_error();
}

static struct value power(const struct call *call)
{
    const struct value base = call->arguments[0];
    const struct value exponent = call->arguments[1];

    if (base.type != VALUE_INTEGER || exponent.type != VALUE_INTEGER || exponent.integer < 0) {
        return value_real(pow(real_of(base), real_of(exponent)));
    }

    int64_t result = 1;
    int64_t square = base.integer;

    for (int64_t left = exponent.integer; left > 0; left /= 2) {
        if ((left % 2 == 1 && __builtin_mul_overflow(result, square, &result)) ||
            (left > 1 && __builtin_mul_overflow(square, square, &square))) {
            return value_error();
        }
    }
    return value_integer(result);
}

/* The multiple of `step` that `number` rounds up to. */
static struct value next_multiple(struct value number, struct value step)
{
    if (fabs(real_of(step)) <= 1e-8) {
        return number;
    }
    if (number.type != VALUE_INTEGER || step.type != VALUE_INTEGER) {
        return value_real(ceil(real_of(number) / real_of(step)) * real_of(step));
    }

    const int64_t rest = operator_binary(OP_MODULO, number, step).integer;
    const struct value toward_zero = value_integer(number.integer - rest);

    return rest != 0 && (rest < 0) == (step.integer < 0)
               ? operator_binary(OP_PLUS, toward_zero, step)
               : toward_zero;
}

static bool is_number(struct value value)
{
    return value.type == VALUE_INTEGER || value.type == VALUE_REAL;
}

static struct value quantize(const struct call *call)
{
    const struct value number = call->arguments[0];
    const struct value steps = call->arguments[1];
    struct value step = value_integer(0);

    if (steps.type != VALUE_LIST) {
        step = function_number_of(steps);
        return is_number(step) ? next_multiple(number, step) : value_error();
    }
    for (size_t i = 0; i < steps.list->count; i++) {
        step = function_number_of(evaluate_item(steps.list, i));
        if (!is_number(step)) {
            return value_error();
        }
        if (real_of(step) >= real_of(number)) {
            return step;
        }
    }
    return next_multiple(number, step);
}

/* From the kernel, so that forked processes do not repeat one another. */
static struct value random_number(const struct call *call)
{
    const struct value bound = call->count > 0 ? call->arguments[0] : value_real(1);
    uint64_t bits = 0;

    if (!is_number(bound) || real_of(bound) <= 0 || !evaluation_spend(STEPS_PER_RANDOM) ||
        getrandom(&bits, sizeof(bits), GRND_INSECURE) != sizeof(bits)) {
        return value_error();
    }
    return bound.type == VALUE_INTEGER ? value_integer((int64_t)(bits % (uint64_t)bound.integer))
                                       : value_real((double)(bits >> 11) * 0x1p-53 * bound.real);
}

const struct function number_functions[] = {
    { "floor", "N", .apply = round_number, ROUND_DOWN },
    { "ceiling", "N", .apply = round_number, ROUND_UP },
    { "ceil", "N", .apply = round_number, ROUND_UP },
    { "round", "N", .apply = round_number, ROUND_TO_EVEN },
    { "pow", "NN", .apply = power },
    { "quantize", "N.", .apply = quantize },
    { "random", "|.", .apply = random_number, .reads = READS_CHANCE },
    { 0 },
};
