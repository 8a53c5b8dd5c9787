#include "daemons/schedd/demand.h"

#include <sys/param.h>

#include "daemons/schedd/claims.h"
#include "daemons/schedd/packing.h"
#include "daemons/schedd/selection.h"
#include "daemons/schedd/tenures.h"
#include "lib/base/text.h"
#include "lib/base/unique_id.h"
#include "lib/classad/evaluate.h"
#include "lib/daemon/batch.h"

enum {
    LAZY_REPORT_MS = 100,
    REGROUP_SLICE_JOBS = 2000
};

struct demand {
    struct schedd *schedd;
    struct dialer *negotiator;
    bool is_connected;
    struct timer *report;
    struct unique_id session; /* of the latest connection */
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
    const struct job *leader = autocluster->jobs.count > 0 ? autocluster->jobs.items[0] : NULL;
    const int64_t idle = MIN((int64_t)autocluster->jobs.count, report->room);

    if (report->batch.channel == NULL || (idle <= 0 && !autocluster->is_reported)) {
        return;
    }

    AUTO(classad) *ad = classad_new();

    classad_set_string(ad, "AutoCluster", autocluster->id);
    classad_set_integer(ad, "Idle", idle);
    if (leader != NULL) {
        classad_set_integer(ad, "JobPrio", leader->priority);
        classad_set_integer(ad, "QDate", classad_integer(leader->cluster->ad, "QDate", 0));
        classad_set_integer(ad, "ClusterId", leader->cluster->id);
        classad_set_integer(ad, "ProcId", leader->proc);
    }
    if (autocluster->is_reported) {
        batch_add(&report->batch, ad, CLASSAD_WHOLE);
    } else {
        classad_set_string(ad, "User", autocluster->owner->user);
        classad_encode(ad, CLASSAD_WHOLE, &report->batch.body);
        batch_add(&report->batch, autocluster->ad, CLASSAD_WHOLE);
    }
    autocluster->is_reported = idle > 0;
    if (!autocluster->is_reported) {
        autocluster_set_verdict(autocluster, NULL);
    }
}

static void send_report(void *context)
{
    struct demand *demand = context;
    struct schedd *schedd = demand->schedd;
    struct channel *channel = dialer_channel(demand->negotiator);
    struct report report = { { channel, "demand", { 0 } },
                             schedd->is_stopping ? 0 : claims_room(schedd->claims) };

    /* The lower counts go first, or the negotiator would match those jobs again in between. */
    autoclusters_take_changes(&schedd->autoclusters, report_autocluster, &report);
    batch_flush(&report.batch);
    tenures_report(schedd->tenures, channel);
}

static void on_failed(const struct error *why, void *context)
{
    struct demand *demand = context;
    struct schedd *schedd = demand->schedd;

    (void)why;
    if (demand->is_connected) {
        demand->is_connected = false;
        tenures_start_over(schedd->tenures);
        MAP_FOREACH(entry, &schedd->autoclusters.by_id) {
            ((struct autocluster *)map_value(entry))->is_reported = false;
            autocluster_set_verdict(map_value(entry), NULL);
        }
    }
}

static void on_connected(void *context)
{
    struct demand *demand = context;
    struct schedd *schedd = demand->schedd;
    struct channel *channel = dialer_channel(demand->negotiator);
    AUTO(classad) *header = message_header("schedd-here");

    demand->is_connected = true;
    demand->session = unique_id_new();
    classad_set_string(header, "Name", schedd->daemon.name);
    classad_set_string(header, "MyAddress", schedd->daemon.address);
    classad_set_string(header, "Session", demand->session.text);
    channel_send(channel, header, NULL);
    tenures_start_over(schedd->tenures);
    tenures_report(schedd->tenures, channel);
    autoclusters_change_all(&schedd->autoclusters);
    send_report(demand);
    channel_say(channel, "all-reported");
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
            autoclusters_add(&schedd->autoclusters, job_unpack(job));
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

/* An ad is an autocluster's new reason or, if it has a ReservedSlot, one more reservation. */
static void take_reason(const struct schedd *schedd, struct classad *ad)
{
    struct autocluster *autocluster =
        map_get(&schedd->autoclusters.by_id, classad_string(ad, "AutoCluster", ""));

    if (autocluster == NULL || !autocluster->is_reported) {
        return;
    }
    if (classad_lookup(ad, "ReservedSlot") != NULL) {
        ARRAY_PUSH(&autocluster->reservations, classad_ref(ad));
    } else {
        autocluster_set_verdict(autocluster, ad);
    }
}

static void take_recall(const struct schedd *schedd, struct classad *ad)
{
    claims_recall(schedd->claims, classad_string(ad, "Claim", ""),
                  classad_boolean(ad, "IsRecalled", true));
}

static int take_each(struct request *request,
                     void (*take)(const struct schedd *schedd, struct classad *ad),
                     struct error *error)
{
    while (message_has_more(request->message)) {
        AUTO(classad) *ad = message_next_ad(request->message, error);

        if (ad == NULL) {
            return -1;
        }
        take(((struct demand *)request->context)->schedd, ad);
    }
    return 0;
}

static int handle_reasons(struct request *request, struct error *error)
{
    return take_each(request, take_reason, error);
}

static int handle_recalls(struct request *request, struct error *error)
{
    return take_each(request, take_recall, error);
}

struct demand *demand_new(struct schedd *schedd)
{
    static const struct command commands[] = {
        { .name = "pool-profile", .access = ACCESS_PARTNER, .handle = handle_pool_profile },
        { .name = "match-refused", .access = ACCESS_PARTNER, .handle = handle_match_refused },
        { .name = "reasons", .access = ACCESS_PARTNER, .handle = handle_reasons },
        { .name = "recalls", .access = ACCESS_PARTNER, .handle = handle_recalls },
        { 0 },
    };
    struct demand *demand = NEW(struct demand);
    struct dial_plan plan = daemon_dial_plan(&schedd->daemon, SERVICE_NEGOTIATOR, demand);

    plan.commands = commands;
    plan.connected = on_connected;
    plan.failed = on_failed;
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

const struct autocluster *demand_matched_by(const struct demand *demand, const struct token *match)
{
    return text_equal(token_get(match, "session", "none"), demand->session.text)
               ? map_get(&demand->schedd->autoclusters.by_id, token_get(match, "jobs", ""))
               : NULL;
}

void demand_note_limit(struct demand *demand)
{
    autoclusters_change_all(&demand->schedd->autoclusters);
    timer_soon(demand->report);
}

bool demand_is_heard(const struct demand *demand)
{
    return demand->is_connected;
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
