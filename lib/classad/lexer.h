/* lexer.h - cuts the text of an expression into tokens. Private to lib/classad. */
#pragma once

#include "lib/classad/expr.h"
#include "lib/classad/operator.h"

/* A token is one of these or a punctuation character: ( ) [ ] { } , ; . ? : = */
enum {
    TOKEN_END = 256,
    TOKEN_LITERAL,
    TOKEN_NAME,
    TOKEN_OPERATOR,
};

struct lexer {
    const char *cursor; /* set these four, then call lexer_next */
    const char *end;
    enum classad_syntax syntax;
    struct error *error;

    int token;
    const char *start;    /* of the token in the text */
    enum op op;           /* of an operator, else OP_NONE */
    struct value literal; /* a string is in `word` */
    struct buffer word;   /* a name or a string, its escapes resolved; the user releases it */
};

/* Moves to the next token. A minus sign belongs to a number only where no operand precedes it. */
int lexer_next(struct lexer *lexer);

/* Fails with `problem`, and shows the text from the current token on. */
int lexer_fail(const struct lexer *lexer, const char *problem);

bool lexer_is_plain_name(const char *text, size_t length);
