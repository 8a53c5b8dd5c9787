/* device_filter.h - keeps a v2 cgroup's processes from opening some character devices. */
#pragma once

#include <sys/types.h>

#include "lib/base/error.h"

enum {
    DENIED_DEVICE_LIMIT = 256
};

/* Needs root. The filter goes with the cgroup. */
int device_filter_attach(int cgroup_fd, const dev_t *denied, size_t count, struct error *error);
