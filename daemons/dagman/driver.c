#include "daemons/dagman/driver.h"

#include <signal.h>
#include <unistd.h>

#include "daemons/dagman/beginning.h"
#include "daemons/dagman/bulletin.h"
#include "daemons/dagman/ending.h"
#include "daemons/dagman/nodes_log.h"
#include "daemons/dagman/out.h"
#include "daemons/dagman/own_job.h"
#include "daemons/dagman/schedd_link.h"
#include "daemons/dagman/scripts.h"
#include "daemons/dagman/submitter.h"
#include "lib/base/clock.h"
#include "lib/base/text.h"
#include "lib/classad/evaluate.h"
#include "lib/dag/files.h"

enum {
    TICK_MS = 1000,
    SLICE_MS = 20, /* of starting things, before the news is read again */
    FIRST_REST_MS = 25,
    LONGEST_REST_MS = 3200,
    THROTTLE_CHECK_MS = 5000,
};

struct driver {
    struct dagman *dagman;
    struct timer *tick;
    char *halt_path;
    ARRAY(struct removal) removals; /* that the schedd has not acknowledged */

    bool is_removed;
    bool has_reached_final;
    bool has_announced; /* the run's beginning, in our job's ad */
    bool is_in_step;    /* with the queue, over the connection that is open */
    int64_t rest_ms;    /* after the last failure; 0 if there has been success since */
    int64_t resume_ms;
    int64_t bulletin_due_ms;
    int64_t throttles_due_ms;
    int64_t comparison_due_ms;
};

static void wake(void *context)
{
    timer_within(((struct driver *)context)->dagman->step, 0);
}

static int get_in_step(struct driver *driver, struct error *error)
{
    struct dagman *dagman = driver->dagman;
    const int64_t now_ms = clock_steady_ms();

    if (driver->is_in_step && schedd_link_is_open(dagman->link) &&
        now_ms < driver->comparison_due_ms) {
        return 0;
    }
    driver->is_in_step = false;
    if (schedd_link_open(dagman->link, error) < 0 ||
        (dagman->run == NULL && begin_run(dagman, error) < 0) ||
        (!driver->has_announced && own_job_begin(dagman, error) < 0)) {
        return -1;
    }
    if (!driver->has_announced) {
        driver->has_announced = true;
        dagman->submitter = submitter_new(dagman);
    }
    if (compare_with_queue(dagman, error) < 0) {
        return -1;
    }
    driver->is_in_step = true;
    driver->comparison_due_ms =
        now_ms + 1000 * config_integer(dagman->config, "DAGMAN_CHECK_QUEUE_INTERVAL");
    return 0;
}

/* When all of a user's jobs are removed, the nodes' events can outrun our signal. The FINAL node
 * must not start in between, or the signal would end it. */
static int consult_own_job(struct driver *driver, struct error *error)
{
    struct run *run = driver->dagman->run;
    const bool final_is_next = run->phase == PHASE_FINAL && !driver->has_reached_final;

    if (clock_steady_ms() < driver->throttles_due_ms && !final_is_next) {
        return 0;
    }

    AUTO(classad) *ad = own_job_fetch(driver->dagman, error);

    if (ad == NULL) {
        return -1;
    }
    own_job_read_throttles(ad, &run->rules);
    driver->throttles_due_ms = clock_steady_ms() + THROTTLE_CHECK_MS;
    driver->has_reached_final = run->phase == PHASE_FINAL;
    driver->is_removed |= classad_integer(ad, "JobStatus", 0) == JOB_REMOVED;
    return 0;
}

static int take_orders(struct driver *driver, struct error *error)
{
    struct run *run = driver->dagman->run;
    const bool is_halted = access(driver->halt_path, F_OK) == 0;

    if (consult_own_job(driver, error) < 0) {
        return -1;
    }
    if (driver->is_removed && run->status != STATUS_REMOVED && run->phase != PHASE_OVER) {
        run_stop(run, STATUS_REMOVED, EXIT_REMOVED);
    }
    if (is_halted != run->is_halted) {
        out_say(is_halted ? "DAG is halted because halt file %s exists"
                          : "DAG is no longer halted, since %s is gone",
                driver->halt_path);
        run_set_halted(run, is_halted);
    }
    return 0;
}

/* Those with the same reason go together. */
static int send_removals(struct driver *driver, struct error *error)
{
    while (driver->removals.count > 0) {
        const struct removal *removals = driver->removals.items;
        size_t left = driver->removals.count;
        const char *reason = removals[left - 1].reason;
        AUTO_BUFFER ids = { 0 };

        for (; left > 0 && text_equal(removals[left - 1].reason, reason); left--) {
            buffer_printf(&ids, "%d ", removals[left - 1].cluster);
        }
        out_tell("Removing the jobs of %zu node(s): %s", driver->removals.count - left, reason);
        if (schedd_link_remove(driver->dagman->link, ids.data, reason, error) < 0) {
            return -1;
        }
        driver->removals.count = left;
    }
    return 0;
}

/* Returns false if what has been gathered should be sent before anything more is begun. */
static bool carry_out(struct driver *driver, const struct action *action)
{
    struct dagman *dagman = driver->dagman;

    if (action->kind == ACTION_REMOVE) {
        ARRAY_PUSH(&driver->removals, action->removal);
        return true;
    }
    if (action->is_first && dagman_node(dagman, action->node)->save_file != NULL) {
        write_save_file(dagman, action->node);
    }
    if (action->kind == ACTION_SCRIPT) {
        scripts_start(dagman->scripts, action->node, action->script);
        return true;
    }
    return submitter_add(dagman->submitter, action->node);
}

/* Returns true if there is nothing more to do for now. */
static bool act(struct driver *driver)
{
    struct dagman *dagman = driver->dagman;
    const int64_t start_ms = clock_steady_ms();
    struct action action;
    bool has_more = false;

    while ((has_more = run_next(dagman->run, clock_steady_ms(), &action)) &&
           carry_out(driver, &action) && clock_steady_ms() - start_ms < SLICE_MS) {
    }
    submitter_commit(dagman->submitter);
    return !has_more;
}

static int advance(struct driver *driver, struct error *error)
{
    struct dagman *dagman = driver->dagman;

    if (get_in_step(driver, error) < 0) {
        return -1;
    }
    dagman->run->wall_ms = clock_wall_ms();
    if (nodes_log_read(dagman->log, error) < 0 || take_orders(driver, error) < 0) {
        return -1;
    }

    const bool is_idle = act(driver);
    const bool is_over = is_idle && dagman->run->phase == PHASE_OVER;
    const int64_t now_ms = clock_steady_ms();

    if (!schedd_link_is_open(dagman->link)) {
        wake(driver);
        return 0;
    }
    if (send_removals(driver, error) < 0) {
        return -1;
    }
    if (is_over || now_ms >= driver->bulletin_due_ms) {
        driver->bulletin_due_ms = now_ms + TICK_MS;
        timer_after(driver->tick, TICK_MS + 1);
        if (bulletin_update(dagman->bulletin, error) < 0 &&
            !schedd_link_was_refused(dagman->link)) {
            return -1;
        }
    }
    if (is_over) {
        dagman_end(dagman);
    }

    const int64_t due_ms = is_idle ? run_due_ms(dagman->run, now_ms) : now_ms;

    if (due_ms != INT64_MAX) {
        timer_within(dagman->step, due_ms - now_ms);
    }
    return 0;
}

/* Whatever fails, such as the schedd or a full disk, is tried until it works. */
static void step(void *context)
{
    struct driver *driver = context;
    const int64_t wait_ms = driver->resume_ms - clock_steady_ms();
    struct error error;

    if (wait_ms > 0) {
        timer_after(driver->dagman->step, wait_ms);
        return;
    }
    if (advance(driver, &error) == 0) {
        driver->rest_ms = 0;
    } else {
        if (driver->rest_ms < LONGEST_REST_MS) {
            driver->rest_ms = driver->rest_ms == 0 ? FIRST_REST_MS : 2 * driver->rest_ms;
            out_say("Warning: %s; trying again", error.message);
        }
        driver->resume_ms = clock_steady_ms() + driver->rest_ms;
        timer_after(driver->dagman->step, driver->rest_ms);
    }
    out_flush();
}

static void on_tick(void *context)
{
    struct driver *driver = context;

    timer_after(driver->tick, TICK_MS);
    wake(driver);
}

static void on_removed(void *context)
{
    struct driver *driver = context;

    out_say("Received SIGUSR1");
    driver->is_removed = true;
    wake(driver);
}

static void on_vacated(void *context)
{
    out_say("Received SIGTERM; the nodes' jobs run on, and the next DAGMan recovers them");
    dagman_exit(((struct driver *)context)->dagman, EXIT_RESTART);
}

void drive(struct dagman *dagman)
{
    struct driver driver = {
        .dagman = dagman,
        .halt_path = dag_file_path(&dagman->options, ".halt"),
        .throttles_due_ms = clock_steady_ms() + THROTTLE_CHECK_MS,
    };

    loop_open();
    dagman->step = timer_new(step, &driver);
    dagman->link = schedd_link_new(dagman->config, wake, &driver);
    dagman->scripts = scripts_new(dagman);
    dagman->bulletin = bulletin_new(dagman);
    driver.tick = timer_new(on_tick, &driver);
    loop_on_signal(SIGUSR1, on_removed, &driver);
    loop_on_signal(SIGTERM, on_vacated, &driver);
    on_tick(&driver);
    loop_run();
}
