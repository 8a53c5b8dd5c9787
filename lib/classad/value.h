/* value.h - what a ClassAd expression evaluates to.
 *
 * A value borrows: its text, list or ad stays valid until the next evaluation starts or the ads
 * that it came from change, whichever is first. Copy what has to last longer. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "lib/base/buffer.h"

enum value_type {
    VALUE_UNDEFINED,
    VALUE_ERROR,
    VALUE_BOOLEAN,
    VALUE_INTEGER,
    VALUE_REAL,
    VALUE_STRING,
    VALUE_ABSOLUTE_TIME,
    VALUE_RELATIVE_TIME,
    VALUE_LIST,
    VALUE_AD,
};

struct value {
    enum value_type type;
    union {
        bool boolean;
        int64_t integer;
        double real;
        const char *string;
    };
};

/* Each is true, and sets its result, if the value is a number or a boolean. */
bool value_to_boolean(struct value value, bool *boolean);
bool value_to_integer(struct value value, int64_t *integer);
bool value_to_real(struct value value, double *real);

/* Adds the value as HTCondor's commands show it, a string with its quotes. */
void value_print(struct value value, struct buffer *out);
