/* Migrating a database and replacing a file, on a disk that fails; and what is refused. */
#include <string.h>
#include <unistd.h>

#include "lib/base/file.h"
#include "lib/base/text.h"
#include "lib/daemon/database.h"
#include "tests/faults/trial.h"
#include "tests/unit/testing.h"

#define FIRST_FORMAT "CREATE TABLE things (name TEXT); INSERT INTO things VALUES ('a'), ('b')"

static const char *const old_migrations[] = { FIRST_FORMAT, NULL };
static const char *const new_migrations[] = {
    FIRST_FORMAT,
    "ALTER TABLE things ADD COLUMN size DEFAULT 1; UPDATE things SET name = name || '2'",
    "CREATE INDEX things_by_name ON things (name); UPDATE things SET size = size * 3",
    NULL,
};
static const char *const statements[] = { "SELECT group_concat(name || '=' || size) FROM things" };

static const struct schema old_schema = { 7, old_migrations, .is_checked = true };
static const struct schema new_schema = { 7, new_migrations, statements, 1, .is_checked = true };

/* The work's process leaves it open, as a daemon does. */
static struct database *open_with(const struct trial *trial, const struct schema *schema,
                                  struct error *error)
{
    AUTO_FREE char *path = path_join(trial->folder, "file.db");

    return database_open(path, schema, error);
}

static int run_old_release(struct trial *trial)
{
    struct error error;

    return open_with(trial, &old_schema, &error) ? WORK_DONE : WORK_REFUSED;
}

static int check_things(sqlite3_stmt *row, void *context, struct error *error)
{
    (void)context;
    return text_equal(database_text(row, 0), "a2=3,b2=3") ? 0 : error_set(error, "wrong");
}

static int run_new_release(struct trial *trial)
{
    struct error error;
    struct database *database = open_with(trial, &new_schema, &error);

    if (database == NULL) {
        return WORK_REFUSED;
    }
    return database_run(database, 0, (struct parameters){ 0 }, check_things, NULL, &error) < 0
               ? WORK_WRONG
               : WORK_DONE;
}

static void play_migration(struct trial *trial)
{
    struct error error;

    database_close(open_with(trial, &old_schema, &error));
    trial_settle(trial);
    TRIAL_EXPECT(trial, trial_run(trial, run_new_release) != WORK_WRONG);
    TRIAL_EXPECT(trial, trial_run(trial, run_new_release) == WORK_DONE);
    trial_cut_power(trial);
    TRIAL_EXPECT(trial, trial_run(trial, run_old_release) == WORK_REFUSED);
}

static void each_migration_is_made_once_whatever_interrupts_it(void **state)
{
    (void)state;
    trial_sweep(play_migration, trial_stride(7));
}

static void assert_refused_untouched(const struct trial *trial, const struct schema *schema,
                                     const char *cause)
{
    AUTO_BUFFER file = trial_read(trial, "file.db");
    AUTO_BUFFER log = trial_read(trial, "file.db-wal");
    AUTO_STRINGS before = { 0 };
    AUTO_STRINGS after = { 0 };
    struct error error;

    assert_int_equal(file_list_folder(trial->folder, &before, &error), 0);
    assert_null(open_with(trial, schema, &error));
    assert_non_null(strstr(error.message, cause));
    assert_true(trial_file_is(trial, "file.db", &file));
    assert_true(trial_file_is(trial, "file.db-wal", &log));
    assert_int_equal(file_list_folder(trial->folder, &after, &error), 0);
    assert_int_equal(after.count, before.count);
}

static void a_newer_format_is_refused_untouched_even_if_only_its_log_has_it(void **state)
{
    AUTO(trial) *trial = trial_new(MISHAP_NONE, 0);
    struct error error;

    (void)state;
    database_close(open_with(trial, &old_schema, &error));
    assert_int_equal(trial_run(trial, run_new_release), WORK_DONE);
    assert_refused_untouched(trial, &old_schema, "has format 3, and this release reads up to 1");
    database_close(open_with(trial, &new_schema, &error));
    assert_refused_untouched(trial, &old_schema, "has format 3, and this release reads up to 1");
}

static void another_programs_database_is_refused_untouched(void **state)
{
    static const char *const makings[] = {
        "CREATE TABLE theirs (a)",
        "PRAGMA user_version = 1; PRAGMA application_id = 8",
        "PRAGMA user_version = -1; PRAGMA application_id = 7",
    };

    (void)state;
    for (size_t i = 0; i < COUNT_OF(makings); i++) {
        AUTO(trial) *trial = trial_new(MISHAP_NONE, 0);
        AUTO_FREE char *path = path_join(trial->folder, "file.db");
        sqlite3 *handle = NULL;

        assert_int_equal(sqlite3_open(path, &handle), SQLITE_OK);
        assert_int_equal(sqlite3_exec(handle, makings[i], NULL, NULL, NULL), SQLITE_OK);
        sqlite3_close(handle);
        assert_refused_untouched(trial, &old_schema, "is not the file that Kuntur keeps there");
    }
}

/* Stores "1" and then "22" in folders that it has to make. Its note is the last length stored. */
static int replace_twice(struct trial *trial)
{
    AUTO_FREE char *folder = path_join(trial->folder, "new/newer");
    AUTO_FREE char *path = path_join(folder, "state");
    struct error error;

    for (int length = 1; length <= 2; length++) {
        if (file_make_lasting_folders(folder, 0700, &error) < 0 ||
            file_replace(path, length == 1 ? "1" : "22", length, 0600, &error) < 0) {
            return WORK_REFUSED;
        }
        trial->notes[0] = length;
    }
    return WORK_DONE;
}

static void play_replacement(struct trial *trial)
{
    AUTO_FREE char *path = path_join(trial->folder, "new/newer/state");
    const int status = trial_run(trial, replace_twice);

    TRIAL_EXPECT(trial, (status == WORK_DONE) == !trial->has_struck);
    for (int cuts = 0; cuts < 2; cuts++) {
        AUTO_BUFFER found = trial_read(trial, "new/newer/state");
        const char *text = buffer_text(&found);

        TRIAL_EXPECT(trial, (int)found.length >= trial->notes[0]);
        TRIAL_EXPECT(trial,
                     access(path, F_OK) < 0 || text_equal(text, "1") || text_equal(text, "22"));
        trial_cut_power(trial);
    }
}

static void a_replaced_file_is_the_old_or_the_new_and_never_empty(void **state)
{
    (void)state;
    trial_sweep(play_replacement, 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_migration_is_made_once_whatever_interrupts_it),
        cmocka_unit_test(a_newer_format_is_refused_untouched_even_if_only_its_log_has_it),
        cmocka_unit_test(another_programs_database_is_refused_untouched),
        cmocka_unit_test(a_replaced_file_is_the_old_or_the_new_and_never_empty),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
