/* listener.h - accepting connections, also when descriptors run out. */
#pragma once

/* Takes ownership of `fd`, which does not block. */
typedef void listener_fn(int fd, void *context);

/* Accepts on `fd` for as long as the process lives. */
void listener_start(int fd, listener_fn *accepted, void *context);
