#include "daemons/starter/containment.h"

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "daemons/starter/cgroup.h"
#include "daemons/starter/graft.h"
#include "daemons/starter/mounts.h"
#include "lib/base/file.h"
#include "lib/base/text.h"
#include "lib/daemon/log.h"
#include "lib/daemon/spawn_protocol.h"
#include "lib/daemon/usher_protocol.h"

static struct containment found;

const struct containment *containment(void)
{
    return &found;
}

/* A kernel may be too old, or a container's filter may refuse a call. */
static int rehearse(const struct cgroup_bases *bases, struct error *error)
{
    AUTO(cgroup) *cgroup = cgroup_make(bases, getpid(), &(struct cgroup_limits){ 0 }, error);
    int wait_status = 0;

    if (cgroup == NULL) {
        return -1;
    }

    const pid_t pid = cgroup_fork(cgroup);

    if (pid == 0) {
        _exit(EXIT_SUCCESS);
    }
    if (pid < 0 || waitpid(pid, &wait_status, 0) < 0) {
        return error_set_errno(error, "cannot start a process in a cgroup");
    }
    return wait_status == 0 ? 0 : error_set(error, "a process cannot join a v1 cgroup");
}

static void prepare_cgroups(const struct site *site)
{
    struct error why;

    found.cgroups = cgroup_bases_open(site, &why);
    if (found.cgroups != NULL && rehearse(found.cgroups, &why) < 0) {
        containment_finish();
    }
    if (found.cgroups == NULL) {
        log_info("jobs get no cgroups, so their memory is not limited: %s", why.message);
        return;
    }
    cgroup_remove_all(found.cgroups);
    if (!found.cgroups->has_memory) {
        log_warning("jobs' memory is not limited: the daemons need a cgroup to themselves with the "
                    "memory controller, as systemd gives with Delegate=yes");
    }
}

void containment_prepare(const struct site *site)
{
    AUTO_FREE char *usher = path_beside_program(USHER_PROGRAM);
    struct error why;

    found.usher_fd = open(usher, O_PATH | O_CLOEXEC);
    prepare_cgroups(site);
    found.has_namespaces = !site->is_personal && mounts_probe(&why) == 0;
    if (!site->is_personal && !found.has_namespaces) {
        log_warning("jobs share the host's /tmp and /dev/shm: %s", why.message);
    }
}

static void warn_of_idle_knob(const struct site *site, const char *knob, bool asks_for_something)
{
    const char *source = config_source(site->config, knob);

    if (asks_for_something && !found.has_namespaces && !text_equal(source, "<Default>")) {
        log_warning("%s: %s does nothing here: it needs a system pool that may make namespaces",
                    source, knob);
    }
}

static void survey_grafts(const struct site *site)
{
    const bool is_wanted = config_boolean(site->config, "ENABLE_STANDARD_UNIVERSE");
    struct error why;

    if (!is_wanted || !found.can_graft) {
        found.can_graft = is_wanted && graft_probe(&site->account, &why) == 0;
    }
    if (is_wanted && !found.can_graft) {
        log_info("jobs of the standard universe cannot run here: %s", why.message);
    }
}

unsigned containment_survey(const struct site *site)
{
    struct config *config = site->config;
    const char *policy = config_text(config, "CGROUP_MEMORY_LIMIT_POLICY");

    warn_of_idle_knob(site, "USE_PID_NAMESPACES", config_boolean(config, "USE_PID_NAMESPACES"));
    warn_of_idle_knob(site, "MOUNT_PRIVATE_DEV_SHM",
                      config_boolean(config, "MOUNT_PRIVATE_DEV_SHM"));
    warn_of_idle_knob(site, "MOUNT_UNDER_SCRATCH", config_text(config, "MOUNT_UNDER_SCRATCH"));
    survey_grafts(site);

    const bool limits =
        found.cgroups && found.cgroups->has_memory && policy && !text_equal_nocase(policy, "none");

    return (found.cgroups ? ABLE_TO_USE_CGROUPS : 0) | (limits ? ABLE_TO_LIMIT_MEMORY : 0) |
           (found.can_graft ? ABLE_TO_SERVE_REMOTE_FILES : 0);
}

bool containment_wants_own_pids(const struct site *site)
{
    return found.has_namespaces && config_boolean(site->config, "USE_PID_NAMESPACES");
}

void containment_finish(void)
{
    if (found.cgroups != NULL) {
        cgroup_remove_all(found.cgroups);
        cgroup_bases_close(TAKE(found.cgroups));
    }
}
