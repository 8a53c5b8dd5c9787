/* log_file.h - adding events to a log on disk. Every call blocks. */
#pragma once

#include <stdint.h>

#include "lib/base/buffer.h"
#include "lib/base/error.h"

/* Appends whole events, and sets `*end` to where the last one ends.
 *
 * Unless `compare_from` is negative, an earlier attempt may have written some of them, perhaps half
 * of one, after that offset and among others' events. Only the rest is then written. */
int log_file_append(const char *path, const struct buffer *events, int64_t compare_from,
                    int64_t *end, struct error *error);

int log_file_sync(const char *path, struct error *error);

/* Makes an empty log that everyone can read, unless there is a log. */
void log_file_create_public(const char *path);

/* Renames the log to PATH.old if `kept` is 1, and else to PATH.1, after moving older ones up as far
 * as PATH.KEPT. An empty, public log takes its place. */
int log_file_rotate(const char *path, int64_t kept, struct error *error);
