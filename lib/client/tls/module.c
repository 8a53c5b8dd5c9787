/* module.c - the entry point of kuntur_tls.so. */
#include "lib/client/tls_module.h"

#include <signal.h>

static struct token *find_token(const struct tls_credentials *credentials, struct error *error)
{
    const struct token_field fields[] = { { "sub", credentials->user }, { 0 } };
    struct error unreadable;
    struct token *token = token_find(credentials->token_folder, credentials->issuer, error);

    if (token != NULL) {
        return token;
    }

    AUTO(signing_key) *key =
        signing_key_load(credentials->key_path, credentials->issuer, &unreadable);

    return key ? token_issue(key, fields, error) : NULL;
}

static struct tls *open_client(int fd, const struct tls_credentials *credentials,
                               const char *server_name, struct error *error)
{
    AUTO(token) *token = tls_prepare(error) < 0 ? NULL : find_token(credentials, error);

    return token ? tls_client_new(fd, token, server_name) : NULL;
}

/* A daemon that hangs up is an error to report, while a closed standard output stays a signal. */
static ssize_t write_without_signal(struct tls *tls, const void *bytes, size_t length,
                                    struct error *error)
{
    const sighandler_t handler = signal(SIGPIPE, SIG_IGN);
    const ssize_t result = tls_write(tls, bytes, length, error);

    (void)signal(SIGPIPE, handler);
    return result;
}

__attribute__((visibility("default"))) const struct tls_module kuntur_tls_module = {
    .open = open_client,
    .handshake = tls_handshake,
    .read = tls_read,
    .write = write_without_signal,
    .free = tls_free,
    .expiry_s = certificate_expiry_s,
};
