/* tree.h - removing what someone else has filled.
 *
 * The work is done from descriptors: no link is followed and no mount is crossed, whatever the
 * owner does meanwhile. Any depth is removed with a constant number of descriptors. */
#pragma once

#include <stdbool.h>

#include "lib/base/error.h"

/* Removes everything in the open folder. */
int tree_empty(int folder_fd, struct error *error);

/* The same, but for those of the folder's own entries that `spares` picks. */
typedef bool tree_spare_fn(int folder_fd, const char *name);
int tree_empty_but(int folder_fd, tree_spare_fn *spares, struct error *error);

/* Removes the folder `name`, with its contents. It is no error if there is none. */
int tree_remove(int parent_fd, const char *name, struct error *error);
