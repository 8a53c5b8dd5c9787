#include "lib/classad/clauses.h"

#include "lib/classad/printer.h"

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

static void split(const struct node *node, struct exprs *clauses)
{
    if (node->kind == NODE_PARENTHESES || (node->kind == NODE_CHAIN && node->detail == OP_AND)) {
        for (size_t i = 0; i < node->count; i++) {
            split(&node->children[i], clauses);
        }
        return;
    }

    AUTO_BUFFER text = { 0 };

    print_tree(node, STYLE_EXACT, &text);

    struct expr *clause = parsed(&text);

    ASSERT(clause != NULL);
    ARRAY_PUSH(clauses, clause);
}

void expr_split_clauses(const struct expr *expr, struct exprs *clauses)
{
    split(&expr->root, clauses);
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
    const bool needs_parentheses = binds_looser(&operand->root, op);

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
