#include "daemons/schedd/hosts.h"

#include <errno.h>
#include <string.h>

#include "daemons/schedd/claims.h"
#include "daemons/schedd/demand.h"
#include "daemons/schedd/outcomes.h"
#include "daemons/schedd/tenures.h"
#include "lib/base/text.h"
#include "lib/classad/evaluate.h"

#define REVOKED "the execute host's access has been revoked"

struct host {
    struct schedd *schedd;
    char *name;
    char *start_id;
    struct channel *channel; /* NULL while it is not connected */
    struct map claims;
    bool is_pinned; /* while its claims are being ended */
};

static void free_if_unused(struct host *host)
{
    if (host->channel == NULL && map_count(&host->claims) == 0 && !host->is_pinned) {
        map_remove(&host->schedd->hosts, host->name);
        free(host->name);
        free(host->start_id);
        free(host);
    }
}

struct host *host_named(struct schedd *schedd, const char *name, const char *start_id)
{
    struct host *host = map_get(&schedd->hosts, name);

    if (host == NULL) {
        host = NEW(struct host);
        *host =
            (struct host){ .schedd = schedd, .name = xstrdup(name), .start_id = xstrdup(start_id) };
        map_put(&schedd->hosts, name, host);
    }
    return host;
}

const char *host_start_id(const struct host *host)
{
    return host->start_id;
}

static void tell(const struct host *host, const char *command, const char *claim_id)
{
    AUTO(classad) *header = message_header(command);

    classad_set_string(header, "Claim", claim_id);
    channel_send_ad(host->channel, header, NULL);
}

void host_add_claim(struct host *host, const char *id, struct claim *claim)
{
    map_put(&host->claims, id, claim);
}

void host_release_claim(struct host *host, const char *id)
{
    tell(host, "release-claim", id);
    map_remove(&host->claims, id);
    free_if_unused(host);
}

bool host_kill_claim(struct host *host, const char *id)
{
    tell(host, "release-claim", id);
    return host->channel != NULL;
}

static void end_claims_but(struct host *host, const struct map *kept, const char *reason)
{
    host->is_pinned = true;
    MAP_FOREACH(entry, &host->claims) {
        if (map_get(kept, map_key(entry)) == NULL) {
            claim_abandon(map_value(entry), reason);
        }
    }
    host->is_pinned = false;
    free_if_unused(host);
}

void host_disconnected(struct host *host, const struct error *why)
{
    if (host == NULL) {
        return;
    }
    host->channel = NULL;
    if (why->number == EKEYREVOKED) {
        end_claims_but(host, &(struct map){ 0 }, REVOKED);
    } else {
        free_if_unused(host);
    }
}

/* A host that has joined again keeps the claims that it has had since. */
void hosts_drop_revoked(void *context)
{
    struct schedd *schedd = context;

    MAP_FOREACH(entry, &schedd->hosts) {
        struct host *host = map_value(entry);
        const char *at = strrchr(host->name, '@');
        AUTO_MAP kept = { 0 };

        MAP_FOREACH(claim, &host->claims) {
            if (!revocations_reach(schedd->daemon.revocations, "host", at ? at + 1 : host->name,
                                   claim_matched_s(map_value(claim)))) {
                map_put(&kept, map_key(claim), host);
            }
        }
        end_claims_but(host, &kept, REVOKED);
    }
}

int handle_startd_here(struct request *request, struct error *error)
{
    const char *name = classad_string(request->header, "Name", "");
    const char *start_id = classad_string(request->header, "StartId", "");
    struct visitor *visitor = visitor_of(request->channel);
    AUTO_STRINGS ids = { 0 };
    AUTO_MAP held = { 0 };

    if (visitor->host != NULL || !peer_speaks_for(request->peer, name)) {
        return error_set(error, "this connection cannot speak for the startd %s", name);
    }

    struct host *host = host_named(request->context, name, start_id);

    if (host->channel != NULL) {
        visitor_of(host->channel)->host = NULL;
    }
    visitor->host = host;
    host->channel = request->channel;
    free(host->start_id);
    host->start_id = xstrdup(start_id);

    /* Each side drops the claims that the other does not know. */
    text_split(classad_string(request->header, "Claims", ""), " ", &ids);
    ARRAY_FOREACH(id, &ids) {
        map_put(&held, *id, host);
        if (map_get(&host->claims, *id) == NULL) {
            tell(host, "release-claim", *id);
        }
    }
    end_claims_but(host, &held, "the execute host no longer has the claim");
    return 0;
}

static struct host *host_of(const struct request *request, struct error *error)
{
    struct host *host = visitor_of(request->channel)->host;

    if (host == NULL) {
        error_set(error, "a startd spoke before it introduced itself, or after its successor did");
    }
    return host;
}

static const char *misfit_of(const struct schedd *schedd, const struct autocluster *autocluster,
                             const struct classad *slot)
{
    return outcomes_bar(schedd->outcomes, autocluster_leader(autocluster), slot)
               ? "jobs like it have been failing at once on that machine, so they keep off it for "
                 "now"
               : "the job and the slot do not match once it is claimed";
}

int handle_offer_claim(struct request *request, struct error *error)
{
    struct schedd *schedd = request->context;
    struct host *host = host_of(request, error);
    const char *text = classad_string(request->header, "Token", "");
    AUTO(token) *match = host ? token_verify(schedd->daemon.key, text, error) : NULL;
    AUTO(classad) *slot = match ? message_next_ad(request->message, error) : NULL;

    if (slot == NULL) {
        return -1;
    }
    if (!text_equal(token_get(match, "scope", ""), CLAIM_SCOPE) ||
        !text_equal_nocase(token_get(match, "startd", ""), host->name) ||
        !peer_speaks_for(request->peer, classad_string(slot, "Name", ""))) {
        return error_set(error, "%s offered a claim that was not matched to it", host->name);
    }

    const char *id = token_get(match, "jti", "");
    const struct autocluster *autocluster = demand_matched_by(schedd->demand, match);

    /* An offer is repeated after a new connection, and so may cross its own acceptance. */
    if (map_get(&host->claims, id) != NULL ||
        (autocluster != NULL && claims_accept(schedd->claims, host, match, slot, autocluster))) {
        tell(host, "accept-claim", id);
        return 0;
    }

    const bool is_misfit = autocluster != NULL && autocluster->jobs.count > 0 &&
                           claims_room(schedd->claims) > 0 && !schedd->is_stopping;

    tell(host, "release-claim", id);
    tenures_decline(schedd->tenures, id, is_misfit ? misfit_of(schedd, autocluster, slot) : NULL);
    return 0;
}

int handle_claim_ended(struct request *request, struct error *error)
{
    const struct host *host = host_of(request, error);

    if (host == NULL) {
        return -1;
    }

    struct claim *claim = map_get(&host->claims, classad_string(request->header, "Claim", ""));

    if (claim != NULL) {
        claim_abandon(claim, classad_string(request->header, "Reason", "the claim has ended"));
    }
    return 0;
}

void hosts_subscribe(void *context)
{
    const struct schedd *schedd = context;

    advertiser_watch(schedd->daemon.advertiser, service_names[SERVICE_STARTD].ad_type);
}

int handle_startd_ads(struct request *request, struct error *error)
{
    const struct schedd *schedd = request->context;

    while (message_has_more(request->message)) {
        AUTO(classad) *ad = message_next_ad(request->message, error);

        if (ad == NULL) {
            return -1;
        }

        struct host *host = map_get(&schedd->hosts, classad_string(ad, "Name", ""));
        const char *start_id = classad_string(ad, "StartId", NULL);

        if (host != NULL && start_id != NULL && !text_equal(start_id, host->start_id)) {
            end_claims_but(host, &(struct map){ 0 }, "the execute host's startd was restarted");
        }
    }
    return 0;
}
