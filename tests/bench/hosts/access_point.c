/* access_point.c - what a schedd says to the negotiator.
 *
 * A real one forks a shadow for each claim, so it takes dozens of hosts to fill a large pool. What
 * passes between a startd and a schedd does not concern the manager, and is here a call. */
#include <inttypes.h>

#include "lib/base/text.h"
#include "lib/classad/evaluate.h"
#include "lib/daemon/batch.h"
#include "lib/daemon/log.h"
#include "lib/daemon/policy.h"
#include "lib/job/run.h"
#include "lib/wire/service.h"
#include "tests/bench/hosts/fleet.h"

enum {
    USERS = 100
};

struct kind {
    int64_t idle;
    bool is_explained;
};

struct access_point {
    struct fleet *fleet;
    struct token *token;
    struct dialer *negotiator;
    ARRAY(struct kind) kinds; /* by their autocluster's id */
    struct batch demand;
    ARRAY(struct classad *)
    claims; /* reports, which have to follow the demand that allows for them */
    struct timer *flush;
};

static void flush(void *context)
{
    struct access_point *point = context;
    AUTO_BATCH claims = { point->demand.channel, "claims", { 0 } };

    batch_flush(&point->demand);
    ARRAY_FOREACH(report, &point->claims) {
        batch_add(&claims, *report, CLASSAD_WHOLE);
        classad_unref(*report);
    }
    ARRAY_RELEASE(&point->claims);
}

/* NULL if there is none of that id. */
static struct kind *kind_named(const struct access_point *point, const char *id)
{
    int64_t number = 0;

    return text_to_integer(id, 0, (int64_t)point->kinds.count - 1, &number)
               ? &point->kinds.items[number]
               : NULL;
}

static struct classad *report_of(struct access_point *point, const struct kind *kind)
{
    struct classad *report = classad_new();
    AUTO_FREE char *id = xasprintf("%td", kind - point->kinds.items);

    classad_set_string(report, "AutoCluster", id);
    classad_set_integer(report, "Idle", kind->idle);
    classad_set_integer(report, "ClusterId", 1 + kind - point->kinds.items);
    timer_soon(point->flush);
    return report;
}

void access_point_submit(struct access_point *point, int64_t kinds, int64_t jobs,
                         int64_t least_memory_mib, int64_t range_mib)
{
    for (int64_t i = 0; i < kinds; i++) {
        ARRAY_PUSH(&point->kinds, (struct kind){ .idle = jobs });

        AUTO(classad) *report = report_of(point, &point->kinds.items[point->kinds.count - 1]);
        AUTO(classad) *job = classad_copy(point->fleet->model.job);
        AUTO_FREE char *user = xasprintf("user%" PRId64 "@access.invalid", i % USERS);

        classad_set_string(report, "User", user);
        classad_set_integer(job, "RequestMemory", least_memory_mib + i * range_mib / kinds);
        classad_encode(report, CLASSAD_WHOLE, &point->demand.body);
        batch_add(&point->demand, job, CLASSAD_WHOLE);
    }
}

static struct classad *report_claim(struct access_point *point, const struct claim *claim)
{
    struct classad *report = classad_new();

    classad_set_string(report, "Claim", claim->id);
    ARRAY_PUSH(&point->claims, report);
    timer_soon(point->flush);
    return report;
}

bool access_point_accept(struct access_point *point, const struct claim *claim)
{
    static const char *const copied[] = { "Name",   "ParentSlotName", "SlotWeight",       "Cpus",
                                          "Memory", "Disk",           "MachineResources", "GPUs" };
    struct kind *kind = kind_named(point, token_get(claim->token, "jobs", ""));

    if (kind == NULL || kind->idle == 0) {
        return false;
    }
    kind->idle--;

    AUTO(classad) *demand = report_of(point, kind);
    struct classad *report = report_claim(point, claim);

    batch_add(&point->demand, demand, CLASSAD_WHOLE);
    for (size_t i = 0; i < COUNT_OF(copied); i++) {
        classad_set(report, copied[i], classad_lookup(claim->slot, copied[i]));
    }
    classad_set_string(report, "Submitter", token_get(claim->token, "sub", ""));
    classad_set_string(report, "ConcurrencyLimits", "");
    classad_set_integer(report, "ClaimAgeMs", 0);
    classad_set_integer(report, "RunAgeMs", 0);
    classad_set_integer(report, "LeaseMs", run_lease_ms(NULL));
    return true;
}

void access_point_release(struct access_point *point, const struct claim *claim)
{
    classad_set_boolean(report_claim(point, claim), "IsGone", true);
}

static int handle_reasons(struct request *request, struct error *error)
{
    const struct access_point *point = request->context;

    while (message_has_more(request->message)) {
        AUTO(classad) *reason = message_next_ad(request->message, error);

        if (reason == NULL) {
            return -1;
        }

        struct kind *kind = kind_named(point, classad_string(reason, "AutoCluster", ""));

        if (kind != NULL && !kind->is_explained) {
            kind->is_explained = true;
            fleet_count(point->fleet, &point->fleet->explained);
        }
    }
    return 0;
}

static void on_connected(void *context)
{
    struct access_point *point = context;
    AUTO(classad) *header = message_header("schedd-here");

    point->demand.channel = dialer_channel(point->negotiator);
    classad_set_string(header, "Name", "access.invalid");
    classad_set_string(header, "MyAddress", ACCESS_POINT_ADDRESS);
    classad_set_string(header, "Session", "only");
    channel_send(point->demand.channel, header, NULL);
    channel_say(point->demand.channel, "all-reported");
    fleet_count(point->fleet, &point->fleet->connected);
}

static void on_failed(const struct error *why, void *context)
{
    (void)context;
    log_fatal(why);
}

struct access_point *access_point_new(struct fleet *fleet)
{
    static const struct command commands[] = {
        { .name = "reasons", .access = ACCESS_PARTNER, .handle = handle_reasons },
        { 0 },
    };
    struct access_point *point = NEW(struct access_point);
    AUTO_FREE char *subject = xasprintf("condor@%s", fleet->key->issuer);
    AUTO_FREE char *scope = policy_scope(ACCESS_ADVERTISE_SCHEDD);
    const struct token_field fields[] = { { "sub", subject },
                                          { "scope", scope },
                                          { "daemon", service_names[SERVICE_SCHEDD].name },
                                          { 0 } };
    struct error error;

    point->fleet = fleet;
    point->token = token_issue(fleet->key, fields, &error);
    ASSERT(point->token != NULL);
    point->demand.command = "demand";
    point->flush = timer_new(flush, point);
    point->negotiator =
        dialer_new(&(struct dial_plan){ .config = fleet->config,
                                        .server_name = service_names[SERVICE_NEGOTIATOR].name,
                                        .token = point->token,
                                        .commands = commands,
                                        .commands_context = point,
                                        .context = point,
                                        .connected = on_connected,
                                        .failed = on_failed });
    return point;
}
