#include "lib/client/wallet.h"

#include <unistd.h>

#include "lib/base/account.h"
#include "lib/classad/evaluate.h"
#include "lib/client/client.h"
#include "lib/client/tls_module.h"

/* It is never stored, and lasts for a long command on a host whose clock is out. */
enum {
    LOAN_LIFETIME_S = 24 * 60 * 60
};

/* The master of a host that holds the key vouches for that host's users. */
static void borrow_from_master(struct config *config, struct strings *tokens)
{
    struct error ignored;
    AUTO(client) *master =
        client_open(config, &(struct destination){ .service = SERVICE_MASTER }, &ignored);
    AUTO(classad) *request = message_header("fetch-token");
    AUTO_MESSAGE reply = { 0 };

    classad_set_integer(request, "Lifetime", LOAN_LIFETIME_S);
    if (master != NULL && client_call(master, request, NULL, &reply, &ignored) == 0) {
        strings_add(tokens, classad_string(reply.header, "Token", ""));
    }
}

int wallet_gather(struct config *config, struct strings *tokens, struct error *error)
{
    const struct tls_module *module = tls_module_load(error);
    const struct key_place place = key_place_of(config);
    const char *folder = config_text(config, "SEC_TOKEN_DIRECTORY") ?: "";
    AUTO_STRINGS foreign = { 0 };

    if (module == NULL) {
        return -1;
    }
    module->read_tokens(folder, place.issuer, tokens, &foreign);
    if (tokens->count == 0) {
        AUTO_FREE char *user = xasprintf("%s@%s", account_of_uid(geteuid()).name,
                                         config_text(config, "UID_DOMAIN") ?: "");

        module->issue_token(&place, user, tokens);
    }
    if (tokens->count == 0) {
        borrow_from_master(config, tokens);
    }
    if (tokens->count == 0) {
        module->read_tokens(config_text(config, "SEC_TOKEN_SYSTEM_DIRECTORY") ?: "", place.issuer,
                            tokens, &foreign);
    }
    ARRAY_FOREACH(token, &foreign) {
        strings_add(tokens, *token);
    }
    if (tokens->count == 0) {
        return error_set(error,
                         "there is no token in %s; condor_token_fetch on an access point gives "
                         "you one",
                         folder);
    }
    return 0;
}
