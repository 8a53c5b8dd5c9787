/* The crash points, which mk/faults.mk links into copies of the daemons.
 *
 * A point is "ROLE STEP OBJECT", such as "schedd sync job_queue.db-wal". All the processes of a
 * pool are steered through the folder ../faults, as seen from its configuration file:
 *
 *   trace       gets a line for each point that is passed
 *   plan        "FAULT N POINT": what befalls whoever is the Nth to reach that point
 *   count       gets a byte from each who reaches it
 *   struck      appears with the fault
 *   dark        appears with a power cut: no process then gets past its next point
 *   clock.ROLE  the seconds by which that role's wall clock is ahead
 *   records/    the file layer's */
#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include "lib/base/clock.h"
#include "lib/base/file.h"
#include "lib/base/text.h"
#include "lib/classad/evaluate.h"
#include "lib/daemon/link.h"
#include "lib/wire/local.h"
#include "tests/faults/disk.h"

/* Declares the two names that the linker's --wrap gives a function. */
#define WRAP(name)                                                                                 \
    __typeof__(name) real_##name __asm__("__real_" #name);                                         \
    __typeof__(name) wrapped_##name __asm__("__wrap_" #name)

WRAP(link_new);
WRAP(link_send);
WRAP(local_send);
WRAP(fork);
WRAP(clock_wall_ms);
WRAP(clock_wall_s);

enum fault {
    FAULT_NONE,
    FAULT_KILL,
    FAULT_POWER,
    FAULT_CUT,
    FAULT_FAIL,
    FAULT_OMIT, /* befalls all who reach the point */
    FAULT_ECHO, /* the message is sent again when its sender starts its next run */
    FAULT_COUNT
};

static const char *const fault_names[FAULT_COUNT] = { "",     "kill", "power", "cut",
                                                      "fail", "omit", "echo" };

enum {
    LINK_LIMIT = 256,
    CONTROL_LIMIT_BYTES = 1024
};

static char *folder;
static pid_t first_pid;
static struct classad *echo;
static const struct link *links[LINK_LIMIT]; /* by descriptor */

static bool read_control(const char *name, struct buffer *text)
{
    AUTO_FREE char *path = path_join(folder, name);
    struct error missing;

    return file_read(path, CONTROL_LIMIT_BYTES, text, &missing) == 0;
}

/* Returns the file's length after it. Being stdio's, the write is itself no point. */
static off_t add_to_control(const char *name, const char *text)
{
    AUTO_FREE char *path = path_join(folder, name);
    AUTO_CLOSE int fd = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0644);

    ASSERT(fd >= 0 && dprintf(fd, "%s", text) >= 0);
    return lseek(fd, 0, SEEK_CUR);
}

static char *own_role(void)
{
    char name[16] = "";

    (void)prctl(PR_GET_NAME, name);

    /* The kernel cuts a name short, and a fork may have taken another. */
    const char *whole =
        text_after(program_invocation_short_name, name) ? program_invocation_short_name : name;
    const char *role = text_after(whole, "condor_") ?: whole;
    const bool is_warm = text_equal(role, "shadow") || text_equal(role, "starter");

    return xasprintf("%s%s", role, is_warm && getpid() == first_pid ? "-parent" : "");
}

static enum fault planned_fault(const char *point)
{
    AUTO_BUFFER plan = { 0 };
    int64_t turn = 0;

    if (!read_control("plan", &plan) || plan.length == 0) {
        return FAULT_NONE;
    }

    char *rest = plan.data;
    const char *name = strsep(&rest, " ");
    enum fault fault = FAULT_KILL;

    ASSERT(text_to_integer(strsep(&rest, " "), 0, INT32_MAX, &turn));
    while (!text_equal(name, fault_names[fault])) {
        ASSERT(++fault < FAULT_COUNT);
    }
    return text_equal(rest, point) && (fault == FAULT_OMIT || add_to_control("count", ".") == turn)
               ? fault
               : FAULT_NONE;
}

static void halt_if_dark(void)
{
    AUTO_BUFFER unused = { 0 };

    while (read_control("dark", &unused)) {
        (void)pause();
    }
}

/* Returns the fault that is due, for the caller to `suffer`. */
static enum fault reach(const char *step, const char *object)
{
    if (folder == NULL) {
        return FAULT_NONE;
    }

    AUTO_FREE char *role = own_role();
    AUTO_FREE char *point = xasprintf("%s %s %s", role, step, object);
    AUTO_FREE char *line = xasprintf("%s\n", point);

    halt_if_dark();
    (void)add_to_control("trace", line);
    return planned_fault(point);
}

static enum fault suffer(enum fault fault)
{
    if (fault != FAULT_NONE) {
        (void)add_to_control("struck", "");
    }
    if (fault == FAULT_POWER) {
        (void)add_to_control("dark", "");
        halt_if_dark();
    } else if (fault == FAULT_KILL) {
        (void)raise(SIGKILL);
    }
    return fault;
}

/* The file's name, less what differs from run to run: numbers, and the random end of a draft or
 * of the test's own folder. */
static char *plain_name(const char *path)
{
    const char *name = strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
    const char *end = name + strlen(name);
    const char *last_dot = strrchr(name, '.');
    AUTO_BUFFER plain = { 0 };

    if (*name == '.' && last_dot > name && end - last_dot == sizeof("XXXXXX")) {
        end = last_dot;
    } else if (text_after(name, "kuntur-pool-") != NULL) {
        end = strrchr(name, '-');
    }
    for (const char *at = name; at < end; at++) {
        if (!isdigit(*at)) {
            buffer_add_char(&plain, *at);
        } else if (!isdigit(at[1])) {
            buffer_add_char(&plain, 'N');
        }
    }
    return buffer_take(&plain);
}

static int judge_disk(const char *step, const char *path)
{
    AUTO_FREE char *name = plain_name(path);
    const enum fault fault = suffer(reach(step, name));

    return fault == FAULT_FAIL ? EIO : fault == FAULT_OMIT ? DISK_OMIT : 0;
}

struct link *wrapped_link_new(int fd, struct tls *tls, const struct link_callbacks *callbacks,
                              void *context)
{
    struct link *link = real_link_new(fd, tls, callbacks, context);

    ASSERT(fd < LINK_LIMIT);
    for (int i = 0; i < LINK_LIMIT; i++) {
        links[i] = i == fd ? link : links[i] == link ? NULL : links[i];
    }
    return link;
}

static void cut(const struct link *link)
{
    for (int fd = 0; fd < LINK_LIMIT; fd++) {
        if (links[fd] == link) {
            (void)shutdown(fd, SHUT_RDWR);
        }
    }
}

/* A message is sent over the network or to a command, and told to a parent or a child. */
int wrapped_link_send(struct link *link, const struct classad *header, const struct buffer *body,
                      int passed_fd, struct error *error)
{
    const char *command = classad_string(header, "Command", NULL);
    const bool is_told = command != NULL && link_tls(link) == NULL;

    const enum fault before = suffer(reach(is_told ? "tell" : "send", command ?: "reply"));

    if (before == FAULT_CUT) {
        cut(link);
    } else if (before == FAULT_ECHO) {
        echo = classad_flatten(header);
    }

    const int status = real_link_send(link, header, body, passed_fd, error);

    if (echo != NULL && !is_told && text_equal(command ?: "", "run-started")) {
        (void)real_link_send(link, echo, NULL, -1, error);
        (void)reach("echo", classad_string(echo, "Command", ""));
    }

    const enum fault fault = reach(is_told ? "told" : "sent", command ?: "reply");

    if (fault != FAULT_NONE) {
        ASSERT(fault == FAULT_KILL || fault == FAULT_POWER);
        link_free(link); /* which writes what waits */
        (void)suffer(fault);
    }
    return status;
}

ssize_t wrapped_local_send(int fd, const void *bytes, size_t length, int passed_fd)
{
    if (passed_fd < 0) {
        return real_local_send(fd, bytes, length, passed_fd);
    }
    (void)suffer(reach("pass", "descriptor"));

    const ssize_t count = real_local_send(fd, bytes, length, passed_fd);
    const int number = errno;

    (void)suffer(reach("passed", "descriptor"));
    errno = number;
    return count;
}

pid_t wrapped_fork(void)
{
    (void)suffer(reach("fork", "child"));

    const pid_t pid = real_fork();

    if (pid > 0) {
        (void)suffer(reach("forked", "child"));
    }
    return pid;
}

int64_t wrapped_clock_wall_ms(void)
{
    AUTO_FREE char *role = own_role();
    AUTO_FREE char *name = xasprintf("clock.%s", role);
    AUTO_BUFFER text = { 0 };
    const int number = errno;
    int64_t ahead_s = 0;

    if (folder != NULL && read_control(name, &text)) {
        (void)text_to_integer(buffer_text(&text), INT32_MIN, INT32_MAX, &ahead_s);
    }
    errno = number;
    return real_clock_wall_ms() + 1000 * ahead_s;
}

int64_t wrapped_clock_wall_s(void)
{
    return wrapped_clock_wall_ms() / 1000;
}

__attribute__((constructor)) static void attach(void)
{
    AUTO_FREE char *config = xstrdup(getenv("CONDOR_CONFIG") ?: "");
    AUTO_FREE char *place = path_join(dirname(config), "../faults");

    first_pid = getpid();
    folder = realpath(place, NULL);
    if (folder != NULL) {
        disk_attach(path_join(folder, "records"), judge_disk);
    }
}
