#include "lib/auth/token.h"

#include <jansson.h>
#include <openssl/crypto.h>
#include <openssl/evp.h>
#include <openssl/hmac.h>
#include <string.h>

#include "lib/base/buffer.h"
#include "lib/base/clock.h"
#include "lib/base/format.h"
#include "lib/base/text.h"

/* The "ver" of its header. One without is of format 1. */
enum {
    TOKEN_FORMAT = 1
};

struct token {
    char *identity;
    char *text;
    unsigned char secret[TOKEN_SECRET_BYTES];
    json_t *header;
    json_t *payload;
};

static void translate(char *text, char from, char to)
{
    while ((text = strchr(text, from)) != NULL) {
        *text = to;
    }
}

static void add_base64url(struct buffer *out, const void *bytes, size_t length)
{
    char *text = buffer_reserve(out, 4 * (length / 3 + 1));

    EVP_EncodeBlock((unsigned char *)text, bytes, (int)length);
    translate(text, '+', '-');
    translate(text, '/', '_');
    buffer_advance(out, strcspn(text, "="));
}

static bool decode_base64url(const char *text, size_t length, struct buffer *out)
{
    const int padding = (int)((4 - length % 4) % 4);
    AUTO_FREE char *plain = xasprintf("%.*s%.*s", (int)length, text, padding, "===");

    translate(plain, '-', '+');
    translate(plain, '_', '/');

    const int count = EVP_DecodeBlock((unsigned char *)buffer_reserve(out, length + 3),
                                      (unsigned char *)plain, (int)length + padding);

    if (count < padding) {
        return false;
    }
    buffer_advance(out, count - padding);
    return true;
}

static json_t *decode_part(const char *text, size_t length)
{
    AUTO_BUFFER bytes = { 0 };

    if (!decode_base64url(text, length, &bytes)) {
        return NULL;
    }
    return json_loadb(bytes.data, bytes.length, JSON_REJECT_DUPLICATES, NULL);
}

static void add_part(struct buffer *out, const json_t *part)
{
    AUTO_FREE char *text = json_dumps(part, JSON_COMPACT);

    ASSERT(text != NULL);
    add_base64url(out, text, strlen(text));
}

/* A token that lacks only its secret. */
static struct token *read_identity(const char *text, size_t length, struct error *error)
{
    AUTO(token) *token = NEW(struct token);
    const char *dot = length <= TOKEN_LIMIT_BYTES ? memchr(text, '.', length) : NULL;

    if (dot != NULL) {
        token->identity = xstrndup(text, length);
        token->header = decode_part(text, dot - text);
        token->payload = decode_part(dot + 1, text + length - (dot + 1));
    }

    const char *algorithm = json_string_value(json_object_get(token->header, "alg"));

    if (algorithm == NULL || !json_is_object(token->payload)) {
        error_set(error, "the token is malformed");
        return NULL;
    }
    if (format_check("the token", json_integer_value(json_object_get(token->header, "ver")),
                     TOKEN_FORMAT, error) < 0) {
        return NULL;
    }
    if (!text_equal(algorithm, "HS256")) {
        error_set(error, "the token's algorithm is not HS256");
        return NULL;
    }
    return TAKE(token);
}

static void compose_text(struct token *token)
{
    AUTO_BUFFER text = { 0 };

    buffer_printf(&text, "%s.", token->identity);
    add_base64url(&text, token->secret, sizeof(token->secret));
    token->text = buffer_take(&text);
}

struct token *token_from_identity(const struct signing_key *key, const char *identity,
                                  struct error *error)
{
    AUTO(token) *token = read_identity(identity, strlen(identity), error);

    if (token == NULL) {
        return NULL;
    }

    const struct signing_key *signer = signing_key_named(key, token_key_name(token));
    const char *issuer = token_get(token, "iss", "nobody");

    if (!text_equal(issuer, key->issuer)) {
        error_set(error, "the token is from the pool %s, and this is %s", issuer, key->issuer);
        return NULL;
    }
    if (signer == NULL) {
        error_set(error, "the token was signed with the key %s, which this host does not hold",
                  token_key_name(token));
        return NULL;
    }
    if (HMAC(EVP_sha256(), signer->bytes, sizeof(signer->bytes), (const unsigned char *)identity,
             strlen(identity), token->secret, NULL) == NULL) {
        error_set(error, "OpenSSL cannot sign a token");
        return NULL;
    }
    compose_text(token);
    return TAKE(token);
}

struct token *token_issue(const struct signing_key *key, const struct token_field *fields,
                          struct error *error)
{
    return token_issue_until(key, fields, TOKEN_NEVER, error);
}

int64_t token_expiry_after(int64_t lifetime_s)
{
    const int64_t now_s = clock_wall_s();

    return lifetime_s < 0 || lifetime_s > TOKEN_NEVER - now_s ? TOKEN_NEVER : now_s + lifetime_s;
}

struct token *token_issue_until(const struct signing_key *key, const struct token_field *fields,
                                int64_t expiry_s, struct error *error)
{
    json_auto_t *header =
        json_pack("{ss ss si}", "alg", "HS256", "kid", key->name, "ver", TOKEN_FORMAT);
    json_auto_t *payload = json_pack("{sI}", "iat", (json_int_t)clock_wall_s());
    AUTO_BUFFER identity = { 0 };
    int failures = json_object_set_new(payload, "iss", json_string(key->issuer));

    if (expiry_s != TOKEN_NEVER) {
        failures += json_object_set_new(payload, "exp", json_integer(expiry_s));
    }
    for (const struct token_field *field = fields; field->name != NULL; field++) {
        if (field->value != NULL) {
            failures += json_object_set_new(payload, field->name, json_string(field->value));
        }
    }
    if (failures != 0) {
        error_set(error, "cannot issue a token for a name that is not UTF-8");
        return NULL;
    }
    add_part(&identity, header);
    buffer_add_char(&identity, '.');
    add_part(&identity, payload);
    return token_from_identity(key, identity.data, error);
}

struct token *token_parse(const char *text, struct error *error)
{
    const char *dot = strrchr(text, '.');
    AUTO_BUFFER secret = { 0 };

    if (dot == NULL || strlen(dot) > TOKEN_LIMIT_BYTES ||
        !decode_base64url(dot + 1, strlen(dot + 1), &secret) ||
        secret.length != TOKEN_SECRET_BYTES) {
        error_set(error, "the token is malformed");
        return NULL;
    }

    struct token *token = read_identity(text, dot - text, error);

    if (token != NULL) {
        memcpy(token->secret, secret.data, sizeof(token->secret));
        compose_text(token);
    }
    return token;
}

struct token *token_verify(const struct signing_key *key, const char *text, struct error *error)
{
    AUTO(token) *stated = token_parse(text, error);
    AUTO(token) *genuine = stated ? token_from_identity(key, stated->identity, error) : NULL;

    if (genuine != NULL &&
        CRYPTO_memcmp(stated->secret, genuine->secret, TOKEN_SECRET_BYTES) != 0) {
        error_set(error, "the token was not signed with this pool's key");
        return NULL;
    }
    return TAKE(genuine);
}

void token_swap(struct token *a, struct token *b)
{
    struct token kept = *a;

    *a = *b;
    *b = kept;
    explicit_bzero(&kept, sizeof(kept));
}

struct token *token_copy(const struct token *token)
{
    struct token *copy = NEW(struct token);

    *copy = *token;
    copy->identity = xstrdup(token->identity);
    copy->text = xstrdup(token->text);
    json_incref(copy->header);
    json_incref(copy->payload);
    return copy;
}

void token_free(struct token *token)
{
    if (token == NULL) {
        return;
    }
    if (token->text != NULL) {
        explicit_bzero(token->text, strlen(token->text));
    }
    explicit_bzero(token->secret, sizeof(token->secret));
    json_decref(token->header);
    json_decref(token->payload);
    free(token->identity);
    free(token->text);
    free(token);
}

const char *token_text(const struct token *token)
{
    return token->text;
}

const char *token_identity(const struct token *token)
{
    return token->identity;
}

const unsigned char *token_secret(const struct token *token)
{
    return token->secret;
}

const char *token_get(const struct token *token, const char *name, const char *otherwise)
{
    const char *value = json_string_value(json_object_get(token->payload, name));

    return value ? value : otherwise;
}

/* A time that is no number counts as long ago. */
static int64_t time_of(const struct token *token, const char *name, int64_t otherwise)
{
    const json_t *stated = json_object_get(token->payload, name);
    const double seconds = json_number_value(stated);

    if (stated == NULL) {
        return otherwise;
    }
    return seconds >= 0x1p62 ? TOKEN_NEVER : seconds > 0 ? (int64_t)seconds : 0;
}

int64_t token_issued_s(const struct token *token)
{
    return time_of(token, "iat", 0);
}

int64_t token_expiry_s(const struct token *token)
{
    return time_of(token, "exp", TOKEN_NEVER);
}

bool token_has_expired(const struct token *token)
{
    return token_expiry_s(token) <= clock_wall_s();
}

const char *token_key_name(const struct token *token)
{
    return json_string_value(json_object_get(token->header, "kid")) ?: POOL_KEY_NAME;
}

static char *json_of(const json_t *part)
{
    char *text = json_dumps(part, JSON_COMPACT | JSON_SORT_KEYS | JSON_ENSURE_ASCII);

    ASSERT(text != NULL);
    return text;
}

char *token_header_json(const struct token *token)
{
    return json_of(token->header);
}

char *token_payload_json(const struct token *token)
{
    return json_of(token->payload);
}
