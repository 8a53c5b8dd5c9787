/* schedd.c - the startd's connection to each schedd whose jobs it runs. */
#include <errno.h>

#include "daemons/startd/startd.h"
#include "lib/base/clock.h"
#include "lib/classad/evaluate.h"

/* A schedd that returns within this long hears at once which claims ended while it was away. */
enum {
    PERSISTENCE_MS = 3600 * 1000
};

static void on_connected(void *context)
{
    const struct schedd *schedd = context;
    AUTO(classad) *header = message_header("startd-here");
    AUTO_BUFFER ids = { 0 };

    MAP_FOREACH(entry, &schedd->claims) {
        if (claim_is_accepted(map_value(entry))) {
            buffer_printf(&ids, "%s ", map_key(entry));
        }
    }
    classad_set_string(header, "Name", schedd->startd->daemon.name);
    classad_set_string(header, "StartId", schedd->startd->start_id.text);
    classad_set_string(header, "Claims", buffer_text(&ids));
    channel_send_ad(dialer_channel(schedd->dialer), header, NULL);
    MAP_FOREACH(entry, &schedd->claims) {
        if (!claim_is_accepted(map_value(entry))) {
            claim_offer(map_value(entry));
        }
    }
}

static void on_failed(const struct error *why, void *context)
{
    struct schedd *schedd = context;

    /* That schedd runs these jobs elsewhere now, and will not talk to us to say so. */
    if (why->number == EKEYREVOKED) {
        MAP_FOREACH(entry, &schedd->claims) {
            if (claim_is_accepted(map_value(entry))) {
                claim_release(map_value(entry));
            }
        }
    }
    if (map_count(&schedd->claims) == 0 &&
        clock_steady_ms() - schedd->last_used_ms > PERSISTENCE_MS) {
        map_remove(&schedd->startd->schedds, schedd->address);
        dialer_free(schedd->dialer);
        free(schedd->address);
        free(schedd);
    }
}

static struct claim *claim_in(const struct request *request)
{
    const struct schedd *schedd = request->context;

    return map_get(&schedd->claims, classad_string(request->header, "Claim", ""));
}

static int handle_accept_claim(struct request *request, struct error *error)
{
    struct claim *claim = claim_in(request);

    (void)error;
    if (claim != NULL && !claim_is_accepted(claim)) {
        claim_accept(claim);
    }
    return 0;
}

static int handle_release_claim(struct request *request, struct error *error)
{
    struct claim *claim = claim_in(request);

    (void)error;
    if (claim != NULL) {
        claim_release(claim);
    }
    return 0;
}

struct schedd *schedd_at(struct startd *startd, const char *address)
{
    static const struct command commands[] = {
        { .name = "accept-claim", .access = ACCESS_PARTNER, .handle = handle_accept_claim },
        { .name = "release-claim", .access = ACCESS_PARTNER, .handle = handle_release_claim },
        { 0 },
    };
    struct schedd *schedd = map_get(&startd->schedds, address);

    if (schedd != NULL) {
        return schedd;
    }
    schedd = NEW(struct schedd);

    struct dial_plan plan = daemon_dial_plan(&startd->daemon, SERVICE_SCHEDD, schedd);

    plan.address = address;
    plan.commands = commands;
    plan.connected = on_connected;
    plan.failed = on_failed;
    *schedd = (struct schedd){ .startd = startd,
                               .address = xstrdup(address),
                               .dialer = dialer_new(&plan) };
    map_put(&startd->schedds, address, schedd);
    return schedd;
}
