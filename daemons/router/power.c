/* power.c - passes the orders of condor_on, condor_off and condor_restart to the master. */
#include <unistd.h>

#include "daemons/router/router.h"
#include "lib/classad/evaluate.h"
#include "lib/daemon/log.h"

struct errand {
    struct router *router;
    struct reply *reply;
};

static void exit_if_done(void *context)
{
    if (((const struct router *)context)->unanswered_orders == 0) {
        daemon_exit();
    }
}

void router_stop(bool is_graceful, void *context)
{
    struct router *router = context;

    (void)is_graceful;
    router->exit = router->exit ?: timer_new(exit_if_done, router);
    timer_after(router->exit, 0);
}

static void on_answer(const struct master_answer *answer, void *context)
{
    AUTO_FREE struct errand *errand = context;
    struct classad *header = reply_header(errand->reply);

    classad_set_integer(header, "MasterPid", getppid());
    for (enum service service = 0; service < SERVICE_COUNT; service++) {
        classad_set_string(header, service_names[service].name,
                           daemon_state_names[answer->states[service]]);
    }
    if (answer->is_refused) {
        reply_fail(errand->reply, &answer->refusal);
    } else {
        reply_finish(errand->reply, NULL);
    }
    errand->router->unanswered_orders--;
    if (errand->router->exit != NULL) {
        timer_after(errand->router->exit, 0);
    }
}

static int pass_on(struct request *request, struct master_order order)
{
    struct errand *errand = NEW(struct errand);

    *errand = (struct errand){ request->context, request_defer(request) };
    errand->router->unanswered_orders++;
    liaison_ask(errand->router->liaison, order, on_answer, errand);
    return 0;
}

static int switch_daemons(struct request *request, enum order_kind kind, struct error *error)
{
    const char *daemon = classad_string(request->header, "Daemon", NULL);
    const char *manner = classad_string(request->header, "Manner", "graceful");
    const struct master_order order = {
        .kind = kind,
        .service = daemon ? service_named(daemon) : SERVICE_ALL,
        .manner = manner_named(manner),
    };

    if (daemon != NULL && order.service == SERVICE_COUNT) {
        return error_set(error, "there is no daemon named %s", daemon);
    }
    if (order.manner == MANNER_NONE) {
        return error_set(error, "a stop's Manner cannot be %s", manner);
    }
    log_info("%s has asked for %s: %s, %s", request_author(request),
             classad_string(request->header, "Command", ""), daemon ? daemon : "all", manner);
    return pass_on(request, order);
}

int handle_start_daemons(struct request *request, struct error *error)
{
    return switch_daemons(request, ORDER_ON, error);
}

int handle_stop_daemons(struct request *request, struct error *error)
{
    return switch_daemons(request, ORDER_OFF, error);
}

int handle_restart_daemons(struct request *request, struct error *error)
{
    return switch_daemons(request, ORDER_RESTART, error);
}

int handle_query_daemons(struct request *request, struct error *error)
{
    (void)error;
    return pass_on(request, (struct master_order){ .kind = ORDER_REPORT });
}
