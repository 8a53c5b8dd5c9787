#include "daemons/starter/census.h"

#include <dirent.h>
#include <fcntl.h>
#include <string.h>
#include <sys/param.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "daemons/starter/kernel_file.h"
#include "lib/base/text.h"

/* Fields of /proc/PID/stat, as proc(5) numbers them. */
enum {
    STAT_STATE = 3,
    STAT_PARENT = 4,
    STAT_MINOR_FAULTS = 10,
    STAT_USER = 14,
    STAT_SYSTEM = 15,
    STAT_CHILDREN_USER = 16,
    STAT_CHILDREN_SYSTEM = 17,
    STAT_THREADS = 20,
};

struct task {
    char name[PROCESS_NAME_SIZE];
    char state;
    int64_t fields[STAT_THREADS + 1];
};

/* A parent is read before its children, so a child that is reaped meanwhile never counts twice. */
struct walk {
    void (*visit_process)(struct walk *walk, pid_t pid, int fd, const struct task *process);
    void (*visit_thread)(struct walk *walk, const char *id, int fd); /* may be NULL */
    ARRAY(struct member) found;
    struct buffer text;

    struct census *census;
    struct map ran_ns;
    struct map queued_ns;
    int signal_number;
    size_t active_count;
};

/* The name is in brackets, and may hold anything. */
static bool read_task(int fd, struct buffer *text, struct task *task)
{
    const char *opening = strchr(kernel_read(fd, "stat", text), '(');
    char *rest = opening ? strrchr(opening, ')') : NULL;

    if (rest == NULL || strlen(rest) < strlen(") S")) {
        return false;
    }
    *task = (struct task){ .state = rest[2] };
    memcpy(task->name, opening + 1, MIN(rest - opening - 1, PROCESS_NAME_SIZE - 1));
    rest += strlen(") S");
    for (int field = STAT_STATE + 1; field <= STAT_THREADS; field++) {
        task->fields[field] = strtoll(rest, &rest, 10);
    }
    return true;
}

static bool is_dead(const struct task *process)
{
    return process->state == 'Z' && process->fields[STAT_THREADS] <= 1;
}

static int open_process(pid_t pid)
{
    AUTO_FREE char *path = xasprintf("/proc/%d", pid);

    return kernel_open_folder(AT_FDCWD, path);
}

static void find_children(struct walk *walk, pid_t parent, int thread_fd)
{
    const char *list = kernel_read(thread_fd, "children", &walk->text);
    char *end = NULL;

    for (pid_t pid; (pid = (pid_t)strtol(list, &end, 10)) > 0; list = end) {
        ARRAY_PUSH(&walk->found, (struct member){ .pid = pid, .parent = parent });
    }
}

static int is_numbered(const struct dirent *entry)
{
    return entry->d_name[0] != '.';
}

static void walk_thread(struct walk *walk, pid_t pid, int threads_fd, const char *id)
{
    AUTO_CLOSE int fd = kernel_open_folder(threads_fd, id);

    find_children(walk, pid, fd);
    if (walk->visit_thread != NULL) {
        walk->visit_thread(walk, id, fd);
    }
}

static void walk_threads(struct walk *walk, pid_t pid, int process_fd, const struct task *process)
{
    AUTO_CLOSE int threads_fd = kernel_open_folder(process_fd, "task");

    if (process->fields[STAT_THREADS] == 1) {
        AUTO_FREE char *id = xasprintf("%d", pid);

        walk_thread(walk, pid, threads_fd, id);
        return;
    }

    AUTO_FREE struct dirent **entries = NULL;
    const int count = scandirat(threads_fd, ".", &entries, is_numbered, NULL);

    for (int i = 0; i < count; i++) {
        walk_thread(walk, pid, threads_fd, entries[i]->d_name);
        free(entries[i]);
    }
}

/* A descriptor names one process for good, so once its parent is right, it is no stranger. */
static void walk_descendants(struct walk *walk)
{
    AUTO_CLOSE int own_fd = kernel_open_folder(AT_FDCWD, "/proc/thread-self");
    const pid_t own_pid = getpid();

    find_children(walk, own_pid, own_fd);
    for (size_t i = 0; i < walk->found.count; i++) {
        const struct member next = walk->found.items[i];
        AUTO_CLOSE int fd = open_process(next.pid);
        struct task process;

        if (read_task(fd, &walk->text, &process) && (process.fields[STAT_PARENT] == next.parent ||
                                                     process.fields[STAT_PARENT] == own_pid)) {
            walk->visit_process(walk, next.pid, fd, &process);
            walk_threads(walk, next.pid, fd, &process);
        }
    }
    ARRAY_RELEASE(&walk->found);
    buffer_release(&walk->text);
}

static int64_t resident_kib(const char *status)
{
    return kernel_field(status, "RssAnon:") + kernel_field(status, "RssShmem:");
}

static void count_process(struct walk *walk, pid_t pid, int fd, const struct task *process)
{
    struct census *census = walk->census;
    const int64_t *fields = process->fields;
    const double tick_s = 1 / (double)sysconf(_SC_CLK_TCK);
    const char *text = kernel_read(fd, "io", &walk->text);
    struct member member = { .pid = pid, .parent = (pid_t)fields[STAT_PARENT] };

    census->read_kib += kernel_field(text, "read_bytes:") / 1024;
    census->written_kib += kernel_field(text, "write_bytes:") / 1024;
    census->user_s += tick_s * (double)(fields[STAT_USER] + fields[STAT_CHILDREN_USER]);
    census->system_s += tick_s * (double)(fields[STAT_SYSTEM] + fields[STAT_CHILDREN_SYSTEM]);
    census->faults += fields[STAT_MINOR_FAULTS];
    if (!is_dead(process)) {
        text = kernel_read(fd, "status", &walk->text);
        census->mapped_kib = MAX(census->mapped_kib, kernel_field(text, "RssFile:"));
        member.resident_kib = resident_kib(text);
        memcpy(member.name, process->name, sizeof(member.name));
        ARRAY_PUSH(&census->members, member);
    }
}

/* Of a thread's count of nanoseconds, which is kept in `now` for the next census. */
static double growth_s(const struct map *before, struct map *now, const char *id, intptr_t count_ns)
{
    map_put(now, id, (void *)count_ns);
    return (double)MAX(0, count_ns - (intptr_t)map_get(before, id)) / 1e9;
}

static void count_runnable(struct census *census, const char *id)
{
    cpu_set_t allowed;

    census->is_runnable = true;
    if (sched_getaffinity((pid_t)strtol(id, NULL, 10), sizeof(allowed), &allowed) == 0) {
        CPU_OR(&census->allowed, &census->allowed, &allowed);
    }
}

static void count_thread(struct walk *walk, const char *id, int fd)
{
    struct census *census = walk->census;
    char *rest = NULL;
    const intptr_t ran_ns = strtol(kernel_read(fd, "schedstat", &walk->text), &rest, 10);
    const intptr_t queued_ns = strtol(rest, NULL, 10);
    struct task thread;

    census->ran_s += growth_s(&census->ran_ns, &walk->ran_ns, id, ran_ns);
    census->queued_s += growth_s(&census->queued_ns, &walk->queued_ns, id, queued_ns);
    if (read_task(fd, &walk->text, &thread)) {
        const enum waiting waiting = waiting_of_thread(fd, thread.state, &census->mount);

        if (thread.state == 'R') {
            count_runnable(census, id);
        }
        census->waiting = MAX(census->waiting, waiting);
    }
}

void census_take(struct census *census)
{
    struct walk walk = { count_process, count_thread, .census = census };

    census->members.count = 0;
    *census = (struct census){ .members = census->members,
                               .mount = census->mount,
                               .ran_ns = census->ran_ns,
                               .queued_ns = census->queued_ns };
    walk_descendants(&walk);
    map_release(&census->ran_ns);
    map_release(&census->queued_ns);
    census->ran_ns = walk.ran_ns;
    census->queued_ns = walk.queued_ns;
}

void census_release(struct census *census)
{
    ARRAY_RELEASE(&census->members);
    buffer_release(&census->mount);
    map_release(&census->ran_ns);
    map_release(&census->queued_ns);
}

/* Between vfork and exec, as in every posix_spawn, a child has its parent's very memory. */
static bool borrows_memory(const struct member *member)
{
    enum {
        COMPARE_MEMORY = 1
    };

    return syscall(SYS_kcmp, member->pid, member->parent, COMPARE_MEMORY, 0, 0) == 0;
}

static int64_t share_kib(const struct member *member, struct buffer *text)
{
    AUTO_CLOSE int fd = open_process(member->pid);

    if (borrows_memory(member)) {
        return 0;
    }

    const char *shares = kernel_read(fd, "smaps_rollup", text);

    /* One that hides its maps counts in full. */
    return *shares == '\0' ? member->resident_kib
                           : kernel_field(shares, "Pss_Anon:") + kernel_field(shares, "Pss_Shmem:");
}

/* A process that lets go of pages meanwhile leaves its share to those that are read after it. So
 * none counts for more than it still has at the end. */
int64_t census_resident_kib(const struct census *census)
{
    const struct member *members = census->members.items;
    const size_t count = census->members.count;
    AUTO_FREE int64_t *shares_kib = xcalloc(count + 1, sizeof(*shares_kib));
    AUTO_BUFFER text = { 0 };
    int64_t total_kib = 0;

    if (count == 1) {
        return members[0].resident_kib;
    }
    for (size_t i = 0; i < count; i++) {
        shares_kib[i] = share_kib(&members[i], &text);
    }
    for (size_t i = 0; i < count; i++) {
        AUTO_CLOSE int fd = open_process(members[i].pid);
        const int64_t left_kib = resident_kib(kernel_read(fd, "status", &text));

        total_kib += MIN(shares_kib[i], left_kib);
    }
    return total_kib;
}

static void signal_process(struct walk *walk, pid_t pid, int fd, const struct task *process)
{
    (void)pid;
    if (syscall(SYS_pidfd_send_signal, fd, walk->signal_number, NULL, 0) == 0) {
        walk->active_count += strchr("TtZ", process->state) == NULL;
    }
}

size_t census_signal(int number)
{
    struct walk walk = { signal_process, .signal_number = number };

    walk_descendants(&walk);
    return walk.active_count;
}
