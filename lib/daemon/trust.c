#include "lib/daemon/trust.h"

#include <errno.h>
#include <sys/param.h>
#include <time.h>

#include "lib/auth/token_file.h"
#include "lib/base/text.h"
#include "lib/base/unique_id.h"
#include "lib/classad/evaluate.h"
#include "lib/daemon/log.h"
#include "lib/daemon/policy.h"
#include "lib/daemon/server.h"

int badge_read(const struct daemon *daemon, struct config *config, struct badge *badge,
               struct error *error)
{
    const struct key_place place = key_place_of(config);
    const bool needs_key = daemon->key != NULL ||
                           (daemon->service != SERVICE_STARTD && daemon->service != SERVICE_MASTER);
    AUTO(signing_key) *key = signing_key_load(&place, error);
    AUTO_FREE char *subject = xasprintf("condor@%s", place.issuer);
    AUTO_FREE char *scope = policy_scope(daemon->rights);
    const struct token_field fields[] = {
        { "sub", subject },
        { "scope", scope },
        { "daemon", service_names[daemon->service].name },
        { 0 },
    };
    const char *folder = config_text(config, "SEC_TOKEN_SYSTEM_DIRECTORY") ?: "";

    if (key == NULL && (needs_key || error->number != ENOENT)) {
        return -1;
    }

    struct token *token =
        key ? token_issue(key, fields, error) : token_find(folder, place.issuer, error);

    if (token == NULL) {
        return key ? -1
                   : error_prefix(error,
                                  "this host has no signing key, and has yet to condor_join");
    }
    *badge = (struct badge){ TAKE(key), token };
    return 0;
}

void badge_wear(struct daemon *daemon, struct badge *badge)
{
    signing_key_free(daemon->key);
    daemon->key = TAKE(badge->key);
    if (daemon->token == NULL) {
        daemon->token = TAKE(badge->token);
    } else {
        token_swap(daemon->token, badge->token); /* dialers point to it */
    }
    badge_release(badge);
}

void badge_release(struct badge *badge)
{
    signing_key_free(TAKE(badge->key));
    token_free(TAKE(badge->token));
}

int trust_open(struct daemon *daemon, struct error *error)
{
    AUTO_FREE char *path = xasprintf("%s/revoked/%s", site_text(&daemon->site, "SPOOL"),
                                     service_names[daemon->service].name);
    struct badge badge;

    daemon->revocations = revocations_open(path, error);
    if (daemon->revocations == NULL || badge_read(daemon, daemon->config, &badge, error) < 0) {
        return -1;
    }
    badge_wear(daemon, &badge);
    return 0;
}

bool trust_is_key_holder(const struct token *token)
{
    return token_get(token, "daemon", NULL) != NULL && token_get(token, "host", NULL) == NULL;
}

static bool is_revoked_by_rule(const struct daemon *daemon, const struct token *token)
{
    static const char *const claims[] = { "iss", "sub", "jti", "scope", "host" };
    AUTO(expr) *rule = site_formula(&daemon->site, "SEC_TOKEN_REVOCATION_EXPR");

    if (rule == NULL) {
        return false;
    }

    AUTO(classad) *ad = classad_new();

    for (size_t i = 0; i < COUNT_OF(claims); i++) {
        if (token_get(token, claims[i], NULL) != NULL) {
            classad_set_string(ad, claims[i], token_get(token, claims[i], NULL));
        }
    }
    classad_set_string(ad, "kid", token_key_name(token));
    classad_set_integer(ad, "iat", token_issued_s(token));
    if (token_expiry_s(token) != TOKEN_NEVER) {
        classad_set_integer(ad, "exp", token_expiry_s(token));
    }
    return expr_holds(rule, ad, NULL);
}

int trust_check(const struct daemon *daemon, const struct token *token, struct error *error)
{
    if (signing_key_named(daemon->key, token_key_name(token)) == NULL) {
        return error_set(error, "the token's key, %s, is retired", token_key_name(token));
    }
    if (token_has_expired(token)) {
        const time_t expiry = token_expiry_s(token);
        char when[32] = "";
        struct tm parts;

        (void)strftime(when, sizeof(when), "%F %T", gmtime_r(&expiry, &parts));
        return error_set(error, "the token has expired (at %s UTC)", when);
    }
    /* Whoever holds the key could issue another, so revoking these would only stop the pool. */
    if (trust_is_key_holder(token)) {
        return 0;
    }
    if (revocations_cover(daemon->revocations, token)) {
        error_format(error, EKEYREVOKED, "the token has been revoked");
        return -1;
    }
    if (is_revoked_by_rule(daemon, token)) {
        error_format(error, EKEYREVOKED, "the token has been revoked by SEC_TOKEN_REVOCATION_EXPR");
        return -1;
    }
    return 0;
}

void trust_send_revocations(const struct daemon *daemon, struct channel *channel)
{
    AUTO(classad) *header = message_header("revocations");
    AUTO_BUFFER text = { 0 };

    revocations_print(daemon->revocations, &text);
    if (text.length > 0) {
        channel_send(channel, header, &text);
    }
}

static void on_saved(const struct error *failure, void *context)
{
    (void)context;
    if (failure != NULL) {
        log_warning("after a restart, revocations will wait for the collector: %s",
                    failure->message);
    }
}

int handle_revocations(struct request *request, struct error *error)
{
    const struct daemon *daemon = request->context;
    const struct message *message = request->message;
    AUTO_FREE char *text = xstrndup(message->body, message->end - message->body);
    const int news = revocations_merge(daemon->revocations, text, error);

    if (news > 0) {
        revocations_save(daemon->revocations, on_saved, NULL);
        server_review(daemon->server);
    }
    if (daemon->role->revocations_heard != NULL) {
        daemon->role->revocations_heard(daemon->role->context);
    }
    return news < 0 ? -1 : 0;
}

/* The scope of a fetched token, which is never wider than that of the one shown. NULL is none. */
static int choose_scope(const struct request *request, const struct token *shown, char **scope,
                        struct error *error)
{
    const char *wanted = classad_string(request->header, "Levels", NULL);
    const char *held = shown ? token_get(shown, "scope", NULL) : NULL;
    unsigned levels = 0;

    if (wanted == NULL) {
        *scope = held ? xstrdup(held) : NULL;
        return 0;
    }
    if (policy_parse_levels(wanted, &levels, error) < 0) {
        return -1;
    }

    const unsigned excess = levels & request->peer->out_of_scope;

    if (excess != 0) {
        return peer_require(request->peer, excess, "a token with that level", error);
    }
    *scope = policy_scope(levels);
    return 0;
}

int handle_fetch_token(struct request *request, struct error *error)
{
    const struct daemon *daemon = request->context;
    const struct token *shown = channel_token(request->channel);
    const char *key_name = classad_string(request->header, "Key", NULL);
    AUTO_FREE char *scope = NULL;

    if (daemon->key == NULL) {
        return error_set(error, "this host holds no signing key; ask an access point");
    }
    if (key_name != NULL && !text_equal(key_name, daemon->key->name)) {
        return error_set(error, "this daemon signs with the key %s alone", daemon->key->name);
    }
    if (shown ? token_get(shown, "daemon", NULL) != NULL : !request->peer->account.exists) {
        return error_set(error, "%s is no user's account, so it gets no token",
                         request->peer->user);
    }
    if (site_check_person(&daemon->site, request->peer->account.name, error) < 0 ||
        choose_scope(request, shown, &scope, error) < 0) {
        return -1;
    }

    /* One that is got with another has its id, so that revoking either revokes both. */
    const struct unique_id id = unique_id_new();
    const struct token_field fields[] = {
        { "sub", request->peer->user },
        { "scope", scope },
        { "jti", shown ? token_get(shown, "jti", id.text) : id.text },
        { 0 },
    };
    const int64_t allowed_s =
        MIN(shown ? token_expiry_s(shown) : TOKEN_NEVER,
            token_expiry_after(config_integer(daemon->config, "SEC_ISSUED_TOKEN_EXPIRATION")));
    const int64_t wanted_s = token_expiry_after(classad_integer(request->header, "Lifetime", -1));
    AUTO(token) *token = token_issue_until(daemon->key, fields, MIN(allowed_s, wanted_s), error);

    if (token == NULL) {
        return -1;
    }
    classad_set_string(reply_header(request->reply), "Token", token_text(token));
    return 0;
}

int handle_ping(struct request *request, struct error *error)
{
    const struct peer *peer = request->peer;
    struct classad *answer = reply_header(request->reply);

    (void)error;
    classad_set_string(answer, "Identity", peer->user);
    classad_set_string(answer, "Method", channel_token(request->channel) ? "IDTOKENS" : "FS");
    for (unsigned level = 1; (level & ACCESS_LEVELS) != 0; level <<= 1) {
        AUTO_FREE char *lack = peer_lack(peer, level);

        if ((peer->rights & level) != 0) {
            classad_set_boolean(answer, access_name(level), true);
        } else {
            classad_set_string(answer, access_name(level), lack);
        }
    }
    return 0;
}
