/* printer.h - from trees and values to text. Private to lib/classad. */
#pragma once

#include "lib/classad/attribute.h"
#include "lib/classad/node.h"

enum style {
    STYLE_EXACT, /* the new syntax, losing nothing: what is interned, sent and stored */
    /* The rest are spaced and ordered as HTCondor's commands print, since scripts compare text. */
    STYLE_NEW,   /* reals as 1.500000000000000E+00, bytes beyond ASCII in octal */
    STYLE_OLD,   /* on one line */
    STYLE_VALUE, /* the old syntax, with strings as they are */
};

void print_tree(const struct node *root, enum style style, struct buffer *out);
/* A computed list too large to print comes out as `error`. */
void print_value(struct value value, enum style style, struct buffer *out);
/* As an ad in brackets, in the order given. */
void print_attributes(const struct attributes *attributes, enum style style, struct buffer *out);
/* In single quotes unless it is plain. */
void print_name(const struct name *name, struct buffer *out);
/* The inside of a string in the new syntax; `quote`, unless it is 0, is escaped too. */
void print_escaped(const char *text, char quote, enum style style, struct buffer *out);
