/* limits.h - how large ads, expressions and evaluations may get. docs/limits.md lists the same.
 *
 * What was stored under these limits has to open later, so they may rise but never fall. */
#pragma once

enum {
    /* Past these, text is refused. */
    EXPR_MAX_BYTES = 16 << 20,
    EXPR_MAX_TERMS = 1000000,
    EXPR_MAX_DEPTH = 500,
    EXPR_MAX_NESTED_BYTES = 64 << 20, /* the text of nested ads, counted at every level */
    AD_MAX_ATTRIBUTES = 1000000,
    AD_MAX_FILE_BYTES = 64 << 20, /* of one ad in a file */

    /* Past these, the whole evaluation gives `error`. */
    EVALUATION_MAX_DEPTH = 2000,
    EVALUATION_MAX_STEPS = 5000000,
    EVALUATION_MAX_BYTES = 64 << 20,
    EVALUATION_MAX_PRINTED_BYTES = 4 << 20, /* of a computed list */
    EVALUATION_MAX_PATTERN_MS = 1000,
    EVALUATION_BYTES_PER_STEP = 16, /* what reading text costs */
};
