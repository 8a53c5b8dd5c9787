/* claim.c - one claim on a slot, from its match to its starter's end. */
#include <string.h>

#include "daemons/startd/startd.h"
#include "lib/base/clock.h"
#include "lib/base/text.h"
#include "lib/classad/evaluate.h"
#include "lib/job/run.h"

enum {
    OFFER_PATIENCE_MS = 20 * 1000,
    /* After this long, a starter that has been told to go is killed. */
    RELEASE_PATIENCE_MS = 2 * 1000,
    /* A starter ends its claim at CLAIM_WORKLIFE by itself. After this much more it has no say. */
    WORKLIFE_SLACK_S = 10,
};

struct claim {
    struct schedd *schedd;
    struct token *token;
    const char *id;
    char *account;
    char *autocluster;
    struct slot *slot;
    struct child *starter; /* NULL until the schedd accepts */
    struct timer *timer;
    int64_t began_ms;
    int64_t run_count;
    bool is_running;        /* a job that was allowed */
    const char *end_reason; /* why the startd ended it, if it did */
};

static void end(struct claim *claim, const char *reason)
{
    struct startd *startd = claim->schedd->startd;
    AUTO(classad) *header = message_header("claim-ended");

    classad_set_string(header, "Claim", claim->id);
    classad_set_string(header, "Reason", reason);
    channel_send_ad(dialer_channel(claim->schedd->dialer), header, NULL);
    claim->schedd->last_used_ms = clock_steady_ms();
    map_remove(&claim->schedd->claims, claim->id);
    slot_release(claim->slot);
    timer_free(claim->timer);
    token_free(claim->token);
    free(claim->autocluster);
    free(claim->account);
    free(claim);
    if (--startd->claim_count == 0 && startd->exit != NULL) {
        timer_after(startd->exit, 0);
    }
}

static void on_timer(void *context)
{
    struct claim *claim = context;

    if (claim->starter != NULL) {
        child_kill(claim->starter);
    } else {
        AUTO_FREE char *trouble =
            xasprintf("the schedd at %s did not answer an offer", claim->schedd->address);

        troubles_note(&claim->schedd->startd->troubles, claim->account, trouble, clock_steady_ms());
        end(claim, "the offer was not answered in time");
    }
}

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
    return slot_check_job(claim->slot, job, error);
}

/* The starter passes on the schedd's order, and waits for this verdict. */
static int handle_check_run(struct request *request, struct error *error)
{
    struct claim *claim = request->context;
    AUTO(classad) *job = message_next_ad(request->message, error);
    AUTO(classad) *verdict = message_header("run-checked");

    if (job == NULL) {
        return -1;
    }
    if (judge_run(claim, job, error) < 0) {
        classad_set_string(verdict, "Refusal", error->message);
    } else {
        claim->run_count++;
        claim->is_running = true;
        slot_set_job(claim->slot, job);
    }
    channel_send_ad(child_channel(claim->starter), verdict, claim->slot->ad);
    return 0;
}

static int handle_run_over(struct request *request, struct error *error)
{
    struct claim *claim = request->context;
    struct troubles *troubles = &claim->schedd->startd->troubles;

    (void)error;
    if (claim->is_running && classad_integer(request->header, "Outcome", 0) == RUN_REFUSED) {
        troubles_note(troubles, claim->account, classad_string(request->header, "Reason", ""),
                      clock_steady_ms());
    } else if (claim->is_running) {
        troubles_clear(troubles, claim->account);
    }
    claim->is_running = false;
    slot_set_job(claim->slot, NULL);
    return 0;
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
    classad_set_string(header, "AutoCluster", claim->autocluster);
    channel_send_ad(dialer_channel(claim->schedd->dialer), header, claim->slot->ad);
}

void claim_accept(struct claim *claim)
{
    /* A starter runs as the user, and is believed only about its own claim. */
    static const struct command commands[] = {
        { .name = "start-run", .access = ACCESS_PARTNER, .handle = handle_check_run },
        { .name = "stop-run", .access = ACCESS_PARTNER, .handle = handle_check_run },
        { .name = "run-over", .access = ACCESS_PARTNER, .handle = handle_run_over },
        { 0 },
    };
    const struct child_owner owner = { commands, claim, on_starter_ended };
    AUTO(classad) *header = message_header("serve-claim");

    timer_cancel(claim->timer);
    claim->starter =
        child_start(claim->schedd->startd->spawner, ROLE_CLAIM, claim->account, &owner);
    classad_set_string(header, "Token", token_text(claim->token));
    classad_set_string(header, "ScheddAddress", claim->schedd->address);
    classad_set_integer(header, "WorkLife",
                        config_integer(claim->schedd->startd->daemon.config, "CLAIM_WORKLIFE"));
    channel_send_ad(child_channel(claim->starter), header, NULL);
}

static void close_claim(struct claim *claim, const char *command, const char *reason)
{
    AUTO(classad) *header = message_header(command);

    claim->end_reason = reason;
    classad_set_string(header, "Reason", reason);
    if (claim->starter != NULL) {
        channel_send_ad(child_channel(claim->starter), header, NULL);
    } else {
        end(claim, reason);
    }
}

void claim_release(struct claim *claim)
{
    timer_within(claim->timer, RELEASE_PATIENCE_MS);
    close_claim(claim, "release", "the schedd has ended the claim");
}

void claim_vacate(struct claim *claim, const char *reason)
{
    close_claim(claim, "vacate", reason);
}

/* The account that a user's jobs run as here, which the caller frees. */
static char *account_for(const struct site *site, const char *user, struct error *error)
{
    const char *at = strrchr(user, '@');
    AUTO_FREE char *account = at ? xstrndup(user, at - user) : NULL;

    if (at == NULL || !text_equal_nocase(at + 1, site_text(site, "UID_DOMAIN"))) {
        error_set(error, "%s is not of this host's UID_DOMAIN", user);
        return NULL;
    }
    if (site->is_personal && !text_equal(account, site->account.name)) {
        error_set(error, "this host runs jobs for %s alone", site->account.name);
        return NULL;
    }
    return TAKE(account);
}

static int take_match(struct startd *startd, const struct classad *match, const struct classad *job,
                      struct error *error)
{
    AUTO(token) *token = token_parse(classad_string(match, "Token", ""), error);
    const char *user = token ? token_get(token, "sub", "") : NULL;
    AUTO_FREE char *account = token ? account_for(&startd->daemon.site, user, error) : NULL;

    if (account == NULL ||
        troubles_check(&startd->troubles, account, clock_steady_ms(), error) < 0) {
        return -1;
    }

    struct slot *slot =
        slots_claim(startd->slots, classad_string(match, "Slot", ""), job, user, error);

    if (slot == NULL) {
        return -1;
    }

    struct claim *claim = NEW(struct claim);

    *claim = (struct claim){
        .schedd = schedd_at(startd, classad_string(match, "ScheddAddress", "")),
        .id = token_get(token, "jti", ""),
        .account = TAKE(account),
        .autocluster = xstrdup(classad_string(match, "AutoCluster", "")),
        .slot = slot,
        .timer = timer_new(on_timer, claim),
        .began_ms = clock_steady_ms(),
    };
    slot_set_client(slot, token_get(token, "schedd", ""));
    claim->token = TAKE(token);
    map_put(&claim->schedd->claims, claim->id, claim);
    startd->claim_count++;
    timer_after(claim->timer, OFFER_PATIENCE_MS);
    claim_offer(claim);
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
