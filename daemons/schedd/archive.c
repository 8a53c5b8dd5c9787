#include "daemons/schedd/archive.h"

#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "lib/base/text.h"
#include "lib/daemon/database.h"

enum {
    SLICE_JOBS = 1000,
    SLICE_BYTES = 512 * 1024
};

/* A job's id is its cluster in the upper half and its proc in the lower. */
static const char *const migrations[] = {
    "CREATE TABLE clusters (id INTEGER PRIMARY KEY, ad TEXT NOT NULL);"
    "CREATE TABLE jobs (number INTEGER PRIMARY KEY, id INTEGER NOT NULL UNIQUE,"
    "                   cluster INTEGER NOT NULL, owner TEXT NOT NULL, ad TEXT NOT NULL);"
    "CREATE INDEX jobs_by_cluster ON jobs (cluster);"
    "CREATE INDEX jobs_by_owner ON jobs (owner)",
    "DROP INDEX jobs_by_owner; CREATE INDEX jobs_by_owner ON jobs (owner COLLATE NOCASE)",
    NULL,
};

/* Each search comes as a pair: backwards, then forwards. */
enum statement {
    ADD_CLUSTER,
    ADD_JOB,
    HAS_JOB,
    READ_CLUSTER,
    SEARCH_ALL,
    SEARCH_JOB = SEARCH_ALL + 2,
    SEARCH_CLUSTER = SEARCH_JOB + 2,
    SEARCH_OWNER = SEARCH_CLUSTER + 2,
};

#define SEARCH(condition, order) ("SELECT number, id, owner, ad FROM jobs WHERE " condition order)
#define BOTH_WAYS(condition)                                                                       \
    SEARCH(condition, "number < ?1 ORDER BY number DESC"),                                         \
        SEARCH(condition, "number > ?1 ORDER BY number")

static const char *const statements[] = {
    [ADD_CLUSTER] = "INSERT OR IGNORE INTO clusters VALUES (?1, ?4)",
    [ADD_JOB] = "INSERT OR IGNORE INTO jobs VALUES (NULL, ?1, ?2, ?3, ?4)",
    [HAS_JOB] = "SELECT 1 FROM jobs WHERE id = ?1",
    [READ_CLUSTER] = "SELECT ad FROM clusters WHERE id = ?1",
    [SEARCH_ALL] = BOTH_WAYS(""),
    [SEARCH_JOB] = BOTH_WAYS("id = ?2 AND "),
    [SEARCH_CLUSTER] = BOTH_WAYS("cluster = ?2 AND "),
    [SEARCH_OWNER] = BOTH_WAYS("owner = ?3 COLLATE NOCASE AND +cluster >= ?2 AND "),
};

static const struct schema schema = { 0x4b6e7448, migrations, statements,
                                      .statement_count = COUNT_OF(statements), .cache_kib = 256 };

struct open_file {
    int64_t number;
    struct database *database;
};

struct archive {
    char *spool;
    int64_t file_limit_bytes;
    int64_t spare_files;
    int64_t oldest; /* both 0 until the spool has been listed */
    int64_t newest;
    struct open_file current;
    struct open_file other;
};

size_t archived_jobs_keep(struct archived_jobs *jobs, const char *text)
{
    const size_t offset = jobs->strings.length;

    buffer_add(&jobs->strings, text, strlen(text) + 1);
    return offset;
}

void archived_jobs_release(struct archived_jobs *jobs)
{
    ARRAY_RELEASE(jobs);
    buffer_release(&jobs->strings);
}

struct archive *archive_new(const char *spool, int64_t file_limit_bytes, int64_t spare_files)
{
    struct archive *archive = NEW(struct archive);

    archive->spool = xstrdup(spool);
    archive->file_limit_bytes = file_limit_bytes;
    archive->spare_files = spare_files;
    return archive;
}

static int list_files(struct archive *archive, struct error *error)
{
    if (archive->newest > 0) {
        return 0;
    }

    DIR *folder = opendir(archive->spool);

    if (folder == NULL) {
        return error_set_errno(error, "cannot list %s", archive->spool);
    }
    archive->oldest = INT64_MAX;
    archive->newest = 1;
    for (const struct dirent *entry; (entry = readdir(folder)) != NULL;) {
        AUTO_STRINGS parts = { 0 };
        int64_t number = 0;

        text_split(entry->d_name, ".", &parts);
        if (parts.count == 3 && text_equal(parts.items[0], "history") &&
            text_to_integer(parts.items[1], 1, INT32_MAX, &number) &&
            text_equal(parts.items[2], "db")) {
            archive->oldest = MIN(archive->oldest, number);
            archive->newest = MAX(archive->newest, number);
        }
    }
    archive->oldest = MIN(archive->oldest, archive->newest);
    (void)closedir(folder);
    return 0;
}

static char *path_of(const struct archive *archive, int64_t number)
{
    return xasprintf("%s/history.%" PRId64 ".db", archive->spool, number);
}

static struct database *open_file(struct archive *archive, int64_t number, struct error *error)
{
    struct open_file *file = number == archive->newest ? &archive->current : &archive->other;

    if (file->database == NULL || file->number != number) {
        AUTO_FREE char *path = path_of(archive, number);

        database_close(file->database);
        *file = (struct open_file){ number, database_open(path, &schema, error) };
    }
    return file->database;
}

static void rotate(struct archive *archive)
{
    database_close(TAKE(archive->current.database));
    database_close(TAKE(archive->other.database));
    archive->newest++;
    for (; archive->oldest < archive->newest - archive->spare_files; archive->oldest++) {
        AUTO_FREE char *path = path_of(archive, archive->oldest);
        AUTO_FREE char *log_path = xasprintf("%s-wal", path);

        (void)unlink(path);
        (void)unlink(log_path);
    }
}

static int64_t key_of(struct job_id id)
{
    return (int64_t)id.cluster << 32 | id.proc;
}

struct addition {
    const struct archived_jobs *jobs;
    struct database *current;
    bool *is_repeat; /* for each job: an older file has it */
};

static int note_found(sqlite3_stmt *row, void *context, struct error *error)
{
    (void)row;
    (void)error;
    *(bool *)context = true;
    return 0;
}

static int find_repeats(struct archive *archive, int64_t file, const struct addition *addition,
                        struct error *error)
{
    struct database *database = open_file(archive, file, error);
    int status = database ? 0 : -1;

    for (size_t i = 0; status == 0 && i < addition->jobs->count; i++) {
        const struct parameters key = { .first = key_of(addition->jobs->items[i].id) };

        status = database_run(database, HAS_JOB, key, note_found, &addition->is_repeat[i], error);
    }
    return status < 0 && addition->jobs->may_be_old && error->number != EBADMSG ? -1 : 0;
}

static int add_jobs(void *context, struct error *error)
{
    const struct addition *addition = context;
    const char *strings = addition->jobs->strings.data;
    int32_t last_cluster = 0;

    ARRAY_FOREACH(job, addition->jobs) {
        const struct parameters cluster = { .first = job->id.cluster,
                                            .text = strings + job->cluster_ad_at };
        const struct parameters row = { key_of(job->id), job->id.cluster, strings + job->owner_at,
                                        strings + job->ad_at };

        if (addition->is_repeat[job - addition->jobs->items]) {
            continue;
        }
        if ((job->id.cluster != last_cluster &&
             database_run(addition->current, ADD_CLUSTER, cluster, NULL, NULL, error) < 0) ||
            database_run(addition->current, ADD_JOB, row, NULL, NULL, error) < 0) {
            return -1;
        }
        last_cluster = job->id.cluster;
    }
    return 0;
}

static int add_to_newest(struct archive *archive, const struct archived_jobs *jobs,
                         struct error *error)
{
    AUTO_FREE bool *is_repeat = xcalloc(jobs->count, sizeof(bool));
    struct addition addition = { .jobs = jobs, .is_repeat = is_repeat };

    if (list_files(archive, error) < 0 || open_file(archive, archive->newest, error) == NULL) {
        return -1;
    }
    if (archive->file_limit_bytes > 0 &&
        database_bytes(archive->current.database) >= archive->file_limit_bytes) {
        rotate(archive);
    }
    for (int64_t file = jobs->may_be_old ? archive->oldest
                                         : MAX(archive->oldest, archive->newest - 1);
         file < archive->newest; file++) {
        if (find_repeats(archive, file, &addition, error) < 0) {
            return -1;
        }
    }
    addition.current = open_file(archive, archive->newest, error);
    return addition.current ? database_transact(addition.current, add_jobs, &addition, error) : -1;
}

int archive_add(struct archive *archive, const struct archived_jobs *jobs, struct error *error)
{
    const int status = add_to_newest(archive, jobs, error);

    /* A damaged file is left as it is, and a new one is begun. */
    if (status < 0 && error->number == EBADMSG) {
        archive->newest++;
        return add_to_newest(archive, jobs, error);
    }
    return status;
}

struct reading {
    struct database *database;
    struct archive_search *search;
    struct archived_jobs *jobs;
    size_t cluster_ad_at;
    bool is_full;
};

static int take_cluster(sqlite3_stmt *row, void *context, struct error *error)
{
    struct reading *reading = context;

    (void)error;
    reading->cluster_ad_at = archived_jobs_keep(reading->jobs, database_text(row, 0));
    return 0;
}

static int take_job(sqlite3_stmt *row, void *context, struct error *error)
{
    struct reading *reading = context;
    struct archived_jobs *jobs = reading->jobs;
    const int64_t key = sqlite3_column_int64(row, 1);
    const struct job_id id = { (int32_t)(key >> 32), (int32_t)(key & INT32_MAX) };

    if ((jobs->count == 0 || jobs->items[jobs->count - 1].id.cluster != id.cluster) &&
        database_run(reading->database, READ_CLUSTER, (struct parameters){ .first = id.cluster },
                     take_cluster, reading, error) < 0) {
        return -1;
    }

    const size_t owner_at = archived_jobs_keep(jobs, database_text(row, 2));
    const size_t ad_at = archived_jobs_keep(jobs, database_text(row, 3));

    ARRAY_PUSH(jobs, (struct archived_job){ id, owner_at, ad_at, reading->cluster_ad_at });
    reading->search->row = sqlite3_column_int64(row, 0);
    reading->is_full = jobs->count >= SLICE_JOBS || jobs->strings.length >= SLICE_BYTES;
    return reading->is_full;
}

static enum statement plan(const struct archive_search *search, struct parameters *parameters)
{
    const bool is_one_job = search->id.proc != WHOLE_CLUSTER;

    *parameters = (struct parameters){
        .first = search->row > 0 || search->is_forwards ? search->row : INT64_MAX,
        .second = is_one_job ? key_of(search->id) : search->id.cluster,
        .name = search->owner,
    };
    if (search->id.cluster > 0) {
        return is_one_job ? SEARCH_JOB : SEARCH_CLUSTER;
    }
    parameters->second = search->lowest_cluster;
    return search->owner ? SEARCH_OWNER : SEARCH_ALL;
}

int archive_read(struct archive *archive, struct archive_search *search, struct archived_jobs *jobs,
                 struct error *error)
{
    struct reading reading = { .search = search, .jobs = jobs };
    struct parameters parameters;

    if (list_files(archive, error) < 0) {
        return -1;
    }
    /* At the start, or because the file has been removed since the last slice. */
    if (search->file < archive->oldest && (search->file == 0 || search->is_forwards)) {
        search->file = search->is_forwards ? archive->oldest : archive->newest;
        search->row = 0;
    }
    search->is_done = search->file < archive->oldest || search->file > archive->newest;
    if (search->is_done) {
        return 0;
    }

    const size_t statement = plan(search, &parameters) + search->is_forwards;

    reading.database = open_file(archive, search->file, error);
    if (reading.database == NULL ||
        database_run(reading.database, statement, parameters, take_job, &reading, error) < 0) {
        return -1;
    }
    if (!reading.is_full) {
        search->file += search->is_forwards ? 1 : -1;
        search->row = 0;
        search->is_done = search->file < archive->oldest || search->file > archive->newest;
    }
    return 0;
}
