#include "lib/job/substitution.h"

#include <ctype.h>
#include <string.h>

#include "lib/base/text.h"
#include "lib/classad/evaluate.h"

#define OPENING "$$("

enum {
    FILLED_LIMIT_BYTES = 16 * 1024 * 1024
};

struct substitution {
    const struct classad *job;
    const struct classad *slot;
    struct classad *result;
    size_t filled_bytes;
    bool is_guarded; /* the attribute that is being filled names files, and the slot may lie */
};

/* The attributes by which a shadow opens files, each with the one that can say that it does not. */
static const char *const file_attributes[][2] = {
    { "Iwd" },
    { "Cmd", "TransferExecutable" },
    { "In", "TransferIn" },
    { "Out" },
    { "Err" },
    { "TransferInput" },
    { "CommonInputFiles" },
    { "PublicInputFiles" },
    { "TransferPlugins" },
    { "TransferOutput" },
    { "TransferOutputRemaps" },
    { "OutputDestination" },
    { "OutputDirectory" },
    { "RemotePaths" },
    { "RemoteInputPaths" },
    { "RemoteStreamPaths" },
};

static bool names_files(const struct classad *job, const char *name)
{
    for (size_t i = 0; i < COUNT_OF(file_attributes); i++) {
        if (text_equal_nocase(name, file_attributes[i][0])) {
            return file_attributes[i][1] == NULL ||
                   classad_boolean(job, file_attributes[i][1], true);
        }
    }
    return false;
}

/* Whatever stands around it, such a text leads out of no folder, and adds no item to a list. */
static bool is_tame(const char *text)
{
    return isalnum((unsigned char)*text) && text[strlen(text) - 1] != '.' &&
           strstr(text, "..") == NULL && strpbrk(text, ",;=\\\"\n") == NULL;
}

static int refuse_wild(const char *text, struct error *error)
{
    return error_set(
        error,
        "the slot gives \"%.100s\", which could lead to another file; such a value has "
        "to begin with a letter or digit, and have no .. , ; or =",
        text);
}

/* An expression's value is the job's own if the expression spells it out, or needs no slot. */
static bool is_jobs_own(const struct substitution *substitution, const struct expr *expr,
                        const char *source, const char *text)
{
    AUTO_FREE char *quoted = xasprintf("\"%s\"", text);
    const struct value alone = expr_evaluate(expr, substitution->job, NULL);

    return strstr(source, quoted) != NULL ||
           (alone.type == VALUE_STRING && text_equal(alone.string, text));
}

/* False if the value has no text. */
static bool add_value(struct value value, struct buffer *out)
{
    if (value.type == VALUE_UNDEFINED || value.type == VALUE_ERROR) {
        return false;
    }
    if (value.type == VALUE_STRING) {
        buffer_add_text(out, value.string);
    } else {
        value_print(value, out);
    }
    return true;
}

static int add_expression(struct substitution *substitution, const char *text, struct buffer *out,
                          struct error *error)
{
    AUTO(expr) *expr = expr_parse(text, SYNTAX_OLD, error);

    if (expr == NULL) {
        return error_prefix(error, "$$([%s])", text);
    }

    const size_t before = out->length;

    if (!add_value(expr_evaluate(expr, substitution->job, substitution->slot), out)) {
        return error_set(error, "$$([%s]) has no value on this slot", text);
    }

    const char *added = buffer_text(out) + before;

    return substitution->is_guarded && !is_tame(added) &&
                   !is_jobs_own(substitution, expr, text, added)
               ? refuse_wild(added, error)
               : 0;
}

/* `reference` is Name or Name:default, and is cut up. */
static int add_attribute(struct substitution *substitution, char *reference, struct buffer *out,
                         struct error *error)
{
    const char *name = strsep(&reference, ":");
    const char *fallback = reference;

    if (text_equal_nocase(name, "DOLLARDOLLAR")) {
        buffer_add_text(out, "$$");
        return 0;
    }

    const struct value value = classad_evaluate(substitution->slot, name, substitution->job);
    const size_t before = out->length;

    if (add_value(value, out)) {
        if (substitution->is_guarded && !is_tame(buffer_text(out) + before)) {
            return refuse_wild(buffer_text(out) + before, error);
        }

        AUTO_FREE char *record = xasprintf("MATCH_%s", name);
        AUTO(expr) *expr = expr_from_value(value);

        classad_set(substitution->result, record, expr);
    } else if (fallback != NULL) {
        buffer_add_text(out, fallback);
    } else {
        return error_set(error,
                         "the slot has no value for $$(%s); give a default, as in $$(%s:none)",
                         name, name);
    }
    return 0;
}

static bool starts_with_name(const char *text)
{
    const char *end = text;

    while (isalnum((unsigned char)*end) || *end == '_' || *end == '.') {
        end++;
    }
    return end > text && (*end == ':' || *end == ')');
}

static int fill_text(struct substitution *substitution, const char *text, struct buffer *out,
                     struct error *error)
{
    for (const char *at = NULL; (at = strstr(text, OPENING)) != NULL;) {
        const char *body = at + strlen(OPENING);
        const bool is_expression = *body == '[';

        if (!is_expression && !starts_with_name(body)) {
            buffer_add(out, text, (size_t)(body - text));
            text = body;
            continue;
        }

        const char *end = strstr(body, is_expression ? "])" : ")");

        if (end == NULL) {
            break;
        }
        buffer_add(out, text, (size_t)(at - text));
        body += is_expression;
        text = end + 1 + is_expression;

        AUTO_FREE char *inside = xstrndup(body, (size_t)(end - body));
        const size_t before = out->length;

        if ((is_expression ? add_expression(substitution, inside, out, error)
                           : add_attribute(substitution, inside, out, error)) < 0) {
            return -1;
        }
        substitution->filled_bytes += out->length - before;
        if (substitution->filled_bytes > FILLED_LIMIT_BYTES) {
            return error_set(error, "the $$() values exceed %d bytes", FILLED_LIMIT_BYTES);
        }
    }
    buffer_add_text(out, text);
    return 0;
}

static struct expr *fill_string(struct substitution *substitution, const char *string,
                                struct error *error)
{
    AUTO_BUFFER filled = { 0 };

    if (fill_text(substitution, string, &filled, error) < 0) {
        return NULL;
    }
    return expr_from_value(value_string(buffer_text(&filled)));
}

/* The length of the quoted string or name at the start of printed text. */
static size_t quoted_length(const char *text)
{
    size_t length = 1;

    while (text[length] != text[0]) {
        ASSERT(text[length] != '\0');
        length += text[length] == '\\' ? 2 : 1;
    }
    return length + 1;
}

/* Fills the strings of a printed expression one by one, so that a value stays inside its string. */
static struct expr *fill_formula(struct substitution *substitution, const char *text,
                                 struct error *error)
{
    AUTO_BUFFER out = { 0 };

    while (*text != '\0') {
        const size_t length =
            strchr("\"'", *text) != NULL ? quoted_length(text) : strcspn(text, "\"'");
        AUTO_FREE char *piece = xstrndup(text, length);
        AUTO(expr) *constant = *text == '"' ? expr_parse(piece, SYNTAX_NEW, error) : NULL;
        struct value value;

        text += length;
        if (constant == NULL || !expr_is_literal(constant, &value)) {
            buffer_add_text(&out, piece);
            continue;
        }

        AUTO(expr) *filled = fill_string(substitution, value.string, error);

        if (filled == NULL) {
            return NULL;
        }
        expr_print(filled, SYNTAX_NEW, &out);
    }
    return expr_parse(buffer_text(&out), SYNTAX_NEW, error);
}

static struct classad *substitute(const struct classad *job, const struct classad *slot,
                                  bool is_wary, struct error *error)
{
    AUTO(classad) *result = classad_new();
    AUTO_BUFFER printed = { 0 };
    struct substitution substitution = { .job = job, .slot = slot, .result = result };

    /* Only the count of references changes. */
    classad_set_parent(result, (struct classad *)job);
    CLASSAD_FOREACH(attribute, job, CLASSAD_WHOLE) {
        struct value value;
        const bool is_literal = expr_is_literal(attribute.expr, &value);

        if (is_literal && value.type != VALUE_STRING) {
            continue;
        }
        if (!is_literal) {
            buffer_truncate(&printed, 0);
            expr_print(attribute.expr, SYNTAX_NEW, &printed);
        }

        const char *text = is_literal ? value.string : buffer_text(&printed);

        if (strstr(text, OPENING) == NULL) {
            continue;
        }

        substitution.is_guarded = is_wary && names_files(job, attribute.name);

        AUTO(expr) *filled = is_literal ? fill_string(&substitution, text, error)
                                        : fill_formula(&substitution, text, error);

        if (filled == NULL) {
            error_prefix(error, "cannot fill in the job's %s", attribute.name);
            return NULL;
        }
        classad_set(result, attribute.name, filled);
    }
    return TAKE(result);
}

struct classad *job_substitute(const struct classad *job, const struct classad *slot,
                               struct error *error)
{
    return substitute(job, slot, false, error);
}

struct classad *job_substitute_warily(const struct classad *job, const struct classad *slot,
                                      struct error *error)
{
    return substitute(job, slot, true, error);
}

bool substitution_may_be_in(const char *bytes, size_t length)
{
    return memmem(bytes, length, OPENING, strlen(OPENING)) != NULL;
}

char *substitution_escape(const char *text)
{
    AUTO_BUFFER escaped = { 0 };

    for (const char *at = NULL; (at = strstr(text, OPENING)) != NULL; text = at + 2) {
        buffer_add(&escaped, text, (size_t)(at - text));
        buffer_add_text(&escaped, "$$(DOLLARDOLLAR)");
    }
    buffer_add_text(&escaped, text);
    return buffer_take(&escaped);
}
