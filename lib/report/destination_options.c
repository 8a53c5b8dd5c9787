#include "lib/report/destination_options.h"

static int set_service(struct option_use *use, struct error *error)
{
    enum service *service = use->target;

    *service = service_named(use->value);
    if (*service == SERVICE_COUNT) {
        return error_set(error,
                         "-type is \"%s\"; write master, collector, negotiator, schedd or startd",
                         use->value);
    }
    return 0;
}

const struct option_row destination_options[] = {
    { "type", 2, .value = "DAEMON", .apply = set_service,
      .field = offsetof(struct destination, service),
      .help = "ask this kind of daemon, in place of the schedd" },
    { "name", 1, .value = "NAME", .apply = option_set_text,
      .field = offsetof(struct destination, name), .help = "ask the daemon with this name" },
    { "pool", 1, .value = "HOST[:PORT]", .apply = option_set_text,
      .field = offsetof(struct destination, pool), .help = "look for it at this central manager" },
    { "address", 2, .value = "ADDRESS", .apply = option_set_text,
      .field = offsetof(struct destination, address), .help = "ask the daemon at this address" },
    { 0 },
};
