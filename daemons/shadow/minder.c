#include "daemons/shadow/minder.h"

#include <signal.h>
#include <unistd.h>

#include "daemons/shadow/scratch.h"
#include "daemons/starter/family.h"
#include "lib/base/clock.h"
#include "lib/classad/evaluate.h"
#include "lib/daemon/channel.h"
#include "lib/daemon/listener.h"
#include "lib/job/run.h"
#include "lib/job/substitution.h"

struct minder {
    const struct forked *forked;
    struct channel *schedd; /* NULL while there is none */
    struct timer *lease;
    bool is_leaving; /* once the job's processes are gone */

    struct classad *job; /* NULL until the schedd has sent it */
    struct classad *host;
    struct sandbox scratch;
    struct family *family;
    struct timer *deferral;
    struct timer *kill;
    bool has_started;
    char *stop_reason; /* once it has been told to stop */
    struct classad *result;
};

static bool is_running(const struct minder *minder)
{
    return minder->has_started && minder->result == NULL;
}

static void leave(void *context)
{
    struct minder *minder = context;

    if (is_running(minder)) {
        minder->is_leaving = true;
        family_signal(minder->family, SIGKILL);
        return;
    }
    scratch_remove(&minder->scratch);
    forked_exit(minder->forked, EXIT_SUCCESS);
}

static void report(const struct minder *minder)
{
    if (minder->schedd != NULL && minder->has_started) {
        channel_say(minder->schedd, "run-started");
    }
    if (minder->result != NULL) {
        channel_send_ad(minder->schedd, minder->result, NULL);
    }
}

static void on_started(void *context)
{
    struct minder *minder = context;

    minder->has_started = true;
    report(minder);
}

static void on_measured(struct classad *usage, void *context)
{
    AUTO(classad) *header = classad_flatten(usage);

    classad_set_string(header, "Command", "run-usage");
    channel_send_ad(((struct minder *)context)->schedd, header, NULL);
}

static void on_ended(struct classad *result, void *context)
{
    struct minder *minder = context;

    if (minder->stop_reason != NULL) {
        classad_set_integer(result, "Outcome", RUN_EVICTED);
        classad_set_string(result, "Reason", minder->stop_reason);
    }
    classad_set_string(result, "Command", "run-ended");
    minder->result = classad_ref(result);
    timer_cancel(minder->kill);
    if (minder->is_leaving) {
        leave(minder);
    }
    report(minder);
}

static void end_unstarted(struct minder *minder, int hold_code, const struct error *why)
{
    AUTO(classad) *result = result_of_failure(hold_code, why);

    on_ended(result, minder);
}

static void launch(struct minder *minder)
{
    const struct site *site = minder->forked->site;
    struct error error;

    if (run_id_of(minder->job).number > 1) {
        scratch_sweep(site); /* its last minder may have been killed */
    }

    AUTO(classad) *job = job_substitute(minder->job, minder->host, &error);

    if (job == NULL) {
        end_unstarted(minder, HOLD_CANNOT_EXECUTE, &error);
    } else if (scratch_make(site, &minder->scratch, &error) < 0 ||
               sandbox_put_ad(&minder->scratch, JOB_AD_FILE, job, &error) < 0 ||
               sandbox_put_ad(&minder->scratch, MACHINE_AD_FILE, minder->host, &error) < 0) {
        end_unstarted(minder, 0, &error);
    } else {
        classad_set_string(minder->host, "CondorScratchDir", minder->scratch.path);
        family_launch(minder->family,
                      &(struct launch){ .site = site, .job = job, .slot = minder->host });
    }
}

static void launch_when_due(void *context)
{
    struct minder *minder = context;
    const int64_t wait_ms = run_deferral_ms(minder->job, clock_wall_ms());
    struct error error;

    if (minder->stop_reason != NULL) {
        error_set(&error, "%s", minder->stop_reason);
        end_unstarted(minder, 0, &error);
    } else if (wait_ms > 0) {
        timer_after(minder->deferral, wait_ms);
    } else {
        launch(minder);
    }
}

static void on_time_to_kill(void *context)
{
    family_signal(((struct minder *)context)->family, SIGKILL);
}

/* A repeat does nothing, unless it kills. */
static void stop(struct minder *minder, const struct classad *order, const char *reason)
{
    const int signal_number = run_signal(order, "PendingStopSignal");

    if (is_running(minder) && (minder->stop_reason == NULL || signal_number == SIGKILL)) {
        /* Sent second, it could cancel the stop with which a leak checker halts the exiting job. */
        family_signal(minder->family, SIGCONT);
        family_signal(minder->family, signal_number);
        timer_within(minder->kill, run_vacate_ms(order, minder->host));
    } else if (!minder->has_started && minder->result == NULL) {
        timer_soon(minder->deferral);
    }
    if (minder->stop_reason == NULL) {
        minder->stop_reason = xstrndup(reason, LONGEST_REASON);
    }
}

/* It has the job's ad as that now is, and the schedd's. */
static int handle_mind_run(struct request *request, struct error *error)
{
    struct minder *minder = request->context;
    AUTO(classad) *job = message_next_ad(request->message, error);
    AUTO(classad) *host = job ? message_next_ad(request->message, error) : NULL;

    if (host == NULL) {
        return -1;
    }
    if (minder->job == NULL) {
        minder->job = classad_ref(job);
        minder->host = TAKE(host);
        classad_remove(minder->host, "Name"); /* it is no slot */
        timer_soon(minder->deferral);
    }

    const char *reason = classad_string(job, "PendingStopReason", NULL);

    if (reason != NULL) {
        stop(minder, job, reason);
    }
    return 0;
}

static int handle_release(struct request *request, struct error *error)
{
    (void)error;
    leave(request->context);
    return 0;
}

static void on_schedd_closed(struct channel *channel, const struct error *why, void *context)
{
    struct minder *minder = context;

    (void)channel;
    (void)why;
    minder->schedd = NULL;
    timer_after(minder->lease, minder->job ? run_lease_ms(minder->job) : 0);
}

static command_fn handle_take_listener;

static void take_schedd(int fd, void *context)
{
    static const struct command commands[] = {
        { .name = "take-listener", .access = ACCESS_PARTNER, .handle = handle_take_listener },
        { .name = "mind-run", .access = ACCESS_PARTNER, .handle = handle_mind_run },
        { .name = "release", .access = ACCESS_PARTNER, .handle = handle_release },
        { 0 },
    };
    struct minder *minder = context;
    const struct channel_owner owner = { .commands = commands,
                                         .context = minder,
                                         .closed = on_schedd_closed };

    channel_free(minder->schedd);
    minder->schedd = channel_new_pair(fd, &owner);
    timer_cancel(minder->lease);
    report(minder);
}

static int handle_take_listener(struct request *request, struct error *error)
{
    const int fd = channel_take_fd(request->channel);

    if (fd < 0) {
        return error_set(error, "a socket did not arrive; descriptors may have run out");
    }
    listener_start(fd, take_schedd, request->context);
    return 0;
}

void minder_start(const struct forked *forked)
{
    struct minder *minder = NEW(struct minder);

    /* By this the master knows it from what else a dead schedd leaves. */
    ASSERT(setpgid(0, 0) == 0);
    *minder = (struct minder){
        .forked = forked,
        .lease = timer_new(leave, minder),
        .scratch.fd = -1,
        .family = family_new(&(struct family_owner){
            .context = minder, .started = on_started, .ended = on_ended, .measured = on_measured }),
        .deferral = timer_new(launch_when_due, minder),
        .kill = timer_new(on_time_to_kill, minder),
    };
    take_schedd(forked->fd, minder);
}
