#include "daemons/startd/drain.h"

#include <string.h>

#include <inttypes.h>
#include <signal.h>
#include <sys/param.h>

#include "daemons/startd/startd.h"
#include "lib/base/clock.h"
#include "lib/base/text.h"
#include "lib/classad/evaluate.h"
#include "lib/daemon/log.h"
#include "lib/daemon/reconfig.h"

enum {
    LONGEST_DRAIN_REASON = 1024
};

static const char *const haste_words[] = {
    [HASTE_GRACEFUL] = "graceful",
    [HASTE_QUICK] = "quick",
    [HASTE_FAST] = "fast",
};

static const char *const sequel_words[SEQUEL_COUNT] = {
    [SEQUEL_STAY] = "stay",
    [SEQUEL_RESUME] = "resume",
    [SEQUEL_RECONFIG] = "reconfig",
    [SEQUEL_RESTART] = "restart",
};

enum haste drain_haste_for(const struct drain *drain, bool is_backfill)
{
    if (drain->phase == DRAIN_NONE || (is_backfill && drain->awaited_claims > 0)) {
        return HASTE_NONE;
    }
    return is_backfill ? HASTE_QUICK : drain->haste;
}

static void show(struct startd *startd)
{
    slots_overlay_drain(startd->slots, startd->drain.attributes);
    warden_poll(startd);
}

static void resume(void *context)
{
    struct startd *startd = context;
    struct drain *drain = &startd->drain;

    if (drain->phase == DRAIN_NONE || drain->is_final) {
        return;
    }

    AUTO(classad) *during = drain->attributes;

    log_info("draining is over");
    drain->phase = DRAIN_NONE;
    drain->attributes = classad_new();
    classad_set(drain->attributes, "LastDrainStartTime",
                classad_lookup(during, "LastDrainStartTime"));
    classad_set_integer(drain->attributes, "LastDrainStopTime", clock_wall_s());
    show(startd);
}

static void advance(struct startd *startd)
{
    struct drain *drain = &startd->drain;

    if (drain->awaited_claims == 0) {
        classad_set_boolean(drain->attributes, "Requirements", false);
    }
    drain->phase = startd->claim_count > 0 ? DRAIN_UNDER_WAY : DRAIN_DONE;
    show(startd);
    if (drain->phase != DRAIN_DONE) {
        return;
    }
    log_info("the machine is drained");
    if (drain->sequel == SEQUEL_RESTART) {
        (void)raise(SIGTERM); /* the master starts it again, unless it is off */
    } else if (drain->sequel == SEQUEL_RECONFIG) {
        reconfig_alone(&startd->daemon, resume, startd);
    } else if (drain->sequel == SEQUEL_RESUME) {
        resume(startd);
    }
}

void drain_note_claim_ended(struct startd *startd, bool was_backfill)
{
    struct drain *drain = &startd->drain;

    if (drain->phase == DRAIN_UNDER_WAY &&
        ((!was_backfill && --drain->awaited_claims == 0) || startd->claim_count == 0)) {
        advance(startd);
    }
}

/* Its place among the words, of which the first that is there is the default; or -1. */
static int read_choice(const struct classad *request, const char *attribute,
                       const char *const *words, int count, struct error *error)
{
    const char *word = classad_string(request, attribute, NULL);

    for (int i = 0; i < count; i++) {
        if (words[i] != NULL && (word == NULL || text_equal(word, words[i]))) {
            return i;
        }
    }
    return error_set(error, "a drain's %s cannot be %s", attribute, word);
}

static int check_slots(const struct slots *slots, const struct expr *check, struct error *error)
{
    MAP_FOREACH(entry, &slots->by_name) {
        if (check != NULL && !expr_holds(check, ((struct slot *)map_value(entry))->ad, NULL)) {
            return error_set(error,
                             "the -check expression is not true for %s, so nothing is drained",
                             map_key(entry));
        }
    }
    return 0;
}

/* `start` may be NULL. */
static void begin(struct startd *startd, const char *reason, const struct expr *start)
{
    struct drain *drain = &startd->drain;
    AUTO_FREE char *id = xasprintf("%" PRId64, ++drain->request_count);
    AUTO(classad) *before = drain->attributes;

    MAP_FOREACH(entry, &startd->slots->by_name) {
        ((struct slot *)map_value(entry))->tenancy.is_backfill = false;
    }
    drain->awaited_claims = startd->claim_count;
    free(drain->explanation);
    drain->explanation = xasprintf("the machine is being drained: %s", reason);
    drain->attributes = before ? classad_copy(before) : classad_new();
    classad_set_boolean(drain->attributes, "Draining", true);
    classad_set_string(drain->attributes, "DrainReason", reason);
    classad_set_string(drain->attributes, "DrainingRequestId", id);
    classad_set_integer(drain->attributes, "LastDrainStartTime", clock_wall_s());
    if (start != NULL && drain->haste == HASTE_GRACEFUL) {
        classad_set(drain->attributes, "Start", start);
    } else {
        classad_set_boolean(drain->attributes, "Requirements", false);
    }
}

static void begin_as_asked(struct startd *startd, const struct request *request)
{
    AUTO_FREE char *by_whom = xasprintf("by %s", request_author(request));
    const char *reason = classad_string(request->header, "Reason", by_whom);
    AUTO(expr) *usual_start = site_formula(&startd->daemon.site, "DEFAULT_DRAINING_START_EXPR");

    log_info("%s has asked for a drain: %s", request_author(request), reason);
    begin(startd, reason, classad_lookup(request->header, "Start") ?: usual_start);
    classad_set(reply_header(request->reply), "RequestId",
                classad_lookup(startd->drain.attributes, "DrainingRequestId"));
}

void drain_before_exit(enum manner manner, void *context)
{
    struct startd *startd = context;
    struct drain *drain = &startd->drain;
    const enum haste haste = manner == MANNER_PEACEFUL ? HASTE_NONE : HASTE_GRACEFUL;

    drain->haste = drain->phase == DRAIN_NONE ? haste : MAX(drain->haste, haste);
    drain->sequel = SEQUEL_RESTART;
    drain->is_final = true;
    begin(startd, "its startd is stopping", NULL);
    warden_close_claims(startd, drain->explanation);
    advance(startd);
}

int handle_drain(struct request *request, struct error *error)
{
    struct startd *startd = request->context;
    struct drain *drain = &startd->drain;
    const struct classad *header = request->header;
    const int haste = read_choice(header, "Haste", haste_words, COUNT_OF(haste_words), error);
    const int sequel = read_choice(header, "OnCompletion", sequel_words, SEQUEL_COUNT, error);

    if (strlen(classad_string(request->header, "Reason", "")) > LONGEST_DRAIN_REASON) {
        return error_set(error, "a reason can have at most %d bytes", LONGEST_DRAIN_REASON);
    }
    if (haste < 0 || sequel < 0) {
        return -1;
    }
    if (drain->phase != DRAIN_NONE) {
        return error_set(error, "%s; end that first with condor_drain -cancel", drain->explanation);
    }
    warden_poll(startd);
    if (check_slots(startd->slots, classad_lookup(header, "Check"), error) < 0) {
        return -1;
    }
    drain->haste = haste;
    drain->sequel = sequel;
    begin_as_asked(startd, request);
    advance(startd);
    advertiser_flush(startd->daemon.advertiser);
    return 0;
}

int handle_cancel_drain(struct request *request, struct error *error)
{
    struct startd *startd = request->context;
    const struct drain *drain = &startd->drain;
    const char *id = classad_string(request->header, "RequestId", NULL);

    if (drain->is_final) {
        return error_set(error, "the startd is stopping; condor_on has it start again after that");
    }
    if (id != NULL &&
        (drain->phase == DRAIN_NONE ||
         !text_equal(id, classad_string(drain->attributes, "DrainingRequestId", "")))) {
        return error_set(error, "no drain with the request id %s is under way", id);
    }
    resume(startd);
    if (id == NULL) {
        set_aside_end(startd);
    }
    advertiser_flush(startd->daemon.advertiser);
    return 0;
}
