#include "daemons/schedd/demand.h"

#include <sys/param.h>

#include "daemons/schedd/claims.h"
#include "daemons/schedd/selection.h"
#include "lib/classad/evaluate.h"
#include "lib/daemon/batch.h"

enum {
    LAZY_REPORT_MS = 100,
    REGROUP_SLICE_JOBS = 2000
};

struct demand {
    struct schedd *schedd;
    struct dialer *negotiator;
    struct timer *report;
    struct buffer settled; /* ads */
    struct classad *profile;

    struct selection regrouping; /* the jobs that may be in the wrong autocluster */
    struct timer *regroup;
};

struct report {
    struct batch batch;
    int64_t room; /* for more running jobs */
};

static void report_autocluster(struct autocluster *autocluster, void *context)
{
    struct report *report = context;
    const struct job *leader = autocluster_leader(autocluster);
    const int64_t idle = MIN((int64_t)autocluster->jobs.count, report->room);

    if (report->batch.channel == NULL || (idle <= 0 && !autocluster->is_reported)) {
        return;
    }

    AUTO(classad) *ad = classad_new();

    classad_set_string(ad, "AutoCluster", autocluster->id);
    classad_set_integer(ad, "Idle", idle);
    if (leader != NULL) {
        classad_set_integer(ad, "JobPrio", leader->priority);
        classad_set_integer(ad, "ClusterId", leader->cluster->id);
    }
    if (autocluster->is_reported) {
        batch_add(&report->batch, ad, CLASSAD_WHOLE);
    } else {
        classad_set_string(ad, "User", autocluster->owner->user);
        classad_encode(ad, CLASSAD_WHOLE, &report->batch.body);
        batch_add(&report->batch, autocluster->ad, CLASSAD_WHOLE);
    }
    autocluster->is_reported = idle > 0;
}

static void send_report(void *context)
{
    struct demand *demand = context;
    struct schedd *schedd = demand->schedd;
    struct channel *channel = dialer_channel(demand->negotiator);
    struct report report = { { channel, "demand", { 0 } }, claims_room(schedd->claims) };
    AUTO(classad) *header = message_header("matches-settled");

    /* The lower counts go first, or the negotiator would match those jobs again in between. */
    autoclusters_take_changes(&schedd->autoclusters, report_autocluster, &report);
    batch_flush(&report.batch);
    if (channel != NULL && demand->settled.length > 0) {
        channel_send(channel, header, &demand->settled);
    }
    buffer_release(&demand->settled);
}

static void on_connected(void *context)
{
    struct demand *demand = context;
    struct schedd *schedd = demand->schedd;
    AUTO(classad) *header = message_header("schedd-here");

    classad_set_string(header, "Name", schedd->daemon.name);
    classad_set_string(header, "MyAddress", schedd->daemon.address);
    channel_send(dialer_channel(demand->negotiator), header, NULL);
    MAP_FOREACH(entry, &schedd->autoclusters.by_id) {
        ((struct autocluster *)map_value(entry))->is_reported = false;
    }
    demand_note_limit(demand);
}

static void regroup_slice(void *context)
{
    struct demand *demand = context;
    struct schedd *schedd = demand->schedd;

    timer_soon(demand->report);
    for (int done = 0; done < REGROUP_SLICE_JOBS; done++) {
        struct job *job = selection_next(&demand->regrouping, &schedd->queue);

        if (job == NULL) {
            return;
        }
        if (job->autocluster != NULL) {
            autoclusters_remove(&schedd->autoclusters, job);
            autoclusters_add(&schedd->autoclusters, job);
        }
    }
    timer_after(demand->regroup, 0);
}

static int handle_pool_profile(struct request *request, struct error *error)
{
    struct demand *demand = request->context;
    struct schedd *schedd = demand->schedd;
    const char *names = classad_string(request->header, "MachineAttrs", "");

    (void)error;
    classad_unref(demand->profile);
    demand->profile = classad_copy(request->header);
    if (autoclusters_learn(&schedd->autoclusters, names)) {
        classad_set_string(schedd->settings, "MachineAttrs", names);
        store_put_settings(schedd->store, schedd->settings);
        demand->regrouping.next = (struct job_id){ 0 };
        timer_soon(demand->regroup);
    }
    return 0;
}

static int handle_match_refused(struct request *request, struct error *error)
{
    const struct demand *demand = request->context;
    struct autocluster *autocluster = map_get(&demand->schedd->autoclusters.by_id,
                                              classad_string(request->header, "AutoCluster", ""));

    (void)error;
    if (autocluster != NULL) {
        free(autocluster->refusal);
        autocluster->refusal = xstrdup(classad_string(request->header, "Reason", ""));
    }
    return 0;
}

struct demand *demand_new(struct schedd *schedd)
{
    static const struct command commands[] = {
        { .name = "pool-profile", .access = ACCESS_PARTNER, .handle = handle_pool_profile },
        { .name = "match-refused", .access = ACCESS_PARTNER, .handle = handle_match_refused },
        { 0 },
    };
    struct demand *demand = NEW(struct demand);
    struct dial_plan plan = daemon_dial_plan(&schedd->daemon, SERVICE_NEGOTIATOR, demand);

    plan.commands = commands;
    plan.connected = on_connected;
    demand->schedd = schedd;
    demand->negotiator = dialer_new(&plan);
    demand->report = timer_new(send_report, demand);
    demand->regroup = timer_new(regroup_slice, demand);
    return demand;
}

void demand_note_change(struct demand *demand, enum urgency urgency)
{
    if (urgency == ADVERTISE_NOW) {
        timer_soon(demand->report);
    } else {
        timer_within(demand->report, LAZY_REPORT_MS);
    }
}

void demand_settle_match(struct demand *demand, const char *claim_id, const char *refusal)
{
    AUTO(classad) *settlement = classad_new();

    classad_set_string(settlement, "Claim", claim_id);
    if (refusal != NULL) {
        classad_set_string(settlement, "Refusal", refusal);
    }
    classad_encode(settlement, CLASSAD_WHOLE, &demand->settled);
    timer_soon(demand->report);
}

void demand_note_limit(struct demand *demand)
{
    autoclusters_change_all(&demand->schedd->autoclusters);
    timer_soon(demand->report);
}

const struct classad *demand_pool_profile(const struct demand *demand)
{
    return demand->profile;
}

int handle_reschedule(struct request *request, struct error *error)
{
    struct demand *demand = ((struct schedd *)request->context)->demand;
    struct channel *negotiator = dialer_channel(demand->negotiator);

    if (negotiator == NULL) {
        return error_set(error, "the schedd cannot reach the negotiator; its log says why");
    }
    send_report(demand);
    channel_say(negotiator, "reschedule");
    return 0;
}
