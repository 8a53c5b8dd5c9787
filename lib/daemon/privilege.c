#include "lib/daemon/privilege.h"

#include <grp.h>
#include <sys/prctl.h>
#include <unistd.h>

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
