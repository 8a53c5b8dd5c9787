#include "lib/daemon/privilege.h"

#include <fcntl.h>
#include <grp.h>
#include <sched.h>
#include <string.h>
#include <sys/fsuid.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "lib/base/file.h"

static int set_ids(const struct account *account, struct error *error)
{
    const uid_t uid = account->uid;
    const gid_t gid = account->gid;

    if (setresgid(gid, gid, gid) < 0 || setresuid(uid, uid, uid) < 0) {
        return error_set_errno(error, "cannot become %s", account->name);
    }
    if (getuid() != uid || geteuid() != uid || getgid() != gid || getegid() != gid ||
        setuid(0) == 0 || setgid(0) == 0) {
        return error_set(error, "cannot become %s: root's privilege remains", account->name);
    }
    return 0;
}

int privilege_become_service(const struct site *site, struct error *error)
{
    if (site->is_personal) {
        return 0;
    }
    if (setgroups(0, NULL) < 0) {
        return error_set_errno(error, "cannot drop root's groups");
    }
    if (set_ids(&site->account, error) < 0) {
        return -1;
    }
    /* It holds nothing that the account's own files do not, and a crash should leave a core. */
    (void)prctl(PR_SET_DUMPABLE, 1);
    return 0;
}

void privilege_prepare_for_many(const struct site *site)
{
    gid_t group = 0;
    int count = 1;

    if (!site->is_personal) {
        (void)getgrouplist(site->account.name, site->account.gid, &group, &count);
    }
}

int privilege_take_groups(const struct site *site, const struct account *user, struct error *error)
{
    if (site_check_job_owner(site, user, error) < 0) {
        return -1;
    }
    if (initgroups(user->name, user->gid) < 0) {
        return error_set_errno(error, "cannot take the groups of %s", user->name);
    }
    return 0;
}

int privilege_take_ids(const struct account *user, struct error *error)
{
    if (set_ids(user, error) < 0) {
        return -1;
    }
    if (prctl(PR_SET_DUMPABLE, 0) < 0) {
        return error_set_errno(error, "cannot keep %s from tracing this process", user->name);
    }
    return 0;
}

int privilege_become_user(const struct site *site, const struct account *user, struct error *error)
{
    if (site->is_personal) {
        return 0;
    }
    return privilege_take_groups(site, user, error) < 0 ? -1 : privilege_take_ids(user, error);
}

void privilege_use_files_as(const struct account *user)
{
    const uid_t uid = user ? user->uid : geteuid();

    (void)setfsgid(user ? user->gid : getegid());
    (void)setfsuid(uid);
    ASSERT((uid_t)setfsuid(uid) == uid); /* it reports nothing but the id that it had */
}

static int write_setting(const char *name, const char *text)
{
    AUTO_FREE char *path = path_join("/proc/self", name);
    AUTO_CLOSE int fd = open(path, O_WRONLY | O_CLOEXEC);

    return fd < 0 ? -1 : file_write_all(fd, text, strlen(text));
}

int privilege_enter_user_namespace(struct error *error)
{
    AUTO_FREE char *users = xasprintf("%u %u 1", geteuid(), geteuid());
    AUTO_FREE char *groups = xasprintf("%u %u 1", getegid(), getegid());

    if (unshare(CLONE_NEWUSER) < 0 || write_setting("setgroups", "deny") < 0 ||
        write_setting("uid_map", users) < 0 || write_setting("gid_map", groups) < 0) {
        return error_set_errno(error, "cannot make a user namespace");
    }
    return 0;
}
