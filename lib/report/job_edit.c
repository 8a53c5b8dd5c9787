#include "lib/report/job_edit.h"

#include "lib/base/tool.h"
#include "lib/classad/evaluate.h"
#include "lib/report/constraint.h"
#include "lib/report/job_selection.h"

const struct option_row schedd_options[] = {
    { "name", 1, .value = "NAME", .apply = option_set_text,
      .field = offsetof(struct destination, name), .help = "act at this schedd" },
    { "pool", 2, .value = "HOST[:PORT]", .apply = option_set_text,
      .field = offsetof(struct destination, pool),
      .help = "look that name up at this central manager" },
    { "debug", 2, .has_modifiers = true, .apply = option_refuse },
    { 0 },
};

static int add_selection(const struct job_edit *edit, struct classad *request, struct error *error)
{
    AUTO(expr) *constraint = NULL;
    AUTO_BUFFER jobs = { 0 };

    ARRAY_FOREACH(word, &edit->jobs) {
        if (job_selection_check(*word, error) < 0) {
            return -1;
        }
        buffer_printf(&jobs, "%s ", *word);
    }
    ARRAY_FOREACH(text, &edit->constraints) {
        if (constraint_narrow(&constraint, *text, error) < 0) {
            return -1;
        }
    }
    if (jobs.length == 0 && constraint == NULL && !edit->wants_all) {
        return error_set(error, "name a job, a cluster or a user; -help shows how");
    }
    if (constraint != NULL) {
        classad_set(request, "Constraint", constraint);
    }
    classad_set_string(request, "Jobs", buffer_text(&jobs));
    classad_set_boolean(request, "All", edit->wants_all);
    return 0;
}

static int64_t read_outcome(const struct classad *outcome, struct error *error)
{
    static const struct {
        const char *count;
        const char *cause;
    } refusals[] = {
        { "Denied", "belong to others" },
        { "BadStatus", "are leaving the queue" },
        { "TooLarge", "would grow too large" },
    };
    const int64_t done = classad_integer(outcome, "Done", 0);

    error_set(error, "no job in the queue fits; nothing was changed");
    for (size_t i = 0; i < COUNT_OF(refusals); i++) {
        const long long count = classad_integer(outcome, refusals[i].count, 0);

        if (count > 0) {
            error_set(error, "%lld of the jobs %s, and were not changed", count, refusals[i].cause);
        }
        if (count > 0 && done > 0) {
            tool_warn("%s", error->message);
        }
    }
    return done > 0 ? done : -1;
}

int64_t job_edit_send(const struct job_edit *edit, struct classad *request,
                      const struct classad *changes, struct error *error)
{
    if (add_selection(edit, request, error) < 0) {
        return -1;
    }

    AUTO(config) *config = config_load(&(struct config_request){ 0 }, error);
    AUTO(client) *client = config ? client_open(config, &edit->schedd, error) : NULL;
    AUTO_BUFFER body = { 0 };
    AUTO_MESSAGE reply = { 0 };

    if (changes != NULL) {
        classad_encode(changes, CLASSAD_OWN, &body);
    }
    if (client == NULL || client_call(client, request, &body, &reply, error) < 0) {
        return -1;
    }
    return read_outcome(reply.header, error);
}
