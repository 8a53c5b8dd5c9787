#include "lib/daemon/server.h"

#include <errno.h>
#include <poll.h>
#include <sys/param.h>
#include <sys/queue.h>
#include <unistd.h>

#include "lib/base/clock.h"
#include "lib/daemon/crowd.h"
#include "lib/daemon/log.h"
#include "lib/daemon/policy.h"
#include "lib/daemon/trust.h"
#include "lib/wire/local.h"

enum {
    /* How long an answer from the account database is believed. */
    ACCOUNT_MEMORY_MS = 60 * 1000,
    /* Tokens expire by the wall clock, which may step. */
    LONGEST_REVIEW_WAIT_S = 600,
};

struct server {
    const struct daemon *daemon;
    const struct site *site;
    struct channel_owner owner;
    struct map accounts;        /* of struct known_account, by lookup_key */
    LIST_HEAD(, visit) trusted; /* those admitted on a token that counted */
    struct timer *review;
    struct crowd crowd;
};

struct known_account {
    struct account account;
    int64_t expires_ms;
};

/* One connection, from its arrival to its end. */
struct visit {
    struct server *server;
    struct channel *channel; /* NULL if it closed during the look-up */
    struct seat seat;        /* unless it is one of the pool's daemons */
    bool is_admitted;
    bool is_trusted;
    LIST_ENTRY(visit) others;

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

static void watch_expiry(struct server *server, const struct token *token)
{
    const int64_t left_s = token_expiry_s(token) - clock_wall_s();

    if (token_expiry_s(token) != TOKEN_NEVER) {
        timer_within(server->review, 1000 * MAX(1, MIN(left_s, LONGEST_REVIEW_WAIT_S)));
    }
}

static void review(void *context)
{
    struct server *server = context;
    struct error why;

    for (struct visit *next = LIST_FIRST(&server->trusted); next != NULL;) {
        struct channel *channel = next->channel;
        const struct token *token = channel_token(channel);

        next = LIST_NEXT(next, others);
        if (trust_check(server->daemon, token, &why) == 0) {
            watch_expiry(server, token);
        } else {
            log_warning("hanging up on %s: %s", token_get(token, "sub", "nobody"), why.message);
            channel_dismiss(channel, &why);
        }
    }
}

static void tell_revocations(const struct visit *visit)
{
    if (trust_is_key_holder(channel_token(visit->channel))) {
        trust_send_revocations(visit->server->daemon, visit->channel);
    }
}

/* One whose token no longer counts has still proved that it is theirs, and so may hear why. */
static struct peer *judge_token(struct visit *visit, const struct token *token,
                                const struct account *account)
{
    struct server *server = visit->server;
    struct peer *peer = policy_token_peer(server->site, token, account);
    struct error why;

    if (trust_check(server->daemon, token, &why) < 0) {
        peer->rights = 0;
        free(peer->refusal);
        peer->refusal = xstrdup(why.message);
        return peer;
    }
    visit->is_trusted = true;
    LIST_INSERT_HEAD(&server->trusted, visit, others);
    watch_expiry(server, token);
    if (server->daemon->service == SERVICE_COLLECTOR) {
        tell_revocations(visit);
    }
    return peer;
}

static void admit(struct visit *visit, const struct account *account)
{
    const struct token *token = channel_token(visit->channel);

    visit->is_admitted = true;
    channel_admit(visit->channel, token ? judge_token(visit, token, account)
                                        : policy_local_peer(visit->server->site, account));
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
        worker_run(server->daemon->lookups, look_up, on_looked_up, visit);
    }
}

static void on_secured(struct channel *channel, void *context)
{
    struct visit *visit = context;
    const struct token *token = channel_token(channel);

    visit->name = policy_token_account(visit->server->site, token);
    crowd_leave(&visit->seat);
    if (token_get(token, "daemon", NULL) == NULL) {
        crowd_enter(&visit->server->crowd, &visit->seat, channel,
                    token_get(token, "sub", "nobody"));
    }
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
    crowd_leave(&visit->seat);
    if (visit->is_trusted) {
        LIST_REMOVE(visit, others);
    }
    if (visit->is_being_looked_up) {
        return;
    }
    if (!visit->is_admitted && why->number != EAGAIN) {
        log_warning("turned a connection away: %s", why->message);
    } else if (visit->is_admitted && owner->closed != NULL) {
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

struct server *server_new(const struct daemon *daemon, const struct channel_owner *owner)
{
    struct server *server = NEW(struct server);

    *server = (struct server){
        .daemon = daemon,
        .site = &daemon->site,
        .owner = *owner,
        .review = timer_new(review, server),
    };
    return server;
}

void server_review(struct server *server)
{
    timer_soon(server->review);
}

void server_spread_revocations(struct server *server)
{
    const struct visit *visit = NULL;

    LIST_FOREACH(visit, &server->trusted, others)
    {
        tell_revocations(visit);
    }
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

    AUTO_FREE char *user = lookup_key(visit);

    crowd_enter(&visit->server->crowd, &visit->seat, visit->channel, user);
    identify(visit);
    crowd_thin(&((struct server *)server)->crowd);
}

static struct token *recompute_token(const char *identity, void *context, struct error *error)
{
    const struct server *server = context;

    if (server->daemon->key == NULL) {
        error_set(error, "this host does not hold the pool's signing key");
        return NULL;
    }
    return token_from_identity(server->daemon->key, identity, error);
}

void server_take_remote(struct server *server, int fd)
{
    struct visit *visit = begin_visit(server, fd, tls_server_new(fd, recompute_token, server));

    crowd_enter(&server->crowd, &visit->seat, visit->channel, NULL);
    crowd_thin(&server->crowd);
}
