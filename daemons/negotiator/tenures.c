/* tenures.c - a claim, from the signing of its match until its schedd gives it back. */
#include <sys/param.h>

#include "daemons/negotiator/ledger.h"
#include "lib/base/clock.h"
#include "lib/base/text.h"
#include "lib/base/unique_id.h"
#include "lib/classad/evaluate.h"
#include "lib/daemon/log.h"
#include "lib/job/accounting.h"

enum {
    /* Longer than a startd tries to reach the schedd. */
    MATCH_LIFETIME_MS = 30 * 1000,
    /* How soon a slot that has refused a demand is tried for it again. */
    REFUSAL_MEMORY_MS = 5 * 1000,
};

/* Far beyond any run's, and far from the end of the type. */
#define LONGEST_TIME_MS (INT64_C(1) << 42)

static void send_matches(const struct negotiator *negotiator, const char *startd,
                         struct buffer *body)
{
    struct channel *collector = advertiser_channel(negotiator->daemon.advertiser);
    AUTO(classad) *header = message_header("take-matches");

    classad_set_string(header, "Startd", startd);
    if (collector != NULL && body->length > 0) {
        channel_send(collector, header, body);
    }
    buffer_release(body);
}

static void post(struct negotiator *negotiator, const char *startd, const struct classad *order,
                 const struct classad *job)
{
    struct buffer *body = map_get(&negotiator->outbox, startd);

    if (body == NULL) {
        body = NEW(struct buffer);
        map_put(&negotiator->outbox, startd, body);
    }
    classad_encode(order, CLASSAD_WHOLE, body);
    classad_encode(job, CLASSAD_WHOLE, body);
    if (body->length >= FRAME_SLICE_BYTES) {
        send_matches(negotiator, startd, body);
    }
}

void tenures_flush(struct negotiator *negotiator)
{
    MAP_FOREACH(entry, &negotiator->outbox) {
        AUTO_FREE struct buffer *body = map_value(entry);

        send_matches(negotiator, map_key(entry), body);
    }
    map_release(&negotiator->outbox);
}

static struct tenure *tenure_new(struct schedd *schedd, const char *id)
{
    struct tenure *tenure = NEW(struct tenure);

    *tenure = (struct tenure){ .schedd = schedd, .began_s = clock_wall_s() };
    tenure->id = map_add(&schedd->tenures, id, tenure);
    return tenure;
}

void tenure_free(struct tenure *tenure)
{
    map_remove(&tenure->schedd->negotiator->under_way, tenure->id);
    claim_free(tenure->claim);
    map_remove(&tenure->schedd->tenures, tenure->id);
    free(tenure);
}

void *tenure_issue(const struct match *match, void *context)
{
    struct negotiator *negotiator = context;
    const struct autocluster *autocluster = match->demand_data;
    struct schedd *schedd = autocluster->schedd;
    const struct unique_id id = unique_id_new();
    const char *startd = classad_string(match->slot_ad, "StartdName", "");
    const char *user = classad_string(match->job_ad, "User", "");
    const struct token_field fields[] = {
        { "scope", CLAIM_SCOPE },
        { "jti", id.text },
        { "sub", user },
        { "schedd", schedd->name },
        { "startd", startd },
        { "session", schedd->session },
        { "jobs", autocluster->id },
        { match->is_recalled ? "recalled" : NULL, "true" },
        { 0 },
    };
    struct error error;
    AUTO(token) *token = token_issue(negotiator->daemon.key, fields, &error);
    AUTO(classad) *order = classad_new();
    struct tenure *tenure = tenure_new(schedd, id.text);

    tenure->claim = match->claim;
    tenure->expires_ms = clock_steady_ms() + MATCH_LIFETIME_MS;
    map_put(&negotiator->under_way, id.text, tenure);
    timer_within(negotiator->expiry, MATCH_LIFETIME_MS);
    if (token == NULL) {
        log_warning("cannot sign a match for %s: %s", user, error.message);
        return tenure;
    }
    classad_set_string(order, "Claim", id.text);
    classad_set_string(order, "Token", token_text(token));
    classad_set_string(order, "Slot", classad_string(match->slot_ad, "Name", ""));
    classad_set_string(order, "ScheddAddress", schedd->address);
    post(negotiator, startd, order, match->job_ad);
    return tenure;
}

/* A schedd that is away may have taken the claim, so that stays charged. */
void tenures_expire(void *context)
{
    struct negotiator *negotiator = context;
    const int64_t now_ms = clock_steady_ms();

    (void)matchmaker_now(negotiator);
    MAP_FOREACH(entry, &negotiator->under_way) {
        struct tenure *tenure = map_value(entry);

        if (tenure->expires_ms > now_ms) {
            timer_after(negotiator->expiry, tenure->expires_ms - now_ms);
            return;
        }
        if (tenure->is_held || tenure->schedd->channel == NULL) {
            claim_release_slot(tenure->claim);
            map_remove(&negotiator->under_way, tenure->id);
        } else {
            tenure_free(tenure);
        }
        cycles_note_change(negotiator);
    }
}

void tenures_doubt(struct negotiator *negotiator, const char *slot_name)
{
    MAP_FOREACH(entry, &negotiator->under_way) {
        const struct tenure *tenure = map_value(entry);

        if (slot_name == NULL || text_equal_nocase(slot_name, claim_slot_name(tenure->claim))) {
            claim_release_slot(tenure->claim);
            claim_release_demand(tenure->claim);
            cycles_note_change(negotiator);
        }
    }
}

static void note_refusal(struct tenure *tenure, const char *refusal)
{
    const struct autocluster *autocluster = claim_refuse(tenure->claim);
    AUTO(classad) *header = message_header("match-refused");
    AUTO_FREE char *reason = xasprintf("%s: %s", claim_slot_name(tenure->claim), refusal);

    timer_within(tenure->schedd->negotiator->interval, REFUSAL_MEMORY_MS);
    if (autocluster != NULL) {
        classad_set_string(header, "AutoCluster", autocluster->id);
        classad_set_string(header, "Reason", reason);
        channel_send(autocluster->schedd->channel, header, NULL);
    }
}

static void note_answer(const struct tenure *tenure)
{
    struct negotiator *negotiator = tenure->schedd->negotiator;

    if (tenure->has_verdict && tenure->is_held) {
        map_remove(&negotiator->under_way, tenure->id);
    }
    cycles_note_change(negotiator);
}

static void take_verdict(struct tenure *tenure, const char *refusal)
{
    if (refusal != NULL && !claim_is_stale(tenure->claim)) {
        note_refusal(tenure, refusal);
    }
    tenure->has_verdict = true;
    claim_release_slot(tenure->claim);
    note_answer(tenure);
    if (refusal != NULL && !tenure->is_held) {
        tenure_free(tenure);
    }
}

int handle_matches_taken(struct request *request, struct error *error)
{
    const struct negotiator *negotiator = request->context;

    (void)matchmaker_now(negotiator);
    while (message_has_more(request->message)) {
        AUTO(classad) *verdict = message_next_ad(request->message, error);

        if (verdict == NULL) {
            return -1;
        }

        struct tenure *tenure =
            map_get(&negotiator->under_way, classad_string(verdict, "Claim", ""));

        if (tenure != NULL) {
            take_verdict(tenure, classad_string(verdict, "Refusal", NULL));
        }
    }
    return 0;
}

static int64_t time_in(const struct classad *report, const char *name, int64_t least_ms)
{
    return MAX(least_ms, MIN(classad_integer(report, name, least_ms), LONGEST_TIME_MS));
}

static struct tenure *restore(struct schedd *schedd, const char *id, const struct classad *report)
{
    struct tenure *tenure = tenure_new(schedd, id);
    const int64_t age_s = time_in(report, "ClaimAgeMs", 0) / 1000;
    const int64_t unseen_s = schedd->is_awaited ? clock_wall_s() - schedd->seen_s : 0;

    tenure->has_verdict = true;
    tenure->began_s -= age_s;
    tenure->claim =
        claim_restore(schedd->negotiator->matchmaker, report, (double)MIN(unseen_s, age_s), tenure);
    return tenure;
}

static void note_lease(struct schedd *schedd, int64_t lease_ms)
{
    if (schedd->is_lease_assumed ? lease_ms != schedd->lease_ms : lease_ms > schedd->lease_ms) {
        schedd->lease_ms = lease_ms;
        ledger_save(schedd->negotiator->ledger, NULL);
    }
    schedd->is_lease_assumed = false;
}

static void take_report(struct schedd *schedd, const struct classad *report)
{
    const char *id = classad_string(report, "Claim", "");
    const char *refusal = classad_string(report, "Refusal", NULL);
    struct tenure *tenure = map_get(&schedd->tenures, id);

    if (classad_boolean(report, "IsGone", false)) {
        if (tenure != NULL && refusal != NULL) {
            note_refusal(tenure, refusal);
        }
        if (tenure != NULL) {
            tenure_free(tenure);
            cycles_note_change(schedd->negotiator);
        }
        return;
    }
    tenure = tenure ?: restore(schedd, id, report);
    tenure->is_unlisted = false;
    claim_note_run(tenure->claim, classad_string(report, "Name", ""),
                   clock_steady_ms() - time_in(report, "RunAgeMs", 0),
                   time_in(report, "RunLimitMs", NO_RUN_LIMIT));
    note_lease(schedd, time_in(report, "LeaseMs", 1));
    if (!tenure->is_held) {
        tenure->is_held = true;
        claim_release_demand(tenure->claim);
        note_answer(tenure);
    }
}

int handle_claims(struct request *request, struct error *error)
{
    struct schedd *schedd = schedd_of(request, error);

    while (schedd != NULL && message_has_more(request->message)) {
        AUTO(classad) *report = message_next_ad(request->message, error);

        if (report == NULL) {
            return -1;
        }
        take_report(schedd, report);
    }
    return schedd ? 0 : -1;
}
