#include "daemons/starter/keeper.h"

#include <sys/prctl.h>
#include <unistd.h>

#include "lib/classad/evaluate.h"
#include "lib/daemon/channel.h"

/* The keeper's side. */

struct keeper {
    struct channel *starter;
    struct family *family;
};

static void tell_started(void *context)
{
    channel_say(((struct keeper *)context)->starter, "started");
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
    const struct keeper *keeper = request->context;
    AUTO(classad) *job = message_next_ad(request->message, error);
    AUTO(classad) *slot = job ? message_next_ad(request->message, error) : NULL;

    if (slot == NULL) {
        return -1;
    }
    family_launch(keeper->family, job, slot);
    return 0;
}

static int handle_signal(struct request *request, struct error *error)
{
    const struct keeper *keeper = request->context;

    (void)error;
    family_signal(keeper->family, (int)classad_integer(request->header, "Signal", 0));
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

void keeper_main(int fd)
{
    static const struct command commands[] = {
        { .name = "launch", .access = ACCESS_PARTNER, .handle = handle_launch },
        { .name = "signal", .access = ACCESS_PARTNER, .handle = handle_signal },
        { 0 },
    };
    struct keeper keeper;

    (void)prctl(PR_SET_NAME, "condor_keeper");
    loop_open();
    keeper.family = family_new(&(struct family_owner){ &keeper, tell_started, tell_ended });
    keeper.starter = channel_new_pair(fd, &(struct channel_owner){ .commands = commands,
                                                                   .context = &keeper,
                                                                   .closed = on_starter_gone });
    loop_run();
}

/* The starter's side. */

struct launcher {
    const struct forked *forked;
    struct family_owner owner;
    void (*broken)(const struct error *why, void *context);
    struct family *family;  /* in a personal pool */
    struct channel *keeper; /* in a system pool, during a run */
};

static int handle_started(struct request *request, struct error *error)
{
    const struct launcher *launcher = request->context;

    (void)error;
    launcher->owner.started(launcher->owner.context);
    return 0;
}

static int handle_ended(struct request *request, struct error *error)
{
    struct launcher *launcher = request->context;
    AUTO(classad) *result = message_next_ad(request->message, error);

    if (result == NULL) {
        return -1;
    }
    channel_free(TAKE(launcher->keeper));
    launcher->owner.ended(result, launcher->owner.context);
    return 0;
}

static void on_keeper_gone(struct channel *channel, const struct error *why, void *context)
{
    struct launcher *launcher = context;
    struct error error = *why;

    (void)channel;
    launcher->keeper = NULL;
    error_prefix(&error, "the job's keeper is gone");
    launcher->broken(&error, launcher->owner.context);
}

struct launcher *launcher_new(const struct forked *forked, const struct family_owner *owner,
                              void (*broken)(const struct error *why, void *context))
{
    struct launcher *launcher = NEW(struct launcher);

    *launcher = (struct launcher){ .forked = forked, .owner = *owner, .broken = broken };
    if (forked->site->is_personal) {
        launcher->family = family_new(owner);
    }
    return launcher;
}

void launcher_launch(struct launcher *launcher, const struct classad *job,
                     const struct classad *slot)
{
    static const struct command commands[] = {
        { .name = "started", .access = ACCESS_PARTNER, .handle = handle_started },
        { .name = "ended", .access = ACCESS_PARTNER, .handle = handle_ended },
        { 0 },
    };
    const struct channel_owner owner = { .commands = commands,
                                         .context = launcher,
                                         .closed = on_keeper_gone };
    struct error error;

    if (launcher->family != NULL) {
        family_launch(launcher->family, job, slot);
        return;
    }

    const int fd = warm_parent_ask_companion(launcher->forked, &error);
    AUTO(classad) *header = message_header("launch");
    AUTO_BUFFER body = { 0 };

    if (fd < 0) {
        launcher->broken(&error, launcher->owner.context);
        return;
    }
    classad_encode(job, CLASSAD_WHOLE, &body);
    classad_encode(slot, CLASSAD_WHOLE, &body);
    launcher->keeper = channel_new_pair(fd, &owner);
    channel_send(launcher->keeper, header, &body);
}

void launcher_signal(const struct launcher *launcher, int number)
{
    AUTO(classad) *header = message_header("signal");

    classad_set_integer(header, "Signal", number);
    if (launcher->family != NULL) {
        family_signal(launcher->family, number);
    } else if (launcher->keeper != NULL) {
        channel_send(launcher->keeper, header, NULL);
    }
}
