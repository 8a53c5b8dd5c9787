/* cycles.c - when passes run, and the figures that are published about them. */
#include <string.h>
#include <sys/param.h>

#include "daemons/negotiator/negotiator.h"
#include "lib/base/clock.h"
#include "lib/daemon/metrics.h"

enum {
    /* For the schedds of before a restart to come back, so that the first does not take all. */
    GRACE_MS = 1000,
    /* A pool that comes free all at once is filled in steps, between which the answers are read.
     * The more are outstanding, the smaller the steps. */
    MOST_MATCHES_A_PASS = 2000,
    FEWEST_MATCHES_A_PASS = 250,
    OUTSTANDING_A_MATCH_LESS = 8,
    /* While slots keep changing, passes take one part in so many of the time, or else rest so long.
     */
    PASS_PACE = 4,
    LONGEST_REST_MS = 100,
    /* Reviews take no more than one part in so many of the time, */
    REVIEW_PACE = 10,
    /* and while jobs wait there is one this often, since priorities change with nothing but time.
     */
    REVIEW_INTERVAL_MS = 1000,
};

struct matchmaker *matchmaker_now(const struct negotiator *negotiator)
{
    matchmaker_set_time(negotiator->matchmaker, clock_steady_ms());
    return negotiator->matchmaker;
}

static void publish_figure(struct classad *ad, const char *name, int age, int64_t value)
{
    AUTO_FREE char *attribute = xasprintf("LastNegotiationCycle%s%d", name, age);

    classad_set_integer(ad, attribute, value);
}

void cycles_publish(void *context)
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

static void remember(struct negotiator *negotiator, struct past_cycle past)
{
    const struct daemon *daemon = &negotiator->daemon;
    const bool is_urgent = negotiator->is_cycle_forced ||
                           config_boolean(daemon->config, "NEGOTIATOR_UPDATE_AFTER_CYCLE");

    memmove(negotiator->cycles + 1, negotiator->cycles, sizeof(negotiator->cycles) - sizeof(past));
    negotiator->cycles[0] = past;
    negotiator->is_cycle_forced = false;
    advertiser_update(daemon->advertiser, daemon->ad, is_urgent ? ADVERTISE_NOW : ADVERTISE_SOON);
}

static void pace_reviews(struct negotiator *negotiator, enum pass_kind kind, int64_t began_ms,
                         const struct cycle *cycle)
{
    const int64_t now_ms = clock_steady_ms();

    if (kind == PASS_QUICK) {
        timer_within(negotiator->review, MAX(negotiator->next_review_ms - now_ms, 0));
        return;
    }

    const int64_t rest_ms = (REVIEW_PACE - 1) * (now_ms - began_ms);

    negotiator->next_review_ms = now_ms + rest_ms;
    timer_cancel(negotiator->review);
    if (cycle->rejections > 0) {
        timer_after(negotiator->review, MAX(rest_ms, REVIEW_INTERVAL_MS));
    }
}

static int64_t matches_allowed(const struct negotiator *negotiator)
{
    const int64_t outstanding = (int64_t)map_count(&negotiator->under_way);

    return MAX(MOST_MATCHES_A_PASS - outstanding / OUTSTANDING_A_MATCH_LESS, FEWEST_MATCHES_A_PASS);
}

static void run_pass(struct negotiator *negotiator, bool is_routine)
{
    const struct listener listener = {
        negotiator,     tenure_issue,    order_recall,
        order_eviction, publish_verdict, matches_allowed(negotiator)
    };
    const int64_t began_ms = clock_steady_ms();
    const int64_t began_us = metrics_clock_us();
    const enum pass_kind kind =
        is_routine || began_ms >= negotiator->next_review_ms ? PASS_REVIEW : PASS_QUICK;
    struct past_cycle past = { .start_ms = clock_wall_ms() };
    bool is_any_awaited = false;
    bool is_any_unrecorded = false;

    MAP_FOREACH(entry, &negotiator->schedds) {
        const struct schedd *schedd = map_value(entry);

        past.schedd_count += schedd->channel != NULL;
        is_any_awaited |= schedd->is_awaited;
        is_any_unrecorded |= !schedd->is_recorded;
    }
    if (negotiator->is_stopping) {
        return;
    }
    if (is_any_awaited && began_ms < negotiator->began_ms + GRACE_MS) {
        timer_within(negotiator->review, negotiator->began_ms + GRACE_MS - began_ms);
        return;
    }
    matchmaker_set_doubt(negotiator->matchmaker, is_any_awaited || is_any_unrecorded);
    past.cycle = matchmaker_pass(matchmaker_now(negotiator), kind, &listener);
    past.end_ms = clock_wall_ms();
    if (past.cycle.idle_jobs > 0) {
        metrics_count_since(METRIC_MATCH_PASS, began_us);
    }
    negotiator->next_pass_ms =
        clock_steady_ms() +
        MIN((PASS_PACE - 1) * (metrics_clock_us() - began_us) / 1000, LONGEST_REST_MS);
    if (past.cycle.is_cut_short) {
        timer_within(negotiator->pass, negotiator->next_pass_ms - clock_steady_ms());
    }
    pace_reviews(negotiator, kind, began_ms, &past.cycle);
    tenures_flush(negotiator);
    MAP_FOREACH(entry, &negotiator->schedds) {
        batch_flush(&((struct schedd *)map_value(entry))->recalls);
        batch_flush(&((struct schedd *)map_value(entry))->reasons);
    }
    if ((is_routine ? past.cycle.matches : past.cycle.idle_jobs) > 0 ||
        negotiator->is_cycle_forced) {
        remember(negotiator, past);
    }
}

void cycles_note_change(const struct negotiator *negotiator)
{
    const int64_t rest_ms = negotiator->next_pass_ms - clock_steady_ms();

    if (rest_ms > 0) {
        timer_within(negotiator->pass, rest_ms);
    } else {
        timer_soon(negotiator->pass);
    }
}

static void on_change(void *context)
{
    run_pass(context, false);
}

static void on_review_due(void *context)
{
    run_pass(context, true);
}

void cycles_try_everything(void *context)
{
    struct negotiator *negotiator = context;

    matchmaker_forget_verdicts(negotiator->matchmaker);
    timer_soon(negotiator->pass);
    timer_after(negotiator->interval,
                1000 * config_integer(negotiator->daemon.config, "NEGOTIATOR_INTERVAL"));
}

int handle_reschedule(struct request *request, struct error *error)
{
    struct negotiator *negotiator = request->context;

    (void)error;
    negotiator->is_cycle_forced = true;
    cycles_try_everything(negotiator);
    return 0;
}

void cycles_begin(struct negotiator *negotiator)
{
    negotiator->began_ms = clock_steady_ms();
    negotiator->pass = timer_new(on_change, negotiator);
    negotiator->review = timer_new(on_review_due, negotiator);
    negotiator->interval = timer_new(cycles_try_everything, negotiator);
}
