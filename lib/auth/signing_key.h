/* signing_key.h - the pool's secrets, which the central manager and the access points hold.
 *
 * A host's keys form a chain. The first signs new tokens, and any of them vouches for an old one.
 */
#pragma once

#include <stdbool.h>

#include "lib/base/error.h"
#include "lib/base/format.h"
#include "lib/config/config.h"

#define POOL_KEY_NAME "POOL"
/* A key is derived from all of its file, the heading included. */
#define SIGNING_KEY_FORMAT (&(const struct format){ "signing key", 1 })

struct signing_key {
    unsigned char bytes[32];
    char *issuer;   /* the pool's TRUST_DOMAIN */
    char *name;     /* a token's "kid" */
    char *material; /* its file's contents, in hexadecimal */
    struct signing_key *next;
};

/* Where a host keeps its keys. */
struct key_place {
    const char *issuer;
    const char *folder;
    const char *pool_path; /* of the key named POOL */
    const char *first;     /* the name of the one that signs */
};

/* The result borrows from `config`. It is inline so that using it links no OpenSSL. */
static inline struct key_place key_place_of(struct config *config)
{
    return (struct key_place){
        .issuer = config_text(config, "TRUST_DOMAIN") ?: "",
        .folder = config_text(config, "SEC_PASSWORD_DIRECTORY") ?: "",
        .pool_path = config_text(config, "SEC_TOKEN_POOL_SIGNING_KEY_FILE") ?: "",
        .first = config_text(config, "SEC_TOKEN_ISSUER_KEY") ?: POOL_KEY_NAME,
    };
}

/* The file of the key with that name, for the caller to free. Fails for a name no key can have. */
char *signing_key_path(const struct key_place *place, const char *name, struct error *error);

/* Reads every key, each from a file that is closed to everyone but its owner. Fails with ENOENT
 * only if the first is missing. */
struct signing_key *signing_key_load(const struct key_place *place, struct error *error);

/* Writes a key's file from another host's `material`. One that exists has to be that same key. */
int signing_key_store(const char *path, const char *material, struct error *error);

/* NULL if the chain has no such key. */
const struct signing_key *signing_key_named(const struct signing_key *chain, const char *name);

/* Frees the whole chain. */
void signing_key_free(struct signing_key *key);
DEFINE_AUTO(signing_key, signing_key_free)
