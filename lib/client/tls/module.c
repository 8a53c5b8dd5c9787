/* module.c - the entry point of kuntur_tls.so. */
#include "lib/client/tls_module.h"

#include <signal.h>

#include "lib/auth/token_file.h"
#include "lib/base/text.h"

static void read_tokens(const char *folder, const char *issuer, struct strings *ours,
                        struct strings *others)
{
    AUTO_TOKENS tokens = { 0 };

    token_folder_read(folder, &tokens);
    ARRAY_FOREACH(token, &tokens) {
        strings_add(text_equal(token_get(*token, "iss", ""), issuer) ? ours : others,
                    token_text(*token));
    }
}

static void issue_token(const struct key_place *place, const char *user, struct strings *tokens)
{
    const struct token_field fields[] = { { "sub", user }, { 0 } };
    struct error unreadable;
    AUTO(signing_key) *key = signing_key_load(place, &unreadable);
    AUTO(token) *token = key ? token_issue(key, fields, &unreadable) : NULL;

    if (token != NULL) {
        strings_add(tokens, token_text(token));
    }
}

static struct tls *open_client(int fd, const char *text, const char *server_name,
                               struct error *error)
{
    AUTO(token) *token = tls_prepare(error) < 0 ? NULL : token_parse(text, error);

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
    .read_tokens = read_tokens,
    .issue_token = issue_token,
    .open = open_client,
    .handshake = tls_handshake,
    .read = tls_read,
    .write = write_without_signal,
    .free = tls_free,
    .expiry_s = certificate_expiry_s,
};
