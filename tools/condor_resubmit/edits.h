/* edits.h - applies lines of the submit language to a job's ad.
 *
 * The job's description is gone. So a stand-in for it is submitted twice, without the lines and
 * with them, and what they change there is changed in the job. */
#pragma once

#include "lib/submit/submit.h"

struct edits {
    struct strings lines;
    struct config *config;
    struct classad *grant; /* the schedd's answer to submit-begin */
    bool has_warned;
};

/* Fails unless the line is COMMAND = VALUE or +Attribute = VALUE. */
int edits_add(struct edits *edits, const char *line, struct error *error);

/* `proc` is what $(Process) stands for. */
int edits_apply(struct edits *edits, struct classad *job, int32_t proc, struct error *error);
