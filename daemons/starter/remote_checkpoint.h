/* remote_checkpoint.h - checkpoints whose files go to a checkpoint_destination.
 *
 * Each goes to a folder of its own number. Only once all its files are there does the shadow get a
 * manifest of them, as the checkpoint. So an upload that is cut leaves the last one good. */
#pragma once

#include "daemons/starter/staging.h"

int remote_checkpoint_save(struct staging *staging, const struct packing_list *list,
                           struct error *error);

/* Fetches the files of the manifest in the sandbox, if there is one. */
int remote_checkpoint_restore(struct staging *staging, struct error *error);
