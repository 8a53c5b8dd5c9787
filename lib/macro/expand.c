/* expand.c - expansion is one pass: what a reference gives is not read again, so a "$" that comes
 * from $(DOLLAR) or from the environment stays text. */
#include "lib/macro/expand.h"

#include <string.h>

#include "lib/base/text.h"
#include "lib/macro/internal.h"

/* The most bytes that one expansion may read. It stops values that double at every level. */
#define WORK_LIMIT (8 * MACRO_VALUE_LIMIT)

enum {
    DEPTH_LIMIT = 256,
    WORK_PER_REFERENCE = 64,
    /* What follows a "$(" that starts no reference is read again for the next one. It counts this
     * many times, so that a text full of them is refused quickly. */
    FRUITLESS_WEIGHT = 16,
};

/* A name whose value is being expanded. */
struct frame {
    const char *name;
    const struct macro_origin *origin; /* the nearest that is known; may be NULL */
    const struct frame *outer;
};

struct expansion {
    struct macro_table *table;
    const struct macro_origin *origin; /* of the text that was asked for */
    const struct frame *frame;         /* the innermost, or NULL */
    int depth;
    size_t work;
    bool varies;
    bool is_blamed; /* the error names its origin already */
    struct error *error;
};

static int add_range(struct expansion *expansion, const char *text, const char *end,
                     struct buffer *out);

static const struct macro_origin *current_origin(const struct expansion *expansion)
{
    return expansion->frame ? expansion->frame->origin : expansion->origin;
}

static int blame(struct expansion *expansion)
{
    if (!expansion->is_blamed) {
        expansion->is_blamed = true;
        macro_blame(current_origin(expansion), expansion->error);
    }
    return -1;
}

static int charge(struct expansion *expansion, size_t work)
{
    expansion->work += work;
    if (expansion->work > WORK_LIMIT) {
        return error_set(expansion->error, "expanding this reads more than the limit of %zu bytes",
                         WORK_LIMIT);
    }
    return 0;
}

static void add_chain(const struct frame *first, const struct frame *last, struct buffer *out)
{
    if (last != first) {
        add_chain(first, last->outer, out);
    }
    buffer_printf(out, "%s -> ", last->name);
}

static int refuse_cycle(struct expansion *expansion, const char *name)
{
    for (const struct frame *frame = expansion->frame; frame != NULL; frame = frame->outer) {
        if (text_equal_nocase(frame->name, name)) {
            AUTO_BUFFER chain = { 0 };

            add_chain(frame, expansion->frame, &chain);
            return error_set(expansion->error,
                             "macros refer to each other in a cycle (%s%s); "
                             "give one of them a value of its own",
                             buffer_text(&chain), frame->name);
        }
    }
    return 0;
}

/* Adds the value of `name`, and says through `*value` what it was as written. */
static int add_value(struct expansion *expansion, const char *name, const char **value,
                     struct buffer *out)
{
    const struct macro *macro = NULL;
    bool is_live = false;

    *value = macro_resolve(expansion->table, name, &macro, &is_live);
    expansion->varies |= is_live;
    if (*value == NULL) {
        return 0;
    }
    if (refuse_cycle(expansion, name) < 0) {
        return -1;
    }

    const struct frame frame = {
        .name = name,
        .origin = macro ? &macro->origin : current_origin(expansion),
        .outer = expansion->frame,
    };

    expansion->frame = &frame;

    const int status = expansion_add(expansion, *value, out);

    expansion->frame = frame.outer;
    return status;
}

int expansion_add_name(struct expansion *expansion, const char *name, struct buffer *out)
{
    const char *value = NULL;

    return add_value(expansion, name, &value, out) < 0 ? -1 : value != NULL;
}

/* Where the name in a reference's `body` ends, or NULL if that is not a reference at all, as the
 * shell's $(ls -l) is not. A name may be made of further references. */
static const char *end_of_name(const char *body, const char *close)
{
    const char *at = body + macro_name_length(body);

    while (*at == '$') {
        const char *open = at + 1 + macro_name_length(at + 1);

        at = *open == '(' ? closing_parenthesis(open, close) : NULL;
        if (at == NULL) {
            return NULL;
        }
        at += 1 + macro_name_length(at + 1);
    }
    return at > body && (at == close || *at == ':') ? at : NULL;
}

static int add_reference(struct expansion *expansion, const char *body, const char *name_end,
                         const char *close, struct buffer *out)
{
    const struct macro_table *table = expansion->table;
    AUTO_BUFFER name = { 0 };
    const char *value = NULL;

    if (add_range(expansion, body, name_end, &name) < 0) {
        return -1;
    }
    if (text_equal_nocase(buffer_text(&name), "DOLLAR")) {
        buffer_add_char(out, '$');
        return 0;
    }
    if (add_value(expansion, buffer_text(&name), &value, out) < 0) {
        return -1;
    }
    if (name_end < close) {
        return value && *value ? 0 : add_range(expansion, name_end + 1, close, out);
    }
    if (value == NULL && table->dialect->undefined != NULL) {
        table->dialect->undefined(buffer_text(&name), current_origin(expansion), table->context);
    }
    return 0;
}

static int add_call(struct expansion *expansion, macro_function_fn *function, const char *dollar,
                    const char *open, const char *close, struct buffer *out)
{
    AUTO_FREE char *name = xstrndup(dollar + 1, open - dollar - 1);
    AUTO_FREE char *body = xstrndup(open + 1, close - open - 1);
    const struct macro_call call = {
        .expansion = expansion, .name = name, .body = body, .out = out, .error = expansion->error
    };

    if (function(&call) == 0) {
        return 0;
    }
    return expansion->is_blamed ? -1 : error_prefix(expansion->error, "$%s(%.80s)", name, body);
}

/* Adds what the "$" at `*cursor` starts, and moves past that. */
static int add_dollar(struct expansion *expansion, const char **cursor, const char *end,
                      struct buffer *out)
{
    const char *dollar = *cursor;
    const char *open = dollar + 1 + macro_name_length(dollar + 1);
    macro_function_fn *function = macro_function_find(dollar + 1, open - dollar - 1);

    if (open < end && *open == '(' && (function != NULL || open == dollar + 1)) {
        const char *close = closing_parenthesis(open, end);
        const char *name_end = close && !function ? end_of_name(open + 1, close) : NULL;
        const bool is_reference = close != NULL && (function != NULL || name_end != NULL);
        const size_t weight = is_reference ? 1 : FRUITLESS_WEIGHT;

        if (charge(expansion, WORK_PER_REFERENCE + weight * ((close ? close : end) - open)) < 0) {
            return -1;
        }
        if (is_reference) {
            *cursor = close + 1;
            return function ? add_call(expansion, function, dollar, open, close, out)
                            : add_reference(expansion, open + 1, name_end, close, out);
        }
    }
    /* Of "$$(...)" only the inside is expanded. */
    *cursor += dollar + 1 < end && dollar[1] == '$' ? 2 : 1;
    buffer_add(out, dollar, *cursor - dollar);
    return 0;
}

static int add_pieces(struct expansion *expansion, const char *text, const char *end,
                      struct buffer *out)
{
    const size_t start = out->length;

    while (text < end) {
        const char *dollar = memchr(text, '$', end - text);

        buffer_add(out, text, (dollar ? dollar : end) - text);
        text = dollar ? dollar : end;
        if (dollar != NULL && add_dollar(expansion, &text, end, out) < 0) {
            return -1;
        }
        if (out->length - start > MACRO_VALUE_LIMIT) {
            return error_set(expansion->error, "this expands to more than the limit of %zu bytes",
                             MACRO_VALUE_LIMIT);
        }
    }
    return 0;
}

static int add_range(struct expansion *expansion, const char *text, const char *end,
                     struct buffer *out)
{
    int status = charge(expansion, end - text);

    if (++expansion->depth > DEPTH_LIMIT) {
        status = error_set(expansion->error, "macros are nested deeper than the limit of %d",
                           DEPTH_LIMIT);
    }
    if (status == 0) {
        status = add_pieces(expansion, text, end, out);
    }
    expansion->depth--;
    return status < 0 ? blame(expansion) : 0;
}

int expansion_add(struct expansion *expansion, const char *text, struct buffer *out)
{
    return add_range(expansion, text, text + strlen(text), out);
}

void expansion_varies(struct expansion *expansion)
{
    expansion->varies = true;
}

/* Passes `status` on. After a failure `out` is as it was, `length` bytes long. */
static int conclude(const struct expansion *expansion, int status, struct buffer *out,
                    size_t length, bool *varies)
{
    if (status < 0) {
        buffer_truncate(out, length);
    } else if (varies != NULL && expansion->varies) {
        *varies = true;
    }
    return status;
}

int macro_expand(struct macro_table *table, const char *text, const struct macro_origin *origin,
                 struct buffer *out, bool *varies, struct error *error)
{
    struct expansion expansion = { .table = table, .origin = origin, .error = error };
    const size_t length = out->length;

    return conclude(&expansion, expansion_add(&expansion, text, out), out, length, varies);
}

int macro_expand_name(struct macro_table *table, const char *name, struct buffer *out, bool *varies,
                      struct error *error)
{
    struct expansion expansion = { .table = table, .error = error };
    const size_t length = out->length;

    return conclude(&expansion, expansion_add_name(&expansion, name, out), out, length, varies);
}
