/* condor_startd - owns this machine's resources, and offers them as slots. */
#include "daemons/startd/startd.h"

static void refresh(void *context)
{
    slots_refresh(((struct startd *)context)->slots);
}

static void exit_now(void *context)
{
    spawner_stop(((struct startd *)context)->spawner);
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
    MAP_FOREACH(served, &startd->schedds) {
        const struct schedd *schedd = map_value(served);

        MAP_FOREACH(entry, &schedd->claims) {
            claim_vacate(map_value(entry), "the execute host is shutting down");
        }
    }
}

static const struct command collector_commands[] = {
    { .name = "take-matches", .access = ACCESS_PARTNER, .handle = handle_take_matches },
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
    if (startd.slots == NULL) {
        daemon_give_up(&error);
    }
    classad_set_string(startd.daemon.ad, "StartId", startd.start_id.text);
    daemon_serve(&startd.daemon, &(struct daemon_role){
                                     .context = &startd,
                                     .collector_commands = collector_commands,
                                     .refresh = refresh,
                                     .spawner = startd.spawner,
                                     .stop = stop,
                                 });
}
