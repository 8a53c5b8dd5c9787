#include "daemons/collector/relay.h"

#include <inttypes.h>

#include "lib/base/text.h"
#include "lib/classad/evaluate.h"

struct errand {
    const struct channel *daemon;
    struct reply *reply;
};

/* A daemon believes all that its collector says, so nothing else may be said in its name. */
static bool is_order(const char *command)
{
    static const char *const orders[] = { "reconfig",        "drain",         "cancel-drain",
                                          "vacate-slots",    "start-daemons", "stop-daemons",
                                          "restart-daemons", "fetch-log",     "set-config" };

    for (size_t i = 0; i < COUNT_OF(orders); i++) {
        if (text_equal(command, orders[i])) {
            return true;
        }
    }
    return false;
}

int relay_order(struct relay *relay, struct request *request, struct channel *daemon,
                struct error *error)
{
    AUTO(classad) *order = message_next_ad(request->message, error);

    if (order == NULL) {
        return -1;
    }
    if (!is_order(classad_string(order, "Command", ""))) {
        return error_set(error, "the collector passes on no command named \"%s\"",
                         classad_string(order, "Command", ""));
    }

    AUTO_FREE char *key = xasprintf("%" PRId64, ++relay->last_id);
    struct errand *errand = NEW(struct errand);

    classad_set_integer(order, "Id", relay->last_id);
    classad_set_string(order, "OrderedBy", request->peer->user);
    *errand = (struct errand){ daemon, request_defer(request) };
    map_put(&relay->errands, key, errand);
    channel_send(daemon, order, NULL);
    return 0;
}

void relay_answer(struct relay *relay, const struct request *answer)
{
    AUTO_FREE char *key = xasprintf("%" PRId64, classad_integer(answer->header, "ReplyTo", 0));
    const struct errand *errand = map_get(&relay->errands, key);
    AUTO(classad) *said = classad_copy(answer->header);

    if (errand == NULL || errand->daemon != answer->channel) {
        return;
    }
    classad_remove(said, "ReplyTo");
    classad_remove(said, "More");
    classad_update(reply_header(errand->reply), said);
    reply_finish(errand->reply, NULL);
    free(map_remove(&relay->errands, key));
}

void relay_forget(struct relay *relay, const struct channel *daemon)
{
    struct error error;

    MAP_FOREACH(entry, &relay->errands) {
        const struct errand *errand = map_value(entry);

        if (errand->daemon == daemon) {
            error_set(&error, "the daemon left the collector before it had answered");
            reply_fail(errand->reply, &error);
            free(map_remove(&relay->errands, map_key(entry)));
        }
    }
}
