/* usher_call.h - the caller's side of usher_protocol.h. */
#pragma once

#include <stdbool.h>

#include "lib/base/array.h"
#include "lib/base/error.h"
#include "lib/daemon/usher_protocol.h"

struct usher_plan {
    const int *streams;
    const char *folder; /* NULL for the usher's own */
    const char *spare;  /* is run if there is no file as the first argument names; may be NULL */
    const struct strings *arguments;
    const struct strings *environment;
    int64_t shared_memory_bytes;
};

/* It fits the socket's buffer, so it never waits for the usher. */
int usher_send_plan(int call_fd, const struct usher_plan *plan, struct error *error);

/* 0 starts the program. */
void usher_signal(int call_fd, int number);

/* Returns 1 with a report, 0 if none has come yet, and -1 once the usher has hung up. */
int usher_next_report(int call_fd, struct usher_report *report);
