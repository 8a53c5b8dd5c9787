#include "lib/report/job_action.h"

#include <inttypes.h>
#include <pwd.h>
#include <stdio.h>
#include <unistd.h>

#include "lib/base/text.h"
#include "lib/base/tool.h"
#include "lib/classad/evaluate.h"
#include "lib/job/job_id.h"
#include "lib/report/constraint.h"
#include "lib/report/fetch.h"
#include "lib/report/job_selection.h"
#include "lib/report/report_options.h"

/* The command line */

static int add_operand(struct option_use *use, struct error *error)
{
    struct job_order *order = use->target;
    struct job_id id;

    if (job_selection_check(use->value, error) < 0) {
        return -1;
    }
    const bool is_single = job_id_parse(use->value, &id) && id.proc != WHOLE_CLUSTER;

    strings_add(is_single ? &order->jobs : &order->groups, use->value);
    return 0;
}

#define AT(member) .field = offsetof(struct job_order, member)

static const struct option_row options[] = {
    { "all", 1, .apply = option_set_flag, AT(wants_all),
      .help = "all of your jobs, or everyone's for a queue super user" },
    { "constraint", 1, .value = "EXPRESSION", .apply = option_add_text, AT(constraints),
      .help = "the jobs that satisfy this" },
    { "reason", 1, .value = "TEXT", .apply = option_set_text, AT(reason),
      .help = "record this as the reason" },
    { "totals", 3, .apply = option_set_flag, AT(shows_totals),
      .help = "end with a count of each outcome" },
    { "name", 1, .value = "NAME", .apply = option_set_text, AT(schedd_name),
      .help = "act in this schedd's queue" },
    { "pool", 1, .value = "HOST[:PORT]", .apply = option_set_text, AT(pool),
      .help = "look that name up at this central manager" },
    { "addr", 2, .value = "ADDRESS", .apply = option_set_text, AT(schedd_address),
      .help = "act in the queue of the schedd at this address" },
    { "long", 1, .apply = option_refuse },
    { "debug", 1, .has_modifiers = true, .apply = option_refuse },
    { "held", 3, "hold", .apply = option_refuse },
    { 0 },
};

void job_order_parse(struct job_order *order, const char *summary, struct option_group own,
                     char **argv)
{
    const struct option_group groups[] = { { options, order }, own, { 0 } };
    const struct command_line line = {
        .usage = "[OPTION]... [CLUSTER.PROC | CLUSTER | USER]...",
        .summary = summary,
        .groups = groups,
        .operand = add_operand,
    };
    struct error error;

    if (options_parse(&line, argv, &error) < 0) {
        exit(tool_fail(&error));
    }
}

void job_order_release(struct job_order *order)
{
    strings_release(&order->jobs);
    strings_release(&order->groups);
    strings_release(&order->constraints);
}

/* Asking the schedd */

struct outcome {
    int64_t done;
    int64_t not_found;
    int64_t bad_status;
    int64_t already_done;
    int64_t denied;
};

struct session {
    const struct job_order *order;
    const struct job_action *action;
    struct client *client;
    const char *reason; /* NULL leaves it to the schedd */
    struct outcome totals;
    bool has_failed;
};

/* Without `jobs` and `constraint`, it acts on all. */
static int act(struct session *session, const char *jobs, const struct expr *constraint,
               struct outcome *outcome, struct error *error)
{
    AUTO(classad) *request = message_header(session->action->command);
    AUTO_MESSAGE reply = { 0 };

    if (jobs != NULL) {
        classad_set_string(request, "Jobs", jobs);
    }
    if (constraint != NULL) {
        classad_set(request, "Constraint", constraint);
    }
    if (jobs == NULL && constraint == NULL) {
        classad_set_boolean(request, "All", true);
    }
    if (session->action->flag != NULL) {
        classad_set_boolean(request, session->action->flag, true);
    }
    if (session->reason != NULL) {
        classad_set_string(request, "Reason", session->reason);
    }
    if (session->order->subcode != 0) {
        classad_set_integer(request, "SubCode", session->order->subcode);
    }
    if (client_call(session->client, request, NULL, &reply, error) < 0) {
        return -1;
    }
    *outcome = (struct outcome){ .done = classad_integer(reply.header, "Done", 0),
                                 .bad_status = classad_integer(reply.header, "BadStatus", 0),
                                 .already_done = classad_integer(reply.header, "AlreadyDone", 0),
                                 .denied = classad_integer(reply.header, "Denied", 0) };
    session->totals.done += outcome->done;
    session->totals.bad_status += outcome->bad_status;
    session->totals.already_done += outcome->already_done;
    session->totals.denied += outcome->denied;
    return 0;
}

/* `which` completes "All jobs". */
static int act_on_many(struct session *session, const char *jobs, const struct expr *constraint,
                       const char *which, struct error *error)
{
    const struct job_action *action = session->action;
    AUTO_BUFFER words = { 0 };
    struct outcome outcome;

    if (act(session, jobs, constraint, &outcome, error) < 0) {
        return -1;
    }
    text_add_printable(&words, which);
    if (outcome.done > 0) {
        printf("All jobs%s have been %s\n", buffer_text(&words), action->done);
    } else {
        fprintf(stderr, "Couldn't find/%s all jobs%s\n", action->verb, buffer_text(&words));
        session->has_failed = true;
    }
    if (outcome.denied > 0) {
        tool_warn("you may not %s %" PRId64 " of those jobs, which belong to others", action->verb,
                  outcome.denied);
    }
    return 0;
}

static int act_on_groups(struct session *session, struct error *error)
{
    ARRAY_FOREACH(group, &session->order->groups) {
        struct job_id id;
        AUTO_FREE char *which = job_id_parse(*group, &id) ? xasprintf(" in cluster %d", id.cluster)
                                                          : xasprintf(" of user \"%s\"", *group);

        if (act_on_many(session, *group, NULL, which, error) < 0) {
            return -1;
        }
    }
    return 0;
}

/* A constraint narrows any clusters and owners, and is reported with them as one expression. */
static int act_on_matches(struct session *session, const struct expr *constraint,
                          struct error *error)
{
    const struct job_order *order = session->order;
    const bool has_parts = order->constraints.count > 1 || order->groups.count > 0;
    AUTO_BUFFER jobs = { 0 };
    AUTO_BUFFER which = { 0 };

    buffer_add_text(&which, " matching constraint (");
    ARRAY_FOREACH(text, &order->constraints) {
        buffer_printf(&which, has_parts ? "%s(%s)" : "%s%s",
                      text == order->constraints.items ? "" : " && ", *text);
    }
    ARRAY_FOREACH(group, &order->groups) {
        struct job_id id;

        buffer_add_text(&which, jobs.length == 0 ? " && (" : " || ");
        if (job_id_parse(*group, &id)) {
            buffer_printf(&which, "ClusterId == %d", id.cluster);
        } else {
            buffer_printf(&which, "Owner == \"%s\"", *group);
        }
        buffer_printf(&jobs, "%s%s", jobs.length == 0 ? "" : " ", *group);
    }
    buffer_add_text(&which, jobs.length > 0 ? "))" : ")");
    return act_on_many(session, jobs.data, constraint, buffer_text(&which), error);
}

/* Single jobs fail only if all of them do. Programs rely on that when they name a batch of jobs,
 * some of which have just left the queue. */
static int act_on_jobs(struct session *session, struct error *error)
{
    const struct job_action *action = session->action;
    bool any_is_done = false;

    ARRAY_FOREACH(job, &session->order->jobs) {
        struct outcome outcome;

        if (act(session, *job, NULL, &outcome, error) < 0) {
            return -1;
        }
        any_is_done |= outcome.done > 0;
        if (outcome.done > 0) {
            printf("Job %s %s\n", *job, action->done);
        } else if (outcome.denied > 0) {
            fprintf(stderr, "Permission denied to %s job %s\n", action->verb, *job);
        } else if (outcome.already_done > 0) {
            fprintf(stderr, "Job %s %s\n", *job, action->already_done);
        } else if (outcome.bad_status > 0) {
            fprintf(stderr, "Job %s %s\n", *job, action->bad_status);
        } else {
            fprintf(stderr, "Job %s not found\n", *job);
            session->totals.not_found++;
        }
    }
    session->has_failed |= session->order->jobs.count > 0 && !any_is_done;
    return 0;
}

static int act_on_order(struct session *session, const struct expr *constraint, struct error *error)
{
    const struct outcome *totals = &session->totals;
    int status = 0;

    if (constraint != NULL) {
        status = act_on_matches(session, constraint, error);
    } else if (session->order->wants_all) {
        status = act_on_many(session, NULL, NULL, "", error);
    } else {
        status = act_on_groups(session, error);
    }
    if (status < 0 || act_on_jobs(session, error) < 0) {
        return -1;
    }
    if (session->order->shows_totals) {
        printf("%" PRId64 " Succeeded, 0 Failed, %" PRId64 " Not Found, %" PRId64
               " Bad Status, %" PRId64 " Already Done, %" PRId64 " Permission Denied\n",
               totals->done, totals->not_found, totals->bad_status, totals->already_done,
               totals->denied);
    }
    return 0;
}

/* Finds every mistake before any job is touched, and makes the constraints into one. */
static int check_order(const struct job_order *order, struct expr **constraint, struct error *error)
{
    const bool names_some = order->jobs.count + order->groups.count > 0;

    if (!names_some && !order->wants_all && order->constraints.count == 0) {
        return error_set(error, "name a job, a cluster or a user, or give -constraint or -all");
    }
    if (names_some && order->wants_all) {
        return error_set(error, "-all cannot be given with a job, a cluster or a user");
    }
    ARRAY_FOREACH(text, &order->constraints) {
        if (constraint_narrow(constraint, *text, error) < 0) {
            return -1;
        }
    }
    if (*constraint != NULL && order->jobs.count > 0) {
        tool_warn("-constraint selects jobs besides those named by id, and does not narrow them");
    }
    return 0;
}

static char *signed_reason(const char *reason)
{
    const struct passwd *account = getpwuid(geteuid());

    return account ? xasprintf("%s (by user %s)", reason, account->pw_name) : xstrdup(reason);
}

int job_order_run(const struct job_order *order, const struct job_action *action)
{
    const struct destination schedd = { .service = SERVICE_SCHEDD,
                                        .name = order->schedd_name,
                                        .pool = order->pool,
                                        .address = order->schedd_address };
    AUTO(expr) *constraint = NULL;
    AUTO(config) *config = NULL;
    struct error error;

    if (check_order(order, &constraint, &error) < 0 || config_require(&config, &error) < 0) {
        return tool_fail(&error);
    }
    AUTO(client) *client = client_open(config, &schedd, &error);
    AUTO_FREE char *reason = order->reason ? signed_reason(order->reason) : NULL;
    struct session session = { order, action, client, .reason = reason };

    if (client == NULL || act_on_order(&session, constraint, &error) < 0) {
        return tool_fail(&error);
    }
    return tool_finish(session.has_failed ? EXIT_FAILURE : EXIT_SUCCESS);
}
