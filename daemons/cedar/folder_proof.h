/* folder_proof.h - HTCondor's FS method: a caller on this host makes a folder with a name of our
 * choosing, and is taken for its owner.
 *
 * The owner of the caller's socket would be easier to learn, but a proxy that root runs would then
 * make root of everyone behind it. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "lib/base/error.h"

/* True if the other end of a TCP connection is on this host. */
bool folder_proof_is_open_to(int fd);

/* Blocks, and is safe in any thread. */
int folder_proof_owner(const char *path, uid_t *uid, struct error *error);
