/* secrets.h - the cryptography of CEDAR's handshake, each step a call to OpenSSL. */
#pragma once

#include <openssl/types.h>

#include "daemons/cedar/packet.h"
#include "lib/auth/token.h"

enum {
    TOKEN_MAC_BYTES = 20
};

/* A key pair on P-256 for one connection, which the caller frees with EVP_PKEY_free. */
EVP_PKEY *exchange_begin(void);
/* Its public half in base 64. The caller frees it. */
char *exchange_offer(const EVP_PKEY *own);
/* The connection's key, from the other side's offer. */
int exchange_finish(EVP_PKEY *own, const char *offer, unsigned char key[CIPHER_KEY_BYTES],
                    struct error *error);

/* What only a holder of the token's secret can say of those bytes. */
void token_mac(const struct token *token, const struct buffer *bytes,
               unsigned char mac[TOKEN_MAC_BYTES]);
