/* The grammar, loosest first:
 *
 *   expression = binary { "?" expression ":" binary }
 *   binary     = unary { OPERATOR unary }, by the precedences in operator.c
 *   unary      = ("+" | "-" | "!" | "~") unary | postfix { "?:" (postfix | unary) }
 *   postfix    = primary { "." NAME | "[" expression "]" }
 *   primary    = LITERAL | ["."] NAME | NAME "(" ... ")" | "(" expression ")" | list | ad
 *
 * Each rule leaves one node on a stack, so that a failure has one place to clean up. */
#include "lib/classad/parser.h"

#include <string.h>

#include "lib/base/text.h"
#include "lib/classad/attribute.h"
#include "lib/classad/function.h"
#include "lib/classad/lexer.h"
#include "lib/classad/limits.h"

struct parser {
    struct lexer lexer;
    ARRAY(struct node) stack;
    size_t depth;
    size_t terms;
    size_t nested_bytes;
};

#define AUTO_PARSER __attribute__((cleanup(parser_release))) struct parser

static const struct {
    char key[12];
    enum keyword keyword;
} keywords[] = {
    { "my", KEYWORD_MY },
    { "target", KEYWORD_TARGET },
    { "self", KEYWORD_SELF },
    { "parent", KEYWORD_PARENT },
    { "root", KEYWORD_ROOT },
    { "toplevel", KEYWORD_ROOT },
    { "currenttime", KEYWORD_CURRENT_TIME },
};

static int parse_expression(struct parser *parser);
static int parse_unary(struct parser *parser);

static void parser_release(struct parser *parser)
{
    ARRAY_FOREACH(node, &parser->stack) {
        node_release(node);
    }
    ARRAY_RELEASE(&parser->stack);
    buffer_release(&parser->lexer.word);
}

static int advance(struct parser *parser)
{
    return lexer_next(&parser->lexer);
}

static int expect(struct parser *parser, int token, const char *problem)
{
    return parser->lexer.token == token ? advance(parser) : lexer_fail(&parser->lexer, problem);
}

static int push(struct parser *parser, struct node node)
{
    ARRAY_PUSH(&parser->stack, node);
    if (++parser->terms > EXPR_MAX_TERMS) {
        return error_set(parser->lexer.error, "the expression has more than %d terms",
                         EXPR_MAX_TERMS);
    }
    return 0;
}

static struct node pop(struct parser *parser)
{
    ASSERT(parser->stack.count > 0);
    return parser->stack.items[--parser->stack.count];
}

/* Replaces the nodes from `first` on with their parent. */
static int reduce(struct parser *parser, size_t first, enum node_kind kind, unsigned detail)
{
    struct node parent = { .kind = kind, .detail = detail, .count = parser->stack.count - first };

    parent.children = parent.count > 0 ? xreallocarray(NULL, parent.count, sizeof(parent)) : NULL;
    for (size_t i = parent.count; i > 0; i--) {
        parent.children[i - 1] = pop(parser);
    }
    return push(parser, parent);
}

static int parse_nested(struct parser *parser, int (*rule)(struct parser *))
{
    if (++parser->depth > EXPR_MAX_DEPTH) {
        return error_set(parser->lexer.error, "the expression is nested more than %d deep",
                         EXPR_MAX_DEPTH);
    }

    const int status = rule(parser);

    parser->depth--;
    return status;
}

static struct name *current_name(const struct lexer *lexer)
{
    if (lexer->token != TOKEN_NAME) {
        lexer_fail(lexer, "expected an attribute's name");
        return NULL;
    }
    return name_intern(buffer_text(&lexer->word), lexer->word.length);
}

static int push_name(struct parser *parser, enum node_kind kind)
{
    struct node node = { .kind = kind, .name = current_name(&parser->lexer) };

    if (node.name == NULL) {
        return -1;
    }
    for (size_t i = 0; i < COUNT_OF(keywords); i++) {
        if (text_equal(name_text(node.name->key), keywords[i].key)) {
            node.detail = keywords[i].keyword;
        }
    }
    return push(parser, node) < 0 ? -1 : advance(parser);
}

static int push_literal(struct parser *parser)
{
    const struct value value = parser->lexer.literal;
    struct node node = { .kind = NODE_LITERAL, .detail = value.type };

    if (value.type == VALUE_STRING) {
        node.count = parser->lexer.word.length;
        node.string = xstrdup(value.string);
    } else {
        node.integer = value.type == VALUE_BOOLEAN ? value.boolean : value.integer;
    }
    return push(parser, node) < 0 ? -1 : advance(parser);
}

/* From the opening bracket to past `closer`. HTCondor also lets semicolons part arguments. */
static int parse_items(struct parser *parser, int closer, const char *problem)
{
    if (advance(parser) < 0) {
        return -1;
    }
    for (bool more = parser->lexer.token != closer; more;) {
        if (parse_nested(parser, parse_expression) < 0) {
            return -1;
        }
        more = parser->lexer.token == ',' || (parser->lexer.token == ';' && closer == ')');
        if (more && advance(parser) < 0) {
            return -1;
        }
    }
    return expect(parser, closer, problem);
}

static int parse_name_or_call(struct parser *parser)
{
    const size_t first = parser->stack.count;

    if (push_name(parser, NODE_NAME) < 0) {
        return -1;
    }
    if (parser->lexer.token != '(') {
        return 0;
    }
    if (parse_items(parser, ')', "expected `,` or `)`") < 0) {
        return -1;
    }
    return reduce(parser, first, NODE_CALL,
                  function_id(name_text(parser->stack.items[first].name)));
}

static int parse_attribute(struct parser *parser, struct classad *ad)
{
    if (push_name(parser, NODE_NAME) < 0 || expect(parser, '=', "expected `=`") < 0 ||
        parse_nested(parser, parse_expression) < 0) {
        return -1;
    }

    struct expr *expr = expr_from_tree(pop(parser));

    parser->nested_bytes += expr_length(expr);
    attribute_put(ad, pop(parser).name, expr);
    if (parser->nested_bytes > EXPR_MAX_NESTED_BYTES) {
        return error_set(parser->lexer.error, "the nested ads hold more than %d MiB",
                         EXPR_MAX_NESTED_BYTES >> 20);
    }
    if (parser->lexer.token != ';' && parser->lexer.token != ']') {
        return lexer_fail(&parser->lexer, "expected `;` or `]`");
    }
    return 0;
}

static int parse_record(struct parser *parser)
{
    struct classad *ad = classad_new();

    if (push(parser, (struct node){ .kind = NODE_AD, .ad = ad }) < 0 ||
        expect(parser, '[', "expected `[`") < 0) {
        return -1;
    }
    while (parser->lexer.token != ']') {
        if ((parser->lexer.token == ';' ? advance(parser) : parse_attribute(parser, ad)) < 0) {
            return -1;
        }
    }
    return advance(parser);
}

/* From an opening bracket, through one expression, to past `closer`. */
static int parse_enclosed(struct parser *parser, int closer, const char *problem)
{
    if (advance(parser) < 0 || parse_nested(parser, parse_expression) < 0) {
        return -1;
    }
    return expect(parser, closer, problem);
}

static int parse_primary(struct parser *parser)
{
    const size_t first = parser->stack.count;

    switch (parser->lexer.token) {
    case TOKEN_LITERAL:
        return push_literal(parser);
    case TOKEN_NAME:
        return parse_name_or_call(parser);
    case '.':
        return advance(parser) < 0 ? -1 : push_name(parser, NODE_ROOT_NAME);
    case '[':
        return parse_record(parser);
    case '(':
        return parse_enclosed(parser, ')', "expected `)`") < 0
                   ? -1
                   : reduce(parser, first, NODE_PARENTHESES, 0);
    case '{':
        return parse_items(parser, '}', "expected `,` or `}`") < 0
                   ? -1
                   : reduce(parser, first, NODE_LIST, 0);
    default:
        return lexer_fail(&parser->lexer, "expected a value");
    }
}

static int parse_postfix(struct parser *parser)
{
    const size_t first = parser->stack.count;

    if (parse_primary(parser) < 0) {
        return -1;
    }
    while (parser->lexer.token == '.' || parser->lexer.token == '[') {
        if (parser->lexer.token == '.' ? advance(parser) < 0 || push_name(parser, NODE_MEMBER) < 0
                                       : parse_enclosed(parser, ']', "expected `]`") < 0) {
            return -1;
        }
    }
    return parser->stack.count > first + 1 ? reduce(parser, first, NODE_PATH, 0) : 0;
}

static bool is_prefix(enum op op)
{
    return op == OP_PLUS || op == OP_MINUS || op == OP_NOT || op == OP_COMPLEMENT;
}

static int parse_unary(struct parser *parser)
{
    const size_t first = parser->stack.count;
    const enum op op = parser->lexer.op;

    if (is_prefix(op)) {
        return advance(parser) < 0 || parse_nested(parser, parse_unary) < 0
                   ? -1
                   : reduce(parser, first, NODE_UNARY, op);
    }
    if (parse_postfix(parser) < 0) {
        return -1;
    }
    while (parser->lexer.op == OP_OTHERWISE) {
        if (advance(parser) < 0 ||
            (is_prefix(parser->lexer.op) ? parse_unary(parser) : parse_postfix(parser)) < 0) {
            return -1;
        }
        parser->stack.items[parser->stack.count - 1].joiner = OP_OTHERWISE;
    }
    return parser->stack.count > first + 1 ? reduce(parser, first, NODE_CHAIN, OP_OTHERWISE) : 0;
}

/* Takes in the operators whose precedence is `loosest` or higher. */
static int parse_binary(struct parser *parser, int loosest)
{
    const size_t first = parser->stack.count;

    if (parse_unary(parser) < 0) {
        return -1;
    }
    while (operators[parser->lexer.op].precedence >= loosest) {
        const enum op leading = parser->lexer.op;
        const int precedence = operators[leading].precedence;

        while (operators[parser->lexer.op].precedence == precedence) {
            const enum op op = parser->lexer.op;

            if (advance(parser) < 0 || parse_binary(parser, precedence + 1) < 0) {
                return -1;
            }
            parser->stack.items[parser->stack.count - 1].joiner = op;
        }
        if (reduce(parser, first, NODE_CHAIN, leading) < 0) {
            return -1;
        }
    }
    return 0;
}

static int parse_expression(struct parser *parser)
{
    const size_t first = parser->stack.count;

    while (parse_binary(parser, 1) == 0) {
        if (parser->lexer.token != '?') {
            return parser->stack.count > first + 1 ? reduce(parser, first, NODE_CONDITIONAL, 0) : 0;
        }
        if (parse_enclosed(parser, ':', "expected `:`") < 0) {
            break;
        }
    }
    return -1;
}

static int parse_all(struct parser *parser, int (*rule)(struct parser *))
{
    if (advance(parser) < 0 || rule(parser) < 0) {
        return -1;
    }
    if (parser->lexer.token == '=') {
        return lexer_fail(&parser->lexer, "expected an operator (`==` compares)");
    }
    if (parser->lexer.token != TOKEN_END) {
        return lexer_fail(&parser->lexer, "expected an operator");
    }
    return 0;
}

int parse_tree(const char *text, size_t length, enum classad_syntax syntax, struct node *root,
               struct error *error)
{
    AUTO_PARSER parser = {
        .lexer = { .cursor = text, .end = text + length, .syntax = syntax, .error = error },
    };

    if (parse_all(&parser, parse_expression) < 0) {
        return -1;
    }
    *root = pop(&parser);
    return 0;
}

struct classad *parse_ad(const char *text, size_t length, const char **failed_at,
                         struct error *error)
{
    AUTO_PARSER parser = {
        .lexer = { .cursor = text, .end = text + length, .syntax = SYNTAX_NEW, .error = error },
    };

    if (parse_all(&parser, parse_record) < 0) {
        *failed_at = parser.lexer.start;
        return NULL;
    }
    return pop(&parser).ad;
}

struct name *parse_name(const char **cursor, const char *end, struct error *error)
{
    struct lexer lexer = { .cursor = *cursor, .end = end, .syntax = SYNTAX_NEW, .error = error };
    struct name *name = lexer_next(&lexer) < 0 ? NULL : current_name(&lexer);

    buffer_release(&lexer.word);
    *cursor = name != NULL ? lexer.cursor : *cursor;
    return name;
}
