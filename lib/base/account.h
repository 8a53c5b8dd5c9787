/* account.h - look-ups in the account database. They can block for as long as LDAP likes, so an
 * event loop leaves them to a worker. They are safe in any thread. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

enum {
    ACCOUNT_NAME_SIZE = 128
};

struct account {
    char name[ACCOUNT_NAME_SIZE];
    uid_t uid;
    gid_t gid;
    bool exists; /* if not, the name of a uid is made up, and the ids of a name are -1 */
};

struct account account_named(const char *name);
struct account account_of_uid(uid_t uid);
