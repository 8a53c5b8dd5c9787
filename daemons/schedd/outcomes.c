#include "daemons/schedd/outcomes.h"

#include <inttypes.h>
#include <sys/param.h>

#include "daemons/schedd/hosts.h"
#include "lib/base/clock.h"
#include "lib/base/text.h"
#include "lib/classad/evaluate.h"
#include "lib/daemon/ad_table.h"
#include "lib/daemon/log.h"
#include "lib/job/run.h"

enum {
    REVIEW_MS = 500,
    REMEMBERED_MACHINES = 5,
};

struct outcomes {
    struct schedd *schedd;
    bool is_on;
    struct suspicion_terms terms;
    struct suspicions *suspicions;
    struct timer *review;
    struct map startds; /* the keys are those in the pool */
};

static void accuse(const char *machine, const char *family, int64_t failures, void *context)
{
    const struct daemon *daemon = &((struct outcomes *)context)->schedd->daemon;
    AUTO(classad) *notice = message_header("machine-fails");
    AUTO_FREE char *reason = xasprintf("%" PRId64 " jobs in a row failed at once, while others of "
                                       "them ran well elsewhere: %.300s",
                                       failures, family);

    log_warning("%s seems broken: %s", machine, reason);
    classad_set_string(notice, "Name", machine);
    classad_set_string(notice, "Reason", reason);
    channel_send_ad(advertiser_channel(daemon->advertiser), notice, NULL);
}

static void review(void *context)
{
    struct outcomes *outcomes = context;

    if (outcomes->is_on && suspicions_are_open(outcomes->suspicions)) {
        suspicions_review(outcomes->suspicions, clock_steady_ms(), accuse, outcomes);
        timer_after(outcomes->review, REVIEW_MS);
    }
}

struct outcomes *outcomes_new(struct schedd *schedd)
{
    struct outcomes *outcomes = NEW(struct outcomes);

    outcomes->schedd = schedd;
    outcomes->suspicions = suspicions_new(&outcomes->terms);
    outcomes->review = timer_new(review, outcomes);
    outcomes->startds.ignores_case = true;
    return outcomes;
}

void outcomes_configure(struct outcomes *outcomes)
{
    struct config *config = outcomes->schedd->daemon.config;

    outcomes->is_on = config_boolean(config, "SET_ASIDE_BROKEN_MACHINES");
    outcomes->terms.failures = config_integer(config, "SET_ASIDE_FAILURES");
    outcomes->terms.quick_ms = 1000 * config_integer(config, "SET_ASIDE_FAILURE_TIME");
    outcomes->terms.bar_ms = 1000 * config_integer(config, "SET_ASIDE_TIME");
    outcomes->terms.longest_bar_ms = 1000 * config_integer(config, "SET_ASIDE_MAX_TIME");
    timer_within(outcomes->review, REVIEW_MS);
}

static char *family_of_cluster(const struct cluster *cluster)
{
    return xasprintf("%s's cluster %d", cluster->owner->user, cluster->id);
}

/* Workflows and scripts submit their jobs one at a time. The name is shown to administrators. */
static char *family_of(const struct job *job)
{
    const char *user = job->cluster->owner->user;
    const int64_t workflow = classad_integer(job->ad, "DAGManJobId", 0);
    const char *program = classad_string(job->ad, "Cmd", "");

    if (workflow > 0) {
        return xasprintf("%s's %.1000s in the DAG %" PRId64, user, program, workflow);
    }
    return classad_integer(job->ad, "TotalSubmitProcs", 1) > 1
               ? family_of_cluster(job->cluster)
               : xasprintf("%s's %.1000s", user, program);
}

struct trial *outcomes_begin(struct outcomes *outcomes, const struct job *job, const char *startd)
{
    AUTO_FREE char *family = outcomes->is_on ? family_of(job) : NULL;

    return family ? trial_begin(outcomes->suspicions, family, startd, clock_steady_ms()) : NULL;
}

void outcomes_forget(struct outcomes *outcomes, const struct cluster *cluster)
{
    AUTO_FREE char *family = family_of_cluster(cluster);

    suspicions_end_family(outcomes->suspicions, family);
}

static enum trial_end end_of(const struct classad *job, const struct happening *happening)
{
    const struct classad *result = happening->details;

    if (classad_lookup(job, "PendingStopReason") != NULL) {
        return TRIAL_VOID;
    }
    if (happening->kind == HAPPENED_EXITED) {
        return classad_integer(result, "ExitCode", -1) ==
                       classad_integer(job, "JobSuccessExitCode", 0)
                   ? TRIAL_PASSED
                   : TRIAL_FAILED;
    }

    const int64_t code = classad_integer(result, "HoldReasonCode", 0);

    return happening->kind == HAPPENED_FAILED && code != HOLD_OUT_OF_RESOURCES &&
                   code != HOLD_BY_MACHINE_POLICY
               ? TRIAL_FAILED
               : TRIAL_VOID;
}

static void remember_failure(struct classad *job, const char *startd)
{
    AUTO_STRINGS earlier = { 0 };
    AUTO_BUFFER names = { 0 };

    buffer_add_text(&names, startd);
    text_split(classad_string(job, "FailedOnMachines", ""), ",", &earlier);
    for (size_t i = 0; i < MIN(earlier.count, REMEMBERED_MACHINES - 1); i++) {
        if (!text_equal_nocase(earlier.items[i], startd)) {
            buffer_printf(&names, ",%s", earlier.items[i]);
        }
    }
    classad_set_string(job, "FailedOnMachines", buffer_text(&names));
}

void outcomes_end(struct outcomes *outcomes, struct trial *trial, struct job *job,
                  const char *startd, const struct happening *happening)
{
    const enum trial_end end = end_of(job->ad, happening);

    if (trial != NULL) {
        trial_finish(trial, end, clock_steady_ms());
    }
    if (end == TRIAL_FAILED && outcomes->is_on && outcomes->terms.has_other_machines) {
        remember_failure(job->ad, startd);
        timer_within(outcomes->review, REVIEW_MS);
    }
}

bool outcomes_bar(const struct outcomes *outcomes, const struct job *job,
                  const struct classad *slot)
{
    if (!outcomes->is_on || !suspicions_are_open(outcomes->suspicions)) {
        return false;
    }

    AUTO_FREE char *family = family_of(job);

    return suspicions_bar(outcomes->suspicions, family, classad_string(slot, "StartdName", ""),
                          clock_steady_ms());
}

bool job_has_failed_on(const struct job *job, const struct classad *slot)
{
    AUTO_STRINGS names = { 0 };
    bool is_listed = false;

    text_split(classad_string(job->ad, "FailedOnMachines", ""), ",", &names);
    ARRAY_FOREACH(name, &names) {
        is_listed |= text_equal_nocase(*name, classad_string(slot, "StartdName", ""));
    }
    return is_listed;
}

/* A machine gets another chance when its time is over, and when its startd starts. */
static void note_change(struct outcomes *outcomes, enum ad_change change, const struct classad *ad)
{
    const char *name = classad_string(ad, "Name", "");

    if (change == AD_DROP) {
        map_remove(&outcomes->startds, name);
    } else {
        map_put(&outcomes->startds, name, outcomes);
    }
    if (!classad_boolean(ad, "SetAside", change != AD_PUT)) {
        suspicions_pardon(outcomes->suspicions, name);
    }
    outcomes->terms.has_other_machines = map_count(&outcomes->startds) > 1;
}

int handle_startd_changes(struct request *request, struct error *error)
{
    const struct schedd *schedd = request->context;
    const enum ad_change change = ad_change_of(request->header);
    struct message unread = *request->message;

    while (message_has_more(&unread)) {
        AUTO(classad) *ad = message_next_ad(&unread, error);

        if (ad == NULL) {
            return -1;
        }
        note_change(schedd->outcomes, change, ad);
    }
    return change == AD_PUT ? handle_startd_ads(request, error) : 0;
}
