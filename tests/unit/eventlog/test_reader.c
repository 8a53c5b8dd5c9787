/* Finding events in a log that is unfinished, damaged, emptied or replaced. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "lib/base/file.h"
#include "lib/eventlog/reader.h"

#define HEADING(cluster) "009 (" #cluster ".000.000) 2026-01-31 12:00:00 Job was aborted.\n"
#define EVENT(cluster) HEADING(cluster) "\tvia condor_rm\n...\n"

#define JSON_EVENT                                                                                 \
    "{\n\"Cluster\": 2, \"EventTypeNumber\": 0, \"EventTime\": \"2026-01-31T12:00:00\"\n}\n"

/* What was read: each event's cluster, and the first words of each complaint. */
static void note(enum event_outcome outcome, const struct event *event, const struct error *error,
                 struct buffer *story)
{
    if (outcome == EVENT_FOUND) {
        buffer_printf(story, "%d ", event->id.cluster);
    } else {
        buffer_printf(story, "[%.22s] ", error->message);
    }
}

static void assert_split(const char *log, size_t piece_size, const char *wanted)
{
    struct event_splitter splitter = { 0 };
    AUTO_BUFFER story = { 0 };
    struct event event;
    struct error error;
    enum event_outcome outcome = EVENT_NOT_YET;

    for (size_t at = 0, length = strlen(log); at < length; at += piece_size) {
        event_splitter_add(&splitter, log + at, MIN(piece_size, length - at));
        assert_true(splitter.bytes.length <= EVENT_LARGEST_SIZE + piece_size);
        while ((outcome = event_splitter_next(&splitter, &event, &error)) != EVENT_NOT_YET) {
            note(outcome, &event, &error, &story);
        }
    }
    event_splitter_release(&splitter);
    assert_string_equal(buffer_text(&story), wanted);
}

static void the_size_of_the_pieces_changes_nothing(void **state)
{
    static const char *const cases[][2] = {
        { EVENT(1) EVENT(2), "1 2 " },
        { EVENT(1) HEADING(2) "...", "1 " },
        { "\xef\xbb\xbf" EVENT(1) "\r\n \n" HEADING(2) "...\r\n", "1 2 " },
        { HEADING(1) "\t...\n... and on\n\t" HEADING(2) "...\n", "1 " },
        { EVENT(1) HEADING(2) EVENT(3), "1 [line 4: this event was] 3 " },
        { "a\nb\n...\n" EVENT(1) "c\n", "[line 1: this is not an] 1 [line 7: this is not an] " },
        { "<c>\n</c>\n" EVENT(1), "[line 1: this is not an] 1 " },
        { EVENT(1) JSON_EVENT "{\n" JSON_EVENT "<c>\n" EVENT(3),
          "1 2 [line 7: this event was] 2 [line 11: this event wa] 3 " },
    };

    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        for (size_t size = 1; size <= strlen(cases[i][0]); size++) {
            assert_split(cases[i][0], size, cases[i][1]);
        }
    }
}

static void an_oversized_event_is_skipped_in_bounded_memory(void **state)
{
    AUTO_FREE char *long_line =
        xasprintf(HEADING(1) "%*s" EVENT(2) EVENT(3) "x\n", 3 * EVENT_LARGEST_SIZE, "");
    AUTO_BUFFER many_lines = { 0 };

    (void)state;
    assert_split(long_line, 4096, "[line 1: this is longer] 3 [line 8: this is not an] ");
    buffer_add_text(&many_lines, HEADING(1));
    while (many_lines.length < (size_t)3 * EVENT_LARGEST_SIZE) {
        buffer_add_text(&many_lines, "\tand more\n");
    }
    buffer_add_text(&many_lines, "...\n" EVENT(2));
    assert_split(many_lines.data, 4096, "[line 1: this is longer] 2 ");
}

static void put(const char *path, int flags, const char *text)
{
    AUTO_CLOSE int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC | flags, 0600);

    assert_int_equal(file_write_all(fd, text, strlen(text)), 0);
}

static void assert_reads(struct event_reader *reader, const char *wanted)
{
    AUTO_BUFFER story = { 0 };
    struct event event;
    struct error error;
    enum event_outcome outcome = EVENT_NOT_YET;

    while ((outcome = event_reader_next(reader, &event, &error)) != EVENT_NOT_YET) {
        assert_int_not_equal(outcome, EVENT_FAILED);
        note(outcome, &event, &error, &story);
    }
    assert_string_equal(buffer_text(&story), wanted);
}

/* Each of these tests starts with a reader that has read the one event of "log". */
static int open_log(void **state)
{
    struct error error;

    put("log", O_TRUNC, EVENT(1));
    *state = event_reader_open("log", &error);
    assert_reads(*state, "1 ");
    return 0;
}

static int close_log(void **state)
{
    event_reader_free(*state);
    (void)unlink("old");
    return unlink("log");
}

static void an_event_is_read_once_it_is_whole(void **state)
{
    put("log", O_APPEND, HEADING(2) "..");
    assert_reads(*state, "");
    put("log", O_APPEND, ".\n");
    assert_reads(*state, "2 ");
}

static void a_rotated_log_is_finished_before_the_next(void **state)
{
    assert_int_equal(rename("log", "old"), 0);
    put("old", O_APPEND, EVENT(2));
    assert_reads(*state, "2 ");
    put("old", O_APPEND, EVENT(3) HEADING(9));
    put("log", O_APPEND, EVENT(4));
    assert_reads(*state, "3 4 ");
}

static void an_emptied_log_is_read_from_its_start(void **state)
{
    put("log", O_TRUNC, "");
    assert_reads(*state, "[log was emptied or rew] ");
    put("log", O_APPEND, EVENT(2));
    assert_reads(*state, "2 ");
    put("log", O_TRUNC, EVENT(3) EVENT(4));
    assert_reads(*state, "[log was emptied or rew] 3 4 ");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_size_of_the_pieces_changes_nothing),
        cmocka_unit_test(an_oversized_event_is_skipped_in_bounded_memory),
        cmocka_unit_test_setup_teardown(an_event_is_read_once_it_is_whole, open_log, close_log),
        cmocka_unit_test_setup_teardown(a_rotated_log_is_finished_before_the_next, open_log,
                                        close_log),
        cmocka_unit_test_setup_teardown(an_emptied_log_is_read_from_its_start, open_log, close_log),
    };
    char folder[] = "/tmp/kuntur-reader-XXXXXX";

    ASSERT(mkdtemp(folder) != NULL && chdir(folder) == 0);

    const int failures = cmocka_run_group_tests(tests, NULL, NULL);

    return rmdir(folder) == 0 ? failures : EXIT_FAILURE;
}
