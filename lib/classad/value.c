#include "lib/classad/value.h"

#include <math.h>

#include "lib/classad/printer.h"

bool value_to_boolean(struct value value, bool *boolean)
{
    double real = 0;

    if (!value_to_real(value, &real)) {
        return false;
    }
    *boolean = real != 0;
    return true;
}

bool value_to_integer(struct value value, int64_t *integer)
{
    if (value.type == VALUE_INTEGER) {
        *integer = value.integer;
    } else if (value.type == VALUE_BOOLEAN) {
        *integer = value.boolean;
    } else if (value.type != VALUE_REAL || isnan(value.real)) {
        return false;
    } else if (fabs(value.real) < 0x1p63) {
        *integer = (int64_t)value.real;
    } else {
        *integer = value.real > 0 ? INT64_MAX : INT64_MIN;
    }
    return true;
}

bool value_to_real(struct value value, double *real)
{
    if (value.type == VALUE_REAL) {
        *real = value.real;
    } else if (value.type == VALUE_INTEGER) {
        *real = (double)value.integer;
    } else if (value.type == VALUE_BOOLEAN) {
        *real = value.boolean;
    } else {
        return false;
    }
    return true;
}

void value_print(struct value value, struct buffer *out)
{
    print_value(value, STYLE_VALUE, out);
}

void value_print_new(struct value value, struct buffer *out)
{
    print_value(value, STYLE_NEW, out);
}
