/* Expressions are interned under their exact text. Parsing a text that is already in memory is
 * then one lookup, and encoding an expression one copy. */
#include "lib/classad/expr.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

#include "lib/classad/classad.h"
#include "lib/classad/layout.h"
#include "lib/classad/limits.h"
#include "lib/classad/parser.h"
#include "lib/classad/printer.h"

enum {
    IMMEDIATE_DIGITS = sizeof(uintptr_t) >= 8 ? 18 : 9, /* that many always fit */
    LONGEST_LINGERING = 2048,
};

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

/* NULL unless the text is a number that is held as an immediate, written as it prints. */
static struct expr *immediate(const char *text, size_t length)
{
    uintptr_t number = 0;

    if (length == 0 || length > IMMEDIATE_DIGITS || (*text == '0' && length > 1)) {
        return NULL;
    }
    for (size_t i = 0; i < length; i++) {
        if (text[i] < '0' || text[i] > '9') {
            return NULL;
        }
        number = 10 * number + (text[i] - '0');
    }
    return (struct expr *)(number << 1 | 1);
}

/* A new reference, or NULL. In that case `*key` is what to add it under. */
static struct expr *find(const char *text, size_t length, struct intern_key *key)
{
    struct expr *number = immediate(text, length);

    if (number != NULL) {
        return number;
    }
    *key = intern_key(text, length);

    struct interned *entry = intern_find(&expressions, *key);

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
        expr->root.string = memcpy(expr->interned.text + text.length + 1, root.string, root.count);
        expr->root.string[root.count] = '\0';
    }
    return expr;
}

struct expr *expr_from_tree(struct node root)
{
    AUTO_BUFFER printed = { 0 };

    print_tree(&root, STYLE_EXACT, &printed);

    struct intern_key text;
    struct expr *known = find(printed.data, printed.length, &text);
    struct expr *expr = known != NULL ? known : add(text, root);

    if (known != NULL || is_string(&root)) {
        node_release(&root);
    }
    return expr;
}

/* True for a string with nothing to escape, which is the same in both syntaxes. */
static bool is_plain_string(struct intern_key text, struct node *literal)
{
    if (text.length < 2 || text.text[0] != '"' || text.text[text.length - 1] != '"') {
        return false;
    }
    for (size_t i = 1; i < text.length - 1; i++) {
        if (iscntrl((unsigned char)text.text[i]) || text.text[i] == '"' || text.text[i] == '\\') {
            return false;
        }
    }
    *literal = (struct node){
        .kind = NODE_LITERAL,
        .detail = VALUE_STRING,
        .count = text.length - 2,
        .string = (char *)text.text + 1,
    };
    return true;
}

static void linger(struct expr *expr)
{
    struct interned *oldest = intern_linger(&expressions, expr != NULL ? &expr->interned : NULL);

    if (oldest != NULL) {
        expr_unref(INTERNED_OWNER(struct expr, oldest));
    }
}

void expr_forget_unused(void)
{
    for (size_t i = 0; i < INTERN_LINGERING; i++) {
        linger(NULL);
    }
    layout_forget_unused();
    name_forget_unused();
}

struct expr *expr_parse_bytes(const char *text, size_t length, enum classad_syntax syntax,
                              struct error *error)
{
    /* Without backslashes, an exact text means the same in the old syntax. */
    const bool is_exact = syntax == SYNTAX_NEW || !memchr(text, '\\', length);
    struct intern_key key;
    struct expr *known = is_exact ? find(text, length, &key) : NULL;
    struct node root;

    if (known != NULL) {
        return known;
    }
    if (is_exact && is_plain_string(key, &root)) {
        return add(key, root);
    }
    if (parse_tree(text, length, syntax, &root, error) < 0) {
        return NULL;
    }

    struct expr *expr = expr_from_tree(root);

    linger(!expr_is_immediate(expr) && expr_length(expr) <= LONGEST_LINGERING ? expr : NULL);
    return expr;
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

    struct intern_key text;
    struct expr *known = find(printed.data, printed.length, &text);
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

    if (counted != NULL && !expr_is_immediate(counted)) {
        counted->interned.references++;
    }
    return counted;
}

void expr_unref(struct expr *expr)
{
    if (expr == NULL || expr_is_immediate(expr) || --expr->interned.references > 0) {
        return;
    }
    intern_remove(&expressions, &expr->interned);
    if (!is_string(&expr->root)) {
        node_release(&expr->root);
    }
    free(expr);
}

void expr_write(const struct expr *expr, char *to, size_t length)
{
    if (!expr_is_immediate(expr)) {
        memcpy(to, expr->interned.text, length);
        return;
    }
    for (uint64_t rest = EXPR_ROOT(expr)->integer; length > 0; rest /= 10) {
        to[--length] = (char)('0' + rest % 10);
    }
}

static bool is_same_in_old_syntax(const struct expr *expr)
{
    return expr_is_immediate(expr) ||
           (is_string(&expr->root) && strchr(expr->interned.text, '\\') == NULL);
}

void expr_print(const struct expr *expr, enum classad_syntax syntax, struct buffer *out)
{
    if (syntax == SYNTAX_NEW || is_same_in_old_syntax(expr)) {
        const size_t length = expr_length(expr);

        expr_write(expr, buffer_reserve(out, length), length);
        buffer_advance(out, length);
    } else {
        print_tree(EXPR_ROOT(expr), STYLE_OLD, out);
    }
}

bool expr_equal(const struct expr *a, const struct expr *b)
{
    return a == b;
}

bool expr_is_literal(const struct expr *expr, struct value *value)
{
    const struct node *root = EXPR_ROOT(expr);

    if (root->kind != NODE_LITERAL) {
        return false;
    }
    *value = node_literal(root);
    return true;
}

const struct classad *expr_ad(const struct expr *expr)
{
    const struct node *root = EXPR_ROOT(expr);

    return root->kind == NODE_AD ? root->ad : NULL;
}

size_t expr_length(const struct expr *expr)
{
    size_t digits = 1;

    if (!expr_is_immediate(expr)) {
        return expr->interned.length;
    }
    for (int64_t power = 10; power <= EXPR_ROOT(expr)->integer; power *= 10) {
        digits++;
    }
    return digits;
}
