#include "lib/client/locate.h"

#include "lib/base/text.h"
#include "lib/classad/evaluate.h"

static bool is_this_host(struct config *config, const struct address *address)
{
    AUTO_FREE char *path = address_file_of_host(config);
    struct address own;
    struct error none;

    return address_read_file(path, &own, &none) == 0 && address_equal(&own, address);
}

static int take_address(struct classad *ad, void *context, struct error *error)
{
    return address_parse(classad_string(ad, "MyAddress", ""), 0, context, error);
}

static int ask_collector(struct config *config, const struct destination *destination,
                         const char *name, struct address *address, struct error *error)
{
    const struct service_names *service = &service_names[destination->service];
    const struct destination collector = { SERVICE_COLLECTOR, .pool = destination->pool };
    AUTO(client) *client = client_open(config, &collector, error);
    AUTO(classad) *query = message_header("query-ads");
    AUTO_BUFFER quoted = { 0 };

    value_print((struct value){ .type = VALUE_STRING, .string = name }, &quoted);

    /* People name a daemon by its host, and a host by its first label. */
    AUTO_FREE char *constraint =
        xasprintf("Name == %s || split(Name, \".\")[0] == %s", quoted.data, quoted.data);

    classad_set_string(query, "Type", service->ad_type);
    classad_set_string(query, "Projection", "MyAddress");
    classad_set_boolean(query, "Departed", destination->service == SERVICE_SCHEDD);
    address->host[0] = '\0';
    if (client == NULL || classad_set_text(query, "Constraint", constraint, error) < 0 ||
        client_query(client, query, take_address, address, NULL, error) < 0) {
        return -1;
    }
    if (address->host[0] == '\0') {
        return error_set(error, "the collector knows no %s named %s; condor_status -%s lists them",
                         service->name, name, service->name);
    }
    return 0;
}

int locate(struct config *config, const struct destination *destination, struct location *location,
           struct error *error)
{
    const enum service service = destination->service;
    const bool is_central = service == SERVICE_COLLECTOR || service == SERVICE_NEGOTIATOR;
    AUTO_FREE char *own_name = service_instance_name(config, service);
    const char *name = destination->name ? destination->name : own_name;
    int status = 0;

    if (destination->address != NULL || *name == '<') {
        status = address_parse(destination->address ? destination->address : name, 0,
                               &location->address, error);
    } else if (destination->pool == NULL && text_equal_nocase(name, own_name) &&
               (!is_central || service_is_listed(config, service))) {
        location->is_local = true;
        return 0;
    } else if (is_central) {
        status = address_of_collector(config, destination->pool, &location->address, error);
    } else {
        status = ask_collector(config, destination, name, &location->address, error);
    }
    location->is_local =
        status == 0 && destination->token == NULL && is_this_host(config, &location->address);
    return status;
}
