/* leash.h - the pipe on which the master speaks to one daemon, and by which it knows of a hang.
 *
 * The daemon's loop reads whatever comes. Bytes that stay in the pipe show that it is stuck, so the
 * master has nothing to read. */
#pragma once

#include "lib/daemon/inheritance.h"

struct leash;

/* `*far_fd` becomes the daemon's end, which the caller owns. */
struct leash *leash_new(int *far_fd, struct error *error);
void leash_free(struct leash *leash);
DEFINE_AUTO(leash, leash_free)

/* From now on, kills the process if its loop is stuck for NOT_RESPONDING_TIMEOUT. */
void leash_watch(struct leash *leash, struct config *config, enum service service, pid_t pid);

void leash_say(const struct leash *leash, enum leash_word word);
