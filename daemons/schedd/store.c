#include "daemons/schedd/store.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "lib/base/array.h"
#include "lib/base/file.h"
#include "lib/classad/codec.h"
#include "lib/daemon/database.h"
#include "lib/daemon/log.h"
#include "lib/daemon/metrics.h"
#include "lib/daemon/queue_file.h"
#include "lib/daemon/worker.h"

/* A job's key is its cluster in the upper half and its proc in the lower. */
static const char *const migrations[] = {
    "CREATE TABLE settings (id INTEGER PRIMARY KEY, ad TEXT NOT NULL);"
    "CREATE TABLE clusters (id INTEGER PRIMARY KEY, announced INTEGER NOT NULL, ad TEXT NOT NULL);"
    "CREATE TABLE jobs (id INTEGER PRIMARY KEY, ad TEXT NOT NULL);"
    "CREATE TABLE factories (id INTEGER PRIMARY KEY, ads TEXT NOT NULL);"
    "CREATE TABLE dormant (id INTEGER PRIMARY KEY, ads TEXT NOT NULL);"
    "CREATE TABLE claims (id TEXT PRIMARY KEY, ad TEXT NOT NULL);"
    "CREATE TABLE logs (id INTEGER PRIMARY KEY, start INTEGER NOT NULL, ad TEXT NOT NULL);"
    "CREATE TABLE events (id INTEGER PRIMARY KEY, log INTEGER NOT NULL, text TEXT NOT NULL)",
    "CREATE TABLE receipts (id TEXT PRIMARY KEY, ad TEXT NOT NULL) WITHOUT ROWID",
    NULL,
};

_Static_assert(COUNT_OF(migrations) == QUEUE_FORMAT + 1, "each migration makes a new format");

enum statement {
    READ_SETTINGS,
    READ_CLUSTERS,
    READ_FACTORIES,
    READ_CLAIMS,
    READ_RECEIPTS,
    READ_LOGS,
    READ_EVENTS,
    READ_JOBS,
    PUT_SETTINGS,
    PUT_CLUSTER,
    SET_ANNOUNCED,
    DROP_CLUSTER,
    PUT_JOB,
    DROP_JOBS,
    PUT_FACTORY,
    DROP_FACTORY,
    PUT_DORMANT,
    DROP_DORMANT,
    DROP_UNCOMMITTED_DORMANT,
    READ_DORMANT,
    PUT_CLAIM,
    DROP_CLAIM,
    PUT_RECEIPT,
    DROP_RECEIPT,
    PUT_LOG,
    DROP_LOG,
    PUT_EVENTS,
    DROP_EVENTS,
};

static const char *const statements[] = {
    [READ_SETTINGS] = "SELECT ad FROM settings",
    [READ_CLUSTERS] = "SELECT ad, id, announced FROM clusters ORDER BY id",
    [READ_FACTORIES] = "SELECT ads, id FROM factories",
    [READ_CLAIMS] = "SELECT ad FROM claims",
    [READ_RECEIPTS] = "SELECT ad FROM receipts",
    [READ_LOGS] = "SELECT ad, id, start FROM logs",
    [READ_EVENTS] = "SELECT text, id, log FROM events ORDER BY id",
    [READ_JOBS] = "SELECT ad, id FROM jobs ORDER BY id",
    [PUT_SETTINGS] = "REPLACE INTO settings VALUES (1, ?4)",
    [PUT_CLUSTER] = "INSERT INTO clusters VALUES (?1, 0, ?4)",
    [SET_ANNOUNCED] = "UPDATE clusters SET announced = ?2 WHERE id = ?1",
    [DROP_CLUSTER] = ("DELETE FROM clusters WHERE id = ?1 AND NOT EXISTS "
                      "(SELECT 1 FROM jobs WHERE id >= ?1 << 32 AND id < (?1 + 1) << 32) "
                      "AND NOT EXISTS (SELECT 1 FROM factories WHERE id = ?1)"),
    [PUT_JOB] = "REPLACE INTO jobs VALUES (?1, ?4)",
    [DROP_JOBS] = "DELETE FROM jobs WHERE id BETWEEN ?1 AND ?2",
    [PUT_FACTORY] = "REPLACE INTO factories VALUES (?1, ?4)",
    [DROP_FACTORY] = "DELETE FROM factories WHERE id = ?1",
    [PUT_DORMANT] = "INSERT INTO dormant VALUES (?1, ?4)",
    [DROP_DORMANT] = "DELETE FROM dormant WHERE id >= ?1 AND id < ?2",
    [DROP_UNCOMMITTED_DORMANT] =
        "DELETE FROM dormant WHERE id >> 32 NOT IN (SELECT id FROM factories)",
    [READ_DORMANT] =
        "SELECT ads, id FROM dormant WHERE id BETWEEN ?1 AND ?2 ORDER BY id DESC LIMIT 1",
    [PUT_CLAIM] = "REPLACE INTO claims VALUES (?3, ?4)",
    [DROP_CLAIM] = "DELETE FROM claims WHERE id = ?3",
    [PUT_RECEIPT] = "REPLACE INTO receipts VALUES (?3, ?4)",
    [DROP_RECEIPT] = "DELETE FROM receipts WHERE id = ?3",
    [PUT_LOG] = "REPLACE INTO logs VALUES (?1, ?2, ?4)",
    [DROP_LOG] = "DELETE FROM logs WHERE id = ?1",
    [PUT_EVENTS] = "INSERT INTO events VALUES (?1, ?2, ?4)",
    [DROP_EVENTS] = "DELETE FROM events WHERE id = ?1",
};

static const struct schema schema = { QUEUE_APPLICATION_ID, migrations, statements,
                                      COUNT_OF(statements), .is_checked = true };

/* Submits are refused below this, so that jobs that are there can still end and be removed. */
enum {
    RESERVED_BYTES = 32 * 1024 * 1024,
    FULL_DISK_RETRY_MS = 1000,
    /* Changes that nothing waits for wait this long for company, such as a short job's end. */
    LEISURE_MS = 4,
};

enum {
    LOG_STEP_BYTES = 256 * 1024
};

struct change {
    enum statement statement;
    int64_t first;
    int64_t second;
    size_t strings_at;           /* in the transaction's `strings`: a name, then a text */
    struct dormant_slice *slice; /* for READ_DORMANT */
};

struct transaction {
    ARRAY(struct change) changes;
    struct buffer strings;
    ARRAY(struct sequel) sequels;
    bool is_urgent;
};

struct store {
    struct database *database;
    int log_fd; /* its write-ahead log */
    struct worker *writer;
    struct timer *kick;
    struct timer *retry;
    bool is_stalled; /* by a full disk */
    char *spool;
    struct transaction open;
    int64_t sealed_us;

    bool is_committing; /* the writer then owns what follows */
    struct transaction sealed;
    int status;
    struct error error;
};

static int take_slice(sqlite3_stmt *row, void *context, struct error *error)
{
    struct dormant_slice *slice = context;

    (void)error;
    slice->first_proc = (int32_t)(sqlite3_column_int64(row, 1) & INT32_MAX);
    buffer_release(&slice->text); /* the transaction may be a repeat */
    buffer_add_text(&slice->text, database_text(row, 0));
    return 0;
}

static int apply_changes(void *context, struct error *error)
{
    const struct store *store = context;

    ARRAY_FOREACH(change, &store->sealed.changes) {
        const char *name = store->sealed.strings.data + change->strings_at;
        const struct parameters parameters = { change->first, change->second, name,
                                               name + strlen(name) + 1 };

        if (database_run(store->database, change->statement, parameters,
                         change->slice ? take_slice : NULL, change->slice, error) < 0) {
            return -1;
        }
    }
    return 0;
}

/* A sync takes over twice as long if it makes the file longer. So the log is filled up in steps
 * with zeros, which SQLite takes for its end and writes over. Nothing depends on them. */
static void pad_log(const struct store *store)
{
    const off_t end = lseek(store->log_fd, 0, SEEK_END);

    if (end > 0 && end % LOG_STEP_BYTES != 0) {
        AUTO_FREE char *zeros = xcalloc(1, LOG_STEP_BYTES);

        (void)file_write_all(store->log_fd, zeros, LOG_STEP_BYTES - end % LOG_STEP_BYTES);
    }
}

static void commit(void *context)
{
    struct store *store = context;

    store->status = database_transact(store->database, apply_changes, store, &store->error);
    if (store->status == 0) {
        pad_log(store);
    }
}

static void on_committed(void *context)
{
    struct store *store = context;
    struct transaction *done = &store->sealed;

    if (store->status < 0 && store->error.number == ENOSPC) {
        if (!store->is_stalled) {
            log_warning("the queue cannot change until there is room: %s", store->error.message);
        }
        store->is_stalled = true;
        timer_after(store->retry, FULL_DISK_RETRY_MS);
        return;
    }
    store->is_stalled = false;
    if (store->status < 0) {
        error_prefix(&store->error, "cannot commit to the job queue");
        log_fatal(&store->error);
    }
    if (done->changes.count > 0) {
        metrics_count_since(METRIC_COMMIT, store->sealed_us);
    }
    ARRAY_FOREACH(sequel, &done->sequels) {
        sequel->run(sequel->context, sequel->job, NULL);
    }
    ARRAY_RELEASE(&done->changes);
    ARRAY_RELEASE(&done->sequels);
    buffer_release(&done->strings);
    store->is_committing = false;
    if (store->open.is_urgent) {
        timer_last(store->kick);
    } else if (!store_is_idle(store)) {
        timer_within(store->kick, LEISURE_MS);
    }
}

static void start_commit(void *context)
{
    struct store *store = context;

    worker_run(store->writer, commit, on_committed, store);
}

static void on_kick(void *context)
{
    struct store *store = context;

    if (store->is_committing || store_is_idle(store)) {
        return;
    }
    store->is_committing = true;
    store->sealed_us = metrics_clock_us();
    store->sealed = store->open;
    store->open = (struct transaction){ 0 };
    start_commit(store);
}

static int lock_spool(const char *spool, const char *queue_path, struct error *error)
{
    AUTO_CLOSE int fd = queue_file_lock(spool, error);
    struct stat queue;

    if (fd < 0) {
        return error->number == EWOULDBLOCK
                   ? error_set(error, "another schedd is using %s; give each its own SPOOL", spool)
                   : -1;
    }
    if (queue_file_is_marked(fd) && (stat(queue_path, &queue) < 0 || queue.st_size == 0)) {
        return error_set(error,
                         "%s is missing or empty; restore it, or remove " QUEUE_LOCK_FILE
                         " and the history "
                         "beside it to begin with no jobs",
                         queue_path);
    }
    return take_fd(&fd);
}

struct store *store_open(const char *spool, struct error *error)
{
    AUTO_FREE char *path = path_join(spool, QUEUE_FILE);
    AUTO_CLOSE int lock_fd = lock_spool(spool, path, error);
    AUTO(database) *database = lock_fd < 0 ? NULL : database_open(path, &schema, error);

    if (database == NULL) {
        return NULL;
    }
    if (!queue_file_is_marked(lock_fd) && queue_file_mark(lock_fd) < 0) {
        error_set_errno(error, "cannot write in %s", spool);
        return NULL;
    }
    (void)take_fd(&lock_fd);

    AUTO_FREE char *log_path = xasprintf("%s-wal", path);
    struct store *store = NEW(struct store);

    store->database = TAKE(database);
    store->log_fd = open(log_path, O_WRONLY | O_CLOEXEC);
    store->writer = worker_new();
    store->kick = timer_new(on_kick, store);
    store->retry = timer_new(start_commit, store);
    store->spool = xstrdup(spool);
    return store;
}

struct loading {
    struct store *store;
    const struct store_reader *reader;
    enum statement statement;
    int32_t dropped_cluster;
};

static void load_job(struct loading *loading, int64_t key, struct classad *ad)
{
    const struct job_id id = { (int32_t)(key >> 32), (int32_t)(key & INT32_MAX) };

    if (!loading->reader->job(loading->reader->context, id, ad) &&
        id.cluster != loading->dropped_cluster) {
        loading->dropped_cluster = id.cluster;
        store_drop_jobs(loading->store, (struct job_id){ id.cluster, WHOLE_CLUSTER });
    }
}

static int load_row(sqlite3_stmt *row, void *context, struct error *error)
{
    struct loading *loading = context;
    const struct store_reader *reader = loading->reader;
    const char *text = database_text(row, 0);
    const int64_t id = sqlite3_column_int64(row, 1);
    const int64_t detail = sqlite3_column_int64(row, 2);

    if (loading->statement == READ_EVENTS) {
        reader->events(reader->context, id, detail, text);
        return 0;
    }

    AUTO(classad) *ad = classad_decode(&text, text + strlen(text), error);

    if (ad == NULL) {
        return error_prefix(error, "a stored ad is damaged");
    }
    if (loading->statement == READ_SETTINGS) {
        reader->settings(reader->context, ad);
    } else if (loading->statement == READ_CLUSTERS) {
        reader->cluster(reader->context, ad, (int32_t)detail);
    } else if (loading->statement == READ_FACTORIES) {
        AUTO(classad) *edits = classad_decode(&text, text + strlen(text), error);

        if (edits == NULL) {
            return error_prefix(error, "a stored ad is damaged");
        }
        reader->factory(reader->context, (int32_t)id, ad, edits);
    } else if (loading->statement == READ_JOBS) {
        load_job(loading, id, ad);
    } else if (loading->statement == READ_CLAIMS) {
        reader->claim(reader->context, ad);
    } else if (loading->statement == READ_RECEIPTS) {
        reader->receipt(reader->context, ad);
    } else {
        reader->log(reader->context, id, detail, ad);
    }
    return 0;
}

/* The text is `ad`'s own attributes, if there is an ad. */
static void record(struct store *store, enum statement statement, struct parameters parameters,
                   const struct classad *ad)
{
    struct buffer *strings = &store->open.strings;

    ARRAY_PUSH(&store->open.changes, (struct change){ statement, parameters.first,
                                                      parameters.second, strings->length, NULL });
    buffer_add_text(strings, parameters.name ? parameters.name : "");
    buffer_add_char(strings, '\0');
    if (ad != NULL) {
        classad_encode(ad, CLASSAD_OWN, strings);
    } else if (parameters.text != NULL) {
        buffer_add_text(strings, parameters.text);
    }
    buffer_add_char(strings, '\0');
    if (store->open.changes.count == 1) {
        timer_within(store->kick, LEISURE_MS);
    }
}

int store_load(struct store *store, const struct store_reader *reader, struct error *error)
{
    struct loading loading = { .store = store, .reader = reader };

    for (loading.statement = READ_SETTINGS; loading.statement <= READ_JOBS; loading.statement++) {
        if (database_run(store->database, loading.statement, (struct parameters){ 0 }, load_row,
                         &loading, error) < 0) {
            return -1;
        }
    }
    record(store, DROP_UNCOMMITTED_DORMANT, (struct parameters){ 0 }, NULL);
    return 0;
}

static int64_t key_of(int32_t cluster, int32_t proc)
{
    return (int64_t)cluster << 32 | proc;
}

void store_put_settings(struct store *store, const struct classad *ad)
{
    record(store, PUT_SETTINGS, (struct parameters){ 0 }, ad);
}

void store_put_cluster(struct store *store, int32_t id, const struct classad *ad)
{
    record(store, PUT_CLUSTER, (struct parameters){ .first = id }, ad);
}

void store_set_announced(struct store *store, int32_t cluster, int32_t count)
{
    record(store, SET_ANNOUNCED, (struct parameters){ .first = cluster, .second = count }, NULL);
}

void store_drop_cluster(struct store *store, int32_t id)
{
    record(store, DROP_CLUSTER, (struct parameters){ .first = id }, NULL);
}

void store_put_job(struct store *store, struct job_id id, const struct classad *ad)
{
    record(store, PUT_JOB, (struct parameters){ .first = key_of(id.cluster, id.proc) }, ad);
}

void store_drop_jobs(struct store *store, struct job_id id)
{
    const bool is_whole = id.proc == WHOLE_CLUSTER;
    const struct parameters range = { .first = key_of(id.cluster, is_whole ? 0 : id.proc),
                                      .second =
                                          key_of(id.cluster, is_whole ? INT32_MAX : id.proc) };
    struct change *last = store->open.changes.count > 0
                              ? &store->open.changes.items[store->open.changes.count - 1]
                              : NULL;

    /* Jobs mostly leave in order, and then go with one statement. */
    if (last != NULL && last->statement == DROP_JOBS && last->second + 1 == range.first) {
        last->second = range.second;
    } else {
        record(store, DROP_JOBS, range, NULL);
    }
}

void store_put_factory(struct store *store, int32_t cluster, const struct classad *state,
                       const struct classad *edits)
{
    AUTO_BUFFER ads = { 0 };

    classad_encode(state, CLASSAD_OWN, &ads);
    classad_encode(edits, CLASSAD_OWN, &ads);
    record(store, PUT_FACTORY, (struct parameters){ .first = cluster, .text = ads.data }, NULL);
}

void store_drop_factory(struct store *store, int32_t cluster)
{
    record(store, DROP_FACTORY, (struct parameters){ .first = cluster }, NULL);
}

void store_put_dormant(struct store *store, int32_t cluster, const struct dormant_slice *slice)
{
    const int64_t key = key_of(cluster, slice->first_proc);

    record(store, PUT_DORMANT, (struct parameters){ .first = key, .text = slice->text.data }, NULL);
}

static struct parameters range_up_to(struct job_id id)
{
    return (struct parameters){ .first = key_of(id.cluster, 0),
                                .second = key_of(id.cluster, id.proc) };
}

void store_drop_dormant(struct store *store, struct job_id end)
{
    record(store, DROP_DORMANT, range_up_to(end), NULL);
}

void store_read_dormant(struct store *store, struct job_id id, struct dormant_slice *slice,
                        struct sequel sequel)
{
    slice->first_proc = id.proc;
    record(store, READ_DORMANT, range_up_to(id), NULL);
    store->open.changes.items[store->open.changes.count - 1].slice = slice;
    store_then(store, sequel);
}

void store_put_claim(struct store *store, const char *id, const struct classad *ad)
{
    record(store, PUT_CLAIM, (struct parameters){ .name = id }, ad);
}

void store_drop_claim(struct store *store, const char *id)
{
    record(store, DROP_CLAIM, (struct parameters){ .name = id }, NULL);
}

void store_put_receipt(struct store *store, const char *id, const struct classad *ad)
{
    record(store, PUT_RECEIPT, (struct parameters){ .name = id }, ad);
}

void store_drop_receipt(struct store *store, const char *id)
{
    record(store, DROP_RECEIPT, (struct parameters){ .name = id }, NULL);
}

void store_put_log(struct store *store, int64_t id, int64_t offset, const struct classad *ad)
{
    record(store, PUT_LOG, (struct parameters){ .first = id, .second = offset }, ad);
}

void store_drop_log(struct store *store, int64_t id)
{
    record(store, DROP_LOG, (struct parameters){ .first = id }, NULL);
}

void store_put_events(struct store *store, int64_t number, int64_t log, const char *text)
{
    record(store, PUT_EVENTS, (struct parameters){ .first = number, .second = log, .text = text },
           NULL);
}

void store_drop_events(struct store *store, int64_t number)
{
    record(store, DROP_EVENTS, (struct parameters){ .first = number }, NULL);
}

void store_then_at_leisure(struct store *store, struct sequel sequel)
{
    ARRAY_PUSH(&store->open.sequels, sequel);
    timer_within(store->kick, LEISURE_MS);
}

void store_hurry(struct store *store)
{
    store->open.is_urgent = !store_is_idle(store);
    timer_last(store->kick);
}

void store_then(struct store *store, struct sequel sequel)
{
    ARRAY_PUSH(&store->open.sequels, sequel);
    store_hurry(store);
}

void store_between_commits(struct store *store, loop_fn *work, loop_fn *done, void *context)
{
    worker_run(store->writer, work, done, context);
}

struct database *store_database(const struct store *store)
{
    return store->database;
}

int store_amend_copy(const char *path, const char *settings, struct error *error)
{
    AUTO(database) *copy = database_open(path, &schema, error);

    return copy ? database_run(copy, PUT_SETTINGS, (struct parameters){ .text = settings }, NULL,
                               NULL, error)
                : -1;
}

bool store_is_idle(const struct store *store)
{
    return !store->is_committing && store->open.changes.count == 0 &&
           store->open.sequels.count == 0;
}

int store_check_room(const struct store *store, bool is_for_new_jobs, struct error *error)
{
    struct statvfs disk;

    if (store->is_stalled ||
        (is_for_new_jobs && statvfs(store->spool, &disk) == 0 && disk.f_blocks > 0 &&
         disk.f_bavail * disk.f_frsize < RESERVED_BYTES)) {
        return error_set(
            error, "the schedd's disk is %s; its administrator has to make room for %s (SPOOL)",
            store->is_stalled ? "full" : "nearly full", store->spool);
    }
    return 0;
}
