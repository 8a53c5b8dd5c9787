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

struct classad;
struct list;
struct scope;

struct value {
    enum value_type type;
    int32_t zone_s; /* of an absolute time: seconds east of Greenwich */
    union {
        bool boolean;
        int64_t integer; /* also an absolute time, in seconds since 1970 */
        double real;     /* also a relative time, in seconds */
        const char *string;
        const struct list *list;
        const struct scope *scope; /* an ad, and the ads around it */
    };
};

static inline struct value value_undefined(void)
{
    return (struct value){ .type = VALUE_UNDEFINED };
}

static inline struct value value_error(void)
{
    return (struct value){ .type = VALUE_ERROR };
}

static inline struct value value_boolean(bool boolean)
{
    return (struct value){ .type = VALUE_BOOLEAN, .boolean = boolean };
}

static inline struct value value_integer(int64_t integer)
{
    return (struct value){ .type = VALUE_INTEGER, .integer = integer };
}

static inline struct value value_real(double real)
{
    return (struct value){ .type = VALUE_REAL, .real = real };
}

static inline struct value value_string(const char *string)
{
    return (struct value){ .type = VALUE_STRING, .string = string };
}

static inline struct value value_relative_time(double seconds)
{
    return (struct value){ .type = VALUE_RELATIVE_TIME, .real = seconds };
}

/* Each is true, and sets its result, if the value is a number or a boolean. A real becomes an
 * integer by losing its fraction, and stops at the largest that there is. */
bool value_to_boolean(struct value value, bool *boolean);
bool value_to_integer(struct value value, int64_t *integer);
bool value_to_real(struct value value, double *real);

/* Adds the value as HTCondor's commands show it, a string with its quotes. */
void value_print(struct value value, struct buffer *out);
/* The same as HTCondor shows it in the new syntax: on one line, with C's escapes. */
void value_print_new(struct value value, struct buffer *out);

/* For a VALUE_LIST. An element is evaluated when it is asked for; the list stays valid. */
size_t value_list_count(struct value list);
struct value value_list_item(struct value list, size_t index);

/* For a VALUE_AD: the ad as written, and the value of one of its attributes. The ad stays valid. */
const struct classad *value_ad(struct value ad);
struct value value_ad_attribute(struct value ad, const char *name);
