/* user_log.h - adding events to a user's log, as that user. Every call blocks. */
#pragma once

#include <stdint.h>

#include "lib/base/buffer.h"
#include "lib/base/error.h"

/* Appends whole events, and sets `*end` to where the last one ends.
 *
 * Unless `compare_from` is negative, an earlier attempt may have written some of them, perhaps half
 * of one, after that offset and among others' events. Only the rest is then written. */
int user_log_append(const char *path, const struct buffer *events, int64_t compare_from,
                    int64_t *end, struct error *error);

int user_log_sync(const char *path, struct error *error);
