/* ad_xml_writer.c - writes an ad in XML. Strings keep the new syntax's escapes, so all is ASCII. */
#include <math.h>
#include <string.h>

#include "lib/classad/ad_markup.h"
#include "lib/classad/printer.h"

enum {
    INDENT = 4
};

static void add_ad(const struct attributes *attributes, int depth, struct buffer *out);

static void add_escaped(const char *text, const char *specials, struct buffer *out)
{
    for (;; text++) {
        const size_t run = strcspn(text, specials);

        buffer_add(out, text, run);
        text += run;
        if (*text == '\0') {
            return;
        }
        buffer_add_text(out, *text == '&'   ? "&amp;"
                             : *text == '<' ? "&lt;"
                             : *text == '>' ? "&gt;"
                                            : "&quot;");
    }
}

/* The tag of an element that holds the node as text. */
static const char *tag_of(const struct node *node)
{
    if (node->kind != NODE_LITERAL) {
        return "e";
    }
    if (node->detail == VALUE_REAL) {
        return isfinite(node->real) ? "r" : "e";
    }
    return node->detail == VALUE_INTEGER ? "i" : "s";
}

static void add_text(const struct node *node, struct buffer *out)
{
    AUTO_BUFFER text = { 0 };

    if (node->kind == NODE_LITERAL && node->detail == VALUE_STRING) {
        print_escaped(node->string, '\0', STYLE_NEW, &text);
    } else {
        print_tree(node, STYLE_NEW, &text);
    }
    buffer_printf(out, "<%s>", tag_of(node));
    add_escaped(buffer_text(&text), "&<>", out);
    buffer_printf(out, "</%s>", tag_of(node));
}

static void add_node(const struct node *node, int depth, struct buffer *out)
{
    if (node->kind == NODE_AD) {
        AUTO_ATTRIBUTES attributes = attributes_of_nested(node->ad);

        add_ad(&attributes, depth, out);
    } else if (node->kind == NODE_LIST) {
        buffer_add_text(out, "<l>");
        for (size_t i = 0; i < node->count; i++) {
            add_node(&node->children[i], depth, out);
        }
        buffer_add_text(out, "</l>");
    } else if (node->kind == NODE_LITERAL && node->detail == VALUE_BOOLEAN) {
        buffer_printf(out, "<b v=\"%c\"/>", node->integer != 0 ? 't' : 'f');
    } else if (node->kind == NODE_LITERAL && node->detail <= VALUE_ERROR) {
        buffer_add_text(out, node->detail == VALUE_ERROR ? "<er/>" : "<un/>");
    } else {
        add_text(node, out);
    }
}

static void add_ad(const struct attributes *attributes, int depth, struct buffer *out)
{
    AUTO_BUFFER name = { 0 };

    buffer_add_text(out, "<c>\n");
    for (size_t i = 0; i < attributes->count; i++) {
        const struct attribute *attribute = &attributes->items[i];

        buffer_truncate(&name, 0);
        print_escaped(name_text(attribute->name), '\0', STYLE_NEW, &name);
        buffer_printf(out, "%*s<a n=\"", INDENT * (depth + 1), "");
        add_escaped(buffer_text(&name), "&<>\"", out);
        buffer_add_text(out, "\">");
        add_node(EXPR_ROOT(attribute->expr), depth + 1, out);
        buffer_add_text(out, "</a>\n");
    }
    buffer_printf(out, "%*s</c>", INDENT * depth, "");
}

void ad_xml_print(const struct attributes *attributes, struct buffer *out)
{
    add_ad(attributes, 0, out);
}
