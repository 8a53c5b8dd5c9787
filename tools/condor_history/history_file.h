/* history_file.h - reads a history file of HTCondor's, from either end.
 *
 * Each job's ad is followed by a line that starts with "***". An ad after the last such line is
 * still being written, and is passed over. A file without any is read as ads in any form. */
#pragma once

#include "lib/classad/classad.h"

/* Gets each job, borrowed. Returning false ends the reading. */
typedef bool history_job_fn(struct classad *job, void *context);

/* A crash or a full disk can tear a job of a long history, which must not hide the others. Such are
 * warned of and passed over. Returns how many, or -1. */
int history_file_read(const char *path, bool is_forwards, history_job_fn *each, void *context,
                      struct error *error);
