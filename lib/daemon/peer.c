#include "lib/daemon/peer.h"

#include <string.h>

#include "lib/base/text.h"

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

const char *access_name(unsigned rights)
{
    static const char *const names[] = {
        "READ",
        "WRITE",
        "ADMINISTRATOR",
        "DAEMON",
        "NEGOTIATOR",
        "ADVERTISE_STARTD",
        "ADVERTISE_SCHEDD",
        "ADVERTISE_MASTER",
    };
    const size_t level = (size_t)ffs((int)rights) - 1;

    return level < COUNT_OF(names) ? names[level] : "a daemon's own";
}
