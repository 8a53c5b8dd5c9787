/* inventory.h - what the top of a sandbox held once its inputs had come, to tell what a job made.
 */
#pragma once

#include <time.h>

#include "lib/base/buffer.h"
#include "lib/base/map.h"
#include "lib/transfer/packing_list.h"

/* A zeroed one has not been taken. */
struct inventory {
    bool is_taken;
    struct timespec time;
    struct map entries; /* of struct stat, by name */
};

int inventory_take(struct inventory *inventory, const char *sandbox, struct error *error);
void inventory_release(struct inventory *inventory);

/* Adds the files at the top that are new or changed, and are the job's. */
int inventory_add_changes(const struct inventory *inventory, const char *sandbox,
                          struct packing_list *list, struct error *error);

/* Adds a sentence that names the files that the job made in folders, if there are any. */
void inventory_name_leftovers(const struct inventory *inventory, const char *sandbox,
                              struct buffer *out);
