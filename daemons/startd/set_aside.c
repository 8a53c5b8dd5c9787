#include "daemons/startd/set_aside.h"

#include <sys/param.h>

#include "daemons/startd/startd.h"
#include "lib/base/clock.h"
#include "lib/classad/evaluate.h"
#include "lib/daemon/log.h"

enum {
    MOST_DOUBLINGS = 20
};

/* The slots have whatever the daemon's ad has. */
static void show(struct startd *startd)
{
    slots_configure(startd->slots);
    advertiser_update(startd->daemon.advertiser, startd->daemon.ad, ADVERTISE_NOW);
}

void set_aside_end(void *context)
{
    struct startd *startd = context;

    if (startd->set_aside.end == NULL) {
        return;
    }
    log_info("the machine is no longer set aside");
    timer_free(TAKE(startd->set_aside.end));
    startd->set_aside.ended_ms = clock_steady_ms();
    classad_set_boolean(startd->daemon.ad, "SetAside", false);
    classad_remove(startd->daemon.ad, "SetAsideUntil");
    show(startd);
}

int handle_set_aside(struct request *request, struct error *error)
{
    struct startd *startd = request->context;
    struct set_aside *aside = &startd->set_aside;
    struct config *config = startd->daemon.config;
    const char *reason = classad_string(request->header, "Reason", "");
    const int64_t longest_s = config_integer(config, "SET_ASIDE_MAX_TIME");

    (void)error;
    if (aside->end != NULL || !config_boolean(config, "SET_ASIDE_BROKEN_MACHINES")) {
        return 0;
    }
    if (clock_steady_ms() - aside->ended_ms > 1000 * longest_s) {
        aside->count = 0;
    }

    const int64_t doubled_s = config_integer(config, "SET_ASIDE_TIME")
                              << MIN(aside->count, MOST_DOUBLINGS);
    const int64_t time_s = MIN(doubled_s, longest_s);

    log_warning("the machine is set aside for %d seconds: %s", (int)time_s, reason);
    aside->count++;
    aside->end = timer_new(set_aside_end, startd);
    timer_after(aside->end, 1000 * time_s);
    classad_set_boolean(startd->daemon.ad, "SetAside", true);
    classad_set_string(startd->daemon.ad, "SetAsideReason", reason);
    classad_set_integer(startd->daemon.ad, "SetAsideUntil", clock_wall_s() + time_s);
    classad_set_integer(startd->daemon.ad, "SetAsideCount", aside->count);
    show(startd);
    warden_close_claims(startd, "the machine is set aside as broken");
    return 0;
}
