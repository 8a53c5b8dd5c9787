/* disk_gauge.h - the most that a scratch folder has held. A thread looks every two seconds, or less
 * often if that would take over a tenth of its time. */
#pragma once

#include <stdint.h>

struct disk_gauge;

struct disk_gauge *disk_gauge_new(const char *folder);
int64_t disk_gauge_peak_kib(const struct disk_gauge *gauge);

/* Takes a last look, waiting for it, and frees the gauge. Returns the peak. */
int64_t disk_gauge_finish(struct disk_gauge *gauge);
