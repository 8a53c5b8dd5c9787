#include "daemons/starter/services.h"

#include <unistd.h>

#include "daemons/starter/chirp_server.h"
#include "daemons/starter/credentials.h"
#include "daemons/starter/lobby.h"
#include "daemons/starter/peeker.h"
#include "daemons/starter/streamer.h"
#include "lib/base/clock.h"
#include "lib/job/credential.h"

enum {
    STREAMER_COUNT = 2
};

struct services {
    void *context;
    loop_fn *kill;
    struct channel_owner commands;
    struct tether tether;
    services_done_fn *done; /* NULL unless the owner waits */
    bool is_finishing;

    struct credential_store credentials;
    struct streamer *streamers[STREAMER_COUNT];
    struct delayed *delayed;
    struct chirp_server *chirp;
    struct peeker *peeker;
    struct remote_files *files;
    struct lobby *lobby;
};

static bool is_settled(const struct services *services)
{
    for (size_t i = 0; i < STREAMER_COUNT; i++) {
        if (!streamer_is_settled(services->streamers[i])) {
            return false;
        }
    }
    if (!remote_files_is_settled(services->files)) {
        return false;
    }
    if (services->is_finishing) {
        return chirp_server_advance(services->chirp) && peeker_is_settled(services->peeker) &&
               lobby_is_settled(services->lobby);
    }
    return credential_store_is_settled(&services->credentials);
}

static void tell_if_settled(void *context)
{
    struct services *services = context;
    const struct error why = services->tether.failure;
    const int hold_code = services->tether.hold_code;

    if (services->done == NULL || !is_settled(services)) {
        return;
    }
    if (services->is_finishing) {
        chirp_server_close(services->chirp);
        delayed_flush(services->delayed);
    }
    services->tether.hold_code = 0;
    TAKE(services->done)(hold_code, &why, services->context);
}

static void on_doomed(void *context)
{
    const struct services *services = context;

    services->kill(services->context);
}

struct remote_files *services_remote_files(const struct services *services)
{
    return services->files;
}

void services_prepare(struct services *services, const struct classad *job, services_done_fn *done)
{
    services->tether.run = run_id_of(job);
    services->credentials.is_wanted = job_has_credentials(job);
    credential_store_ask(&services->credentials);
    for (size_t i = 0; i < STREAMER_COUNT; i++) {
        streamer_begin(services->streamers[i], job);
    }
    remote_files_prepare(services->files, job);
    services->done = done;
    tell_if_settled(services);
}

int services_open(struct services *services, const struct launcher *launcher, struct classad *job,
                  const struct classad *slot, struct error *error)
{
    for (size_t i = 0; i < STREAMER_COUNT; i++) {
        streamer_open(services->streamers[i], job);
    }
    peeker_open(services->peeker, job);
    lobby_open(services->lobby, launcher, job, slot);
    return chirp_server_open(services->chirp, job, error);
}

void services_finish(struct services *services, services_done_fn *done)
{
    for (size_t i = 0; i < STREAMER_COUNT; i++) {
        streamer_finish(services->streamers[i]);
    }
    peeker_finish(services->peeker);
    remote_files_finish(services->files);
    lobby_finish(services->lobby);
    services->is_finishing = true;
    services->done = done;
    tell_if_settled(services);
}

void services_set_patience(struct services *services, int64_t patience_ms)
{
    services->tether.patience_end_ms = clock_steady_ms() + patience_ms;
}

void services_close(struct services *services)
{
    for (size_t i = 0; i < STREAMER_COUNT; i++) {
        streamer_close(services->streamers[i]);
    }
    chirp_server_close(services->chirp);
    delayed_forget(services->delayed);
    peeker_close(services->peeker);
    remote_files_close(services->files);
    lobby_close(services->lobby);
    services->credentials = (struct credential_store){ .tether = &services->tether };
    services->tether.run = (struct run_id){ 0 };
    services->tether.hold_code = 0;
    services->is_finishing = false;
    services->done = NULL;
}

void services_reconnect(struct services *services)
{
    services->tether.is_shadow_ready = false;
    remote_files_note_shadow(services->files);
    chirp_server_reconnect(services->chirp);
    delayed_repeat(services->delayed);
}

static int handle_shadow_ready(struct request *request, struct error *error)
{
    struct services *services = request->context;

    (void)error;
    services->tether.is_shadow_ready = true;
    remote_files_note_shadow(services->files);
    credential_store_ask(&services->credentials);
    for (size_t i = 0; i < STREAMER_COUNT; i++) {
        streamer_resume(services->streamers[i]);
    }
    (void)chirp_server_advance(services->chirp);
    tell_if_settled(services);
    return 0;
}

static int handle_credential(struct request *request, struct error *error)
{
    struct services *services = request->context;

    (void)error;
    if (tether_is_meant(&services->tether, request)) {
        credential_store_put(&services->credentials, request);
    }
    return 0;
}

static int handle_credentials_sent(struct request *request, struct error *error)
{
    struct services *services = request->context;

    (void)error;
    if (tether_is_meant(&services->tether, request)) {
        credential_store_note_end(&services->credentials, request);
    }
    return 0;
}

static int handle_stream_written(struct request *request, struct error *error)
{
    const struct services *services = request->context;

    (void)error;
    for (size_t i = 0; i < STREAMER_COUNT && tether_is_meant(&services->tether, request); i++) {
        streamer_take_answer(services->streamers[i], request->header);
    }
    return 0;
}

static int handle_chirp_answer(struct request *request, struct error *error)
{
    const struct services *services = request->context;

    (void)error;
    chirp_server_take_answer(services->chirp, request);
    return 0;
}

static int handle_file_answer(struct request *request, struct error *error)
{
    const struct services *services = request->context;

    (void)error;
    remote_files_take_answer(services->files, request);
    return 0;
}

static int handle_peek(struct request *request, struct error *error)
{
    const struct services *services = request->context;

    (void)error;
    peeker_serve(services->peeker, request);
    return 0;
}

static int handle_visit(struct request *request, struct error *error)
{
    const struct services *services = request->context;

    (void)error;
    lobby_serve(services->lobby, request);
    return 0;
}

static const struct command commands[] = {
    { .name = "shadow-ready", .access = ACCESS_PARTNER, .handle = handle_shadow_ready },
    { .name = "credential", .access = ACCESS_PARTNER, .handle = handle_credential },
    { .name = "credentials-sent", .access = ACCESS_PARTNER, .handle = handle_credentials_sent },
    { .name = "stream-written", .access = ACCESS_PARTNER, .handle = handle_stream_written },
    { .name = "chirp-answer", .access = ACCESS_PARTNER, .handle = handle_chirp_answer },
    { .name = "file-answer", .access = ACCESS_PARTNER, .handle = handle_file_answer },
    { .name = "peek", .access = ACCESS_PARTNER, .handle = handle_peek },
    { .name = "visit", .access = ACCESS_PARTNER, .handle = handle_visit },
    { 0 },
};

const struct channel_owner *services_commands(const struct services *services)
{
    return &services->commands;
}

struct services *services_new(const struct site *site, const struct sandbox *sandbox,
                              const struct claim_links *links, loop_fn *kill, void *context)
{
    struct services *services = NEW(struct services);
    struct tether *tether = &services->tether;

    *services = (struct services){
        .context = context,
        .kill = kill,
        .commands = { .commands = commands, .context = services },
        .tether = { site, sandbox, links, .context = services, .settled = tell_if_settled,
                    .doomed = on_doomed },
        .credentials.tether = tether,
        .streamers = { streamer_new(tether, STDOUT_FILENO), streamer_new(tether, STDERR_FILENO) },
        .delayed = delayed_new(tether),
        .peeker = peeker_new(tether),
        .files = remote_files_new(tether),
        .lobby = lobby_new(tether),
    };
    services->chirp = chirp_server_new(tether, services->delayed);
    return services;
}
