/* condor_token_create - signs a token with this host's key: for a user, or for hosts to join with.
 */
#include <string.h>

#include "lib/auth/token.h"
#include "lib/base/text.h"
#include "lib/base/tool.h"
#include "lib/base/unique_id.h"
#include "lib/daemon/policy.h"
#include "lib/report/token_order.h"
#include "lib/wire/address.h"

enum {
    JOIN_LIFETIME_S = 60 * 60
};

struct settings {
    const char *identity;
    const char *role;
    struct token_order order;
};

static const struct option_row options[] = {
    { "identity", 1, .value = "USER@DOMAIN", .apply = option_set_text,
      .field = offsetof(struct settings, identity), .help = "make a token for this user" },
    { "join", 1, .value = "ROLE", .apply = option_set_text,
      .field = offsetof(struct settings, role),
      .help = "make a token with which hosts join as execute or access points" },
    { 0 },
};

static struct token *issue_for_user(const struct settings *settings, struct config *config,
                                    const struct signing_key *key, struct error *error)
{
    const char *identity = settings->identity;
    const char *at = strrchr(identity, '@');
    const struct unique_id id = unique_id_new();
    AUTO_FREE char *user =
        at ? xstrdup(identity)
           : xasprintf("%s@%s", identity, config_text(config, "UID_DOMAIN") ?: "");
    AUTO_FREE char *scope = settings->order.levels ? policy_scope(settings->order.levels) : NULL;
    const struct token_field fields[] = {
        { "sub", user }, { "scope", scope }, { "jti", id.text }, { 0 }
    };

    if (*user == '@' || user[strlen(user) - 1] == '@' || strpbrk(user, LIST_SEPARATORS) != NULL) {
        error_set(error, "-identity is \"%s\"; write USER or USER@DOMAIN", identity);
        return NULL;
    }
    return token_issue_until(key, fields, token_expiry_after(settings->order.lifetime_s), error);
}

static struct token *issue_for_hosts(const struct settings *settings, struct config *config,
                                     const struct signing_key *key, struct error *error)
{
    const int64_t lifetime_s = settings->order.lifetime_s;
    const struct unique_id id = unique_id_new();
    struct address manager;

    if (!text_equal(settings->role, "execute") && !text_equal(settings->role, "access")) {
        error_set(error, "-join is \"%s\"; write execute or access", settings->role);
        return NULL;
    }
    if (settings->order.levels != 0) {
        error_set(error, "a token for joining has no access level; leave out -authz");
        return NULL;
    }
    if (address_of_collector(config, NULL, &manager, error) < 0) {
        return NULL;
    }

    AUTO_FREE char *place = address_format(&manager, NULL);
    const struct token_field fields[] = {
        { "sub", "a joining host" }, { "scope", JOIN_SCOPE }, { "role", settings->role },
        { "manager", place },        { "jti", id.text },      { 0 },
    };

    return token_issue_until(
        key, fields, token_expiry_after(lifetime_s < 0 ? JOIN_LIFETIME_S : lifetime_s), error);
}

static int create(const struct settings *settings, struct error *error)
{
    if ((settings->identity == NULL) == (settings->role == NULL)) {
        return error_set(error, "give either -identity USER@DOMAIN or -join ROLE");
    }

    AUTO(config) *config = config_load(&(struct config_request){ 0 }, error);

    if (config == NULL) {
        return -1;
    }

    struct key_place place = key_place_of(config);

    place.first = settings->order.key ?: place.first;

    AUTO(signing_key) *key = signing_key_load(&place, error);

    if (key == NULL) {
        return error_prefix(error, "this needs the pool's key, so run it as the administrator of a "
                                   "manager that has started (users have condor_token_fetch)");
    }

    AUTO(token) *token = settings->role ? issue_for_hosts(settings, config, key, error)
                                        : issue_for_user(settings, config, key, error);

    return token ? token_order_deliver(&settings->order, config, token_text(token), error) : -1;
}

int main(int argc, char **argv)
{
    struct settings settings = { .order.lifetime_s = -1 };
    const struct option_group groups[] = { { options, &settings },
                                           { token_order_options, &settings.order },
                                           { 0 } };
    const struct command_line line = {
        .usage = "-identity USER@DOMAIN | -join execute | -join access [OPTION]...",
        .summary = "Signs a token with the pool's key, and prints it.",
        .groups = groups,
    };
    struct error error;

    (void)argc;
    if (options_parse(&line, argv, &error) < 0 || create(&settings, &error) < 0) {
        return tool_fail(&error);
    }
    return tool_finish(EXIT_SUCCESS);
}
