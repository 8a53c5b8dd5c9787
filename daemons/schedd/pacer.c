#include "daemons/schedd/pacer.h"

#include <sys/param.h>

#include "daemons/schedd/claims.h"
#include "lib/base/clock.h"
#include "lib/classad/evaluate.h"
#include "lib/job/run.h"

struct ticket {
    struct run_id run;
    TAILQ_ENTRY(ticket) line;
};

struct pacer {
    struct schedd *schedd;
    int64_t burst_size;
    int64_t delay_s;
    int64_t longest_own_delay_s;
    int64_t started; /* in this burst */
    int64_t open_ms; /* nothing starts before */
    TAILQ_HEAD(, ticket) waiting;
    struct timer *timer;
};

static void count_start(struct pacer *pacer, const struct job *job)
{
    const int64_t own_s =
        MIN(classad_integer(job->ad, "NextJobStartDelay", 0), pacer->longest_own_delay_s);
    const bool is_burst_over = ++pacer->started >= pacer->burst_size;

    if (is_burst_over) {
        pacer->started = 0;
    }
    pacer->open_ms = clock_steady_ms() + 1000 * MAX(own_s, is_burst_over ? pacer->delay_s : 0);
}

static void on_timer(void *context)
{
    struct pacer *pacer = context;

    while (!TAILQ_EMPTY(&pacer->waiting) && clock_steady_ms() >= pacer->open_ms) {
        AUTO_FREE struct ticket *ticket = TAILQ_FIRST(&pacer->waiting);
        const struct job *job = queue_find_job(&pacer->schedd->queue, ticket->run.job);

        TAILQ_REMOVE(&pacer->waiting, ticket, line);
        if (job != NULL && job->claim != NULL && run_id_equal(run_id_of(job->ad), ticket->run)) {
            count_start(pacer, job);
            claim_clear_to_start(job->claim);
        }
    }
    if (!TAILQ_EMPTY(&pacer->waiting)) {
        timer_after(pacer->timer, pacer->open_ms - clock_steady_ms());
    }
}

void pacer_configure(struct pacer *pacer)
{
    struct config *config = pacer->schedd->daemon.config;

    pacer->burst_size = config_integer(config, "JOB_START_COUNT");
    pacer->delay_s = config_integer(config, "JOB_START_DELAY");
    pacer->longest_own_delay_s = config_integer(config, "MAX_NEXT_JOB_START_DELAY");
}

struct pacer *pacer_new(struct schedd *schedd)
{
    struct pacer *pacer = NEW(struct pacer);

    pacer->schedd = schedd;
    pacer->timer = timer_new(on_timer, pacer);
    TAILQ_INIT(&pacer->waiting);
    return pacer;
}

bool pacer_admits(struct pacer *pacer, const struct job *job)
{
    const int64_t wait_ms = pacer->open_ms - clock_steady_ms();

    if (TAILQ_EMPTY(&pacer->waiting) && wait_ms <= 0) {
        count_start(pacer, job);
        return true;
    }

    struct ticket *ticket = NEW(struct ticket);

    ticket->run = run_id_of(job->ad);
    TAILQ_INSERT_TAIL(&pacer->waiting, ticket, line);
    timer_within(pacer->timer, wait_ms);
    return false;
}
