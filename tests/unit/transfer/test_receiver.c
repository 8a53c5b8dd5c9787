/* A receiver, given what an honest sender says, part of that, or what a hostile one might. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/base/file.h"
#include "lib/base/tree.h"
#include "lib/transfer/receiver.h"
#include "tests/unit/testing.h"

/* The working folder holds `in`, where files are to land, and `outside`. */
static int set_up(void **state)
{
    char *top = xstrdup("/tmp/kuntur-receiver-XXXXXX");

    *state = top;
    return mkdtemp(top) == NULL || chdir(top) < 0 || mkdir("in", 0700) < 0 ||
           mkdir("outside", 0700) < 0;
}

static int tear_down(void **state)
{
    AUTO_FREE char *top = *state;
    struct error error;

    return tree_remove(AT_FDCWD, top, &error);
}

static int count_entries(const char *path)
{
    AUTO_FREE struct dirent **entries = NULL;
    const int count = scandir(path, &entries, NULL, NULL);

    for (int i = 0; i < count; i++) {
        free(entries[i]);
    }
    return count - 2;
}

static int add_to_buffer(void *context, const void *bytes, size_t length, struct error *error)
{
    (void)error;
    buffer_add(context, bytes, length);
    return 0;
}

/* Adds what a sender says of a file, or with no contents of a folder. NULL for a name ends it. */
static void say(struct buffer *script, const char *name, const char *contents)
{
    AUTO_STREAM stream = { .conduit = { .context = script, .write = add_to_buffer } };
    const size_t size = contents ? strlen(contents) : 0;
    const enum record_type type = contents ? RECORD_FILE : RECORD_FOLDER;
    struct error error;

    (void)stream_put(&stream,
                     name ? &(struct record){ type, 04750, (int64_t)size, name, strlen(name) }
                          : &(struct record){ .type = RECORD_END },
                     &error);
    if (size > 0) {
        (void)stream_put(&stream, &(struct record){ RECORD_DATA, 0, 0, contents, size }, &error);
    }
    (void)stream_flush(&stream, &error);
}

static bool is_first_attempt;

static int receive(const char *top, const char *bytes, size_t length, int64_t limit_bytes,
                   struct error *error)
{
    AUTO_FREE char *folder = path_join(top, "in");
    int ends[2];

    assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends), 0);

    AUTO_CLOSE int ours = ends[0];
    AUTO_CLOSE int theirs = ends[1];
    AUTO_STREAM stream = { .conduit = conduit_of_socket(&ours), .side = "here" };
    const struct reception reception = { .context = folder,
                                         .drafts_name = ".drafts",
                                         .is_first_attempt = is_first_attempt,
                                         .limit_bytes = limit_bytes };

    assert_int_equal(file_write_all(theirs, bytes, length), 0);
    assert_int_equal(shutdown(theirs, SHUT_WR), 0);
    return transfer_receive(&stream, &reception, error);
}

static void assert_holds(const char *path, const char *contents)
{
    AUTO_BUFFER found = { 0 };
    struct error error;

    assert_int_equal(file_read(path, 100, &found, &error), 0);
    assert_string_equal(buffer_text(&found), contents);
}

static void a_transfer_that_is_cut_anywhere_changes_nothing(void **state)
{
    AUTO_BUFFER script = { 0 };
    struct error error;
    struct stat status;

    assert_int_equal(file_replace("in/old", "before", 6, 0600, &error), 0);
    say(&script, "old", "after");
    say(&script, "folder", NULL);
    say(&script, "folder/empty", "");
    say(&script, "implied/deep/file", "deep");
    say(&script, NULL, NULL);
    for (size_t turn = 0; turn < 2 * script.length; turn++) {
        is_first_attempt = turn % 2 == 0;
        assert_int_equal(receive(*state, script.data, turn / 2, INT64_MAX, &error), -1);
        assert_true(transfer_failure_may_pass(&error));
        assert_int_equal(count_entries("in"), 1);
        assert_holds("in/old", "before");
    }
    assert_int_equal(receive(*state, script.data, script.length, INT64_MAX, &error), 0);
    assert_int_equal(count_entries("in"), 3);
    assert_holds("in/old", "after");
    assert_holds("in/folder/empty", "");
    assert_holds("in/implied/deep/file", "deep");
    assert_int_equal(stat("in/old", &status), 0);
    assert_int_equal(status.st_mode & ALLPERMS, 0750);
}

static void leave_drafts(struct landing *landing, const char *top, int count)
{
    struct error error;

    for (int i = 0; i < count; i++) {
        AUTO_PLACE place = { path_join(top, "in"), xasprintf("file%d", i) };
        AUTO_CLOSE int fd = landing_add_file(landing, &place, 0600, &error);

        assert_int_equal(file_write_all(fd, "stale", 5), 0);
    }
}

static void an_attempt_clears_what_a_stalled_first_has_left(void **state)
{
    for (int count = 1; count <= 6; count++) {
        AUTO(landing) *first = landing_new(".drafts", true);
        AUTO_BUFFER script = { 0 };
        struct error error;

        leave_drafts(first, *state, count);
        assert_int_equal(access("in/.drafts", F_OK) == 0, count > 4);
        say(&script, "file0", "fresh");
        say(&script, NULL, NULL);
        assert_int_equal(receive(*state, script.data, script.length, INT64_MAX, &error), 0);
        assert_int_equal(count_entries("in"), 1);
        assert_int_equal(landing_commit(first, &error), -1);
        assert_holds("in/file0", "fresh");
    }
}

static void no_name_leaves_the_folder(void **state)
{
    AUTO_FREE char *absolute = path_join(*state, "outside/file");
    const char *const names[] = {
        "../outside/file", "a/../../outside/file", absolute, "", ".", "..", "a//b", "a/", "./a",
        "link/file",       "link/deep/file"
    };
    struct error error;

    assert_int_equal(symlink("../outside", "in/link"), 0);
    for (size_t i = 0; i < 2 * COUNT_OF(names); i++) {
        AUTO_BUFFER script = { 0 };

        say(&script, names[i / 2], i % 2 == 0 ? "text" : NULL);
        say(&script, NULL, NULL);
        assert_int_equal(receive(*state, script.data, script.length, INT64_MAX, &error), -1);
        assert_false(transfer_failure_may_pass(&error));
        assert_int_equal(count_entries("outside"), 0);
        assert_int_equal(count_entries("in"), 1);
    }
}

static void a_link_under_a_files_name_is_replaced_and_not_followed(void **state)
{
    AUTO_BUFFER script = { 0 };
    struct error error;

    assert_int_equal(symlink("../outside/file", "in/link"), 0);
    say(&script, "link", "text");
    say(&script, NULL, NULL);
    assert_int_equal(receive(*state, script.data, script.length, INT64_MAX, &error), 0);
    assert_holds("in/link", "text");
    assert_int_equal(count_entries("outside"), 0);
}

static void the_limit_counts_all_files(void **state)
{
    AUTO_BUFFER script = { 0 };
    struct error error;

    say(&script, "a", "12345");
    say(&script, "b", "12345");
    say(&script, NULL, NULL);
    assert_int_equal(receive(*state, script.data, script.length, 9, &error), -1);
    assert_int_equal(error.number, EMSGSIZE);
    assert_int_equal(count_entries("in"), 0);
    assert_int_equal(receive(*state, script.data, script.length, 10, &error), 0);
}

int main(void)
{
#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)
    const struct CMUnitTest tests[] = {
        TEST(a_transfer_that_is_cut_anywhere_changes_nothing),
        TEST(an_attempt_clears_what_a_stalled_first_has_left),
        TEST(no_name_leaves_the_folder),
        TEST(a_link_under_a_files_name_is_replaced_and_not_followed),
        TEST(the_limit_counts_all_files),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
