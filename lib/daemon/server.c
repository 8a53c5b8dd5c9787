#include "lib/daemon/server.h"

#include <poll.h>
#include <unistd.h>

#include "lib/base/clock.h"
#include "lib/daemon/log.h"
#include "lib/daemon/policy.h"
#include "lib/wire/local.h"

/* How long an answer from the account database is believed. */
enum {
    ACCOUNT_MEMORY_MS = 60 * 1000
};

struct server {
    const struct site *site;
    const struct signing_key *key;
    struct worker *lookups;
    struct channel_owner owner;
    struct map accounts; /* of struct known_account, by lookup_key */
};

struct known_account {
    struct account account;
    int64_t expires_ms;
};

/* One connection, from its arrival to its end. */
struct visit {
    struct server *server;
    struct channel *channel; /* NULL if it closed during the look-up */
    bool is_admitted;

    bool is_being_looked_up; /* the worker then owns the fields below */
    uid_t uid;               /* of a local peer */
    char *name;              /* of a remote peer's account */
    struct account account;
};

static void visit_free(struct visit *visit)
{
    free(visit->name);
    free(visit);
}

static char *lookup_key(const struct visit *visit)
{
    return visit->name ? xasprintf("name %s", visit->name) : xasprintf("uid %u", visit->uid);
}

static void admit(struct visit *visit, const struct account *account)
{
    const struct site *site = visit->server->site;
    const struct token *token = channel_token(visit->channel);

    visit->is_admitted = true;
    channel_admit(visit->channel, token ? policy_token_peer(site, token, account)
                                        : policy_local_peer(site, account));
}

static void look_up(void *context)
{
    struct visit *visit = context;

    visit->account = visit->name ? account_named(visit->name) : account_of_uid(visit->uid);
}

static void on_looked_up(void *context)
{
    struct visit *visit = context;

    if (visit->account.exists) {
        AUTO_FREE char *key = lookup_key(visit);
        struct known_account *known = NEW(struct known_account);

        *known = (struct known_account){ visit->account, clock_steady_ms() + ACCOUNT_MEMORY_MS };
        free(map_put(&visit->server->accounts, key, known));
    }
    visit->is_being_looked_up = false;
    if (visit->channel != NULL) {
        admit(visit, &visit->account);
    } else {
        visit_free(visit);
    }
}

static void identify(struct visit *visit)
{
    struct server *server = visit->server;
    AUTO_FREE char *key = lookup_key(visit);
    const struct known_account *known = map_get(&server->accounts, key);

    if (visit->name == NULL && visit->uid == server->site->account.uid) {
        admit(visit, &server->site->account);
    } else if (known != NULL && known->expires_ms > clock_steady_ms()) {
        admit(visit, &known->account);
    } else {
        visit->is_being_looked_up = true;
        worker_run(server->lookups, look_up, on_looked_up, visit);
    }
}

static void on_secured(struct channel *channel, void *context)
{
    struct visit *visit = context;

    visit->name = policy_token_account(visit->server->site, channel_token(channel));
    if (visit->name != NULL) {
        identify(visit);
    } else {
        admit(visit, NULL);
    }
}

static void on_closed(struct channel *channel, const struct error *why, void *context)
{
    struct visit *visit = context;
    const struct channel_owner *owner = &visit->server->owner;

    visit->channel = NULL;
    if (visit->is_being_looked_up) {
        return;
    }
    if (!visit->is_admitted) {
        log_warning("turned a connection away: %s", why->message);
    } else if (owner->closed != NULL) {
        owner->closed(channel, why, owner->context);
    }
    visit_free(visit);
}

static struct visit *begin_visit(struct server *server, int fd, struct tls *tls)
{
    struct visit *visit = NEW(struct visit);
    const struct channel_owner owner = {
        .context = visit, .secured = on_secured, .closed = on_closed, .next = &server->owner
    };

    visit->server = server;
    visit->channel = channel_new(fd, tls, &owner);
    return visit;
}

struct server *server_new(const struct site *site, const struct signing_key *key,
                          struct worker *lookups, const struct channel_owner *owner)
{
    struct server *server = NEW(struct server);

    *server = (struct server){ .site = site, .key = key, .lookups = lookups, .owner = *owner };
    return server;
}

void server_take_local(int fd, void *server)
{
    /* Whoever gave up waiting, as for a restart, has been told that their request failed. */
    if (poll(&(struct pollfd){ .fd = fd }, 1, 0) > 0) {
        close_at(&fd);
        return;
    }

    struct visit *visit = begin_visit(server, fd, NULL);

    visit->uid = local_peer_uid(fd);
    identify(visit);
}

static struct token *recompute_token(const char *identity, void *context, struct error *error)
{
    const struct server *server = context;

    if (server->key == NULL) {
        error_set(error, "this host does not hold the pool's signing key");
        return NULL;
    }
    return token_from_identity(server->key, identity, error);
}

void server_take_remote(struct server *server, int fd)
{
    (void)begin_visit(server, fd, tls_server_new(fd, recompute_token, server));
}
