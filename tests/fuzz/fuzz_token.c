/* Any text can be read as a token, an identity or an address, and none passes for a signed token.
 * Since base64 hides a token's parts from the fuzzer, two lines are also encoded as those. Whatever
 * a signed one says, its holder gets no right that its scope leaves out. */
#include <openssl/evp.h>
#include <stdint.h>
#include <string.h>

#include "lib/daemon/policy.h"
#include "lib/wire/address.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static const struct site *site(void)
{
    static struct site site = { .account = { .name = "condor" } };
    struct error error;

    if (site.config == NULL) {
        setenv("CONDOR_CONFIG", "ONLY_ENV", 1);
        setenv("_CONDOR_UID_DOMAIN", "example.org", 1);
        setenv("_CONDOR_ALLOW_ADMINISTRATOR", "ana@*", 1);
        setenv("_CONDOR_DENY_WRITE", "*@elsewhere", 1);
        site.config = config_load(&(struct config_request){ 0 }, &error);
        ASSERT(site.config != NULL);
    }
    return &site;
}

static void judge(const struct token *token)
{
    const char *scope = token_get(token, "scope", NULL);
    struct peer *peer = policy_token_peer(site(), token, NULL);

    ASSERT(scope == NULL || (peer->rights & ACCESS_LEVELS & ~policy_rights_in_scope(scope)) == 0);
    ASSERT(token_issued_s(token) >= 0 && token_expiry_s(token) >= 0);
    free(peer_lack(peer, ACCESS_ADMINISTRATOR));
    free(policy_token_account(site(), token));
    free(token_header_json(token));
    free(token_payload_json(token));
    peer_free(peer);
}

static void try_text(const char *text)
{
    char issuer[] = "example.org";
    char name[] = POOL_KEY_NAME;
    const struct signing_key key = { { 1 }, .issuer = issuer, .name = name };
    struct error error;
    AUTO(token) *recomputed = token_from_identity(&key, text, &error);
    AUTO(token) *again = recomputed ? token_verify(&key, token_text(recomputed), &error) : NULL;
    AUTO(token) *forged = token_verify(&key, text, &error);

    ASSERT(forged == NULL && (recomputed == NULL) == (again == NULL));
    if (again != NULL) {
        judge(again);
    }
}

static void add_encoded(struct buffer *out, const char *text, size_t length)
{
    char *room = buffer_reserve(out, 4 * (length / 3 + 1));

    EVP_EncodeBlock((unsigned char *)room, (const unsigned char *)text, (int)length);
    buffer_advance(out, strcspn(room, "="));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_FREE char *text = xstrndup((const char *)data, size);
    const char *newline = strchr(text, '\n');
    struct address address;
    struct error error;

    try_text(text);
    if (newline != NULL) {
        AUTO_BUFFER identity = { 0 };

        add_encoded(&identity, text, newline - text);
        buffer_add_char(&identity, '.');
        add_encoded(&identity, newline + 1, strlen(newline + 1));
        try_text(identity.data);
    }
    if (address_parse(text, 0, &address, &error) == 0) {
        AUTO_FREE char *written = address_format(&address, "schedd");
        struct address again;

        ASSERT(address_parse(written, 0, &again, &error) == 0 && address_equal(&address, &again));
    }
    return 0;
}
