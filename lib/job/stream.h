/* stream.h - a job's standard output and error, named by STDOUT_FILENO and STDERR_FILENO. */
#pragma once

#include "lib/classad/classad.h"

enum {
    STREAM_PIECE_BYTES = 1024 * 1024
};

/* As the job names it, or NULL if it keeps none. */
const char *job_stream_path(const struct classad *job, int stream);

/* True if it has to be sent to the submit host while the job runs. */
bool job_streams(const struct classad *job, int stream);
