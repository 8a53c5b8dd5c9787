#include "lib/config/access_entry.h"

#include <string.h>

#include "lib/base/text.h"

struct access_entry access_entry_split(char *text)
{
    char *slash = strchr(text, '/');
    const bool has_user = strchr(text, '@') != NULL || text_after(text, "*/") != NULL;

    if (!has_user) {
        return (struct access_entry){ "*", text };
    }
    if (slash != NULL) {
        *slash = '\0';
    }
    return (struct access_entry){ text, slash ? slash + 1 : "*" };
}

char *access_entry_advice(const char *text)
{
    AUTO_FREE char *copy = xstrdup(text);
    const struct access_entry entry = access_entry_split(copy);

    if (text_after_nocase(entry.user, "condor_pool@") != NULL) {
        return xstrdup("no pool password gives that identity; remove it, since hosts that "
                       "condor_join has enrolled need no entry");
    }
    if (text_equal(entry.host, "*")) {
        return NULL;
    }
    return xasprintf("a host fits only callers on this same host, and lets in nobody remote; "
                     "write %s for users, and enrol hosts with condor_join",
                     text_equal(entry.user, "*") ? "*@$(UID_DOMAIN) or USER@DOMAIN" : entry.user);
}
