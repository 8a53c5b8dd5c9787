/* actions.h - condor_chirp's commands, each a row of one table. */
#pragma once

#include "tools/condor_chirp/connection.h"

enum {
    OPERAND_LIMIT = 3
};

struct call {
    const struct action *action;
    struct connection *connection;
    const char *operands[OPERAND_LIMIT];
    int64_t numbers[OPERAND_LIMIT]; /* the values of those that are numbers */
    size_t operand_count;

    bool is_variant; /* -r, -l or -s */
    const char *mode;
    int64_t permissions;
    int64_t offset;
    int64_t stride; /* 0 for none */
    int64_t skip;
};

struct action {
    const char *name;    /* NULL ends the table */
    const char *options; /* those that it takes, as its usage shows them */
    const char *usage;   /* of its operands */
    /* A letter for each operand: w a word, n a number of 0 or more, i any number, o permissions in
     * octal, a letters of rwxf. Those after a ? may be left out. */
    const char *operands;
    int (*run)(const struct call *call, struct error *error);
    const char *request; /* the protocol's name for it, if that differs */
    const char *variant; /* the same with its option */
};

extern const struct action actions[];
