/* Expressions are interned under their exact text. Parsing a text that is already in memory is
 * then one lookup, and encoding an expression one copy. */
#include "lib/classad/expr.h"

#include <math.h>
#include <string.h>

#include "lib/classad/classad.h"
#include "lib/classad/limits.h"
#include "lib/classad/parser.h"
#include "lib/classad/printer.h"

static struct intern_table expressions;

static bool is_string(const struct node *node)
{
    return node->kind == NODE_LITERAL && node->detail == VALUE_STRING;
}

void node_release(struct node *node)
{
    if (node_has_children(node)) {
        for (size_t i = 0; i < node->count; i++) {
            node_release(&node->children[i]);
        }
        free(node->children);
    } else if (node->kind >= NODE_NAME && node->kind <= NODE_MEMBER) {
        name_unref(node->name);
    } else if (node->kind == NODE_AD) {
        classad_unref(node->ad);
    } else if (is_string(node)) {
        free(node->string);
    }
}

/* A new reference, or NULL. */
static struct expr *find(struct intern_key text)
{
    struct interned *entry = intern_find(&expressions, text);

    return entry != NULL ? expr_ref(INTERNED_OWNER(struct expr, entry)) : NULL;
}

/* Takes over what `root` owns. But a root that is a string is copied, to just after the text. */
static struct expr *add(struct intern_key text, struct node root)
{
    const size_t string_size = is_string(&root) ? (size_t)root.count + 1 : 0;
    struct expr *expr = xmalloc(sizeof(*expr) + text.length + 1 + string_size);

    intern_add(&expressions, &expr->interned, text);
    expr->root = root;
    if (string_size > 0) {
        expr->root.string = memcpy(expr->interned.text + text.length + 1, root.string, string_size);
    }
    return expr;
}

struct expr *expr_from_tree(struct node root)
{
    AUTO_BUFFER printed = { 0 };

    print_tree(&root, STYLE_EXACT, &printed);

    const struct intern_key text = intern_key(printed.data, printed.length);
    struct expr *known = find(text);
    struct expr *expr = known != NULL ? known : add(text, root);

    if (known != NULL || is_string(&root)) {
        node_release(&root);
    }
    return expr;
}

struct expr *expr_parse_bytes(const char *text, size_t length, enum classad_syntax syntax,
                              struct error *error)
{
    /* Without backslashes, an exact text means the same in the old syntax. */
    if (syntax == SYNTAX_NEW || memchr(text, '\\', length) == NULL) {
        struct expr *known = find(intern_key(text, length));

        if (known != NULL) {
            return known;
        }
    }

    struct node root;

    return parse_tree(text, length, syntax, &root, error) < 0 ? NULL : expr_from_tree(root);
}

struct expr *expr_parse(const char *text, enum classad_syntax syntax, struct error *error)
{
    const size_t length = strlen(text);

    if (length > EXPR_MAX_BYTES) {
        error_set(error, "the expression is longer than %d MiB", EXPR_MAX_BYTES >> 20);
        return NULL;
    }
    return expr_parse_bytes(text, length, syntax, error);
}

struct expr *expr_from_value(struct value value)
{
    AUTO_BUFFER printed = { 0 };

    print_value(value, STYLE_EXACT, &printed);
    if (value.type > VALUE_STRING || (value.type == VALUE_REAL && isnan(value.real))) {
        struct error ignored; /* only a computed list can be too large */
        struct expr *expr = expr_parse_bytes(printed.data, printed.length, SYNTAX_NEW, &ignored);

        return expr != NULL ? expr : expr_from_value(value_error());
    }

    const struct intern_key text = intern_key(printed.data, printed.length);
    struct expr *known = find(text);
    const struct node literal = {
        .kind = NODE_LITERAL,
        .detail = value.type,
        .count = value.type == VALUE_STRING ? strlen(value.string) : 0,
        .integer = value.type == VALUE_BOOLEAN ? value.boolean : value.integer,
    };

    return known != NULL ? known : add(text, literal);
}

struct expr *expr_ref(const struct expr *expr)
{
    struct expr *counted = (struct expr *)expr;

    if (counted != NULL) {
        counted->interned.references++;
    }
    return counted;
}

void expr_unref(struct expr *expr)
{
    if (expr == NULL || --expr->interned.references > 0) {
        return;
    }
    intern_remove(&expressions, &expr->interned);
    if (!is_string(&expr->root)) {
        node_release(&expr->root);
    }
    free(expr);
}

void expr_print(const struct expr *expr, enum classad_syntax syntax, struct buffer *out)
{
    if (syntax == SYNTAX_NEW) {
        buffer_add(out, expr->interned.text, expr->interned.length);
    } else {
        print_tree(&expr->root, STYLE_OLD, out);
    }
}

bool expr_equal(const struct expr *a, const struct expr *b)
{
    return a == b;
}

bool expr_is_literal(const struct expr *expr, struct value *value)
{
    if (expr->root.kind != NODE_LITERAL) {
        return false;
    }
    *value = node_literal(&expr->root);
    return true;
}

const struct classad *expr_ad(const struct expr *expr)
{
    return expr->root.kind == NODE_AD ? expr->root.ad : NULL;
}
