/* packing_list.h - all that a transfer will send, found before any of it is. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "lib/base/array.h"
#include "lib/base/error.h"

enum {
    PARCEL_LIMIT = 1000 * 1000
};

/* A file, a link, or a folder without its contents. */
struct parcel {
    char *path;
    char *name; /* on arrival */
    mode_t mode;
    int64_t size;
};

struct packing_list {
    ARRAY_FIELDS(struct parcel);
    bool is_lenient;  /* what cannot be sent is left out, and is no failure */
    bool keeps_links; /* those inside a folder are sent as links */
};

#define AUTO_PACKING_LIST __attribute__((cleanup(packing_list_release))) struct packing_list

/* Adds a file, or a folder and all in it. With an empty `name`, only what the folder holds.
 *
 * A link is followed, but one to a folder is refused inside a folder, since it may lead in a
 * circle. Sockets, pipes, devices and links to nothing are passed over inside a folder. */
int packing_list_add(struct packing_list *list, const char *path, const char *name,
                     struct error *error);

/* Drops the parcels of which `keeps` is false. It sees them in order. */
void packing_list_filter(struct packing_list *list,
                         bool (*keeps)(const struct parcel *parcel, void *context), void *context);

/* Fails with EMSGSIZE if the files come to more than `limit_bytes`. */
int packing_list_check_size(const struct packing_list *list, int64_t limit_bytes,
                            struct error *error);

void packing_list_release(struct packing_list *list);
