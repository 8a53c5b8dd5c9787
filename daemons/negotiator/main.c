/* condor_negotiator - matches waiting jobs with slots, whenever either changes. */
#include <sys/stat.h>

#include "daemons/negotiator/ledger.h"

static int check_config(const struct site *site, void *context, struct error *error)
{
    struct rulebook rules = { 0 };
    const int status = rulebook_read(&rules, site, error);

    (void)context;
    rulebook_release(&rules);
    return status;
}

static void note_what_rules_read(struct negotiator *negotiator)
{
    const struct rulebook *rules = negotiator->rules;
    const struct expr *const in_slots[] = { rules->pre_rank, rules->post_rank,
                                            rules->preemption_requirements,
                                            rules->preemption_rank };
    AUTO_REFERENCES in_jobs = REFERENCES_EMPTY;

    for (size_t i = 0; i < COUNT_OF(in_slots); i++) {
        if (in_slots[i] != NULL) {
            references_add_expr(&negotiator->read_by_machines, in_slots[i], NULL);
        }
    }
    if (rules->run_limit != NULL) {
        references_add_expr(&in_jobs, rules->run_limit, NULL);
    }
    MAP_FOREACH(name, &in_jobs.own) {
        map_put(&negotiator->read_by_machines.target, map_key(name), negotiator);
    }
}

static void configure(void *context)
{
    struct negotiator *negotiator = context;
    AUTO_FREE struct rulebook *former = negotiator->rules;
    struct error checked_before;

    negotiator->rules = NEW(struct rulebook);
    (void)rulebook_read(negotiator->rules, &negotiator->daemon.site, &checked_before);
    if (former == NULL) {
        negotiator->matchmaker = matchmaker_new(negotiator->rules);
    } else {
        matchmaker_set_rules(matchmaker_now(negotiator), negotiator->rules);
        rulebook_release(former);
    }
    note_what_rules_read(negotiator);
    mirror_check_profile(negotiator);
    cycles_try_everything(negotiator);
}

static void stop(bool is_graceful, void *context)
{
    struct negotiator *negotiator = context;

    (void)is_graceful;
    negotiator->is_stopping = true;
    ledger_close(negotiator->ledger);
}

static int set_up(struct negotiator *negotiator, struct error *error)
{
    umask(077); /* the accounts are for those with READ access */
    if (check_config(&negotiator->daemon.site, negotiator, error) < 0) {
        return -1;
    }
    negotiator->profile_check = timer_new(mirror_check_profile, negotiator);
    negotiator->recount = timer_new(mirror_recount, negotiator);
    negotiator->catch_up = timer_new(mirror_catch_up, negotiator);
    TAILQ_INIT(&negotiator->sized);
    negotiator->expiry = timer_new(tenures_expire, negotiator);
    cycles_begin(negotiator);
    configure(negotiator);
    negotiator->ledger = ledger_open(negotiator, error);
    return negotiator->ledger ? 0 : -1;
}

static const struct command commands[] = {
    { .name = "query-accounts", .access = ACCESS_READ, .handle = handle_query_accounts },
    { .name = "query-usage", .access = ACCESS_READ, .handle = handle_query_usage },
    { .name = "edit-account", .access = ACCESS_ADMINISTRATOR, .handle = handle_edit_account },
    { .name = "schedd-here", .access = ACCESS_ADVERTISE_SCHEDD, .handle = handle_schedd_here },
    { .name = "reschedule", .access = ACCESS_ADVERTISE_SCHEDD, .handle = handle_reschedule },
    { .name = "demand", .access = ACCESS_ADVERTISE_SCHEDD, .handle = handle_demand },
    { .name = "claims", .access = ACCESS_ADVERTISE_SCHEDD, .handle = handle_claims },
    { .name = "all-reported", .access = ACCESS_ADVERTISE_SCHEDD, .handle = handle_all_reported },
    { 0 },
};

static const struct command collector_commands[] = {
    { .name = "put-ads", .access = ACCESS_PARTNER, .handle = handle_slot_change },
    { .name = "merge-ads", .access = ACCESS_PARTNER, .handle = handle_slot_change },
    { .name = "drop-ads", .access = ACCESS_PARTNER, .handle = handle_slot_change },
    { .name = "matches-taken", .access = ACCESS_PARTNER, .handle = handle_matches_taken },
    { 0 },
};

int main(int argc, char **argv)
{
    struct negotiator negotiator = { .slots = AD_TABLE_EMPTY,
                                     .read_by_machines = REFERENCES_EMPTY };
    struct error error;

    (void)argc;
    daemon_begin(&negotiator.daemon, SERVICE_NEGOTIATOR, argv, "Matches jobs with slots.");
    daemon_settle(&negotiator.daemon, ACCESS_NEGOTIATOR);
    if (set_up(&negotiator, &error) < 0) {
        daemon_give_up(&error);
    }
    daemon_serve(&negotiator.daemon, &(struct daemon_role){
                                         .context = &negotiator,
                                         .commands = commands,
                                         .peer_left = schedd_left,
                                         .collector_commands = collector_commands,
                                         .collector_connected = mirror_subscribe,
                                         .collector_lost = mirror_clear,
                                         .refresh = cycles_publish,
                                         .check_config = check_config,
                                         .reconfigure = configure,
                                         .stop = stop,
                                     });
}
