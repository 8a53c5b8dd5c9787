#include "daemons/schedd/sweeping.h"

#include <dirent.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/base/file.h"
#include "lib/classad/evaluate.h"
#include "lib/job/spool.h"
#include "lib/transfer/plan.h"

/* A sweeper is kept for this long, since jobs tend to leave together. */
enum {
    LINGER_MS = 1000
};

struct sweeper {
    struct schedd *schedd;
    char *account;
    struct child *child;
    struct timer *linger;
    int64_t order_count;
    int32_t last_old_cluster; /* a later one may be on its way into the queue */
};

struct leaving {
    struct schedd *schedd;
    char *account;
};

static void sweeper_free(struct sweeper *sweeper)
{
    map_remove(&sweeper->schedd->sweepers, sweeper->account);
    timer_free(sweeper->linger);
    free(sweeper->account);
    free(sweeper);
}

static void tell(const struct sweeper *sweeper, const char *command, struct job_id job)
{
    AUTO(classad) *header = message_header(command);

    classad_set_string(header, "Owner", sweeper->account);
    classad_set_integer(header, "Orders", sweeper->order_count);
    job_id_put(job, header);
    channel_send_ad(child_channel(sweeper->child), header, NULL);
}

static void order(struct sweeper *sweeper, const char *command, struct job_id job)
{
    sweeper->order_count++;
    tell(sweeper, command, job);
    timer_after(sweeper->linger, LINGER_MS);
}

static void ask_if_caught_up(void *context)
{
    tell(context, "caught-up", (struct job_id){ 0 });
}

static int handle_caught_up(struct request *request, struct error *error)
{
    struct sweeper *sweeper = request->context;

    (void)error;
    if (classad_integer(request->header, "Orders", 0) == sweeper->order_count) {
        child_dismiss(sweeper->child);
        sweeper_free(sweeper);
    }
    return 0;
}

static int handle_folder_found(struct request *request, struct error *error)
{
    struct sweeper *sweeper = request->context;
    const struct job_id job = job_id_of(request->header);
    const struct queue *queue = &sweeper->schedd->queue;

    (void)error;
    if (job.cluster <= sweeper->last_old_cluster &&
        (job.proc == WHOLE_CLUSTER ? queue_find_cluster(queue, job.cluster) == NULL
                                   : queue_find_job(queue, job) == NULL)) {
        order(sweeper, "sweep-job", job);
    }
    return 0;
}

/* What it had not done is found at the next start. */
static void on_ended(const struct error *why, bool is_failure, void *context)
{
    (void)why;
    (void)is_failure;
    sweeper_free(context);
}

static struct sweeper *sweeper_for(struct schedd *schedd, const char *account)
{
    static const struct command commands[] = {
        { .name = "caught-up", .access = ACCESS_PARTNER, .handle = handle_caught_up },
        { .name = "folder-found", .access = ACCESS_PARTNER, .handle = handle_folder_found },
        { 0 },
    };
    struct sweeper *sweeper = map_get(&schedd->sweepers, account);

    if (sweeper == NULL) {
        sweeper = NEW(struct sweeper);
        sweeper->schedd = schedd;
        sweeper->account = xstrdup(account);
        sweeper->linger = timer_new(ask_if_caught_up, sweeper);
        sweeper->child = child_start(schedd->spawner, ROLE_SWEEPER, account,
                                     &(struct child_owner){ commands, sweeper, on_ended });
        map_put(&schedd->sweepers, account, sweeper);
    }
    return sweeper;
}

static void on_committed(void *context, struct job_id job, const char *failure)
{
    AUTO_FREE struct leaving *leaving = context;
    AUTO_FREE char *account = leaving->account;

    (void)failure;
    order(sweeper_for(leaving->schedd, account), "sweep-job", job);
    if (job.proc != WHOLE_CLUSTER &&
        queue_find_cluster(&leaving->schedd->queue, job.cluster) == NULL) {
        sweeping_note_folder(leaving->schedd, account,
                             (struct job_id){ job.cluster, WHOLE_CLUSTER });
    }
}

void sweeping_note_folder(struct schedd *schedd, const char *account, struct job_id job)
{
    struct leaving *leaving = NEW(struct leaving);

    *leaving = (struct leaving){ schedd, xstrdup(account) };
    store_then(schedd->store, (struct sequel){ on_committed, leaving, job });
}

void sweeping_note_job(struct schedd *schedd, const struct job *job)
{
    if (job_is_spooled(job->ad) ||
        (plan_has_checkpoints(job->ad) && classad_lookup(job->ad, "UsesFileTransfer") != NULL)) {
        sweeping_note_folder(schedd, job->cluster->owner->account, job_id(job));
    }
}

int sweeping_begin(struct schedd *schedd, struct error *error)
{
    AUTO_FREE char *all = spool_of_all(site_text(&schedd->daemon.site, "SPOOL"));
    AUTO_FREE struct dirent **entries = NULL;

    if (file_make_lasting_folders(all, S_IRWXU, error) < 0) {
        return -1;
    }
    if (chmod(all, S_IRWXU | S_IXGRP | S_IXOTH) < 0) {
        return error_set_errno(error, "cannot make %s", all);
    }

    const int count = scandir(all, &entries, NULL, NULL);

    for (int i = 0; i < count; i++) {
        AUTO_FREE struct dirent *entry = entries[i];
        AUTO_FREE char *path = path_join(all, entry->d_name);

        /* An empty one is made again when it is needed. */
        if (entry->d_name[0] != '.' && rmdir(path) < 0) {
            struct sweeper *sweeper = sweeper_for(schedd, entry->d_name);

            sweeper->last_old_cluster = schedd->last_cluster_id;
            order(sweeper, "survey", (struct job_id){ 0 });
        }
    }
    return 0;
}
