#include "lib/classad/printer.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "lib/classad/evaluation.h"
#include "lib/classad/limits.h"
#include "lib/classad/times.h"

struct printer {
    enum style style;
    struct buffer *out;
    size_t start; /* where in `out` this printing began */
    bool gave_up;
};

static void add_node(struct printer *printer, const struct node *node);

static void add(const struct printer *printer, const char *text)
{
    buffer_add_text(printer->out, text);
}

static bool is_at_start(const struct printer *printer)
{
    return printer->out->length == printer->start;
}

/* Several times faster than printf, and every job's id passes through here. */
static void add_integer(const struct printer *printer, int64_t integer)
{
    char digits[sizeof("-9223372036854775808")];
    char *first = digits + sizeof(digits);
    uint64_t rest = integer < 0 ? -(uint64_t)integer : (uint64_t)integer;

    do {
        *--first = (char)('0' + rest % 10);
    } while ((rest /= 10) > 0);
    if (integer < 0) {
        *--first = '-';
    }
    buffer_add(printer->out, first, digits + sizeof(digits) - first);
}

static void add_real(const struct printer *printer, double real)
{
    char digits[32];

    if (isnan(real)) {
        add(printer, "real(\"NaN\")");
    } else if (isinf(real) && printer->style == STYLE_EXACT) {
        add(printer, real < 0 ? "-1E+999" : "1E+999");
    } else if (isinf(real)) {
        add(printer, real < 0 ? "real(\"-INF\")" : "real(\"INF\")");
    } else if (printer->style == STYLE_NEW && real != 0) {
        buffer_printf(printer->out, "%1.15E", real);
    } else {
        int precision = printer->style == STYLE_EXACT ? 15 : 16;

        do {
            snprintf(digits, sizeof(digits), "%.*G", precision++, real);
        } while (printer->style == STYLE_EXACT && strtod(digits, NULL) != real);
        add(printer, digits);
        add(printer, strpbrk(digits, ".E") != NULL ? "" : ".0");
    }
}

void print_escaped(const char *text, char quote, enum style style, struct buffer *out)
{
    static const char controls[] = "\a\b\f\n\r\t\v";
    const unsigned char highest = style == STYLE_NEW ? 0x7e : 0xff;

    for (;; text++) {
        const char *run = text;

        while ((unsigned char)*text >= ' ' && (unsigned char)*text <= highest && *text != 0x7f &&
               *text != quote && *text != '\\') {
            text++;
        }
        buffer_add(out, run, text - run);
        if (*text == '\0') {
            return;
        }

        const char *control = strchr(controls, *text);

        buffer_add_char(out, '\\');
        if (control != NULL) {
            buffer_add_char(out, "abfnrtv"[control - controls]);
        } else if (*text == quote || *text == '\\') {
            buffer_add_char(out, *text);
        } else {
            buffer_printf(out, "%03o", (unsigned char)*text);
        }
    }
}

static void add_old_string(const struct printer *printer, const char *text)
{
    const char *escaped = printer->style == STYLE_OLD ? "\"\n\r" : "\"";

    add(printer, "\"");
    for (;; text++) {
        const size_t run = strcspn(text, escaped);

        buffer_add(printer->out, text, run);
        text += run;
        if (*text == '\0') {
            return;
        }
        add(printer, *text == '"' ? "\\\"" : *text == '\n' ? "\\n" : "\\r");
    }
}

static void add_string(const struct printer *printer, const char *text, bool is_whole)
{
    if (printer->style == STYLE_EXACT || printer->style == STYLE_NEW) {
        buffer_add_char(printer->out, '"');
        print_escaped(text, '"', printer->style, printer->out);
        buffer_add_char(printer->out, '"');
    } else if (printer->style == STYLE_OLD && !is_whole && *text != '\0' &&
               text[strlen(text) - 1] == '\\') {
        /* The backslash would escape the closing quote, and turn what follows inside out. */
        add(printer, "substr(");
        add_old_string(printer, text);
        add(printer, " \",0,-1)");
    } else {
        add_old_string(printer, text);
        add(printer, "\"");
    }
}

void print_name(const struct name *name, struct buffer *out)
{
    if (name->is_plain) {
        buffer_add(out, name_text(name), name->interned.length);
    } else {
        buffer_add_char(out, '\'');
        print_escaped(name_text(name), '\'', STYLE_EXACT, out);
        buffer_add_char(out, '\'');
    }
}

static void add_attributes(struct printer *printer, const struct attributes *attributes)
{
    add(printer, "[ ");
    for (size_t i = 0; i < attributes->count; i++) {
        const struct attribute *attribute = &attributes->items[i];

        add(printer, i == 0 ? "" : "; ");
        print_name(attribute->name, printer->out);
        add(printer, " = ");
        if (printer->style == STYLE_EXACT) {
            expr_print(attribute->expr, SYNTAX_NEW, printer->out);
        } else {
            add_node(printer, EXPR_ROOT(attribute->expr));
        }
    }
    add(printer, " ]");
}

static void add_ad(struct printer *printer, const struct classad *ad)
{
    AUTO_ATTRIBUTES attributes =
        printer->style == STYLE_EXACT ? attributes_of(ad) : attributes_of_nested(ad);

    add_attributes(printer, &attributes);
}

static void add_items(struct printer *printer, const char *opener, const struct node *items,
                      size_t count, const char *closer)
{
    add(printer, opener);
    for (size_t i = 0; i < count && !printer->gave_up; i++) {
        add(printer, i > 0 ? "," : "");
        add_node(printer, &items[i]);
    }
    add(printer, closer);
}

static void add_value(struct printer *printer, struct value value, bool is_whole)
{
    switch (value.type) {
    case VALUE_UNDEFINED:
        add(printer, "undefined");
        break;
    case VALUE_ERROR:
        add(printer, "error");
        break;
    case VALUE_BOOLEAN:
        add(printer, value.boolean ? "true" : "false");
        break;
    case VALUE_INTEGER:
        add_integer(printer, value.integer);
        break;
    case VALUE_REAL:
        add_real(printer, value.real);
        break;
    case VALUE_STRING:
        add_string(printer, value.string, is_whole);
        break;
    case VALUE_ABSOLUTE_TIME:
    case VALUE_RELATIVE_TIME:
        add(printer, value.type == VALUE_ABSOLUTE_TIME ? "absTime(\"" : "relTime(\"");
        times_print(value, printer->out);
        add(printer, "\")");
        break;
    case VALUE_LIST:
        add_items(printer, "{ ", value.list->items, value.list->count, " }");
        break;
    case VALUE_AD:
        add_ad(printer, value.scope->ad);
        break;
    }
}

static void add_chain(struct printer *printer, const struct node *node)
{
    add_node(printer, &node->children[0]);
    for (size_t i = 1; i < node->count; i++) {
        const enum op op = node->children[i].joiner;

        add(printer, " ");
        if (printer->style == STYLE_NEW && (op == OP_IS || op == OP_ISNT)) {
            add(printer, op == OP_IS ? "is" : "isnt");
        } else {
            add(printer, operators[op].symbol);
        }
        add(printer, " ");
        add_node(printer, &node->children[i]);
    }
}

static bool is_number(const struct node *node)
{
    return node->kind == NODE_LITERAL &&
           (node->detail == VALUE_INTEGER || node->detail == VALUE_REAL);
}

static void add_unary(struct printer *printer, const struct node *node)
{
    add(printer, printer->style == STYLE_EXACT || is_at_start(printer) ? "" : " ");
    add(printer, operators[node->detail].symbol);

    const struct node *leftmost = node->children;

    while (leftmost->kind == NODE_CHAIN || leftmost->kind == NODE_PATH) {
        leftmost = leftmost->children;
    }
    /* `- 1` is an operator and its operand, and `-1` a constant. */
    if (node->detail == OP_MINUS && is_number(leftmost)) {
        add(printer, " ");
    }
    add_node(printer, node->children);
}

static void add_path(struct printer *printer, const struct node *node)
{
    add_node(printer, &node->children[0]);
    /* A dot would become part of a number. */
    add(printer, is_number(&node->children[0]) ? " " : "");
    for (size_t i = 1; i < node->count; i++) {
        if (node->children[i].kind == NODE_MEMBER) {
            add_node(printer, &node->children[i]);
        } else {
            add_items(printer, "[", &node->children[i], 1, "]");
        }
    }
}

static void add_node(struct printer *printer, const struct node *node)
{
    switch ((enum node_kind)node->kind) {
    case NODE_LITERAL:
        add_value(printer, node_literal(node), false);
        break;
    case NODE_VALUE:
        add_value(printer, *node->value, false);
        /* Computed lists can share large parts many times over. */
        printer->gave_up |= printer->out->length - printer->start > EVALUATION_MAX_PRINTED_BYTES;
        break;
    case NODE_NAME:
    case NODE_ROOT_NAME:
    case NODE_MEMBER:
        add(printer, node->kind == NODE_NAME ? "" : ".");
        print_name(node->name, printer->out);
        break;
    case NODE_AD:
        add_ad(printer, node->ad);
        break;
    case NODE_PARENTHESES:
        add_items(printer, "(", node->children, 1, ")");
        break;
    case NODE_UNARY:
        add_unary(printer, node);
        break;
    case NODE_CHAIN:
        add_chain(printer, node);
        break;
    case NODE_CONDITIONAL:
        for (size_t i = 0; i < node->count; i++) {
            add(printer, i == 0 ? "" : i % 2 == 1 ? " ? " : " : ");
            add_node(printer, &node->children[i]);
        }
        break;
    case NODE_PATH:
        add_path(printer, node);
        break;
    case NODE_CALL:
        add_node(printer, &node->children[0]);
        add_items(printer, "(", node->children + 1, node->count - 1, ")");
        break;
    case NODE_LIST:
        add_items(printer, "{ ", node->children, node->count, " }");
        break;
    }
}

void print_tree(const struct node *root, enum style style, struct buffer *out)
{
    struct printer printer = { .style = style, .out = out, .start = out->length };

    if (root->kind == NODE_LITERAL) {
        add_value(&printer, node_literal(root), true);
    } else {
        add_node(&printer, root);
    }
}

void print_value(struct value value, enum style style, struct buffer *out)
{
    struct printer printer = { .style = style, .out = out, .start = out->length };

    add_value(&printer, value, true);
    if (printer.gave_up) {
        buffer_truncate(out, printer.start);
        add(&printer, "error");
    }
}

void print_attributes(const struct attributes *attributes, enum style style, struct buffer *out)
{
    add_attributes(&(struct printer){ .style = style, .out = out, .start = out->length },
                   attributes);
}
