#include "daemons/router/reconfiguration.h"

#include <string.h>
#include <sys/queue.h>
#include <sys/socket.h>

#include "lib/base/text.h"
#include "lib/classad/evaluate.h"
#include "lib/daemon/log.h"

enum {
    PATIENCE_MS = 45 * 1000
};

enum step {
    STEP_NONE,
    STEP_MASTER_CHECKS, /* first, since it may have to start a daemon for the next */
    STEP_DAEMONS_CHECK,
    STEP_ALL_ADOPT,
};

struct wish {
    struct reply *reply;  /* NULL for a signal */
    enum service service; /* SERVICE_MASTER stands for all */
    TAILQ_ENTRY(wish) line;
};

struct participant {
    struct reconfigurer *all;
    enum service service;
    struct channel *channel; /* NULL if it takes no part */
    bool is_awaited;
};

struct reconfigurer {
    const struct router *router;
    TAILQ_HEAD(, wish) wishes; /* the first is being served */
    struct timer *next;
    struct timer *deadline;

    enum step step;
    bool is_master_awaited;
    struct participant participants[SERVICE_COUNT];
    struct map warnings; /* as keys, since most come from every daemon */
};

#define PARTICIPANT_FOREACH(one, all)                                                              \
    for (struct participant * (one) = (all)->participants;                                         \
         (one) < (all)->participants + SERVICE_COUNT; (one)++)

static void finish(struct reconfigurer *all, const struct error *failure)
{
    AUTO_FREE struct wish *wish = TAILQ_FIRST(&all->wishes);
    AUTO_BUFFER warnings = { 0 };

    MAP_FOREACH(entry, &all->warnings) {
        log_warning("%s", map_key(entry));
        buffer_printf(&warnings, "%s\n", map_key(entry));
    }
    if (failure != NULL) {
        log_warning("%s", failure->message);
    }
    if (wish->reply != NULL && failure != NULL) {
        reply_fail(wish->reply, failure);
    } else if (wish->reply != NULL) {
        classad_set_string(reply_header(wish->reply), "Warnings", buffer_text(&warnings));
        reply_finish(wish->reply, NULL);
    }
    PARTICIPANT_FOREACH(one, all) {
        channel_free(TAKE(one->channel));
        one->is_awaited = false;
    }
    TAILQ_REMOVE(&all->wishes, wish, line);
    map_release(&all->warnings);
    all->step = STEP_NONE;
    all->is_master_awaited = false;
    timer_cancel(all->deadline);
    timer_soon(all->next);
}

static void fail(struct reconfigurer *all, enum service culprit, const char *cause)
{
    struct error failure;

    error_set(&failure, "%s, because of the %s: %s",
              all->step == STEP_ALL_ADOPT ? "not every daemon has the new configuration"
                                          : "the old configuration stays in force",
              service_names[culprit].name, cause);
    finish(all, &failure);
}

static liaison_fn on_master_answer;

static void ask_master(struct reconfigurer *all, enum order_kind kind)
{
    all->is_master_awaited = true;
    liaison_ask(all->router->liaison, (struct master_order){ .kind = kind }, on_master_answer, all);
}

static void ask_daemons(struct reconfigurer *all, const char *command)
{
    PARTICIPANT_FOREACH(one, all) {
        one->is_awaited = one->channel != NULL;
        if (one->is_awaited) {
            channel_say(one->channel, command);
        }
    }
}

/* SERVICE_COUNT if all have answered. */
static enum service awaited(struct reconfigurer *all)
{
    PARTICIPANT_FOREACH(one, all) {
        if (one->is_awaited) {
            return one->service;
        }
    }
    return all->is_master_awaited ? SERVICE_MASTER : SERVICE_COUNT;
}

static void advance(struct reconfigurer *all)
{
    if (awaited(all) != SERVICE_COUNT) {
        return;
    }
    if (all->step == STEP_MASTER_CHECKS) {
        all->step = STEP_DAEMONS_CHECK;
        ask_daemons(all, "check-config");
    } else if (all->step == STEP_DAEMONS_CHECK) {
        all->step = STEP_ALL_ADOPT;
        ask_daemons(all, "adopt-config");
        if (all->participants[SERVICE_MASTER].channel != NULL) {
            ask_master(all, ORDER_ADOPT_CONFIG);
        }
    } else {
        finish(all, NULL);
    }
}

static int handle_verdict(struct request *request, struct error *error)
{
    struct participant *one = request->context;
    const char *refusal = classad_string(request->header, "Refusal", NULL);
    AUTO_STRINGS warnings = { 0 };

    (void)error;
    text_split(classad_string(request->header, "Warnings", ""), "\n", &warnings);
    ARRAY_FOREACH(warning, &warnings) {
        map_put(&one->all->warnings, *warning, one);
    }
    one->is_awaited = false;
    if (refusal != NULL) {
        fail(one->all, one->service, refusal);
    } else {
        advance(one->all);
    }
    return 0;
}

static void on_closed(struct channel *channel, const struct error *why, void *context)
{
    struct participant *one = context;

    (void)channel;
    one->channel = NULL;
    fail(one->all, one->service, why->message);
}

static void on_deadline(void *context)
{
    fail(context, awaited(context), "it does not answer; see its log");
}

static int invite(struct participant *one, struct postbox *route, struct error *error)
{
    static const struct command commands[] = {
        { .name = "config-checked", .access = ACCESS_PARTNER, .handle = handle_verdict },
        { .name = "config-adopted", .access = ACCESS_PARTNER, .handle = handle_verdict },
        { 0 },
    };
    int ends[2];

    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0) {
        return error_set_errno(error, "cannot make a socket");
    }
    postbox_send(route, RECONFIG_NAME, strlen(RECONFIG_NAME), ends[1]);
    one->channel = channel_new_pair(
        ends[0],
        &(struct channel_owner){ .commands = commands, .context = one, .closed = on_closed });
    return 0;
}

/* A daemon that is off reads the configuration when it starts. */
static int invite_all(struct reconfigurer *all, const enum daemon_state *states,
                      struct error *error)
{
    const enum service wished = TAILQ_FIRST(&all->wishes)->service;

    if (states[wished] == DAEMON_OFF) {
        return error_set(error, "the %s is off; condor_on starts it", service_names[wished].name);
    }
    PARTICIPANT_FOREACH(one, all) {
        struct postbox *route = all->router->switchboard.routes[one->service];

        if (route != NULL && states[one->service] != DAEMON_OFF &&
            (wished == SERVICE_MASTER || wished == one->service) && invite(one, route, error) < 0) {
            return -1;
        }
    }
    return 0;
}

static void on_master_answer(const struct master_answer *answer, void *context)
{
    struct reconfigurer *all = context;
    struct error error;

    if (!all->is_master_awaited) {
        return;
    }
    all->is_master_awaited = false;
    if (answer->is_refused) {
        fail(all, SERVICE_MASTER, answer->refusal.message);
    } else if (all->step == STEP_MASTER_CHECKS && invite_all(all, answer->states, &error) < 0) {
        finish(all, &error);
    } else {
        advance(all);
    }
}

static void serve_next(void *context)
{
    struct reconfigurer *all = context;

    if (!TAILQ_EMPTY(&all->wishes) && all->step == STEP_NONE) {
        all->step = STEP_MASTER_CHECKS;
        timer_after(all->deadline, PATIENCE_MS);
        ask_master(all, ORDER_CHECK_CONFIG);
    }
}

struct reconfigurer *reconfigurer_new(const struct router *router)
{
    struct reconfigurer *all = NEW(struct reconfigurer);

    all->router = router;
    all->next = timer_new(serve_next, all);
    all->deadline = timer_new(on_deadline, all);
    TAILQ_INIT(&all->wishes);
    PARTICIPANT_FOREACH(one, all) {
        *one = (struct participant){ .all = all, .service = one - all->participants };
    }
    return all;
}

static void add_wish(struct reconfigurer *all, enum service service, struct reply *reply)
{
    struct wish *wish = NEW(struct wish);

    *wish = (struct wish){ .reply = reply, .service = service };
    TAILQ_INSERT_TAIL(&all->wishes, wish, line);
    timer_soon(all->next);
}

int handle_reconfig(struct request *request, struct error *error)
{
    struct reconfigurer *all = ((struct router *)request->context)->reconfigurer;
    const char *name = classad_string(request->header, "Daemon", "master");
    const enum service service = service_named(name);

    if (service == SERVICE_COUNT || all->router->switchboard.routes[service] == NULL) {
        return error_set(error, "this host runs no %s", name);
    }
    log_info("%s has asked for a reconfiguration", request_author(request));
    add_wish(all, service, request_defer(request));
    return 0;
}

void reconfigure_all(void *context)
{
    log_info("SIGHUP has asked for a reconfiguration");
    add_wish(((struct router *)context)->reconfigurer, SERVICE_MASTER, NULL);
}
