/* condor_collector - holds the pool's ads, streams their changes, and relays matches and orders to
 * execute hosts, which take no connections. */
#include <errno.h>

#include "daemons/cedar/door.h"
#include "daemons/collector/absence.h"
#include "daemons/collector/departed.h"
#include "daemons/collector/quarantine.h"
#include "daemons/collector/registry.h"
#include "daemons/collector/relay.h"
#include "daemons/collector/roll.h"
#include "lib/base/text.h"
#include "lib/classad/evaluate.h"
#include "lib/daemon/ad_query.h"
#include "lib/daemon/batch.h"
#include "lib/daemon/daemon.h"

struct collector {
    struct daemon daemon;
    struct registry *registry;
    struct absence *absence;
    struct departed departed;
    struct relay relay;
    struct quarantine quarantine;
    struct roll *roll;
};

static struct registry *registry_of(const struct request *request)
{
    return ((const struct collector *)request->context)->registry;
}

static struct absence *absence_of(const struct request *request)
{
    return ((const struct collector *)request->context)->absence;
}

static unsigned access_for_type(const char *type)
{
    static const struct {
        const char *type;
        unsigned access;
    } rows[] = {
        { "Machine", ACCESS_ADVERTISE_STARTD },      { "StartD", ACCESS_ADVERTISE_STARTD },
        { "Scheduler", ACCESS_ADVERTISE_SCHEDD },    { "Submitter", ACCESS_ADVERTISE_SCHEDD },
        { "DaemonMaster", ACCESS_ADVERTISE_MASTER }, { "Negotiator", ACCESS_NEGOTIATOR },
        { "Reservation", ACCESS_NEGOTIATOR },
    };

    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        if (text_equal_nocase(type, rows[i].type)) {
            return rows[i].access;
        }
    }
    return ACCESS_DAEMON;
}

/* Matches and orders find their way by these, so a host may name only itself in them. */
static int check_names(const struct peer *peer, const struct classad *ad, struct error *error)
{
    static const char *const attributes[] = { "Name", "Machine", "StartdName", "ParentSlotName" };

    for (size_t i = 0; i < COUNT_OF(attributes); i++) {
        const char *name = classad_string(ad, attributes[i], "an expression");

        if (classad_lookup(ad, attributes[i]) != NULL && !peer_speaks_for(peer, name)) {
            error_format(error, EACCES,
                         "permission denied: the token of %s cannot advertise %s as a %s",
                         peer->host, name, attributes[i]);
            return -1;
        }
    }
    return 0;
}

static int check_authority(const struct peer *peer, const struct classad *ad, struct error *error)
{
    const char *type = classad_string(ad, "MyType", NULL);
    const char *name = classad_string(ad, "Name", NULL);

    if (type == NULL || name == NULL) {
        return error_set(error, "an ad needs MyType and Name, both strings");
    }

    AUTO_FREE char *deed = xasprintf("an ad of type %s", type);

    if (peer_require(peer, access_for_type(type), deed, error) < 0) {
        return -1;
    }
    return peer->host ? check_names(peer, ad, error) : 0;
}

static struct departed *departed_of(const struct request *request)
{
    return &((struct collector *)request->context)->departed;
}

static void on_ad_lost(const struct classad *ad, void *context)
{
    struct collector *collector = context;

    absence_note(ad, collector->absence);
    departed_note(&collector->departed, ad);
}

static void list_absent(const struct request *request, struct ad_list *ads)
{
    if (text_equal_nocase(classad_string(request->header, "Type", "Machine"), "Machine")) {
        absence_list(absence_of(request), ads);
    }
}

static void select_by_constraint(const struct request *request, struct ad_list *ads)
{
    const struct expr *constraint = classad_lookup(request->header, "Constraint");
    AUTO_AD_LIST all = { 0 };

    if (constraint != NULL) {
        registry_list(registry_of(request), classad_string(request->header, "Type", NULL), &all);
        list_absent(request, &all);
    }
    ARRAY_FOREACH(ad, &all) {
        if (expr_holds(constraint, *ad, NULL)) {
            ARRAY_PUSH(ads, classad_ref(*ad));
        }
    }
}

/* A message is applied whole or not at all. */
static int handle_change(struct request *request, struct error *error)
{
    const enum ad_change change = ad_change_of(request->header);
    const bool is_lasting = classad_boolean(request->header, "Lasting", false);
    AUTO_AD_LIST ads = { 0 };

    while (message_has_more(request->message)) {
        struct classad *ad = message_next_ad(request->message, error);

        if (ad == NULL) {
            return -1;
        }
        ARRAY_PUSH(&ads, ad);
    }
    if (change == AD_DROP) {
        select_by_constraint(request, &ads);
    }
    ARRAY_FOREACH(ad, &ads) {
        if (check_authority(request->peer, *ad, error) < 0) {
            return -1;
        }
    }
    ARRAY_FOREACH(ad, &ads) {
        absence_forget(absence_of(request), *ad);
        departed_forget(departed_of(request), *ad);
        registry_change(registry_of(request), change, *ad, is_lasting ? NULL : request->channel);
    }
    return 0;
}

static int handle_query_ads(struct request *request, struct error *error)
{
    struct ad_query *query = ad_query_new(request);
    AUTO_AD_LIST ads = { 0 };

    (void)error;
    if (classad_boolean(request->header, "Absent", false)) {
        list_absent(request, &ads);
    } else {
        registry_list(registry_of(request), classad_string(request->header, "Type", NULL), &ads);
    }
    if (classad_boolean(request->header, "Departed", false)) {
        departed_list(departed_of(request), &ads);
    }
    ARRAY_FOREACH(ad, &ads) {
        ad_query_offer(query, *ad);
    }
    ad_query_answer(query);
    return 0;
}

static int handle_watch_ads(struct request *request, struct error *error)
{
    (void)error;
    registry_watch(registry_of(request), classad_string(request->header, "Type", ""),
                   request->channel);
    return 0;
}

static int handle_take_matches(struct request *request, struct error *error)
{
    const char *name = classad_string(request->header, "Startd", "");
    struct channel *startd = registry_source(registry_of(request), "StartD", name);
    AUTO_BATCH verdicts = { request->channel, "matches-taken", { 0 } };

    if (startd != NULL) {
        channel_forward(startd, request);
        return 0;
    }
    while (message_has_more(request->message)) {
        AUTO(classad) *match = message_next_ad(request->message, error);
        AUTO(classad) *job = match ? message_next_ad(request->message, error) : NULL;

        if (job == NULL) {
            return -1;
        }
        classad_remove(match, "Token");
        classad_set_string(match, "Refusal", "its startd is not connected to the collector");
        batch_add(&verdicts, match, CLASSAD_WHOLE);
    }
    return 0;
}

static int handle_preempt_claim(struct request *request, struct error *error)
{
    struct channel *startd = registry_source(registry_of(request), "StartD",
                                             classad_string(request->header, "Startd", ""));

    (void)error;
    if (startd != NULL) {
        channel_forward(startd, request);
    }
    return 0;
}

static int handle_matches_taken(struct request *request, struct error *error)
{
    struct channel *negotiator = registry_source(registry_of(request), "Negotiator", NULL);

    /* A claim's id cannot be guessed, so a startd can give verdicts only on its own matches. */
    (void)error;
    if (negotiator != NULL) {
        channel_forward(negotiator, request);
    }
    return 0;
}

static int handle_tell_daemon(struct request *request, struct error *error)
{
    struct collector *collector = request->context;
    const char *name = classad_string(request->header, "Name", "");
    struct channel *daemon =
        registry_source(collector->registry, classad_string(request->header, "Type", ""), name);

    if (daemon == NULL) {
        return error_set(error, "%s is not connected to the collector", name);
    }
    return relay_order(&collector->relay, request, daemon, error);
}

static int handle_machine_fails(struct request *request, struct error *error)
{
    struct collector *collector = request->context;

    (void)error;
    quarantine_consider(&collector->quarantine, collector->registry, collector->daemon.config,
                        request->header);
    return 0;
}

static int handle_enrol(struct request *request, struct error *error)
{
    return roll_enrol(((struct collector *)request->context)->roll, request, error);
}

static int handle_renew_host(struct request *request, struct error *error)
{
    return roll_renew(((struct collector *)request->context)->roll, request, error);
}

static int handle_revoke_tokens(struct request *request, struct error *error)
{
    return roll_revoke(((struct collector *)request->context)->roll, request, error);
}

static int handle_reply(struct request *request, struct error *error)
{
    (void)error;
    relay_answer(&((struct collector *)request->context)->relay, request);
    return 0;
}

static void on_peer_left(struct channel *channel, const struct error *why, void *context)
{
    struct collector *collector = context;

    (void)why;
    registry_forget(collector->registry, channel);
    relay_forget(&collector->relay, channel);
}

static void reconfigure(void *context)
{
    const struct collector *collector = context;

    registry_set_lifetime(collector->registry,
                          config_integer(collector->daemon.config, "CLASSAD_LIFETIME"));
}

enum {
    ANY_ADVERTISER = ACCESS_ADVERTISE | ACCESS_DAEMON | ACCESS_NEGOTIATOR
};

static const struct command commands[] = {
    { .name = "query-ads", .access = ACCESS_READ, .handle = handle_query_ads },
    { .name = "put-ads", .access = ANY_ADVERTISER, .handle = handle_change },
    { .name = "merge-ads", .access = ANY_ADVERTISER, .handle = handle_change },
    { .name = "drop-ads", .access = ANY_ADVERTISER, .handle = handle_change },
    { .name = "watch-ads",
      .access = ACCESS_DAEMON | ACCESS_NEGOTIATOR,
      .handle = handle_watch_ads },
    { .name = "take-matches", .access = ACCESS_NEGOTIATOR, .handle = handle_take_matches },
    { .name = "preempt-claim", .access = ACCESS_NEGOTIATOR, .handle = handle_preempt_claim },
    { .name = "matches-taken", .access = ACCESS_ADVERTISE_STARTD, .handle = handle_matches_taken },
    { .name = "machine-fails", .access = ACCESS_ADVERTISE_SCHEDD, .handle = handle_machine_fails },
    { .name = "tell-daemon", .access = ACCESS_ADMINISTRATOR, .handle = handle_tell_daemon },
    { .name = "enrol", .access = ACCESS_JOIN, .handle = handle_enrol },
    { .name = "renew-host", .access = ACCESS_ADVERTISE_MASTER, .handle = handle_renew_host },
    { .name = "revoke-tokens", .access = ACCESS_ADMINISTRATOR, .handle = handle_revoke_tokens },
    { .name = "reply", .access = ANY_ADVERTISER, .handle = handle_reply },
    { 0 },
};

int main(int argc, char **argv)
{
    struct collector collector = { 0 };

    (void)argc;
    daemon_begin(&collector.daemon, SERVICE_COLLECTOR, argv,
                 "Holds the ads of the pool's slots and daemons.");
    daemon_settle(&collector.daemon, ACCESS_DAEMON);
    collector.absence = absence_new(&collector.daemon);
    collector.registry = registry_new(on_ad_lost, &collector);
    collector.roll = roll_open(&collector.daemon, collector.registry);
    reconfigure(&collector);
    daemon_serve(&collector.daemon, &(struct daemon_role){
                                        .context = &collector,
                                        .commands = commands,
                                        .peer_left = on_peer_left,
                                        .take_cedar_connection = door_take,
                                        .reconfigure = reconfigure,
                                    });
}
