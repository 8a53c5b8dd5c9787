#include "daemons/shadow/spooler.h"

#include <errno.h>
#include <string.h>
#include <sys/param.h>
#include <sys/statvfs.h>

#include "lib/base/tree.h"
#include "lib/classad/evaluate.h"
#include "lib/daemon/channel.h"
#include "lib/job/spool.h"
#include "lib/transfer/receiver.h"
#include "lib/transfer/sender.h"

#define DRAFTS ".condor_part"

enum {
    /* Left free, so that spooled files do not stop the queue that shares their disk. */
    RESERVE_BYTES = 64 * 1024 * 1024
};

struct spooler {
    const struct forked *forked;
    int fd; /* of the files */
};

static int take_in(struct stream *stream, const char *folder, bool adds, struct error *error)
{
    AUTO_CLOSE int fd = spool_open_job(folder, error);
    struct statvfs disk;

    /* After a crash, a cluster's id may be given out again. */
    if (fd < 0 || (!adds && tree_empty(fd, error) < 0)) {
        return -1;
    }
    if (fstatvfs(fd, &disk) < 0) {
        return error_set_errno(error, "cannot measure the room in %s", folder);
    }

    const struct reception reception = {
        .context = (void *)folder,
        .drafts_name = DRAFTS,
        .limit_bytes = MAX((int64_t)(disk.f_bavail * disk.f_frsize) - RESERVE_BYTES, 0),
    };

    if (transfer_receive(stream, &reception, error) < 0) {
        return error->number == EMSGSIZE ? error_prefix(error, "SPOOL lacks room") : -1;
    }
    return 0;
}

static bool is_whole(const struct parcel *parcel, void *context)
{
    (void)context;
    return strstr(parcel->name, DRAFTS) == NULL;
}

static int send_out(struct stream *stream, const char *folder, struct error *error)
{
    AUTO_PACKING_LIST list = { 0 };

    if (packing_list_add(&list, folder, "", error) < 0) {
        return error_prefix(error, "%s", stream->side);
    }
    packing_list_filter(&list, is_whole, NULL);
    return transfer_send(stream, &list, false, error);
}

static int handle_socket(struct request *request, struct error *error)
{
    struct spooler *spooler = request->context;

    spooler->fd = channel_take_fd(request->channel);
    return spooler->fd < 0 ? error_set(error, "the socket for the files did not arrive") : 0;
}

/* It blocks: this process has nothing else to do, and the schedd kills it if the command leaves. */
static int handle_move(struct request *request, struct error *error)
{
    struct spooler *spooler = request->context;
    const struct job_id id = job_id_of(request->header);
    const char *spool = site_text(spooler->forked->site, "SPOOL");
    const char *account = classad_string(request->header, "Owner", "");
    const bool is_upload = id.proc == WHOLE_CLUSTER;
    const bool adds = classad_boolean(request->header, "Adds", false);
    AUTO_FREE char *cluster_folder =
        spool_of_job(spool, account, (struct job_id){ id.cluster, WHOLE_CLUSTER });
    AUTO_FREE char *job_folder = spool_outputs_of(cluster_folder, id.proc);
    AUTO_STREAM stream = { .conduit = conduit_of_socket(&spooler->fd),
                           .side = "at the schedd",
                           .is_one_way = true };
    AUTO(classad) *verdict = message_header("moved");

    if ((is_upload ? take_in(&stream, cluster_folder, adds, error)
                   : send_out(&stream, job_folder, error)) < 0) {
        classad_set_string(verdict, "Failure", error->message);
    }
    channel_send(request->channel, verdict, NULL);
    close_at(&spooler->fd);
    return 0;
}

static void on_dismissed(struct channel *channel, const struct error *why, void *context)
{
    (void)channel;
    (void)why;
    forked_exit(((const struct spooler *)context)->forked, EXIT_SUCCESS);
}

void spooler_start(const struct forked *forked)
{
    static const struct command commands[] = {
        { .name = "socket", .access = ACCESS_PARTNER, .handle = handle_socket },
        { .name = "move", .access = ACCESS_PARTNER, .handle = handle_move },
        { 0 },
    };
    struct spooler *spooler = NEW(struct spooler);

    *spooler = (struct spooler){ forked, -1 };
    (void)channel_new_pair(forked->fd, &(struct channel_owner){ .commands = commands,
                                                                .context = spooler,
                                                                .closed = on_dismissed });
}
