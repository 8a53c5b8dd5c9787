#include "lib/daemon/peer.h"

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

const char *access_name(unsigned rights)
{
    const bool is_level = (rights & (ACCESS_PARTNER - 1)) != 0;

    return is_level ? knob_levels[ffs((int)rights) - 1] : "a daemon's own";
}
