/* remote.c - the values that a running daemon has. */
#include <stdio.h>

#include "lib/classad/evaluate.h"
#include "lib/client/client.h"
#include "tools/condor_config_val/request.h"

static int keep_ad(struct classad *ad, void *context, struct error *error)
{
    struct classad **kept = context;

    (void)error;
    if (*kept == NULL) {
        *kept = classad_ref(ad);
    }
    return 0;
}

/* The ad that the daemon has in the collector; of a startd, that of its first slot. */
static struct classad *fetch_ad(const struct request *request, struct config *config,
                                struct error *error)
{
    const struct destination collector = { .service = SERVICE_COLLECTOR, .pool = request->pool };
    const char *type =
        request->service == SERVICE_STARTD ? "Machine" : service_names[request->service].ad_type;
    const char *name =
        request->daemon_name ? request->daemon_name : config_text(config, "FULL_HOSTNAME");
    AUTO(client) *client = client_open(config, &collector, error);
    AUTO(classad) *header = message_header("query-ads");
    AUTO_BUFFER quoted = { 0 };
    struct classad *ad = NULL;
    AUTO(expr) *literal = expr_from_value(value_string(name));

    expr_print(literal, SYNTAX_OLD, &quoted);

    AUTO_FREE char *constraint =
        xasprintf("member(%s, { Name, Machine, split(Name, \".\")[0] })", quoted.data);

    classad_set_string(header, "Type", type);
    classad_set_integer(header, "Limit", 1);
    if (client == NULL || classad_set_text(header, "Constraint", constraint, error) < 0 ||
        client_query(client, header, keep_ad, &ad, NULL, error) < 0) {
        classad_unref(ad);
        return NULL;
    }
    if (ad == NULL) {
        error_set(error, "the collector has no %s ad of %s to evaluate in", type, name);
    }
    return ad;
}

static int show_one(const struct request *request, struct client *client, const char *name,
                    const struct classad *ad, struct error *error)
{
    AUTO(classad) *header = message_header("query-config");
    AUTO_MESSAGE reply = { 0 };
    AUTO_BUFFER shown = { 0 };

    classad_set_string(header, "Name", name);
    if (client_call(client, header, NULL, &reply, error) < 0) {
        return -1;
    }

    const char *value = classad_string(reply.header, "Value", "");

    if (*value == '\0') {
        return report_undefined(name);
    }
    if (ad != NULL) {
        add_evaluated(value, ad, &shown);
        value = buffer_text(&shown);
    }
    if (request->is_verbose) {
        print_definition(name, value);
        printf(" # at: %s\n\n", classad_string(reply.header, "Source", "an unknown place"));
    } else {
        puts(value);
    }
    return EXIT_SUCCESS;
}

int show_daemon_values(const struct request *request, struct config *config, struct error *error)
{
    const struct destination daemon = { .service = request->service,
                                        .name = request->daemon_name,
                                        .pool = request->pool,
                                        .address = request->address };
    AUTO(client) *client = client_open(config, &daemon, error);
    AUTO(classad) *ad = NULL;
    int worst = EXIT_SUCCESS;

    if (client == NULL ||
        (request->shows_evaluated && (ad = fetch_ad(request, config, error)) == NULL)) {
        return -1;
    }
    for (size_t i = 0; i < request->operands.count; i++) {
        const int status = show_one(request, client, request->operands.items[i], ad, error);

        if (status < 0) {
            return -1;
        }
        worst = status != EXIT_SUCCESS ? status : worst;
    }
    return worst;
}
