/* token.h - signed statements of who someone is, in the form of HTCondor's IDTOKENS (JWT, HS256).
 *
 * A token's `header.payload` is its identity, and is no secret. Its signature is the secret: it
 * keys a TLS connection, and a holder of the signing key can work it out from the identity. */
#pragma once

#include <stdbool.h>

#include "lib/auth/signing_key.h"

enum {
    TOKEN_SECRET_BYTES = 32,
    TOKEN_LIMIT_BYTES = 8192
};

/* The scope of a token that stands for one claim. It opens that claim's shadow and nothing else. */
#define CLAIM_SCOPE "kuntur:/CLAIM"

struct token;

/* One statement in a payload. A list of them ends with a NULL name. */
struct token_field {
    const char *name; /* "sub", "scope", "jti", or one of ours */
    const char *value;
};

/* Adds the issuer and the time. Fails only if a value is not UTF-8. */
struct token *token_issue(const struct signing_key *key, const struct token_field *fields,
                          struct error *error);

/* The token that has this identity, if its algorithm, issuer and expiry are in order. Anyone can
 * state an identity: it proves nothing until its holder has shown the secret. */
struct token *token_from_identity(const struct signing_key *key, const char *identity,
                                  struct error *error);

/* Reads a whole token, without judging its signature. */
struct token *token_parse(const char *text, struct error *error);
/* Reads a whole token that `key` has to have signed. */
struct token *token_verify(const struct signing_key *key, const char *text, struct error *error);

/* The first token in a folder's files that `issuer` issued or, failing that, the first at all. */
struct token *token_find(const char *folder, const char *issuer, struct error *error);

void token_free(struct token *token);
DEFINE_AUTO(token, token_free)

/* The whole token, secret and all. */
const char *token_text(const struct token *token);
const char *token_identity(const struct token *token);
const unsigned char *token_secret(const struct token *token);
/* A string of the payload, or `otherwise`. */
const char *token_get(const struct token *token, const char *name, const char *otherwise);
