/* spawn_protocol.h - all that a warm parent, which may be root, is ever told or tells.
 *
 * Packets are fixed structs, so that root parses nothing. Both ends are of one release. */
#pragma once

#include <stdint.h>

#include "lib/base/account.h"

enum {
    SPAWN_CONTROL_FD = 3
};

enum spawn_verb {
    SPAWN_FORK, /* comes with the child's socket */
    SPAWN_KILL,
    SPAWN_RECONFIGURE,
};

/* What a child is forked to be. */
enum spawn_role {
    ROLE_CLAIM, /* the shadow or the starter of one claim */
    ROLE_AGENT,
    ROLE_SWEEPER,
    ROLE_SPOOLER,
    ROLE_MINDER, /* of a scheduler or local job; it alone outlives the daemon and this parent */
};

struct spawn_order {
    uint64_t id;
    uint32_t verb;
    uint32_t role;
    char user[ACCOUNT_NAME_SIZE];
};

/* What a parent can do for its children's jobs, on this host and as it is configured. */
enum spawn_ability {
    ABLE_TO_USE_CGROUPS = 1,
    ABLE_TO_LIMIT_MEMORY = 2,
    ABLE_TO_SERVE_REMOTE_FILES = 4,
};

/* Says that a child has ended with all its descendants, and its wait status. With an id of 0 it
 * says that the parent has read the configuration, and its abilities; or -1 if it has kept the old.
 */
struct spawn_report {
    uint64_t id;
    int64_t status;
};
