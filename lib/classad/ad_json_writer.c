/* ad_json_writer.c - writes an ad in JSON.
 *
 * Jansson cannot do it: an expression is marked by escapes that JSON does not need, and scripts
 * depend on the layout. */
#include <math.h>
#include <string.h>

#include "lib/classad/ad_markup.h"
#include "lib/classad/printer.h"

struct json_writer {
    struct buffer *out;
    bool is_one_line;
    int depth;
};

static void add_node(struct json_writer *writer, const struct node *node);

/* The length of the UTF-8 character that starts here, or 0 if none does. */
static size_t character_length(const unsigned char *text)
{
    if (*text < 0xc2 || *text > 0xf4) {
        return *text < 0x80;
    }

    const size_t length = *text < 0xe0 ? 2 : *text < 0xf0 ? 3 : 4;
    const unsigned char lowest = *text == 0xe0 ? 0xa0 : *text == 0xf0 ? 0x90 : 0x80;
    const unsigned char highest = *text == 0xed ? 0x9f : *text == 0xf4 ? 0x8f : 0xbf;

    for (size_t i = 1; i < length; i++) {
        if (text[i] < (i == 1 ? lowest : 0x80) || text[i] > (i == 1 ? highest : 0xbf)) {
            return 0;
        }
    }
    return length;
}

/* One job's stray byte must not make a whole queue's JSON unreadable. */
static void add_escaped(const char *text, struct buffer *out)
{
    static const char specials[] = "\"\\\b\f\n\r\t";

    for (;; text++) {
        const char *run = text;
        size_t length = 0;

        while ((length = character_length((const unsigned char *)text)) > 0 &&
               (unsigned char)*text >= ' ' && *text != '"' && *text != '\\' && *text != 0x7f) {
            text += length;
        }
        buffer_add(out, run, text - run);
        if (*text == '\0') {
            return;
        }

        const char *special = strchr(specials, *text);

        if (special != NULL) {
            buffer_printf(out, "\\%c", "\"\\bfnrt"[special - specials]);
        } else {
            buffer_printf(out, "\\u%04x", length > 0 ? (unsigned)*text : 0xfffd);
        }
    }
}

static void add_quoted(const char *opener, const char *text, const char *closer, struct buffer *out)
{
    buffer_add_text(out, opener);
    add_escaped(text, out);
    buffer_add_text(out, closer);
}

/* Adds `mark`, and starts a line that many levels deeper. */
static void add_break(struct json_writer *writer, const char *mark, int levels)
{
    writer->depth += levels;
    buffer_add_text(writer->out, mark);
    buffer_add_char(writer->out, writer->is_one_line ? ' ' : '\n');
    for (int i = 0; i < writer->depth && !writer->is_one_line; i++) {
        buffer_add_text(writer->out, "  ");
    }
}

static void add_object(struct json_writer *writer, const struct attributes *attributes)
{
    buffer_add_char(writer->out, '{');
    writer->depth++;
    for (size_t i = 0; i < attributes->count; i++) {
        const struct attribute *attribute = &attributes->items[i];

        add_break(writer, i == 0 ? "" : ",", 0);
        add_quoted("\"", name_text(attribute->name), "\": ", writer->out);
        add_node(writer, EXPR_ROOT(attribute->expr));
    }
    add_break(writer, "", -1);
    buffer_add_char(writer->out, '}');
}

static void add_array(struct json_writer *writer, const struct node *list)
{
    buffer_add_char(writer->out, '[');
    writer->depth++;
    for (size_t i = 0; i < list->count; i++) {
        add_break(writer, i == 0 ? "" : ",", 0);
        add_node(writer, &list->children[i]);
    }
    add_break(writer, "", -1);
    buffer_add_char(writer->out, ']');
}

/* False if JSON has no such constant. */
static bool add_literal(struct value value, struct buffer *out)
{
    if (value.type == VALUE_ERROR || (value.type == VALUE_REAL && !isfinite(value.real))) {
        return false;
    }
    if (value.type == VALUE_UNDEFINED) {
        buffer_add_text(out, "null");
    } else if (value.type == VALUE_STRING) {
        add_quoted("\"", value.string, "\"", out);
    } else {
        value_print(value, out);
    }
    return true;
}

static void add_node(struct json_writer *writer, const struct node *node)
{
    if (node->kind == NODE_AD) {
        AUTO_ATTRIBUTES attributes = attributes_of_nested(node->ad);

        add_object(writer, &attributes);
    } else if (node->kind == NODE_LIST) {
        add_array(writer, node);
    } else if (node->kind != NODE_LITERAL || !add_literal(node_literal(node), writer->out)) {
        AUTO_BUFFER text = { 0 };

        print_tree(node, STYLE_NEW, &text);
        add_quoted("\"\\/Expr(", buffer_text(&text), ")\\/\"", writer->out);
    }
}

void ad_json_print(const struct attributes *attributes, bool is_one_line, struct buffer *out)
{
    add_object(&(struct json_writer){ .out = out, .is_one_line = is_one_line }, attributes);
}
