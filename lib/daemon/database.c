#include "lib/daemon/database.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "lib/base/file.h"
#include "lib/base/format.h"

enum {
    COPY_STEP_PAGES = 256, /* about a millisecond's work */
    REWRITE_BYTES = 64 * 1024,
};

static const struct schema no_schema = { 0 };

struct database {
    sqlite3 *handle;
    char *path;
    const struct schema *schema;
    sqlite3_stmt **prepared;
};

/* SQLite would else take a lock for each allocation, to keep a count that nobody reads. */
static __attribute__((constructor)) void configure_sqlite(void)
{
    (void)sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
}

static int fail(const struct database *database, struct error *error)
{
    const int code = sqlite3_errcode(database->handle);
    const int cause = sqlite3_system_errno(database->handle);
    const bool has_cause = cause != 0 && (code == SQLITE_IOERR || code == SQLITE_CANTOPEN);

    const int number = code == SQLITE_FULL                               ? ENOSPC
                       : code == SQLITE_CORRUPT || code == SQLITE_NOTADB ? EBADMSG
                                                                         : 0;

    error_format(error, number, "%s: %s%s%s", database->path, sqlite3_errmsg(database->handle),
                 has_cause ? ": " : "", has_cause ? strerror(cause) : "");
    return -1;
}

static int execute(const struct database *database, const char *sql, struct error *error)
{
    return sqlite3_exec(database->handle, sql, NULL, NULL, NULL) == SQLITE_OK
               ? 0
               : fail(database, error);
}

static int64_t ask_number(const struct database *database, const char *sql)
{
    sqlite3_stmt *statement = NULL;
    int64_t number = -1;

    if (sqlite3_prepare_v2(database->handle, sql, -1, &statement, NULL) == SQLITE_OK &&
        sqlite3_step(statement) == SQLITE_ROW) {
        number = sqlite3_column_int64(statement, 0);
    }
    sqlite3_finalize(statement);
    return number;
}

static int count_formats(const struct schema *schema)
{
    int count = 0;

    while (schema->migrations[count] != NULL) {
        count++;
    }
    return count;
}

/* Returns the file's format, which is 0 for a new one. It writes nothing. */
static int inspect(const struct database *database, struct error *error)
{
    const struct schema *schema = database->schema;
    const int64_t tables = ask_number(database, "SELECT count(*) FROM sqlite_master");

    if (tables < 0) {
        return fail(database, error);
    }

    const int64_t format = ask_number(database, "PRAGMA user_version");

    if ((tables > 0 || format != 0) &&
        (format < 1 || ask_number(database, "PRAGMA application_id") != schema->application_id)) {
        return error_set(error, "%s is not the file that Kuntur keeps there", database->path);
    }
    if (format_check(database->path, format, count_formats(schema), error) < 0) {
        return -1;
    }
    if (schema->is_checked &&
        ask_number(database, "SELECT quick_check = 'ok' FROM pragma_quick_check") != 1) {
        error_format(error, EBADMSG, "%s is damaged; restore it from a backup", database->path);
        return -1;
    }
    return (int)format;
}

static char *log_path_of(const struct database *database)
{
    return xasprintf("%s-wal", database->path);
}

/* The last process may have died before it synced its last commit, or because that sync failed. The
 * commit can be read all the same, and would be acted on. After a failure Linux even takes its
 * pages for stored, and a power cut would then end the log there, with all that had been added
 * since. */
static int rewrite_log(const struct database *database, struct error *error)
{
    AUTO_FREE char *path = log_path_of(database);
    AUTO_CLOSE int fd = open(path, O_RDWR | O_CLOEXEC);
    char block[REWRITE_BYTES];
    off_t offset = 0;
    ssize_t count = fd < 0 ? -1 : 0;

    if (fd < 0 && errno == ENOENT) {
        return 0;
    }
    while (count >= 0 && (count = pread(fd, block, sizeof(block), offset)) > 0) {
        offset += count;
        count = file_write_all(fd, block, count);
    }
    return count < 0 || (offset > 0 && fdatasync(fd) < 0)
               ? error_set_errno(error, "cannot write %s", path)
               : 0;
}

static int migrate(const struct database *database, int format, struct error *error)
{
    const struct schema *schema = database->schema;
    AUTO_FREE char *cache = xasprintf("PRAGMA cache_size = -%d", schema->cache_kib);

    if (execute(database, "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL", error) < 0 ||
        (schema->cache_kib > 0 && execute(database, cache, error) < 0)) {
        return -1;
    }
    for (; schema->migrations[format] != NULL; format++) {
        AUTO_FREE char *sql =
            xasprintf("BEGIN; %s; PRAGMA application_id = %d; PRAGMA user_version = %d; COMMIT",
                      schema->migrations[format], schema->application_id, format + 1);

        if (execute(database, sql, error) < 0) {
            return -1;
        }
    }
    return 0;
}

/* Closing a file moves its write-ahead log into it, unless that is kept. */
static void keep_log(const struct database *database, bool is_kept)
{
    sqlite3_db_config(database->handle, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, is_kept, NULL);
}

static struct database *open_file(const char *path, const struct schema *schema,
                                  struct error *error)
{
    const int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX;
    AUTO(database) *database = NEW(struct database);

    database->path = xstrdup(path);
    database->schema = schema;
    database->prepared = xcalloc(schema->statement_count, sizeof(sqlite3_stmt *));
    if (sqlite3_open_v2(path, &database->handle, flags, NULL) != SQLITE_OK) {
        fail(database, error);
        return NULL;
    }
    /* Holding the lock for good saves several system calls a commit. */
    return execute(database, "PRAGMA locking_mode = EXCLUSIVE", error) < 0 ? NULL : TAKE(database);
}

struct database *database_open(const char *path, const struct schema *schema, struct error *error)
{
    AUTO(database) *database = open_file(path, schema, error);

    if (database == NULL) {
        return NULL;
    }

    AUTO_FREE char *log_path = log_path_of(database);

    keep_log(database, access(log_path, F_OK) == 0);

    const int format = inspect(database, error);

    /* SQLite syncs the folder too, but passes over a failure of that. */
    if (format < 0 || rewrite_log(database, error) < 0 || migrate(database, format, error) < 0 ||
        file_sync_name(path, error) < 0) {
        return NULL;
    }
    keep_log(database, false);
    return TAKE(database);
}

void database_close(struct database *database)
{
    if (database == NULL) {
        return;
    }
    for (size_t i = 0; i < database->schema->statement_count; i++) {
        sqlite3_finalize(database->prepared[i]);
    }
    sqlite3_close(database->handle);
    free(database->prepared);
    free(database->path);
    free(database);
}

static void bind_parameters(sqlite3_stmt *statement, struct parameters parameters)
{
    const int count = sqlite3_bind_parameter_count(statement);
    const int64_t numbers[] = { parameters.first, parameters.second };
    const char *const texts[] = { parameters.name, parameters.text };

    for (int i = 0; i < 2; i++) {
        if (1 + i <= count) {
            sqlite3_bind_int64(statement, 1 + i, numbers[i]);
        }
        if (3 + i <= count) {
            sqlite3_bind_text(statement, 3 + i, texts[i], -1, SQLITE_STATIC);
        }
    }
}

int database_run(struct database *database, size_t statement, struct parameters parameters,
                 database_row_fn *each, void *context, struct error *error)
{
    sqlite3_stmt **prepared = &database->prepared[statement];
    int status = 0;
    int step = SQLITE_ROW;

    if (*prepared == NULL &&
        sqlite3_prepare_v3(database->handle, database->schema->statements[statement], -1,
                           SQLITE_PREPARE_PERSISTENT, prepared, NULL) != SQLITE_OK) {
        return fail(database, error);
    }
    bind_parameters(*prepared, parameters);
    while (status == 0 && (step = sqlite3_step(*prepared)) == SQLITE_ROW) {
        status = each ? each(*prepared, context, error) : 0;
    }
    if (status < 0) {
        error_prefix(error, "%s", database->path);
    } else if (status == 0 && step != SQLITE_DONE) {
        status = fail(database, error);
    }
    sqlite3_reset(*prepared);
    return status < 0 ? -1 : 0;
}

int database_transact(struct database *database, database_work_fn *work, void *context,
                      struct error *error)
{
    struct error ignored;

    if (execute(database, "BEGIN", error) < 0) {
        return -1;
    }
    if (work(context, error) < 0 || execute(database, "COMMIT", error) < 0) {
        (void)execute(database, "ROLLBACK", &ignored);
        return -1;
    }
    return 0;
}

int64_t database_bytes(struct database *database)
{
    return ask_number(database,
                      "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size");
}

const char *database_text(sqlite3_stmt *row, int column)
{
    const unsigned char *text = sqlite3_column_text(row, column);

    return text ? (const char *)text : "";
}

struct database_copy {
    struct database *file;
    sqlite3_backup *backup;
};

struct database_copy *database_copy_begin(struct database *original, const char *path,
                                          struct error *error)
{
    AUTO(database) *file = open_file(path, &no_schema, error);

    if (file == NULL ||
        execute(file, "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF", error) < 0) {
        return NULL;
    }

    sqlite3_backup *backup = sqlite3_backup_init(file->handle, "main", original->handle, "main");

    if (backup == NULL) {
        fail(file, error);
        return NULL;
    }

    struct database_copy *copy = NEW(struct database_copy);

    *copy = (struct database_copy){ TAKE(file), backup };
    return copy;
}

int database_copy_step(struct database_copy *copy, struct error *error)
{
    const int code = sqlite3_backup_step(copy->backup, COPY_STEP_PAGES);

    if (code != SQLITE_OK && code != SQLITE_DONE) {
        return error_set(error, "%s: %s", copy->file->path, sqlite3_errstr(code));
    }
    return code == SQLITE_DONE;
}

void database_copy_free(struct database_copy *copy)
{
    if (copy != NULL) {
        sqlite3_backup_finish(copy->backup);
        database_close(copy->file);
        free(copy);
    }
}

int database_verify(const char *path, int application_id, int newest_format, struct error *error)
{
    AUTO(database) *file = open_file(path, &no_schema, error);

    if (file == NULL) {
        return -1;
    }
    if (ask_number(file, "SELECT integrity_check = 'ok' FROM pragma_integrity_check") != 1) {
        return error_set(error, "it is damaged, cut short or no database");
    }
    return ask_number(file, "PRAGMA application_id") == application_id
               ? format_check("it", ask_number(file, "PRAGMA user_version"), newest_format, error)
               : error_set(error, "it is a file of another kind");
}
