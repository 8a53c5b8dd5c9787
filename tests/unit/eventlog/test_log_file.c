/* A write that is repeated after a crash leaves each event in the log once. */
#include "tests/unit/testing.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "lib/base/file.h"
#include "lib/eventlog/log_file.h"

#define HELD "012 (1.0.0) held\n\twhy\n...\n"
#define RELEASED "{\n  \"EventTypeNumber\": 13\n}\n<c>\n    </c></a>\n</c>\n"
#define FOREIGN "000 (9.0.0) another schedd's\n...\n"

static void check(const char *before, int64_t compare_from, const char *events, const char *after)
{
    AUTO_CLOSE int fd = memfd_create("log", MFD_CLOEXEC);
    AUTO_FREE char *path = xasprintf("/proc/self/fd/%d", fd);
    AUTO_BUFFER text = { 0 };
    AUTO_BUFFER found = { 0 };
    struct error error;
    int64_t end = 0;

    buffer_add_text(&text, events);
    assert_int_equal(file_write_all(fd, before, strlen(before)), 0);
    assert_int_equal(log_file_append(path, &text, compare_from, &end, &error), 0);
    assert_int_equal(file_read(path, SIZE_MAX / 2, &found, &error), 0);
    assert_string_equal(buffer_text(&found), after);
    assert_int_equal(end, strlen(after));
}

static void write_is_completed_wherever_it_was_cut(void **state)
{
    static const char whole[] = HELD FOREIGN HELD RELEASED HELD;
    const size_t start = strlen(HELD FOREIGN);

    (void)state;
    for (size_t cut = start; cut <= strlen(whole); cut++) {
        AUTO_FREE char *before = xstrndup(whole, cut);

        check(before, strlen(HELD), whole + start, whole);
    }
}

static void others_events_and_a_replaced_log_are_allowed_for(void **state)
{
    (void)state;
    check(HELD FOREIGN, 0, HELD RELEASED, HELD FOREIGN RELEASED);
    check(HELD, 5000, HELD RELEASED, HELD RELEASED);
    check(HELD, -1, HELD, HELD HELD);
}

static void long_log_is_searched_in_pieces(void **state)
{
    AUTO_BUFFER before = { 0 };

    (void)state;
    buffer_printf(&before, "%3000000s\n...\n", "no event at all");
    while (before.length < 3200000) {
        buffer_add_text(&before, FOREIGN);
    }
    buffer_add_text(&before, HELD);

    AUTO_FREE char *after = xasprintf("%s" RELEASED, before.data);

    check(before.data, 0, HELD RELEASED, after);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(write_is_completed_wherever_it_was_cut),
        cmocka_unit_test(others_events_and_a_replaced_log_are_allowed_for),
        cmocka_unit_test(long_log_is_searched_in_pieces),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
