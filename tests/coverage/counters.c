/* counters.c - linked into a coverage build alone, where it keeps gcov's counters in a shared file.
 *
 * gcov writes its counts when a process exits. Kuntur's processes are killed, end with _exit, and
 * become users who cannot write in the build folder. So all processes of a program count in one
 * mapping, which outlasts them. Run with KUNTUR_COVERAGE=begin, a program only makes its file; with
 * KUNTUR_COVERAGE=end, it only hands the counts to gcov. */
#include <err.h>
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#ifndef COUNTERS_FOLDER
#define COUNTERS_FOLDER "."
#endif

enum {
    NOTE_HEADER_BYTES = 16
};

extern char counters_start[], counters_end[];
extern const char build_id_note[];

void hand_to_gcov(void) __asm__("__real___gcov_exit");
void keep_from_gcov(void) __asm__("__wrap___gcov_exit");

void keep_from_gcov(void)
{
}

static int make_file(const char *path, size_t size)
{
    const int fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);

    if (fd < 0 || fchmod(fd, 0666) < 0 || ftruncate(fd, (off_t)size) < 0) {
        err(EXIT_FAILURE, "cannot make %s", path);
    }
    return fd;
}

/* A process that cannot reach the file, as in a container, goes uncounted. */
__attribute__((constructor)) static void share_counters(void)
{
    const char *stage = getenv("KUNTUR_COVERAGE");
    const size_t size = (uintptr_t)counters_end - (uintptr_t)counters_start;
    char path[sizeof(COUNTERS_FOLDER "/0123456789abcdef")];
    unsigned long long build_id = 0;

    memcpy(&build_id, build_id_note + NOTE_HEADER_BYTES, sizeof(build_id));
    snprintf(path, sizeof(path), COUNTERS_FOLDER "/%016llx", build_id);

    const int fd = stage ? make_file(path, size) : open(path, O_RDWR | O_CLOEXEC);

    if (fd < 0) {
        return;
    }
    if (mmap(counters_start, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, fd, 0) ==
        MAP_FAILED) {
        err(EXIT_FAILURE, "cannot map %s", path);
    }
    (void)close(fd);
    if (stage != NULL) {
        if (strcmp(stage, "end") == 0) {
            hand_to_gcov();
        }
        _exit(EXIT_SUCCESS);
    }
}
