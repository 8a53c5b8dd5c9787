/* runs.c - what a claim's starter tells and asks of the startd, job by job. */
#include "daemons/startd/claim.h"
#include "lib/base/clock.h"
#include "lib/classad/evaluate.h"
#include "lib/job/run.h"

/* A starter ends its claim at CLAIM_WORKLIFE by itself. After this much more it has no say. */
enum {
    WORKLIFE_SLACK_S = 10
};

static int judge_run(const struct claim *claim, const struct classad *job, struct error *error)
{
    const int64_t worklife_s =
        config_integer(claim->schedd->startd->daemon.config, "CLAIM_WORKLIFE");

    if (claim->end_reason != NULL) {
        return error_set(error, "%s", claim->end_reason);
    }
    if (claim->run_count > 0 && worklife_s >= 0 &&
        clock_steady_ms() - claim->began_ms >= 1000 * (worklife_s + WORKLIFE_SLACK_S)) {
        return error_set(error, "the claim is older than CLAIM_WORKLIFE");
    }
    if (slot_is_overcommitted(claim->slot)) {
        return error_set(error,
                         "jobs that outgrew their requests have used up the machine's memory");
    }
    return slot_check_job(claim->slot, job, error);
}

/* The starter passes on the schedd's order, and waits for this verdict. */
static int handle_check_run(struct request *request, struct error *error)
{
    struct claim *claim = request->context;
    AUTO(classad) *job = layers_next_ad(request->message, &claim->schedd->startd->cluster, error);
    AUTO(classad) *verdict = message_header("run-checked");

    if (job == NULL) {
        return -1;
    }
    if (judge_run(claim, job, error) < 0) {
        classad_set_string(verdict, "Refusal", error->message);
    } else {
        claim->run_count++;
        tally_count(&claim->schedd->startd->job_starts, clock_steady_ms());
        tenancy_begin_job(claim->slot, job);
        slot_renew_load(claim->slot);
        warden_review(claim->schedd->startd, claim->slot);
        (void)warden_show_retirement(claim->schedd->startd, claim->slot);
    }
    channel_send_layers(child_channel(claim->starter), verdict, claim->slot->ad);
    if (claim->is_outdated) {
        claim_outdate(claim);
    }
    return 0;
}

static void note_cpu(const struct claim *claim, const struct classad *report)
{
    const double cpu_s =
        classad_real(report, "RemoteUserCpu", 0) + classad_real(report, "RemoteSysCpu", 0);

    claim->schedd->startd->sensors.jobs.pending_cpu_s += tenancy_note_cpu(claim->slot, cpu_s);
}

static int handle_run_usage(struct request *request, struct error *error)
{
    struct claim *claim = request->context;

    (void)error;
    if (claim->slot->tenancy.job != NULL) {
        note_cpu(claim, request->header);
        tenancy_note_usage(claim->slot, request->header);
        slot_publish(claim->slot, ADVERTISE_SOON);
        warden_review(claim->schedd->startd, claim->slot);
    }
    return 0;
}

static int handle_run_over(struct request *request, struct error *error)
{
    struct claim *claim = request->context;
    struct troubles *troubles = &claim->schedd->startd->troubles;

    (void)error;
    image_use_free(TAKE(claim->image));
    if (claim->slot->tenancy.job == NULL) {
        return 0; /* it was refused here */
    }
    if (classad_integer(request->header, "Outcome", 0) == RUN_REFUSED) {
        troubles_note(troubles, claim->account, classad_string(request->header, "Reason", ""),
                      clock_steady_ms());
    } else {
        troubles_clear(troubles, claim->account);
    }
    note_cpu(claim, request->header);
    tenancy_end_job(claim->slot);
    warden_review(claim->schedd->startd, claim->slot);
    if (claim->end_reason != NULL) {
        claim_close(claim, claim->end_reason);
    }
    return 0;
}

void tell_of_cached_input(int fd, bool is_awaited, void *context)
{
    const struct claim *claim = context;
    struct channel *starter = child_channel(claim->starter);
    AUTO_CLOSE int found_fd = fd;
    AUTO(classad) *missing = message_header("input-missing");

    classad_set_boolean(missing, "IsAwaited", is_awaited);
    if (found_fd >= 0 && starter != NULL) {
        channel_send_fd(starter, "input-found", take_fd(&found_fd));
    } else {
        claim_tell(claim, missing);
    }
}

static int handle_find_input(struct request *request, struct error *error)
{
    (void)error;
    cache_find(((struct claim *)request->context)->cache,
               classad_string(request->header, "Key", ""),
               classad_integer(request->header, "Size", 0));
    return 0;
}

static int handle_keep_input(struct request *request, struct error *error)
{
    (void)error;
    cache_keep(((struct claim *)request->context)->cache, channel_take_fd(request->channel));
    return 0;
}

static int handle_forgo_input(struct request *request, struct error *error)
{
    (void)error;
    cache_keep(((struct claim *)request->context)->cache, -1);
    return 0;
}

static void tell_of_image(const struct classad *answer, void *context)
{
    AUTO(classad) *header = message_header("image-found");

    channel_send_ad(child_channel(((struct claim *)context)->starter), header, answer);
}

static int handle_find_image(struct request *request, struct error *error)
{
    struct claim *claim = request->context;

    (void)error;
    image_use_free(claim->image);
    claim->image = images_ask(claim->schedd->startd->images, request->header, tell_of_image, claim);
    return 0;
}

/* A starter runs as the user, and is believed only about its own claim. */
const struct command starter_commands[] = {
    { .name = "start-run", .access = ACCESS_PARTNER, .handle = handle_check_run },
    { .name = "stop-run", .access = ACCESS_PARTNER, .handle = handle_check_run },
    { .name = "run-usage", .access = ACCESS_PARTNER, .handle = handle_run_usage },
    { .name = "run-over", .access = ACCESS_PARTNER, .handle = handle_run_over },
    { .name = "find-input", .access = ACCESS_PARTNER, .handle = handle_find_input },
    { .name = "keep-input", .access = ACCESS_PARTNER, .handle = handle_keep_input },
    { .name = "forgo-input", .access = ACCESS_PARTNER, .handle = handle_forgo_input },
    { .name = "find-image", .access = ACCESS_PARTNER, .handle = handle_find_image },
    { 0 },
};
