/* issue.c - a match, from its signing until both its startd and its schedd have answered. */
#include "daemons/negotiator/negotiator.h"
#include "lib/base/clock.h"
#include "lib/base/unique_id.h"
#include "lib/classad/evaluate.h"
#include "lib/daemon/log.h"

/* Longer than a startd tries to reach the schedd. */
enum {
    MATCH_LIFETIME_MS = 30 * 1000
};

/* How soon a slot that has refused a demand is tried for it again. */
enum {
    REFUSAL_MEMORY_MS = 5 * 1000
};

struct issued {
    struct match *match;
    int64_t expires_ms;
};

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

void issue_match(struct match *match, void *context)
{
    struct negotiator *negotiator = context;
    const struct autocluster *autocluster = match->demand_data;
    const struct unique_id id = unique_id_new();
    const char *startd = classad_string(match->slot_ad, "StartdName", "");
    const struct token_field fields[] = {
        { "scope", CLAIM_SCOPE },     { "jti", id.text },
        { "sub", autocluster->user }, { "schedd", autocluster->schedd->name },
        { "startd", startd },         { 0 },
    };
    struct error error;
    AUTO(token) *token = token_issue(negotiator->daemon.key, fields, &error);
    AUTO(classad) *order = classad_new();
    struct issued *issued = NEW(struct issued);

    *issued = (struct issued){ match, clock_steady_ms() + MATCH_LIFETIME_MS };
    map_put(&negotiator->issued, id.text, issued);
    timer_within(negotiator->expiry, MATCH_LIFETIME_MS);
    if (token == NULL) {
        log_warning("cannot sign a match for %s: %s", autocluster->user, error.message);
        return;
    }
    classad_set_string(order, "Claim", id.text);
    classad_set_string(order, "Token", token_text(token));
    classad_set_string(order, "Slot", classad_string(match->slot_ad, "Name", ""));
    classad_set_string(order, "ScheddAddress", autocluster->schedd->address);
    classad_set_string(order, "AutoCluster", autocluster->id);
    post(negotiator, startd, order, match->job_ad);
}

void issue_flush(struct negotiator *negotiator)
{
    MAP_FOREACH(entry, &negotiator->outbox) {
        AUTO_FREE struct buffer *body = map_value(entry);

        send_matches(negotiator, map_key(entry), body);
    }
    map_release(&negotiator->outbox);
}

static void retire(struct negotiator *negotiator, const char *id)
{
    AUTO_FREE struct issued *issued = map_remove(&negotiator->issued, id);

    match_free(issued->match);
}

void issue_expire(void *context)
{
    struct negotiator *negotiator = context;
    const int64_t now_ms = clock_steady_ms();

    MAP_FOREACH(entry, &negotiator->issued) {
        const struct issued *issued = map_value(entry);

        if (issued->expires_ms > now_ms) {
            timer_after(negotiator->expiry, issued->expires_ms - now_ms);
            return;
        }
        retire(negotiator, map_key(entry));
        timer_soon(negotiator->pass);
    }
}

typedef void answer_fn(struct negotiator *negotiator, struct match *match,
                       const struct classad *answer);

static int take_answers(struct request *request, answer_fn *apply, struct error *error)
{
    struct negotiator *negotiator = request->context;

    while (message_has_more(request->message)) {
        AUTO(classad) *answer = message_next_ad(request->message, error);

        if (answer == NULL) {
            return -1;
        }

        const char *id = classad_string(answer, "Claim", "");
        const struct issued *issued = map_get(&negotiator->issued, id);

        if (issued == NULL) {
            continue;
        }
        apply(negotiator, issued->match, answer);
        if (match_is_released(issued->match)) {
            retire(negotiator, id);
        }
        timer_soon(negotiator->pass);
    }
    return 0;
}

static void note_refusal(struct negotiator *negotiator, struct match *match, const char *refusal)
{
    const struct autocluster *autocluster = match_refuse(match);
    AUTO(classad) *header = message_header("match-refused");
    AUTO_FREE char *reason = xasprintf("%s: %s", match->slot_name, refusal);

    timer_within(negotiator->interval, REFUSAL_MEMORY_MS);
    if (autocluster != NULL) {
        classad_set_string(header, "AutoCluster", autocluster->id);
        classad_set_string(header, "Reason", reason);
        channel_send(autocluster->schedd->channel, header, NULL);
    }
}

static void apply_verdict(struct negotiator *negotiator, struct match *match,
                          const struct classad *verdict)
{
    const char *refusal = classad_string(verdict, "Refusal", NULL);

    if (refusal != NULL && !match_is_stale(match)) {
        note_refusal(negotiator, match, refusal);
    }
    match_release_slot(match);
    if (refusal != NULL) {
        match_release_demand(match);
    }
}

int handle_matches_taken(struct request *request, struct error *error)
{
    return take_answers(request, apply_verdict, error);
}

static void apply_settlement(struct negotiator *negotiator, struct match *match,
                             const struct classad *settlement)
{
    const char *refusal = classad_string(settlement, "Refusal", NULL);

    if (refusal != NULL) {
        note_refusal(negotiator, match, refusal);
    }
    match_release_demand(match);
}

int handle_matches_settled(struct request *request, struct error *error)
{
    return take_answers(request, apply_settlement, error);
}
