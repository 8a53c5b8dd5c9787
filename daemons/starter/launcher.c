#include "daemons/starter/launcher.h"

#include <string.h>
#include <unistd.h>

#include "lib/base/file.h"
#include "lib/classad/evaluate.h"
#include "lib/daemon/channel.h"
#include "lib/job/usage.h"

struct launcher {
    const struct forked *forked;
    struct remote_files *files;
    struct family_owner owner;
    void (*broken)(const struct error *why, void *context);
    struct family *family;  /* in a personal pool */
    struct channel *keeper; /* during a launch that has one */

    /* Of the run. Each ad may be NULL. */
    unsigned suspenders;
    bool is_running;
    bool is_stopping;
    struct classad *latest;  /* usage of the launch that is going on */
    struct classad *earlier; /* result of those before it */
    struct classad *added;
};

static void replace(struct classad **place, struct classad *ad)
{
    classad_unref(*place);
    *place = ad;
}

static void complete(const struct launcher *launcher, struct classad *usage)
{
    if (launcher->earlier != NULL) {
        usage_include(usage, launcher->earlier);
    }
    if (launcher->added != NULL) {
        usage_copy(launcher->added, usage);
    }
    remote_files_describe(launcher->files, usage);
}

void launcher_repeat(struct launcher *launcher)
{
    if (launcher->latest != NULL) {
        AUTO(classad) *usage = classad_copy(launcher->latest);

        complete(launcher, usage);
        classad_set_boolean(usage, "SuspendedByUser",
                            (launcher->suspenders & SUSPENDER_USER) && !launcher->is_stopping);
        launcher->owner.measured(usage, launcher->owner.context);
    }
}

static void pass_on_wishes(const struct launcher *launcher)
{
    const bool is_suspended = launcher->suspenders != 0 && !launcher->is_stopping;
    AUTO(classad) *header = message_header("suspend");

    classad_set_boolean(header, "Suspended", is_suspended);
    channel_send_ad(launcher->keeper, header, NULL);
    if (launcher->family != NULL) {
        family_suspend(launcher->family, is_suspended);
    }
}

static void on_started(void *context)
{
    struct launcher *launcher = context;

    launcher->is_running = true;
    launcher->owner.started(launcher->owner.context);
    if (launcher->suspenders != 0) {
        pass_on_wishes(launcher);
    }
}

static void on_measured(struct classad *usage, void *context)
{
    struct launcher *launcher = context;

    replace(&launcher->latest, classad_ref(usage));
    launcher_repeat(launcher);
}

static void on_ended(struct classad *result, void *context)
{
    struct launcher *launcher = context;

    launcher->is_running = false;
    complete(launcher, result);
    if (launcher->earlier != NULL) {
        classad_set_real(result, "Seconds",
                         classad_real(result, "Seconds", 0) +
                             classad_real(launcher->earlier, "Seconds", 0));
    }
    replace(&launcher->earlier, classad_copy(result));
    replace(&launcher->latest, NULL);
    launcher->owner.ended(result, launcher->owner.context);
}

static int handle_mounted(struct request *request, struct error *error)
{
    const struct launcher *launcher = request->context;

    return remote_files_take_device(launcher->files, channel_take_fd(request->channel), error);
}

static int handle_started(struct request *request, struct error *error)
{
    (void)error;
    on_started(request->context);
    return 0;
}

static int handle_measured(struct request *request, struct error *error)
{
    AUTO(classad) *usage = message_next_ad(request->message, error);

    if (usage == NULL) {
        return -1;
    }
    on_measured(usage, request->context);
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
    on_ended(result, launcher);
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

struct launcher *launcher_new(const struct forked *forked, struct remote_files *files,
                              const struct family_owner *owner,
                              void (*broken)(const struct error *why, void *context))
{
    struct launcher *launcher = NEW(struct launcher);

    *launcher =
        (struct launcher){ .forked = forked, .files = files, .owner = *owner, .broken = broken };
    if (forked->site->is_personal) {
        launcher->family =
            family_new(&(struct family_owner){ launcher, on_started, on_ended, on_measured });
    }
    return launcher;
}

static void launch_by_keeper(struct launcher *launcher, const struct launch *launch,
                             const struct enclosure_order *order)
{
    static const struct command commands[] = {
        { .name = "mounted", .access = ACCESS_PARTNER, .handle = handle_mounted },
        { .name = "started", .access = ACCESS_PARTNER, .handle = handle_started },
        { .name = "measured", .access = ACCESS_PARTNER, .handle = handle_measured },
        { .name = "ended", .access = ACCESS_PARTNER, .handle = handle_ended },
        { 0 },
    };
    const struct channel_owner owner = { .commands = commands,
                                         .context = launcher,
                                         .closed = on_keeper_gone };
    struct error error;
    const int fd = warm_parent_ask_companion(launcher->forked, &error);
    AUTO(classad) *header = message_header("launch");
    AUTO(classad) *slot = classad_new();
    AUTO_BUFFER body = { 0 };

    if (fd < 0) {
        launcher->broken(&error, launcher->owner.context);
        return;
    }
    /* It fits the socket's buffer. If the keeper is gone already, the channel will say so. */
    (void)file_write_all(fd, order, sizeof(*order));
    classad_encode(launch->job, CLASSAD_WHOLE, &body);
    classad_set_parent(slot, launch->slot);
    if (order->grafts.moves_scratch) {
        classad_set_string(slot, "CondorScratchDir", MOVED_SCRATCH);
    }
    classad_encode(slot, CLASSAD_WHOLE, &body);
    launcher->keeper = channel_new_pair(fd, &owner);
    channel_send(launcher->keeper, header, &body);
}

void launcher_launch(struct launcher *launcher, struct classad *job, struct classad *slot)
{
    const struct site *site = launcher->forked->site;
    struct launch launch = { .site = site, .job = job, .slot = slot };
    struct enclosure_order order;
    struct error error;

    memset(&order, 0, sizeof(order));
    remote_files_plan(launcher->files, &order.grafts);

    const bool needs_keeper = !site->is_personal || order.grafts.count > 0;

    if (enclosure_plan(site, job, slot, &order, &error) < 0 ||
        (!needs_keeper &&
         enclosure_build(&launch.enclosure, site, &site->account, getpid(), &order, &error) < 0)) {
        AUTO(classad) *result = result_of_failure(0, &error);

        enclosure_release(&launch.enclosure);
        on_ended(result, launcher);
    } else if (needs_keeper) {
        launch_by_keeper(launcher, &launch, &order);
    } else {
        family_launch(launcher->family, &launch);
    }
}

void launcher_signal(struct launcher *launcher, int number)
{
    AUTO(classad) *header = message_header("signal");

    classad_set_integer(header, "Signal", number);
    channel_send_ad(launcher->keeper, header, NULL);
    if (launcher->family != NULL) {
        family_signal(launcher->family, number);
    }
    launcher->is_stopping = true;
    pass_on_wishes(launcher);
}

const char *launcher_obstacle(const struct launcher *launcher)
{
    if (!launcher->is_running) {
        return launcher->earlier ? "its program has ended" : "it has not started yet";
    }
    return launcher->suspenders != 0 && !launcher->is_stopping ? "it is suspended" : NULL;
}

void launcher_visit(const struct launcher *launcher, int call_fd)
{
    if (launcher->keeper != NULL) {
        channel_send_fd(launcher->keeper, "visit", call_fd);
    } else if (launcher->family != NULL) {
        family_visit(launcher->family, call_fd);
    } else {
        (void)close(call_fd);
    }
}

void launcher_suspend(struct launcher *launcher, enum suspender who, bool is_wanted)
{
    const unsigned before = launcher->suspenders;

    launcher->suspenders = is_wanted ? before | who : before & ~who;
    if ((before == 0) != (launcher->suspenders == 0)) {
        pass_on_wishes(launcher);
    } else if (before != launcher->suspenders) {
        launcher_repeat(launcher);
    }
}

void launcher_add_figures(struct launcher *launcher, const struct classad *figures)
{
    replace(&launcher->added, classad_copy(figures));
    launcher_repeat(launcher);
}

void launcher_forget(struct launcher *launcher)
{
    launcher->suspenders = 0;
    launcher->is_stopping = false;
    replace(&launcher->latest, NULL);
    replace(&launcher->earlier, NULL);
    replace(&launcher->added, NULL);
}
