/* support.h - what the ClassAd tests share: ads from text, and text from values. */
#pragma once

#include <inttypes.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#include <cmocka.h>

#include "lib/base/text.h"
#include "lib/classad/evaluate.h"

#define TEST(name) static void name(__attribute__((unused)) void **state)

static inline struct expr *parsed(const char *text)
{
    struct error error;
    struct expr *expr = expr_parse(text, SYNTAX_NEW, &error);

    if (expr == NULL) {
        fail_msg("%.200s: %s", text, error.message);
    }
    return expr;
}

/* From `a = 1; b = 2`. */
static inline struct classad *ad_of(const char *attributes)
{
    AUTO_FREE char *text = xasprintf("[%s]", attributes);
    AUTO(expr) *expr = parsed(text);

    return classad_copy(expr_ad(expr));
}

/* Compares, and then empties the buffer. */
static inline void assert_text(struct buffer *text, const char *expected, const char *of)
{
    if (!text_equal(buffer_text(text), expected)) {
        fail_msg("%.200s gave\n%.2000s\ninstead of\n%.2000s", of, buffer_text(text), expected);
    }
    buffer_truncate(text, 0);
}

static inline void assert_value(const char *text, const struct classad *my,
                                const struct classad *target, const char *expected)
{
    AUTO(expr) *expr = parsed(text);
    AUTO_BUFFER shown = { 0 };

    value_print(expr_evaluate(expr, my, target), &shown);
    assert_text(&shown, expected, text);
}

static inline void assert_mentions(const struct error *error, const char *part)
{
    if (strstr(error->message, part) == NULL) {
        fail_msg("\"%s\" lacks \"%s\"", error->message, part);
    }
}

static inline void add_copies(struct buffer *out, const char *text, size_t count)
{
    const size_t length = strlen(text);

    for (size_t i = 0; length > 0 && i < count; i++) {
        buffer_add(out, text, length);
    }
}

/* `opener` that many times, `middle`, and `closer` as many times. The caller frees it. */
static inline char *repeated(const char *opener, size_t count, const char *middle,
                             const char *closer)
{
    struct buffer text = { 0 };

    add_copies(&text, opener, count);
    buffer_add_text(&text, middle);
    add_copies(&text, closer, count);
    return buffer_take(&text);
}
