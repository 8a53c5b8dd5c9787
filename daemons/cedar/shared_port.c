#include "daemons/cedar/shared_port.h"

#include "daemons/cedar/fields.h"
#include "daemons/cedar/packet.h"

enum {
    SHARED_PORT_CONNECT = 75
};

const char *shared_port_name(const unsigned char *packet, size_t length)
{
    struct reader reader = { .at = (const char *)packet + PACKET_HEADER_BYTES,
                             .end = (const char *)packet + length };

    return read_integer(&reader) == SHARED_PORT_CONNECT ? read_text(&reader) : NULL;
}
