/* Chirp's file commands: nothing outside the fence is touched, and bytes go where they are told. */
#include "tests/unit/testing.h"

#include <fcntl.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "daemons/shadow/chirp_files.h"
#include "lib/base/file.h"
#include "lib/base/tree.h"
#include "lib/job/chirp.h"

struct scene {
    char top[32]; /* holds `secret`, and the job's folder `job` */
    int top_fd;
    struct chirp_files *files;
};

static int set_up(void **state)
{
    struct scene *scene = NEW(struct scene);

    *scene = (struct scene){ .top = "/tmp/kuntur-chirp-XXXXXX" };
    assert_non_null(mkdtemp(scene->top));
    scene->top_fd = open(scene->top, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

    AUTO_FREE char *folder = path_join(scene->top, "job");
    AUTO_CLOSE int fd = openat(scene->top_fd, "secret", O_WRONLY | O_CREAT | O_CLOEXEC, 0600);

    assert_int_equal(file_write_all(fd, "kept", 4), 0);
    assert_int_equal(mkdir(folder, 0700), 0);
    assert_int_equal(mkdirat(scene->top_fd, "job2", 0700), 0);
    assert_int_equal(symlinkat("../secret", scene->top_fd, "job/to_secret"), 0);
    assert_int_equal(symlinkat("../new", scene->top_fd, "job/dangling"), 0);
    assert_int_equal(symlinkat(scene->top, scene->top_fd, "job/up"), 0);
    assert_int_equal(mkfifoat(scene->top_fd, "job/fifo", 0600), 0);
    scene->files = chirp_files_new(fence_make(folder, NULL), "ana");
    *state = scene;
    return 0;
}

static int tear_down(void **state)
{
    AUTO_FREE struct scene *scene = *state;
    struct error error;

    chirp_files_free(scene->files);
    close_at(&scene->top_fd);
    return tree_remove(AT_FDCWD, scene->top, &error);
}

/* Runs a request to its end, giving it the payload in pieces of `piece` bytes. */
static void converse(const struct scene *scene, const char *line, const char *payload, size_t piece,
                     struct buffer *answer)
{
    struct chirp_step step = { .input = { .data = (char *)line, .length = strlen(line) } };

    do {
        chirp_files_step(scene->files, &step);
        assert_false(step.is_broken);
        step.input = (struct buffer){ .data = (char *)payload,
                                      .length = MIN(piece, (size_t)step.wanted_bytes) };
        payload += step.input.length;
    } while (step.has_more || step.wanted_bytes > 0);
    buffer_release(answer);
    *answer = step.output;
}

static void check(const struct scene *scene, const char *line, const char *payload,
                  const char *expected)
{
    AUTO_BUFFER answer = { 0 };

    converse(scene, line, payload, 3, &answer);
    if (strncmp(buffer_text(&answer), expected, strlen(expected)) != 0) {
        fail_msg("%s gave %s", line, buffer_text(&answer));
    }
}

static void no_command_leaves_the_fence(void **state)
{
    static const char *const commands[][2] = {
        { "getfile", "" },
        { "putfile", "420 0" },
        { "open", "wct 420" },
        { "stat", "" },
        { "chmod", "511" },
        { "chown", "-1 -1" },
        { "truncate", "0" },
        { "utime", "1 1" },
        { "access", "0" },
        { "statfs", "" },
        { "getdir", "" },
        { "getlongdir", "" },
        /* From here on, they act on the name itself. */
        { "lstat", "" },
        { "lchown", "-1 -1" },
        { "unlink", "" },
        { "rmall", "" },
        { "rmdir", "" },
        { "mkdir", "448" },
        { "readlink", "99" },
        { "rename", "in" },
        { "link", "in" },
        { "rename fifo", "" },
        { "link fifo", "" },
        { "symlink a", "" },
    };
    const size_t following = 12;
    const struct scene *scene = *state;
    AUTO_FREE char *absolute = path_join(scene->top, "secret");
    const char *const paths[] = { "to_secret", "dangling",  "../secret",
                                  "../job2/x", "up/secret", "x/../../secret",
                                  "..",        "/",         absolute };
    AUTO_BUFFER kept = { 0 };
    struct error error;

    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        for (size_t j = i < following ? 0 : 2; j < COUNT_OF(paths); j++) {
            AUTO_FREE char *line =
                xasprintf("%s %s %s\n", commands[i][0], paths[j], commands[i][1]);

            check(scene, line, "", "-2\n");
        }
    }
    check(scene, "symlink ../secret new\n", "", "-2\n");
    check(scene, "symlink /etc new\n", "", "-2\n");
    check(scene, "rmall .\n", "", "-2\n");
    check(scene, "rmall up\n", "", "0\n");
    assert_int_equal(file_read(absolute, 99, &kept, &error), 0);
    assert_string_equal(buffer_text(&kept), "kept");
    assert_int_equal(faccessat(scene->top_fd, "new", F_OK, 0), -1);
}

static void commands_answer_as_the_protocol_says(void **state)
{
    static const char *const steps[][3] = {
        { "putfile a\\ b 4004 10\n", "0123456789", "0\n10\n" },
        { "putfile empty 420 0\n", "", "0\n0\n" },
        { "getfile empty\n", "", "0\n" },
        { "getfile fifo\n", "", "-8\n" },
        { "getfile .\n", "", "-13\n" },
        { "open ./a\\ b rw 0\n", "", "0\n" },
        { "read 0 4\n", "", "4\n0123" },
        { "pread 0 99 8\n", "", "2\n89" },
        { "pread 0 9 99\n", "", "0\n" },
        { "swrite 0 5 0 2 4\n", "abcde", "5\n" },
        { "write 0 1\n", "X", "1\n" },
        { "lseek 0 -1 2\n", "", "9\n" },
        { "sread 0 9 0 1 9223372036854775807\n", "", "-" },
        { "sread 0 99999999999 0 1 0\n", "", "-5\n" },
        { "ftruncate 0 9\n", "", "0\n" },
        { "close 0\n", "", "0\n" },
        { "close 0\n", "", "-12\n" },
        { "pwrite 64 4 0\n", "lost", "-12\n" },
        { "rename a\\ b c\n", "", "0\n" },
        { "getfile c\n", "", "9\nab23Xd67e" },
    };
    const struct scene *scene = *state;
    struct stat status;

    for (size_t i = 0; i < COUNT_OF(steps); i++) {
        check(scene, steps[i][0], steps[i][1], steps[i][2]);
    }
    assert_int_equal(fstatat(scene->top_fd, "job/c", &status, 0), 0);
    assert_int_equal(status.st_mode & (S_ISUID | S_ISGID), 0);
}

static void file_that_shrinks_on_its_way_breaks_the_answer(void **state)
{
    const struct scene *scene = *state;
    AUTO_CLOSE int fd = openat(scene->top_fd, "job/big", O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    struct chirp_step step = { 0 };

    assert_int_equal(ftruncate(fd, (off_t)3 * CHIRP_CHUNK_BYTES), 0);
    buffer_add_text(&step.input, "getfile big\n");
    chirp_files_step(scene->files, &step);
    assert_true(step.has_more && step.output.length < CHIRP_CHUNK_BYTES + 20);
    assert_int_equal(ftruncate(fd, 0), 0);
    chirp_files_step(scene->files, &step);
    assert_true(step.is_broken && !step.holds_files);
    buffer_release(&step.input);
    buffer_release(&step.output);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(no_command_leaves_the_fence, set_up, tear_down),
        cmocka_unit_test_setup_teardown(commands_answer_as_the_protocol_says, set_up, tear_down),
        cmocka_unit_test_setup_teardown(file_that_shrinks_on_its_way_breaks_the_answer, set_up,
                                        tear_down),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
