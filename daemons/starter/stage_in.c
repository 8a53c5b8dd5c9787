/* stage_in.c - fills a sandbox: the shadow's inputs, those at URLs, and then the last checkpoint.
 */
#include <fcntl.h>
#include <sys/stat.h>

#include "daemons/starter/remote_checkpoint.h"
#include "lib/base/file.h"
#include "lib/job/url.h"

static int fetch_inputs(struct staging *staging, struct error *error)
{
    const struct transfer_plan *plan = staging->plan;
    const int sandbox_fd = staging->sandbox->fd;
    AUTO_URL_PAIRS downloads = { 0 };
    struct stat status;

    ARRAY_FOREACH(route, &plan->inputs) {
        if (url_scheme_length(route->source) > 0) {
            url_pairs_add(&downloads, route->source, "", route->name);
        }
    }
    if (staging_receive(staging, CARGO_INPUTS, error) < 0 ||
        staging_move_urls(staging, &downloads, error) < 0) {
        return -1;
    }
    if (plan->program != NULL &&
        (fstatat(sandbox_fd, plan->program, &status, 0) < 0 ||
         fchmodat(sandbox_fd, plan->program, status.st_mode | S_IXUSR, 0) < 0)) {
        error_set_errno(error, "cannot make %s executable", plan->program);
        return staging_fail(staging, error);
    }
    if (inventory_take(&staging->inventory, staging->sandbox->path, error) < 0) {
        return staging_fail(staging, error);
    }
    return 0;
}

/* What a checkpoint brings is not in the inventory, so it counts as the job's own work. */
int stage_in(struct staging *staging, struct error *error)
{
    const struct transfer_plan *plan = staging->plan;

    if (!staging->inventory.is_taken && fetch_inputs(staging, error) < 0) {
        return -1;
    }
    if (!plan->may_have_checkpoint) {
        return 0;
    }
    if (staging_receive(staging, CARGO_LAST_CHECKPOINT, error) < 0) {
        return -1;
    }
    return plan->checkpoint_url != NULL ? remote_checkpoint_restore(staging, error) : 0;
}
