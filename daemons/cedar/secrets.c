#include "daemons/cedar/secrets.h"

#include <openssl/core_names.h>
#include <openssl/err.h>
#include <openssl/evp.h>
#include <openssl/hmac.h>
#include <string.h>

#include "lib/auth/derivation.h"

enum {
    POINT_BYTES = 65, /* uncompressed */
    POINT_LETTERS = 88,
    SHARED_BYTES = 32,
    SALT_BYTES = 256,
};

/* A constant of the protocol. It is no secret. */
static const char token_salt[] = "3e4a502047d5f4e5dc7c69bb5210cbb6167add8084f7dd9ef3ad2cca71d283dd"
                                 "114a4fbb7b1ee90adfa862c44304de5473a3172f735c2cbb6e775b5d40d39fac"
                                 "e873182523f9252b623be0d4b167a3a8040cacfee9ee3da02c0abbf4d9d8b11f"
                                 "89004c943923ce5d9508bb3f04bc66a3fa20a13a416c5e6f4e0d3187d45fc783"
                                 "35c5e485db2c5a3717970cc26e7b6b9d1965b47a67df77a31f22f08a6c0ba570"
                                 "97a21a9ca7c60424f72739ab5cb915a4185bd109828e35e42108ab851c08a3df"
                                 "fde0e3b06f3d3938cdad6df6ef9a6f6dc2cb74f0228512eb7a3d6823010684b0"
                                 "15c12ac3014c4f9f938e384dad1e3bd745ff8c141fd70b465ba8af5d1b98b4b1";

EVP_PKEY *exchange_begin(void)
{
    EVP_PKEY *own = EVP_PKEY_Q_keygen(NULL, NULL, "EC", "P-256");

    ASSERT(own != NULL);
    return own;
}

char *exchange_offer(const EVP_PKEY *own)
{
    unsigned char point[POINT_BYTES];
    char *offer = xmalloc(POINT_LETTERS + 1);
    size_t length = 0;

    ASSERT(EVP_PKEY_get_octet_string_param(own, OSSL_PKEY_PARAM_ENCODED_PUBLIC_KEY, point,
                                           sizeof(point), &length));
    EVP_EncodeBlock((unsigned char *)offer, point, (int)length);
    return offer;
}

int exchange_finish(EVP_PKEY *own, const char *offer, unsigned char key[CIPHER_KEY_BYTES],
                    struct error *error)
{
    unsigned char point[POINT_LETTERS];
    unsigned char shared[SHARED_BYTES];
    size_t length = sizeof(shared);
    EVP_PKEY *other = EVP_PKEY_new();
    EVP_PKEY_CTX *context = EVP_PKEY_CTX_new(own, NULL);
    const bool is_agreed =
        strlen(offer) == POINT_LETTERS &&
        EVP_DecodeBlock(point, (const unsigned char *)offer, POINT_LETTERS) >= POINT_BYTES &&
        EVP_PKEY_copy_parameters(other, own) == 1 &&
        EVP_PKEY_set1_encoded_public_key(other, point, POINT_BYTES) == 1 &&
        EVP_PKEY_derive_init(context) == 1 && EVP_PKEY_derive_set_peer(context, other) == 1 &&
        EVP_PKEY_derive(context, shared, &length) == 1 &&
        derive_key(shared, length, HTCONDOR_SALT, strlen(HTCONDOR_SALT), "keygen", key);

    explicit_bzero(shared, sizeof(shared));
    EVP_PKEY_CTX_free(context);
    EVP_PKEY_free(other);
    ERR_clear_error(); /* or the next TLS connection would take the failure for its own */
    return is_agreed ? 0 : error_set(error, "its half of the key exchange is no point of P-256");
}

/* HTCondor's description of its protocol has SHA-256 here, and its programs use SHA-1. */
void token_mac(const struct token *token, const struct buffer *bytes,
               unsigned char mac[TOKEN_MAC_BYTES])
{
    AUTO_BUFFER salt = { 0 };
    unsigned char key[DERIVED_KEY_BYTES];

    ASSERT(OPENSSL_hexstr2buf_ex((unsigned char *)buffer_reserve(&salt, SALT_BYTES), SALT_BYTES,
                                 NULL, token_salt, '\0'));
    buffer_advance(&salt, SALT_BYTES);
    buffer_add_text(&salt, token_identity(token));
    ASSERT(derive_key(token_secret(token), TOKEN_SECRET_BYTES, salt.data, salt.length, "master ka",
                      key) &&
           HMAC(EVP_sha1(), key, sizeof(key), (const unsigned char *)bytes->data, bytes->length,
                mac, NULL) != NULL);
    explicit_bzero(key, sizeof(key));
}
