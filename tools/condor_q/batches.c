#include "tools/condor_q/batches.h"

#include <sys/param.h>

#include "lib/classad/evaluate.h"
#include "lib/report/table.h"
#include "tools/condor_q/job_counts.h"

struct batch {
    struct classad *first_ad;
    struct job_counts counts;
    int64_t submitted; /* jobs, those that have left the queue included */
    int64_t dormant;   /* of those, that have yet to enter it */
    struct job_id lowest;
    struct job_id highest;
    bool has_ids;
    struct classad *manager; /* the job that runs the DAG, if the batch is one */
};

static char *batch_key(const struct classad *ad)
{
    const char *owner = classad_string(ad, "Owner", "");
    const char *name = classad_string(ad, "JobBatchId", classad_string(ad, "JobBatchName", NULL));
    const int64_t cluster = classad_integer(ad, "DAGManJobId", job_id_of(ad).cluster);

    return name ? xasprintf("%s named %s", owner, name)
                : xasprintf("%s cluster %lld", owner, (long long)cluster);
}

static struct batch *batch_of(struct batches *batches, struct classad *ad)
{
    AUTO_FREE char *key = batch_key(ad);
    struct batch *batch = map_get(&batches->by_name, key);

    if (batch == NULL) {
        batch = NEW(struct batch);
        batch->first_ad = classad_ref(ad);
        map_put(&batches->by_name, key, batch);
    }
    return batch;
}

/* A count that an ad states, kept in a range where sums are safe. */
static int64_t stated_count(const struct classad *ad, const char *name)
{
    const int64_t count = classad_integer(ad, name, 0);

    return count < 0 || count > INT32_MAX ? 0 : count;
}

/* Notes the jobs from `lowest` to `highest`. Returns their batch, or NULL if they do not count. */
static struct batch *add(struct batches *batches, struct classad *ad, struct job_id lowest,
                         struct job_id highest)
{
    struct batch *batch = batch_of(batches, ad);
    AUTO_FREE char *cluster = xasprintf("%d", lowest.cluster);

    if (batch->manager == NULL && classad_lookup(ad, "DAG_NodesTotal") != NULL) {
        batch->manager = classad_ref(ad);
        /* Nothing else would show that the whole DAG is held. */
        if (classad_integer(ad, "JobStatus", 0) != JOB_HELD) {
            return NULL;
        }
    }
    if (map_put(&batches->clusters, cluster, batch) == NULL) {
        batch->submitted += stated_count(ad, "TotalSubmitProcs");
        if (classad_lookup(ad, "JobMaterializeNextProcId") != NULL) {
            batch->dormant +=
                stated_count(ad, "TotalSubmitProcs") - stated_count(ad, "JobMaterializeNextProcId");
        }
    }
    if (!batch->has_ids || job_id_compare(lowest, batch->lowest) < 0) {
        batch->lowest = lowest;
    }
    if (!batch->has_ids || job_id_compare(highest, batch->highest) > 0) {
        batch->highest = highest;
    }
    batch->has_ids = true;
    return batch;
}

void batches_add_job(struct batches *batches, struct classad *job)
{
    struct batch *batch = add(batches, job, job_id_of(job), job_id_of(job));

    if (batch != NULL) {
        job_counts_add_job(&batch->counts, job);
    }
}

void batches_add_cluster(struct batches *batches, struct classad *summary)
{
    const int32_t cluster = job_id_of(summary).cluster;
    const struct job_id first = { cluster, (int32_t)stated_count(summary, "FirstProcId") };
    const struct job_id last = { cluster, (int32_t)stated_count(summary, "LastProcId") };
    struct batch *batch = add(batches, summary, first, last);

    if (batch != NULL) {
        job_counts_add_summary(&batch->counts, summary, "");
    }
}

static char *id_range(const struct batch *batch)
{
    const struct job_id low = batch->has_ids ? batch->lowest : job_id_of(batch->first_ad);
    const struct job_id high = batch->has_ids ? batch->highest : low;

    if (low.cluster != high.cluster) {
        return xasprintf("%d.%d ... %d.%d", low.cluster, low.proc, high.cluster, high.proc);
    }
    return low.proc == high.proc ? xasprintf("%d.%d", low.cluster, low.proc)
                                 : xasprintf("%d.%d-%d", low.cluster, low.proc, high.proc);
}

static void put_count(struct classad *row, const char *name, int64_t count)
{
    if (count > 0) {
        classad_set_integer(row, name, count);
    } else {
        classad_hide(row, name);
    }
}

static struct classad *make_row(const struct batch *batch, bool sees_whole_clusters)
{
    const int64_t *of = batch->counts.of;
    const int64_t queued = job_counts_total(&batch->counts);
    int64_t total = MAX(batch->submitted, queued);
    int64_t done = of[JOB_COMPLETED] + (sees_whole_clusters ? total - batch->dormant - queued : 0);
    struct classad *row = classad_new();
    AUTO_FREE char *ids = id_range(batch);

    if (batch->manager != NULL) {
        total = stated_count(batch->manager, "DAG_NodesTotal");
        done = stated_count(batch->manager, "DAG_NodesDone");
    }
    classad_set_parent(row, batch->first_ad);
    put_count(row, "Done", done);
    put_count(row, "Running", of[JOB_RUNNING] + of[JOB_SUSPENDED]);
    put_count(row, "Idle", of[JOB_IDLE]);
    put_count(row, "Held", of[JOB_HELD]);
    put_count(row, "Total", total);
    classad_set_string(row, "Ids", ids);
    return row;
}

#define COUNT_COLUMN(heading, attribute)                                                           \
    {                                                                                              \
        heading, attribute, { .width = 6, .is_right_aligned = true, .fits = true }, .absent = "_"  \
    }

static void add_columns(struct table *table, bool shows_held, size_t line_width)
{
    enum {
        NARROWEST_NAME = 16,
        ROOM_FOR_THE_REST = 68
    };
    const size_t name_width =
        MAX(line_width, ROOM_FOR_THE_REST + NARROWEST_NAME) - ROOM_FOR_THE_REST;
    AUTO_FREE char *cut = xasprintf("%%.%zuv", MIN(name_width, WIDTH_LIMIT));
    const struct column_spec leading[] = {
        { "OWNER", "Owner", { .fits = true }, .absent = "?" },
        { "BATCH_NAME", NULL, { .fits = true }, line_width ? cut : NULL, .renderer = "BATCH_NAME" },
        { "   SUBMITTED",
          "QDate",
          { .width = 12, .is_right_aligned = true },
          .format = "%Y",
          .absent = "?/? ?" },
        COUNT_COLUMN("  DONE", "Done"),
        COUNT_COLUMN("  RUN ", "Running"),
        COUNT_COLUMN("  IDLE", "Idle"),
        { 0 },
    };
    static const struct column_spec from_hold[] = {
        COUNT_COLUMN("  HOLD", "Held"),
        COUNT_COLUMN(" TOTAL", "Total"),
        { "JOB_IDS", .expression = "Ids" },
        { 0 },
    };

    table_add_view(table, leading);
    table_add_view(table, shows_held ? from_hold : from_hold + 1);
}

void batches_print(const struct batches *batches, size_t line_width)
{
    AUTO_TABLE table = { 0 };
    bool shows_held = map_count(&batches->by_name) == 0;

    MAP_FOREACH(entry, &batches->by_name) {
        const struct batch *batch = map_value(entry);

        shows_held |= batch->counts.of[JOB_HELD] > 0;
    }
    add_columns(&table, shows_held, line_width);
    MAP_FOREACH(entry, &batches->by_name) {
        AUTO(classad) *row = make_row(map_value(entry), batches->sees_whole_clusters);

        table_add_row(&table, row, stdout);
    }
    table_flush(&table, stdout);
}

void batches_release(struct batches *batches)
{
    MAP_FOREACH(entry, &batches->by_name) {
        struct batch *batch = map_value(entry);

        classad_unref(batch->first_ad);
        classad_unref(batch->manager);
        free(batch);
    }
    map_release(&batches->by_name);
    map_release(&batches->clusters);
}
