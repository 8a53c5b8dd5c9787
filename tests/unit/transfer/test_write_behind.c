#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "lib/base/file.h"
#include "lib/transfer/write_behind.h"
#include "tests/unit/testing.h"

static void pieces_are_written_whole_and_in_order(void **state)
{
    (void)state;
    for (int count = 0; count < 300; count += 1 + count / 4) {
        AUTO_CLOSE int fd = memfd_create("file", MFD_CLOEXEC);
        struct write_behind *writer = write_behind_new(fd);
        AUTO_BUFFER piece = { 0 };
        AUTO_BUFFER expected = { 0 };
        AUTO_BUFFER found = { 0 };
        struct error error;

        for (int i = 0; i < count; i++) {
            buffer_truncate(&piece, 0);
            buffer_printf(&piece, "%*d", i * 37 % 5000, i);
            buffer_add_text(&expected, piece.data);
            assert_int_equal(write_behind_add(writer, &piece), 0);
        }
        assert_int_equal(write_behind_finish(writer), 0);
        assert_int_equal(lseek(fd, 0, SEEK_SET), 0);
        assert_int_equal(file_read_fd(fd, "file", SIZE_MAX, &found, &error), 0);
        assert_string_equal(buffer_text(&found), buffer_text(&expected));
    }
}

static int add_to_full_disk(int count, int *added)
{
    AUTO_CLOSE int fd = open("/dev/full", O_WRONLY | O_CLOEXEC);
    struct write_behind *writer = write_behind_new(fd);

    for (*added = 0; *added < count; ++*added) {
        AUTO_BUFFER piece = { 0 };

        buffer_add_text(&piece, "bytes");
        if (write_behind_add(writer, &piece) < 0) {
            break;
        }
    }
    errno = 0;
    return write_behind_finish(writer);
}

static void a_failure_is_told_soon_and_at_the_end(void **state)
{
    int added = 0;

    (void)state;
    assert_int_equal(add_to_full_disk(1, &added), -1);
    assert_int_equal(errno, ENOSPC);
    assert_int_equal(add_to_full_disk(1000, &added), -1);
    assert_in_range(added, 0, 20);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(pieces_are_written_whole_and_in_order),
        cmocka_unit_test(a_failure_is_told_soon_and_at_the_end),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
