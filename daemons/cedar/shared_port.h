/* shared_port.h - the packet with which a program asks for the daemon that `?sock=NAME` names. */
#pragma once

#include <stddef.h>

/* That name, borrowed from a whole packet; NULL if it is another kind of packet. */
const char *shared_port_name(const unsigned char *packet, size_t length);
