/* trust.h - a daemon's own credentials, and its judgement of the tokens of others. */
#pragma once

#include "lib/daemon/daemon.h"

/* What a daemon proves itself with, read together so that a reload is whole or not at all. */
struct badge {
    struct signing_key *key; /* NULL on a host that only executes */
    struct token *token;
};

/* A host with the signing key issues its daemons their tokens. Any other has been given one. */
int badge_read(const struct daemon *daemon, struct config *config, struct badge *badge,
               struct error *error);
/* Makes it the daemon's, and leaves it empty. Standing connections keep the old token. */
void badge_wear(struct daemon *daemon, struct badge *badge);
void badge_release(struct badge *badge);

/* Gives a daemon its first badge, and the revocations that it has stored. */
int trust_open(struct daemon *daemon, struct error *error);

/* True if a daemon of a manager or an access point has issued the token for itself. */
bool trust_is_key_holder(const struct token *token);

/* Fails, naming the cause, if a genuine token no longer counts: with EKEYREVOKED if it is revoked.
 */
int trust_check(const struct daemon *daemon, const struct token *token, struct error *error);

/* Sends the collector's list to a daemon, which takes it with handle_revocations. */
void trust_send_revocations(const struct daemon *daemon, struct channel *channel);

/* The context of each is the daemon. */
command_fn handle_revocations;
command_fn handle_fetch_token;
command_fn handle_ping;
