#include "daemons/starter/disk_gauge.h"

#include <fts.h>
#include <sys/param.h>
#include <sys/stat.h>

#include "lib/base/clock.h"
#include "lib/base/memory.h"
#include "lib/daemon/worker.h"

enum {
    FIRST_LOOK_MS = 800,
    REST_MS = 1800,
    REST_FOR_EACH_MS = 10,
    BLOCK_BYTES = 512,
};

struct disk_gauge {
    char *folder;
    struct timer *timer; /* NULL once it is finished */
    struct disk_use use;
    bool is_looking; /* then these two are the thread's */
    struct disk_use seen;
    int64_t took_ms;
};

/* A file with several names counts in part for each. */
static struct disk_use measure(char *folder)
{
    FTS *tree = fts_open((char *[]){ folder, NULL }, FTS_PHYSICAL | FTS_NOCHDIR | FTS_XDEV, NULL);
    struct disk_use use = { 0 };
    int64_t bytes = 0;

    if (tree == NULL) {
        return use;
    }
    for (const FTSENT *entry; (entry = fts_read(tree)) != NULL;) {
        const struct stat *about = entry->fts_statp;

        use.file_count += entry->fts_level > 0 && entry->fts_info != FTS_DP;
        if (entry->fts_info == FTS_D) {
            bytes += BLOCK_BYTES * about->st_blocks;
        } else if (entry->fts_info == FTS_F) {
            bytes += BLOCK_BYTES * about->st_blocks / (int64_t)MAX(about->st_nlink, 1);
        }
    }
    (void)fts_close(tree);
    use.peak_kib = howmany(bytes, 1024);
    return use;
}

static struct disk_use followed_by(struct disk_use before, struct disk_use now)
{
    return (struct disk_use){ MAX(before.peak_kib, now.peak_kib), now.file_count };
}

static void look(void *context)
{
    struct disk_gauge *gauge = context;
    const int64_t start_ms = clock_steady_ms();

    gauge->seen = measure(gauge->folder);
    gauge->took_ms = clock_steady_ms() - start_ms;
}

static void free_if_unused(struct disk_gauge *gauge)
{
    if (gauge->timer == NULL && !gauge->is_looking) {
        free(gauge->folder);
        free(gauge);
    }
}

static void on_looked(void *context)
{
    struct disk_gauge *gauge = context;

    gauge->is_looking = false;
    gauge->use = followed_by(gauge->use, gauge->seen);
    if (gauge->timer != NULL) {
        timer_after(gauge->timer, MAX(REST_MS, REST_FOR_EACH_MS * gauge->took_ms));
    }
    free_if_unused(gauge);
}

/* The thread is started late, so that a short job does not pay for it. */
static void on_due(void *context)
{
    static struct worker *worker;
    struct disk_gauge *gauge = context;

    if (worker == NULL) {
        worker = worker_new();
    }
    gauge->is_looking = true;
    worker_run(worker, look, on_looked, gauge);
}

struct disk_gauge *disk_gauge_new(const char *folder)
{
    struct disk_gauge *gauge = NEW(struct disk_gauge);

    gauge->folder = xstrdup(folder);
    gauge->timer = timer_new(on_due, gauge);
    timer_after(gauge->timer, FIRST_LOOK_MS);
    return gauge;
}

struct disk_use disk_gauge_read(const struct disk_gauge *gauge)
{
    return gauge->use;
}

struct disk_use disk_gauge_finish(struct disk_gauge *gauge)
{
    const struct disk_use use = followed_by(gauge->use, measure(gauge->folder));

    timer_free(TAKE(gauge->timer));
    free_if_unused(gauge);
    return use;
}
