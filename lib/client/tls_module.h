/* tls_module.h - what a command gets from kuntur_tls.so, which it loads only when it has to.
 *
 * Loading OpenSSL takes longer than the whole of a local command. The module has its own copy of
 * our libraries, so nothing but plain data crosses this interface. */
#pragma once

#include "lib/auth/certificate.h"
#include "lib/auth/tls.h"

#define TLS_MODULE_FILE "kuntur_tls.so"
#define TLS_MODULE_SYMBOL "kuntur_tls_module"

struct tls_credentials {
    const char *token_folder;
    const char *key_path; /* whoever can read the signing key needs no token */
    const char *issuer;
    const char *user;
};

struct tls_module {
    struct tls *(*open)(int fd, const struct tls_credentials *credentials, const char *server_name,
                        struct error *error);
    __typeof__(tls_handshake) *handshake;
    __typeof__(tls_read) *read;
    __typeof__(tls_write) *write;
    __typeof__(tls_free) *free;
    __typeof__(certificate_expiry_s) *expiry_s;
};

const struct tls_module *tls_module_load(struct error *error);
