#include "daemons/schedd/history.h"

#include "lib/base/file.h"
#include "lib/classad/ad_writer.h"
#include "lib/classad/codec.h"
#include "lib/classad/evaluate.h"
#include "lib/daemon/log.h"

enum {
    BATCH_DELAY_MS = 500,
    BATCH_BYTES = 1024 * 1024,
    RETRY_DELAY_MS = 10 * 1000
};

struct move {
    struct history *history;
    struct archived_jobs jobs;
    struct timer *retry;
    int status;
    struct error error;
};

static void archive_jobs(void *context)
{
    struct move *move = context;

    move->status = archive_add(move->history->archive, &move->jobs, &move->error);
}

static void start_move(void *context);

static void on_archived(void *context)
{
    struct move *move = context;
    const struct archived_jobs *jobs = &move->jobs;

    if (move->status < 0) {
        if (move->retry == NULL) {
            log_warning("%zu finished jobs wait for the history: %s", jobs->count,
                        move->error.message);
            move->retry = timer_new(start_move, move);
        }
        timer_after(move->retry, RETRY_DELAY_MS);
        return;
    }
    ARRAY_FOREACH(job, jobs) {
        store_drop_jobs(move->history->store, job->id);
        if (job + 1 == jobs->items + jobs->count || job[1].id.cluster != job->id.cluster) {
            store_drop_cluster(move->history->store, job->id.cluster);
        }
    }
    timer_free(move->retry);
    archived_jobs_release(&move->jobs);
    free(move);
}

static void start_move(void *context)
{
    struct move *move = context;

    worker_run(move->history->worker, archive_jobs, on_archived, move);
}

void history_flush(struct history *history)
{
    if (history->waiting.count > 0) {
        struct move *move = NEW(struct move);

        move->history = history;
        move->jobs = history->waiting;
        history->waiting = (struct archived_jobs){ 0 };
        start_move(move);
    }
}

static void on_timer(void *context)
{
    history_flush(context);
}

void history_init(struct history *history, struct store *store, struct archive *archive,
                  const char *file_folder)
{
    *history = (struct history){
        .store = store,
        .archive = archive,
        .file_folder = file_folder,
        .worker = worker_new(),
        .timer = timer_new(on_timer, history),
    };
}

struct job_file {
    char *path;
    struct buffer text;
    int status;
    struct error error;
};

static void write_job_file(void *context)
{
    struct job_file *file = context;

    file->status = file_replace(file->path, file->text.data, file->text.length, 0644, &file->error);
}

static void on_job_file_written(void *context)
{
    AUTO_FREE struct job_file *file = context;

    if (file->status < 0) {
        log_warning("PER_JOB_HISTORY_DIR: %s", file->error.message);
    }
    buffer_release(&file->text);
    free(file->path);
}

/* The worker writes it before the archive gets the job, so a crash repeats it and never skips it.
 */
static void add_job_file(const struct history *history, const struct job *job)
{
    AUTO(classad) *shown = classad_copy(job->ad);
    AUTO(expr) *global_id = expr_from_value(classad_evaluate(shown, "GlobalJobId", NULL));
    struct job_file *file = NEW(struct job_file);

    classad_set(shown, "GlobalJobId", global_id);
    classad_print_long(shown, &file->text);
    file->path = xasprintf("%s/history.%d.%d", history->file_folder, job->cluster->id, job->proc);
    worker_run(history->worker, write_job_file, on_job_file_written, file);
}

static size_t keep_ad(struct archived_jobs *jobs, const struct classad *ad)
{
    const size_t offset = jobs->strings.length;

    classad_encode(ad, CLASSAD_OWN, &jobs->strings);
    buffer_add_char(&jobs->strings, '\0');
    return offset;
}

static char *key_of(const struct job *job)
{
    return xasprintf("%d.%d", job->cluster->id, job->proc);
}

void history_note_recovered(struct history *history, const struct job *job)
{
    AUTO_FREE char *key = key_of(job);

    map_put(&history->recovered, key, history);
}

void history_add(struct history *history, const struct job *job)
{
    struct archived_jobs *jobs = &history->waiting;
    struct archived_job item =
        jobs->count > 0 ? jobs->items[jobs->count - 1] : (struct archived_job){ 0 };

    if (map_count(&history->recovered) > 0) {
        AUTO_FREE char *key = key_of(job);

        jobs->may_be_old |= map_remove(&history->recovered, key) != NULL;
    }
    if (history->file_folder != NULL) {
        add_job_file(history, job);
    }
    if (item.id.cluster != job->cluster->id) {
        item.owner_at = archived_jobs_keep(jobs, job->cluster->owner->account);
        item.cluster_ad_at = keep_ad(jobs, job->cluster->ad);
    }
    item.id = job_id(job);
    item.ad_at = keep_ad(jobs, job->ad);
    ARRAY_PUSH(jobs, item);
    if (jobs->strings.length >= BATCH_BYTES) {
        history_flush(history);
    } else {
        timer_within(history->timer, BATCH_DELAY_MS);
    }
}
