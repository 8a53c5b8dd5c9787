/* derivation.h - one key from another, by HKDF with SHA-256. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* What HTCondor's programs use where they have no other. */
#define HTCONDOR_SALT "htcondor"

enum {
    DERIVED_KEY_BYTES = 32
};

/* False if OpenSSL fails. */
bool derive_key(const void *secret, size_t secret_length, const void *salt, size_t salt_length,
                const char *label, unsigned char key[DERIVED_KEY_BYTES]);
