/* The variables that name systemd's socket stay in the environment, for the master that this one
 * executes at a restart. The units heed no other process. */
#include "daemons/master/systemd.h"

#include <inttypes.h>
#include <systemd/sd-daemon.h>
#include <time.h>

#include "lib/base/buffer.h"
#include "lib/base/version.h"
#include "lib/daemon/loop.h"
#include "lib/wire/service.h"

enum {
    FEEDS_PER_PERIOD = 4
};

struct watchdog {
    struct timer *timer;
    int64_t interval_ms;
};

void systemd_tell_ready(struct config *config)
{
    AUTO_BUFFER names = { 0 };

    for (enum service service = 0; service < SERVICE_COUNT; service++) {
        if (service != SERVICE_MASTER && service_is_listed(config, service)) {
            buffer_add_text(&names, ", ");
            buffer_add_text(&names, service_names[service].name);
        }
    }
    (void)sd_notifyf(false, "READY=1\nSTATUS=Kuntur %s: master%s", KUNTUR_VERSION,
                     buffer_text(&names));
}

void systemd_tell_ending(bool is_restart)
{
    struct timespec now = { 0 };

    if (!is_restart) {
        (void)sd_notify(false, "STOPPING=1");
        return;
    }
    (void)clock_gettime(CLOCK_MONOTONIC, &now);
    (void)sd_notifyf(false, "RELOADING=1\nMONOTONIC_USEC=%" PRId64,
                     (int64_t)now.tv_sec * 1000000 + now.tv_nsec / 1000);
}

static void feed(void *context)
{
    const struct watchdog *watchdog = context;

    (void)sd_notify(false, "WATCHDOG=1");
    timer_after(watchdog->timer, watchdog->interval_ms);
}

void systemd_feed_watchdog(void)
{
    static struct watchdog watchdog;
    uint64_t period_us = 0;

    if (sd_watchdog_enabled(false, &period_us) > 0) {
        watchdog.timer = timer_new(feed, &watchdog);
        watchdog.interval_ms = (int64_t)(period_us / 1000 / FEEDS_PER_PERIOD);
        feed(&watchdog);
    }
}
