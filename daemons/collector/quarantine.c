#include "daemons/collector/quarantine.h"

#include <sys/param.h>

#include "lib/base/clock.h"
#include "lib/base/text.h"
#include "lib/classad/evaluate.h"
#include "lib/daemon/log.h"

enum {
    ANSWER_MS = 10 * 1000
};

size_t quarantine_room(size_t machine_count, double share)
{
    const size_t part = (size_t)(share * (double)machine_count + 1e-9);

    return machine_count < 2 ? 0 : MIN(MAX(part, 1), machine_count - 1);
}

static void forget_old_orders(struct quarantine *quarantine)
{
    MAP_FOREACH(entry, &quarantine->ordered) {
        if (clock_steady_ms() - *(const int64_t *)map_value(entry) > ANSWER_MS) {
            free(map_remove(&quarantine->ordered, map_key(entry)));
        }
    }
}

static bool has_room_for(const struct quarantine *quarantine, const struct registry *registry,
                         const char *name, double share)
{
    AUTO_AD_LIST startds = { 0 };
    size_t others = 0;

    registry_list(registry, "StartD", &startds);
    ARRAY_FOREACH(ad, &startds) {
        const char *other = classad_string(*ad, "Name", "");

        others += !text_equal_nocase(other, name) && (classad_boolean(*ad, "SetAside", false) ||
                                                      map_get(&quarantine->ordered, other) != NULL);
    }
    return others < quarantine_room(startds.count, share);
}

void quarantine_consider(struct quarantine *quarantine, struct registry *registry,
                         struct config *config, const struct classad *complaint)
{
    const char *name = classad_string(complaint, "Name", "");
    struct channel *startd = registry_source(registry, "StartD", name);
    AUTO(classad) *order = message_header("set-aside");

    if (startd == NULL || !config_boolean(config, "SET_ASIDE_BROKEN_MACHINES")) {
        return;
    }
    forget_old_orders(quarantine);
    if (!has_room_for(quarantine, registry, name, config_real(config, "SET_ASIDE_MAX_SHARE"))) {
        log_warning("%s seems broken, but SET_ASIDE_MAX_SHARE of the pool is set aside already",
                    name);
        return;
    }

    int64_t *now_ms = NEW(int64_t);

    *now_ms = clock_steady_ms();
    free(map_put(&quarantine->ordered, name, now_ms));
    classad_set_string(order, "Reason", classad_string(complaint, "Reason", ""));
    channel_send(startd, order, NULL);
}
