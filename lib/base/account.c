#include "lib/base/account.h"

#include <pwd.h>
#include <stdio.h>
#include <string.h>

enum {
    ENTRY_BYTES = 16 * 1024
};

static struct account from_entry(const struct passwd *entry, struct account otherwise)
{
    if (entry == NULL || strlen(entry->pw_name) >= ACCOUNT_NAME_SIZE) {
        return otherwise;
    }

    struct account account = { .uid = entry->pw_uid, .gid = entry->pw_gid, .exists = true };

    snprintf(account.name, sizeof(account.name), "%s", entry->pw_name);
    return account;
}

struct account account_named(const char *name)
{
    char storage[ENTRY_BYTES];
    struct passwd entry;
    struct passwd *found = NULL;
    struct account unknown = { .uid = (uid_t)-1, .gid = (gid_t)-1 };

    snprintf(unknown.name, sizeof(unknown.name), "%s", name);
    (void)getpwnam_r(name, &entry, storage, sizeof(storage), &found);
    return from_entry(found, unknown);
}

struct account account_of_uid(uid_t uid)
{
    char storage[ENTRY_BYTES];
    struct passwd entry;
    struct passwd *found = NULL;
    struct account unknown = { .uid = uid, .gid = (gid_t)-1 };

    snprintf(unknown.name, sizeof(unknown.name), "uid%u", uid);
    (void)getpwuid_r(uid, &entry, storage, sizeof(storage), &found);
    return from_entry(found, unknown);
}
