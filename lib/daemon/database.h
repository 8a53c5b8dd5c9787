/* database.h - an SQLite file with a versioned schema and a table of statements.
 *
 * Every commit is synced. One thread at a time may use it. An error's number is ENOSPC for a full
 * disk, EBADMSG for a damaged file, and ENOTSUP for a newer format. */
#pragma once

#include <sqlite3.h>
#include <stdbool.h>
#include <stdint.h>

#include "lib/base/error.h"

struct database;

struct schema {
    int application_id;
    const char *const *migrations; /* the n-th turns format n into n + 1; NULL ends them */
    const char *const *statements;
    size_t statement_count;
    bool is_checked; /* every page is, when the file is opened */
    int cache_kib;   /* 0 for SQLite's usual 2 MB */
};

/* A statement's parameters: ?1 to ?4. */
struct parameters {
    int64_t first;
    int64_t second;
    const char *name;
    const char *text;
};

/* Creates or migrates the file, and makes all that it holds durable. One that is damaged, of
 * another kind or of a newer format is refused, untouched. */
struct database *database_open(const char *path, const struct schema *schema, struct error *error);
void database_close(struct database *database);
DEFINE_AUTO(database, database_close)

/* Returns 0 for the next row, 1 for no more, or -1. */
typedef int database_row_fn(sqlite3_stmt *row, void *context, struct error *error);

/* Runs the statement with that index, and gives its rows to `each` if that is not NULL. */
int database_run(struct database *database, size_t statement, struct parameters parameters,
                 database_row_fn *each, void *context, struct error *error);

typedef int database_work_fn(void *context, struct error *error);

/* Commits all that `work` does, or nothing if it fails. */
int database_transact(struct database *database, database_work_fn *work, void *context,
                      struct error *error);

/* The size of its contents, or -1. */
int64_t database_bytes(struct database *database);

/* A text column, valid until the next row. Never NULL. */
const char *database_text(sqlite3_stmt *row, int column);

/* A copy that is made in steps. Between them the original may be changed, and the copy follows. It
 * is not synced, and belongs to the original's thread. */
struct database_copy;

struct database_copy *database_copy_begin(struct database *original, const char *path,
                                          struct error *error);
/* Returns 0 while there is more to copy, 1 when it is whole, or -1. */
int database_copy_step(struct database_copy *copy, struct error *error);
void database_copy_free(struct database_copy *copy);

/* Reads all of a file, and fails unless it is sound, of that kind, and of no newer format. */
int database_verify(const char *path, int application_id, int newest_format, struct error *error);
