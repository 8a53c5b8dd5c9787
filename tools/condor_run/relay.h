/* relay.h - a private folder on this host, through which the job's standard streams pass.
 *
 * The job's shadow writes its output there, so nothing depends on a network file system's caches,
 * and the working folder is left alone. */
#pragma once

#include <stdbool.h>

#include "lib/base/error.h"

struct relay;

struct relay *relay_open(struct error *error);
/* Also removes the folder. */
void relay_free(struct relay *relay);
DEFINE_AUTO(relay, relay_free)

/* The file for STDIN_FILENO, STDOUT_FILENO or STDERR_FILENO. */
const char *relay_path(const struct relay *relay, int stream);

/* Keeps all of our standard input for the job. Returns 1 if there is any; a terminal has none. */
int relay_take_input(struct relay *relay, struct error *error);

/* Readable when there may be more output. If it is -1, there always may be. */
int relay_fd(const struct relay *relay);

/* Passes on a piece of each output. Returns 1 if more may be ready. A stream that fails, or that
 * waits for its reader when an interruption comes, is passed on no more. */
int relay_pass_on(struct relay *relay, struct error *error);

/* True once a stream has been given up. */
bool relay_is_broken(const struct relay *relay);

/* What has arrived can still be passed on. */
void relay_remove_folder(const struct relay *relay);
