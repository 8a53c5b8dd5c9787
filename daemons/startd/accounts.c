#include "daemons/startd/accounts.h"

#include <string.h>

#include "daemons/startd/startd.h"
#include "lib/base/text.h"

static char *free_slot_account(const struct startd *startd, const char *need, struct error *error)
{
    AUTO_STRINGS names = { 0 };

    site_slot_accounts(&startd->daemon.site, &names);
    ARRAY_FOREACH(name, &names) {
        if (map_get(&startd->lent_accounts, *name) == NULL) {
            return TAKE(*name);
        }
    }
    error_set(error, "%s, and %s", need,
              names.count > 0 ? "all its SLOT_ACCOUNTS are in use" : "it has no SLOT_ACCOUNTS");
    return NULL;
}

char *account_for(const struct startd *startd, const char *user, struct error *error)
{
    const struct site *site = &startd->daemon.site;
    const char *at = strrchr(user, '@');
    const bool is_of_domain = at && text_equal_nocase(at + 1, site_text(site, "UID_DOMAIN"));
    AUTO_FREE char *account = is_of_domain ? xstrndup(user, at - user) : NULL;

    if (guests_are_served(site->config)) {
        return xstrdup(site->account.name);
    }
    if (site->is_personal && !(is_of_domain && text_equal(account, site->account.name))) {
        error_set(error, "this host runs jobs for %s alone, of its own UID_DOMAIN",
                  site->account.name);
        return NULL;
    }
    if (!is_of_domain) {
        AUTO_FREE char *need = xasprintf("%s is not of this host's UID_DOMAIN", user);

        return free_slot_account(startd, need, error);
    }
    if (!site->is_personal && !config_boolean(site->config, "STARTER_ALLOW_RUNAS_OWNER")) {
        return free_slot_account(startd, "this host's STARTER_ALLOW_RUNAS_OWNER is false", error);
    }
    return site_check_person(site, account, error) < 0 ? NULL : TAKE(account);
}
