#include "daemons/shadow/porter.h"

#include <math.h>

#include "daemons/shadow/errand.h"
#include "lib/classad/evaluate.h"
#include "lib/daemon/link.h"
#include "lib/job/run.h"
#include "lib/job/spool.h"
#include "lib/job/substitution.h"

/* Anyone who knows the claim's id can connect. The oldest unproven caller makes room. */
enum {
    CALLER_LIMIT = 8
};

/* A run's attempts at transfers are numbered, and the first is for its inputs. */
enum {
    FIRST_OUTPUT_STEP = 2
};

struct caller {
    struct porter *porter;
    struct link *link;
};

struct porter {
    const struct site *site;
    tls_lookup_fn *lookup;
    void *lookup_context;
    struct caller callers[CALLER_LIMIT];
    size_t caller_count; /* of all time */

    struct line line; /* while no errand has it */
    struct watch *request;
    struct errand *errand;
    struct chore *chore;

    struct classad *order; /* NULL between turns */
    struct classad *job;
    struct classad *slot;
};

static void drop_line(struct porter *porter)
{
    watch_free(TAKE(porter->request));
    line_close(&porter->line);
}

static void on_request(void *context);

static void await_request(struct porter *porter)
{
    if (porter->line.tls != NULL && porter->chore == NULL) {
        porter->request = watch_new(porter->line.fd, WATCH_READ, on_request, porter);
        watch_enable(porter->request, true);
    }
}

static void work(struct chore *chore, void *context)
{
    errand_run(chore, ((struct porter *)context)->errand);
}

static void on_errand_done(void *context)
{
    struct porter *porter = context;
    AUTO_FREE struct errand *errand = TAKE(porter->errand);

    porter->chore = NULL;
    if (porter->line.tls == NULL) {
        porter->line = errand->line;
    } else {
        line_close(&errand->line);
    }
    plan_free(errand->plan);
    free(errand->spool_folder);
    free(errand->side);
    await_request(porter);
}

static struct transfer_plan *plan_of(const struct porter *porter, struct error *error)
{
    AUTO(classad) *job = job_substitute_warily(porter->job, porter->slot, error);

    if (job != NULL && !classad_boolean(job, "UsesFileTransfer", false)) {
        error_set(error, "the job transfers no files to this slot");
        return NULL;
    }
    return job ? plan_new(job, error) : NULL;
}

static void on_request(void *context)
{
    struct porter *porter = context;
    const struct classad *order = porter->order;

    if (order == NULL) {
        drop_line(porter);
        return;
    }

    struct errand *errand = porter->errand = NEW(struct errand);

    errand->plan = plan_of(porter, &errand->no_plan);
    errand->run_number = run_id_of(order).number;
    errand->is_output = classad_boolean(order, "IsOutput", false);
    errand->is_first_output =
        errand->run_number == 1 && classad_integer(order, "Step", 0) == FIRST_OUTPUT_STEP;
    errand->limit_bytes = classad_integer(order, "LimitBytes", 0);
    errand->remains_limit_bytes = classad_integer(order, "RemainsLimitBytes", 0);
    errand->side = xasprintf("at access point %s", site_text(porter->site, "FULL_HOSTNAME"));
    errand->spool_folder = spool_of_job(site_text(porter->site, "SPOOL"),
                                        classad_string(porter->job, "Owner", ""), job_id_of(order));
    errand->line = porter->line;
    porter->line = (struct line){ 0 };
    watch_free(TAKE(porter->request));
    porter->chore = chore_start(work, on_errand_done, porter);
}

static void on_caller_proven(void *context)
{
    struct caller *caller = context;
    struct porter *porter = caller->porter;

    drop_line(porter);
    chore_cancel(porter->chore);
    porter->line.tls = link_dissolve(TAKE(caller->link), &porter->line.fd);
    await_request(porter);
}

static void on_caller_failed(const struct error *why, void *context)
{
    (void)why;
    link_free(TAKE(((struct caller *)context)->link));
}

void porter_take_connection(struct porter *porter, int fd)
{
    static const struct link_callbacks callbacks = { .secured = on_caller_proven,
                                                     .broken = on_caller_failed };
    struct caller *caller = &porter->callers[porter->caller_count++ % CALLER_LIMIT];

    link_free(caller->link);
    caller->porter = porter;
    caller->link = link_new(fd, tls_server_new(fd, porter->lookup, porter->lookup_context),
                            &callbacks, caller);
}

/* The job's own limit takes the place of the site's. A negative one is none. */
static int64_t limit_bytes(const struct porter *porter, const char *attribute, const char *knob)
{
    AUTO(expr) *site_limit = site_formula(porter->site, knob);
    const struct expr *limit = classad_lookup(porter->job, attribute) ?: site_limit;
    double megabytes = -1;

    if (limit != NULL) {
        (void)value_to_real(expr_evaluate(limit, porter->job, NULL), &megabytes);
    }
    return megabytes >= 0 ? (int64_t)fmin(ldexp(megabytes, 20), 1e18) : INT64_MAX;
}

void porter_begin_turn(struct porter *porter, struct classad *order, struct classad *job,
                       struct classad *slot)
{
    porter_end_turn(porter, false);
    porter->order = classad_ref(order);
    porter->job = classad_ref(job);
    porter->slot = slot;
    classad_set_integer(order, "LimitBytes",
                        classad_boolean(order, "IsOutput", false)
                            ? limit_bytes(porter, "MaxTransferOutputMB", "MAX_TRANSFER_OUTPUT_MB")
                            : limit_bytes(porter, "MaxTransferInputMB", "MAX_TRANSFER_INPUT_MB"));
    classad_set_integer(order, "RemainsLimitBytes",
                        config_integer(porter->site->config, "MAX_FAILED_OUTPUT_MB") << 20);
}

void porter_end_turn(struct porter *porter, bool has_failed)
{
    if (has_failed) {
        chore_cancel(porter->chore);
    }
    classad_unref(TAKE(porter->order));
    classad_unref(TAKE(porter->job));
}

void porter_reset(struct porter *porter)
{
    porter_end_turn(porter, true);
    drop_line(porter);
}

void porter_abandon(struct porter *porter)
{
    chore_abandon(porter->chore);
}

struct porter *porter_new(const struct site *site, tls_lookup_fn *lookup, void *context)
{
    struct porter *porter = NEW(struct porter);

    *porter = (struct porter){ .site = site, .lookup = lookup, .lookup_context = context };
    return porter;
}
