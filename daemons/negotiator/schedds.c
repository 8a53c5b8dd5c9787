/* schedds.c - the connected schedds, and the jobs that wait in each. */
#include "daemons/negotiator/negotiator.h"
#include "lib/classad/evaluate.h"

int handle_schedd_here(struct request *request, struct error *error)
{
    struct negotiator *negotiator = request->context;

    if (*channel_data(request->channel) != NULL) {
        return error_set(error, "a schedd introduced itself twice");
    }

    struct schedd *schedd = NEW(struct schedd);

    schedd->channel = request->channel;
    schedd->name = xstrdup(classad_string(request->header, "Name", ""));
    schedd->address = xstrdup(classad_string(request->header, "MyAddress", ""));
    TAILQ_INSERT_TAIL(&negotiator->schedds, schedd, all);
    negotiator->schedd_count++;
    *channel_data(request->channel) = schedd;
    channel_send(schedd->channel, negotiator->profile, NULL);
    return 0;
}

static void autocluster_free(struct autocluster *autocluster)
{
    if (autocluster != NULL) {
        map_remove(&autocluster->schedd->demands, autocluster->id);
        demand_free(autocluster->demand);
        free(autocluster->id);
        free(autocluster->user);
        free(autocluster);
    }
}

static void autocluster_add(struct negotiator *negotiator, struct schedd *schedd, const char *id,
                            const char *user, struct classad *job)
{
    struct autocluster *autocluster = NEW(struct autocluster);

    autocluster_free(map_get(&schedd->demands, id));
    *autocluster = (struct autocluster){
        .schedd = schedd,
        .id = xstrdup(id),
        .user = xstrdup(user),
        .demand = demand_new(negotiator->matchmaker, user, job, autocluster),
    };
    map_put(&schedd->demands, id, autocluster);
}

/* A report that names its User is of a new autocluster, and is followed by the jobs' ad. */
static int take_report(struct negotiator *negotiator, struct schedd *schedd,
                       struct message *message, struct error *error)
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
        .cluster = classad_integer(ad, "ClusterId", 0),
    };

    if (user != NULL) {
        AUTO(classad) *job = message_next_ad(message, error);

        if (job == NULL) {
            return -1;
        }
        autocluster_add(negotiator, schedd, id, user, job);
    }

    struct autocluster *autocluster = map_get(&schedd->demands, id);

    if (report.idle <= 0 || report.idle > INT32_MAX) {
        autocluster_free(autocluster);
    } else if (autocluster != NULL && demand_update(autocluster->demand, report)) {
        timer_soon(negotiator->pass);
    }
    return 0;
}

int handle_demand(struct request *request, struct error *error)
{
    struct schedd *schedd = *channel_data(request->channel);

    if (schedd == NULL) {
        return error_set(error, "a schedd reported demand before it introduced itself");
    }
    while (message_has_more(request->message)) {
        if (take_report(request->context, schedd, request->message, error) < 0) {
            return -1;
        }
    }
    return 0;
}

void schedd_left(struct channel *channel, const struct error *why, void *context)
{
    struct negotiator *negotiator = context;
    AUTO_FREE struct schedd *schedd = *channel_data(channel);

    (void)why;
    if (schedd == NULL) {
        return;
    }
    MAP_FOREACH(entry, &schedd->demands) {
        autocluster_free(map_value(entry));
    }
    TAILQ_REMOVE(&negotiator->schedds, schedd, all);
    negotiator->schedd_count--;
    free(schedd->name);
    free(schedd->address);
}
