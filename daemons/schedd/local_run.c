#include "daemons/schedd/local_run.h"

#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

#include "daemons/schedd/jobs.h"
#include "daemons/schedd/locals.h"
#include "lib/base/clock.h"
#include "lib/base/file.h"
#include "lib/base/text.h"
#include "lib/classad/evaluate.h"
#include "lib/daemon/log.h"
#include "lib/job/run.h"
#include "lib/job/usage.h"
#include "lib/wire/local.h"

enum {
    REPEAT_MS = 1000, /* for a minder to say again what it had said */
    /* For the master to kill what a minder that is not our child has left. */
    TIME_TO_KILL_MS = 1000,
    CONNECT_TIMEOUT_S = 1,
};

struct local_run {
    struct schedd *schedd;
    struct job *job; /* NULL once the run has ended */
    char *socket_path;
    struct child *child;     /* a minder that this schedd has started, or else */
    struct channel *adopted; /* one that it has found */
    bool needs_listener;
    struct timer *loss;
    int64_t doubt_end_ms;
    unsigned pending_commits; /* it says nothing to its minder, and is not freed, until these end */
};

static char *socket_folder(const struct schedd *schedd)
{
    return path_join(site_text(&schedd->daemon.site, "SPOOL"), "local_runs");
}

static struct channel *minder_of(const struct local_run *run)
{
    return run->child ? child_channel(run->child) : run->adopted;
}

static void release(struct local_run *run)
{
    if (minder_of(run) != NULL) {
        channel_say(minder_of(run), "release");
    }
    child_dismiss(run->child);
    channel_free(run->adopted);
    (void)unlink(run->socket_path);
    timer_free(run->loss);
    free(run->socket_path);
    free(run);
}

static void brief_minder(struct local_run *run)
{
    struct channel *minder = minder_of(run);
    AUTO(classad) *header = message_header("mind-run");
    AUTO_BUFFER body = { 0 };
    struct error error;

    if (minder == NULL) {
        return;
    }
    if (run->needs_listener) {
        const int fd = local_listen(run->socket_path, &error);

        if (fd < 0) {
            local_run_abandon(run, error.message);
            return;
        }
        channel_send_fd(minder, "take-listener", fd);
        run->needs_listener = false;
    }
    classad_encode(run->job->ad, CLASSAD_WHOLE, &body);
    classad_encode(locals_host(run->schedd->locals), CLASSAD_WHOLE, &body);
    channel_send(minder, header, &body);
}

static void on_committed(void *context, struct job_id job, const char *failure)
{
    struct local_run *run = context;

    (void)job;
    (void)failure;
    if (--run->pending_commits == 0) {
        (run->job ? brief_minder : release)(run);
    }
}

static void brief_after_commit(struct local_run *run)
{
    run->pending_commits++;
    store_then(run->schedd->store, (struct sequel){ .run = on_committed, .context = run });
}

static void end(struct local_run *run, enum happening_kind kind, const struct classad *details,
                bool is_futile)
{
    struct job *job = TAKE(run->job);

    timer_cancel(run->loss);
    job->local_run = NULL;
    locals_note_end(run->schedd->locals, job);
    job_end_run(run->schedd, job, kind, details, is_futile);
    brief_after_commit(run);
}

void local_run_abandon(struct local_run *run, const char *reason)
{
    const struct job_id id = job_id(run->job);
    AUTO(classad) *details = classad_new();

    log_info("job %d.%d has lost its run: %s", id.cluster, id.proc, reason);
    classad_set_string(details, "Reason", reason);
    end(run, HAPPENED_INTERRUPTED, details, job_has_run_briefly(run->job));
}

static int handle_run_started(struct request *request, struct error *error)
{
    const struct local_run *run = request->context;

    (void)error;
    if (run->job != NULL && !life_has_started(run->job->ad)) {
        job_apply(run->schedd, run->job, HAPPENED_STARTED, NULL);
    }
    return 0;
}

static int handle_run_usage(struct request *request, struct error *error)
{
    const struct local_run *run = request->context;
    AUTO(classad) *usage = usage_report_vetted(request->header);

    (void)error;
    if (run->job != NULL && life_has_started(run->job->ad)) {
        job_note_usage(run->schedd, run->job, usage);
    }
    return 0;
}

static int handle_run_ended(struct request *request, struct error *error)
{
    struct local_run *run = request->context;
    AUTO(classad) *result = run_result_vetted(request->header, error);

    if (result != NULL && run->job != NULL) {
        end(run, life_happening_of(result), result, classad_real(result, "Seconds", 0) < 1);
    }
    return result ? 0 : -1;
}

/* A minder is believed only about its own run. */
static const struct command minder_commands[] = {
    { .name = "run-started", .access = ACCESS_PARTNER, .handle = handle_run_started },
    { .name = "run-usage", .access = ACCESS_PARTNER, .handle = handle_run_usage },
    { .name = "run-ended", .access = ACCESS_PARTNER, .handle = handle_run_ended },
    { 0 },
};

static void on_child_ended(const struct error *why, bool is_failure, void *context)
{
    struct local_run *run = context;

    (void)is_failure;
    run->child = NULL;
    if (run->job != NULL) {
        local_run_abandon(run, why->message);
    }
}

static void on_adopted_closed(struct channel *channel, const struct error *why, void *context)
{
    struct local_run *run = context;

    (void)channel;
    (void)why;
    run->adopted = NULL;
    if (run->job != NULL) {
        timer_after(run->loss, TIME_TO_KILL_MS);
    }
}

static void on_loss(void *context)
{
    local_run_abandon(context, "the process that minded it is gone");
}

static struct local_run *add_run(struct schedd *schedd, struct job *job, const char *id)
{
    AUTO_FREE char *folder = socket_folder(schedd);
    struct local_run *run = NEW(struct local_run);

    *run = (struct local_run){
        .schedd = schedd,
        .job = job,
        .socket_path = path_join(folder, id),
        .loss = timer_new(on_loss, run),
    };
    job->local_run = run;
    locals_note_start(schedd->locals, job);
    return run;
}

void local_run_start(struct schedd *schedd, struct job *job)
{
    const struct run_id last = run_id_of(job->ad);
    AUTO_FREE char *id =
        xasprintf("%d.%d-%" PRId64, last.job.cluster, last.job.proc, last.number + 1);
    struct local_run *run = add_run(schedd, job, id);
    const struct child_owner owner = { minder_commands, run, on_child_ended };
    AUTO(classad) *details = classad_new();

    classad_set_string(details, "PublicClaimId", id);
    classad_set_string(details, "MyAddress", schedd->daemon.address);
    run->needs_listener = true;
    run->child = child_start(schedd->spawner, ROLE_MINDER, job->cluster->owner->account, &owner);
    job_apply(schedd, job, HAPPENED_ASSIGNED, details);
    brief_after_commit(run);
}

void local_run_restore(struct schedd *schedd, struct job *job)
{
    struct local_run *run = add_run(schedd, job, classad_string(job->ad, "PublicClaimId", ""));
    const struct channel_owner owner = { .commands = minder_commands,
                                         .context = run,
                                         .closed = on_adopted_closed };
    struct error error;
    const int fd = local_connect(run->socket_path, CONNECT_TIMEOUT_S, &error);

    if (fd >= 0) {
        run->adopted = channel_new_pair(fd, &owner);
        run->doubt_end_ms = clock_steady_ms() + REPEAT_MS;
        brief_after_commit(run);
    } else if (error.number == ECONNREFUSED || error.number == ENOENT) {
        timer_soon(run->loss);
    } else {
        /* It may live, and then kills the job at the lease's end. */
        log_warning("%s", error.message);
        timer_after(run->loss, run_lease_ms(job->ad) + TIME_TO_KILL_MS);
    }
}

static bool is_current(const struct schedd *schedd, const char *id)
{
    AUTO_STRINGS parts = { 0 };
    struct job_id number;

    text_split(id, "-", &parts);

    const struct job *job = parts.count > 0 && job_id_parse(parts.items[0], &number)
                                ? queue_find_job(&schedd->queue, number)
                                : NULL;

    return job != NULL && text_equal(classad_string(job->ad, "PublicClaimId", ""), id);
}

/* The last schedd may have died between a run's commit and its minder's release. */
static void release_unknown(struct schedd *schedd, const char *folder, const char *id)
{
    struct local_run *run = NEW(struct local_run);
    const struct channel_owner owner = { .commands = minder_commands,
                                         .context = run,
                                         .closed = on_adopted_closed };
    struct error ignored;

    *run = (struct local_run){ .schedd = schedd, .socket_path = path_join(folder, id) };

    const int fd = local_connect(run->socket_path, CONNECT_TIMEOUT_S, &ignored);

    run->adopted = fd >= 0 ? channel_new_pair(fd, &owner) : NULL;
    brief_after_commit(run);
}

int local_runs_resume(struct schedd *schedd, struct error *error)
{
    AUTO_FREE char *folder = socket_folder(schedd);
    AUTO_FREE struct dirent **entries = NULL;

    if (file_make_folders(folder, S_IRWXU, error) < 0) {
        return -1;
    }

    const int count = scandir(folder, &entries, NULL, NULL);

    for (int i = 0; i < count; i++) {
        if (entries[i]->d_name[0] != '.' && !is_current(schedd, entries[i]->d_name)) {
            release_unknown(schedd, folder, entries[i]->d_name);
        }
        free(entries[i]);
    }
    return 0;
}

bool local_run_is_in_doubt(const struct local_run *run)
{
    return clock_steady_ms() < run->doubt_end_ms;
}

void local_run_stop(struct local_run *run)
{
    brief_after_commit(run);
}
