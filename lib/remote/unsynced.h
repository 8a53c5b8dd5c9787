/* unsynced.h - what a job has changed on its submit host, and so has to be synced when it ends.
 *
 * Past a point it is cheaper to sync the file systems whole than each file and folder. */
#pragma once

#include "lib/base/map.h"
#include "lib/remote/call.h"

/* A zeroed one is ready. */
struct unsynced {
    struct map paths; /* as keys */
    bool is_everything;
};

/* For a call that has succeeded. */
void unsynced_note(struct unsynced *unsynced, const struct call *call);
bool unsynced_is_empty(const struct unsynced *unsynced);
void unsynced_clear(struct unsynced *unsynced);
