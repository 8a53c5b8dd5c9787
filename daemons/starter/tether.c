#include "daemons/starter/tether.h"

bool tether_is_ready(const struct tether *tether)
{
    return tether->is_shadow_ready && dialer_channel(tether->links->shadow) != NULL;
}

void tether_send(const struct tether *tether, struct classad *header, const struct buffer *body)
{
    struct channel *shadow = dialer_channel(tether->links->shadow);

    if (shadow != NULL) {
        run_id_put(tether->run, header);
        channel_send(shadow, header, body);
    }
}

bool tether_is_meant(const struct tether *tether, const struct request *request)
{
    return tether->run.number > 0 && run_id_equal(tether->run, run_id_of(request->header));
}

void tether_fail(struct tether *tether, int hold_code, const struct error *why)
{
    if (tether->hold_code == 0) {
        tether->hold_code = hold_code;
        tether->failure = *why;
    }
}
