#include "daemons/starter/container_view.h"

#include <fcntl.h>
#include <glob.h>
#include <grp.h>
#include <pwd.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "daemons/starter/container.h"
#include "daemons/starter/mounts.h"
#include "lib/base/file.h"
#include "lib/base/text.h"
#include "lib/classad/evaluate.h"
#include "lib/daemon/log.h"
#include "lib/job/remote_paths.h"

enum {
    ACCOUNTS_LIMIT_BYTES = 4 * 1024 * 1024
};

/* SOURCE[:TARGET[:ro|rw]]. As in HTCondor, one whose source this host lacks is passed over. */
static int add_listed(struct container_plan *plan, const char *text, const char *knob,
                      struct error *error)
{
    AUTO_FREE char *copy = xstrdup(text);
    char *mode = copy;
    const char *source = strsep(&mode, ":");
    const char *target = strsep(&mode, ":") ?: source;

    if (*source != '/' || *target != '/' ||
        (mode != NULL && !text_equal(mode, "ro") && !text_equal(mode, "rw"))) {
        return error_set(error,
                         "%s has \"%s\"; write /FOLDER, /FOLDER:/INSIDE or /FOLDER:/INSIDE:ro",
                         knob, text);
    }
    if (access(source, F_OK) == 0) {
        container_plan_bind(plan, source, target, mode != NULL && text_equal(mode, "ro"));
    } else {
        log_info("%s names %s, which a job cannot find, and so does not get", knob, source);
    }
    return 0;
}

static int add_site_binds(struct container_plan *plan, const struct site *site,
                          const struct classad *job, const struct classad *slot,
                          struct error *error)
{
    const bool is_set = config_text(site->config, "SINGULARITY_BIND_EXPR") != NULL;
    AUTO_FREE char *list = is_set ? container_knob(site, "SINGULARITY_BIND_EXPR", job, slot)
                                  : xstrdup(classad_string(job, "SingularityBind", ""));
    AUTO_STRINGS binds = { 0 };

    text_split(list ? list : "", LIST_SEPARATORS, &binds);
    ARRAY_FOREACH(bind, &binds) {
        if (add_listed(plan, *bind, is_set ? "SINGULARITY_BIND_EXPR" : "SingularityBind", error) <
            0) {
            return -1;
        }
    }
    return 0;
}

static int add_volumes(struct container_plan *plan, const struct site *site,
                       const struct classad *job, const struct classad *slot, struct error *error)
{
    AUTO_STRINGS volumes = { 0 };
    AUTO_STRINGS always = { 0 };

    config_list(site->config, "DOCKER_VOLUMES", &volumes);
    config_list(site->config, "DOCKER_MOUNT_VOLUMES", &always);
    ARRAY_FOREACH(volume, &volumes) {
        AUTO_FREE char *knob = xasprintf("DOCKER_VOLUME_DIR_%s", *volume);
        AUTO_FREE char *condition_knob = xasprintf("%s_MOUNT_IF", knob);
        AUTO(expr) *condition = site_formula(site, condition_knob);
        bool is_wanted = condition != NULL && expr_holds(condition, job, slot);

        ARRAY_FOREACH(name, &always) {
            is_wanted |= condition == NULL && text_equal_nocase(*name, *volume);
        }
        if (is_wanted && add_listed(plan, config_text(site->config, knob) ?: "", knob, error) < 0) {
            return -1;
        }
    }
    return 0;
}

static int add_private_folders(struct container_plan *plan, const struct site *site,
                               const struct classad *job, const struct classad *slot,
                               struct error *error)
{
    AUTO_FREE char *own = container_folder(slot);
    AUTO_STRINGS folders = { 0 };

    text_split("/tmp /var/tmp", " ", &folders);
    text_split(classad_string(job, "MountUnderScratch", ""), LIST_SEPARATORS, &folders);
    mounts_list_wanted(site, job, slot, &folders);
    ARRAY_FOREACH(folder, &folders) {
        AUTO_FREE char *namesake = xasprintf("%s/mounts%s", own, *folder);

        if (**folder != '/' || (*folder)[1] == '\0' || strstr(*folder, "/..") != NULL) {
            return error_set(error, "%s cannot be mounted under scratch; give a folder's full path",
                             *folder);
        }
        if (file_make_folders(namesake, S_IRWXU, error) < 0) {
            return -1;
        }
        container_plan_bind(plan, namesake, *folder, false);
    }
    return 0;
}

/* The shadow sees to it that some can only be read. */
static int add_remote_paths(struct container_plan *plan, const struct classad *job,
                            struct error *error)
{
    AUTO_REMOTE_PATHS paths = { 0 };

    if (job_is_standard(job) && remote_paths_of(job, &paths, error) < 0) {
        return -1;
    }
    ARRAY_FOREACH(each, &paths) {
        if (remote_paths_find(&paths, each->path, false) == each) {
            container_plan_bind(plan, each->path, each->path, false);
        }
    }
    return 0;
}

/* Apptainer makes no place for a mount inside another. */
static int make_places(const struct container_plan *plan, const char *own, struct error *error)
{
    ARRAY_FOREACH(outer, &plan->binds) {
        ARRAY_FOREACH(inner, &plan->binds) {
            const char *rest = inner != outer && path_within(outer->source, own) != NULL
                                   ? path_within(inner->target, outer->target)
                                   : NULL;
            struct stat status;

            if (rest == NULL || stat(inner->source, &status) < 0) {
                continue;
            }

            AUTO_FREE char *place = xasprintf("%s%s", outer->source, rest);
            AUTO_FREE char *folder = xstrdup(place);

            if (!S_ISDIR(status.st_mode)) {
                *strrchr(folder, '/') = '\0';
            }
            if (file_make_folders(folder, S_IRWXU, error) < 0) {
                return -1;
            }
            (void)mknod(place, S_IFREG | S_IRUSR, 0);
        }
    }
    return 0;
}

/* Each goes into `folder`, or with NULL keeps its path. */
static void add_matches(struct container_plan *plan, const char *pattern, const char *folder)
{
    glob_t found = { 0 };

    (void)glob(pattern, GLOB_BRACE, NULL, &found);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        const char *path = found.gl_pathv[i];
        AUTO_FREE char *target = folder ? path_join(folder, basename(path)) : xstrdup(path);

        if (access(path, F_OK) == 0) {
            container_plan_bind(plan, path, target, path_within(path, "/dev") == NULL);
        }
    }
    globfree(&found);
}

/* Apptainer does this by itself. The cgroup keeps the job from other slots' devices. */
static void add_gpus(struct container_plan *plan)
{
    AUTO_STRINGS folders = { 0 };

    text_split(getenv("LD_LIBRARY_PATH") ?: "", ":", &folders);
    text_split("/usr/lib64 /usr/lib/*-linux-gnu /usr/lib", " ", &folders);
    ARRAY_FOREACH(folder, &folders) {
        AUTO_FREE char *pattern = xasprintf("%s/lib{cuda,nvidia-*,nvcuvid,nvoptix}.so*", *folder);

        add_matches(plan, pattern, DRIVER_FOLDER);
    }
    add_matches(plan, "/dev/{nvidia*,kfd,dri}", NULL);
    add_matches(plan, "/usr/bin/nvidia-smi", "/usr/local/bin");
}

static int add_account_file(struct container_plan *plan, const char *own, const char *target,
                            const char *line, struct error *error)
{
    AUTO_FREE char *original = xasprintf("%s%s", plan->image, target);
    AUTO_FREE char *path = path_join(own, basename(target));
    AUTO_CLOSE int original_fd = open(original, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    AUTO_CLOSE int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0644);
    AUTO_BUFFER text = { 0 };

    buffer_add_text(&text, line);
    (void)file_read_fd(original_fd, original, ACCOUNTS_LIMIT_BYTES, &text, error);
    if (fd < 0 || file_write_all(fd, text.data, text.length) < 0) {
        return error_set_errno(error, "cannot write %s", path);
    }
    container_plan_bind(plan, path, target, true);
    return 0;
}

/* And this. */
static int add_names(struct container_plan *plan, const char *own, struct error *error)
{
    const struct account user = account_of_uid(getuid());
    const struct group *group = getgrgid(getgid());
    AUTO_FREE char *group_line = xasprintf("%s:x:%u:\n", group ? group->gr_name : "job", getgid());
    AUTO_FREE char *user_line =
        xasprintf("%s:x:%u:%u::%s:/bin/sh\n", user.name, getuid(), getgid(), plan->home);

    add_matches(plan, "/etc/{hosts,resolv.conf,localtime}", NULL);
    return add_account_file(plan, own, "/etc/passwd", user_line, error) < 0
               ? -1
               : add_account_file(plan, own, "/etc/group", group_line, error);
}

int container_view_add(struct container_plan *plan, const struct site *site,
                       const struct classad *job, const struct classad *slot, struct error *error)
{
    const bool is_docker = classad_lookup(job, "DockerImage") != NULL;
    AUTO_FREE char *own = container_folder(slot);

    if (add_remote_paths(plan, job, error) < 0 ||
        (is_docker ? add_volumes : add_site_binds)(plan, site, job, slot, error) < 0 ||
        add_private_folders(plan, site, job, slot, error) < 0 ||
        (plan->is_bubblewrap && add_names(plan, own, error) < 0)) {
        return -1;
    }
    if (plan->has_gpus) {
        add_matches(plan, "/etc/OpenCL/vendors", NULL);
    }
    if (plan->has_gpus && plan->is_bubblewrap) {
        add_gpus(plan);
    }
    return make_places(plan, own, error);
}
