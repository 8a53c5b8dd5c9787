#include "lib/job/stream.h"

#include <unistd.h>

#include "lib/base/text.h"
#include "lib/classad/evaluate.h"

const char *job_stream_path(const struct classad *job, int stream)
{
    const char *path = classad_string(job, stream == STDERR_FILENO ? "Err" : "Out", "");

    return *path != '\0' && !text_equal(path, "/dev/null") ? path : NULL;
}

bool job_streams(const struct classad *job, int stream)
{
    const bool is_error = stream == STDERR_FILENO;
    const char *path = job_stream_path(job, stream);

    /* Two that have one name share the file of standard output. */
    return path != NULL && classad_boolean(job, is_error ? "StreamErr" : "StreamOut", false) &&
           classad_boolean(job, is_error ? "TransferErr" : "TransferOut", true) &&
           !(is_error && text_equal(path, classad_string(job, "Out", "")));
}
