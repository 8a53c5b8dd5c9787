#include "daemons/starter/enclosure.h"

#include <sys/stat.h>

#include "daemons/starter/container.h"
#include "daemons/starter/containment.h"
#include "daemons/starter/sandbox.h"
#include "lib/base/text.h"
#include "lib/classad/evaluate.h"

static int choose_memory_limit(const struct site *site, const struct classad *job,
                               const struct classad *slot, int64_t *limit_mib, struct error *error)
{
    const char *policy = config_text(site->config, "CGROUP_MEMORY_LIMIT_POLICY");

    if (policy == NULL || text_equal_nocase(policy, "none")) {
        return 0;
    }
    if (!text_equal_nocase(policy, "custom")) {
        *limit_mib = classad_integer(slot, "Memory", 0);
        return 0;
    }

    AUTO(expr) *formula = site_formula(site, "CGROUP_HARD_MEMORY_LIMIT_EXPR");

    if (formula == NULL || !value_to_integer(expr_evaluate(formula, slot, job), limit_mib)) {
        return error_set(error, "CGROUP_MEMORY_LIMIT_POLICY is custom, but "
                                "CGROUP_HARD_MEMORY_LIMIT_EXPR gives no number of MB for this job");
    }
    return 0;
}

static int list_denied_devices(const struct classad *slot, struct cgroup_limits *limits,
                               struct error *error)
{
    AUTO_STRINGS paths = { 0 };
    struct stat about;

    text_split(classad_string(slot, "DeniedDevices", ""), LIST_SEPARATORS, &paths);
    if (paths.count > DENIED_DEVICE_LIMIT) {
        return error_set(error, "a job can be denied at most %d devices", DENIED_DEVICE_LIMIT);
    }
    ARRAY_FOREACH(path, &paths) {
        if (stat(*path, &about) == 0 && S_ISCHR(about.st_mode)) {
            limits->denied[limits->denied_count++] = about.st_rdev;
        }
    }
    return 0;
}

int enclosure_plan(const struct site *site, const struct classad *job, const struct classad *slot,
                   struct enclosure_order *order, struct error *error)
{
    const struct containment *means = containment();

    /* A runtime makes a container's mounts, and may need the host's /tmp to find the image. */
    if (means->has_namespaces && !container_is_wanted(slot) &&
        mounts_choose(site, job, slot, &order->mounts, error) < 0) {
        return -1;
    }
    if (means->cgroups == NULL) {
        return 0;
    }
    order->limits.cpus = classad_integer(slot, "Cpus", 1);
    order->limits.may_swap = !config_boolean(site->config, "DISABLE_SWAP_FOR_JOB");
    if (means->cgroups->has_memory &&
        choose_memory_limit(site, job, slot, &order->limits.memory_mib, error) < 0) {
        return -1;
    }
    return list_denied_devices(slot, &order->limits, error);
}

static bool is_same_file(const char *path, const struct stat *before)
{
    struct stat now;

    return stat(path, &now) == 0 && now.st_dev == before->st_dev && now.st_ino == before->st_ino;
}

/* A job must not bring its own in the place of a program that its site makes it run under. */
static int graft(struct enclosure *enclosure, const struct site *site, const struct account *user,
                 const char *scratch, const struct graft_order *order, struct error *error)
{
    static const char *const knobs[] = { "USER_JOB_WRAPPER", "SINGULARITY", "BUBBLEWRAP" };
    const char *paths[COUNT_OF(knobs)] = { 0 };
    struct stat before[COUNT_OF(knobs)];

    if (!containment()->can_graft) {
        return error_set(error, "this machine runs no jobs of the standard universe");
    }
    for (size_t i = 0; i < COUNT_OF(knobs) && !site->is_personal; i++) {
        const char *path = config_text(site->config, knobs[i]);

        paths[i] = path != NULL && *path == '/' && stat(path, &before[i]) == 0 ? path : NULL;
    }
    if (graft_make(order, user, scratch, &enclosure->grafts, error) < 0) {
        return -1;
    }
    for (size_t i = 0; i < COUNT_OF(knobs); i++) {
        if (paths[i] != NULL && !is_same_file(paths[i], &before[i])) {
            return error_set(error, "a path of the job's would hide this machine's %s", knobs[i]);
        }
    }
    return 0;
}

int enclosure_build(struct enclosure *enclosure, const struct site *site,
                    const struct account *user, pid_t starter, const struct enclosure_order *order,
                    struct error *error)
{
    const struct containment *means = containment();
    AUTO_FREE char *scratch = sandbox_path_of(site, starter);

    if (means->has_namespaces && mounts_make(site, scratch, &order->mounts, error) < 0) {
        return -1;
    }
    if (means->cgroups != NULL) {
        enclosure->memory_limit_mib = order->limits.memory_mib;
        enclosure->cgroup = cgroup_make(means->cgroups, starter, &order->limits, error);
        if (enclosure->cgroup == NULL) {
            return -1;
        }
    }
    /* From here on no path can be trusted. */
    if (order->grafts.count > 0 &&
        graft(enclosure, site, user, scratch, &order->grafts, error) < 0) {
        return -1;
    }
    if (enclosure->cgroup == NULL || site->is_personal) {
        return 0;
    }

    const int outcome = stand_in_start(&enclosure->stand_in, enclosure->cgroup, user, error);

    cgroup_seal(enclosure->cgroup);
    return outcome;
}

void enclosure_release(struct enclosure *enclosure)
{
    stand_in_dismiss(&enclosure->stand_in);
    cgroup_free(enclosure->cgroup);
    *enclosure = (struct enclosure){ 0 };
}
