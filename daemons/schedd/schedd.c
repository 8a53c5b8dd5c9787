#include "daemons/schedd/schedd.h"

#include "lib/base/text.h"

struct visitor *visitor_of(struct channel *channel)
{
    void **data = channel_data(channel);

    if (*data == NULL) {
        *data = NEW(struct visitor);
    }
    return *data;
}

bool schedd_is_super_user(const struct schedd *schedd, const struct peer *peer)
{
    AUTO_STRINGS names = { 0 };
    bool is_super = text_equal(peer->account.name, schedd->daemon.site.account.name);

    config_list(schedd->daemon.config, "QUEUE_SUPER_USERS", &names);
    ARRAY_FOREACH(name, &names) {
        is_super |= text_equal(*name, peer->user) ||
                    (peer->account.exists && text_equal(*name, peer->account.name));
    }
    return is_super;
}
