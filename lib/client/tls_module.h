/* tls_module.h - what a command gets from kuntur_tls.so, which it loads only when it has to.
 *
 * Loading OpenSSL takes longer than the whole of a local command. The module has its own copy of
 * our libraries, so nothing but plain data crosses this interface. */
#pragma once

#include "lib/auth/certificate.h"
#include "lib/auth/tls.h"

#define TLS_MODULE_FILE "kuntur_tls.so"
#define TLS_MODULE_SYMBOL "kuntur_tls_module"

/* Tokens cross as text. */
struct tls_module {
    /* Adds a folder's tokens: to `ours` those of `issuer`, and the rest to `others`. */
    void (*read_tokens)(const char *folder, const char *issuer, struct strings *ours,
                        struct strings *others);
    /* Adds a token for `user`, if this process can read the signing key. */
    void (*issue_token)(const struct key_place *place, const char *user, struct strings *tokens);
    struct tls *(*open)(int fd, const char *token, const char *server_name, struct error *error);
    __typeof__(tls_handshake) *handshake;
    __typeof__(tls_read) *read;
    __typeof__(tls_write) *write;
    __typeof__(tls_free) *free;
    __typeof__(certificate_expiry_s) *expiry_s;
};

const struct tls_module *tls_module_load(struct error *error);
