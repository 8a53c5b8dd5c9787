/* tls.h - TLS 1.3 keyed by a token, with no certificates.
 *
 * The client presents the token's identity, and each side proves that it knows the secret. Sockets
 * do not block: a step that has to wait says for what. */
#pragma once

#include <sys/types.h>

#include "lib/auth/token.h"

struct tls;

/* The results of a step that has not moved any bytes. */
enum tls_wait {
    TLS_CLOSED = 0,
    TLS_FAILED = -1,
    TLS_WANTS_READ = -2,
    TLS_WANTS_WRITE = -3,
};

/* Gives a server the token that has a client's identity, to own. NULL refuses the client. */
typedef struct token *tls_lookup_fn(const char *identity, void *context, struct error *error);

/* Sets OpenSSL up, once for a process and all that it forks. The calls below need it. */
int tls_prepare(struct error *error);

/* tls_prepare for a process that makes many connections, or forks those that do. It shakes hands
 * with itself, so that OpenSSL's lazy set-up is done once, and puts the quickest key exchange first
 * among those that the system's configuration allows. */
int tls_prepare_for_many(struct error *error);
/* One more such handshake, for a fork that has time on its hands. */
int tls_rehearse(struct error *error);

/* Neither owns `fd`. `server_name` tells the router which daemon is wanted. */
struct tls *tls_client_new(int fd, const struct token *token, const char *server_name);
struct tls *tls_server_new(int fd, tls_lookup_fn *lookup, void *context);

void tls_free(struct tls *tls);

/* Each gives a positive number for progress, or an `enum tls_wait`. */
ssize_t tls_handshake(struct tls *tls, struct error *error);
ssize_t tls_read(struct tls *tls, void *bytes, size_t room, struct error *error);
ssize_t tls_write(struct tls *tls, const void *bytes, size_t length, struct error *error);

/* With this much room, tls_read leaves nothing decrypted behind for poll() to miss. */
enum {
    TLS_RECORD_BYTES = 16 * 1024
};

/* The token that keys the connection. NULL until the handshake has proved it. */
const struct token *tls_proven_token(const struct tls *tls);

/* The server name in a client's first record, which the caller frees, or NULL. */
char *tls_requested_name(const void *record, size_t length);
