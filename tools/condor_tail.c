/* condor_tail - shows the end of a running job's output, wherever the job runs. */
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#include "lib/base/tool.h"
#include "lib/classad/evaluate.h"
#include "lib/job/job_id.h"
#include "lib/report/job_edit.h"

enum {
    USUAL_BYTES = 1024,
    POLL_MS = 250
};

struct source {
    int stream;
    const char *file; /* NULL for a stream */
    int64_t run;      /* that `offset` is of; 0 before the first answer */
    int64_t offset;
    bool is_done;
};

struct settings {
    struct destination schedd;
    int64_t most_bytes;
    bool follows;
    bool retries;
    bool wants_stderr;
    bool omits_stdout;
    bool has_job;
    struct job_id job;
    ARRAY(struct source) sources;
};

#define FLAG(name) .apply = option_set_flag, .field = offsetof(struct settings, name)

static const struct option_row options[] = {
    { "follow", 1, FLAG(follows), .help = "go on showing what is added, until the run ends" },
    { "stderr", 1, FLAG(wants_stderr), .help = "show standard error, and not standard output" },
    { "no-stdout", 2, FLAG(omits_stdout), .help = "leave out standard output" },
    { "maxbytes", 1, .value = "COUNT", .apply = option_set_count,
      .field = offsetof(struct settings, most_bytes),
      .help = "begin this many bytes before the end, and not 1024" },
    { "auto-retry", 1, FLAG(retries), .help = "wait for the job to start, and its files to exist" },
    { 0 },
};

static int add_operand(struct option_use *use, struct error *error)
{
    struct settings *settings = use->target;

    if (settings->has_job) {
        ARRAY_PUSH(&settings->sources, (struct source){ .file = use->value });
    } else if (!job_id_parse(use->value, &settings->job)) {
        return error_set(error, "\"%s\" is not a job; write its id first, such as 12.0",
                         use->value);
    }
    settings->has_job = true;
    return 0;
}

static int choose_sources(struct settings *settings, struct error *error)
{
    if (!settings->has_job) {
        return error_set(error, "name a job, such as 12.0");
    }
    if (settings->wants_stderr) {
        ARRAY_PUSH(&settings->sources, (struct source){ .stream = STDERR_FILENO });
    }
    if (settings->sources.count == 0 && !settings->omits_stdout) {
        ARRAY_PUSH(&settings->sources, (struct source){ .stream = STDOUT_FILENO });
    }
    if (settings->sources.count == 0) {
        return error_set(error, "-no-stdout leaves nothing to show; add -stderr, or name a file");
    }
    return 0;
}

static struct classad *request_for(const struct settings *settings, const struct source *source)
{
    struct classad *request = message_header("tail-job");

    job_id_put(settings->job, request);
    if (source->file != NULL) {
        classad_set_string(request, "File", source->file);
    } else {
        classad_set_integer(request, "Stream", source->stream);
    }
    /* An offset of 0 would be the start, so with no bytes wanted one is fetched and not shown. */
    classad_set_integer(request, "Offset",
                        source->run > 0 ? source->offset
                                        : -(settings->most_bytes > 0 ? settings->most_bytes : 1));
    if (settings->follows) {
        AUTO_FREE char *id = xasprintf("%d.%p", getpid(), (const void *)source);

        classad_set_string(request, "Follower", id);
    }
    return request;
}

static int note_absence(const struct settings *settings, struct source *source,
                        const struct classad *answer, struct error *error)
{
    const bool has_exited = classad_boolean(answer, "HasExited", false);
    const char *reason = classad_string(answer, "Unavailable", "");

    if (source->run > 0) {
        source->is_done = has_exited || !classad_boolean(answer, "IsRunning", false);
        return 0;
    }
    if (settings->retries && !has_exited && !classad_boolean(answer, "IsOver", false)) {
        return 0;
    }
    return error_set(
        error, "%s%s", reason,
        has_exited || classad_boolean(answer, "IsOver", false) ? "" : "; -auto-retry waits");
}

/* Returns 1 if there is more to fetch at once. */
static int fetch(struct client *client, struct settings *settings, struct source *source,
                 int64_t *room, struct error *error)
{
    AUTO(classad) *request = request_for(settings, source);
    AUTO_MESSAGE reply = { 0 };

    if (client_call(client, request, NULL, &reply, error) < 0) {
        return -1;
    }

    const struct classad *answer = reply.header;
    const int64_t run = classad_integer(answer, "NumShadowStarts", source->run);
    const int64_t length = reply.end - reply.body;

    settings->job.proc = (int32_t)classad_integer(answer, "ProcId", settings->job.proc);
    if (source->run > 0 && run != source->run) {
        source->is_done = true;
        return 0;
    }
    if (classad_lookup(answer, "Failure") != NULL) {
        return error_set(error, "%s", classad_string(answer, "Failure", ""));
    }
    if (classad_lookup(answer, "Unavailable") != NULL) {
        return note_absence(settings, source, answer, error);
    }

    const int64_t shown = length < *room ? length : *room;

    if (fwrite(reply.body, 1, shown, stdout) < (size_t)shown || fflush(stdout) != 0) {
        return error_set_errno(error, "cannot write the output");
    }
    *room -= shown;
    source->run = run;
    source->offset = (int64_t)((uint64_t)classad_integer(answer, "Offset", 0) + length);

    const bool has_more = !classad_boolean(answer, "IsAtEnd", true) && *room > 0;

    source->is_done =
        !has_more && (!settings->follows || classad_boolean(answer, "HasExited", false));
    return has_more;
}

/* What is added to a file that is followed is shown whole. */
static int show_news(struct client *client, struct settings *settings, struct source *source,
                     struct error *error)
{
    int64_t room = source->run > 0 ? INT64_MAX : settings->most_bytes;
    int status = 1;

    while (status > 0) {
        status = fetch(client, settings, source, &room, error);
    }
    return status;
}

static int tail(struct settings *settings, struct error *error)
{
    AUTO(config) *config = config_load(&(struct config_request){ 0 }, error);
    AUTO(client) *client = config ? client_open(config, &settings->schedd, error) : NULL;

    while (client != NULL) {
        bool is_done = true;

        ARRAY_FOREACH(source, &settings->sources) {
            if (!source->is_done && show_news(client, settings, source, error) < 0) {
                return settings->job.proc == WHOLE_CLUSTER
                           ? error_prefix(error, "cannot tail cluster %d", settings->job.cluster)
                           : error_prefix(error, "cannot tail job %d.%d", settings->job.cluster,
                                          settings->job.proc);
            }
            is_done &= source->is_done;
        }
        if (is_done) {
            return 0;
        }
        (void)nanosleep(&(struct timespec){ .tv_nsec = POLL_MS * 1000000L }, NULL);
    }
    return -1;
}

int main(int argc, char **argv)
{
    static struct settings settings = { .schedd.service = SERVICE_SCHEDD,
                                        .most_bytes = USUAL_BYTES };
    const struct option_group groups[] = { { options, &settings },
                                           { schedd_options, &settings.schedd },
                                           { 0 } };
    const struct command_line line = {
        .usage = "[OPTION]... CLUSTER[.PROC] [FILE]...",
        .summary = "Shows the end of a running job's standard output, or of files in its folder.",
        .groups = groups,
        .operand = add_operand,
    };
    struct error error;

    (void)argc;
    if (options_parse(&line, argv, &error) < 0 || choose_sources(&settings, &error) < 0 ||
        tail(&settings, &error) < 0) {
        return tool_fail(&error);
    }
    return tool_finish(EXIT_SUCCESS);
}
