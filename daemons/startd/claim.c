/* claim.c - one claim on a slot, from its match to its starter's end. */
#include "daemons/startd/claim.h"

#include <string.h>
#include <sys/param.h>

#include "daemons/startd/accounts.h"
#include "lib/base/clock.h"
#include "lib/base/text.h"
#include "lib/classad/evaluate.h"

enum {
    OFFER_PATIENCE_MS = 20 * 1000,
    /* After this long, a starter that has been told to go is killed. */
    RELEASE_PATIENCE_MS = 2 * 1000,
};

static void end(struct claim *claim, const char *reason)
{
    struct startd *startd = claim->schedd->startd;
    struct slot *slot = claim->slot;
    const bool was_backfill = slot->tenancy.is_backfill;
    AUTO(classad) *header = message_header("claim-ended");

    classad_set_string(header, "Claim", claim->id);
    classad_set_string(header, "Reason", reason);
    channel_send_ad(dialer_channel(claim->schedd->dialer), header, NULL);
    claim->schedd->last_used_ms = clock_steady_ms();
    map_remove(&claim->schedd->claims, claim->id);
    cache_client_free(claim->cache);
    image_use_free(claim->image);
    tenancy_end(slot);
    if (slot->parent != NULL) {
        slot_merge_back(slot);
    } else {
        warden_review(startd, slot);
    }
    timer_free(claim->timer);
    timer_free(claim->review);
    free(claim->end_reason);
    token_free(claim->token);
    if (map_get(&startd->lent_accounts, claim->account) == claim) {
        map_remove(&startd->lent_accounts, claim->account);
    }
    free(claim->account);
    free(claim);
    if (--startd->claim_count == 0 && startd->exit != NULL) {
        timer_after(startd->exit, 0);
    }
    guests_note_claims(startd, NULL);
    departure_note_claim_ended(startd);
    drain_note_claim_ended(startd, was_backfill);
}

static void on_timer(void *context)
{
    struct claim *claim = context;

    if (claim->starter != NULL) {
        child_kill(claim->starter);
    } else if (claim->end_reason != NULL) {
        end(claim, claim->end_reason);
    } else {
        AUTO_FREE char *trouble =
            xasprintf("the schedd at %s did not answer an offer", claim->schedd->address);

        troubles_note(&claim->schedd->startd->troubles, claim->account, trouble, clock_steady_ms());
        end(claim, "the offer was not answered in time");
    }
}

static void review(void *context)
{
    const struct claim *claim = context;

    warden_review(claim->schedd->startd, claim->slot);
}

static void on_starter_ended(const struct error *why, bool is_failure, void *context)
{
    struct claim *claim = context;

    if (is_failure && claim->run_count == 0 && claim->end_reason == NULL) {
        troubles_note(&claim->schedd->startd->troubles, claim->account, why->message,
                      clock_steady_ms());
    }
    end(claim, claim->end_reason ? claim->end_reason : why->message);
}

bool claim_is_accepted(const struct claim *claim)
{
    return claim->starter != NULL;
}

void claim_offer(const struct claim *claim)
{
    AUTO(classad) *header = message_header("offer-claim");

    classad_set_string(header, "Token", token_text(claim->token));
    channel_send_ad(dialer_channel(claim->schedd->dialer), header, claim->slot->ad);
}

void claim_accept(struct claim *claim)
{
    struct startd *startd = claim->schedd->startd;
    AUTO_FREE char *scope = xasprintf("%s %s", token_get(claim->token, "sub", ""),
                                      token_get(claim->token, "schedd", ""));
    const struct child_owner owner = { starter_commands, claim, on_starter_ended };
    AUTO(classad) *header = message_header("serve-claim");

    if (claim->end_reason != NULL) {
        return; /* it ends on this turn of the loop */
    }
    timer_cancel(claim->timer);
    claim->cache = cache_client_new(startd->input_cache, scope, tell_of_cached_input, claim);
    claim->starter = child_start(startd->spawner, ROLE_CLAIM, claim->account, &owner);
    classad_set_string(header, "Token", token_text(claim->token));
    classad_set_string(header, "ScheddAddress", claim->schedd->address);
    classad_set_integer(header, "WorkLife",
                        config_integer(startd->daemon.config, "CLAIM_WORKLIFE"));
    channel_send_ad(child_channel(claim->starter), header, NULL);
}

void claim_tell(const struct claim *claim, const struct classad *notice)
{
    if (claim->starter != NULL) {
        channel_send_ad(child_channel(claim->starter), notice, NULL);
    }
}

static void tell_to_end(struct claim *claim, const char *command, const char *reason)
{
    AUTO(classad) *notice = message_header(command);

    claim->end_reason = claim->end_reason ?: xstrdup(reason);
    classad_set_string(notice, "Reason", reason);
    claim_tell(claim, notice);
}

void claim_release(struct claim *claim)
{
    tell_to_end(claim, "release", "the schedd has ended the claim");
    if (claim->starter != NULL) {
        timer_within(claim->timer, RELEASE_PATIENCE_MS);
    } else {
        end(claim, claim->end_reason);
    }
}

void claim_close(struct claim *claim, const char *reason)
{
    /* A starter keeps a result for as long as its lease lasts, unless it is vacated. */
    const bool is_urgent = claim->slot->all->is_withdrawn && claim->slot->tenancy.job == NULL;

    tell_to_end(claim, is_urgent ? "vacate" : "retire", reason);
    if (claim->starter == NULL) {
        timer_soon(claim->timer);
    }
}

void claim_outdate(struct claim *claim)
{
    claim->is_outdated = claim->starter != NULL;
    if (claim->run_count > 0) {
        claim_close(claim, "the execute host has a new configuration");
    }
}

void claim_kill_starter(const struct claim *claim)
{
    child_kill(claim->starter);
}

void claim_wake_at(const struct claim *claim, int64_t time_ms)
{
    timer_cancel(claim->review);
    if (time_ms != 0) {
        timer_after(claim->review, MAX(time_ms - clock_steady_ms(), 0));
    }
}

static int take_match(struct startd *startd, const struct classad *match, const struct classad *job,
                      struct error *error)
{
    AUTO(token) *token = token_parse(classad_string(match, "Token", ""), error);
    const char *user = token ? token_get(token, "sub", "") : NULL;
    AUTO_FREE char *account = token ? account_for(startd, user, error) : NULL;

    if (account == NULL || guests_check(startd, user, error) < 0 ||
        troubles_check(&startd->troubles, account, clock_steady_ms(), error) < 0) {
        return -1;
    }

    struct slot *slot = slots_claim(startd->slots, classad_string(match, "Slot", ""), job, error);

    if (slot == NULL) {
        return -1;
    }

    struct claim *claim = NEW(struct claim);

    *claim = (struct claim){
        .schedd = schedd_at(startd, classad_string(match, "ScheddAddress", "")),
        .id = token_get(token, "jti", ""),
        .account = TAKE(account),
        .slot = slot,
        .timer = timer_new(on_timer, claim),
        .review = timer_new(review, claim),
        .began_ms = clock_steady_ms(),
    };
    tenancy_begin(slot, claim, user, token_get(token, "schedd", ""),
                  startd->drain.phase != DRAIN_NONE);
    tenancy_show_terms(slot, job);
    claim->token = TAKE(token);
    map_put(&claim->schedd->claims, claim->id, claim);
    map_put(&startd->lent_accounts, claim->account, claim);
    startd->claim_count++;
    guests_note_claims(startd, user);
    timer_after(claim->timer, OFFER_PATIENCE_MS);
    review(claim);
    claim_offer(claim);
    return 0;
}

/* The negotiator's picture may be out of date, so the ranks are compared again. */
int handle_preempt_claim(struct request *request, struct error *error)
{
    struct startd *startd = request->context;
    const struct classad *order = request->header;
    struct slot *slot = map_get(&startd->slots->by_name, classad_string(order, "Slot", ""));
    const struct claim *claim = slot ? slot->tenancy.claim : NULL;

    (void)error;
    if (claim == NULL || !text_equal(claim->id, classad_string(order, "Claim", ""))) {
        return 0;
    }

    const double lead = classad_real(order, "Rank", 0) - classad_real(slot->ad, "CurrentRank", 0);
    const bool is_by_rank = classad_boolean(order, "IsByRank", false);

    if (classad_boolean(order, "IsCalledOff", false)) {
        slot->tenancy.preempted_by = NULL;
    } else if (is_by_rank ? lead > 0 : lead >= 0) {
        slot->tenancy.preempted_by = is_by_rank
                                         ? "preempted by a job that the machine's RANK prefers"
                                         : "preempted by a user with a better priority";
    }
    warden_review(startd, slot);
    return 0;
}

int handle_take_matches(struct request *request, struct error *error)
{
    struct startd *startd = request->context;
    AUTO(classad) *header = message_header("matches-taken");
    AUTO_BUFFER verdicts = { 0 };

    while (message_has_more(request->message)) {
        AUTO(classad) *match = message_next_ad(request->message, error);
        AUTO(classad) *job = match ? message_next_ad(request->message, error) : NULL;

        if (job == NULL) {
            return -1;
        }
        if (take_match(startd, match, job, error) < 0) {
            classad_set_string(match, "Refusal", error->message);
        }
        classad_remove(match, "Token");
        classad_encode(match, CLASSAD_WHOLE, &verdicts);
    }
    /* The negotiator lets go of what it holds for a match when the ads already show it taken. */
    advertiser_flush(startd->daemon.advertiser);
    channel_send(request->channel, header, &verdicts);
    return 0;
}
