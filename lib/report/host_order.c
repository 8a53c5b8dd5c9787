#include "lib/report/host_order.h"

#include <string.h>

#include "lib/base/text.h"
#include "lib/base/tool.h"
#include "lib/classad/evaluate.h"
#include "lib/report/constraint.h"
#include "lib/report/fetch.h"
#include "lib/report/report_options.h"

struct errand {
    const struct host_choice *choice;
    struct config *config;
    const struct classad *order;
    host_done_fn *done;
    void *context;
    struct map served;       /* the daemons that have had the order for all their slots */
    struct ad_list managers; /* the masters whose turn comes last */
    int status;
};

void host_choice_release(struct host_choice *choice)
{
    strings_release(&choice->names);
    expr_unref(choice->constraint);
}

int host_choice_take_name(struct option_use *use, struct error *error)
{
    if (*use->value == '\0') {
        return error_set(error, "the name of a host is empty");
    }
    strings_add(&((struct host_choice *)use->target)->names, use->value);
    return 0;
}

const struct option_row host_options[] = {
    { "name", 1, .value = "HOST", .apply = host_choice_take_name, .help = "act on this host" },
    { "addr", 2, .value = "ADDRESS", .apply = host_choice_take_name,
      .help = "act on the host that listens at <IP:PORT>" },
    { "all", 1, .apply = option_set_flag, .field = offsetof(struct host_choice, wants_all),
      .help = "act on every host of the pool" },
    { "constraint", 1, .value = "EXPRESSION", .apply = option_add_constraint,
      .field = offsetof(struct host_choice, constraint),
      .help = "act on the hosts with an ad for which this is true" },
    { "pool", 1, .value = "HOST[:PORT]", .apply = option_set_text,
      .field = offsetof(struct host_choice, pool), .help = "find them in this collector" },
    { "debug", 2, OPTION_LACKING },
    { 0 },
};

static int choose_daemon(struct option_use *use, struct error *error)
{
    const char *name = use->row->value ? use->value : use->row->name;

    *(enum service *)use->target = service_named(name);
    return service_named(name) < SERVICE_COUNT
               ? 0
               : error_set(error,
                           "there is no daemon named %s; write master, collector, negotiator, "
                           "schedd or startd",
                           name);
}

const struct option_row daemon_options[] = {
    { "daemon", 2, .alias = "subsystem", .value = "NAME", .apply = choose_daemon,
      .help = "only that daemon; master means it and all the others" },
    { "master", 1, .apply = choose_daemon, .help = "the same as -daemon master" },
    { "collector", 3, .apply = choose_daemon },
    { "negotiator", 2, .apply = choose_daemon },
    { "schedd", 2, .apply = choose_daemon },
    { "startd", 2, .apply = choose_daemon },
    { 0 },
};

static void call(struct errand *errand, const struct destination *via, struct classad *request,
                 const struct buffer *body, const char *daemon)
{
    struct error error;
    AUTO(client) *client = client_open(errand->config, via, &error);
    AUTO_MESSAGE reply = { 0 };

    if (client != NULL && client_call(client, request, body, &reply, &error) == 0) {
        errand->done(daemon, reply.header, errand->context);
        return;
    }
    if (daemon != NULL) {
        error_prefix(&error, "%s", daemon);
    }
    errand->status = tool_fail(&error);
}

/* `daemon` may be an address, and `slot` NULL. */
static void deliver(struct errand *errand, const char *daemon, const char *slot)
{
    const struct host_choice *choice = errand->choice;
    AUTO_FREE char *own_name = service_instance_name(errand->config, choice->service);
    AUTO(classad) *order = classad_copy(errand->order);

    if (slot != NULL) {
        classad_set_string(order, "Slot", slot);
    } else if (daemon != NULL && map_put(&errand->served, daemon, errand) != NULL) {
        return;
    }
    if (daemon == NULL || *daemon == '<' ||
        (choice->pool == NULL && text_equal_nocase(daemon, own_name))) {
        call(errand, &(struct destination){ choice->service, .name = daemon }, order, NULL, daemon);
        return;
    }

    AUTO(classad) *request = message_header("tell-daemon");
    AUTO_BUFFER body = { 0 };

    classad_set_string(request, "Type", service_names[choice->service].ad_type);
    classad_set_string(request, "Name", daemon);
    classad_encode(order, CLASSAD_WHOLE, &body);
    call(errand, &(struct destination){ SERVICE_COLLECTOR, .pool = choice->pool }, request, &body,
         daemon);
}

/* A startd is known by its slots, whose ads are those that people write constraints for. */
static int find(struct errand *errand, const char *name, struct ad_list *ads, struct error *error)
{
    static const char named[] = "Name == $ || StartdName =?= $ || Machine == $ || "
                                "split(Machine, \".\")[0] == $";
    const struct host_choice *choice = errand->choice;
    const struct service_names *service = &service_names[choice->service];
    const struct destination collector = { SERVICE_COLLECTOR, .pool = choice->pool };
    const struct strings names = { .items = (char **)&name, .count = name != NULL };
    AUTO(expr) *constraint = choice->constraint ? expr_ref(choice->constraint) : NULL;
    AUTO(classad) *query = message_header("query-ads");

    if (constraint_narrow_to_names(&constraint, named, &names, error) < 0) {
        return -1;
    }
    if (constraint != NULL) {
        classad_set(query, "Constraint", constraint);
    }
    classad_set_string(query, "Type",
                       choice->service == SERVICE_STARTD ? "Machine" : service->ad_type);
    classad_set_string(query, "Projection", "Name,StartdName,HasCollector,MyAddress");
    if (ad_query(&errand->config, &collector, query, ad_list_take, ads, NULL, error) < 0) {
        return -1;
    }
    if (ads->count == 0) {
        return error_set(error, "the collector knows no %s %s%s; condor_status -%s lists them",
                         service->name, name ? "named " : "that fits", name ? name : "",
                         service->name);
    }
    return 0;
}

/* NULL stands for every host that fits the constraint. */
static void serve(struct errand *errand, const char *name)
{
    AUTO_FREE char *own_name = service_instance_name(errand->config, errand->choice->service);
    const bool needs_no_search = errand->choice->pool == NULL && !errand->choice->constraint;
    AUTO_AD_LIST ads = { 0 };
    struct error error;

    /* A manager has to wait for the others' turns, and only its ad tells that it is one. */
    const bool is_alone =
        errand->choice->names.count == 1 || errand->choice->service != SERVICE_MASTER;

    if (name != NULL && needs_no_search &&
        (*name == '<' || (is_alone && text_equal_nocase(name, own_name)))) {
        deliver(errand, name, NULL);
    } else if (find(errand, name, &ads, &error) < 0) {
        errand->status = tool_fail(&error);
        return;
    }
    ARRAY_FOREACH(ad, &ads) {
        const char *ad_name = classad_string(*ad, "Name", "");
        const char *startd = classad_string(*ad, "StartdName", NULL);
        const bool is_slot_meant = startd != NULL && name && text_equal_nocase(name, ad_name);

        if (classad_boolean(*ad, "HasCollector", false)) {
            ARRAY_PUSH(&errand->managers, classad_ref(*ad));
        } else {
            deliver(errand, startd ? startd : ad_name, is_slot_meant ? ad_name : NULL);
        }
    }
}

/* The order may stop the collector, which then could relay neither other orders nor its answer. */
static void serve_managers(struct errand *errand)
{
    ARRAY_FOREACH(ad, &errand->managers) {
        const char *name = classad_string(*ad, "Name", "");
        const struct destination master = { SERVICE_MASTER,
                                            .address = classad_string(*ad, "MyAddress", "") };
        AUTO(classad) *order = classad_copy(errand->order);

        if (map_put(&errand->served, name, errand) == NULL) {
            call(errand, &master, order, NULL, name);
        }
    }
    ad_list_release(&errand->managers);
}

int host_order_send(const struct host_choice *choice, const struct classad *order,
                    host_done_fn *done, void *context)
{
    struct error error;
    AUTO(config) *config = config_load(&(struct config_request){ 0 }, &error);
    struct errand errand = { choice, config, order, done, context, .status = EXIT_SUCCESS };

    if (config == NULL) {
        return tool_fail(&error);
    }
    if (choice->wants_all && choice->names.count > 0) {
        error_set(&error, "-all cannot be given together with names of hosts");
        return tool_fail(&error);
    }
    if (choice->names.count > 0) {
        ARRAY_FOREACH(name, &choice->names) {
            serve(&errand, *name);
        }
    } else if (choice->wants_all || choice->constraint != NULL) {
        serve(&errand, NULL);
    } else if (choice->pool != NULL) {
        error_set(&error, "with -pool, name a host or give -all");
        return tool_fail(&error);
    } else {
        deliver(&errand, NULL, NULL);
    }
    serve_managers(&errand);
    map_release(&errand.served);
    return tool_finish(errand.status);
}
