/* metrics.h - how long things take in this process, as histograms since its start.
 *
 * Counting takes no allocation, no lock and no timer. It is for the loop's thread alone. */
#pragma once

#include <stdint.h>

#include "lib/base/buffer.h"
#include "lib/wire/service.h"

enum metric {
    METRIC_LOOP_LAG,
    METRIC_START_LATENCY,
    METRIC_LAUNCH,
    METRIC_COMMIT,
    METRIC_MATCH_PASS,
    METRIC_COUNT,
};

/* Only differences between its readings mean anything. */
int64_t metrics_clock_us(void);

/* A negative time, as when the wall clock has stepped, counts as none. */
void metrics_count(enum metric metric, int64_t took_us);
void metrics_count_since(enum metric metric, int64_t began_us);

/* Adds an ad for each histogram that such a daemon keeps, as `query-metrics` answers. */
void metrics_encode(enum service service, struct buffer *out);
