#include "lib/job/stream.h"

#include <unistd.h>

#include "lib/base/file.h"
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

    if (path == NULL || !classad_boolean(job, is_error ? "StreamErr" : "StreamOut", false) ||
        !classad_boolean(job, is_error ? "TransferErr" : "TransferOut", true)) {
        return false;
    }

    /* Two that have one name share the file of standard output. */
    const char *folder = classad_string(job, "Iwd", "/");
    AUTO_FREE char *own = path_join(folder, path);
    AUTO_FREE char *output = path_join(folder, classad_string(job, "Out", ""));

    return !is_error || !text_equal(own, output);
}
