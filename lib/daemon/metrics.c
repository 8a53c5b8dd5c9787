#include "lib/daemon/metrics.h"

#include <inttypes.h>
#include <sys/param.h>
#include <time.h>

#include "lib/classad/codec.h"

#define MS INT64_C(1000)
#define SECOND (1000 * MS)
#define HOUR (3600 * SECOND)
#define ANY_SERVICE SERVICE_COUNT

/* clang-format off */
static const int64_t bounds_us[] = {
    100, 250, 500, MS, 5 * MS / 2, 5 * MS, 10 * MS, 25 * MS, 50 * MS, 100 * MS, 250 * MS, 500 * MS,
    SECOND, 5 * SECOND / 2, 5 * SECOND, 10 * SECOND, 30 * SECOND, 60 * SECOND, 300 * SECOND,
    HOUR / 4, HOUR, 4 * HOUR, 24 * HOUR,
};

static const struct description {
    const char *name;
    enum service service;
    int64_t lowest_us; /* these two are among the bounds, and say which of them are told */
    int64_t highest_us;
    const char *help;
} descriptions[METRIC_COUNT] = {
    [METRIC_LOOP_LAG] = { "event_loop_lag", ANY_SERVICE, 100, 10 * SECOND,
        "How long a turn of the event loop kept whatever came next waiting." },
    [METRIC_START_LATENCY] = { "job_start_latency", SERVICE_SCHEDD, 5 * MS, 24 * HOUR,
        "From a job's submission to the start of its first run." },
    [METRIC_LAUNCH] = { "job_launch", SERVICE_SCHEDD, MS, HOUR,
        "From a job's getting a slot to its start, with the transfer of its inputs." },
    [METRIC_COMMIT] = { "queue_commit", SERVICE_SCHEDD, 100, 10 * SECOND,
        "How long a group of changes to the job queue took to reach the disk." },
    [METRIC_MATCH_PASS] = { "match_pass", SERVICE_NEGOTIATOR, 100, 60 * SECOND,
        "How long a pass of matchmaking took while jobs waited." },
};
/* clang-format on */

static struct histogram {
    uint64_t counts[COUNT_OF(bounds_us) + 1];
    double sum_us;
} histograms[METRIC_COUNT];

int64_t metrics_clock_us(void)
{
    struct timespec now = { 0 };

    (void)clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * SECOND + now.tv_nsec / 1000;
}

void metrics_count(enum metric metric, int64_t took_us)
{
    size_t bucket = 0;

    while (bucket < COUNT_OF(bounds_us) && took_us > bounds_us[bucket]) {
        bucket++;
    }
    histograms[metric].counts[bucket]++;
    histograms[metric].sum_us += (double)MAX(took_us, 0);
}

void metrics_count_since(enum metric metric, int64_t began_us)
{
    metrics_count(metric, metrics_clock_us() - began_us);
}

static void encode(const struct description *description, const struct histogram *histogram,
                   struct buffer *out)
{
    AUTO(classad) *ad = classad_new();
    AUTO_BUFFER buckets = { 0 };
    uint64_t so_far = 0;

    for (size_t i = 0; i < COUNT_OF(bounds_us); i++) {
        so_far += histogram->counts[i];
        if (bounds_us[i] >= description->lowest_us && bounds_us[i] <= description->highest_us) {
            buffer_printf(&buckets, "%s%g:%" PRIu64, buckets.length > 0 ? " " : "",
                          (double)bounds_us[i] / SECOND, so_far);
        }
    }
    classad_set_string(ad, "Name", description->name);
    classad_set_string(ad, "Help", description->help);
    classad_set_string(ad, "Buckets", buffer_text(&buckets));
    classad_set_integer(ad, "Count", (int64_t)(so_far + histogram->counts[COUNT_OF(bounds_us)]));
    classad_set_real(ad, "Sum", histogram->sum_us / SECOND);
    classad_encode(ad, CLASSAD_OWN, out);
}

void metrics_encode(enum service service, struct buffer *out)
{
    for (enum metric metric = 0; metric < METRIC_COUNT; metric++) {
        if (descriptions[metric].service == service ||
            descriptions[metric].service == ANY_SERVICE) {
            encode(&descriptions[metric], &histograms[metric], out);
        }
    }
}
