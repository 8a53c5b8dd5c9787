#include "lib/why/error_files.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/base/text.h"

enum {
    TAIL_BYTES = 2048,
    LINES_QUOTED = 8,
    FILES_SAMPLED = 50,
    CLOCK_SLACK_S = 5,
};

/* Adds the last lines. A pipe or a device, which might never answer, is not read. */
static int read_end(const char *path, struct strings *lines, struct stat *status,
                    struct error *error)
{
    char bytes[TAIL_BYTES + 1];

    if (stat(path, status) < 0) {
        return error_set_errno(error, "%s cannot be read", path);
    }
    if (!S_ISREG(status->st_mode)) {
        return error_set(error, "%s is not a plain file", path);
    }

    AUTO_CLOSE int fd = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    const off_t offset = MAX(status->st_size - TAIL_BYTES, 0);
    const ssize_t count = fd < 0 ? -1 : pread(fd, bytes, TAIL_BYTES, offset);

    if (count < 0) {
        return error_set_errno(error, "%s cannot be read", path);
    }
    for (ssize_t i = 0; i < count; i++) {
        bytes[i] = (char)(bytes[i] ?: ' ');
    }
    bytes[count] = '\0';

    const char *next_line = offset > 0 ? strchr(bytes, '\n') : NULL;

    text_split(next_line && next_line[1] != '\0' ? next_line : bytes, "\r\n", lines);
    return 0;
}

static void quote_first(struct why_group *group)
{
    const struct why_job *job = group->jobs.items[0];
    const char *path = job->texts[TEXT_ERROR_PATH];
    AUTO_STRINGS lines = { 0 };
    struct stat status;
    struct error error;

    if (read_end(path, &lines, &status, &error) < 0) {
        group->error_note = xasprintf("The error file %s.", error.message);
    } else if (lines.count == 0) {
        group->error_note = xasprintf("The error file %s is empty.", path);
    } else if ((double)status.st_mtime > job->ended_at + CLOCK_SLACK_S ||
               (double)status.st_mtime < job->submitted_at - CLOCK_SLACK_S) {
        group->error_note = xstrdup("The error file was not last written while this job was there, "
                                    "so what follows may be another's.");
    }
    for (size_t i = lines.count - MIN(lines.count, LINES_QUOTED); i < lines.count; i++) {
        strings_add(&group->error_end, lines.items[i]);
    }
}

void error_files_read(struct why_group *group)
{
    const struct why_job *first = group->jobs.items[0];
    const size_t stride = howmany(group->jobs.count, FILES_SAMPLED);
    AUTO_MAP seen = { 0 };

    if (*first->texts[TEXT_ERROR_PATH] == '\0' || first->figures[FIGURE_STARTS] == 0) {
        return;
    }
    quote_first(group);
    for (size_t i = 0; i < group->jobs.count; i += stride) {
        const char *path = group->jobs.items[i]->texts[TEXT_ERROR_PATH];
        AUTO_STRINGS lines = { 0 };
        struct stat status;
        struct error ignored;

        if (map_put(&seen, path, &seen) == NULL && read_end(path, &lines, &status, &ignored) == 0 &&
            lines.count > 0) {
            ARRAY_PUSH(&group->last_lines, xasprintf("\"%s\"", lines.items[lines.count - 1]));
        }
    }
}
