#include "lib/auth/tls.h"

#include <errno.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <string.h>
#include <sys/socket.h>

#include "lib/base/buffer.h"

struct tls {
    SSL *ssl;
    struct token *token;
    bool is_proven;
    tls_lookup_fn *lookup;
    void *context;
    char *refusal;     /* why the lookup turned the client away */
    char *server_name; /* for tls_requested_name, whose server has no lookup */
};

/* A pre-shared key is tied to one hash, so only suites with SHA-256 will do. */
static const char suites[] = "TLS_AES_128_GCM_SHA256:TLS_CHACHA20_POLY1305_SHA256";
static const unsigned char first_suite_id[] = { 0x13, 0x01 };

static SSL_CTX *shared_context;

static SSL_SESSION *session_for(SSL *ssl, const struct token *token)
{
    SSL_SESSION *session = SSL_SESSION_new();

    ASSERT(session != NULL);
    ASSERT(SSL_SESSION_set1_master_key(session, token_secret(token), TOKEN_SECRET_BYTES) &&
           SSL_SESSION_set_cipher(session, SSL_CIPHER_find(ssl, first_suite_id)) &&
           SSL_SESSION_set_protocol_version(session, TLS1_3_VERSION));
    return session;
}

static int offer_key(SSL *ssl, const EVP_MD *digest, const unsigned char **identity, size_t *length,
                     SSL_SESSION **session)
{
    const struct tls *tls = SSL_get_app_data(ssl);

    (void)digest;
    *identity = (const unsigned char *)token_identity(tls->token);
    *length = strlen(token_identity(tls->token));
    *session = session_for(ssl, tls->token);
    return 1;
}

static int find_key(SSL *ssl, const unsigned char *identity, size_t length, SSL_SESSION **session)
{
    struct tls *tls = SSL_get_app_data(ssl);
    AUTO_FREE char *text = xstrndup((const char *)identity, length);
    struct error error;

    /* A client may offer several identities. The last one looked up is the one that it proves,
     * because a failed look-up ends the handshake. */
    token_free(tls->token);
    tls->token = tls->lookup(text, tls->context, &error);
    if (tls->token == NULL) {
        tls->refusal = xstrdup(error.message);
        return 0;
    }
    *session = session_for(ssl, tls->token);
    return 1;
}

/* Ends a handshake that tls_requested_name began, as soon as the greeting can be looked into. */
static int note_server_name(SSL *ssl, int *alert, void *unused)
{
    enum {
        HEADING_BYTES = 5 /* the lengths of the list and of its one name, and that name's type */
    };
    struct tls *tls = SSL_get_app_data(ssl);
    const unsigned char *list = NULL;
    size_t length = 0;

    (void)unused;
    if (tls->lookup != NULL) {
        return SSL_CLIENT_HELLO_SUCCESS;
    }
    if (SSL_client_hello_get0_ext(ssl, TLSEXT_TYPE_server_name, &list, &length) &&
        length > HEADING_BYTES) {
        tls->server_name = xstrndup((const char *)list + HEADING_BYTES, length - HEADING_BYTES);
    }
    *alert = SSL_AD_UNRECOGNIZED_NAME;
    return SSL_CLIENT_HELLO_ERROR;
}

int tls_prepare(struct error *error)
{
    if (shared_context != NULL) {
        return 0;
    }

    /* A process may exit while another of its threads is in OpenSSL. */
    (void)OPENSSL_init_ssl(OPENSSL_INIT_NO_ATEXIT, NULL);

    SSL_CTX *context = SSL_CTX_new(TLS_method());

    if (context == NULL || !SSL_CTX_set_min_proto_version(context, TLS1_3_VERSION) ||
        !SSL_CTX_set_ciphersuites(context, suites)) {
        SSL_CTX_free(context);
        return error_set(error, "OpenSSL does not offer TLS 1.3 here");
    }
    /* With no trust roots this refuses every certificate, which could else stand in for the key. */
    SSL_CTX_set_verify(context, SSL_VERIFY_PEER, NULL);
    SSL_CTX_set_num_tickets(context, 0);
    SSL_CTX_set_session_cache_mode(context, SSL_SESS_CACHE_OFF);
    /* Frames carry their own length, so a cut connection cannot pass for a whole message. */
    SSL_CTX_set_options(context, SSL_OP_NO_TICKET | SSL_OP_IGNORE_UNEXPECTED_EOF);
    SSL_CTX_clear_options(context, SSL_OP_ENABLE_MIDDLEBOX_COMPAT);
    SSL_CTX_set_mode(context, SSL_MODE_ENABLE_PARTIAL_WRITE | SSL_MODE_ACCEPT_MOVING_WRITE_BUFFER |
                                  SSL_MODE_RELEASE_BUFFERS);
    SSL_CTX_set_client_hello_cb(context, note_server_name, NULL);
    shared_context = context;
    return 0;
}

static struct tls *tls_new(int fd)
{
    struct tls *tls = NEW(struct tls);

    tls->ssl = SSL_new(shared_context);
    ASSERT(tls->ssl != NULL && SSL_set_fd(tls->ssl, fd) && SSL_set_app_data(tls->ssl, tls));
    return tls;
}

struct tls *tls_client_new(int fd, const struct token *token, const char *server_name)
{
    struct tls *tls = tls_new(fd);

    tls->token = token_copy(token);
    ASSERT(SSL_set_tlsext_host_name(tls->ssl, server_name));
    SSL_set_psk_use_session_callback(tls->ssl, offer_key);
    SSL_set_connect_state(tls->ssl);
    return tls;
}

struct tls *tls_server_new(int fd, tls_lookup_fn *lookup, void *context)
{
    struct tls *tls = tls_new(fd);

    tls->lookup = lookup;
    tls->context = context;
    /* A server that verifies its peer will use no key without a name for its sessions. */
    ASSERT(SSL_set_session_id_context(tls->ssl, (const unsigned char *)"k", 1));
    SSL_set_psk_find_session_callback(tls->ssl, find_key);
    SSL_set_accept_state(tls->ssl);
    return tls;
}

void tls_free(struct tls *tls)
{
    if (tls != NULL) {
        SSL_free(tls->ssl);
        token_free(tls->token);
        free(tls->refusal);
        free(tls);
    }
}

static ssize_t explain(struct tls *tls, int result, struct error *error)
{
    const int kind = SSL_get_error(tls->ssl, result);
    const char *reason = ERR_reason_error_string(ERR_peek_error());

    ERR_clear_error();
    switch (kind) {
    case SSL_ERROR_WANT_READ:
        return TLS_WANTS_READ;
    case SSL_ERROR_WANT_WRITE:
        return TLS_WANTS_WRITE;
    case SSL_ERROR_ZERO_RETURN:
        error_set(error, "the peer closed the connection");
        return TLS_CLOSED;
    case SSL_ERROR_SYSCALL:
        return error_set_errno(error, "the connection failed");
    default:
        break;
    }
    if (tls->is_proven) {
        return error_set(error, "TLS failed: %s", reason ? reason : "no reason given");
    }
    if (tls->refusal != NULL) {
        return error_set(error, "authentication failed: %s", tls->refusal);
    }
    if (tls->token == NULL) {
        return error_set(error, "authentication failed (%s): the peer offered no token",
                         reason ? reason : "no reason given");
    }
    error_format(error, EKEYREJECTED,
                 "authentication failed (%s): the token of %s, from the pool %s with its key %s, "
                 "is of another pool, was altered, or its key is retired",
                 reason ? reason : "no reason given", token_get(tls->token, "sub", "nobody"),
                 token_get(tls->token, "iss", "nobody"), token_key_name(tls->token));
    return TLS_FAILED;
}

ssize_t tls_handshake(struct tls *tls, struct error *error)
{
    const int result = SSL_do_handshake(tls->ssl);

    if (result != 1) {
        return explain(tls, result, error);
    }
    if (!SSL_session_reused(tls->ssl) || tls->token == NULL) {
        return error_set(error, "authentication failed: the peer did not use the key");
    }
    tls->is_proven = true;
    return 1;
}

ssize_t tls_read(struct tls *tls, void *bytes, size_t room, struct error *error)
{
    size_t count = 0;

    ASSERT(tls->is_proven);
    return SSL_read_ex(tls->ssl, bytes, room, &count) ? (ssize_t)count : explain(tls, 0, error);
}

ssize_t tls_write(struct tls *tls, const void *bytes, size_t length, struct error *error)
{
    size_t count = 0;

    ASSERT(tls->is_proven);
    return SSL_write_ex(tls->ssl, bytes, length, &count) ? (ssize_t)count : explain(tls, 0, error);
}

const struct token *tls_proven_token(const struct tls *tls)
{
    return tls->is_proven ? tls->token : NULL;
}

char *tls_requested_name(const void *record, size_t length)
{
    SSL *ssl = SSL_new(shared_context);
    struct tls reader = { 0 };

    ASSERT(ssl != NULL && SSL_set_app_data(ssl, &reader));
    SSL_set_bio(ssl, BIO_new_mem_buf(record, (int)length), BIO_new(BIO_s_null()));
    (void)SSL_accept(ssl);
    ERR_clear_error();
    SSL_free(ssl);
    return reader.server_name;
}

static struct token *recompute(const char *identity, void *key, struct error *error)
{
    return token_from_identity(key, identity, error);
}

/* The lowest is the quickest. -1 for a group that is not known to be an elliptic curve alone. */
static int rank_of(int group)
{
    static const int curves[] = { NID_X25519, NID_X9_62_prime256v1, NID_secp384r1, NID_secp521r1 };

    for (size_t rank = 0; rank < COUNT_OF(curves); rank++) {
        if (group == curves[rank]) {
            return (int)rank;
        }
    }
    return -1;
}

/* The larger curves cost up to thirty times as much, and add nothing to suites of 128-bit strength.
 * No group is added or taken away, and no curve goes ahead of a group of another kind, which may be
 * there to withstand quantum computers. */
static void put_quickest_curve_first(SSL *server)
{
    const long count = SSL_get1_groups(server, NULL);
    AUTO_FREE int *groups = xcalloc(count, sizeof(*groups));
    AUTO_BUFFER names = { 0 };
    long quickest = 0;

    (void)SSL_get1_groups(server, groups);
    for (long i = 1; i < count && rank_of(groups[i]) >= 0; i++) {
        quickest = rank_of(groups[i]) < rank_of(groups[quickest]) ? i : quickest;
    }
    if (quickest == 0) {
        return;
    }
    buffer_add_text(&names, SSL_group_to_name(server, groups[quickest]));
    for (long i = 0; i < count; i++) {
        if (i != quickest) {
            buffer_printf(&names, ":%s", SSL_group_to_name(server, groups[i]));
        }
    }
    ASSERT(SSL_CTX_set1_groups_list(shared_context, names.data));
}

int tls_rehearse(struct error *error)
{
    char issuer[] = "rehearsal";
    struct signing_key key = { .issuer = issuer, .name = issuer };
    AUTO(token) *token = token_issue(&key, (struct token_field[]){ { 0 } }, error);
    int fds[2];

    if (token == NULL) {
        return -1;
    }
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0, fds) < 0) {
        return error_set_errno(error, "cannot make a socket");
    }

    struct tls *ends[] = { tls_client_new(fds[0], token, issuer),
                           tls_server_new(fds[1], recompute, &key) };
    ssize_t result = TLS_WANTS_READ;

    for (int turn = 0; result != TLS_FAILED && !ends[1]->is_proven; turn++) {
        result = tls_handshake(ends[turn % 2], error);
    }
    if (ends[1]->is_proven) {
        put_quickest_curve_first(ends[1]->ssl);
    }
    for (int i = 0; i < 2; i++) {
        tls_free(ends[i]);
        close_at(&fds[i]);
    }
    return result == TLS_FAILED ? error_prefix(error, "TLS does not work on this host") : 0;
}

int tls_prepare_for_many(struct error *error)
{
    /* The second rehearsal is with the groups that the first has chosen. */
    return tls_prepare(error) < 0 || tls_rehearse(error) < 0 ? -1 : tls_rehearse(error);
}
