#include "tools/condor_submit_dag/rival.h"

#include <string.h>
#include <sys/stat.h>

#include "lib/base/file.h"
#include "lib/base/text.h"
#include "lib/classad/evaluate.h"
#include "lib/client/client.h"
#include "lib/dag/files.h"
#include "lib/job/job_id.h"

#define UNFINISHED_SCHEDULER_JOBS "JobUniverse == 7 && JobStatus != 3 && JobStatus != 4"

/* The job is known by its log, DAG.dagman.log. */
struct search {
    const char *name;
    struct stat log;
    int32_t cluster; /* 0 until one is found */
    bool is_held;
};

static int consider(struct classad *job, void *context, struct error *error)
{
    struct search *search = context;
    AUTO_FREE char *path =
        path_join(classad_string(job, "Iwd", ""), classad_string(job, "UserLog", ""));
    struct stat log;

    (void)error;
    if (text_equal(basename(path), search->name) && stat(path, &log) == 0 &&
        log.st_dev == search->log.st_dev && log.st_ino == search->log.st_ino) {
        search->cluster = job_id_of(job).cluster;
        search->is_held = classad_integer(job, "JobStatus", 0) == JOB_HELD;
    }
    return 0;
}

static void search_queue(const char *schedd, struct search *search)
{
    const struct destination destination = { SERVICE_SCHEDD, .name = schedd };
    struct error ignored;
    AUTO(config) *config = config_load(&(struct config_request){ 0 }, &ignored);
    AUTO(client) *client = config ? client_open(config, &destination, &ignored) : NULL;
    AUTO(classad) *request = message_header("query-jobs");

    classad_set_string(request, "Projection", "ClusterId,ProcId,JobStatus,Iwd,UserLog");
    if (client != NULL &&
        classad_set_text(request, "Constraint", UNFINISHED_SCHEDULER_JOBS, &ignored) == 0) {
        (void)client_query(client, request, consider, search, NULL, &ignored);
    }
}

int refuse_if_queued(const struct dag_options *options, const char *schedd, struct error *error)
{
    AUTO_FREE char *path = dag_file_path(options, ".dagman.log");
    struct search search = { .name = basename(path) };

    if (stat(path, &search.log) == 0) {
        search_queue(schedd, &search);
    }
    if (search.cluster == 0) {
        return 0;
    }
    return error_set(error, "%s is %s as job %d; %s, or end it with condor_rm %d",
                     options->files.items[0], search.is_held ? "held" : "running", search.cluster,
                     search.is_held ? "let it go on with condor_release" : "wait for it",
                     search.cluster);
}
