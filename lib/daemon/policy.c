#include "lib/daemon/policy.h"

#include <fnmatch.h>
#include <string.h>

#include "lib/base/text.h"
#include "lib/config/access_entry.h"

#define SCOPE_PREFIX "condor:/"

enum {
    OPEN_LEVELS = ACCESS_READ | ACCESS_WRITE
};

/* Someone to be judged. */
struct applicant {
    const struct site *site;
    const char *user;
    bool is_local;
    bool is_operator;   /* root, or the account that the daemons run as */
    bool is_local_root; /* who could change the lists, and has to be able to apply the change */
    bool is_daemon;     /* its token was issued for one of the pool's own daemons */
};

static bool fits(const char *pattern, const char *text)
{
    return fnmatch(pattern, text, FNM_CASEFOLD) == 0;
}

/* A remote peer's host name is never known, since reverse DNS proves nothing. */
static bool host_fits(const char *pattern, const struct applicant *applicant)
{
    return text_equal(pattern, "*") ||
           (applicant->is_local &&
            (fits(pattern, site_text(applicant->site, "FULL_HOSTNAME")) ||
             fits(pattern, config_text(applicant->site->config, "IP_ADDRESS") ?: "") ||
             fits(pattern, "localhost") || fits(pattern, "127.0.0.1")));
}

static void list_of(const struct site *site, const char *kind, unsigned level, struct strings *list)
{
    AUTO_FREE char *knob = xasprintf("%s_%s", kind, access_name(level));

    config_list(site->config, knob, list);
    if (list->count == 0 && (level & ACCESS_ADVERTISE) != 0) {
        list_of(site, kind, ACCESS_DAEMON, list);
    }
}

static bool is_listed(const struct applicant *applicant, const char *kind, unsigned level,
                      bool if_unset)
{
    AUTO_STRINGS list = { 0 };

    list_of(applicant->site, kind, level, &list);
    ARRAY_FOREACH(text, &list) {
        const struct access_entry entry = access_entry_split(*text);

        if (fits(entry.user, applicant->user) && host_fits(entry.host, applicant)) {
            return true;
        }
    }
    return list.count == 0 && if_unset;
}

bool policy_takes_method(const struct site *site, bool is_local, unsigned level)
{
    AUTO_FREE char *knob = xasprintf("SEC_%s_AUTHENTICATION_METHODS", access_name(level));
    AUTO_STRINGS methods = { 0 };
    bool is_enabled = false;

    config_list(site->config, knob, &methods);
    if (methods.count == 0) {
        config_list(site->config, "SEC_DEFAULT_AUTHENTICATION_METHODS", &methods);
    }
    ARRAY_FOREACH(method, &methods) {
        is_enabled |=
            is_local ? fits("FS", *method) : fits("TOKEN*", *method) || fits("IDTOKEN*", *method);
    }
    return is_enabled;
}

static unsigned with_implied(unsigned rights)
{
    if ((rights & (ACCESS_ADMINISTRATOR | ACCESS_DAEMON)) != 0) {
        rights |= ACCESS_WRITE;
    }
    return (rights & (ACCESS_WRITE | ACCESS_NEGOTIATOR)) != 0 ? rights | ACCESS_READ : rights;
}

/* A list that is set but empty, perhaps through a misspelt macro, opens nothing. */
static bool is_open(const struct site *site, unsigned level)
{
    AUTO_FREE char *knob = xasprintf("ALLOW_%s", access_name(level));

    return (level & OPEN_LEVELS) != 0 && config_raw(site->config, knob) == NULL;
}

static void grant(const struct applicant *applicant, struct peer *peer)
{
    unsigned allowed = applicant->is_local_root ? ACCESS_ADMINISTRATOR : 0;
    unsigned unlisted = 0; /* open for want of a list, which must not widen a level that has one */

    for (unsigned level = 1; (level & ACCESS_LEVELS) != 0; level <<= 1) {
        if (applicant->is_daemon || is_listed(applicant, "ALLOW", level, applicant->is_operator)) {
            allowed |= level;
        } else if (is_open(applicant->site, level)) {
            unlisted |= level;
        }
        if (is_listed(applicant, "DENY", level, false)) {
            peer->denied |= level;
        }
        if (!applicant->is_daemon &&
            !policy_takes_method(applicant->site, applicant->is_local, level)) {
            peer->wrong_method |= level;
        }
    }

    const unsigned barred = peer->denied | peer->wrong_method;

    peer->rights = (with_implied(allowed & ~barred) | unlisted) & ~barred;
}

/* Takes ownership of `user`. */
static struct peer *judge(struct applicant applicant, char *user, const struct account *account)
{
    const struct site *site = applicant.site;
    const bool is_own = account != NULL && text_equal(account->name, site->account.name);
    struct peer *peer = NEW(struct peer);

    peer->user = user;
    if (account != NULL) {
        peer->account = *account;
    }
    if (site->is_personal && !is_own && !applicant.is_daemon) {
        peer->refusal = xasprintf("this is the personal pool of %s", site->account.name);
        return peer;
    }

    const bool is_root = account != NULL && account->exists && account->uid == 0;

    applicant.user = user;
    applicant.is_operator = is_own || is_root;
    applicant.is_local_root = is_root && applicant.is_local;
    grant(&applicant, peer);
    return peer;
}

static char *user_named(const struct site *site, const struct account *account)
{
    return xasprintf("%s@%s", account->name, site_text(site, "UID_DOMAIN"));
}

struct peer *policy_local_peer(const struct site *site, const struct account *account)
{
    return judge((struct applicant){ .site = site, .is_local = true }, user_named(site, account),
                 account);
}

char *policy_token_account(const struct site *site, const struct token *token)
{
    const char *user = token_get(token, "sub", "");
    const char *at = strrchr(user, '@');

    if (at == NULL || token_get(token, "daemon", NULL) != NULL ||
        !text_equal_nocase(at + 1, site_text(site, "UID_DOMAIN"))) {
        return NULL;
    }
    return xstrndup(user, at - user);
}

unsigned policy_rights_in_scope(const char *scope)
{
    AUTO_STRINGS words = { 0 };
    unsigned rights = 0;

    text_split(scope, " ", &words);
    ARRAY_FOREACH(word, &words) {
        const char *name = text_after(*word, SCOPE_PREFIX);

        rights |= name ? access_named(name) : 0;
    }
    return with_implied(rights);
}

struct peer *policy_token_peer(const struct site *site, const struct token *token,
                               const struct account *account)
{
    const struct applicant applicant = { site,
                                         .is_daemon = token_get(token, "daemon", NULL) != NULL };
    const char *scope = token_get(token, "scope", NULL);
    const char *host = token_get(token, "host", NULL);
    struct peer *peer = judge(
        applicant, account ? user_named(site, account) : xstrdup(token_get(token, "sub", "nobody")),
        account);

    if (scope != NULL) {
        peer->out_of_scope = ACCESS_LEVELS & ~policy_rights_in_scope(scope);
        peer->rights &= ~peer->out_of_scope;
    }
    if (scope != NULL && text_equal(scope, JOIN_SCOPE)) {
        peer->rights = ACCESS_JOIN;
        free(TAKE(peer->refusal));
    }
    peer->host = host ? xstrdup(host) : NULL;
    return peer;
}

int policy_parse_levels(const char *names, unsigned *levels, struct error *error)
{
    AUTO_STRINGS words = { 0 };

    text_split(names, LIST_SEPARATORS, &words);
    if (words.count == 0) {
        return error_set(error, "no access level is named");
    }
    ARRAY_FOREACH(word, &words) {
        if (access_named(*word) == 0) {
            return error_set(error,
                             "%s is not an access level; write READ, WRITE, ADMINISTRATOR, DAEMON, "
                             "NEGOTIATOR, or ADVERTISE_ and STARTD, SCHEDD or MASTER",
                             *word);
        }
        *levels |= access_named(*word);
    }
    return 0;
}

char *policy_scope(unsigned rights)
{
    AUTO_BUFFER scope = { 0 };

    for (unsigned level = 1; (level & ACCESS_LEVELS) != 0; level <<= 1) {
        if ((rights & level) != 0) {
            buffer_printf(&scope, "%s" SCOPE_PREFIX "%s", scope.length ? " " : "",
                          access_name(level));
        }
    }
    return buffer_take(&scope);
}
