#include "tools/condor_history/history_file.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "lib/base/file.h"
#include "lib/base/tool.h"
#include "lib/classad/ad_reader.h"
#include "lib/report/fetch.h"

/* A pipe cannot be read from its end, so all of it is kept in memory. */
static const size_t pipe_limit_bytes = (size_t)1 << 30;

/* Finding a record's line reads the file up to it, so only so many damaged ones are named. */
static const int named_damage_limit = 10;

struct reading {
    const char *path;
    const char *start;
    const char *end;
    bool is_forwards;
    history_job_fn *each;
    void *context;
    bool is_stopped;
    int damaged_count;
};

static const char *next_line(const struct reading *reading, const char *line)
{
    const char *newline = memchr(line, '\n', reading->end - line);

    return newline ? newline + 1 : reading->end;
}

static bool is_banner(const struct reading *reading, const char *line)
{
    return reading->end - line >= 3 && memcmp(line, "***", 3) == 0;
}

/* The first banner from `line` on, or NULL. */
static const char *banner_from(const struct reading *reading, const char *line)
{
    while (line < reading->end && !is_banner(reading, line)) {
        line = next_line(reading, line);
    }
    return line < reading->end ? line : NULL;
}

/* The last banner that starts before `line`, or NULL. */
static const char *banner_before(const struct reading *reading, const char *line)
{
    while (line > reading->start) {
        const char *newline = memrchr(reading->start, '\n', line - 1 - reading->start);

        line = newline ? newline + 1 : reading->start;
        if (is_banner(reading, line)) {
            return line;
        }
    }
    return NULL;
}

/* The reader counts lines from the start of a record, so the message says where that is. */
static void locate(const struct reading *reading, const char *record, struct error *error)
{
    size_t number = 1;

    for (const char *line = reading->start; line < record; line = next_line(reading, line)) {
        number++;
    }
    if (number > 1) {
        error_prefix(error, "counting from line %zu", number);
    }
}

static int read_record(struct reading *reading, const char *start, const char *end,
                       enum ad_form form, struct error *error)
{
    AUTO(ad_reader) *reader = ad_reader_from_bytes(reading->path, start, end - start, form);
    AUTO_AD_LIST jobs = { 0 };
    struct classad *job = NULL;
    int status = 0;

    while ((status = ad_reader_next(reader, &job, error)) > 0) {
        ARRAY_PUSH(&jobs, job);
    }
    if (status < 0) {
        return -1;
    }
    for (size_t i = 0; i < jobs.count && !reading->is_stopped; i++) {
        job = jobs.items[reading->is_forwards ? i : jobs.count - 1 - i];
        reading->is_stopped = !reading->each(job, reading->context);
    }
    return 0;
}

static int read_records(struct reading *reading, struct error *error)
{
    const char *banner = reading->is_forwards ? banner_from(reading, reading->start)
                                              : banner_before(reading, reading->end);

    if (banner == NULL) {
        return read_record(reading, reading->start, reading->end, AD_FORM_AUTO, error);
    }
    while (banner != NULL && !reading->is_stopped) {
        const char *previous = banner_before(reading, banner);
        const char *start = previous ? next_line(reading, previous) : reading->start;

        if (read_record(reading, start, banner, AD_FORM_LONG, error) < 0 &&
            ++reading->damaged_count <= named_damage_limit) {
            locate(reading, start, error);
            tool_warn("%s", error->message);
        }
        banner = reading->is_forwards ? banner_from(reading, next_line(reading, banner)) : previous;
    }
    return reading->damaged_count;
}

int history_file_read(const char *path, bool is_forwards, history_job_fn *each, void *context,
                      struct error *error)
{
    struct reading reading = { path, .is_forwards = is_forwards, .each = each, .context = context };
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
    AUTO_BUFFER contents = { 0 };
    struct stat file;

    if (fd < 0 || fstat(fd, &file) < 0) {
        return error_set_errno(error, "cannot open the history file %s", path);
    }
    if (!S_ISREG(file.st_mode) || file.st_size == 0) {
        if (file_read_fd(fd, path, pipe_limit_bytes, &contents, error) < 0) {
            return -1;
        }
        reading.start = buffer_text(&contents);
        reading.end = reading.start + contents.length;
        return read_records(&reading, error);
    }
    char *mapped = mmap(NULL, file.st_size, PROT_READ, MAP_PRIVATE, fd, 0);

    if (mapped == MAP_FAILED) {
        return error_set_errno(error, "cannot read the history file %s", path);
    }
    reading.start = mapped;
    reading.end = mapped + file.st_size;
    const int status = read_records(&reading, error);

    (void)munmap(mapped, file.st_size);
    return status;
}
