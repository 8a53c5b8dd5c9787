#include "daemons/starter/keeper.h"

#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include "daemons/starter/family.h"
#include "lib/classad/evaluate.h"
#include "lib/daemon/channel.h"

struct keeper {
    struct enclosure_order order;
    struct launch launch;
    bool is_enclosed;
    struct error why_not;
    struct channel *starter;
    struct family *family;
};

void *keeper_equip(const struct companion *companion)
{
    struct keeper *keeper = NEW(struct keeper);
    struct enclosure_order *order = &keeper->order;

    (void)prctl(PR_SET_NAME, "condor_keeper");
    if (recv(companion->fd, order, sizeof(*order), MSG_WAITALL) != sizeof(*order)) {
        _exit(EXIT_FAILURE);
    }
    keeper->launch.site = companion->site;
    keeper->launch.lodging_fd = &companion->parent_fd;
    keeper->is_enclosed =
        enclosure_build(&keeper->launch.enclosure, companion->site, companion->user,
                        companion->child, order, &keeper->why_not) == 0;
    return keeper;
}

static void tell_started(void *context)
{
    channel_say(((struct keeper *)context)->starter, "started");
}

static void tell_usage(struct classad *usage, void *context)
{
    AUTO(classad) *header = message_header("measured");

    channel_send_ad(((struct keeper *)context)->starter, header, usage);
}

static void tell_ended(struct classad *result, void *context)
{
    const struct keeper *keeper = context;
    AUTO(classad) *header = message_header("ended");

    channel_send_ad(keeper->starter, header, result);
    channel_free(keeper->starter);
    _exit(EXIT_SUCCESS);
}

static int handle_launch(struct request *request, struct error *error)
{
    struct keeper *keeper = request->context;
    AUTO(classad) *job = message_next_ad(request->message, error);
    AUTO(classad) *slot = job ? message_next_ad(request->message, error) : NULL;

    if (slot == NULL) {
        return -1;
    }
    if (!keeper->is_enclosed) {
        tell_ended(result_of_failure(0, &keeper->why_not), keeper);
    }
    graft_look_in(&keeper->order.grafts);
    keeper->launch.job = job;
    keeper->launch.slot = slot;
    family_launch(keeper->family, &keeper->launch);
    return 0;
}

static int handle_signal(struct request *request, struct error *error)
{
    const struct keeper *keeper = request->context;

    (void)error;
    family_signal(keeper->family, (int)classad_integer(request->header, "Signal", 0));
    return 0;
}

static int handle_suspend(struct request *request, struct error *error)
{
    const struct keeper *keeper = request->context;

    (void)error;
    family_suspend(keeper->family, classad_boolean(request->header, "Suspended", false));
    return 0;
}

static int handle_visit(struct request *request, struct error *error)
{
    const struct keeper *keeper = request->context;

    (void)error;
    family_visit(keeper->family, channel_take_fd(request->channel));
    return 0;
}

/* The failure has the warm parent kill what is left. */
static void on_starter_gone(struct channel *channel, const struct error *why, void *context)
{
    (void)channel;
    (void)why;
    (void)context;
    _exit(EXIT_FAILURE);
}

/* The launch will block until the starter serves them, so they cannot wait for the loop. */
static void hand_over_grafts(struct keeper *keeper)
{
    struct grafts *grafts = &keeper->launch.enclosure.grafts;

    for (size_t i = 0; i < grafts->count && keeper->is_enclosed; i++) {
        channel_send_fd(keeper->starter, "mounted", take_fd(&grafts->fds[i]));
        channel_flush(keeper->starter);
    }
}

void keeper_main(const struct companion *companion, void *equipment)
{
    static const struct command commands[] = {
        { .name = "launch", .access = ACCESS_PARTNER, .handle = handle_launch },
        { .name = "signal", .access = ACCESS_PARTNER, .handle = handle_signal },
        { .name = "suspend", .access = ACCESS_PARTNER, .handle = handle_suspend },
        { .name = "visit", .access = ACCESS_PARTNER, .handle = handle_visit },
        { 0 },
    };
    struct keeper *keeper = equipment;
    const struct channel_owner owner = { .commands = commands,
                                         .context = keeper,
                                         .closed = on_starter_gone };

    loop_open();
    keeper->family =
        family_new(&(struct family_owner){ keeper, tell_started, tell_ended, tell_usage });
    keeper->starter = channel_new_pair(companion->fd, &owner);
    hand_over_grafts(keeper);
    loop_run();
}
