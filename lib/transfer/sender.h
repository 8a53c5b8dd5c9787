/* sender.h - sends the files of a packing list. */
#pragma once

#include "lib/transfer/packing_list.h"
#include "lib/transfer/stream.h"

enum {
    SMALLEST_OFFER_BYTES = 1024 * 1024
};

/* Succeeds once the receiver has landed them all. If `offers`, a large file is sent only if the
 * receiver does not have it. Any failure has been told to the peer. */
int transfer_send(struct stream *stream, const struct packing_list *list, bool offers,
                  struct error *error);
