#include "tests/faults/trial.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "lib/base/file.h"
#include "lib/base/text.h"
#include "lib/base/tree.h"
#include "tests/faults/disk.h"
#include "tests/unit/testing.h"

static struct trial *running; /* in the child */

struct trial *trial_new(enum mishap mishap, int step)
{
    struct trial *trial =
        mmap(NULL, sizeof(*trial), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);

    ASSERT(trial != MAP_FAILED);
    *trial =
        (struct trial){ xstrdup("/dev/shm/kuntur-trial-XXXXXX"), .mishap = mishap, .step = step };
    ASSERT(mkdtemp(trial->root) != NULL);
    trial->folder = path_join(trial->root, "disk");
    ASSERT(mkdir(trial->folder, S_IRWXU) == 0);
    return trial;
}

void trial_free(struct trial *trial)
{
    AUTO_CLOSE int fd = open(trial->root, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    struct error error;

    ASSERT(tree_empty(fd, &error) == 0 && rmdir(trial->root) == 0);
    free(trial->root);
    free(trial->folder);
    (void)munmap(trial, sizeof(*trial));
}

static int judge(const char *step, const char *path)
{
    const bool is_after = text_equal(step, "synced") || text_equal(step, "renamed");

    (void)path;
    if (running->mishap == MISHAP_NO_SYNCS) {
        running->has_struck = ++running->steps_taken >= running->step;
        return running->has_struck && text_equal(step, "sync") ? DISK_OMIT : 0;
    }
    if ((is_after && running->mishap >= MISHAP_DISK_ERROR) ||
        ++running->steps_taken != running->step) {
        return 0;
    }
    running->has_struck = true;
    if (running->mishap < MISHAP_DISK_ERROR) {
        _exit(WORK_STOPPED);
    }
    return running->mishap == MISHAP_FULL_DISK ? ENOSPC : EIO;
}

static void lose_power(const struct trial *trial, unsigned seed)
{
    disk_attach(trial->root, NULL);
    disk_lose_power(trial->folder, seed);
    disk_attach(NULL, NULL);
}

int trial_run(struct trial *trial, trial_work_fn *work)
{
    const bool is_first = trial->steps_taken == 0;
    const pid_t pid = fork();
    int status = 0;

    if (pid == 0) {
        AUTO_FREE char *log = path_join(trial->root, "log");

        ASSERT(freopen(log, "w", stderr) != NULL);
        running = trial;
        disk_attach(trial->root, is_first || trial->mishap == MISHAP_NO_SYNCS ? judge : NULL);
        _exit(work(trial));
    }
    ASSERT(pid > 0 && waitpid(pid, &status, 0) == pid);

    AUTO_BUFFER log = trial_read(trial, "../log");

    if (!WIFEXITED(status) || strstr(buffer_text(&log), "Sanitizer") != NULL ||
        strstr(buffer_text(&log), "runtime error") != NULL) {
        fail_msg("the work crashed: %s", buffer_text(&log));
    }
    if (WEXITSTATUS(status) == WORK_STOPPED && trial->mishap != MISHAP_KILL) {
        lose_power(trial, trial->mishap == MISHAP_PARTIAL_CUT ? trial->step : 0);
    }
    return WEXITSTATUS(status);
}

void trial_settle(const struct trial *trial)
{
    disk_attach(trial->root, NULL);
    disk_settle(trial->folder);
    disk_attach(NULL, NULL);
}

void trial_cut_power(const struct trial *trial)
{
    lose_power(trial, 0);
}

struct buffer trial_read(const struct trial *trial, const char *name)
{
    AUTO_FREE char *path = path_join(trial->folder, name);
    struct buffer contents = { 0 };
    struct error error;

    ASSERT(file_read(path, SIZE_MAX, &contents, &error) == 0 || error.number == ENOENT);
    return contents;
}

void trial_write(const struct trial *trial, const char *name, const struct buffer *contents)
{
    AUTO_FREE char *path = path_join(trial->folder, name);
    AUTO_CLOSE int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);

    ASSERT(fd >= 0 && file_write_all(fd, contents->data, contents->length) == 0);
}

bool trial_file_is(const struct trial *trial, const char *name, const struct buffer *contents)
{
    AUTO_BUFFER found = trial_read(trial, name);

    return found.length == contents->length &&
           memcmp(buffer_text(&found), buffer_text(contents), found.length) == 0;
}

int trial_stride(int usual)
{
    return getenv("KUNTUR_EVERY_STEP") ? 1 : usual;
}

void trial_sweep(void (*play)(struct trial *trial), int stride)
{
    int count = 0;

    for (enum mishap mishap = MISHAP_KILL; mishap < MISHAP_NO_SYNCS; mishap++) {
        const int count_before = count;
        bool has_struck = true;

        for (int step = 1 + (int)mishap * 3 % stride; has_struck; step += stride) {
            AUTO(trial) *trial = trial_new(mishap, step);

            play(trial);
            has_struck = trial->has_struck;
            count += has_struck;
        }
        assert_true(count > count_before);
    }
    print_message("%d mishaps\n", count);
}

void trial_fail(const struct trial *trial, const char *expectation)
{
    AUTO_BUFFER log = trial_read(trial, "../log");

    fail_msg("with mishap %d at step %d, in %s, this is false: %s\n%s", trial->mishap, trial->step,
             trial->root, expectation, buffer_text(&log));
}
