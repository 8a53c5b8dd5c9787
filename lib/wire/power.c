#include "lib/wire/power.h"

#include "lib/base/text.h"

const char *const manner_names[MANNER_KILL] = {
    [MANNER_PEACEFUL] = "peaceful",     [MANNER_DRAIN] = "drain", [MANNER_GRACEFUL] = "graceful",
    [MANNER_FORCED] = "force-graceful", [MANNER_FAST] = "fast",
};

const char *const daemon_state_names[DAEMON_STATE_COUNT] = {
    [DAEMON_UNLISTED] = "Unlisted", [DAEMON_OFF] = "Off",           [DAEMON_STARTING] = "Starting",
    [DAEMON_RUNNING] = "Running",   [DAEMON_STOPPING] = "Stopping", [DAEMON_FAILING] = "Failing",
};

enum manner manner_named(const char *name)
{
    enum manner manner = MANNER_FAST;

    while (manner > MANNER_NONE && !text_equal(name, manner_names[manner])) {
        manner--;
    }
    return manner;
}
