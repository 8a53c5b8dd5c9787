#include "lib/daemon/dialer.h"

#include <sys/param.h>

#include "lib/base/clock.h"
#include "lib/daemon/log.h"

enum {
    FIRST_RETRY_MS = 5,
    SLOWEST_RETRY_MS = 1000
};

struct lookup {
    struct dialer *dialer; /* NULL if that was freed meanwhile */
    struct address address;
    struct addrinfo *places;
    struct error error;
};

struct dialer {
    struct dial_plan plan;
    struct channel_owner handlers;
    char *address;
    char *server_name;
    struct timer *retry;
    struct lookup *lookup;
    struct channel *channel;
    bool is_connected;
    int64_t connected_ms;
    unsigned failures; /* in a row */
};

static void fail(struct dialer *dialer, const struct error *why)
{
    /* A connection that is dropped at once counts as one more failure, or two sides could spin. */
    if (dialer->is_connected && clock_steady_ms() - dialer->connected_ms > SLOWEST_RETRY_MS) {
        dialer->failures = 0;
    }

    const int delay_ms = FIRST_RETRY_MS << MIN(dialer->failures, 10U);

    /* Logged once, when it has gone on for longer than a daemon takes to restart. */
    if (delay_ms >= SLOWEST_RETRY_MS && delay_ms / 2 < SLOWEST_RETRY_MS) {
        log_warning("cannot reach %s at %s, and will keep trying: %s", dialer->server_name,
                    dialer->address ? dialer->address : "COLLECTOR_HOST", why->message);
    }
    dialer->channel = NULL;
    dialer->is_connected = false;
    dialer->failures++;
    timer_after(dialer->retry, MIN(delay_ms, SLOWEST_RETRY_MS));
    if (dialer->plan.failed != NULL) {
        dialer->plan.failed(why, dialer->plan.context);
    }
}

static void on_closed(struct channel *channel, const struct error *why, void *context)
{
    (void)channel;
    fail(context, why);
}

static void on_secured(struct channel *channel, void *context)
{
    struct dialer *dialer = context;

    dialer->is_connected = true;
    dialer->connected_ms = clock_steady_ms();
    channel_admit(channel, peer_new_partner());
    dialer->plan.connected(dialer->plan.context);
}

/* Each attempt takes the next of a host's addresses. */
static const struct addrinfo *pick(const struct addrinfo *places, unsigned attempt)
{
    unsigned count = 1;

    for (const struct addrinfo *place = places; place->ai_next != NULL; place = place->ai_next) {
        count++;
    }
    for (attempt %= count; attempt > 0 && places->ai_next != NULL; attempt--) {
        places = places->ai_next;
    }
    return places;
}

static void connect_to(struct dialer *dialer, const struct addrinfo *places)
{
    const struct addrinfo *place = pick(places, dialer->failures);
    const struct channel_owner owner = {
        .context = dialer, .secured = on_secured, .closed = on_closed, .next = &dialer->handlers
    };
    struct error error;
    AUTO_CLOSE int fd = address_connect(place, &error);

    if (fd < 0) {
        fail(dialer, &error);
        return;
    }
    if (!dialer->plan.has_heartbeat) {
        address_watch_closely(fd);
    }

    struct tls *tls = tls_client_new(fd, dialer->plan.token, dialer->server_name);

    dialer->channel = channel_new(take_fd(&fd), tls, &owner);
}

static void resolve(void *context)
{
    struct lookup *lookup = context;

    lookup->places = address_resolve(&lookup->address, 0, &lookup->error);
}

static void on_resolved(void *context)
{
    AUTO_FREE struct lookup *lookup = context;
    AUTO(addrinfo) *places = lookup->places;

    if (lookup->dialer == NULL) {
        return;
    }
    lookup->dialer->lookup = NULL;
    if (places != NULL) {
        connect_to(lookup->dialer, places);
    } else {
        fail(lookup->dialer, &lookup->error);
    }
}

static void dial(void *context)
{
    struct dialer *dialer = context;
    struct address address;
    struct error error;

    if ((dialer->address ? address_parse(dialer->address, 0, &address, &error)
                         : address_of_collector(dialer->plan.config, NULL, &address, &error)) < 0) {
        fail(dialer, &error);
        return;
    }

    AUTO(addrinfo) *places = address_resolve(&address, AI_NUMERICHOST, &error);

    if (places != NULL) {
        connect_to(dialer, places);
    } else if (dialer->plan.lookups == NULL) {
        fail(dialer, &error);
    } else {
        dialer->lookup = NEW(struct lookup);
        *dialer->lookup = (struct lookup){ .dialer = dialer, .address = address };
        worker_run(dialer->plan.lookups, resolve, on_resolved, dialer->lookup);
    }
}

struct dialer *dialer_new(const struct dial_plan *plan)
{
    struct dialer *dialer = NEW(struct dialer);

    dialer->plan = *plan;
    dialer->handlers = (struct channel_owner){ .commands = plan->commands,
                                               .context = plan->commands_context,
                                               .next = plan->more_commands };
    dialer->address = plan->address ? xstrdup(plan->address) : NULL;
    dialer->server_name = xstrdup(plan->server_name);
    dialer->retry = timer_new(dial, dialer);
    timer_soon(dialer->retry);
    return dialer;
}

void dialer_free(struct dialer *dialer)
{
    if (dialer == NULL) {
        return;
    }
    if (dialer->lookup != NULL) {
        dialer->lookup->dialer = NULL;
    }
    channel_free(dialer->channel);
    timer_free(dialer->retry);
    free(dialer->address);
    free(dialer->server_name);
    free(dialer);
}

struct channel *dialer_channel(const struct dialer *dialer)
{
    return dialer->is_connected ? dialer->channel : NULL;
}
