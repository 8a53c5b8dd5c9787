/* port.h - the host's one TCP port, and the address by which others know it. */
#pragma once

#include "lib/config/config.h"
#include "lib/wire/address.h"

struct port {
    int fd; /* -1, with a port number of 0, on a host that only dials out */
    struct address address;
};

int port_open(struct config *config, struct port *port, struct error *error);
