/* condor_negotiator - matches waiting jobs with slots, whenever either changes. */
#include <string.h>

#include "daemons/negotiator/negotiator.h"
#include "lib/base/clock.h"

static void publish_figure(struct classad *ad, const char *name, int age, int64_t value)
{
    AUTO_FREE char *attribute = xasprintf("LastNegotiationCycle%s%d", name, age);

    classad_set_integer(ad, attribute, value);
}

static void publish_cycles(void *context)
{
    struct negotiator *negotiator = context;
    struct classad *ad = negotiator->daemon.ad;

    for (int age = 0; age < REMEMBERED_CYCLES && negotiator->cycles[age].start_ms > 0; age++) {
        const struct past_cycle *past = &negotiator->cycles[age];

        publish_figure(ad, "Time", age, past->start_ms / 1000);
        publish_figure(ad, "End", age, past->end_ms / 1000);
        publish_figure(ad, "Duration", age, (past->end_ms - past->start_ms) / 1000);
        publish_figure(ad, "Milliseconds", age, past->end_ms - past->start_ms);
        publish_figure(ad, "Matches", age, past->cycle.matches);
        publish_figure(ad, "Rejections", age, past->cycle.rejections);
        publish_figure(ad, "NumSchedulers", age, past->schedd_count);
        publish_figure(ad, "TotalSlots", age, past->cycle.total_slots);
        publish_figure(ad, "NumIdleJobs", age, past->cycle.idle_jobs);
        publish_figure(ad, "ActiveSubmitterCount", age, past->cycle.submitters);
    }
}

static void run_pass(void *context)
{
    struct negotiator *negotiator = context;
    const struct daemon *daemon = &negotiator->daemon;
    struct past_cycle past = { .start_ms = clock_wall_ms(),
                               .schedd_count = negotiator->schedd_count };

    past.cycle = matchmaker_pass(negotiator->matchmaker, issue_match, negotiator);
    past.end_ms = clock_wall_ms();
    issue_flush(negotiator);
    if (past.cycle.idle_jobs > 0 || negotiator->is_cycle_forced) {
        const bool is_urgent = negotiator->is_cycle_forced ||
                               config_boolean(daemon->config, "NEGOTIATOR_UPDATE_AFTER_CYCLE");

        memmove(negotiator->cycles + 1, negotiator->cycles,
                sizeof(negotiator->cycles) - sizeof(past));
        negotiator->cycles[0] = past;
        negotiator->is_cycle_forced = false;
        advertiser_update(daemon->advertiser, daemon->ad,
                          is_urgent ? ADVERTISE_NOW : ADVERTISE_SOON);
    }
}

static void on_interval(void *context)
{
    struct negotiator *negotiator = context;

    matchmaker_forget_verdicts(negotiator->matchmaker);
    timer_soon(negotiator->pass);
    timer_after(negotiator->interval,
                1000 * config_integer(negotiator->daemon.config, "NEGOTIATOR_INTERVAL"));
}

static int handle_reschedule(struct request *request, struct error *error)
{
    struct negotiator *negotiator = request->context;

    (void)error;
    negotiator->is_cycle_forced = true;
    on_interval(negotiator);
    return 0;
}

static struct expr *read_rank(struct negotiator *negotiator, const char *knob)
{
    struct expr *rank = site_formula(&negotiator->daemon.site, knob);

    if (rank != NULL) {
        references_add_expr(&negotiator->read_by_machines, rank, NULL);
    }
    return rank;
}

static void configure(void *context)
{
    struct negotiator *negotiator = context;
    AUTO(expr) *pre_rank = read_rank(negotiator, "NEGOTIATOR_PRE_JOB_RANK");
    AUTO(expr) *post_rank = read_rank(negotiator, "NEGOTIATOR_POST_JOB_RANK");

    matchmaker_set_ranks(negotiator->matchmaker, pre_rank, post_rank);
    mirror_check_profile(negotiator);
    on_interval(negotiator);
}

static void set_up(struct negotiator *negotiator)
{
    negotiator->matchmaker = matchmaker_new(NULL, NULL);
    negotiator->pass = timer_new(run_pass, negotiator);
    negotiator->interval = timer_new(on_interval, negotiator);
    negotiator->profile_check = timer_new(mirror_check_profile, negotiator);
    negotiator->expiry = timer_new(issue_expire, negotiator);
    TAILQ_INIT(&negotiator->schedds);
    configure(negotiator);
}

static const struct command commands[] = {
    { .name = "schedd-here", .access = ACCESS_ADVERTISE_SCHEDD, .handle = handle_schedd_here },
    { .name = "reschedule", .access = ACCESS_ADVERTISE_SCHEDD, .handle = handle_reschedule },
    { .name = "demand", .access = ACCESS_ADVERTISE_SCHEDD, .handle = handle_demand },
    { .name = "matches-settled",
      .access = ACCESS_ADVERTISE_SCHEDD,
      .handle = handle_matches_settled },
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

    (void)argc;
    daemon_begin(&negotiator.daemon, SERVICE_NEGOTIATOR, argv, "Matches jobs with slots.");
    daemon_settle(&negotiator.daemon, ACCESS_NEGOTIATOR);
    set_up(&negotiator);
    daemon_serve(&negotiator.daemon, &(struct daemon_role){
                                         .context = &negotiator,
                                         .commands = commands,
                                         .peer_left = schedd_left,
                                         .collector_commands = collector_commands,
                                         .collector_connected = mirror_subscribe,
                                         .collector_lost = mirror_clear,
                                         .refresh = publish_cycles,
                                         .reconfigure = configure,
                                     });
}
