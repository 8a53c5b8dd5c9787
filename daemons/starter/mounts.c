#include "daemons/starter/mounts.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/openat2.h>
#include <sched.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "lib/base/file.h"
#include "lib/base/text.h"
#include "lib/classad/evaluate.h"
#include "lib/daemon/usher_protocol.h"

#define SHARED_MEMORY "/dev/shm"

/* The knob is an expression, or a bare list. */
void mounts_list_wanted(const struct site *site, const struct classad *job,
                        const struct classad *slot, struct strings *folders)
{
    const char *text = config_text(site->config, "MOUNT_UNDER_SCRATCH");
    struct error ignored;
    AUTO(expr) *formula = text && *text != '/' ? expr_parse(text, SYNTAX_OLD, &ignored) : NULL;

    if (formula != NULL) {
        const struct value value = expr_evaluate(formula, job, slot);

        text = value.type == VALUE_STRING ? value.string : NULL;
    }
    text_split(text ? text : "", LIST_SEPARATORS, folders);
}

static bool is_within(const char *path, const char *folder)
{
    const char *rest = text_after(path, folder);

    return rest != NULL && (*rest == '\0' || *rest == '/' || rest[-1] == '/');
}

static bool can_be_covered(const char *folder, const struct classad *job, const char *scratch)
{
    static const char *const paths[] = { "Cmd", "In", "Out", "Err" };
    const char *initial = classad_string(job, "RemoteIwd", classad_string(job, "Iwd", ""));
    bool is_needed = is_within(scratch, folder) || is_within(initial, folder);

    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        is_needed |= is_within(classad_string(job, paths[i], ""), folder);
    }
    if (classad_boolean(job, "AwaitsVisitor", false)) {
        AUTO_FREE char *usher = path_beside_program(USHER_PROGRAM);

        is_needed |= is_within(usher, folder);
    }
    return !is_needed && access(folder, F_OK) == 0;
}

int mounts_choose(const struct site *site, const struct classad *job, const struct classad *slot,
                  struct mount_list *list, struct error *error)
{
    const char *scratch = classad_string(slot, "CondorScratchDir", "");
    AUTO_STRINGS wanted = { 0 };
    AUTO_BUFFER chosen = { 0 };

    mounts_list_wanted(site, job, slot, &wanted);
    ARRAY_FOREACH(folder, &wanted) {
        AUTO_FREE char *namesake = xasprintf("%s/%s", scratch, *folder);

        if (can_be_covered(*folder, job, scratch)) {
            if (file_make_folders(namesake, S_IRWXU, error) < 0) {
                return -1;
            }
            buffer_printf(&chosen, "%s,", *folder);
        }
    }
    if (chosen.length >= sizeof(list->folders)) {
        return error_set(error, "the folders of MOUNT_UNDER_SCRATCH can have at most %d bytes",
                         MOUNT_LIST_SIZE - 1);
    }
    memcpy(list->folders, buffer_text(&chosen), chosen.length);
    list->has_private_shm = config_boolean(site->config, "MOUNT_PRIVATE_DEV_SHM") &&
                            can_be_covered(SHARED_MEMORY, job, scratch);
    return 0;
}

/* Root evaluates nothing of a job's, so it covers only what the knob spells out. */
static bool is_configured(const struct site *site, const char *folder)
{
    const char *text = config_text(site->config, "MOUNT_UNDER_SCRATCH");
    AUTO_STRINGS words = { 0 };
    bool is_named = false;

    text_split(text ? text : "", LIST_SEPARATORS "\"", &words);
    ARRAY_FOREACH(word, &words) {
        is_named |= text_equal(*word, folder);
    }
    return is_named && folder[0] == '/' && folder[strspn(folder, "/")] != '\0';
}

struct binding {
    int source_fd;
    int target_fd;
};

static struct binding open_binding(int scratch_fd, const char *folder)
{
    const struct open_how how = {
        .flags = O_PATH | O_DIRECTORY | O_CLOEXEC,
        .resolve = RESOLVE_BENEATH | RESOLVE_NO_SYMLINKS | RESOLVE_NO_XDEV,
    };
    const char *namesake = folder + strspn(folder, "/");

    return (struct binding){ (int)syscall(SYS_openat2, scratch_fd, namesake, &how, sizeof(how)),
                             open(folder, (int)how.flags) };
}

static int bind_folder(struct binding binding)
{
    AUTO_CLOSE int source_fd = binding.source_fd;
    AUTO_CLOSE int target_fd = binding.target_fd;
    AUTO_FREE char *source = xasprintf("/proc/self/fd/%d", source_fd);
    AUTO_FREE char *target = xasprintf("/proc/self/fd/%d", target_fd);

    return mount(source, target, NULL, MS_BIND, NULL);
}

/* Every path is resolved before the first mount, after which it could lead through the user's. */
static int bind_folders(const struct site *site, const char *scratch, const struct strings *folders,
                        struct error *error)
{
    AUTO_CLOSE int scratch_fd = open(scratch, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    AUTO_FREE struct binding *bindings = xcalloc(folders->count + 1, sizeof(*bindings));
    int outcome = 0;

    ARRAY_FOREACH(folder, folders) {
        if (!is_configured(site, *folder)) {
            return error_set(error, "MOUNT_UNDER_SCRATCH has to spell out %s, as a whole path",
                             *folder);
        }
    }
    for (size_t i = 0; i < folders->count; i++) {
        bindings[i] = open_binding(scratch_fd, folders->items[i]);
    }
    for (size_t i = 0; i < folders->count; i++) {
        if (bind_folder(bindings[i]) < 0) {
            outcome = error_set_errno(error, "cannot mount %s under scratch", folders->items[i]);
        }
    }
    return outcome;
}

/* The host's later mounts, such as an automounter's, still show. */
static int leave_the_hosts_view(void)
{
    return unshare(CLONE_NEWNS) < 0 ? -1 : mount(NULL, "/", NULL, MS_REC | MS_SLAVE, NULL);
}

int mounts_make(const struct site *site, const char *scratch, const struct mount_list *list,
                struct error *error)
{
    const bool has_own_pids = getpid() == 1;
    AUTO_FREE char *text = xstrndup(list->folders, sizeof(list->folders));
    AUTO_STRINGS folders = { 0 };

    text_split(text, ",", &folders);
    if (folders.count == 0 && !list->has_private_shm && !has_own_pids) {
        return 0;
    }
    if (leave_the_hosts_view() < 0 ||
        (has_own_pids &&
         mount("proc", "/proc", "proc", MS_NOSUID | MS_NODEV | MS_NOEXEC, "") < 0) ||
        (list->has_private_shm &&
         mount("tmpfs", SHARED_MEMORY, "tmpfs", MS_NOSUID | MS_NODEV, "mode=1777") < 0)) {
        return error_set_errno(error, "cannot give the job mounts of its own");
    }
    return bind_folders(site, scratch, &folders, error);
}

int mounts_probe(struct error *error)
{
    const pid_t pid = fork();
    int wait_status = 0;

    if (pid == 0) {
        _exit(leave_the_hosts_view() < 0 ? errno : 0);
    }
    if (pid > 0 && waitpid(pid, &wait_status, 0) == pid) {
        errno = WEXITSTATUS(wait_status);
    }
    return pid > 0 && wait_status == 0 ? 0 : error_set_errno(error, "cannot make a namespace");
}
