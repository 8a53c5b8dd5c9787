/* trust.c - root in a system pool reads only what root alone could have written.
 *
 * Whether the pool is a system pool is itself a setting. So each file is judged by the settings
 * read before it, and a doubtful file cannot excuse itself. */
#include <sys/stat.h>

#include "lib/config/internal.h"

static bool is_system_pool(struct config *config)
{
    const char *asked = getenv("_CONDOR_PERSONAL_POOL");
    bool is_personal = false;

    if (config->is_loaded || asked == NULL || !macro_to_boolean(asked, &is_personal)) {
        is_personal = config_boolean(config, "PERSONAL_POOL");
    }
    return !is_personal;
}

int trust_conclude(struct config *config, struct error *error)
{
    if (config->untrusted != NULL && is_system_pool(config)) {
        return error_set(error, "%s", config->untrusted);
    }
    return 0;
}

int trust_admit(struct config *config, const char *path, int fd, struct error *error)
{
    struct stat status;

    if (!config->is_privileged || !config->is_root) {
        return 0;
    }
    if (fstat(fd, &status) < 0) {
        return error_set_errno(error, "cannot examine %s", path);
    }

    /* Anyone may write to /dev/null, but nobody can put anything there. */
    const bool is_open = !S_ISCHR(status.st_mode) && (status.st_mode & (S_IWGRP | S_IWOTH)) != 0;

    if (config->untrusted == NULL && (status.st_uid != 0 || is_open)) {
        AUTO_FREE char *reason = xasprintf(
            "%s %s, and a system pool reads only configuration that root alone can change; "
            "mend that with `%s`, or set _CONDOR_PERSONAL_POOL=true for a personal pool",
            path, is_open ? "is writable by its group or by others" : "does not belong to root",
            is_open ? "chmod go-w" : "chown root");

        config->untrusted = config_keep(config, reason);
    }
    return trust_conclude(config, error);
}
