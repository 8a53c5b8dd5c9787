#include "daemons/dagman/jobstate.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/param.h>

#include "lib/base/clock.h"
#include "lib/base/text.h"
#include "lib/macro/lines.h"

enum {
    NODE_LINE_WORDS = 7
};

struct jobstate {
    const struct dag *dag;
    FILE *file;
    int64_t *numbers; /* by node; 0 until its attempt has a line */
    int64_t last_number;
    int64_t event_time_s;
    int64_t last_time_s;    /* of the nodes' lines that were there at the start */
    struct map last_second; /* those with that time, without it and their number */
};

static void note_old_line(struct jobstate *log, const char *line)
{
    AUTO_STRINGS words = { 0 };
    int64_t time_s = 0;
    int64_t number = 0;

    text_split(line, " ", &words);
    if (words.count != NODE_LINE_WORDS || !text_to_integer(words.items[0], 0, INT64_MAX, &time_s) ||
        !text_to_integer(words.items[NODE_LINE_WORDS - 1], 0, INT32_MAX, &number)) {
        return;
    }
    if (time_s > log->last_time_s) {
        log->last_time_s = time_s;
        map_release(&log->last_second);
    }

    AUTO_FREE char *step = xasprintf("%s %s %s", words.items[1], words.items[2], words.items[3]);

    map_put(&log->last_second, step, log);
    log->last_number = MAX(log->last_number, number);
}

struct jobstate *jobstate_open(const struct dag *dag, struct error *error)
{
    FILE *file = fopen(dag->jobstate_file, "ae");

    if (file == NULL) {
        error_set_errno(error, "cannot write %s", dag->jobstate_file);
        return NULL;
    }

    struct jobstate *log = NEW(struct jobstate);
    AUTO(lines) *old = lines_open_file(dag->jobstate_file, error);
    char *line = NULL;

    *log =
        (struct jobstate){ dag, file, .numbers = xcalloc(dag->nodes.count + 1, sizeof(int64_t)) };
    setlinebuf(file);
    while (old != NULL && lines_next(old, &line, error) > 0) {
        note_old_line(log, line);
    }
    return log;
}

void jobstate_announce(struct jobstate *log, const char *format, ...)
{
    va_list arguments;

    if (log != NULL) {
        va_start(arguments, format);
        AUTO_FREE char *text = xvasprintf(format, arguments);
        va_end(arguments);
        fprintf(log->file, "%" PRId64 " INTERNAL *** %s ***\n", clock_wall_s(), text);
    }
}

void jobstate_set_event_time(struct jobstate *log, int64_t time_s)
{
    if (log != NULL) {
        log->event_time_s = time_s;
    }
}

static void add_line(struct jobstate *log, uint32_t node, const char *kind, const char *detail)
{
    AUTO_FREE char *step = xasprintf("%s %s %s", log->dag->nodes.items[node].name, kind, detail);

    if (log->event_time_s != 0 &&
        (log->event_time_s < log->last_time_s ||
         (log->event_time_s == log->last_time_s && map_get(&log->last_second, step) != NULL))) {
        return;
    }
    if (log->numbers[node] == 0) {
        log->numbers[node] = ++log->last_number;
    }
    fprintf(log->file, "%" PRId64 " %s - - %" PRId64 "\n", log->event_time_s ?: clock_wall_s(),
            step, log->numbers[node]);
}

void jobstate_add(struct jobstate *log, uint32_t node, const char *step, struct job_id job)
{
    if (log != NULL) {
        AUTO_FREE char *id = xasprintf("%d.%d", job.cluster, job.proc);

        add_line(log, node, step, job.cluster < 0 ? "-" : id);
    }
}

void jobstate_add_result(struct jobstate *log, uint32_t node, int32_t value)
{
    if (log != NULL) {
        AUTO_FREE char *text = xasprintf("%d", value);

        add_line(log, node, value == 0 ? "JOB_SUCCESS" : "JOB_FAILURE", text);
    }
}

void jobstate_begin_attempt(struct jobstate *log, uint32_t node)
{
    if (log != NULL) {
        log->numbers[node] = 0;
    }
}
