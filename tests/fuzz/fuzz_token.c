/* Any text can be read as a token, an identity or an address, and none passes for a signed token.
 */
#include <stdint.h>

#include "lib/auth/token.h"
#include "lib/wire/address.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char issuer[] = "example.org";
    char name[] = POOL_KEY_NAME;
    const struct signing_key key = { { 1 }, .issuer = issuer, .name = name };
    AUTO_FREE char *text = xstrndup((const char *)data, size);
    struct address address;
    struct error error;
    AUTO(token) *recomputed = token_from_identity(&key, text, &error);
    AUTO(token) *again = recomputed ? token_verify(&key, token_text(recomputed), &error) : NULL;
    AUTO(token) *forged = token_verify(&key, text, &error);

    ASSERT(forged == NULL && (recomputed == NULL) == (again == NULL));
    (void)address_parse(text, 0, &address, &error);
    return 0;
}
