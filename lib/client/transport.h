/* transport.h - the bytes of a command's connection, local or remote. Calls block, each for at most
 * TOOL_TIMEOUT. */
#pragma once

#include "lib/base/buffer.h"
#include "lib/wire/address.h"
#include "lib/wire/service.h"

struct transport;

struct transport *transport_open_local(struct config *config, enum service service,
                                       struct error *error);
struct transport *transport_open_remote(struct config *config, enum service service,
                                        const struct address *address, const char *token,
                                        struct error *error);
/* Takes ownership of a Unix socket that is connected already. */
struct transport *transport_adopt(struct config *config, int fd);

void transport_free(struct transport *transport);
DEFINE_AUTO(transport, transport_free)

int transport_fd(const struct transport *transport);

int transport_write(struct transport *transport, const struct buffer *bytes, struct error *error);

/* Adds at least one byte. */
int transport_read(struct transport *transport, struct buffer *bytes, struct error *error);
