#include "daemons/master/upgrades.h"

#include <sys/stat.h>

#include "lib/base/clock.h"
#include "lib/base/file.h"
#include "lib/base/map.h"
#include "lib/base/text.h"
#include "lib/daemon/log.h"

struct upgrades {
    struct household *household;
    upgrade_fn *restart;
    void *context;
    struct timer *check;
    uint64_t master_stamp; /* the router's ward forgets it when the router alone restarts */
    uint64_t seen[SERVICE_COUNT];
    int64_t changed_ms; /* when any of those last changed */
};

static const char *const programs[SERVICE_COUNT][3] = {
    [SERVICE_MASTER] = { "condor_master", "condor_router" },
    [SERVICE_COLLECTOR] = { "condor_collector" },
    [SERVICE_NEGOTIATOR] = { "condor_negotiator" },
    [SERVICE_SCHEDD] = { "condor_schedd", "condor_shadow" },
    [SERVICE_STARTD] = { "condor_startd", "condor_starter" },
};

uint64_t upgrades_stamp(enum service service)
{
    AUTO_BUFFER facts = { 0 };

    for (const char *const *name = programs[service]; *name != NULL; name++) {
        AUTO_FREE char *path = path_beside_program(*name);
        struct stat file;

        if (stat(path, &file) < 0) {
            return 0;
        }
        buffer_add(&facts, &file.st_mtim, sizeof(file.st_mtim));
        buffer_add(&facts, &file.st_size, sizeof(file.st_size));
        buffer_add(&facts, &file.st_ino, sizeof(file.st_ino));
    }
    return hash_bytes(facts.data, facts.length) | 1;
}

static bool is_any_off(struct household *household)
{
    bool is_off = false;

    WARD_FOREACH(ward, household) {
        is_off |= ward->is_off;
    }
    return is_off;
}

/* A new master would start what an administrator has turned off, so it waits for condor_on. */
static bool is_outdated(const struct upgrades *upgrades, const struct ward *ward)
{
    const bool is_master = ward->service == SERVICE_MASTER;

    return ward_state(ward) == DAEMON_RUNNING &&
           upgrades->seen[ward->service] != (is_master ? upgrades->master_stamp : ward->stamp) &&
           !(is_master && is_any_off(upgrades->household));
}

/* The master's ward is the first, and its restart leaves no other running. */
static void restart_outdated(struct upgrades *upgrades, enum manner manner)
{
    struct error error;

    WARD_FOREACH(ward, upgrades->household) {
        const char *name = service_names[ward->service].name;

        if (!is_outdated(upgrades, ward)) {
            continue;
        }
        log_info("the %s's programs are new, so it is restarted (MASTER_NEW_BINARY_RESTART is %s)",
                 name, manner_names[manner]);
        if (upgrades->restart(ward->service, manner, upgrades->context, &error) < 0) {
            log_warning("%s", error.message);
            return;
        }
    }
}

/* False while an installation is visibly half done. */
static bool look(struct upgrades *upgrades)
{
    bool is_whole = true;

    WARD_FOREACH(ward, upgrades->household) {
        const uint64_t stamp = upgrades_stamp(ward->service);

        if (stamp != upgrades->seen[ward->service]) {
            upgrades->seen[ward->service] = stamp;
            upgrades->changed_ms = clock_steady_ms();
        }
        is_whole &= stamp != 0 || ward->program == NULL;
    }
    return is_whole;
}

static void check(void *context)
{
    struct upgrades *upgrades = context;
    struct config *config = upgrades->household->site->config;
    const char *choice = config_text(config, "MASTER_NEW_BINARY_RESTART");
    const bool is_whole = look(upgrades);
    const int64_t wait_ms = upgrades->changed_ms - clock_steady_ms() +
                            1000 * config_integer(config, "MASTER_NEW_BINARY_DELAY");

    timer_after(upgrades->check, 1000 * config_integer(config, "MASTER_CHECK_NEW_EXEC_INTERVAL"));
    if (wait_ms > 0) {
        timer_within(upgrades->check, wait_ms);
    } else if (is_whole && choice != NULL && !text_equal_nocase(choice, "NEVER")) {
        restart_outdated(upgrades, text_equal_nocase(choice, "FAST")       ? MANNER_FAST
                                   : text_equal_nocase(choice, "PEACEFUL") ? MANNER_PEACEFUL
                                                                           : MANNER_GRACEFUL);
    }
}

void upgrades_watch(struct household *household, upgrade_fn *restart, void *context)
{
    struct upgrades *upgrades = NEW(struct upgrades);

    *upgrades = (struct upgrades){
        .household = household,
        .restart = restart,
        .context = context,
        .check = timer_new(check, upgrades),
        .master_stamp = upgrades_stamp(SERVICE_MASTER),
    };
    timer_soon(upgrades->check);
}
