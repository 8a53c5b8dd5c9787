/* draft.h - a file that takes its name only once it is whole.
 *
 * There is one at a time, and a SIGTERM or SIGINT removes it. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "lib/base/error.h"

struct draft {
    int fd;
    char *path;      /* that it will have */
    char *temporary; /* that it has; NULL for a device, which is written in place */
};

#define AUTO_DRAFT(name) __attribute__((cleanup(draft_release))) struct draft name = { .fd = -1 }

/* Makes any folders that are missing. */
int draft_open(struct draft *draft, const char *path, mode_t mode, struct error *error);

/* With `is_durable`, the contents and the name are on disk when it returns. */
int draft_commit(struct draft *draft, bool is_durable, struct error *error);

/* Removes it, unless it was committed. */
void draft_release(struct draft *draft);
