/* condor_wait - waits until the jobs in a job log have ended. */
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

#include "lib/base/clock.h"
#include "lib/base/options.h"
#include "lib/base/progress.h"
#include "lib/base/text.h"
#include "lib/base/tool.h"
#include "lib/classad/evaluate.h"
#include "lib/eventlog/reader.h"

enum {
    ANY = -1,
    ID_PARTS = 3, /* cluster, proc and subproc */
    STILL_WAITING = -1,
};

struct settings {
    const char *log;
    const char *job;
    int64_t id[ID_PARTS];
    int64_t wait_s;     /* or ANY */
    int64_t job_count;  /* 0 for all */
    int64_t event_kind; /* or ANY */
    int64_t event_count;
    bool shows_status;
    bool debugs;
    bool echoes;
    bool restyles;
    struct event_style style;
    bool reads_all;
};

struct progress {
    /* The jobs that have not ended. A value is a bit for each of a run of procs. */
    struct map waiting;
    int64_t waiting_count; /* of those, without factories */
    int64_t mentions;
    int64_t ended;
    int64_t wanted_events;
    struct meter meter;
};

static int take_job(struct settings *settings, const char *text, struct error *error)
{
    AUTO_STRINGS parts = { 0 };
    bool is_id = *text != '.' && strstr(text, "..") == NULL;

    text_split(text, ".", &parts);
    is_id = is_id && parts.count >= 1 && parts.count <= ID_PARTS;
    for (size_t i = 0; is_id && i < parts.count; i++) {
        is_id = text_to_integer(parts.items[i], ANY, INT32_MAX, &settings->id[i]);
    }
    if (!is_id) {
        return error_set(error, "\"%s\" is neither a cluster, such as 7, nor a job, such as 7.0",
                         text);
    }
    settings->job = text;
    return 0;
}

static int take_operand(struct option_use *use, struct error *error)
{
    struct settings *settings = use->target;

    if (settings->log == NULL) {
        settings->log = use->value;
        return 0;
    }
    if (settings->job != NULL) {
        return error_set(error, "\"%s\" is one too many: give one log, and one job or cluster",
                         use->value);
    }
    return take_job(settings, use->value, error);
}

static int take_every_cluster(struct option_use *use, struct error *error)
{
    return take_job(use->target, "-1", error);
}

static int take_job_count(struct option_use *use, struct error *error)
{
    if (!text_to_integer(use->value, 1, INT64_MAX, use->target)) {
        return error_set(error, "-num needs a whole number of 1 or more, not \"%s\"", use->value);
    }
    return 0;
}

static int take_echo(struct option_use *use, struct error *error)
{
    struct settings *settings = use->target;

    settings->echoes = true;
    settings->restyles |= *use->modifiers != '\0';
    return event_style_parse(use->modifiers, &settings->style, error) < 0
               ? error_prefix(error, "-echo:%s", use->modifiers)
               : 0;
}

static int take_event_id(struct option_use *use, struct error *error)
{
    struct settings *settings = use->target;
    const char *count = *use->modifiers != '\0' ? use->modifiers : "1";

    if (!text_to_integer(use->value, 0, 999, &settings->event_kind) ||
        !text_to_integer(count, 1, INT64_MAX, &settings->event_count)) {
        return error_set(error, "-event-id needs an event's number, and may have a count, as in "
                                "-event-id:2 12");
    }
    return 0;
}

#define SETS(name) .field = offsetof(struct settings, name)

/* clang-format off */
static const struct option_row options[] = {
    { .name = "wait", .shortest = 1, .value = "SECONDS", .apply = option_set_count, SETS(wait_s),
      .help = "give up after that long" },
    { .name = "num", .shortest = 1, .value = "COUNT", .apply = take_job_count, SETS(job_count),
      .help = "wait for only that many jobs to end" },
    { .name = "event-id", .value = "NUMBER", .has_modifiers = true, .apply = take_event_id,
      .help = "wait for an event of that kind instead, or with -event-id:N for N" },
    { .name = "allevents", .shortest = 3, .apply = option_set_flag, SETS(reads_all),
      .help = "read to the end of the log, whether or not its jobs have ended" },
    { .name = "status", .shortest = 1, .apply = option_set_flag, SETS(shows_status),
      .help = "print a line when a job is submitted, starts or ends" },
    { .name = "debug", .shortest = 1, .has_modifiers = true, .apply = option_set_flag, SETS(debugs),
      .help = "print those lines on standard error" },
    { .name = "echo", .has_modifiers = true, .apply = take_echo,
      .help = "print the jobs' events; -echo:JSON, -echo:XML, -echo:UTC and others convert them" },
    { .name = "log", .value = "LOG", .apply = option_set_text, SETS(log),
      .help = "another way to name the log" },
    { .name = "1", .apply = take_every_cluster },
    { 0 },
};
/* clang-format on */

static int read_command_line(char **argv, struct settings *settings, struct error *error)
{
    const struct command_line line = {
        .usage = "[OPTION]... LOG [CLUSTER[.PROC]]",
        .summary = "Waits until the jobs in a job log have completed or been removed.",
        .groups = (const struct option_group[]){ { options, settings }, { 0 } },
        .operand = take_operand,
    };

    if (options_parse(&line, argv, error) < 0) {
        return -1;
    }
    if (settings->log == NULL) {
        return error_set(error, "name the file that the submit file gave as its log");
    }
    if (settings->reads_all && settings->job_count > 0) {
        return error_set(error, "-allevents cannot be used with -num");
    }
    if (settings->reads_all && settings->wait_s == ANY) {
        settings->wait_s = 0;
    }
    return 0;
}

static bool is_selected(const struct settings *settings, const struct event *event)
{
    const int64_t id[ID_PARTS] = { event->id.cluster, event->id.proc, event->subproc };

    for (size_t i = 0; i < ID_PARTS; i++) {
        if (settings->id[i] != ANY && settings->id[i] != id[i]) {
            return false;
        }
    }
    return true;
}

static void set_waiting(struct progress *progress, const struct event *event, bool is_waiting)
{
    const uint32_t run_length = sizeof(uintptr_t) * CHAR_BIT;
    const uint32_t proc = event->id.proc;
    const uintptr_t bit = (uintptr_t)1 << proc % run_length;
    AUTO_FREE char *key =
        xasprintf("%d.%u.%d", event->id.cluster, proc / run_length, event->subproc);
    const uintptr_t before = (uintptr_t)map_get(&progress->waiting, key);
    const uintptr_t after = is_waiting ? before | bit : before & ~bit;

    if (after != before && event->id.proc >= 0) {
        progress->waiting_count += is_waiting ? 1 : -1;
    }
    if (after != 0) {
        map_put(&progress->waiting, key, (void *)after);
    } else {
        map_remove(&progress->waiting, key);
    }
}

static void show_status(const struct settings *settings, const struct event *event)
{
    AUTO_BUFFER what = { 0 };

    if (event->kind == EVENT_SUBMIT) {
        buffer_add_text(&what, "submitted");
    } else if (event->kind == EVENT_EXECUTE) {
        AUTO(classad) *details = event_details(event);

        buffer_add_text(&what, "executing on host ");
        text_add_printable(&what, classad_string(details, "ExecuteHost", ""));
    } else if (event->kind == EVENT_TERMINATED) {
        buffer_add_text(&what, "completed");
    } else if (event->kind == EVENT_ABORTED) {
        buffer_add_text(&what, "aborted");
    } else if (event->kind == settings->event_kind) {
        buffer_printf(&what, "event %d found", event->kind);
    } else {
        return;
    }
    fprintf(settings->debugs ? stderr : stdout, "%d.%d.%d %s\n", event->id.cluster, event->id.proc,
            event->subproc, buffer_text(&what));
}

static void follow(const struct settings *settings, const struct event *event,
                   struct progress *progress)
{
    const bool has_ended = event->kind == EVENT_TERMINATED || event->kind == EVENT_ABORTED;

    if (settings->restyles) {
        AUTO_BUFFER text = { 0 };

        event_restyle(event, &settings->style, clock_wall_s(), &text);
        fwrite(text.data, 1, text.length, stdout);
    } else if (settings->echoes) {
        fwrite(event->text, 1, event->length, stdout);
    }
    if (settings->shows_status || settings->debugs) {
        show_status(settings, event);
    }
    /* A job that starts has yet to end, even if its submit event went with an older log. */
    if (has_ended || event->kind == EVENT_SUBMIT || event->kind == EVENT_EXECUTE) {
        set_waiting(progress, event, !has_ended);
        progress->mentions++;
    }
    /* A factory counts as a job, since its log may for a moment show no other. */
    if (event->kind == EVENT_CLUSTER_SUBMIT || event->kind == EVENT_CLUSTER_REMOVE) {
        set_waiting(progress, event, event->kind == EVENT_CLUSTER_SUBMIT);
        progress->mentions++;
    }
    progress->ended += has_ended;
    progress->wanted_events += event->kind == settings->event_kind;
}

/* The lines of -status and -echo show progress by themselves. */
static void show_progress(const struct settings *settings, struct progress *progress)
{
    if (!settings->shows_status && !settings->debugs && !settings->echoes) {
        meter_update(&progress->meter, progress->ended,
                     settings->job_count ?: progress->ended + progress->waiting_count);
    }
}

PRINTF_LIKE(3, 4)
static int conclude(struct progress *progress, int status, const char *format, ...)
{
    va_list arguments;

    meter_clear(&progress->meter);
    va_start(arguments, format);
    vprintf(format, arguments);
    va_end(arguments);
    return status;
}

/* Each of these two returns the exit status, or STILL_WAITING. */
static int judge_counts(const struct settings *settings, struct progress *progress)
{
    if (settings->job_count > 0 && progress->ended >= settings->job_count) {
        /* Scripts look for HTCondor's spelling. */
        return conclude(progress, EXIT_SUCCESS, "Specifed number of jobs (%" PRId64 ") done.\n",
                        settings->job_count);
    }
    if (settings->event_kind != ANY && progress->wanted_events >= settings->event_count) {
        return conclude(progress, EXIT_SUCCESS, "Got %" PRId64 " events of id %" PRId64 "\n",
                        progress->wanted_events, settings->event_kind);
    }
    return STILL_WAITING;
}

static int judge_end_of_log(const struct settings *settings, struct progress *progress)
{
    struct error error;

    if (settings->reads_all) {
        return settings->wait_s == 0 ? EXIT_SUCCESS : STILL_WAITING;
    }
    if (progress->mentions == 0) {
        error_set(&error, "the log %s does not mention %s%s", settings->log,
                  settings->job ? "job " : "any job", settings->job ? settings->job : "");
        return tool_fail(&error);
    }
    if (settings->job_count == 0 && settings->event_kind == ANY &&
        map_count(&progress->waiting) == 0) {
        return conclude(progress, EXIT_SUCCESS, "All jobs done.\n");
    }
    return STILL_WAITING;
}

/* Reads all that the log holds by now, unless a count is reached before that. */
static int catch_up(const struct settings *settings, struct event_reader *reader,
                    struct progress *progress)
{
    int status = STILL_WAITING;

    while (status == STILL_WAITING) {
        struct event event;
        struct error error;

        switch (event_reader_next(reader, &event, &error)) {
        case EVENT_FOUND:
            if (is_selected(settings, &event)) {
                follow(settings, &event, progress);
                status = judge_counts(settings, progress);
            }
            break;
        case EVENT_SKIPPED:
            meter_clear(&progress->meter);
            tool_warn("%s", error.message);
            break;
        case EVENT_NOT_YET:
            return judge_end_of_log(settings, progress);
        case EVENT_FAILED:
            meter_clear(&progress->meter);
            return tool_fail(&error);
        }
    }
    return status;
}

static int wait_for_jobs(const struct settings *settings, struct event_reader *reader)
{
    const bool has_limit = settings->wait_s != ANY && settings->wait_s <= INT32_MAX;
    const int64_t end_ms = has_limit ? clock_steady_ms() + settings->wait_s * 1000 : INT64_MAX;
    struct progress progress = { .meter = { .label = "Waiting", .unit = PROGRESS_JOBS } };
    int status = STILL_WAITING;

    while ((status = catch_up(settings, reader, &progress)) == STILL_WAITING) {
        const int64_t left_ms = end_ms - clock_steady_ms();

        if (left_ms <= 0) {
            status = conclude(&progress, EXIT_FAILURE, "Time expired.\n");
            break;
        }
        (void)fflush(stdout);
        show_progress(settings, &progress);
        event_reader_wait(reader, left_ms);
    }
    map_release(&progress.waiting);
    return status;
}

int main(int argc, char **argv)
{
    struct settings settings = { .id = { ANY, ANY, ANY }, .wait_s = ANY, .event_kind = ANY };
    struct error error;

    (void)argc;
    if (read_command_line(argv, &settings, &error) < 0) {
        return tool_fail(&error);
    }

    AUTO(event_reader) *reader = event_reader_open(settings.log, &error);

    return tool_finish(reader ? wait_for_jobs(&settings, reader) : tool_fail(&error));
}
