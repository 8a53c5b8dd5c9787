#include "daemons/startd/cron.h"

#include <signal.h>
#include <string.h>
#include <sys/param.h>

#include "daemons/startd/cron_plan.h"
#include "daemons/startd/probe.h"
#include "lib/base/clock.h"
#include "lib/base/text.h"
#include "lib/classad/evaluate.h"
#include "lib/daemon/log.h"

enum {
    TAG_LIMIT = 1000,
    /* Even with a period of 0, so that a program which fails at once does not spin. */
    SHORTEST_PAUSE_MS = 1000,
};

struct cron {
    struct slots *slots;
    loop_fn *changed;
    void *context;
    struct map jobs; /* by name */
};

struct cron_job {
    struct cron *cron;
    char *name;
    struct cron_plan plan;
    struct timer *timer;
    struct probe *probe; /* while it runs */
    struct map overlays; /* the keys of those that it has laid */
};

static void lay(struct cron_job *job, const char *tag, int64_t slot_id, const struct classad *ad)
{
    AUTO_FREE char *key = xasprintf("cron %s %lld %s", job->name, (long long)slot_id, tag);

    if (map_count(&job->overlays) >= TAG_LIMIT && map_get(&job->overlays, key) == NULL) {
        log_warning("the cron job %s has given more than %d ads; \"%s\" is passed over", job->name,
                    TAG_LIMIT, tag);
        return;
    }
    map_put(&job->overlays, key, job);
    slots_overlay(job->cron->slots, key, (int)slot_id, ad);
}

static void on_ad(const char *tag, struct classad *ad, void *context)
{
    struct cron_job *job = context;
    AUTO_FREE char *stamp = xasprintf("%sLastUpdate", job->plan.prefix);

    classad_set_integer(ad, stamp, clock_wall_s());
    if (job->plan.slot_ids.count == 0) {
        lay(job, tag, 0, ad);
    }
    ARRAY_FOREACH(id, &job->plan.slot_ids) {
        lay(job, tag, *id, ad);
    }
    job->cron->changed(job->cron->context);
}

static void wait_a_period(const struct cron_job *job)
{
    timer_after(job->timer, MAX(1000 * job->plan.period_s, SHORTEST_PAUSE_MS));
}

static void on_ended(void *context)
{
    struct cron_job *job = context;

    job->probe = NULL;
    if (job->plan.mode == CRON_WAIT_FOR_EXIT) {
        wait_a_period(job);
    }
}

static void start(struct cron_job *job)
{
    AUTO_FREE char *label = xasprintf("the cron job %s", job->name);
    const struct probe_plan plan = {
        .label = label,
        .arguments = &job->plan.arguments,
        .environment = &job->plan.environment,
        .folder = job->plan.folder,
        .prefix = job->plan.prefix,
        .context = job,
        .take_ad = on_ad,
        .ended = on_ended,
    };
    struct error error;

    job->probe = probe_start(&plan, &error);
    if (job->probe == NULL) {
        log_warning("%s", error.message);
    }
}

static void on_due(void *context)
{
    struct cron_job *job = context;
    const struct cron_plan *plan = &job->plan;

    if (job->probe != NULL && plan->kills_overdue) {
        log_warning("the cron job %s has run for a whole period, and is killed", job->name);
        probe_abandon(TAKE(job->probe));
    }
    if (job->probe == NULL && (plan->condition == NULL ||
                               expr_holds(plan->condition, job->cron->slots->daemon->ad, NULL))) {
        start(job);
    }
    if (plan->mode == CRON_PERIODIC) {
        wait_a_period(job);
    } else if (job->probe == NULL) {
        on_ended(job);
    }
}

/* The caller takes it out of the map. */
static void drop(struct cron_job *job)
{
    MAP_FOREACH(entry, &job->overlays) {
        slots_overlay(job->cron->slots, map_key(entry), 0, NULL);
    }
    map_release(&job->overlays);
    probe_abandon(job->probe);
    timer_free(job->timer);
    cron_plan_release(&job->plan);
    free(job->name);
    free(job);
}

struct cron *cron_new(struct slots *slots, loop_fn *changed, void *context)
{
    struct cron *cron = NEW(struct cron);

    *cron = (struct cron){ slots, changed, context, { .ignores_case = true } };
    return cron;
}

int cron_check_config(struct config *config, struct error *error)
{
    AUTO_STRINGS names = { 0 };
    int status = 0;

    config_list(config, "STARTD_CRON_JOBLIST", &names);
    ARRAY_FOREACH(name, &names) {
        struct cron_plan plan = { 0 };

        status = status < 0 ? -1 : cron_plan_read(config, *name, &plan, error);
        cron_plan_release(&plan);
    }
    return status;
}

/* Takes the job of that name out of `cron->jobs`, if it stays as it is; or else makes one. */
static struct cron_job *renew(struct cron *cron, const char *name)
{
    struct cron_job *job = map_get(&cron->jobs, name);
    struct cron_plan plan = { 0 };
    struct error checked_before;

    (void)cron_plan_read(cron->slots->daemon->config, name, &plan, &checked_before);
    if (job != NULL && text_equal(job->plan.summary.data, plan.summary.data)) {
        if (job->probe != NULL && plan.hears_of_reconfig) {
            probe_signal(job->probe, SIGHUP);
        } else if (job->probe == NULL && plan.reruns_at_reconfig) {
            timer_after(job->timer, 0);
        }
        cron_plan_release(&plan);
        return map_remove(&cron->jobs, name);
    }
    job = NEW(struct cron_job);
    *job = (struct cron_job){ cron, xstrdup(name), plan, .timer = timer_new(on_due, job) };
    timer_after(job->timer, 0);
    return job;
}

void cron_configure(struct cron *cron)
{
    struct map wanted = { .ignores_case = true };
    AUTO_STRINGS names = { 0 };

    config_list(cron->slots->daemon->config, "STARTD_CRON_JOBLIST", &names);
    ARRAY_FOREACH(name, &names) {
        if (map_get(&wanted, *name) == NULL) {
            map_put(&wanted, *name, renew(cron, *name));
        }
    }
    MAP_FOREACH(entry, &cron->jobs) {
        drop(map_value(entry));
    }
    map_release(&cron->jobs);
    cron->jobs = wanted;
}
