/* Handshakes over a socket pair: only a peer that knows the token's secret gets through. */
#include "tests/unit/testing.h"

#include <openssl/ssl.h>
#include <openssl/x509.h>
#include <signal.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "lib/auth/tls.h"

enum {
    STEPS = 10
};

static char issuer[] = "example.org";
static struct signing_key ours = { { 1 }, .issuer = issuer, .name = issuer };
static struct signing_key theirs = { { 2 }, .issuer = issuer, .name = issuer };

static struct token *issue(const struct signing_key *key)
{
    struct error error;

    return token_issue(key, (struct token_field[]){ { "sub", "ana@example.org" }, { 0 } }, &error);
}

static struct token *recompute(const char *identity, void *context, struct error *error)
{
    return token_from_identity(context, identity, error);
}

struct pair {
    int fds[2];
    struct tls *client;
};

static struct pair dial(const struct signing_key *key)
{
    AUTO(token) *token = issue(key);
    struct pair pair;

    assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, pair.fds), 0);
    pair.client = tls_client_new(pair.fds[0], token, "schedd");
    return pair;
}

static void hang_up(struct pair *pair)
{
    tls_free(pair->client);
    close_at(&pair->fds[0]);
    close_at(&pair->fds[1]);
}

static void step(struct tls *tls, ssize_t *result)
{
    struct error error;

    if (*result == TLS_WANTS_READ) {
        *result = tls_handshake(tls, &error);
    }
}

static void both_sides_need_the_same_key(void **state)
{
    (void)state;
    for (int is_genuine = 0; is_genuine < 2; is_genuine++) {
        struct pair pair = dial(is_genuine ? &ours : &theirs);
        struct tls *server = tls_server_new(pair.fds[1], recompute, &ours);
        ssize_t results[] = { TLS_WANTS_READ, TLS_WANTS_READ };

        for (int i = 0; i < STEPS; i++) {
            step(pair.client, &results[0]);
            step(server, &results[1]);
        }
        assert_int_equal(results[0], is_genuine ? 1 : TLS_FAILED);
        assert_int_equal(results[1], is_genuine ? 1 : TLS_FAILED);
        assert_int_equal(tls_proven_token(server) != NULL, is_genuine);
        tls_free(server);
        hang_up(&pair);
    }
}

static SSL *certified_server(int fd)
{
    SSL_CTX *context = SSL_CTX_new(TLS_server_method());
    SSL *ssl = SSL_new(context);
    EVP_PKEY *key = EVP_PKEY_Q_keygen(NULL, NULL, "ED25519");
    X509 *certificate = X509_new();

    X509_gmtime_adj(X509_getm_notBefore(certificate), -60);
    X509_gmtime_adj(X509_getm_notAfter(certificate), 60);
    assert_true(X509_set_pubkey(certificate, key) && X509_sign(certificate, key, NULL) &&
                SSL_use_certificate(ssl, certificate) && SSL_use_PrivateKey(ssl, key) &&
                SSL_set_fd(ssl, fd));
    X509_free(certificate);
    EVP_PKEY_free(key);
    SSL_CTX_free(context);
    return ssl;
}

static void a_certificate_does_not_stand_in_for_the_key(void **state)
{
    struct pair pair = dial(&ours);
    SSL *impostor = certified_server(pair.fds[1]);
    ssize_t result = TLS_WANTS_READ;

    (void)state;
    step(pair.client, &result);
    assert_int_equal(SSL_get_error(impostor, SSL_accept(impostor)), SSL_ERROR_WANT_READ);
    step(pair.client, &result);
    assert_int_equal(result, TLS_FAILED);
    SSL_free(impostor);
    hang_up(&pair);
}

static void first_record_names_the_server_and_hides_the_secret(void **state)
{
    struct pair pair = dial(&ours);
    AUTO(token) *token = issue(&ours);
    ssize_t result = TLS_WANTS_READ;
    char record[TLS_RECORD_BYTES];

    (void)state;
    step(pair.client, &result);

    const ssize_t length = read(pair.fds[1], record, sizeof(record));
    AUTO_FREE char *name = tls_requested_name(record, length);

    assert_string_equal(name, "schedd");
    assert_null(tls_requested_name(record, length / 2));
    assert_null(memmem(record, length, token_secret(token), TOKEN_SECRET_BYTES));
    hang_up(&pair);
}

static void token_is_verified_only_by_its_own_key(void **state)
{
    AUTO(token) *token = issue(&ours);
    struct error error;
    AUTO(token) *verified = token_verify(&ours, token_text(token), &error);

    (void)state;
    assert_string_equal(token_get(verified, "sub", ""), "ana@example.org");
    assert_null(token_verify(&theirs, token_text(token), &error));
    assert_null(token_verify(&ours, token_identity(token), &error));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(both_sides_need_the_same_key),
        cmocka_unit_test(a_certificate_does_not_stand_in_for_the_key),
        cmocka_unit_test(first_record_names_the_server_and_hides_the_secret),
        cmocka_unit_test(token_is_verified_only_by_its_own_key),
    };
    struct error error;

    (void)signal(SIGPIPE, SIG_IGN);
    ASSERT(tls_prepare_for_many(&error) == 0);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
