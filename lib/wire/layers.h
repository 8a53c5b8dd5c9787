/* layers.h - an ad that travels as two: all that its parent has, and then what is its own.
 *
 * A claim's jobs tend to share a cluster, and its slot a machine. Whoever gets them one after
 * another then parses the larger part once. */
#pragma once

#include "lib/wire/message.h"

/* The parent that a reader met last. A zeroed one is ready. */
struct layer_memory {
    struct buffer text;
    struct classad *parent;
};

void layers_encode(const struct classad *ad, struct buffer *out);

/* As message_next_ad. The ad's parent is shared, and must not be changed. */
struct classad *layers_next_ad(struct message *message, struct layer_memory *memory,
                               struct error *error);
