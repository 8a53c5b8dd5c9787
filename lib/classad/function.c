#include "lib/classad/function.h"

#include <ctype.h>
#include <string.h>

#include "lib/base/text.h"
#include "lib/classad/printer.h"
#include "lib/classad/times.h"

enum {
    ROWS_PER_TABLE = 256,
    FEW_ARGUMENTS = 4,
    STEPS_PER_CALL = 4,
    STEPS_PER_CONVERSION = 32,
};

static const struct function *const tables[] = {
    type_functions, string_functions,      number_functions,
    list_functions, time_functions,        pattern_functions,
    ad_functions,   string_list_functions, environment_functions,
};

uint16_t function_id(const char *name)
{
    for (size_t table = 0; table < COUNT_OF(tables); table++) {
        for (size_t row = 0; tables[table][row].name != NULL; row++) {
            if (text_equal_nocase(tables[table][row].name, name)) {
                return (table + 1) * ROWS_PER_TABLE + row;
            }
        }
    }
    return 0;
}

const struct function *function_with_id(uint16_t id)
{
    return id != 0 ? &tables[id / ROWS_PER_TABLE - 1][id % ROWS_PER_TABLE] : NULL;
}

struct value function_text_of(struct value value)
{
    if (value.type == VALUE_STRING || value.type == VALUE_UNDEFINED || value.type == VALUE_ERROR) {
        return value;
    }
    if (!evaluation_spend(STEPS_PER_CONVERSION)) {
        return value_error();
    }

    struct buffer *text = evaluation_scratch();

    if (value.type == VALUE_ABSOLUTE_TIME || value.type == VALUE_RELATIVE_TIME) {
        times_print(value, text);
    } else {
        print_value(value, STYLE_NEW, text);
    }
    /* That is how a list comes out that is too large to print. */
    if (text_equal(buffer_text(text), "error") || !evaluation_spend(text->length)) {
        return evaluation_exhaust();
    }
    return evaluation_string(text->data, text->length);
}

/* Like C's atof, this reads as far as there is a number. */
static struct value number_in(const char *text)
{
    char *end = NULL;
    const double real = strtod(text, &end);

    return end != text ? value_real(real) : value_error();
}

struct value function_number_of(struct value value)
{
    switch (value.type) {
    case VALUE_UNDEFINED:
    case VALUE_INTEGER:
    case VALUE_REAL:
        return value;
    case VALUE_BOOLEAN:
        return value_real(value.boolean);
    case VALUE_STRING:
        return number_in(value.string);
    case VALUE_ABSOLUTE_TIME:
        return value_real((double)value.integer);
    case VALUE_RELATIVE_TIME:
        return value_real(value.real);
    default:
        return value_error();
    }
}

const char *function_string_or(const struct call *call, size_t index, const char *otherwise)
{
    return index < call->count && call->arguments[index].type == VALUE_STRING
               ? call->arguments[index].string
               : otherwise;
}

static bool takes(const char *parameters, size_t count)
{
    const size_t length = strlen(parameters);
    const size_t required = strcspn(parameters, "|");

    return count >= required &&
           (strchr(parameters, '*') != NULL || count <= length - (required < length));
}

/* Converts the argument where the letter says so. */
static bool fits(char letter, struct value *argument)
{
    switch (tolower((unsigned char)letter)) {
    case 's':
        return argument->type == VALUE_STRING;
    case 'i':
        return argument->type == VALUE_INTEGER;
    case 'l':
        return argument->type == VALUE_LIST;
    case 't':
        *argument = function_text_of(*argument);
        return argument->type == VALUE_STRING;
    default:
        *argument = function_number_of(*argument);
        return argument->type == VALUE_INTEGER || argument->type == VALUE_REAL;
    }
}

struct value function_call(const struct node *node, const struct scope *scope)
{
    const struct function *function = function_with_id(node->detail);
    const size_t count = node->count - 1;

    if (function == NULL || !takes(function->parameters, count) ||
        !evaluation_spend(STEPS_PER_CALL + count)) {
        return value_error();
    }

    struct value few[FEW_ARGUMENTS] = { 0 };
    struct value *arguments =
        count <= FEW_ARGUMENTS ? few : evaluation_allocate(count * sizeof(*arguments));
    const char *letter = function->parameters;
    bool is_undefined = false;
    bool is_mistyped = false;

    for (size_t i = 0; i < count; i++, letter += letter[1] != '*') {
        letter += *letter == '|';
        arguments[i] =
            *letter == '-' ? value_undefined() : evaluate_node(&node->children[i + 1], scope);
        if (!isalpha((unsigned char)*letter)) {
            continue;
        }
        if (arguments[i].type == VALUE_ERROR) {
            return value_error();
        }
        if (arguments[i].type == VALUE_UNDEFINED && islower((unsigned char)*letter)) {
            is_undefined = true;
        } else if (!fits(*letter, &arguments[i])) {
            is_mistyped = true;
        }
    }
    if (is_undefined || is_mistyped || !evaluation_spend(0)) {
        return is_undefined ? value_undefined() : value_error();
    }
    return function->apply(
        &(struct call){ arguments, count, node->children + 1, scope, function->variant });
}
