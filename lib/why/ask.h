/* ask.h - gathers the facts about a job, a cluster, a DAG or a slot, and has them explained.
 *
 * This is the only part of lib/why that talks to daemons or opens files. It does both as the
 * calling process, and blocks meanwhile. */
#pragma once

#include "lib/client/client.h"
#include "lib/why/answer.h"

struct why_question {
    const char *subject;       /* "12.0", "12", "slot1@node7" or "node7" */
    struct destination schedd; /* its `pool` also names the collector */
    /* Whether the end of a failed job's standard error may be quoted, which
     * only that of this user's own jobs ever is. A server that answers others leaves it false. */
    bool reads_files;
};

/* The caller owns the result. NULL if there is no such subject, or a daemon cannot be asked. */
struct why_answer *why_ask(struct config *config, const struct why_question *question,
                           struct error *error);
