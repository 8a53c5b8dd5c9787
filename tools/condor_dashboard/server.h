/* server.h - HTTP: who is let in, and getting their answers made.
 *
 * Asking a daemon blocks, so a child process makes each answer. A daemon that hangs then delays
 * only the pages that need it, and those who ask for the same page meanwhile share one answer. */
#pragma once

#include "lib/wire/address.h"
#include "tools/condor_dashboard/pages.h"

struct server_plan {
    struct address address; /* its port may be 0 */
    const char *secret;     /* NULL lets in all who can connect */
    bool has_pages;         /* besides /metrics */
    struct config *config;
    struct destination schedd; /* of a job whose address names none */
};

/* Prints the address to open, and serves until SIGINT or SIGTERM. */
int server_run(const struct server_plan *plan, struct error *error);
