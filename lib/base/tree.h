/* tree.h - removing what someone else has filled.
 *
 * The work is done from descriptors: no link is followed and no mount is crossed, whatever the
 * owner does meanwhile. Any depth is removed with a constant number of descriptors. */
#pragma once

#include "lib/base/error.h"

/* Removes everything in the open folder. */
int tree_empty(int folder_fd, struct error *error);

/* Removes the folder `name`, with its contents. It is no error if there is none. */
int tree_remove(int parent_fd, const char *name, struct error *error);
