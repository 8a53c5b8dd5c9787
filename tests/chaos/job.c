/* job.c - the job of the chaos runs, which bears witness to its own runs.
 *
 *     chaos_job LEDGER TAG [sleep=MS] [failures=N] [status=N] [in=FILE out=FILE] [stray=1]
 *
 * It appends a line to LEDGER when it begins, and another just before it exits. All the while it
 * holds a lock on byte number TAG of that file, so the kernel tells whether any process of another
 * run of the same job is alive. It uses none of Kuntur's libraries.
 */
#include <err.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sendfile.h>
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

enum {
    EXIT_BROKEN = 99
};

static const char *option(char **words, const char *prefix, const char *otherwise)
{
    for (; *words != NULL; words++) {
        if (strncmp(*words, prefix, strlen(prefix)) == 0) {
            return *words + strlen(prefix);
        }
    }
    return otherwise;
}

static long number(const char *text)
{
    return strtol(text, NULL, 10);
}

/* The text starts with a newline, as each `label` does. */
static const char *read_job_ad(void)
{
    static char text[1 << 16] = "\n";
    const char *path = getenv("_CONDOR_JOB_AD");
    const int fd = open(path ? path : "", O_RDONLY | O_CLOEXEC);

    if (fd < 0 || read(fd, text + 1, sizeof(text) - 2) <= 0) {
        err(EXIT_BROKEN, "cannot read the job's ad");
    }
    return text;
}

static long attribute(const char *ad, const char *label)
{
    const char *found = strstr(ad, label);

    return found ? number(found + strlen(label)) : 0;
}

static double now_s(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static bool lock_byte(int fd, long offset)
{
    const struct flock lock = { .l_type = F_WRLCK, .l_start = offset, .l_len = 1 };

    return fcntl(fd, F_OFD_SETLK, &lock) == 0;
}

/* It shares the lock, and only the scheduler can end it. */
static void leave_stray(void)
{
    if (fork() == 0) {
        (void)setsid();
        pause();
    }
}

/* A full disk is waited out, so that no fault changes how the job exits. */
static void write_output(const char *input, const char *output, const char *name)
{
    for (bool is_written = false; !is_written; usleep(is_written ? 0 : 100 * 1000)) {
        const int from = open(input, O_RDONLY | O_CLOEXEC);
        const int to = open(output, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0644);
        ssize_t count = 1;

        if (from < 0) {
            err(EXIT_BROKEN, "cannot read %s", input);
        }
        while (count > 0) {
            count = sendfile(to, from, NULL, 1 << 24);
        }
        is_written = count == 0 && dprintf(to, "%s\n", name) > 0 &&
                     pwrite(STDOUT_FILENO, name, strlen(name), 0) == (ssize_t)strlen(name);
        (void)close(from);
        (void)close(to);
    }
}

int main(int argc, char **argv)
{
    const int ledger = argc > 2 ? open(argv[1], O_WRONLY | O_APPEND | O_CLOEXEC) : -1;
    struct utsname host;
    char name[64];

    if (ledger < 0 || uname(&host) < 0) {
        err(EXIT_BROKEN, "cannot open the ledger");
    }

    const bool is_alone = lock_byte(ledger, number(argv[2]));
    const char *ad = read_job_ad();
    const long run = attribute(ad, "\nNumShadowStarts = ");
    const bool fails =
        attribute(ad, "\nNumJobCompletions = ") < number(option(argv, "failures=", "0"));
    const int status = fails ? 1 : (int)number(option(argv, "status=", "0"));
    const char *input = option(argv, "in=", NULL);

    (void)snprintf(name, sizeof(name), "%d@%.6f", getpid(), now_s());
    dprintf(ledger, "begin %s %s %ld.%ld %ld %s %u %s\n", name, argv[2],
            attribute(ad, "\nClusterId = "), attribute(ad, "\nProcId = "), run, host.nodename,
            getuid(), is_alone ? "alone" : "overlapping");
    if (option(argv, "stray=", NULL) != NULL) {
        leave_stray();
    }
    /* Each run is shorter than the last, so that the job ends however often it is interrupted. */
    usleep(1000 * number(option(argv, "sleep=", "0")) / (run > 0 ? run : 1));
    if (input != NULL) {
        write_output(input, option(argv, "out=", ""), name);
    }
    dprintf(ledger, "end %s %d\n", name, status);
    return status;
}
