/* errand.h - what condor_run is asked to run, and how. */
#pragma once

#include <stdbool.h>

#include "lib/base/array.h"
#include "lib/base/error.h"

/* condor_run's own statuses, which are those of env and timeout. */
enum {
    EXIT_TROUBLE = 125,
    EXIT_CANNOT_RUN = 126,
    EXIT_NOT_FOUND = 127,
};

struct errand {
    struct strings words; /* the command, and its arguments */
    bool is_shell_line;   /* HTCondor's form: it reads no input, and its output comes at the end */
    bool uses_sandbox;
    bool ignores_input;
    struct strings sent_files;
    struct strings lines; /* of a submit description */
};

/* Fills a zeroed errand, which has to be released even after a failure. */
int errand_read(struct errand *errand, char **argv, struct error *error);
void errand_release(struct errand *errand);

/* The command's absolute path, found as a shell would. The caller frees it. After a failure,
 * `error` has ENOENT if there is no such file. */
char *errand_find_program(const struct errand *errand, struct error *error);
