#include "tools/condor_run/vigil.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#include "lib/base/clock.h"
#include "lib/base/text.h"
#include "lib/classad/evaluate.h"
#include "lib/job/run.h"
#include "lib/report/cluster_feed.h"
#include "lib/why/ask.h"
#include "tools/condor_run/interruption.h"

enum {
    /* How long the job may be idle, or the schedd lost, before that is explained. */
    FIRST_EXPLANATION_MS = 3000,
    RAREST_EXPLANATION_MS = 10 * 60 * 1000,
    RETRY_MS = CLUSTER_FEED_RETRY_MS,
};

struct vigil {
    const struct job_plan *plan;
    struct relay *relay;
    int32_t cluster;
    struct cluster_feed *feed;       /* NULL until the schedd has been reached */
    const struct cluster_state *job; /* NULL until it has been heard of */
    char *cause;                     /* of the wait, as last explained */
    int64_t explain_at_ms;           /* INT64_MAX while nothing is waited for */
    int64_t patience_ms;
    bool has_failed; /* and has said why */
    bool has_removed;
};

static const struct destination schedd = { .service = SERVICE_SCHEDD };

PRINTF_LIKE(1, 2) static void say(const char *format, ...)
{
    va_list arguments;
    AUTO_BUFFER line = { 0 };

    va_start(arguments, format);

    AUTO_FREE char *text = xvasprintf(format, arguments);

    va_end(arguments);
    text_add_printable(&line, text);
    fprintf(stderr, "condor_run: %s\n", buffer_text(&line));
}

/* False if that is the cause which was given last. */
static bool is_new_cause(struct vigil *vigil, const char *cause)
{
    const bool is_new = vigil->cause == NULL || !text_equal(vigil->cause, cause);

    free(vigil->cause);
    vigil->cause = xstrdup(cause);
    return is_new;
}

static void explain_idleness(struct vigil *vigil)
{
    AUTO_FREE char *id = xasprintf("%d.0", vigil->cluster);
    struct error error;
    AUTO(why_answer) *answer = why_ask(
        vigil->plan->config, &(struct why_question){ .subject = id, .schedd = schedd }, &error);
    const struct why_finding *finding = answer ? answer->findings.items[0] : NULL;

    /* It has started meanwhile, or is about to. Standard error is the command's. */
    if (finding != NULL && (answer->idle_count == 0 || text_equal(finding->cause, "starting"))) {
        return;
    }
    if (!is_new_cause(vigil, finding ? finding->cause : "unknown")) {
        return;
    }
    if (finding == NULL) {
        say("job %s is idle: %s", id, error.message);
        return;
    }
    say("%s", finding->verdict);
    if (strstr(finding->verdict, "FileSystemDomain") != NULL) {
        say("with -sandbox or -send, the command needs no shared file system");
    }
    say("still waiting; Ctrl-C removes the job, and condor_why %s says more", id);
}

static bool is_ending(const struct vigil *vigil)
{
    return vigil->has_failed || interruption() != 0;
}

/* A person who has held it may release it. Any other hold would last for good. */
static void judge_hold(struct vigil *vigil)
{
    const struct classad *ad = vigil->job->ad;
    const int64_t code = classad_integer(ad, "HoldReasonCode", 0);
    const char *reason = classad_string(ad, "HoldReason", "no reason is given");
    const bool may_run =
        vigil->plan->errand->is_shell_line || classad_integer(ad, "NumJobStarts", 0) == 0;

    if ((code == HOLD_BY_USER || code == HOLD_AT_SUBMIT) && may_run) {
        if (is_new_cause(vigil, "held")) {
            say("job %d.0 is held: %s", vigil->cluster, reason);
            say("still waiting; condor_release %d.0 lets it run, and Ctrl-C removes it",
                vigil->cluster);
        }
        return;
    }
    say("job %d.0 was held, and is being removed: %s", vigil->cluster, reason);
    if (code == HOLD_OUT_OF_RESOURCES) {
        say("-memory and -disk ask for more");
    }
    vigil->has_failed = true;
}

static void judge_wait(struct vigil *vigil, const char *trouble)
{
    const int64_t now_ms = clock_steady_ms();

    if (trouble == NULL && (vigil->job == NULL || vigil->job->counts[STANDING_IDLE] == 0)) {
        vigil->explain_at_ms = INT64_MAX;
    } else if (vigil->explain_at_ms == INT64_MAX) {
        vigil->patience_ms = FIRST_EXPLANATION_MS;
        vigil->explain_at_ms = now_ms + vigil->patience_ms;
    } else if (now_ms >= vigil->explain_at_ms) {
        vigil->patience_ms = MIN(2 * vigil->patience_ms, RAREST_EXPLANATION_MS);
        vigil->explain_at_ms = now_ms + vigil->patience_ms;
        if (trouble == NULL) {
            explain_idleness(vigil);
        } else if (is_new_cause(vigil, "no schedd")) {
            say("waiting for the schedd: %s", trouble);
        }
    }
}

/* Returns true once the job has left the queue. */
static bool take_news(struct vigil *vigil, struct classad *request)
{
    struct error error;

    if (vigil->feed == NULL) {
        vigil->feed = cluster_feed_open(vigil->plan->config, &schedd, request, &error);
        if (vigil->feed == NULL) {
            judge_wait(vigil, error.message);
            return false;
        }
        cluster_feed_expect(vigil->feed, vigil->cluster);
    }
    (void)cluster_feed_advance(vigil->feed);
    if (cluster_feed_is_current(vigil->feed)) {
        const struct cluster_states *states = cluster_feed_states(vigil->feed);

        vigil->job = states->count > 0 ? states->items[0] : NULL;
        if (vigil->job == NULL || vigil->job->has_left) {
            return true;
        }
        if (vigil->job->counts[STANDING_HELD] > 0 && !is_ending(vigil)) {
            judge_hold(vigil);
        }
    }
    if (!is_ending(vigil)) {
        judge_wait(vigil, cluster_feed_trouble(vigil->feed));
    }
    return false;
}

/* Returns true if more may be ready. */
static bool pass_output(struct vigil *vigil)
{
    struct error error;
    const int status = relay_pass_on(vigil->relay, &error);

    if (status < 0 && error.number == EPIPE) {
        interrupt(SIGPIPE);
    } else if (status < 0 && interruption() == 0) {
        say("%s", error.message);
        vigil->has_failed = true;
    }
    return status != 0;
}

static void remove_job(struct vigil *vigil)
{
    AUTO_FREE char *reason =
        interruption() != 0 ? xasprintf("its condor_run got SIG%s", sigabbrev_np(interruption()))
                            : xstrdup("its condor_run has given up");
    struct error error;

    vigil->has_removed = job_remove(vigil->plan->config, vigil->cluster, reason, &error) == 0;
    if (!vigil->has_removed && is_new_cause(vigil, "no removal")) {
        say("job %d.0 will be removed once the schedd lets it: %s", vigil->cluster, error.message);
    }
    /* Then the job need not send the rest of what nobody will read. */
    if (vigil->has_removed && relay_is_broken(vigil->relay)) {
        relay_remove_folder(vigil->relay);
    }
}

static void wait_for_more(const struct vigil *vigil, bool streams)
{
    struct pollfd wanted[] = {
        { vigil->feed ? cluster_feed_fd(vigil->feed) : -1, POLLIN, 0 },
        { streams ? relay_fd(vigil->relay) : -1, POLLIN, 0 },
        { is_ending(vigil) ? -1 : interruption_fd(), POLLIN, 0 },
    };
    const bool retries = wanted[0].fd < 0 || (streams && wanted[1].fd < 0) ||
                         (is_ending(vigil) && !vigil->has_removed);
    const int64_t left_ms = is_ending(vigil) ? INT32_MAX : vigil->explain_at_ms - clock_steady_ms();

    (void)poll(wanted, COUNT_OF(wanted), (int)MAX(0, MIN(left_ms, retries ? RETRY_MS : INT32_MAX)));
}

static int outcome_of(const struct vigil *vigil)
{
    const struct cluster_state *job = vigil->job;

    if (is_ending(vigil)) {
        return interruption() != 0 ? -interruption() : EXIT_TROUBLE;
    }
    if (job == NULL || job->forgotten_count > 0) {
        say("job %d.0 has left the queue, and the history does not say how", vigil->cluster);
        return EXIT_TROUBLE;
    }
    if (job->counts[STANDING_REMOVED] == 0) {
        return job->counts[STANDING_FAILED] > 0 ? job->first_failure : EXIT_SUCCESS;
    }

    const char *reason = classad_string(job->ad, "RemoveReason", "no reason is given");

    if (strstr(reason, ONLY_ONCE) != NULL) {
        say("job %d.0 lost its machine before it had ended, and is not run twice", vigil->cluster);
    } else {
        say("job %d.0 was removed: %s", vigil->cluster, reason);
    }
    return EXIT_TROUBLE;
}

int vigil_keep(const struct job_plan *plan, struct relay *relay, int32_t cluster)
{
    struct vigil vigil = {
        .plan = plan, .relay = relay, .cluster = cluster, .explain_at_ms = INT64_MAX
    };
    const bool streams = !plan->errand->is_shell_line;
    AUTO(classad) *request = message_header("watch-clusters");
    AUTO_FREE char *id = xasprintf("%d", cluster);

    classad_set_string(request, "Jobs", id);
    while (!take_news(&vigil, request)) {
        const bool has_more = streams && pass_output(&vigil);

        if (is_ending(&vigil) && !vigil.has_removed) {
            remove_job(&vigil);
        }
        if (!has_more) {
            wait_for_more(&vigil, streams);
        }
    }
    while (pass_output(&vigil)) {
    }

    const int outcome = outcome_of(&vigil);

    cluster_feed_free(vigil.feed);
    free(vigil.cause);
    return outcome;
}
