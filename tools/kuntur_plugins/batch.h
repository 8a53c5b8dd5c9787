/* batch.h - the moves that one plug-in is to make, by either version of the protocol. */
#pragma once

#include "tools/kuntur_plugins/catalogue.h"

struct move {
    char *url;
    char *path;
    const struct plugin *plugin;
};

struct batch {
    const struct plugin *plugin;
    ARRAY(const struct move *) moves;
    bool is_upload;
    int64_t limit_s;

    int64_t bytes;              /* moved so far */
    const struct move *culprit; /* of a failure */
};

/* The current folder is the sandbox. A failure that may pass has the number EAGAIN. */
int batch_run(struct batch *batch, struct error *error);
