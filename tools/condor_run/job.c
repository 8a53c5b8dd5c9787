#include "tools/condor_run/job.h"

#include <string.h>
#include <unistd.h>

#include "lib/base/text.h"
#include "lib/base/tool.h"
#include "lib/base/words.h"
#include "lib/classad/evaluate.h"
#include "lib/classad/printer.h"
#include "lib/job/environment.h"
#include "lib/job/substitution.h"
#include "lib/submit/submit.h"
#include "lib/submit/transaction.h"

struct submission {
    const struct job_plan *plan;
    struct transaction transaction;
    int32_t cluster;
};

static void add_setting(struct strings *lines, const char *command, const char *value)
{
    AUTO_BUFFER line = { 0 };

    buffer_printf(&line, "%s = ", command);
    for (; *value != '\0'; value++) {
        if (*value == '$') {
            buffer_add_text(&line, "$(DOLLAR)");
        } else {
            buffer_add_char(&line, *value);
        }
    }
    ARRAY_PUSH(lines, buffer_take(&line));
}

/* HTCondor's condor_run reads these three variables. */
static void add_requirements(struct strings *lines)
{
    static const char *const platform[][2] = { { "CONDOR_ARCH", "Arch" },
                                               { "CONDOR_OPSYS", "OpSys" } };
    const char *given = getenv("CONDOR_REQUIREMENTS") ?: "";
    AUTO_BUFFER text = { 0 };

    if (*given != '\0') {
        buffer_printf(&text, "(%s)", given);
    }
    for (size_t i = 0; i < COUNT_OF(platform); i++) {
        const char *value = getenv(platform[i][0]) ?: "";
        AUTO(expr) *literal = expr_from_value(value_string(value));

        if (*value != '\0') {
            buffer_printf(&text, "%sTARGET.%s == ", text.length > 0 ? " && " : "", platform[i][1]);
            expr_print(literal, SYNTAX_OLD, &text);
        }
    }
    if (text.length > 0) {
        add_setting(lines, "requirements", text.data);
    }
}

/* The user's lines come last, and so win. */
static void describe(const struct job_plan *plan, struct strings *lines)
{
    static const char *const always[] = {
        "executable = /bin/sh", /* until there is an ad */
        "transfer_executable = false", "should_transfer_files = YES", "stream_output = true",
        "stream_error = true",         "job_max_vacate_time = 10",
    };
    const struct errand *errand = plan->errand;
    AUTO_BUFFER files = { 0 };

    for (size_t i = 0; i < COUNT_OF(always); i++) {
        strings_add(lines, always[i]);
    }
    add_setting(lines, "output", relay_path(plan->relay, STDOUT_FILENO));
    add_setting(lines, "error", relay_path(plan->relay, STDERR_FILENO));
    if (plan->has_input) {
        add_setting(lines, "input", relay_path(plan->relay, STDIN_FILENO));
    }
    if (!errand->is_shell_line) {
        add_setting(lines, "periodic_remove", ONLY_ONCE);
    }
    ARRAY_FOREACH(file, &errand->sent_files) {
        buffer_printf(&files, "%s%s", files.length > 0 ? "," : "", *file);
    }
    if (files.length > 0) {
        add_setting(lines, "transfer_input_files", files.data);
        add_setting(lines, "preserve_relative_paths", "true");
    }
    add_requirements(lines);
    ARRAY_FOREACH(line, &errand->lines) {
        strings_add(lines, *line);
    }
}

static void set_literally(struct classad *job, const char *attribute, const char *text)
{
    AUTO_FREE char *literal = substitution_escape(text);

    classad_set_string(job, attribute, literal);
}

/* The others name folders that the job will not have. */
static bool is_passed(const char *entry, const struct errand *errand)
{
    return *entry != '=' && strchr(entry, '=') != NULL && !text_after(entry, "TMPDIR=") &&
           !text_after(entry, "TMP=") && !text_after(entry, "TEMP=") &&
           !(errand->uses_sandbox && text_after(entry, "PWD="));
}

/* Unlike getenv = true, it passes values of several lines, such as bash's exported functions. */
static void set_environment(const struct job_plan *plan, struct classad *job)
{
    const char *given = classad_string(job, "Environment", "");
    AUTO_BUFFER text = { 0 };

    if (!config_boolean(plan->config, "SUBMIT_ALLOW_GETENV")) {
        if (*given == '\0') {
            tool_warn("this site forbids passing the whole environment (SUBMIT_ALLOW_GETENV); name "
                      "what the command needs, as in -append 'getenv = PATH, HOME'");
        }
        return;
    }
    for (char **entry = environ; *entry != NULL; entry++) {
        AUTO_FREE char *literal = substitution_escape(*entry);

        if (is_passed(*entry, plan->errand)) {
            words_add(&text, literal);
        }
    }
    buffer_printf(&text, "%s%s", text.length > 0 && *given != '\0' ? " " : "", given);
    classad_set_string(job, "Environment", buffer_text(&text));
}

static void set_command(const struct job_plan *plan, struct classad *job)
{
    const struct strings *words = &plan->errand->words;
    const char *name = words->items[0];
    AUTO_BUFFER arguments = { 0 };

    for (size_t i = 1; i < words->count; i++) {
        AUTO_FREE char *literal = substitution_escape(words->items[i]);

        words_add(&arguments, literal);
    }
    set_literally(job, "Cmd", plan->program);
    classad_set_string(job, "Arguments", buffer_text(&arguments));
    classad_remove(job, "Args");
    if (plan->errand->uses_sandbox && *name != '/' && strchr(name, '/') != NULL) {
        classad_set_boolean(job, "TransferExecutable", true);
    }
}

static int set_folder(const struct job_plan *plan, struct classad *job, struct error *error)
{
    AUTO_FREE char *folder = xstrdup(classad_string(job, "Iwd", "/"));
    const struct expr *given = classad_lookup(job, "Requirements");
    AUTO_BUFFER requirements = { 0 };

    set_literally(job, "Iwd", folder);
    if (plan->errand->uses_sandbox || job_is_local(job)) {
        return 0;
    }
    classad_set_string(job, "TransferOutput", "");
    set_literally(job, "RemoteIwd", folder);
    classad_set_string(job, "FileSystemDomain",
                       config_text(plan->config, "FILESYSTEM_DOMAIN") ?: "");
    if (given != NULL) {
        buffer_add_char(&requirements, '(');
        expr_print(given, SYNTAX_OLD, &requirements);
        buffer_add_text(&requirements, ") && ");
    }
    buffer_add_text(&requirements, "(TARGET.FileSystemDomain == MY.FileSystemDomain)");
    return classad_set_text(job, "Requirements", requirements.data, error);
}

static struct classad *on_begin(void *context, struct error *error)
{
    struct submission *submission = context;
    struct classad *grant =
        transaction_begin(&submission->transaction, submission->plan->config,
                          &(struct destination){ .service = SERVICE_SCHEDD }, error);

    if (grant != NULL) {
        submission->cluster = job_id_of(grant).cluster;
        janitor_tell(submission->plan->janitor, submission->cluster);
    }
    return grant;
}

static int on_job(const struct classad *draft, int32_t proc, void *context, struct error *error)
{
    struct submission *submission = context;
    AUTO(classad) *cluster = classad_flatten(draft);
    AUTO(classad) *job = classad_new();

    set_command(submission->plan, cluster);
    set_environment(submission->plan, cluster);
    if (set_folder(submission->plan, cluster, error) < 0) {
        return -1;
    }
    classad_set_boolean(cluster, "LeaveJobInQueue", false);
    classad_set_parent(job, cluster);
    return transaction_add(&submission->transaction, job, proc == 0, error);
}

static void on_warning(const char *message, void *context)
{
    (void)context;
    tool_warn("%s", message);
}

int32_t job_submit(const struct job_plan *plan, struct error *error)
{
    static const struct submit_hooks hooks = { on_begin, on_job, on_warning };
    struct submission submission = { .plan = plan };
    AUTO_STRINGS lines = { 0 };

    describe(plan, &lines);

    const struct submit_request request = { .config = plan->config,
                                            .hooks = &hooks,
                                            .context = &submission,
                                            .before = lines,
                                            .queue = "1",
                                            .most_jobs = 1 };
    const bool is_queued = submit_read(&request, NULL, error) >= 0 &&
                           transaction_commit(&submission.transaction, error) == 0;

    if (submission.transaction.warning != NULL) {
        tool_warn("%s", submission.transaction.warning);
    }
    transaction_release(&submission.transaction);
    return is_queued ? submission.cluster : -1;
}
