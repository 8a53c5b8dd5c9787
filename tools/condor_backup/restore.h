/* restore.h - puts a backup in the place of this host's queue. */
#pragma once

#include "lib/base/error.h"

/* In a system pool, the process becomes the daemons' account for good. */
int restore_queue(const char *backup_path, struct error *error);
