/* condor_fetchlog - prints a daemon's log from any host of the pool. */
#include <stdio.h>
#include <string.h>

#include "lib/base/tool.h"
#include "lib/classad/evaluate.h"
#include "lib/report/host_order.h"

struct fetch {
    struct host_choice hosts; /* first, for its operands */
    char *source;             /* the master that answered first */
    int64_t offset;
    int64_t end;  /* the log's size at the start, since it may grow for ever */
    int64_t size; /* and at the last slice */
    const char *trouble;
};

/* The master serves the logs of all its daemons. */
static int accept_daemon(struct option_use *use, struct error *error)
{
    (void)use, (void)error;
    return 0;
}

static const struct option_row options[] = {
    { "pool", 1, .value = "HOST[:PORT]", .apply = option_set_text,
      .field = offsetof(struct host_choice, pool), .help = "find the host in this collector" },
    { "master", 1, .apply = accept_daemon },
    { "collector", 1, .apply = accept_daemon },
    { "negotiator", 1, .apply = accept_daemon },
    { "schedd", 2, .apply = accept_daemon },
    { "startd", 2, .apply = accept_daemon },
    { 0 },
};

static void print_slice(const char *host, const struct classad *answer, void *context)
{
    struct fetch *fetch = context;
    const char *text = classad_string(answer, "Text", "");
    const int64_t size = classad_integer(answer, "Size", 0);

    if (fetch->source == NULL) {
        fetch->source = xstrdup(host ? host : "");
        fetch->end = size;
    }
    if (host != NULL && strcmp(host, fetch->source) != 0) {
        fetch->trouble = "several masters have that name, and only the first one's log is shown; "
                         "condor_status -master lists their full names";
    } else if (size < fetch->size || (*text == '\0' && fetch->offset < fetch->end)) {
        fetch->trouble = "the log was rotated meanwhile; add .old to its name for all of it";
    } else {
        fputs(text, stdout);
        fetch->offset += (int64_t)strlen(text);
        fetch->size = size;
    }
}

static int run(struct fetch *fetch, char **argv, struct error *error)
{
    const struct option_group groups[] = { { options, &fetch->hosts }, { 0 } };
    const struct command_line line = {
        .usage = "[OPTION]... [HOST] DAEMON[.old]",
        .summary = "Prints a daemon's log, from any host of the pool.",
        .groups = groups,
        .operand = host_choice_take_name,
    };
    struct strings *operands = &fetch->hosts.names;
    AUTO(classad) *order = message_header("fetch-log");
    int status = EXIT_SUCCESS;

    if (options_parse(&line, argv, error) < 0) {
        return -1;
    }
    if (operands->count < 1 || operands->count > 2) {
        return error_set(error, "name a host and a log, as in `condor_fetchlog node7 STARTD`");
    }

    AUTO_FREE char *log = operands->items[--operands->count];

    classad_set_string(order, "Log", log);
    do {
        classad_set_integer(order, "Offset", fetch->offset);
        status = host_order_send(&fetch->hosts, order, print_slice, fetch);
    } while (status == EXIT_SUCCESS && fetch->trouble == NULL && fetch->offset < fetch->end);
    return fetch->trouble ? error_set(error, "%s", fetch->trouble) : status;
}

int main(int argc, char **argv)
{
    struct fetch fetch = { .hosts.service = SERVICE_MASTER };
    struct error error;
    const int status = run(&fetch, argv, &error);

    (void)argc;
    host_choice_release(&fetch.hosts);
    free(fetch.source);
    return status < 0 ? tool_fail(&error) : status;
}
