/* condor_startd - owns this machine's resources, and offers them as slots. */
#include "daemons/startd/cron.h"
#include "daemons/startd/description.h"
#include "daemons/startd/input_cache.h"
#include "daemons/startd/startd.h"
#include "lib/daemon/plugin_call.h"

static void exit_now(void *context)
{
    const struct startd *startd = context;

    images_abandon(startd->images);
    spawner_stop(startd->spawner);
    advertiser_leave(startd->daemon.advertiser);
    daemon_exit();
}

static void stop(bool is_graceful, void *context)
{
    struct startd *startd = context;

    if (!is_graceful || startd->claim_count == 0) {
        exit_now(startd);
    }
    if (startd->exit != NULL) {
        return;
    }
    startd->exit = timer_new(exit_now, startd);
    slots_withdraw(startd->slots);
    MAP_FOREACH(entry, &startd->slots->by_name) {
        warden_evict(startd, map_value(entry), HASTE_GRACEFUL, "the execute host is shutting down");
    }
}

static int check_config(const struct site *site, void *context, struct error *error)
{
    const struct startd *startd = context;

    if (guests_check_config(site, error) < 0 ||
        slots_check_config(startd->slots, site->config, error) < 0) {
        return -1;
    }
    return cron_check_config(site->config, error);
}

static void poll_soon(void *context)
{
    timer_soon(((struct startd *)context)->poll);
}

static void on_plugins_surveyed(const struct classad *answer, void *context)
{
    struct startd *startd = context;

    startd->plugin_survey = NULL;
    slots_overlay(startd->slots, "plug-ins", 0, answer);
}

static void configure(void *context)
{
    struct startd *startd = context;
    struct config *config = startd->daemon.config;

    startd->killing_timeout_ms = 1000 * config_integer(config, "KILLING_TIMEOUT");
    startd->refresh_due_ms = 0;
    inventory_mark_offline(config, &startd->slots->inventory);
    describe_machine(startd->slots, spawner_abilities(startd->spawner));
    slots_configure(startd->slots);
    if (!config_boolean(config, "SET_ASIDE_BROKEN_MACHINES")) {
        set_aside_end(startd);
    }
    cron_configure(startd->cron);
    departure_configure(startd);
    plugin_call_cancel(startd->plugin_survey);
    startd->plugin_survey = plugin_call_survey(&startd->daemon.site, on_plugins_surveyed, startd);
    images_configure(startd->images);
    MAP_FOREACH(entry, &startd->slots->by_name) {
        struct claim *claim = ((struct slot *)map_value(entry))->tenancy.claim;

        if (claim != NULL) {
            claim_outdate(claim);
        }
    }
    warden_poll(startd);
}

static const struct command commands[] = {
    { .name = "query-slots", .access = ACCESS_READ, .handle = handle_query_slots },
    { .name = "vacate-slots", .access = ACCESS_ADMINISTRATOR, .handle = handle_vacate_slots },
    { .name = "drain", .access = ACCESS_ADMINISTRATOR, .handle = handle_drain },
    { .name = "cancel-drain", .access = ACCESS_ADMINISTRATOR, .handle = handle_cancel_drain },
    { 0 },
};

static const struct command collector_commands[] = {
    { .name = "take-matches", .access = ACCESS_PARTNER, .handle = handle_take_matches },
    { .name = "set-aside", .access = ACCESS_PARTNER, .handle = handle_set_aside },
    { .name = "preempt-claim", .access = ACCESS_PARTNER, .handle = handle_preempt_claim },
    { .name = "vacate-slots", .access = ACCESS_PARTNER, .handle = handle_vacate_slots },
    { .name = "drain", .access = ACCESS_PARTNER, .handle = handle_drain },
    { .name = "cancel-drain", .access = ACCESS_PARTNER, .handle = handle_cancel_drain },
    { 0 },
};

int main(int argc, char **argv)
{
    struct startd startd = { .start_id = unique_id_new() };
    struct error error;

    (void)argc;
    daemon_begin(&startd.daemon, SERVICE_STARTD, argv,
                 "Offers this machine's slots, and runs jobs in them.");
    startd.spawner = spawner_start("condor_starter", &error);
    if (startd.spawner == NULL) {
        daemon_give_up(&error);
    }
    daemon_settle(&startd.daemon, ACCESS_ADVERTISE_STARTD);
    startd.slots = slots_new(&startd.daemon, &error);
    if (startd.slots == NULL || check_config(&startd.daemon.site, &startd, &error) < 0) {
        daemon_give_up(&error);
    }
    startd.input_cache = input_cache_new(1024 * startd.slots->disk.input_cache_kib);
    startd.images = images_new(startd.slots);
    startd.poll = timer_new(warden_poll, &startd);
    startd.cron = cron_new(startd.slots, poll_soon, &startd);
    classad_set_string(startd.daemon.ad, "StartId", startd.start_id.text);
    configure(&startd);
    gpu_meter_start(&startd);
    daemon_serve(&startd.daemon, &(struct daemon_role){
                                     .context = &startd,
                                     .commands = commands,
                                     .collector_commands = collector_commands,
                                     .refresh = warden_refresh,
                                     .check_config = check_config,
                                     .reconfigure = configure,
                                     .spawner = startd.spawner,
                                     .stop = stop,
                                     .retire = drain_before_exit,
                                 });
}
