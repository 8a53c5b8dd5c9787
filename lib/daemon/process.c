#include "lib/daemon/process.h"

#include <errno.h>
#include <fcntl.h>
#include <malloc.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "lib/base/file.h"
#include "lib/base/text.h"
#include "lib/daemon/log.h"

enum {
    CHILD_LIST_LIMIT_BYTES = 64 * 1024 * 1024
};

/* Moves each descriptor out of the way first, since one's place may be another's origin. */
static void plan_descriptors(posix_spawn_file_actions_t *actions, const int *fds, int count)
{
    int spare = count;

    for (int i = 0; i < count; i++) {
        spare = MAX(spare, fds[i] + 1);
    }
    for (int i = 0; i < count; i++) {
        if (fds[i] >= 0) {
            posix_spawn_file_actions_adddup2(actions, fds[i], spare + i);
        }
    }
    for (int i = 0; i < count; i++) {
        if (fds[i] >= 0) {
            posix_spawn_file_actions_adddup2(actions, spare + i, i);
        } else {
            posix_spawn_file_actions_addopen(actions, i, "/dev/null", O_RDWR, 0);
        }
    }
    posix_spawn_file_actions_addclosefrom_np(actions, count);
}

pid_t process_start(const char *program, const int *fds, size_t count, bool leads_session,
                    struct error *error)
{
    AUTO_FREE char *path = path_beside_program(program);
    char *const arguments[] = { path, NULL };
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    sigset_t blocked;
    pid_t pid = -1;

    sigemptyset(&blocked);
    sigaddset(&blocked, SIGTERM);
    sigaddset(&blocked, SIGQUIT);
    sigaddset(&blocked, SIGHUP);
    sigaddset(&blocked, SIGUSR1);
    sigaddset(&blocked, SIGUSR2);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, leads_session
                                              ? POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK
                                              : POSIX_SPAWN_SETSIGMASK);
    posix_spawnattr_setsigmask(&attributes, &blocked);
    posix_spawn_file_actions_init(&actions);
    plan_descriptors(&actions, fds, (int)count);

    const int failure = posix_spawn(&pid, path, &actions, &attributes, arguments, environ);

    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    errno = failure;
    return failure == 0 ? pid : error_set_errno(error, "cannot start %s", path);
}

char *process_describe_end(int wait_status)
{
    if (!WIFSIGNALED(wait_status)) {
        return xasprintf("exited with status %d", WEXITSTATUS(wait_status));
    }
    return xasprintf("was killed by signal %d (%s)", WTERMSIG(wait_status),
                     strsignal(WTERMSIG(wait_status)));
}

void process_trim(void *unused)
{
    (void)unused;
    (void)malloc_trim(0);
}

void process_plug_heap(void)
{
    enum {
        SIZE_STEP = 16,
        LARGEST_CACHED_SIZE =
            1032, /* malloc keeps such gaps for requests of their own size alone */
    };
    static void *plugs; /* each points to the one before */
    const uintptr_t top = (uintptr_t)sbrk(0) - mallinfo2().keepcost;
    const uintptr_t bottom = (uintptr_t)sbrk(0) - mallinfo2().arena;

    for (size_t size = LARGEST_CACHED_SIZE; size > SIZE_STEP; size -= SIZE_STEP) {
        do {
            void **plug = xmalloc(size);

            *plug = plugs;
            plugs = plug;
        } while ((uintptr_t)plugs >= bottom && (uintptr_t)plugs < top);
    }
}

void process_adopt_orphans(void)
{
    ASSERT(prctl(PR_SET_CHILD_SUBREAPER, 1) == 0);
}

size_t process_kill_strays(process_known_fn *is_known, void *context)
{
    AUTO_BUFFER text = { 0 };
    AUTO_STRINGS children = { 0 };
    struct error error;
    size_t count = 0;

    if (file_read("/proc/thread-self/children", CHILD_LIST_LIMIT_BYTES, &text, &error) < 0) {
        log_warning("cannot look for stray processes: %s", error.message);
    }
    text_split(buffer_text(&text), " \n", &children);
    ARRAY_FOREACH(child, &children) {
        int64_t pid = 0;

        if (text_to_integer(*child, 1, INT32_MAX, &pid) &&
            (is_known == NULL || !is_known((pid_t)pid, context))) {
            (void)kill((pid_t)pid, SIGKILL);
            count++;
        }
    }
    return count;
}
