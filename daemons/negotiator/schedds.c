/* schedds.c - the schedds as they come and go, and the jobs that wait in each.
 *
 * The claims of one that is away stay charged until it returns, or its jobs' leases have run out.
 */
#include "daemons/negotiator/ledger.h"
#include "lib/classad/evaluate.h"
#include "lib/daemon/log.h"
#include "lib/job/run.h"

enum {
    /* Beyond a lease, for its jobs to be killed. A schedd with no claims gets as long to return. */
    ABSENCE_SLACK_MS = 2000
};

static void autocluster_free(struct autocluster *autocluster)
{
    if (autocluster != NULL) {
        cycles_note_change(autocluster->schedd->negotiator);
        map_remove(&autocluster->schedd->demands, autocluster->id);
        withdraw_reservations(autocluster, 0);
        ARRAY_RELEASE(&autocluster->reservation_ads);
        demand_free(autocluster->demand);
        free(autocluster->id);
        free(autocluster);
    }
}

static void forget(void *context)
{
    AUTO_FREE struct schedd *schedd = context;
    struct negotiator *negotiator = schedd->negotiator;

    if (map_count(&schedd->tenures) > 0 || (schedd->is_awaited && schedd->lease_ms > 0)) {
        log_info("the schedd %s has been away for longer than its jobs' leases", schedd->name);
    }
    (void)matchmaker_now(negotiator);
    MAP_FOREACH(entry, &schedd->tenures) {
        tenure_free(map_value(entry));
    }
    map_remove(&negotiator->schedds, schedd->name);
    ledger_save(negotiator->ledger, NULL);
    cycles_note_change(negotiator);
    timer_free(schedd->absence);
    free(schedd->name);
}

static struct schedd *schedd_named(struct negotiator *negotiator, const char *name)
{
    struct schedd *schedd = map_get(&negotiator->schedds, name);

    if (schedd == NULL) {
        schedd = NEW(struct schedd);
        *schedd = (struct schedd){ .negotiator = negotiator,
                                   .name = xstrdup(name),
                                   .recalls.command = "recalls",
                                   .reasons.command = "reasons",
                                   .absence = timer_new(forget, schedd) };
        map_put(&negotiator->schedds, name, schedd);
    }
    return schedd;
}

void schedd_await(struct negotiator *negotiator, const char *name, int64_t lease_ms, int64_t seen_s)
{
    struct schedd *schedd = schedd_named(negotiator, name);

    schedd->is_awaited = schedd->is_recorded = true;
    schedd->lease_ms = lease_ms;
    schedd->seen_s = seen_s;
    timer_after(schedd->absence, lease_ms + ABSENCE_SLACK_MS);
}

static void disconnect(struct schedd *schedd)
{
    const bool may_hold_claims = map_count(&schedd->tenures) > 0 || schedd->is_awaited;

    *channel_data(schedd->channel) = NULL;
    schedd->channel = schedd->recalls.channel = schedd->reasons.channel = NULL;
    free(TAKE(schedd->address));
    free(TAKE(schedd->session));
    MAP_FOREACH(entry, &schedd->demands) {
        autocluster_free(map_value(entry));
    }
    timer_after(schedd->absence, (may_hold_claims ? schedd->lease_ms : 0) + ABSENCE_SLACK_MS);
}

void schedd_left(struct channel *channel, const struct error *why, void *context)
{
    (void)why;
    (void)matchmaker_now(context);
    if (*channel_data(channel) != NULL) {
        disconnect(*channel_data(channel));
    }
}

int handle_schedd_here(struct request *request, struct error *error)
{
    struct negotiator *negotiator = request->context;

    if (*channel_data(request->channel) != NULL) {
        return error_set(error, "a schedd introduced itself twice");
    }

    struct schedd *schedd = schedd_named(negotiator, classad_string(request->header, "Name", ""));

    if (schedd->channel != NULL) {
        disconnect(schedd);
    }
    timer_cancel(schedd->absence);
    *channel_data(request->channel) = schedd;
    schedd->channel = schedd->recalls.channel = schedd->reasons.channel = request->channel;
    schedd->address = xstrdup(classad_string(request->header, "MyAddress", ""));
    schedd->session = xstrdup(classad_string(request->header, "Session", ""));
    MAP_FOREACH(entry, &schedd->tenures) {
        struct tenure *tenure = map_value(entry);

        tenure->is_unlisted = true;
        claim_forget_recall(tenure->claim);
    }
    if (schedd->lease_ms == 0) {
        schedd->is_lease_assumed = true;
        schedd->lease_ms = run_lease_ms(NULL);
        schedd->is_recorded = false;
        ledger_save(negotiator->ledger, NULL);
    }
    channel_send(schedd->channel, negotiator->profile, NULL);
    return 0;
}

struct schedd *schedd_of(const struct request *request, struct error *error)
{
    struct schedd *schedd = *channel_data(request->channel);

    if (schedd == NULL) {
        error_set(error, "a schedd spoke before it introduced itself, or after its successor did");
    }
    (void)matchmaker_now(request->context);
    return schedd;
}

int handle_all_reported(struct request *request, struct error *error)
{
    struct schedd *schedd = schedd_of(request, error);

    if (schedd == NULL) {
        return -1;
    }
    MAP_FOREACH(entry, &schedd->tenures) {
        struct tenure *tenure = map_value(entry);

        if (tenure->is_unlisted) {
            tenure_free(tenure);
        }
    }
    schedd->is_awaited = false;
    cycles_note_change(schedd->negotiator);
    return 0;
}

static void autocluster_add(struct schedd *schedd, const char *id, struct classad *job)
{
    struct autocluster *autocluster = NEW(struct autocluster);

    autocluster_free(map_get(&schedd->demands, id));
    *autocluster = (struct autocluster){
        .schedd = schedd,
        .id = xstrdup(id),
        .demand = demand_new(schedd->negotiator->matchmaker, job, autocluster),
    };
    map_put(&schedd->demands, id, autocluster);
}

/* A report that names its User is of a new autocluster, and is followed by the jobs' ad. */
static int take_report(struct schedd *schedd, struct message *message, struct error *error)
{
    AUTO(classad) *ad = message_next_ad(message, error);

    if (ad == NULL) {
        return -1;
    }

    const char *id = classad_string(ad, "AutoCluster", "");
    const char *user = classad_string(ad, "User", NULL);
    const struct demand_report report = {
        .idle = classad_integer(ad, "Idle", 0),
        .priority = classad_integer(ad, "JobPrio", 0),
        .submitted_s = classad_integer(ad, "QDate", 0),
        .cluster = classad_integer(ad, "ClusterId", 0),
        .proc = classad_integer(ad, "ProcId", 0),
    };

    if (user != NULL) {
        AUTO(classad) *job = message_next_ad(message, error);

        if (job == NULL) {
            return -1;
        }
        classad_set_string(job, "User", user);
        autocluster_add(schedd, id, job);
    }

    struct autocluster *autocluster = map_get(&schedd->demands, id);

    if (report.idle <= 0 || report.idle > INT32_MAX) {
        autocluster_free(autocluster);
    } else if (autocluster != NULL && demand_update(autocluster->demand, report)) {
        timer_soon(schedd->negotiator->pass);
    }
    return 0;
}

int handle_demand(struct request *request, struct error *error)
{
    struct schedd *schedd = schedd_of(request, error);

    while (schedd != NULL && message_has_more(request->message)) {
        if (take_report(schedd, request->message, error) < 0) {
            return -1;
        }
    }
    return schedd ? 0 : -1;
}
