#include "daemons/shadow/sweeper.h"

#include <dirent.h>
#include <fcntl.h>

#include "lib/base/text.h"
#include "lib/base/tree.h"
#include "lib/classad/evaluate.h"
#include "lib/daemon/channel.h"
#include "lib/daemon/log.h"
#include "lib/job/spool.h"

static int open_folder(const struct request *request)
{
    const struct forked *forked = request->context;
    AUTO_FREE char *path = spool_of_account(site_text(forked->site, "SPOOL"),
                                            classad_string(request->header, "Owner", ""));

    return open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
}

static void remove_folder(int account_fd, const char *name)
{
    struct error error;

    if (account_fd >= 0 && tree_remove(account_fd, name, &error) < 0) {
        log_warning("the spool folder of job %s stays: %s", name, error.message);
    }
}

static int handle_sweep_job(struct request *request, struct error *error)
{
    const struct job_id job = job_id_of(request->header);
    AUTO_FREE char *cluster = xasprintf("%d", job.cluster);
    AUTO_FREE char *name = xasprintf("%d.%d", job.cluster, job.proc);
    AUTO_FREE char *outputs = spool_outputs_of("", job.proc);
    AUTO_CLOSE int fd = open_folder(request);
    AUTO_CLOSE int cluster_fd =
        openat(fd, cluster, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);

    (void)error;
    remove_folder(fd, job.proc == WHOLE_CLUSTER ? cluster : name);
    remove_folder(cluster_fd, outputs);
    return 0;
}

/* The schedd knows which of them are of jobs that have gone. */
static int handle_survey(struct request *request, struct error *error)
{
    AUTO_CLOSE int fd = open_folder(request);
    AUTO_FREE struct dirent **entries = NULL;
    const int count = fd < 0 ? 0 : scandirat(fd, ".", &entries, NULL, NULL);

    (void)error;
    for (int i = 0; i < count; i++) {
        AUTO_FREE struct dirent *entry = entries[i];
        AUTO(classad) *header = message_header("folder-found");
        struct job_id job;

        if (job_id_parse(entry->d_name, &job)) {
            job_id_put(job, header);
            channel_send(request->channel, header, NULL);
        }
    }
    return 0;
}

static int handle_ping(struct request *request, struct error *error)
{
    (void)error;
    channel_forward(request->channel, request);
    return 0;
}

static void on_dismissed(struct channel *channel, const struct error *why, void *context)
{
    (void)channel;
    (void)why;
    forked_exit(context, EXIT_SUCCESS);
}

void sweeper_start(const struct forked *forked)
{
    static const struct command commands[] = {
        { .name = "sweep-job", .access = ACCESS_PARTNER, .handle = handle_sweep_job },
        { .name = "survey", .access = ACCESS_PARTNER, .handle = handle_survey },
        { .name = "caught-up", .access = ACCESS_PARTNER, .handle = handle_ping },
        { 0 },
    };

    (void)channel_new_pair(forked->fd, &(struct channel_owner){ .commands = commands,
                                                                .context = (void *)forked,
                                                                .closed = on_dismissed });
}
