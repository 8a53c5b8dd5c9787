#include "lib/daemon/peer.h"

#include <errno.h>
#include <string.h>

#include "lib/base/text.h"
#include "lib/config/knob.h"

struct peer *peer_new_partner(void)
{
    struct peer *peer = NEW(struct peer);

    peer->user = xstrdup("the peer");
    peer->rights = ACCESS_PARTNER;
    return peer;
}

void peer_free(struct peer *peer)
{
    if (peer != NULL) {
        free(peer->user);
        free(peer->host);
        free(peer->refusal);
        free(peer);
    }
}

bool peer_speaks_for(const struct peer *peer, const char *name)
{
    const char *at = strrchr(name, '@');

    return peer->host == NULL || text_equal_nocase(at ? at + 1 : name, peer->host);
}

char *peer_lack(const struct peer *peer, unsigned levels)
{
    const char *name = access_name(levels);

    if (peer->refusal != NULL) {
        return xstrdup(peer->refusal);
    }
    if ((levels & ACCESS_LEVELS) == 0) {
        return xstrdup(levels == ACCESS_JOIN ? "condor_token_create -join makes such a token"
                                             : "no caller has it");
    }
    if ((peer->out_of_scope & levels) == (levels & ACCESS_LEVELS)) {
        return xstrdup("the token's scope does not include it");
    }
    if ((peer->denied & levels) != 0) {
        return xasprintf("DENY_%s names them", access_name(peer->denied & levels));
    }
    if ((peer->wrong_method & levels) != 0) {
        return xasprintf(
            "SEC_%s_AUTHENTICATION_METHODS, or the DEFAULT one, leaves out their method", name);
    }
    return xasprintf("ALLOW_%s does not name them", name);
}

int peer_require(const struct peer *peer, unsigned levels, const char *deed, struct error *error)
{
    if ((levels & (peer->rights | ACCESS_ANYONE)) != 0) {
        return 0;
    }

    AUTO_FREE char *cause = peer_lack(peer, levels);

    error_format(error, EACCES, "permission denied: %s needs %s access for %s: %s", peer->user,
                 access_name(levels), deed, cause);
    return -1;
}

unsigned access_named(const char *name)
{
    for (unsigned level = 1; (level & ACCESS_LEVELS) != 0; level <<= 1) {
        if (text_equal_nocase(name, access_name(level))) {
            return level;
        }
    }
    return 0;
}

const char *access_name(unsigned rights)
{
    if ((rights & ACCESS_LEVELS) != 0) {
        return knob_levels[ffs((int)rights) - 1];
    }
    return rights == ACCESS_JOIN ? "JOIN" : "a daemon's own";
}
