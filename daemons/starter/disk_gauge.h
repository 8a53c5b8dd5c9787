/* disk_gauge.h - the most that a scratch folder has held. A thread looks every two seconds, or less
 * often if that would take over a tenth of its time. */
#pragma once

#include <stdint.h>

struct disk_gauge;

struct disk_use {
    int64_t peak_kib;
    int64_t file_count; /* at the last look, folders included */
};

struct disk_gauge *disk_gauge_new(const char *folder);
struct disk_use disk_gauge_read(const struct disk_gauge *gauge);

/* Takes a last look, waiting for it, and frees the gauge. */
struct disk_use disk_gauge_finish(struct disk_gauge *gauge);
