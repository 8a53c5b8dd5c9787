/* openssh.h - runs ssh, scp or sftp, with this program as its way to an sshd in the job.
 *
 * The pool's own connection already says who is at each end. So one key, made for the session,
 * serves as both the user's and the host's. */
#pragma once

#include "tools/condor_ssh_to_job/caller.h"

/* The client runs `condor_ssh_to_job PROXY_OPTION`, whose real arguments are the quoted words of
 * the variable. */
#define PROXY_OPTION "-proxy"
#define PROXY_VARIABLE "KUNTUR_PROXY_ARGUMENTS"

struct openssh_order {
    const char *command; /* the client and its first arguments, as quoted words */
    const char *keygen_options;
    const char *shells;
    const char *x11_option; /* may be NULL */
    char **arguments;       /* what follows the host's name */
    const sigset_t *signal_mask;
};

/* Returns the client's exit status, or -1. */
int openssh_run(struct caller *caller, const struct openssh_order *order, struct error *error);

/* For the proxy: adds the key in `folder` to the request that opens its visit. */
int openssh_put_key(const char *folder, struct classad *opening, struct error *error);
