/* queries.c - the ads of the pool, of the queue and of the history. */
#include "daemons/cedar/tasks.h"
#include "lib/base/clock.h"
#include "lib/base/text.h"
#include "lib/classad/evaluate.h"
#include "lib/wire/address.h"

struct answer {
    struct session *session;
    bool is_message_each; /* or else all the ads are one message */
    int64_t count;
    const struct expr *constraint; /* for factories */
};

/* HTCondor's name for each attribute of a query may have a type before it. */
static const struct expr *part_of(const struct classad *request, const char *type, const char *name)
{
    AUTO_FREE char *own = xasprintf("%s%s", type, name);

    return classad_lookup(request, own) ?: classad_lookup(request, name);
}

/* A string of names, or a list of them. */
static void put_projection(const struct expr *projection, struct classad *query)
{
    const struct value value = expr_evaluate(projection, NULL, NULL);
    AUTO_STRINGS names = { 0 };
    AUTO_BUFFER list = { 0 };

    if (value.type == VALUE_STRING) {
        text_split(value.string, LIST_SEPARATORS, &names);
    }
    for (size_t i = 0; value.type == VALUE_LIST && i < value_list_count(value); i++) {
        const struct value item = value_list_item(value, i);

        text_split(item.type == VALUE_STRING ? item.string : "", LIST_SEPARATORS, &names);
    }
    ARRAY_FOREACH(name, &names) {
        buffer_printf(&list, "%s%s", list.length > 0 ? "," : "", *name);
    }
    classad_set_string(query, "Projection", buffer_text(&list));
}

static struct classad *translate(const char *command, const struct classad *request,
                                 const char *type, const char *limit_name)
{
    struct classad *query = message_header(command);
    const struct expr *constraint = part_of(request, type, "Requirements");
    const struct expr *projection = part_of(request, type, "Projection");
    const struct expr *limit = part_of(request, type, limit_name);
    struct value value;

    /* With none, a daemon can answer from its counts. */
    if (constraint != NULL &&
        !(expr_is_literal(constraint, &value) && expr_holds(constraint, NULL, NULL))) {
        classad_set(query, "Constraint", constraint);
    }
    if (projection != NULL) {
        put_projection(projection, query);
    }
    if (limit != NULL) {
        classad_set(query, "Limit", limit);
    }
    return query;
}

static void forbid_udp(struct classad *ad, const char *name)
{
    AUTO_FREE char *address = address_without_udp(classad_string(ad, name, ""));

    if (*address != '\0') {
        classad_set_string(ad, name, address);
    }
}

static int pass_pool_ad(struct classad *ad, void *session, struct error *error)
{
    struct writer *out = &((struct session *)session)->out;

    forbid_udp(ad, "MyAddress");
    forbid_udp(ad, "ScheddIpAddr");
    write_integer(out, true); /* there is one more */
    write_ad(out, ad);
    return session_keep_up(session, error);
}

static const char *type_here(const char *type)
{
    if (text_equal_nocase(type, "Any")) {
        return NULL;
    }
    return text_equal_nocase(type, "Slot") ? "Machine" : type;
}

/* This answer has no place for an error, so the program just loses its connection. */
int serve_ads(struct session *session, struct error *error)
{
    AUTO(classad) *request = session_listen_for_ad(session, error);
    AUTO_STRINGS types = { 0 };

    if (request == NULL) {
        return -1;
    }
    text_split(session->command->ad_type ?: classad_string(request, "TargetType", "Any"),
               LIST_SEPARATORS, &types);
    ARRAY_FOREACH(type, &types) {
        AUTO(classad) *query = translate("query-ads", request, *type, "LimitResults");

        if (type_here(*type) != NULL) {
            classad_set_string(query, "Type", type_here(*type));
        }
        if (client_query(session->daemon, query, pass_pool_ad, session, NULL, error) < 0) {
            return -1;
        }
    }
    session_say_integer(session, false);
    return 0;
}

/* HTCondor's collector holds these for whoever may read it. Ours are the negotiator's, which this
 * process asks in its own name. */
int serve_accounts(struct session *session, struct error *error)
{
    const struct destination destination = { .service = SERVICE_NEGOTIATOR, .never_repeats = true };
    AUTO(classad) *request = session_listen_for_ad(session, error);
    AUTO(client) *negotiator = request ? client_open(session->config, &destination, error) : NULL;

    if (negotiator == NULL) {
        return -1;
    }

    AUTO(classad) *query = translate("query-accounts", request, "", "LimitResults");

    classad_set_string(query, "Type", "Accounting");
    if (client_query(negotiator, query, pass_pool_ad, session, NULL, error) < 0) {
        return -1;
    }
    session_say_integer(session, false);
    return 0;
}

static int pass_job(struct classad *job, void *context, struct error *error)
{
    struct answer *answer = context;

    answer->count++;
    write_ad(&answer->session->out, job);
    if (answer->is_message_each) {
        session_say(answer->session);
    }
    return session_keep_up(answer->session, error);
}

/* A number in place of an owner marks an ad as no job's: 1 for the first, and 0 for the last. */
static struct classad *mark(int owner)
{
    struct classad *ad = classad_new();

    classad_set_integer(ad, "Owner", owner);
    return ad;
}

static int end_with_failure(struct session *session, const struct error *why)
{
    AUTO(classad) *last = mark(0);

    classad_set_integer(last, "ErrorCode", 1);
    classad_set_string(last, "ErrorString", why->message);
    session_say_ad(session, last);
    return -1;
}

static void put_counts(const struct classad *summary, const char *ours, const char *theirs,
                       struct classad *last)
{
    static const char *const states[] = { "Idle", "Running",   "Removed",
                                          "Held", "Completed", "Suspended" };
    AUTO_FREE char *total_name = xasprintf("%sJobs", theirs);
    int64_t total = 0;

    for (size_t i = 0; i < COUNT_OF(states); i++) {
        AUTO_FREE char *from = xasprintf("%s%s", ours, states[i]);
        AUTO_FREE char *to = xasprintf("%s%s", theirs, states[i]);

        classad_set_integer(last, to, classad_integer(summary, from, 0));
        total += classad_integer(summary, from, 0);
    }
    classad_set_integer(last, total_name, total);
}

static void end_with_totals(struct session *session, const struct classad *summary)
{
    AUTO(classad) *last = mark(0);
    const char *owner = classad_string(summary, "MyOwner", NULL);

    classad_set_string(last, "MyType", "Summary");
    classad_set_integer(last, "ErrorCode", 0);
    classad_set_integer(last, "ServerTime", clock_wall_s());
    put_counts(summary, "", "", last);
    put_counts(summary, "All", "Allusers", last);
    if (owner != NULL) {
        classad_set_string(last, "MyName", owner);
        put_counts(summary, "My", "My", last);
    }
    session_say_ad(session, last);
}

/* condor_q knows a factory by its file, which ours do not have. */
static int pass_factory(struct classad *factory, void *context, struct error *error)
{
    struct answer *answer = context;

    classad_set_string(factory, "JobMaterializeDigestFile", "");
    return answer->constraint == NULL || expr_holds(answer->constraint, factory, NULL)
               ? pass_job(factory, answer, error)
               : 0;
}

/* Of the clusters, only factories have ads of their own. */
static int pass_factories(struct answer *answer, const struct classad *query,
                          struct classad **summary, struct error *error)
{
    AUTO(classad) *all = message_header("query-jobs");

    answer->constraint = classad_lookup(query, "Constraint");
    classad_set(all, "Mine", classad_lookup(query, "Mine"));
    classad_set_string(all, "Summary", "factories");
    return client_query(answer->session->daemon, all, pass_factory, answer, summary, error);
}

static int pass_queue(struct session *session, const struct classad *request,
                      struct classad **summary, struct error *error)
{
    AUTO(classad) *query = translate("query-jobs", request, "", "LimitResults");
    struct answer answer = { session, .is_message_each = true };
    const bool wants_jobs = !classad_boolean(request, "NoProcAds", false);

    if (classad_boolean(request, "ProjectionIsGroupBy", false) ||
        classad_boolean(request, "QueryDefaultAutocluster", false)) {
        return error_set(error,
                         "Kuntur does not group jobs for HTCondor's programs (-autocluster)");
    }
    classad_set_boolean(query, "Mine",
                        classad_lookup(request, "MyJobs") != NULL &&
                            classad_boolean(request, "MyJobs", true));
    if (classad_boolean(request, "SummaryOnly", false)) {
        classad_set_string(query, "Summary", "totals");
    } else if (classad_boolean(request, "IncludeClusterAd", false)) {
        if (pass_factories(&answer, query, wants_jobs ? NULL : summary, error) < 0) {
            return -1;
        }
    } else if (!wants_jobs) {
        return error_set(error, "Kuntur has no job sets");
    }
    return *summary ? 0 : client_query(session->daemon, query, pass_job, &answer, summary, error);
}

int serve_jobs(struct session *session, struct error *error)
{
    AUTO(classad) *request = session_listen_for_ad(session, error);
    AUTO(classad) *summary = NULL;

    if (request == NULL || pass_queue(session, request, &summary, error) < 0) {
        return end_with_failure(session, error);
    }
    end_with_totals(session, summary);
    return 0;
}

static int pass_history(struct answer *answer, const struct classad *request, struct error *error)
{
    static const char *const settings[][2] = { { "Since", "Since" },
                                               { "ScanLimit", "ScanLimit" },
                                               { "HistoryReadForwards", "Forwards" } };
    const char *source = classad_string(request, "HistoryRecordSource", "");
    AUTO(classad) *query = translate("query-history", request, "", "NumJobMatches");

    if (*source != '\0' && !text_equal_nocase(source, "HISTORY")) {
        return error_set(error, "Kuntur keeps the history of jobs alone, and none of the kind %s",
                         source);
    }
    for (size_t i = 0; i < COUNT_OF(settings); i++) {
        if (classad_lookup(request, settings[i][0]) != NULL) {
            classad_set(query, settings[i][1], classad_lookup(request, settings[i][0]));
        }
    }
    answer->is_message_each = classad_boolean(request, "StreamResults", false);
    if (answer->is_message_each) {
        AUTO(classad) *first = mark(1);

        classad_set_boolean(first, "StreamResults", true);
        session_say_ad(answer->session, first);
    }
    return client_query(answer->session->daemon, query, pass_job, answer, NULL, error);
}

int serve_history(struct session *session, struct error *error)
{
    AUTO(classad) *request = session_listen_for_ad(session, error);
    AUTO(classad) *last = mark(0);
    struct answer answer = { .session = session };

    if (request == NULL || pass_history(&answer, request, error) < 0) {
        return end_with_failure(session, error);
    }
    classad_set_integer(last, "NumJobMatches", answer.count);
    classad_set_integer(last, "MalformedAds", 0);
    session_say_ad(session, last);
    return 0;
}
