#include "daemons/starter/stager.h"

#include <errno.h>
#include <sys/param.h>

#include "daemons/starter/staging.h"
#include "lib/base/clock.h"
#include "lib/base/file.h"
#include "lib/base/text.h"
#include "lib/classad/evaluate.h"
#include "lib/job/run.h"
#include "lib/job/substitution.h"

enum {
    FIRST_REST_MS = 100,
    LONGEST_REST_MS = 60 * 1000,
    LEAST_PATIENCE_MS = 30 * 1000,
};

enum state {
    STATE_IDLE,
    STATE_ASKING,
    STATE_WORKING,
    STATE_RESTING, /* after a failure that may pass */
};

struct stager {
    struct stager_owner owner;
    struct staging staging;
    struct timer *rest;
    struct chore *chore;

    enum state state;
    struct classad *slot;
    int64_t patience_ms;
    int64_t first_failure_ms; /* 0 before there is one */
    int64_t attempt_ms;
    bool is_cancelled;
    bool is_line_void; /* the attempt under way began with an earlier shadow */
    int result;
    struct error error;

    /* Of the run. The arrays are for its inputs and its outputs. */
    int64_t step; /* counts the attempts, so that the schedd can tell a repeat */
    int64_t spent_ms[2];
    struct classad *last_ends[2];
};

static bool is_output(const struct stager *stager)
{
    return stager->staging.task != STAGE_INPUTS;
}

static struct classad *notice_new(const struct stager *stager)
{
    struct classad *notice = classad_new();

    classad_set_boolean(notice, "IsOutput", is_output(stager));
    classad_set_integer(notice, "Step", stager->step);
    return notice;
}

static void ask(struct stager *stager)
{
    stager->state = STATE_ASKING;
    stager->step++;

    AUTO(classad) *notice = notice_new(stager);

    stager->owner.report("transfer-wanted", notice, stager->owner.context);
}

static void report_end(struct stager *stager, bool will_retry)
{
    const struct staging *staging = &stager->staging;
    const bool direction = is_output(stager);
    struct classad *notice = notice_new(stager);

    classad_set_integer(notice, "Bytes", staging->moved_bytes[direction]);
    classad_set_real(notice, "Seconds", (double)stager->spent_ms[direction] / 1000);
    if (staging->cache.taken_bytes > 0) {
        classad_set_integer(notice, "CachedBytes", staging->cache.taken_bytes);
    }
    if (stager->result < 0) {
        classad_set_string(notice, "Failure", stager->error.message);
        classad_set_boolean(notice, "WillRetry", will_retry);
    } else if (staging->note.length > 0) {
        AUTO_FREE char *note = xstrndup(staging->note.data, LONGEST_REASON);

        classad_set_string(notice, "Note", note);
    }
    classad_unref(stager->last_ends[direction]);
    stager->last_ends[direction] = notice;
    stager_repeat(stager, direction);
}

static void finish(struct stager *stager)
{
    const struct error failure = stager->error;

    report_end(stager, false);
    stager->state = STATE_IDLE;

    AUTO_FREE char *note = buffer_take(&stager->staging.note);

    stager->owner.done(stager->result < 0 ? &failure : NULL, note, stager->owner.context);
}

/* What is saved of a job that is to be held waits for nothing but a connection. */
static bool may_pass(const struct stager *stager)
{
    return stager->staging.task == STAGE_REMAINS ? stager->error.number == ECONNRESET
                                                 : transfer_failure_may_pass(&stager->error);
}

static void conclude_attempt(struct stager *stager)
{
    const int64_t now_ms = clock_steady_ms();
    const bool has_failed = stager->result < 0 && !stager->is_cancelled;

    if (has_failed && stager->is_line_void) {
        ask(stager);
        return;
    }
    if (has_failed && stager->first_failure_ms == 0) {
        stager->first_failure_ms = now_ms;
    }

    /* Each rest is as long as all before it. A cut is always tried again once. */
    const int64_t failing_ms = now_ms - stager->first_failure_ms;
    const int64_t left_ms = stager->patience_ms - failing_ms;
    const bool is_first_cut = failing_ms == 0 && stager->error.number == ECONNRESET;

    if (has_failed && may_pass(stager) && (left_ms > 0 || is_first_cut)) {
        report_end(stager, true);
        stager->state = STATE_RESTING;
        timer_after(stager->rest,
                    MAX(FIRST_REST_MS, MIN(MIN(failing_ms, LONGEST_REST_MS), left_ms)));
    } else {
        finish(stager);
    }
}

static void on_rested(void *context)
{
    struct stager *stager = context;

    if (stager->is_cancelled) {
        stager->result = error_set(&stager->error, "the transfer was called off");
        stager->step++;
        finish(stager);
    } else {
        ask(stager);
    }
}

static void work(struct chore *chore, void *context)
{
    struct stager *stager = context;
    struct staging *staging = &stager->staging;

    staging->chore = chore;
    if (staging->plan == NULL) {
        stager->result = staging_fail(staging, &stager->error);
    } else {
        stager->result = (is_output(stager) ? stage_out : stage_in)(staging, &stager->error);
    }
}

static void on_worked(void *context)
{
    struct stager *stager = context;
    struct staging *staging = &stager->staging;

    stager->chore = NULL;
    stager->spent_ms[is_output(stager)] += clock_steady_ms() - stager->attempt_ms;
    cached_inputs_finish(&staging->cache);
    classad_unref(TAKE(staging->job));
    plan_free(TAKE(staging->plan));
    free(TAKE(staging->side));
    if (stager->is_line_void) {
        line_close(&staging->line);
    }
    conclude_attempt(stager);
}

/* The plan is made from the ad that comes with the turn, as the shadow's is. */
void stager_take_turn(struct stager *stager, const struct classad *order, const struct classad *job)
{
    struct staging *staging = &stager->staging;

    if (stager->state != STATE_ASKING || classad_integer(order, "Step", 0) != stager->step) {
        return;
    }
    staging->job = job_substitute(job, stager->slot, &stager->error);
    staging->plan = staging->job ? plan_new(staging->job, &stager->error) : NULL;
    staging->run_number = run_id_of(order).number;
    staging->side = xasprintf("at execution point %s", classad_string(stager->slot, "Name", ""));
    staging->limit_bytes = classad_integer(order, "LimitBytes", 0);
    staging->remains_limit_bytes = classad_integer(order, "RemainsLimitBytes", 0);
    buffer_release(&staging->note);
    stager->state = STATE_WORKING;
    stager->is_line_void = false;
    stager->attempt_ms = clock_steady_ms();
    stager->chore = chore_start(work, on_worked, stager);
}

void stager_hear_cache(struct stager *stager, const struct request *answer)
{
    cached_inputs_hear(&stager->staging.cache, answer);
}

int64_t stager_patience_ms(const struct stager *stager, int64_t ran_ms)
{
    const int64_t most_s = config_integer(stager->staging.site->config, "MAX_TRANSFER_RETRY_TIME");

    return MIN(MAX(ran_ms, LEAST_PATIENCE_MS), 1000 * most_s);
}

void stager_begin(struct stager *stager, enum staging_task task, struct classad *slot,
                  int64_t ran_ms)
{
    ASSERT(stager->state == STATE_IDLE);
    stager->staging.task = task;
    stager->slot = slot;
    stager->patience_ms = stager_patience_ms(stager, ran_ms);
    stager->first_failure_ms = 0;
    stager->is_cancelled = false;
    ask(stager);
}

static void cancel_chore(struct stager *stager)
{
    plugin_run_cancel(TAKE(stager->staging.plugin_run));
    chore_cancel(stager->chore);
}

void stager_cancel(struct stager *stager)
{
    stager->is_cancelled = true;
    if (stager->state == STATE_WORKING) {
        cancel_chore(stager);
    } else if (stager->state != STATE_IDLE) {
        stager->state = STATE_RESTING;
        timer_cancel(stager->rest);
        timer_soon(stager->rest);
    }
}

void stager_repeat(struct stager *stager, bool is_output)
{
    if (stager->last_ends[is_output] != NULL) {
        stager->owner.report("transfer-ended", stager->last_ends[is_output], stager->owner.context);
    }
}

void stager_reconnect(struct stager *stager)
{
    stager->first_failure_ms = 0;
    if (stager->state == STATE_WORKING) {
        stager->is_line_void = true;
        cancel_chore(stager);
        return;
    }
    line_close(&stager->staging.line);
    if (stager->state == STATE_ASKING) {
        ask(stager);
    }
}

void stager_forget(struct stager *stager)
{
    struct staging *staging = &stager->staging;

    ASSERT(stager->state == STATE_IDLE);
    inventory_release(&staging->inventory);
    staging->checkpoint_number = -1;
    staging->cache.taken_bytes = 0;
    stager->step = 0;
    for (size_t i = 0; i < COUNT_OF(stager->last_ends); i++) {
        classad_unref(TAKE(stager->last_ends[i]));
        stager->spent_ms[i] = staging->moved_bytes[i] = 0;
    }
}

void stager_abandon(struct stager *stager)
{
    cancel_chore(stager);
    chore_abandon(stager->chore);
}

struct stager *stager_new(const struct site *site, const struct sandbox *sandbox,
                          const struct claim_links *links, const struct stager_owner *owner)
{
    struct stager *stager = NEW(struct stager);

    stager->owner = *owner;
    stager->staging = (struct staging){ .site = site,
                                        .sandbox = sandbox,
                                        .links = links,
                                        .cache = { .links = links, .sandbox_fd = sandbox->fd } };
    stager->rest = timer_new(on_rested, stager);
    stager_forget(stager);
    return stager;
}
