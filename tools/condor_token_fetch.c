/* condor_token_fetch - gets a token of the caller's own identity from a daemon. */
#include "lib/base/tool.h"
#include "lib/classad/evaluate.h"
#include "lib/daemon/peer.h"
#include "lib/report/destination_options.h"
#include "lib/report/token_order.h"

static int fetch(const struct destination *daemon, const struct token_order *order,
                 struct error *error)
{
    AUTO(config) *config = config_load(&(struct config_request){ 0 }, error);
    AUTO(client) *client = config ? client_open(config, daemon, error) : NULL;
    AUTO(classad) *request = message_header("fetch-token");
    AUTO_BUFFER levels = { 0 };
    AUTO_MESSAGE reply = { 0 };

    for (unsigned rest = order->levels; rest != 0; rest &= rest - 1) {
        buffer_printf(&levels, "%s ", access_name(rest));
    }
    if (order->levels != 0) {
        classad_set_string(request, "Levels", buffer_text(&levels));
    }
    if (order->key != NULL) {
        classad_set_string(request, "Key", order->key);
    }
    classad_set_integer(request, "Lifetime", order->lifetime_s);
    if (client == NULL || client_call(client, request, NULL, &reply, error) < 0) {
        return -1;
    }
    return token_order_deliver(order, config, classad_string(reply.header, "Token", ""), error);
}

int main(int argc, char **argv)
{
    struct destination daemon = { .service = SERVICE_SCHEDD };
    struct token_order order = { .lifetime_s = -1 };
    const struct option_group groups[] = { { token_order_options, &order },
                                           { destination_options, &daemon },
                                           { 0 } };
    const struct command_line line = {
        .usage = "[OPTION]...",
        .summary = "Gets a token with which you can prove who you are from another host.",
        .groups = groups,
    };
    struct error error;

    (void)argc;
    if (options_parse(&line, argv, &error) < 0 || fetch(&daemon, &order, &error) < 0) {
        return tool_fail(&error);
    }
    return tool_finish(EXIT_SUCCESS);
}
