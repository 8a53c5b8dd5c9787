/* parser.h - from text to trees, within the limits of limits.h. Private to lib/classad. */
#pragma once

#include "lib/classad/node.h"

/* All of the text is one expression. The caller owns `*root`. */
int parse_tree(const char *text, size_t length, enum classad_syntax syntax, struct node *root,
               struct error *error);

/* All of the text is one ad in brackets, in the new syntax. On failure, sets `*failed_at`. */
struct classad *parse_ad(const char *text, size_t length, const char **failed_at,
                         struct error *error);

/* Reads the name, plain or quoted, that the text starts with, and moves `*cursor` past it. The
 * caller owns the result. */
struct name *parse_name(const char **cursor, const char *end, struct error *error);
