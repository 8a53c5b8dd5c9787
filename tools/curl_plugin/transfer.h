/* transfer.h - one file's move to or from a URL, and the two ways of making it. */
#pragma once

#include <curl/curl.h>
#include <stdbool.h>
#include <stdint.h>

#include "lib/base/error.h"

struct patience {
    int64_t attempts;
    int64_t redirects;
    /* An attempt ends when it has been slower than this for that long. */
    int64_t lowest_bytes_per_s;
    int64_t slow_s;
};

struct transfer {
    const char *url;
    const char *path;
    bool is_upload;

    /* Results */
    int64_t bytes;
    int64_t attempts;
    long http_status;       /* or 0 */
    const char *error_type; /* of a failure, as the protocol names them */
    bool may_pass;
};

int transfer_by_copying(struct transfer *transfer, struct error *error);

/* The handle keeps its connections from one transfer to the next. */
int transfer_by_http(struct transfer *transfer, CURL *handle, const struct patience *patience,
                     struct error *error);

/* Opens a regular file to read, and gives its size and permissions. */
int transfer_open_source(const char *path, int64_t *size, mode_t *mode, struct error *error);
