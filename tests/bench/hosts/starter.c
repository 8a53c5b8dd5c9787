/* starter.c - what a starter says to its shadow, of a job that runs until it is stopped. */
#include "lib/base/clock.h"
#include "lib/classad/evaluate.h"
#include "lib/daemon/inheritance.h"
#include "lib/job/run.h"
#include "tests/bench/hosts/fleet.h"

enum {
    REPORT_MS = 3000 /* as often as a real one tells of a job that is at work */
};

struct starter {
    struct token *token;
    struct dialer *shadow;
    struct timer *heartbeat;
    int64_t interval_ms;
    struct timer *report;
    struct run_id run;
    double cpu_s;
};

static void beat(void *context)
{
    const struct starter *starter = context;
    AUTO(classad) *header = message_header("heartbeat");

    classad_set_integer(header, "SentMs", clock_steady_ms());
    channel_send_ad(dialer_channel(starter->shadow), header, NULL);
    timer_after(starter->heartbeat, starter->interval_ms);
}

static void report(void *context)
{
    struct starter *starter = context;
    AUTO(classad) *usage = message_header("run-usage");

    starter->cpu_s += REPORT_MS / 1e3;
    run_id_put(starter->run, usage);
    classad_set_real(usage, "RemoteUserCpu", starter->cpu_s);
    classad_set_real(usage, "CpusUsage", 1);
    classad_set_integer(usage, "CurrentMemoryUsage", 1);
    classad_set_integer(usage, "NumPids", 1);
    channel_send_ad(dialer_channel(starter->shadow), usage, NULL);
    timer_after(starter->report, REPORT_MS);
}

static int handle_start_run(struct request *request, struct error *error)
{
    struct starter *starter = request->context;
    AUTO(classad) *news = message_header("run-started");

    (void)error;
    starter->run = run_id_of(request->header);
    run_id_put(starter->run, news);
    timer_after(starter->report, REPORT_MS);
    channel_send(request->channel, news, NULL);
    starter->interval_ms = run_heartbeat_ms(run_lease_ms(request->header));
    timer_within(starter->heartbeat, starter->interval_ms);
    return 0;
}

static int handle_stop_run(struct request *request, struct error *error)
{
    AUTO(classad) *result = message_header("run-ended");

    (void)error;
    run_id_put(run_id_of(request->header), result);
    classad_set_integer(result, "Outcome", RUN_EVICTED);
    channel_send(request->channel, result, NULL);
    return 0;
}

static void on_connected(void *context)
{
    (void)context;
}

struct starter *starter_new(struct token *token, const char *schedd_address)
{
    static const struct command commands[] = {
        { .name = "start-run", .access = ACCESS_PARTNER, .handle = handle_start_run },
        { .name = "stop-run", .access = ACCESS_PARTNER, .handle = handle_stop_run },
        { 0 },
    };
    struct starter *starter = NEW(struct starter);
    AUTO_FREE char *name = xasprintf(CLAIM_NAME_PREFIX "%s", token_get(token, "jti", ""));

    starter->token = token;
    starter->heartbeat = timer_new(beat, starter);
    starter->report = timer_new(report, starter);
    starter->shadow = dialer_new(&(struct dial_plan){ .address = schedd_address,
                                                      .server_name = name,
                                                      .token = token,
                                                      .has_heartbeat = true,
                                                      .commands = commands,
                                                      .commands_context = starter,
                                                      .connected = on_connected });
    return starter;
}

void starter_free(struct starter *starter)
{
    if (starter != NULL) {
        dialer_free(starter->shadow);
        timer_free(starter->heartbeat);
        timer_free(starter->report);
        token_free(starter->token);
        free(starter);
    }
}
