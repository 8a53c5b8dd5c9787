#include "lib/classad/clauses.h"

#include "lib/classad/attribute.h"
#include "lib/classad/printer.h"

enum {
    MOST_NAMES_FOLLOWED = 16
};

void exprs_release(struct exprs *exprs)
{
    ARRAY_FOREACH(expr, exprs) {
        expr_unref(*expr);
    }
    ARRAY_RELEASE(exprs);
}

static struct expr *parsed(const struct buffer *text)
{
    struct error past_limits;

    return expr_parse_bytes(buffer_text(text), text->length, SYNTAX_NEW, &past_limits);
}

static struct expr *expr_of_node(const struct node *node)
{
    AUTO_BUFFER text = { 0 };

    print_tree(node, STYLE_EXACT, &text);

    struct expr *expr = parsed(&text);

    ASSERT(expr != NULL);
    return expr;
}

struct split {
    const struct classad *ad;
    int names_left;        /* to be followed, which ends a circle */
    struct exprs *clauses; /* each of these may be NULL */
    struct exprs *sources;
};

/* The name in `X` or `MY.X`, or NULL. */
static const struct name *own_name(const struct node *node)
{
    if (node->kind == NODE_PATH && node->count == 2 && node->children[0].kind == NODE_NAME &&
        node->children[0].detail == KEYWORD_MY && node->children[1].kind == NODE_MEMBER) {
        return node->children[1].name;
    }
    return node->kind == NODE_NAME ? node->name : NULL;
}

static const struct expr *follow(struct split *split, const struct node *node)
{
    const struct name *name = own_name(node);

    if (name == NULL || split->names_left == 0) {
        return NULL;
    }

    const struct expr *definition = attribute_find(split->ad, name->key).expr;

    split->names_left--;
    if (split->sources != NULL) {
        ARRAY_PUSH(split->sources, expr_ref(definition));
    }
    return definition;
}

static void split_node(struct split *split, const struct node *node)
{
    const struct expr *definition = follow(split, node);

    if (definition != NULL) {
        split_node(split, EXPR_ROOT(definition));
    } else if (node->kind == NODE_PARENTHESES ||
               (node->kind == NODE_CHAIN && node->detail == OP_AND)) {
        for (size_t i = 0; i < node->count; i++) {
            split_node(split, &node->children[i]);
        }
    } else if (split->clauses != NULL) {
        ARRAY_PUSH(split->clauses, expr_of_node(node));
    }
}

void expr_split_clauses(const struct expr *expr, struct exprs *clauses)
{
    split_node(&(struct split){ .clauses = clauses }, EXPR_ROOT(expr));
}

void expr_split_clauses_in(const struct expr *expr, const struct classad *ad, struct exprs *clauses)
{
    split_node(&(struct split){ ad, MOST_NAMES_FOLLOWED, .clauses = clauses }, EXPR_ROOT(expr));
}

void expr_split_sources(const struct expr *expr, const struct classad *ad, struct exprs *sources)
{
    split_node(&(struct split){ ad, MOST_NAMES_FOLLOWED, .sources = sources }, EXPR_ROOT(expr));
}

enum order expr_split_comparison(const struct expr *expr, struct expr **left, struct expr **right)
{
    static const enum order orders[OP_COUNT] = {
        [OP_LESS] = ORDER_LESS,
        [OP_AT_MOST] = ORDER_LESS | ORDER_EQUAL,
        [OP_AT_LEAST] = ORDER_GREATER | ORDER_EQUAL,
        [OP_GREATER] = ORDER_GREATER,
    };
    const struct node *node = EXPR_ROOT(expr);

    if (node->kind != NODE_CHAIN || node->count != 2 || orders[node->detail] == 0) {
        return 0;
    }
    *left = expr_of_node(&node->children[0]);
    *right = expr_of_node(&node->children[1]);
    return orders[node->detail];
}

static bool binds_looser(const struct node *node, enum op op)
{
    if (node->kind != NODE_CHAIN) {
        return node->kind == NODE_CONDITIONAL;
    }
    return op == OP_NOT || (op == OP_AND && node->detail == OP_OR);
}

static void add_operand(const struct expr *operand, enum op op, struct buffer *text)
{
    const bool needs_parentheses = binds_looser(EXPR_ROOT(operand), op);

    buffer_add_text(text, needs_parentheses ? "(" : "");
    expr_print(operand, SYNTAX_NEW, text);
    buffer_add_text(text, needs_parentheses ? ")" : "");
}

static struct expr *combine(const struct expr *a, enum op op, const struct expr *b)
{
    AUTO_BUFFER text = { 0 };

    if (a == NULL || b == NULL) {
        return expr_ref(a != NULL ? a : b);
    }
    add_operand(a, op, &text);
    buffer_printf(&text, " %s ", operators[op].symbol);
    add_operand(b, op, &text);
    return parsed(&text);
}

struct expr *expr_and(const struct expr *a, const struct expr *b)
{
    return combine(a, OP_AND, b);
}

struct expr *expr_or(const struct expr *a, const struct expr *b)
{
    return combine(a, OP_OR, b);
}

struct expr *expr_not(const struct expr *a)
{
    AUTO_BUFFER text = { 0 };

    buffer_add_char(&text, '!');
    add_operand(a, OP_NOT, &text);
    return parsed(&text);
}
