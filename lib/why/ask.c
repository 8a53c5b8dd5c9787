#include "lib/why/ask.h"

#include <inttypes.h>
#include <pwd.h>
#include <sys/param.h>
#include <unistd.h>

#include "lib/base/clock.h"
#include "lib/base/text.h"
#include "lib/classad/evaluate.h"
#include "lib/match/reason.h"
#include "lib/report/constraint.h"
#include "lib/why/error_files.h"
#include "lib/why/explain.h"
#include "lib/why/phrase.h"

enum {
    KIN_IN_A_QUERY = 5000, /* for a single job to be compared with */
    CLUSTERS_FOR_A_SLOT = 500,
};

struct inquiry {
    struct config *config;
    const struct why_question *question;
    struct why_facts *facts;
    struct client *schedd;
};

static int take_job(struct classad *ad, void *context, struct error *error)
{
    (void)error;
    why_facts_add_job(context, ad);
    return 0;
}

static int take_slot(struct classad *ad, void *context, struct error *error)
{
    (void)error;
    why_facts_add_slot(context, ad);
    return 0;
}

/* Asks the collector or the negotiator for ads of one type. `constraint` may be NULL. */
static int ask_pool(const struct inquiry *inquiry, const char *type, const struct expr *constraint,
                    client_ad_fn *each, void *context, struct error *error)
{
    const bool is_accounting = text_equal(type, "Accounting");
    const bool is_absent = text_equal(type, "Absent");
    const struct destination daemon = { is_accounting ? SERVICE_NEGOTIATOR : SERVICE_COLLECTOR,
                                        .pool = inquiry->question->schedd.pool };
    AUTO(classad) *request = message_header(is_accounting ? "query-accounts" : "query-ads");
    struct config *config = inquiry->config;

    classad_set_string(request, "Type", is_absent ? "Machine" : type);
    classad_set_boolean(request, "Absent", is_absent);
    if (constraint != NULL) {
        classad_set(request, "Constraint", constraint);
    }
    return ad_query(&config, &daemon, request, each, context, NULL, error);
}

/* Jobs */

/* The whole ad of the job, or of any job of the cluster. `found` stays empty if there is none. */
static int find_job(const struct inquiry *inquiry, struct job_id id, struct ad_list *found,
                    struct error *error)
{
    static const char *const commands[] = { "query-jobs", "query-history" };

    for (size_t i = 0; i < COUNT_OF(commands) && found->count == 0; i++) {
        AUTO(classad) *request = message_header(commands[i]);

        classad_set_string(request, "Jobs", phrase_id(id).text);
        classad_set_integer(request, "Limit", 1);
        if (client_query(inquiry->schedd, request, ad_list_take, found, NULL, error) < 0) {
            return -1;
        }
    }
    return 0;
}

/* The queue first, since a job may move to the history meanwhile. */
static int gather_jobs(const struct inquiry *inquiry, const struct classad *known,
                       struct error *error)
{
    static const char *const commands[] = { "query-jobs", "query-history" };
    struct why_facts *facts = inquiry->facts;
    const struct phrase cluster =
        phrase_id((struct job_id){ facts->subject.cluster, WHOLE_CLUSTER });
    AUTO_FREE char *is_node = xasprintf("DAGManJobId == %s", cluster.text);
    AUTO_FREE char *projection = why_facts_projection();
    /* Its wait depends on all that are ahead of it. */
    const bool is_idle = classad_integer(known, "JobStatus", 0) == JOB_IDLE;

    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        AUTO(classad) *request = message_header(commands[i]);

        classad_set_string(request, "Projection", projection);
        classad_set_string(request, "Jobs",
                           facts->manager ? classad_string(known, "Owner", "") : cluster.text);
        if (facts->manager != NULL) {
            classad_set_formula(request, "Constraint", is_node);
            classad_set_integer(request, "LowestCluster", facts->subject.cluster);
        } else if (facts->subject.proc != WHOLE_CLUSTER && (i > 0 || !is_idle)) {
            classad_set_integer(request, "Limit", KIN_IN_A_QUERY);
        }
        if (client_query(inquiry->schedd, request, take_job, facts, NULL, error) < 0) {
            return -1;
        }
    }
    return 0;
}

/* Machines may read any attribute of a job. One that has started meanwhile no longer has its
 * reason for waiting, so it keeps the old one. */
static int complete_example(const struct inquiry *inquiry, struct why_group *group,
                            struct error *error)
{
    AUTO_AD_LIST found = { 0 };

    if (find_job(inquiry, job_id_of(group->example), &found, error) < 0) {
        return -1;
    }
    if (found.count > 0) {
        AUTO(classad) *earlier = group->example;

        group->example = classad_flatten(found.items[0]);
        classad_update(group->example, earlier);
    }
    return 0;
}

static bool some_wait_for(const struct why_facts *facts, enum wait_reason reason)
{
    ARRAY_FOREACH(group, &facts->groups) {
        if (wait_reason_named(classad_string((*group)->example, "WaitReason", "")) == reason) {
            return true;
        }
    }
    return false;
}

/* An answer can do without these, and then says so. */
static void gather_pool(const struct inquiry *inquiry)
{
    struct why_facts *facts = inquiry->facts;
    struct error error;

    if (ask_pool(inquiry, "Machine", NULL, take_slot, facts, &error) < 0) {
        facts->pool_failure = xstrdup(error.message);
        slot_pool_release(&facts->pool);
        return;
    }
    if (some_wait_for(facts, WAIT_BEHIND)) {
        (void)ask_pool(inquiry, "Accounting", NULL, ad_list_take, &facts->accounts, &error);
    }
    if (some_wait_for(facts, WAIT_RESERVED)) {
        (void)ask_pool(inquiry, "Reservation", NULL, ad_list_take, &facts->reservations, &error);
    }
}

/* A job's owner chooses its paths, so only one's own are followed, and only on their own host. */
static bool may_read_files(const struct why_question *question, const struct classad *job)
{
    const struct passwd *caller = question->reads_files ? getpwuid(geteuid()) : NULL;

    return caller != NULL && question->schedd.name == NULL && question->schedd.address == NULL &&
           text_equal(caller->pw_name, classad_string(job, "Owner", ""));
}

static int gather_for_groups(const struct inquiry *inquiry, struct error *error)
{
    bool wants_pool = false;

    for (size_t i = 0; i < MIN(inquiry->facts->groups.count, WHY_GROUPS_SHOWN); i++) {
        struct why_group *group = inquiry->facts->groups.items[i];
        const struct why_job *first = group->jobs.items[0];

        if (group->state == WHY_IDLE) {
            wants_pool = true;
            if (complete_example(inquiry, group, error) < 0) {
                return -1;
            }
        } else if (may_read_files(inquiry->question, group->example)) {
            error_files_read(group);
        } else if (*first->texts[TEXT_ERROR_PATH] != '\0' && first->figures[FIGURE_STARTS] > 0) {
            group->error_note = xstrdup("The end of the error file is shown only to the job's "
                                        "owner, by condor_why on the access point.");
        }
    }
    if (wants_pool) {
        gather_pool(inquiry);
    }
    return 0;
}

/* A DAGMan that is held, or has yet to start, is explained as the job that it is. */
static bool is_dag(const struct classad *job)
{
    const int64_t status = classad_integer(job, "JobStatus", 0);

    return job_is_local(job) && classad_lookup(job, "DAG_NodesTotal") != NULL &&
           status != JOB_IDLE && status != JOB_HELD;
}

static int gather_for_jobs(struct inquiry *inquiry, struct error *error)
{
    struct why_facts *facts = inquiry->facts;
    const bool is_cluster = facts->subject.proc == WHOLE_CLUSTER;
    AUTO_AD_LIST found = { 0 };

    if (find_job(inquiry, facts->subject, &found, error) < 0) {
        return -1;
    }
    if (found.count > 0 && is_dag(found.items[0])) {
        why_facts_set_manager(facts, found.items[0]);
    } else if (found.count > 0 && !is_cluster) {
        why_facts_add_job(facts, found.items[0]);
    }
    if (found.count > 0 && gather_jobs(inquiry, found.items[0], error) < 0) {
        return -1;
    }
    if (facts->jobs.count == 0 && facts->manager == NULL) {
        return error_set(error,
                         "neither the queue nor the history has %s %s; condor_q and condor_history "
                         "list what they have",
                         is_cluster ? "a job of cluster" : "job", phrase_id(facts->subject).text);
    }
    why_facts_arrange(facts);
    return gather_for_groups(inquiry, error);
}

/* Slots */

static int gather_waiting(const struct inquiry *inquiry, struct error *error)
{
    AUTO(client) *schedd = client_open(inquiry->config, &inquiry->question->schedd, error);
    AUTO(classad) *request = message_header("query-jobs");

    classad_set_formula(request, "Constraint", "JobStatus == 1");
    classad_set_string(request, "Summary", "clusters");
    classad_set_integer(request, "Limit", CLUSTERS_FOR_A_SLOT);
    return schedd
               ? client_query(schedd, request, ad_list_take, &inquiry->facts->waiting, NULL, error)
               : -1;
}

static int gather_for_slots(const struct inquiry *inquiry, struct error *error)
{
    static const char formula[] = "Name == $ || ParentSlotName =?= $ || StartdName =?= $ || "
                                  "Machine == $ || split(Machine, \".\")[0] == $";
    struct why_facts *facts = inquiry->facts;
    AUTO(expr) *constraint = NULL;
    AUTO_STRINGS names = { 0 };
    struct error lesser;

    facts->slot_name = xstrdup(inquiry->question->subject);
    strings_add(&names, facts->slot_name);
    if (constraint_narrow_to_names(&constraint, formula, &names, error) < 0 ||
        ask_pool(inquiry, "Machine", constraint, take_slot, facts, error) < 0 ||
        (facts->slots.count == 0 &&
         ask_pool(inquiry, "Absent", constraint, take_slot, facts, error) < 0) ||
        ask_pool(inquiry, "Reservation", NULL, ad_list_take, &facts->reservations, error) < 0) {
        return -1;
    }
    if (gather_waiting(inquiry, &lesser) < 0) {
        facts->queue_failure = xstrdup(lesser.message);
    }
    return 0;
}

struct why_answer *why_ask(struct config *config, const struct why_question *question,
                           struct error *error)
{
    struct job_id id = { 0 };
    const bool is_of_jobs = job_id_parse(question->subject, &id);
    AUTO(why_facts) *facts = why_facts_new(id, (double)clock_wall_ms() / 1000);
    AUTO(client) *schedd = is_of_jobs ? client_open(config, &question->schedd, error) : NULL;
    struct inquiry inquiry = { config, question, facts, schedd };

    if (is_of_jobs ? schedd == NULL || gather_for_jobs(&inquiry, error) < 0
                   : gather_for_slots(&inquiry, error) < 0) {
        return NULL;
    }

    AUTO(why_answer) *answer = why_explain(facts);

    if (answer->findings.count == 0) {
        error_set(error,
                  "\"%s\" is not a job such as 12.0 or a cluster such as 12, and the pool has no "
                  "slot or machine of that name",
                  answer->subject);
        return NULL;
    }
    return TAKE(answer);
}
