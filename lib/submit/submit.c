#include "lib/submit/submit.h"

#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "lib/base/clock.h"
#include "lib/job/job_id.h"
#include "lib/macro/expand.h"
#include "lib/macro/reader.h"
#include "lib/submit/advice.h"
#include "lib/submit/builder.h"
#include "lib/submit/items.h"
#include "lib/submit/settings.h"
#include "lib/submit/variables.h"

#define COMMAND_LINE "the command line"

struct submit {
    struct draft draft;
    struct settings settings;
    struct variables variables;
    struct builder builder;
    struct known_outputs known_outputs;
    struct classad *grant;
    int64_t most_jobs; /* that the schedd takes at once */
    struct buffer model_value;
    bool is_queuing; /* a queue statement is being carried out */
    bool has_queued; /* one has been */
};

static int fail_if_refused(const struct submit *submit, struct error *error)
{
    if (submit->draft.is_refused) {
        *error = submit->draft.refusal;
        return -1;
    }
    return 0;
}

static int begin_cluster(struct submit *submit, struct error *error)
{
    const struct submit_request *request = submit->draft.request;

    if (submit->grant != NULL) {
        return 0;
    }
    submit->draft.grant = submit->grant = request->hooks->begin(request->context, error);
    if (submit->grant == NULL) {
        return -1;
    }
    submit->variables.cluster = (int32_t)classad_integer(submit->grant, "ClusterId", 0);
    submit->most_jobs = classad_integer(submit->grant, "MostJobs", INT32_MAX);
    return settings_start(&submit->settings, &submit->draft, error);
}

/* `coming` counts this job and the rest for its item, so that a wild count is refused at once. */
static void check_job_count(struct submit *submit, const struct classad *job, int64_t coming)
{
    const int64_t made = submit->variables.proc;
    const int64_t most = submit->draft.request->most_jobs;
    const int64_t most_in_cluster = submit->draft.site.most_in_cluster;

    if (most > 0 && coming > most - made) {
        draft_refuse(&submit->draft, NULL,
                     "this makes more than the %" PRId64 " jobs that -maxjobs allows; queue fewer",
                     most);
    } else if (most_in_cluster > 0 && coming > most_in_cluster - made) {
        draft_refuse(&submit->draft, NULL,
                     "this makes more than the %" PRId64 " jobs that one cluster may have "
                     "(SUBMIT_MAX_PROCS_IN_CLUSTER); submit them in parts",
                     most_in_cluster);
    } else if (coming > submit->most_jobs - made && !job_wants_factory(job)) {
        draft_refuse(&submit->draft, NULL,
                     "one submit can have at most %" PRId64 " jobs (MAX_JOBS_PER_SUBMISSION); "
                     "submit them in parts, or set max_idle",
                     submit->most_jobs);
    } else if (coming > CLUSTER_JOB_LIMIT - made) {
        draft_refuse(&submit->draft, NULL,
                     "a cluster can have at most %d jobs; submit them in parts", CLUSTER_JOB_LIMIT);
    }
}

static int queue_job(struct submit *submit, int64_t coming, struct error *error)
{
    const struct submit_request *request = submit->draft.request;
    AUTO(classad) *job = builder_make_job(&submit->builder, &submit->draft);

    if (job != NULL) {
        check_job_count(submit, job, coming);
    }
    if (job == NULL || submit->draft.is_refused) {
        return fail_if_refused(submit, error);
    }
    advise_on_shared_output(&submit->draft, job, &submit->known_outputs);
    return request->hooks->add_job(job, submit->variables.proc++, request->context, error);
}

static void take_item(struct submit *submit, const struct queue_statement *statement,
                      const struct item *item)
{
    const char **values = submit->variables.values;
    const size_t found = item_split(item->text, values, statement->variables.count);

    advise_on_item(&submit->draft, statement, item, values, found);
    submit->variables.row = item->index;
}

static int queue_items(struct submit *submit, const struct queue_statement *statement,
                       struct items *items, struct error *error)
{
    struct variables *variables = &submit->variables;
    struct item item;
    int status = 0;

    while ((status = items_next(items, &item, error)) > 0) {
        take_item(submit, statement, &item);
        for (variables->step = 0; variables->step < statement->count; variables->step++) {
            if (submit->draft.request->is_interactive && variables->proc > 0) {
                draft_warn(&submit->draft, NULL, "-interactive queues only the first job");
                return 0;
            }
            if (queue_job(submit, statement->count - variables->step, error) < 0) {
                return -1;
            }
        }
    }
    return status;
}

/* A statement's variable may itself be a command, as in "queue arguments from". */
static int declare_variables(struct draft *draft, const struct strings *names, struct error *error)
{
    ARRAY_FOREACH(name, names) {
        if (macro_peek(draft->macros, *name) == NULL &&
            macro_define(draft->macros, *name, "", &draft->statement, error) < 0) {
            return -1;
        }
        (void)macro_find(draft->macros, *name);
    }
    return 0;
}

static int carry_out(struct submit *submit, const struct queue_statement *statement,
                     struct lines *below, struct error *error)
{
    struct draft *draft = &submit->draft;
    AUTO(items) *items = items_open(statement, &draft->statement, below, error);
    AUTO_FREE const char **values = xcalloc(statement->variables.count + 1, sizeof *values);
    const int32_t first_proc = submit->variables.proc;

    if (items == NULL || variables_reclaim_ids(&submit->variables, draft, error) < 0 ||
        declare_variables(draft, &statement->variables, error) < 0) {
        return -1;
    }
    settings_refresh(&submit->settings, draft);
    builder_start_statement(&submit->builder, draft);
    submit->variables.names = &statement->variables;
    submit->variables.values = values;

    const int status = queue_items(submit, statement, items, error);

    submit->variables.names = NULL;
    if (status == 0 && submit->variables.proc == first_proc) {
        draft_warn(draft, NULL, "this queue statement makes no jobs, since %s",
                   statement->count == 0 ? "its count is 0" : "it finds no items");
    }
    return status < 0 ? -1 : fail_if_refused(submit, error);
}

static int read_each(struct draft *draft, const struct strings *lines, struct error *error)
{
    ARRAY_FOREACH(line, lines) {
        AUTO_FREE char *name = xasprintf(ARGUMENT_ORIGIN "\"%.40s\"", *line);

        if (macro_read_text(draft->macros, *line, name, error) < 0) {
            return -1;
        }
    }
    return 0;
}

static int read_appended(struct draft *draft, struct error *error)
{
    const struct macro_origin origin = { .file = COMMAND_LINE };
    const char *batch_name = draft->request->batch_name;

    if (read_each(draft, &draft->request->appended, error) < 0) {
        return -1;
    }
    return batch_name ? macro_define(draft->macros, "batch_name", batch_name, &origin, error) : 0;
}

static int queue(struct submit *submit, const char *text, struct macro_origin origin,
                 struct lines *below, struct error *error)
{
    struct draft *draft = &submit->draft;
    AUTO_QUEUE_STATEMENT statement = { 0 };
    AUTO_BUFFER expanded = { 0 };

    if (submit->is_queuing) {
        error_set(error, "a queue statement cannot stand here; give it with -queue");
        return macro_blame(&origin, error);
    }
    submit->is_queuing = submit->has_queued = true;
    draft->statement = origin;
    if (read_appended(draft, error) < 0 || begin_cluster(submit, error) < 0 ||
        macro_expand(draft->macros, text, &origin, &expanded, NULL, error) < 0) {
        return -1;
    }
    if (queue_statement_parse(buffer_text(&expanded), &statement, error) < 0) {
        error_prefix(error, "queue statement");
        return macro_blame(&origin, error);
    }
    if (draft->request->is_sealed && queue_statement_looks_outside(&statement)) {
        error_set(error, "the items have to be listed here, with in or from (...)");
        return macro_blame(&origin, error);
    }
    if (carry_out(submit, &statement, below, error) < 0) {
        return -1;
    }
    submit->is_queuing = false;
    return 0;
}

static int on_statement(struct macro_reader *reader, const char *line, void *context,
                        struct error *error)
{
    struct submit *submit = context;
    const struct macro_origin origin = macro_reader_origin(reader);
    const char *text = queue_statement_text(line);

    if (text == NULL) {
        return 0;
    }
    if (submit->draft.request->queue != NULL) {
        error_set(error, "the command line has a queue statement too; remove one of them");
        return macro_blame(&origin, error);
    }
    return queue(submit, text, origin, macro_reader_lines(reader), error) < 0 ? -1 : 1;
}

static const char *on_live(const char *name, void *context)
{
    struct submit *submit = context;

    return variables_live(&submit->variables, &submit->draft, name);
}

static const char *on_fallback(const char *name, void *context)
{
    struct submit *submit = context;
    const struct classad *model = submit->draft.request->model;
    const char *attribute = text_after_nocase(name, "MY.");
    const struct expr *expr = model && attribute ? classad_lookup(model, attribute) : NULL;

    if (expr == NULL) {
        return variables_constant(&submit->variables, &submit->draft, name);
    }

    AUTO_BUFFER printed = { 0 };

    expr_print(expr, SYNTAX_OLD, &printed);
    buffer_truncate(&submit->model_value, 0);
    /* The value is expanded in its turn, and has to come out as it is. */
    for (const char *at = classad_string(model, attribute, printed.data); *at != '\0'; at++) {
        buffer_add(&submit->model_value, at, 1);
        buffer_add_text(&submit->model_value, *at == '$' ? "(DOLLAR)" : "");
    }
    return buffer_text(&submit->model_value);
}

static void on_undefined(const char *name, const struct macro_origin *origin, void *context)
{
    struct submit *submit = context;
    struct suggestion known = { .word = name };

    variables_suggest(&known);
    advise_on_undefined(&submit->draft, known, origin);
}

static const char *on_template(const char *category, const char *name, void *context,
                               struct error *error)
{
    struct config *config = ((struct submit *)context)->draft.request->config;
    AUTO_FREE char *knob = xasprintf("SUBMIT_TEMPLATE_%s", name);
    AUTO_STRINGS offered = { 0 };

    config_list(config, "SUBMIT_TEMPLATE_NAMES", &offered);
    ARRAY_FOREACH(each, &offered) {
        if (text_equal_nocase(category, "template") && text_equal_nocase(*each, name)) {
            return config_raw(config, knob) ?: "";
        }
    }
    error_set(error,
              "there is no %s : %s; write use template : NAME, with a name that the knob "
              "SUBMIT_TEMPLATE_NAMES lists",
              category, name);
    return NULL;
}

static void on_warning(const char *message, void *context)
{
    const struct submit_request *request = ((struct submit *)context)->draft.request;

    request->hooks->warn(message, request->context);
}

static int read_all(struct submit *submit, struct lines *description, struct error *error)
{
    struct draft *draft = &submit->draft;
    const struct submit_request *request = draft->request;
    struct macro_origin end = { .file = COMMAND_LINE };

    if (read_each(draft, &request->before, error) < 0 ||
        (description != NULL && macro_read(draft->macros, description, error) < 0) ||
        (request->queue != NULL && queue(submit, request->queue, end, NULL, error) < 0)) {
        return -1;
    }
    if (!submit->has_queued) {
        if (description != NULL) {
            end.file = lines_name(description);
            end.line = lines_number(description);
        }
        error_set(error, "there is no queue statement; end the description with a line \"queue\"");
        return macro_blame(&end, error);
    }
    if (submit->variables.proc > 0) {
        settings_warn_of_late(&submit->settings, draft);
        advise_on_macros(draft, &submit->settings);
    }
    return fail_if_refused(submit, error);
}

int64_t submit_read(const struct submit_request *request, struct lines *description,
                    struct error *error)
{
    const struct macro_dialect dialect = {
        .has_attributes = true,
        .is_sealed = request->is_sealed,
        .live = on_live,
        .fallback = on_fallback,
        .undefined = on_undefined,
        .statement = on_statement,
        .template = on_template,
        .warn = on_warning,
    };
    AUTO_FREE char *folder = request->folder ? xstrdup(request->folder) : getcwd(NULL, 0);

    if (folder == NULL) {
        return error_set_errno(error, "cannot tell which folder this is");
    }

    struct submit submit = { .variables = { .proc = request->first_proc,
                                            .submit_time = clock_wall_s() } };
    AUTO(macro_table) *macros = macro_table_new(&dialect, &submit);

    submit.draft = draft_make(request, macros, folder);

    const int status = read_all(&submit, description, error);

    builder_release(&submit.builder);
    free(submit.known_outputs.first);
    variables_release(&submit.variables);
    draft_release(&submit.draft);
    settings_release(&submit.settings);
    classad_unref(submit.grant);
    buffer_release(&submit.model_value);
    return status < 0 ? -1 : submit.variables.proc - request->first_proc;
}
