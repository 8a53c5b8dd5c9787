#include "lib/client/patience.h"

#include <poll.h>
#include <sys/param.h>
#include <unistd.h>

#include "lib/base/clock.h"

enum {
    FIRST_PAUSE_MS = 10,
    LONGEST_PAUSE_MS = 1000,
};

bool patience_wait(struct patience *patience, struct config *config, struct error *error)
{
    const long long timeout_s = config_integer(config, "TOOL_TIMEOUT");

    if (patience->deadline_ms == 0) {
        patience->deadline_ms = clock_steady_ms() + 1000 * timeout_s;
    }

    const int64_t left_ms = patience->deadline_ms - clock_steady_ms();

    if (left_ms <= 0) {
        error_prefix(error, "gave up after %lld seconds (TOOL_TIMEOUT)", timeout_s);
        return false;
    }
    patience->pause_ms = MIN(MAX(2 * patience->pause_ms, FIRST_PAUSE_MS), LONGEST_PAUSE_MS);
    /* Those that were turned away together do not all come back together. */
    (void)poll(NULL, 0, (int)MIN(patience->pause_ms + getpid() % patience->pause_ms, left_ms));
    return true;
}
