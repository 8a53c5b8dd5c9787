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
    LIST_HEAD(, visit) trusted; /* those admitted locally, or on a token that counted */
    struct timer *review;
    bool has_new_policy; /* for that */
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
    struct peer *peer;       /* the channel's, once it is admitted */
    bool is_trusted;
    LIST_ENTRY(visit) others;
    judged_fn *judged; /* of one that is vouched for, until it is called */
    void *judged_context;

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

static struct peer *judge(const struct visit *visit)
{
    const struct token *token = channel_token(visit->channel);
    const struct site *site = visit->server->site;

    return token ? policy_token_peer(site, token, visit->name ? &visit->account : NULL)
                 : policy_local_peer(site, &visit->account);
}

/* What a peer has set up with a level, such as its ads, ends only with its connection. */
static int judge_again(const struct visit *visit, struct error *why)
{
    struct peer *fresh = judge(visit);
    const unsigned lost = visit->peer->rights & ~fresh->rights;

    if (lost != 0) {
        AUTO_FREE char *cause = peer_lack(fresh, lost);

        error_format(why, EKEYREVOKED, "%s has lost %s access: %s", fresh->user, access_name(lost),
                     cause);
    } else {
        visit->peer->rights = fresh->rights;
    }
    peer_free(fresh);
    return lost != 0 ? -1 : 0;
}

static void review(void *context)
{
    struct server *server = context;
    struct error why;

    for (struct visit *next = LIST_FIRST(&server->trusted); next != NULL;) {
        const struct visit *visit = next;
        const struct token *token = channel_token(visit->channel);

        next = LIST_NEXT(next, others);
        if ((token != NULL && trust_check(server->daemon, token, &why) < 0) ||
            (server->has_new_policy && judge_again(visit, &why) < 0)) {
            log_warning("hanging up on %s: %s", visit->peer->user, why.message);
            channel_dismiss(visit->channel, &why);
        } else if (token != NULL) {
            watch_expiry(server, token);
        }
    }
    server->has_new_policy = false;
}

static void tell_revocations(const struct visit *visit)
{
    const struct token *token = channel_token(visit->channel);

    if (token != NULL && trust_is_key_holder(token)) {
        trust_send_revocations(visit->server->daemon, visit->channel);
    }
}

static void tell_judgement(struct visit *visit)
{
    if (visit->judged != NULL) {
        TAKE(visit->judged)(visit->peer, visit->judged_context);
    }
}

/* One whose token no longer counts has still proved that it is theirs, and so may hear why. */
static void admit(struct visit *visit, const struct account *account)
{
    struct server *server = visit->server;
    const struct token *token = channel_token(visit->channel);
    struct error why;

    if (account != NULL) {
        visit->account = *account;
    }
    visit->peer = judge(visit);
    visit->is_trusted = token == NULL || trust_check(server->daemon, token, &why) == 0;
    if (visit->is_trusted) {
        LIST_INSERT_HEAD(&server->trusted, visit, others);
    } else {
        visit->peer->rights = 0;
        free(visit->peer->refusal);
        visit->peer->refusal = xstrdup(why.message);
        visit->peer->is_revoked = why.number == EKEYREVOKED;
    }
    if (visit->is_trusted && token != NULL) {
        watch_expiry(server, token);
    }
    if (visit->is_trusted && server->daemon->service == SERVICE_COLLECTOR) {
        tell_revocations(visit);
    }
    channel_admit(visit->channel, visit->peer);
    tell_judgement(visit);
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
    tell_judgement(visit);
    crowd_leave(&visit->seat);
    if (visit->is_trusted) {
        LIST_REMOVE(visit, others);
    }
    if (visit->is_being_looked_up) {
        return;
    }
    if (visit->peer == NULL && why->number != EAGAIN) {
        log_warning("turned a connection away: %s", why->message);
    } else if (visit->peer != NULL && owner->closed != NULL) {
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

void server_reconfigure(struct server *server)
{
    server->has_new_policy = true;
    server_review(server);
}

void server_spread_revocations(struct server *server)
{
    const struct visit *visit = NULL;

    LIST_FOREACH(visit, &server->trusted, others)
    {
        tell_revocations(visit);
    }
}

static void take_user(struct visit *visit, uid_t uid)
{
    visit->uid = uid;

    AUTO_FREE char *user = lookup_key(visit);

    crowd_enter(&visit->server->crowd, &visit->seat, visit->channel, user);
    identify(visit);
}

void server_take_local(int fd, void *server)
{
    /* Whoever gave up waiting, as for a restart, has been told that their request failed. */
    if (poll(&(struct pollfd){ .fd = fd }, 1, 0) > 0) {
        close_at(&fd);
        return;
    }

    take_user(begin_visit(server, fd, NULL), local_peer_uid(fd));
    crowd_thin(server_crowd(server));
}

void server_take_vouched(struct server *server, int fd, struct proof proof, judged_fn *judged,
                         void *context)
{
    struct visit *visit = begin_visit(server, fd, NULL);

    visit->judged = judged;
    visit->judged_context = context;
    if (proof.token == NULL) {
        take_user(visit, proof.uid);
    } else {
        channel_set_token(visit->channel, proof.token);
        on_secured(visit->channel, visit);
    }
}

struct crowd *server_crowd(struct server *server)
{
    return &server->crowd;
}

char *proof_name(const struct proof *proof)
{
    return proof->token ? xstrdup(token_get(proof->token, "sub", "nobody"))
                        : lookup_key(&(struct visit){ .uid = proof->uid });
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
