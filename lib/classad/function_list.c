/* function_list.c - functions of lists. */
#include <string.h>

#include "lib/base/text.h"
#include "lib/classad/function.h"

static struct value size_of(const struct call *call)
{
    const struct value whole = call->arguments[0];
    int64_t count = 0;

    switch (whole.type) {
    case VALUE_STRING:
        return value_integer((int64_t)strlen(whole.string));
    case VALUE_LIST:
        return value_integer((int64_t)whole.list->count);
    case VALUE_AD:
        CLASSAD_FOREACH(cursor, whole.scope->ad, CLASSAD_WHOLE) {
            count++;
        }
        evaluation_spend(count);
        return value_integer(count);
    default:
        return whole.type == VALUE_UNDEFINED ? whole : value_error();
    }
}

static bool is_true(struct value value)
{
    return value.type == VALUE_BOOLEAN && value.boolean;
}

static struct value is_member(const struct call *call)
{
    const struct value wanted = call->arguments[0];
    const struct value list = call->arguments[1];

    if (call->variant == OP_EQUAL && wanted.type == VALUE_UNDEFINED) {
        return wanted;
    }
    if (list.type != VALUE_LIST) {
        return list.type == VALUE_UNDEFINED ? list : value_error();
    }
    if (wanted.type == VALUE_LIST || wanted.type == VALUE_AD ||
        (call->variant == OP_EQUAL && wanted.type == VALUE_ERROR)) {
        return value_error();
    }
    for (size_t i = 0; i < list.list->count && evaluation_spend(0); i++) {
        if (is_true(operator_binary(call->variant, evaluate_item(list.list, i), wanted))) {
            return value_boolean(true);
        }
    }
    return value_boolean(false);
}

static enum op comparison_named(const char *symbol)
{
    for (enum op op = OP_EQUAL; op <= OP_AT_LEAST; op++) {
        if (text_equal(symbol, op == OP_IS     ? "is"
                               : op == OP_ISNT ? "isnt"
                                               : operators[op].symbol)) {
            return op;
        }
    }
    return OP_NONE;
}

/* The variant is the answer that one element can force: true for any, false for all. */
static struct value compare_each(const struct call *call)
{
    const enum op op = comparison_named(call->arguments[0].string);
    const struct list *list = call->arguments[1].list;

    if (op == OP_NONE) {
        return value_error();
    }
    for (size_t i = 0; i < list->count; i++) {
        const struct value holds = operator_binary(op, evaluate_item(list, i), call->arguments[2]);

        if (holds.type == VALUE_ERROR) {
            return holds;
        }
        if (is_true(holds) == call->variant) {
            return value_boolean(call->variant);
        }
    }
    return value_boolean(!call->variant);
}

struct value function_summarize(enum summary summary, const struct list *list)
{
    struct value result = value_integer(0);
    int64_t count = 0;
    bool has_reals = false;

    for (size_t i = 0; i < list->count; i++) {
        const struct value item = evaluate_item(list, i);

        if (item.type == VALUE_UNDEFINED) {
            continue;
        }
        if (item.type != VALUE_INTEGER && item.type != VALUE_REAL && item.type != VALUE_BOOLEAN) {
            return value_error();
        }
        if (summary == SUMMARY_SUM || summary == SUMMARY_AVERAGE) {
            result = operator_binary(OP_PLUS, result, item);
        } else if (count == 0 ||
                   is_true(operator_binary(summary == SUMMARY_LEAST ? OP_LESS : OP_GREATER, item,
                                           result))) {
            result = item;
        }
        has_reals |= item.type == VALUE_REAL;
        count++;
    }
    if (count == 0) {
        return summary == SUMMARY_SUM || summary == SUMMARY_AVERAGE ? result : value_undefined();
    }
    if (summary == SUMMARY_AVERAGE) {
        return operator_binary(OP_DIVIDE, result, value_real((double)count));
    }
    /* Gives the result the type that the elements have in common. */
    return operator_binary(OP_TIMES, result, has_reals ? value_real(1) : value_integer(1));
}

static struct value summarize(const struct call *call)
{
    return function_summarize(call->variant, call->arguments[0].list);
}

/* Of a list, or of the two numbers that people give it in place of one. */
static struct value extreme(const struct call *call)
{
    const struct value first = call->arguments[0];

    if (call->count == 1) {
        if (first.type == VALUE_LIST) {
            return function_summarize(call->variant, first.list);
        }
        return first.type == VALUE_UNDEFINED ? first : value_error();
    }

    const struct value pair = evaluation_list(call->arguments, call->count);

    return pair.type == VALUE_LIST ? function_summarize(call->variant, pair.list) : pair;
}

const struct function list_functions[] = {
    { "size", ".", .apply = size_of },
    { "member", "..", .apply = is_member, OP_EQUAL },
    { "identicalMember", "..", .apply = is_member, OP_IS },
    { "anyCompare", "sl.", .apply = compare_each, true },
    { "allCompare", "sl.", .apply = compare_each, false },
    { "sum", "l", .apply = summarize, SUMMARY_SUM },
    { "avg", "l", .apply = summarize, SUMMARY_AVERAGE },
    { "min", ".|.", .apply = extreme, SUMMARY_LEAST },
    { "max", ".|.", .apply = extreme, SUMMARY_GREATEST },
    { 0 },
};
