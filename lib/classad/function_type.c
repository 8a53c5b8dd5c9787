/* function_type.c - functions that test, convert or choose among values of any type. */
#include "lib/base/text.h"
#include "lib/classad/function.h"

static struct value is_type(const struct call *call)
{
    return value_boolean((int)call->arguments[0].type == call->variant);
}

static struct value itself(const struct call *call)
{
    return call->arguments[0];
}

static struct value to_integer(const struct call *call)
{
    const struct value argument = call->arguments[0];
    int64_t integer = 0;

    /* A real would lose the last digits of a long one. */
    if (argument.type == VALUE_STRING &&
        text_to_integer(argument.string, INT64_MIN, INT64_MAX, &integer)) {
        return value_integer(integer);
    }
    if (value_to_integer(function_number_of(argument), &integer)) {
        return value_integer(integer);
    }
    return argument.type == VALUE_UNDEFINED ? argument : value_error();
}

static struct value to_real(const struct call *call)
{
    const struct value number = call->arguments[0];

    return number.type == VALUE_INTEGER ? value_real((double)number.integer) : number;
}

static struct value to_boolean(const struct call *call)
{
    const struct value argument = call->arguments[0];

    if (argument.type == VALUE_STRING) {
        const bool is_true = text_equal_nocase(argument.string, "true");

        return is_true || text_equal_nocase(argument.string, "false") ? value_boolean(is_true)
                                                                      : value_undefined();
    }
    return argument.type == VALUE_RELATIVE_TIME ? value_boolean(argument.real != 0)
                                                : operator_truth(argument);
}

static struct value if_then_else(const struct call *call)
{
    const struct value truth = operator_truth(call->arguments[0]);

    return truth.type == VALUE_BOOLEAN
               ? evaluate_node(&call->nodes[truth.boolean ? 1 : 2], call->scope)
               : truth;
}

const struct function type_functions[] = {
    { "ifThenElse", ".--", .apply = if_then_else },
    { "isUndefined", ".", .apply = is_type, VALUE_UNDEFINED },
    { "isError", ".", .apply = is_type, VALUE_ERROR },
    { "isBoolean", ".", .apply = is_type, VALUE_BOOLEAN },
    { "isInteger", ".", .apply = is_type, VALUE_INTEGER },
    { "isReal", ".", .apply = is_type, VALUE_REAL },
    { "isString", ".", .apply = is_type, VALUE_STRING },
    { "isAbsTime", ".", .apply = is_type, VALUE_ABSOLUTE_TIME },
    { "isRelTime", ".", .apply = is_type, VALUE_RELATIVE_TIME },
    { "isList", ".", .apply = is_type, VALUE_LIST },
    { "isClassAd", ".", .apply = is_type, VALUE_AD },
    { "bool", ".", .apply = to_boolean },
    { "int", ".", .apply = to_integer },
    { "real", "n", .apply = to_real },
    { "string", "t", .apply = itself },
    { "debug", ".", .apply = itself },
    { 0 },
};
