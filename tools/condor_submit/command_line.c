#include "tools/condor_submit/command_line.h"

#include <ctype.h>
#include <string.h>

#include "lib/base/options.h"
#include "lib/base/text.h"
#include "lib/submit/queue.h"

#define FIELD(name) offsetof(struct invocation, name)

static int set_terse(struct option_use *use, struct error *error)
{
    (void)error;
    ((struct invocation *)use->target)->verbosity = VERBOSITY_TERSE;
    return 0;
}

static int set_verbose(struct option_use *use, struct error *error)
{
    (void)error;
    ((struct invocation *)use->target)->verbosity = VERBOSITY_VERBOSE;
    return 0;
}

static int set_source(struct option_use *use, struct error *error)
{
    struct invocation *invocation = use->target;

    if (invocation->source != NULL) {
        return error_set(error, "both %s and %s are given as the submit file; submit one at a time",
                         invocation->source, use->value);
    }
    invocation->source = use->value;
    return 0;
}

static int start_queue(struct invocation *invocation, const char *text, struct error *error)
{
    if (invocation->queue.length > 0) {
        return error_set(error, "the command line has two queue statements; give one");
    }
    buffer_printf(&invocation->queue, " %s", text);
    return 0;
}

/* The statement is all the words up to the next option. */
static int set_queue(struct option_use *use, struct error *error)
{
    struct invocation *invocation = use->target;

    if (start_queue(invocation, "", error) < 0) {
        return -1;
    }
    for (bool is_after_from = false; *use->rest != NULL; use->rest++) {
        const char *word = *use->rest;

        if (word[0] == '-' && !isdigit((unsigned char)word[1]) && !(is_after_from && !word[1])) {
            break;
        }
        buffer_printf(&invocation->queue, " %s", word);
        is_after_from = text_equal_nocase(word, "from");
    }
    return 0;
}

static int add_appended(struct option_use *use, struct error *error)
{
    struct invocation *invocation = use->target;
    const char *statement = queue_statement_text(use->value + strspn(use->value, " \t"));

    if (statement != NULL) {
        return start_queue(invocation, statement, error);
    }
    strings_add(&invocation->request.appended, use->value);
    return 0;
}

static int add_batch_id(struct option_use *use, struct error *error)
{
    (void)error;
    ARRAY_PUSH((struct strings *)use->target, xasprintf("batch_id = %s", use->value));
    return 0;
}

static int ask_for_factory(struct option_use *use, struct error *error)
{
    (void)error;
    ARRAY_PUSH((struct strings *)use->target,
               xasprintf("max_materialize = $(max_materialize:%d)", INT32_MAX));
    return 0;
}

static int set_dump(struct option_use *use, struct error *error)
{
    struct invocation *invocation = use->target;

    (void)error;
    invocation->dry_run_file = use->value;
    invocation->is_dump = true;
    return 0;
}

static int set_most_jobs(struct option_use *use, struct error *error)
{
    if (!text_to_integer(use->value, INT64_MIN, INT64_MAX, use->target)) {
        return error_set(error, "-maxjobs needs a whole number, not \"%s\"", use->value);
    }
    return 0;
}

static int set_remote(struct option_use *use, struct error *error)
{
    struct invocation *invocation = use->target;

    (void)error;
    invocation->schedd.name = use->value;
    invocation->spools = true;
    return 0;
}

/* For an option that asks for what is always so. */
static int accept(struct option_use *use, struct error *error)
{
    (void)use;
    (void)error;
    return 0;
}

static int take_operand(struct option_use *use, struct error *error)
{
    struct invocation *invocation = use->target;

    if (use->value[strcspn(use->value, "=/")] != '=') {
        return set_source(use, error);
    }
    strings_add(&invocation->request.before, use->value);
    return 0;
}

static const struct option_row rows[] = {
    { "append", 1, .value = "LINE", .apply = add_appended,
      .help = "read this line just before each queue statement" },
    { "queue", 1, .apply = set_queue,
      .help = "the queue statement, up to the next option, for a file without one" },
    { "batch-name", 1, .value = "NAME", .apply = option_set_text,
      .field = FIELD(request.batch_name), .help = "the name under which condor_q groups the jobs" },
    { "batch-id", 7, .value = "ID", .apply = add_batch_id, .field = FIELD(request.appended),
      .help = "set JobBatchId" },
    { "file", 2, .value = "FILE", .apply = set_source, .help = "the submit file" },
    { "terse", 3, .apply = set_terse, .help = "print only the range of job ids" },
    { "verbose", 1, .apply = set_verbose, .help = "print each job's ad" },
    { "dry-run", 3, .value = "FILE", .apply = option_set_text, .field = FIELD(dry_run_file),
      .help = "write the jobs' ads to FILE (- is standard output), and queue nothing" },
    { "dump", 2, .value = "FILE", .apply = set_dump, .help = "the same, with each job's whole ad" },
    { "maxjobs", 3, .value = "COUNT", .apply = set_most_jobs, .field = FIELD(request.most_jobs),
      .help = "queue nothing if there are more jobs than this" },
    { "factory", 2, .apply = ask_for_factory, .field = FIELD(request.before),
      .help = "have the jobs enter the queue as the site's limits leave room for them" },
    { "single-cluster", 3, .apply = accept, .help = "make one cluster, as every submit does" },
    { "disable", 3, .apply = option_set_flag, .field = FIELD(request.skips_file_checks),
      .help = "do not check the input, output and log files" },
    { "allow-crlf-script", 8, .apply = option_set_flag, .field = FIELD(request.allows_crlf_script),
      .help = "only warn of a script whose #! line ends in CRLF" },
    { "unused", 1, .apply = option_set_flag, .field = FIELD(request.toggles_unused_warning),
      .help = "do not warn of macros that nothing uses" },
    { "name", 1, .value = "SCHEDD", .apply = option_set_text, .field = FIELD(schedd.name),
      .help = "submit to the schedd of this name" },
    { "pool", 2, .value = "HOST[:PORT]", .apply = option_set_text, .field = FIELD(schedd.pool),
      .help = "look for that name in this pool" },
    { "address", 2, .value = "ADDRESS", .apply = option_set_text, .field = FIELD(schedd.address),
      .help = "submit to the schedd at this address" },
    { "spool", 1, .apply = option_set_flag, .field = FIELD(spools),
      .help = "send the inputs to the schedd, which keeps the outputs for condor_transfer_data" },
    { "remote", 1, .value = "SCHEDD", .apply = set_remote, .help = "both -name and -spool" },
    { "interactive", 1, .apply = option_set_flag, .field = FIELD(request.is_interactive),
      .help = "run a shell in the job's place, with its requests, inputs and image" },
    { "password", 2, .apply = option_refuse },
    { "debug", 2, .has_modifiers = true, .apply = option_refuse },
    { "capabilities", 3, .has_modifiers = true, .apply = option_refuse },
    { 0 },
};

int invocation_parse(struct invocation *invocation, char **argv, struct error *error)
{
    const struct command_line line = {
        .usage = "[OPTION]... [NAME=VALUE]... [FILE] [-queue STATEMENT]",
        .summary = "Queues the jobs that FILE, or standard input, describes: all of them or none.",
        .groups = (const struct option_group[]){ { rows, invocation }, { 0 } },
        .operand = take_operand,
    };
    struct submit_request *request = &invocation->request;

    invocation->schedd.service = SERVICE_SCHEDD;
    if (options_parse(&line, argv, error) < 0) {
        return -1;
    }
    request->queue = invocation->queue.length > 0 ? buffer_text(&invocation->queue) : NULL;
    request->is_dry_run = invocation->dry_run_file != NULL;
    if (invocation->source == NULL || !text_equal(invocation->source, "-")) {
        request->file = invocation->source;
    } else if (invocation->verbosity == VERBOSITY_USUAL) {
        invocation->verbosity = VERBOSITY_VERBOSE;
    }
    return 0;
}

void invocation_release(struct invocation *invocation)
{
    strings_release(&invocation->request.before);
    strings_release(&invocation->request.appended);
    buffer_release(&invocation->queue);
}
