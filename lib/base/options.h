/* options.h - command lines in HTCondor's manner, read from tables.
 *
 * An option has one dash or two, may be cut short (-const), and may carry modifiers (-af:jh).
 * A lone "-" and anything without a dash is an operand. -help and -version are built in. */
#pragma once

#include <stdbool.h>

#include "lib/base/error.h"

struct option_use;

typedef int option_fn(struct option_use *use, struct error *error);

struct option_row {
    const char *name;  /* without the dash; NULL ends a table */
    int shortest;      /* letters enough to select it; 0 asks for the whole name */
    const char *alias; /* another spelling, matched whole */
    const char *value; /* what help calls its value; NULL if it takes none */
    bool has_modifiers;
    option_fn *apply;
    size_t field;     /* offset in the group's settings of what `apply` sets */
    const char *help; /* NULL keeps it out of the help */
};

struct option_group {
    const struct option_row *rows; /* NULL ends a list of groups */
    void *settings;
};

struct option_use {
    const struct option_row *row; /* NULL for an operand */
    void *target;                 /* the group's settings, plus the row's `field` */
    const char *value;
    const char *modifiers; /* what followed the colon, or "" */
    char **rest;           /* the words not yet read, up to a NULL; `apply` may advance it */
};

struct command_line {
    const char *usage;   /* what follows the program's name, such as "[OPTION]... FILE" */
    const char *summary; /* one sentence */
    const struct option_group *groups; /* the first row that fits wins */
    option_fn *operand;                /* gets the first group's settings; NULL if none are taken */
    bool ignores_case;
};

/* Applies every word after argv[0]. For -help and -version it prints and exits. */
int options_parse(const struct command_line *line, char **argv, struct error *error);

/* Ready-made `apply` functions, for a bool, a const char * and an int64_t of 0 or more. */
option_fn option_set_flag;
option_fn option_set_text;
option_fn option_set_count;
/* For an option of HTCondor's that Kuntur lacks: refuses it by name. */
option_fn option_refuse;
