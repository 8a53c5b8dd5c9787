/* postbox.h - sending packets, each perhaps with a descriptor, without ever waiting for room. */
#pragma once

#include <stddef.h>

struct postbox;

/* `fd` is a socket that keeps packets apart. The postbox lasts as long as the process. */
struct postbox *postbox_new(int fd);

/* Takes ownership of `passed_fd`, which may be -1. What cannot be delivered is dropped. */
void postbox_send(struct postbox *postbox, const void *bytes, size_t length, int passed_fd);

/* How many packets wait for the receiver to make room. */
size_t postbox_backlog(const struct postbox *postbox);
