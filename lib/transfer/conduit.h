/* conduit.h - a connection whose calls block, as a transfer sees it. */
#pragma once

#include <stdbool.h>

#include "lib/base/error.h"

struct conduit {
    void *context;
    /* Each moves all `length` bytes, or fails. */
    int (*read)(void *context, void *bytes, size_t length, struct error *error);
    int (*write)(void *context, const void *bytes, size_t length, struct error *error);
    /* True if a read would find something, be that only the connection's end. */
    bool (*has_input)(void *context);
    /* Says that nothing more will be written. */
    void (*hang_up)(void *context);
};

/* For a socket that blocks. `fd` has to outlive the conduit. */
struct conduit conduit_of_socket(int *fd);
