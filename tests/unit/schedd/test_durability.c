/* The queue's store and the history, on a disk that fails, loses power, or has been damaged. */
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "daemons/schedd/archive.h"
#include "daemons/schedd/store.h"
#include "lib/base/file.h"
#include "lib/base/text.h"
#include "lib/classad/evaluate.h"
#include "lib/daemon/database.h"
#include "lib/daemon/queue_file.h"
#include "tests/faults/disk.h"
#include "tests/faults/trial.h"
#include "tests/unit/testing.h"

#define LOG_FILE QUEUE_FILE "-wal"

/* A trial's notes. */
enum {
    PROMISED, /* submits that were acknowledged, or that a schedd has found and so acted on */
    WANTED,
    HAS_CHECKPOINTS
};

enum {
    SUBMITS = 4,
    BATCHES = 3, /* of the history */
    JOBS_EACH = 3,
    PAGE_BYTES = 4096
};

/* A full disk is tried again at once. */
__typeof__(timer_after) real_timer_after __asm__("__real_timer_after");
__typeof__(timer_after) hasty_timer_after __asm__("__wrap_timer_after");

void hasty_timer_after(struct timer *timer, int64_t delay_ms)
{
    real_timer_after(timer, MIN(delay_ms, 1));
}

/* The queue. Each submit is two commits: its jobs, and then its cluster, its event and a claim in
 * place of the last one's. */

static struct {
    struct trial *trial;
    struct store *store;
    sqlite3 *handle;
    int clusters;
    int jobs;
    int events;
    int claims;
} schedd;

/* The last job's spills into a page of its own. */
static struct classad *ad_of(int cluster, int proc)
{
    AUTO_FREE char *text = xasprintf("%d.%0*d", cluster, 1 + 2500 * proc, proc);
    struct classad *ad = classad_new();

    classad_set_string(ad, "Text", text);
    return ad;
}

static void require(bool promise)
{
    if (!promise) {
        _exit(WORK_WRONG);
    }
}

static void require_ad(const struct classad *found, int cluster, int proc)
{
    AUTO(classad) *stored = ad_of(cluster, proc);

    require(text_equal(classad_string(found, "Text", ""), classad_string(stored, "Text", "")));
}

static void take_cluster(void *context, struct classad *ad, int32_t announced)
{
    (void)context;
    require(announced == JOBS_EACH);
    require_ad(ad, ++schedd.clusters, 0);
}

static bool take_job(void *context, struct job_id id, struct classad *ad)
{
    (void)context;
    require_ad(ad, id.cluster, id.proc);
    schedd.jobs += id.cluster <= schedd.clusters;
    return id.cluster <= schedd.clusters;
}

static void take_claim(void *context, struct classad *ad)
{
    (void)context;
    require_ad(ad, schedd.clusters, 0);
    schedd.claims++;
}

static void take_events(void *context, int64_t number, int64_t log, const char *text)
{
    (void)context;
    require(number == ++schedd.events && log == 1 && text_equal(text, "submitted"));
}

static void stage(void *context, struct job_id last, const char *failure);

static void commit(void *context, struct job_id id, const char *failure)
{
    AUTO(classad) *ad = ad_of(id.cluster, 0);

    (void)context;
    (void)failure;
    store_put_cluster(schedd.store, id.cluster, ad);
    store_set_announced(schedd.store, id.cluster, JOBS_EACH);
    store_put_events(schedd.store, id.cluster, 1, "submitted");
    store_drop_claim(schedd.store, id.cluster % 2 ? "even" : "odd");
    store_put_claim(schedd.store, id.cluster % 2 ? "odd" : "even", ad);
    store_then(schedd.store, (struct sequel){ .run = stage, .job = id });
}

static void stage(void *context, struct job_id last, const char *failure)
{
    struct job_id id = { last.cluster + 1, 0 };

    (void)context;
    (void)failure;
    schedd.trial->notes[PROMISED] = last.cluster;
    if (last.cluster >= schedd.trial->notes[WANTED]) {
        _exit(WORK_DONE);
    }
    for (; id.proc < JOBS_EACH; id.proc++) {
        AUTO(classad) *ad = ad_of(id.cluster, id.proc);

        store_put_job(schedd.store, id, ad);
    }
    store_then(schedd.store, (struct sequel){ .run = commit, .job = id });
}

static int note_handle(sqlite3 *handle, char **message, const struct sqlite3_api_routines *api)
{
    (void)message;
    (void)api;
    schedd.handle = handle;
    return SQLITE_OK;
}

/* Checks what is stored, and submits until there are as many as are wanted. */
static int run_schedd(struct trial *trial)
{
    static const struct store_reader reader = {
        .cluster = take_cluster, .job = take_job, .claim = take_claim, .events = take_events
    };
    struct error error;

    loop_open();
    sqlite3_auto_extension((void (*)(void))note_handle);
    schedd.trial = trial;
    schedd.store = store_open(trial->folder, &error);
    if (schedd.store == NULL || store_load(schedd.store, &reader, &error) < 0) {
        dprintf(STDERR_FILENO, "%s\n", error.message);
        return WORK_REFUSED;
    }
    require(schedd.clusters >= trial->notes[PROMISED]);
    require(schedd.jobs == JOBS_EACH * schedd.clusters && schedd.events == schedd.clusters &&
            schedd.claims == (schedd.clusters > 0));
    if (trial->notes[HAS_CHECKPOINTS]) {
        sqlite3_wal_autocheckpoint(schedd.handle, 20); /* in place of every 1,000 pages */
    }
    stage(NULL, (struct job_id){ schedd.clusters, 0 }, NULL);
    loop_run();
}

static bool has_said(const struct trial *trial, const char *words)
{
    AUTO_BUFFER log = trial_read(trial, "../log");

    return strstr(buffer_text(&log), words) != NULL;
}

static void play_submits(struct trial *trial)
{
    trial->notes[WANTED] = SUBMITS;
    trial->notes[HAS_CHECKPOINTS] = true;

    const int status = trial_run(trial, run_schedd);

    TRIAL_EXPECT(trial, status != WORK_WRONG);
    TRIAL_EXPECT(trial, status != WORK_REFUSED || has_said(trial, trial->folder));
    /* The next one goes on, or only looks. Either way it must not build on what is not durable. */
    trial->notes[WANTED] = trial->step % 2 ? trial->notes[PROMISED] + 2 : 0;
    trial->notes[HAS_CHECKPOINTS] = false;
    TRIAL_EXPECT(trial, trial_run(trial, run_schedd) == WORK_DONE);
    trial_cut_power(trial);
    TRIAL_EXPECT(trial, trial_run(trial, run_schedd) == WORK_DONE);
}

static void no_mishap_loses_an_acknowledged_submit_or_leaves_half_of_one(void **state)
{
    (void)state;
    trial_sweep(play_submits, trial_stride(13));
}

/* The step of the last sync of a first run that submits so many. */
static int last_sync(int submits, enum mishap mishap)
{
    AUTO(trial) *trial = trial_new(mishap, INT32_MAX);

    trial->notes[WANTED] = submits;
    assert_int_equal(trial_run(trial, run_schedd), WORK_DONE);
    return trial->steps_taken - (mishap != MISHAP_DISK_ERROR);
}

static void a_commit_whose_sync_failed_or_never_came_is_not_built_upon(void **state)
{
    static const enum mishap mishaps[] = { MISHAP_KILL, MISHAP_DISK_ERROR };

    (void)state;
    for (size_t i = 0; i < 2 * COUNT_OF(mishaps); i++) {
        AUTO(trial) *trial = trial_new(mishaps[i / 2], last_sync(1, mishaps[i / 2]));

        trial->notes[WANTED] = 1;
        assert_int_not_equal(trial_run(trial, run_schedd), WORK_DONE);
        assert_int_equal(trial->notes[PROMISED], 0);
        trial->notes[WANTED] = i % 2 ? 3 : 0;
        assert_int_equal(trial_run(trial, run_schedd), WORK_DONE);
        assert_int_equal(trial->notes[PROMISED], i % 2 ? 3 : 1);
        trial_cut_power(trial);
        TRIAL_EXPECT(trial, trial_run(trial, run_schedd) == WORK_DONE);
    }
}

static void one_missing_sync_shows_after_a_power_cut_and_not_after_a_kill(void **state)
{
    AUTO(trial) *trial = trial_new(MISHAP_NO_SYNCS, last_sync(SUBMITS, MISHAP_KILL));

    (void)state;
    trial->notes[WANTED] = SUBMITS;
    assert_int_equal(trial_run(trial, run_schedd), WORK_DONE);
    assert_int_equal(trial_run(trial, run_schedd), WORK_DONE);
    trial_cut_power(trial);
    assert_int_equal(trial_run(trial, run_schedd), WORK_WRONG);
}

static struct trial *filled_spool(void)
{
    struct trial *trial = trial_new(MISHAP_NONE, 0);

    trial->notes[WANTED] = SUBMITS;
    assert_int_equal(trial_run(trial, run_schedd), WORK_DONE);
    return trial;
}

/* How many submits a schedd finds in those files, or -1 if it refuses them as it should. */
static int submits_in(struct trial *trial, const struct buffer *queue, const struct buffer *log)
{
    trial_write(trial, QUEUE_FILE, queue);
    trial_write(trial, LOG_FILE, log);
    trial->notes[PROMISED] = trial->notes[WANTED] = 0;

    const int status = trial_run(trial, run_schedd);

    if (status == WORK_DONE) {
        return trial->notes[PROMISED];
    }
    assert_int_equal(status, WORK_REFUSED);
    assert_true(has_said(trial, QUEUE_FILE));
    assert_true(trial_file_is(trial, QUEUE_FILE, queue) && trial_file_is(trial, LOG_FILE, log));
    return -1;
}

static void a_log_that_is_cut_or_garbled_anywhere_gives_the_commits_before(void **state)
{
    AUTO(trial) *trial = filled_spool();
    AUTO_BUFFER queue = trial_read(trial, QUEUE_FILE);
    AUTO_BUFFER log = trial_read(trial, LOG_FILE);
    const size_t stride = 509 * (size_t)trial_stride(23);
    unsigned seen = 0;
    int last = -1;

    (void)state;
    for (size_t at = 0; at < log.length; at += stride) {
        const int found = submits_in(trial, &queue, &(struct buffer){ log.data, .length = at });

        log.data[at] ^= 1;
        assert_int_equal(submits_in(trial, &queue, &log), found);
        log.data[at] ^= 1;
        assert_true(found >= last);
        seen |= 1U << MAX(found, 0);
        last = found;
    }
    assert_int_equal(seen, (2U << SUBMITS) - 1); /* all of them, if only the padding is hit */
    assert_int_equal(submits_in(trial, &queue, &log), SUBMITS);
    print_message("%zu places\n", howmany(log.length, stride));
}

static void a_damaged_page_is_refused_unless_it_held_nothing(void **state)
{
    AUTO(trial) *trial = filled_spool();
    AUTO_FREE char *path = path_join(trial->folder, QUEUE_FILE);
    struct dice dice = dice_new(9);
    sqlite3 *handle = NULL;
    int refusals = 0;

    (void)state;
    assert_int_equal(sqlite3_open(path, &handle), SQLITE_OK);
    assert_int_equal(sqlite3_exec(handle, "PRAGMA wal_checkpoint", NULL, NULL, NULL), SQLITE_OK);
    sqlite3_close(handle);

    AUTO_BUFFER sound = trial_read(trial, QUEUE_FILE);
    const size_t count = 3 * sound.length / PAGE_BYTES;

    /* Each page is zeroed, filled with noise, and cut off with all that follows. */
    for (size_t i = 0; i < count; i += trial_stride(2)) {
        AUTO_BUFFER queue = { 0 };

        buffer_add(&queue, sound.data, i % 3 == 2 ? i / 3 * PAGE_BYTES : sound.length);
        for (size_t at = 0; i % 3 < 2 && at < PAGE_BYTES; at++) {
            queue.data[i / 3 * PAGE_BYTES + at] = (char)(i % 3 ? roll(&dice, 256) : 0);
        }

        const int found = submits_in(trial, &queue, &(struct buffer){ 0 });

        assert_true(found == -1 || found == SUBMITS);
        refusals += found == -1;
    }
    assert_true(refusals > 0);
    print_message("%d refusals\n", refusals);
}

/* The history. */

static int add_batch(struct archive *archive, int cluster, struct error *error)
{
    struct archived_jobs jobs = { .may_be_old = true };
    AUTO_FREE char *ad = xasprintf("%05000d", cluster);
    const size_t at = archived_jobs_keep(&jobs, ad);

    for (int proc = 0; proc < JOBS_EACH; proc++) {
        ARRAY_PUSH(&jobs, (struct archived_job){ { cluster, proc }, at + 4990, at, at });
    }

    const int status = archive_add(archive, &jobs, error);

    archived_jobs_release(&jobs);
    return status;
}

/* How many batches it has, or -1 unless each is there once, whole and in order. */
static int batches_in(struct archive *archive)
{
    struct archive_search search = { .is_forwards = true };
    struct archived_jobs jobs = { 0 };
    struct error error;
    int count = 0;

    /* Opening a file syncs it, so the disk's one failure can come here. */
    for (int failures = 0; !search.is_done;) {
        failures += archive_read(archive, &search, &jobs, &error) < 0;
        require(failures <= 1);
    }
    ARRAY_FOREACH(job, &jobs) {
        const bool is_next = count >= 0 && job->id.cluster == 1 + count / JOBS_EACH &&
                             job->id.proc == count % JOBS_EACH &&
                             strtol(jobs.strings.data + job->ad_at, NULL, 10) == job->id.cluster;

        count = is_next ? count + 1 : -1;
    }
    archived_jobs_release(&jobs);
    return count % JOBS_EACH == 0 ? count / JOBS_EACH : -1;
}

/* Each batch fills a file. A schedd that has started again offers the last two of those that it has
 * moved again, since it may have died before it could drop them from the queue. */
static int run_historian(struct trial *trial)
{
    struct archive *archive = archive_new(trial->folder, 30000, 100);
    struct error error;

    require(trial->notes[PROMISED] == 0 || batches_in(archive) >= trial->notes[PROMISED]);
    for (int cluster = MAX(trial->notes[PROMISED] - 1, 1); cluster <= BATCHES; cluster++) {
        if (add_batch(archive, cluster, &error) < 0) {
            require(add_batch(archive, cluster, &error) == 0); /* a disk fails only once */
        }
        trial->notes[PROMISED] = MAX(trial->notes[PROMISED], cluster);
    }
    return batches_in(archive) == BATCHES ? WORK_DONE : WORK_WRONG;
}

static void play_history(struct trial *trial)
{
    TRIAL_EXPECT(trial, trial_run(trial, run_historian) != WORK_WRONG);
    TRIAL_EXPECT(trial, trial_run(trial, run_historian) == WORK_DONE);
    trial_cut_power(trial);
    TRIAL_EXPECT(trial, trial_run(trial, run_historian) == WORK_DONE);
}

static void no_mishap_loses_a_job_of_the_history_or_records_it_twice(void **state)
{
    (void)state;
    trial_sweep(play_history, trial_stride(47));
}

static int add_wanted_batch(struct trial *trial)
{
    struct archive *archive = archive_new(trial->folder, INT64_C(6) << 30, 0);
    struct error error;

    disk_attach(NULL, NULL); /* it would copy the file */
    return add_batch(archive, trial->notes[WANTED], &error) == 0 &&
                   batches_in(archive) == trial->notes[WANTED]
               ? WORK_DONE
               : WORK_WRONG;
}

/* Between the batches, the file is given unused pages that take no room on the disk. */
static void a_history_is_written_and_read_past_2_and_4_gib(void **state)
{
    AUTO(trial) *trial = trial_new(MISHAP_NONE, 0);
    AUTO_FREE char *path = path_join(trial->folder, "history.1.db");

    (void)state;
    for (off_t size = 0; size <= INT64_C(4) << 30; size += INT64_C(2) << 30) {
        sqlite3 *handle = NULL;
        struct stat status;

        if (size > 0) {
            AUTO_CLOSE int fd = open(path, O_WRONLY | O_CLOEXEC);
            const uint32_t pages = htobe32(size / PAGE_BYTES);

            assert_int_equal(ftruncate(fd, size), 0);
            assert_int_equal(pwrite(fd, &pages, sizeof(pages), 28), sizeof(pages));
        }
        trial->notes[WANTED]++;
        assert_int_equal(trial_run(trial, add_wanted_batch), WORK_DONE);
        assert_int_equal(sqlite3_open(path, &handle), SQLITE_OK);
        assert_int_equal(sqlite3_exec(handle, "PRAGMA wal_checkpoint", NULL, NULL, NULL), 0);
        sqlite3_close(handle);
        assert_true(stat(path, &status) == 0 && status.st_size > size);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_mishap_loses_an_acknowledged_submit_or_leaves_half_of_one),
        cmocka_unit_test(a_commit_whose_sync_failed_or_never_came_is_not_built_upon),
        cmocka_unit_test(one_missing_sync_shows_after_a_power_cut_and_not_after_a_kill),
        cmocka_unit_test(a_log_that_is_cut_or_garbled_anywhere_gives_the_commits_before),
        cmocka_unit_test(a_damaged_page_is_refused_unless_it_held_nothing),
        cmocka_unit_test(no_mishap_loses_a_job_of_the_history_or_records_it_twice),
        cmocka_unit_test(a_history_is_written_and_read_past_2_and_4_gib),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
