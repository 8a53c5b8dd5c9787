/* condor_submit - queues the jobs of a submit description.
 *
 * Programs parse its standard output, so that is written only once the jobs are queued, and holds
 * exactly what HTCondor's does. */
#include <errno.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/base/clock.h"
#include "lib/base/file.h"
#include "lib/base/terminal.h"
#include "lib/base/text.h"
#include "lib/base/tool.h"
#include "lib/classad/evaluate.h"
#include "lib/client/patience.h"
#include "lib/submit/pretence.h"
#include "lib/submit/transaction.h"
#include "tools/condor_submit/command_line.h"
#include "tools/condor_submit/listing.h"

enum {
    PROGRESS_EVERY_JOBS = 10000,
    MOST_DOTS_ON_A_TERMINAL = 1000,
};

struct run {
    struct invocation invocation;
    struct transaction transaction;
    struct listing dry_run;
    struct listing verbose;
    struct classad *stamps; /* what the schedd adds to every job */
    int32_t cluster;
    bool is_factory;
    struct map warnings; /* those given so far, as keys */
    bool shows_progress; /* on the current line of the terminal */
};

static void show_progress(struct run *run, int32_t jobs)
{
    if (jobs > 0 && jobs % PROGRESS_EVERY_JOBS == 0 && terminal_is_lively(STDERR_FILENO)) {
        fprintf(stderr, "\rSubmitting: %" PRId32 " jobs so far", jobs);
        run->shows_progress = true;
    }
}

static void clear_progress(struct run *run)
{
    if (run->shows_progress) {
        fputs("\r\033[K", stderr);
        run->shows_progress = false;
    }
}

static struct classad *on_begin(void *context, struct error *error)
{
    struct run *run = context;
    const struct submit_request *request = &run->invocation.request;
    struct classad *grant =
        request->is_dry_run
            ? submit_pretend_grant(request->config)
            : transaction_begin(&run->transaction, request->config, &run->invocation.schedd, error);

    if (grant != NULL) {
        run->cluster = (int32_t)classad_integer(grant, "ClusterId", 0);
        run->stamps = classad_new();
        classad_set_string(run->stamps, "Owner", classad_string(grant, "Owner", ""));
        classad_set_integer(run->stamps, "QDate", clock_wall_s());
        classad_set_integer(run->stamps, "EnteredCurrentStatus", clock_wall_s());
    }
    return grant;
}

static int on_job(const struct classad *job, int32_t proc, void *context, struct error *error)
{
    struct run *run = context;
    const struct job_id id = { run->cluster, proc };

    show_progress(run, proc);
    run->is_factory |= proc == 0 && job_wants_factory(job);
    if (run->invocation.verbosity == VERBOSITY_VERBOSE &&
        listing_add(&run->verbose, job, id, run->stamps, error) < 0) {
        return -1;
    }
    return run->invocation.request.is_dry_run
               ? listing_add(&run->dry_run, job, id, run->stamps, error)
               : transaction_add(&run->transaction, job, proc == 0, error);
}

static void on_warning(const char *message, void *context)
{
    struct run *run = context;

    if (map_put(&run->warnings, message, run) == NULL) {
        clear_progress(run);
        tool_warn("%s", message);
    }
}

static void print_dots(int64_t jobs)
{
    const int64_t dots =
        jobs > MOST_DOTS_ON_A_TERMINAL && isatty(STDOUT_FILENO) ? MOST_DOTS_ON_A_TERMINAL : jobs;

    for (int64_t i = 0; i < dots; i++) {
        putchar_unlocked('.');
    }
}

static int report(struct run *run, int64_t jobs, struct error *error)
{
    const struct invocation *invocation = &run->invocation;
    const bool is_dry_run = invocation->request.is_dry_run;
    const bool lists_here = is_dry_run && text_equal(invocation->dry_run_file, "-");
    const char *heading = invocation->is_dump ? "Storing job ClassAd(s)"
                          : is_dry_run        ? "Dry-Run job(s)"
                                              : "Submitting job(s)";

    if (lists_here) {
        return 0;
    }
    if (invocation->verbosity == VERBOSITY_VERBOSE) {
        fputs(invocation->request.file != NULL ? heading : "", stdout);
        return listing_write(&run->verbose, "-", error);
    }
    if (invocation->verbosity == VERBOSITY_USUAL) {
        fputs(heading, stdout);
        print_dots(run->is_factory && !is_dry_run ? 0 : jobs);
        putchar('\n');
    }
    if (jobs > 0 && invocation->verbosity == VERBOSITY_TERSE) {
        printf("%" PRId32 ".0 - %" PRId32 ".%" PRId64 "\n", run->cluster, run->cluster, jobs - 1);
    } else if (jobs > 0) {
        printf("%" PRId64 " job(s) %s to cluster %" PRId32 ".\n", jobs,
               is_dry_run ? "dry-run" : "submitted", run->cluster);
    }
    return 0;
}

static int commit(struct run *run, int64_t jobs, struct error *error)
{
    if (run->invocation.request.is_dry_run) {
        clear_progress(run);
        return listing_write(&run->dry_run, run->invocation.dry_run_file, error);
    }
    if (run->shows_progress) {
        fprintf(stderr, "\rSubmitting: the schedd is storing %" PRId64 " jobs", jobs);
    }
    return jobs > 0 ? transaction_commit(&run->transaction, error) : 0;
}

static bool is_same_file(const char *a, const char *b)
{
    struct stat first;
    struct stat second;

    return a != NULL && b != NULL && stat(a, &first) == 0 && stat(b, &second) == 0 &&
           S_ISREG(first.st_mode) && first.st_dev == second.st_dev && first.st_ino == second.st_ino;
}

/* Leaves `*description` NULL if the command line says it all. */
static int open_description(const struct invocation *invocation, struct lines **description,
                            struct error *error)
{
    const struct submit_request *request = &invocation->request;

    if (is_same_file(request->file, invocation->dry_run_file)) {
        return error_set(error,
                         "the jobs' ads would overwrite the submit file %s; name another "
                         "file for them, or - for standard output",
                         request->file);
    }
    if (request->file != NULL) {
        *description = lines_open_file(request->file, error);
        return *description != NULL ? 0 : -1;
    }
    if (invocation->source == NULL && request->queue != NULL &&
        (request->is_interactive || request->before.count + request->appended.count > 0)) {
        return 0;
    }
    if (invocation->source == NULL && isatty(STDIN_FILENO)) {
        tool_warn("no submit file is named, so it is read from the keyboard; end it with Ctrl-D");
    }
    *description = lines_open_fd(STDIN_FILENO, "standard input");
    return 0;
}

static void release_attempt(struct run *run)
{
    classad_unref(TAKE(run->stamps));
    listing_release(&run->verbose);
    transaction_release(&run->transaction);
    run->verbose = (struct listing){ .form = LISTING_HEADED };
    run->transaction = (struct transaction){ .spools = run->invocation.spools };
}

/* Returns the number of jobs, or -1. */
static int64_t attempt(struct run *run, struct error *error)
{
    AUTO(lines) *description = NULL;

    release_attempt(run);
    if (open_description(&run->invocation, &description, error) < 0) {
        return -1;
    }

    const int64_t jobs = submit_read(&run->invocation.request, description, error);

    return jobs >= 0 && commit(run, jobs, error) == 0 ? jobs : -1;
}

/* A new attempt gets another cluster id, which the jobs may depend on, so it reads all again. */
static int64_t attempt_until_settled(struct run *run, struct error *error)
{
    struct patience patience = { 0 };
    int64_t jobs = 0;

    while ((jobs = attempt(run, error)) < 0 && transaction_was_cut(&run->transaction)) {
        if (error->number == ETIMEDOUT || lines_have_used_a_stream() ||
            !patience_wait(&patience, run->invocation.request.config, error)) {
            return error_prefix(error, "no job was queued, so submit again");
        }
    }
    return jobs;
}

/* With no file, the command line says it all. */
static void describe_interactive_job(struct invocation *invocation)
{
    struct submit_request *request = &invocation->request;

    if (invocation->source == NULL) {
        invocation->source = request->file =
            config_text(request->config, "INTERACTIVE_SUBMIT_FILE");
    }
    if (invocation->source == NULL && request->queue == NULL) {
        request->queue = "";
    }
}

static int enter_job(const struct run *run, struct error *error)
{
    const struct destination *schedd = &run->invocation.schedd;
    const char *const options[][2] = { { "-name", schedd->name },
                                       { "-pool", schedd->pool },
                                       { "-address", schedd->address } };
    AUTO_STRINGS words = { 0 };

    ARRAY_PUSH(&words, path_beside_program("condor_ssh_to_job"));
    text_split("-auto-retry -remove-on-interrupt", " ", &words);
    for (size_t i = 0; i < COUNT_OF(options); i++) {
        if (options[i][1] != NULL) {
            strings_add(&words, options[i][0]);
            strings_add(&words, options[i][1]);
        }
    }
    ARRAY_PUSH(&words, xasprintf("%" PRId32 ".0", run->cluster));
    (void)fflush(stdout);
    execv(words.items[0], strings_terminated(&words));
    return error_set_errno(error, "the job is queued, but %s cannot be run", words.items[0]);
}

static int submit(struct run *run, char **argv, struct error *error)
{
    static const struct submit_hooks hooks = { on_begin, on_job, on_warning };
    struct invocation *invocation = &run->invocation;

    if (invocation_parse(invocation, argv, error) < 0) {
        return -1;
    }
    invocation->request.config = config_load(&(struct config_request){ 0 }, error);
    if (invocation->request.config == NULL) {
        return -1;
    }
    invocation->request.hooks = &hooks;
    invocation->request.is_for_other_host = invocation->schedd.name || invocation->schedd.address;
    invocation->request.context = run;
    run->dry_run.form = invocation->is_dump ? LISTING_WHOLE : LISTING_DIFFERENCES;
    if (invocation->request.is_interactive) {
        describe_interactive_job(invocation);
    }

    const int64_t jobs = attempt_until_settled(run, error);

    clear_progress(run);
    if (run->transaction.warning != NULL) {
        tool_warn("%s", run->transaction.warning);
    }
    if (jobs < 0 || report(run, jobs, error) < 0) {
        return -1;
    }
    return jobs > 0 && invocation->request.is_interactive && !invocation->request.is_dry_run
               ? enter_job(run, error)
               : 0;
}

int main(int argc, char **argv)
{
    struct run run = { 0 };
    struct error error;

    (void)argc;

    const int status = submit(&run, argv, &error) < 0 ? tool_fail(&error) : EXIT_SUCCESS;

    release_attempt(&run);
    listing_release(&run.dry_run);
    map_release(&run.warnings);
    config_free(run.invocation.request.config);
    invocation_release(&run.invocation);
    return tool_finish(status);
}
