/* listener.h - accepting connections, also when descriptors run out. */
#pragma once

#include <stddef.h>

/* Takes ownership of `fd`, which does not block. */
typedef void listener_fn(int fd, void *context);

/* Accepts on `fd` for as long as the process lives. */
void listener_start(int fd, listener_fn *accepted, void *context);

/* How many connections of commands and strangers a process holds at once. Half of its descriptors
 * are kept for its own work. */
size_t listener_capacity(void);
