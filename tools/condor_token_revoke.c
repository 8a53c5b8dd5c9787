/* condor_token_revoke - takes tokens back, throughout the pool. */
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "lib/base/options.h"
#include "lib/base/text.h"
#include "lib/base/tool.h"
#include "lib/client/client.h"

struct settings {
    const char *claim;
    const char *value;
    const char *pool;
};

static int select_tokens(struct option_use *use, struct error *error)
{
    struct settings *settings = use->target;
    const char *option = use->row->name;

    if (settings->claim != NULL) {
        return error_set(error, "give only one of -id, -identity and -host");
    }
    if (text_equal(option, "identity") && strchr(use->value, '@') == NULL) {
        return error_set(error, "-identity is \"%s\"; write USER@DOMAIN", use->value);
    }
    settings->claim = text_equal(option, "id")     ? "jti"
                      : text_equal(option, "host") ? "host"
                                                   : "sub";
    settings->value = use->value;
    return 0;
}

static const struct option_row options[] = {
    { "id", 0, .value = "ID", .apply = select_tokens, .help = "revoke the token with this jti" },
    { "identity", 3, .value = "USER@DOMAIN", .apply = select_tokens,
      .help = "revoke all that this user has been given so far" },
    { "host", 2, .value = "NAME", .apply = select_tokens,
      .help = "revoke an execute host's token, and free its name" },
    { "pool", 1, .value = "HOST[:PORT]", .apply = option_set_text,
      .field = offsetof(struct settings, pool), .help = "act at this central manager" },
    { 0 },
};

static int revoke_tokens(const struct settings *settings, struct error *error)
{
    if (settings->claim == NULL) {
        return error_set(error, "say which tokens, with -id, -identity or -host");
    }

    const struct destination collector = { SERVICE_COLLECTOR, .pool = settings->pool };
    AUTO(config) *config = config_load(&(struct config_request){ 0 }, error);
    AUTO(client) *client = config ? client_open(config, &collector, error) : NULL;
    AUTO(classad) *request = message_header("revoke-tokens");
    AUTO_MESSAGE reply = { 0 };

    classad_set_string(request, "Claim", settings->claim);
    classad_set_string(request, "Value", settings->value);
    if (client == NULL || client_call(client, request, NULL, &reply, error) < 0) {
        return -1;
    }
    /* Tokens are dated in seconds. One that is issued after we return has to be of a later one. */
    if (!text_equal(settings->claim, "jti")) {
        (void)sleep(1);
    }
    printf("Revoked the tokens whose %s is %s\n", settings->claim, settings->value);
    return 0;
}

int main(int argc, char **argv)
{
    struct settings settings = { 0 };
    const struct option_group groups[] = { { options, &settings }, { 0 } };
    const struct command_line line = {
        .usage = "-id ID | -identity USER@DOMAIN | -host NAME [OPTION]...",
        .summary = "Revokes tokens on every host of the pool, and hangs up on their holders.",
        .groups = groups,
    };
    struct error error;

    (void)argc;
    if (options_parse(&line, argv, &error) < 0 || revoke_tokens(&settings, &error) < 0) {
        return tool_fail(&error);
    }
    return tool_finish(EXIT_SUCCESS);
}
