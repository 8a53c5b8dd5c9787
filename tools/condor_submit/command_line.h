/* command_line.h - what the user asked of condor_submit. */
#pragma once

#include "lib/base/buffer.h"
#include "lib/client/client.h"
#include "lib/submit/submit.h"

enum verbosity {
    VERBOSITY_USUAL,
    VERBOSITY_TERSE,
    VERBOSITY_VERBOSE,
};

struct invocation {
    struct submit_request request;
    struct destination schedd;
    const char *source;       /* the description's path, "-", or NULL */
    const char *dry_run_file; /* NULL for a real submit */
    bool is_dump;
    bool spools;
    enum verbosity verbosity;
    struct buffer queue; /* holds the request's text */
};

/* Fills a zeroed invocation, but for the request's configuration and hooks. */
int invocation_parse(struct invocation *invocation, char **argv, struct error *error);

void invocation_release(struct invocation *invocation);
