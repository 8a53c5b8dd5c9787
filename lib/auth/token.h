/* token.h - signed statements of who someone is, in the form of HTCondor's IDTOKENS (JWT, HS256).
 *
 * A token's `header.payload` is its identity, and is no secret. Its signature is the secret: it
 * keys a TLS connection, and a holder of the signing key can work it out from the identity. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "lib/auth/signing_key.h"

enum {
    TOKEN_SECRET_BYTES = 32,
    TOKEN_LIMIT_BYTES = 8192
};

/* The scope of a token that stands for one claim. It opens that claim's shadow and nothing else. */
#define CLAIM_SCOPE "kuntur:/CLAIM"

/* The scope of a token that can only be exchanged for a new host's credentials. */
#define JOIN_SCOPE "kuntur:/JOIN"
/* The expiry of a token that has none. */
#define TOKEN_NEVER INT64_MAX

struct token;

/* One statement in a payload. A list of them ends with a NULL name. */
struct token_field {
    const char *name;  /* "sub", "scope", "jti", or one of ours */
    const char *value; /* NULL leaves the statement out */
};

/* Adds the issuer and the time. Fails only if a value is not UTF-8. */
struct token *token_issue(const struct signing_key *key, const struct token_field *fields,
                          struct error *error);
struct token *token_issue_until(const struct signing_key *key, const struct token_field *fields,
                                int64_t expiry_s, struct error *error);

/* The expiry of a token that lasts so long from now; TOKEN_NEVER for a negative lifetime. */
int64_t token_expiry_after(int64_t lifetime_s);

/* The token that has this identity, if its algorithm, issuer and key are ours. It may have expired.
 * Anyone can state an identity: it proves nothing until its holder has shown the secret. */
struct token *token_from_identity(const struct signing_key *key, const char *identity,
                                  struct error *error);

/* Reads a whole token, without judging its signature. */
struct token *token_parse(const char *text, struct error *error);
/* Reads a whole token that `key` has to have signed. */
struct token *token_verify(const struct signing_key *key, const char *text, struct error *error);

struct token *token_copy(const struct token *token);

/* Exchanges two tokens' contents, so that whoever points to one has the other. */
void token_swap(struct token *a, struct token *b);

void token_free(struct token *token);
DEFINE_AUTO(token, token_free)

/* The whole token, secret and all. */
const char *token_text(const struct token *token);
const char *token_identity(const struct token *token);
const unsigned char *token_secret(const struct token *token);
/* A string of the payload, or `otherwise`. */
const char *token_get(const struct token *token, const char *name, const char *otherwise);
/* In seconds since 1970. A token that does not say was issued at 0. */
int64_t token_issued_s(const struct token *token);
int64_t token_expiry_s(const struct token *token);
bool token_has_expired(const struct token *token);
const char *token_key_name(const struct token *token);
/* Each as JSON on one line, which the caller frees. */
char *token_header_json(const struct token *token);
char *token_payload_json(const struct token *token);
