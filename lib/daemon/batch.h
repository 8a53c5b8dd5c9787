/* batch.h - any number of ads under one command, sent in notices of a bounded size. */
#pragma once

#include "lib/daemon/channel.h"

struct batch {
    struct channel *channel;
    const char *command;
    struct buffer body;
};

/* Whatever is left is sent at the end of the scope. */
#define AUTO_BATCH __attribute__((cleanup(batch_flush))) struct batch

void batch_add(struct batch *batch, const struct classad *ad, enum classad_view view);
void batch_flush(struct batch *batch);
