/* signing_key.h - the pool's secret, which the central manager and the access points hold. */
#pragma once

#include "lib/base/error.h"

struct signing_key {
    unsigned char bytes[32];
    char *issuer; /* the pool's TRUST_DOMAIN */
};

/* Reads the key file, which has to be closed to everyone but its owner. */
struct signing_key *signing_key_load(const char *path, const char *issuer, struct error *error);

void signing_key_free(struct signing_key *key);
DEFINE_AUTO(signing_key, signing_key_free)
