/* condor_ssh_to_job - a shell or a command in a running job, wherever the job runs. */
#include <stdio.h>
#include <unistd.h>

#include "lib/base/text.h"
#include "lib/base/tool.h"
#include "lib/base/words.h"
#include "lib/report/job_edit.h"
#include "tools/condor_ssh_to_job/openssh.h"
#include "tools/condor_ssh_to_job/session.h"

enum {
    SHELL_SIGNAL_BASE = 128
};

struct settings {
    struct caller caller;
    struct openssh_order openssh;
    bool retries;
    bool removes_on_interrupt;
    const char *key_folder; /* in a proxy */
};

#define FLAG(name) .apply = option_set_flag, .field = offsetof(struct settings, name)
#define TEXT(name) .apply = option_set_text, .field = offsetof(struct settings, name)

static int set_x11(struct option_use *use, struct error *error)
{
    (void)error;
    ((struct settings *)use->target)->openssh.x11_option = *use->row->name == 'X' ? "-X" : "-x";
    return 0;
}

static const struct option_row options[] = {
    { "auto-retry", 1, FLAG(retries), .help = "wait for the job to start" },
    { "ssh", 2, .value = "COMMAND", TEXT(openssh.command),
      .help = "go through OpenSSH's ssh, scp or sftp, with any options of its own" },
    { "shells", 2, .value = "LIST", TEXT(openssh.shells),
      .help = "run the first of these that the job has, and not $SHELL" },
    { "keygen-options", 1, .value = "OPTIONS", TEXT(openssh.keygen_options),
      .help = "give these to ssh-keygen, for the key of -ssh" },
    { "remove-on-interrupt", 1, FLAG(removes_on_interrupt),
      .help = "remove the job if a signal ends this command" },
    { "X", 1, .apply = set_x11, .help = "forward X11, through ssh" },
    { "x", 1, .apply = set_x11, .help = "do not forward X11" },
    { "debug", 1, FLAG(caller.is_verbose), .help = "tell of each step on standard error" },
    { "address", 2, .value = "ADDRESS", TEXT(caller.schedd.address),
      .help = "ask the schedd at this address" },
    { "key-folder", 0, .value = "FOLDER", TEXT(key_folder) },
    { 0 },
};

/* All that follows the job is the command's. */
static int take_job(struct option_use *use, struct error *error)
{
    struct settings *settings = use->target;

    if (!job_id_parse(use->value, &settings->caller.job)) {
        return error_set(error, "\"%s\" is not a job; write its id first, such as 12.0",
                         use->value);
    }
    settings->openssh.arguments = use->rest;
    while (*use->rest != NULL) {
        use->rest++;
    }
    return 0;
}

/* As in HTCondor, options after the job's id are ssh's: -NfL 8888:localhost:8888. */
static bool wants_openssh(const struct openssh_order *order)
{
    return order->command != NULL || (*order->arguments != NULL && **order->arguments == '-') ||
           (order->x11_option != NULL && text_equal(order->x11_option, "-X"));
}

static int visit(struct settings *settings, struct error *error)
{
    struct caller *caller = &settings->caller;
    struct openssh_order *order = &settings->openssh;
    const bool is_proxy = settings->key_folder != NULL;
    AUTO_FREE char *slot =
        is_proxy ? xstrdup("")
                 : caller_knock(caller, wants_openssh(order), settings->retries, error);

    if (slot == NULL) {
        return -1;
    }
    if (wants_openssh(order)) {
        order->command = order->command ?: "ssh";
        return openssh_run(caller, order, error);
    }

    AUTO(classad) *opening = caller_request(caller, "open");
    AUTO_BUFFER line = { 0 };

    /* As ssh does. */
    for (char **word = order->arguments; *word != NULL; word++) {
        buffer_printf(&line, "%s%s", word > order->arguments ? " " : "", *word);
    }
    classad_set_string(opening, "Line", buffer_text(&line));
    classad_set_string(opening, "Shells", order->shells);
    if (is_proxy && openssh_put_key(settings->key_folder, opening, error) < 0) {
        return -1;
    }

    const bool has_terminal = !is_proxy && line.length == 0 && isatty(STDIN_FILENO);

    if (has_terminal) {
        (void)fprintf(stderr, "Welcome to %s!\n", slot);
    }
    return session_run(caller, opening, has_terminal, error);
}

static void remove_job(const struct caller *caller)
{
    struct job_edit edit = { .schedd = caller->schedd };
    AUTO(classad) *request = message_header("remove-jobs");
    struct error error;

    ARRAY_PUSH(&edit.jobs, xasprintf("%d.%d", caller->job.cluster, caller->job.proc));
    classad_set_string(request, "Reason", "condor_ssh_to_job was interrupted");
    if (job_edit_send(&edit, request, NULL, &error) < 0) {
        tool_warn("cannot remove job %s: %s", edit.jobs.items[0], error.message);
    }
    strings_release(&edit.jobs);
}

static int run(struct settings *settings, struct error *error)
{
    struct caller *caller = &settings->caller;
    AUTO(config) *config = caller->config = config_load(&(struct config_request){ 0 }, error);
    static sigset_t signal_mask;

    if (config == NULL) {
        return -1;
    }
    settings->openssh.signal_mask = &signal_mask;
    caller->visit = unique_id_new();
    caller_hold_signals(&signal_mask);

    const int status = visit(settings, error);

    client_free(TAKE(caller->client));
    if (caller->interruption != 0) {
        if (settings->removes_on_interrupt) {
            remove_job(caller);
        }
        return SHELL_SIGNAL_BASE + caller->interruption;
    }
    if (status >= 0) {
        return status;
    }
    return caller->job.proc == WHOLE_CLUSTER
               ? error_prefix(error, "no session in cluster %d", caller->job.cluster)
               : error_prefix(error, "no session in job %d.%d", caller->job.cluster,
                              caller->job.proc);
}

int main(int argc, char **argv)
{
    static struct settings settings = { .caller.schedd.service = SERVICE_SCHEDD,
                                        .openssh.keygen_options = "" };
    const struct option_group groups[] = { { options, &settings },
                                           { schedd_options, &settings.caller.schedd },
                                           { 0 } };
    const struct command_line line = {
        .usage = "[OPTION]... CLUSTER[.PROC] [COMMAND]...",
        .summary =
            "Runs a shell or a command in a running job's folder, environment and container.",
        .groups = groups,
        .operand = take_job,
    };
    AUTO_STRINGS proxy_words = { 0 };
    struct error error;

    if (argc == 2 && text_equal(argv[1], PROXY_OPTION) && getenv(PROXY_VARIABLE) != NULL) {
        strings_add(&proxy_words, argv[0]);
        (void)words_split(getenv(PROXY_VARIABLE), &proxy_words);
        argv = strings_terminated(&proxy_words);
    }
    settings.openssh.shells = getenv("SHELL") ?: "";
    if (options_parse(&line, argv, &error) < 0) {
        return tool_fail(&error);
    }

    const int status = settings.openssh.arguments == NULL
                           ? error_set(&error, "name a job, such as 12.0")
                           : run(&settings, &error);

    return status < 0 ? tool_fail(&error) : status;
}
