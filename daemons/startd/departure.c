#include "daemons/startd/departure.h"

#include <sys/param.h>

#include "daemons/startd/startd.h"
#include "lib/base/clock.h"
#include "lib/daemon/inheritance.h"
#include "lib/daemon/log.h"

enum {
    /* The deadline is by the wall clock, which may step while a timer waits. */
    LONGEST_WAIT_MS = 10000
};

static const char out_of_time[] = "the machine's allocation is ending";

static _Noreturn void leave(const struct startd *startd, const char *reason)
{
    log_info("leaving the pool: %s", reason);
    spawner_stop(startd->spawner);
    exit(EXIT_LEAVING);
}

static void watch_deadline(struct startd *startd)
{
    struct departure *departure = &startd->departure;
    const int64_t deadline_s = config_integer(startd->daemon.config, "STARTD_DEADLINE");
    const int64_t notice_s = config_integer(startd->daemon.config, "STARTD_DEADLINE_NOTICE");
    const int64_t left_ms = 1000 * deadline_s - clock_wall_ms();

    if (deadline_s == 0) {
        return;
    }
    if (left_ms > 1000 * notice_s) {
        timer_within(departure->timer, MIN(left_ms - 1000 * notice_s, LONGEST_WAIT_MS));
        return;
    }
    if (!departure->has_given_notice) {
        departure->has_given_notice = true;
        slots_withdraw(startd->slots);
    }
    MAP_FOREACH(entry, &startd->slots->by_name) {
        warden_evict(startd, map_value(entry), left_ms > 0 ? HASTE_QUICK : HASTE_FAST, out_of_time);
    }
    if (left_ms > 0) {
        timer_within(departure->timer, MIN(left_ms, LONGEST_WAIT_MS));
    }
}

static void watch_idleness(const struct startd *startd)
{
    const struct departure *departure = &startd->departure;
    const int64_t patience_s = config_integer(startd->daemon.config, "STARTD_NOCLAIM_SHUTDOWN");
    const int64_t left_ms = departure->idle_since_ms + 1000 * patience_s - clock_steady_ms();

    if (departure->has_given_notice) {
        leave(startd, out_of_time);
    } else if (patience_s > 0 && left_ms <= 0) {
        leave(startd, "it has had no claim for STARTD_NOCLAIM_SHUTDOWN seconds");
    } else if (patience_s > 0) {
        timer_within(departure->timer, left_ms);
    }
}

static void review(void *context)
{
    struct startd *startd = context;

    watch_deadline(startd);
    if (startd->claim_count == 0) {
        watch_idleness(startd);
    }
}

void departure_configure(struct startd *startd)
{
    struct departure *departure = &startd->departure;
    const int64_t deadline_s = config_integer(startd->daemon.config, "STARTD_DEADLINE");
    const int64_t notice_s = config_integer(startd->daemon.config, "STARTD_DEADLINE_NOTICE");
    AUTO(classad) *attributes = classad_new();

    if (departure->timer == NULL) {
        departure->timer = timer_new(review, startd);
        departure->idle_since_ms = clock_steady_ms();
    }
    classad_set_integer(attributes, "LeavingTime", deadline_s - notice_s);
    slots_overlay(startd->slots, "departure", 0, deadline_s != 0 ? attributes : NULL);
    timer_after(departure->timer, 0);
}

void departure_note_claim_ended(struct startd *startd)
{
    if (startd->claim_count == 0) {
        startd->departure.idle_since_ms = clock_steady_ms();
        timer_after(startd->departure.timer, 0);
    }
}
