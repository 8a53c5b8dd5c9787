#include "daemons/shadow/services.h"

#include "daemons/shadow/chirp_sessions.h"
#include "daemons/shadow/courier.h"
#include "daemons/shadow/file_calls.h"
#include "daemons/shadow/stream_writer.h"
#include "lib/job/stream.h"

struct services {
    struct desk desk;
    struct channel *schedd;
    bool is_starter_told; /* that the shadow has a job's ad */
    struct channel_owner for_starter;
    struct channel_owner for_schedd;

    struct courier *courier;
    struct stream_writer streams;
    struct chirp_sessions chirp;
    struct file_calls files;
};

static void begin_epoch(struct services *services)
{
    services->desk.epoch++;
    chirp_sessions_close_all(&services->chirp);
    if (services->desk.starter != NULL && services->desk.job != NULL &&
        !services->is_starter_told) {
        services->is_starter_told = true;
        channel_say(services->desk.starter, "shadow-ready");
    }
}

void services_set_schedd(struct services *services, struct channel *schedd)
{
    services->schedd = schedd;
}

void services_set_starter(struct services *services, struct channel *starter)
{
    services->desk.starter = starter;
    services->is_starter_told = false;
    begin_epoch(services);
}

void services_set_job(struct services *services, struct classad *job, struct classad *slot)
{
    AUTO(classad) *last = services->desk.job;

    services->desk.job = classad_ref(job);
    services->desk.slot = slot;
    if (last == NULL || !run_id_equal(run_id_of(last), run_id_of(job))) {
        begin_epoch(services);
    }
}

static int handle_want_credentials(struct request *request, struct error *error)
{
    const struct services *services = request->context;

    (void)error;
    if (desk_is_current(&services->desk, request)) {
        courier_start(services->courier);
    }
    return 0;
}

static int handle_stream_piece(struct request *request, struct error *error)
{
    struct services *services = request->context;

    return desk_is_current(&services->desk, request)
               ? stream_writer_take(&services->streams, request, error)
               : 0;
}

static int handle_chirp_files(struct request *request, struct error *error)
{
    struct services *services = request->context;

    return desk_is_current(&services->desk, request)
               ? chirp_sessions_serve(&services->chirp, request, error)
               : 0;
}

static int handle_chirp_closed(struct request *request, struct error *error)
{
    struct services *services = request->context;

    (void)error;
    chirp_sessions_close(&services->chirp, request);
    return 0;
}

static int handle_file_call(struct request *request, struct error *error)
{
    struct services *services = request->context;

    return desk_is_current(&services->desk, request)
               ? file_calls_serve(&services->files, request, error)
               : 0;
}

/* The schedd judges these, against the job as it is now. */
static int pass_to_schedd(struct request *request, struct error *error)
{
    const struct services *services = request->context;

    if (request->message->end - request->message->body > STREAM_PIECE_BYTES) {
        return error_set(error, "the starter sends more than its schedd has a use for");
    }
    channel_forward(services->schedd, request);
    return 0;
}

static int pass_to_starter(struct request *request, struct error *error)
{
    const struct services *services = request->context;

    (void)error;
    if (services->desk.starter != NULL) {
        channel_forward(services->desk.starter, request);
    }
    return 0;
}

static const struct command starter_commands[] = {
    { .name = "want-credentials", .access = ACCESS_PARTNER, .handle = handle_want_credentials },
    { .name = "stream-piece", .access = ACCESS_PARTNER, .handle = handle_stream_piece },
    { .name = "file-call", .access = ACCESS_PARTNER, .handle = handle_file_call },
    { .name = "chirp-files", .access = ACCESS_PARTNER, .handle = handle_chirp_files },
    { .name = "chirp-closed", .access = ACCESS_PARTNER, .handle = handle_chirp_closed },
    { .name = "chirp-job", .access = ACCESS_PARTNER, .handle = pass_to_schedd },
    { .name = "chirp-delayed", .access = ACCESS_PARTNER, .handle = pass_to_schedd },
    { .name = "visited", .access = ACCESS_PARTNER, .handle = pass_to_schedd },
    { .name = "peeked", .access = ACCESS_PARTNER, .handle = pass_to_schedd },
    { 0 },
};

static const struct command schedd_commands[] = {
    { .name = "chirp-answer", .access = ACCESS_PARTNER, .handle = pass_to_starter },
    { .name = "visit", .access = ACCESS_PARTNER, .handle = pass_to_starter },
    { .name = "peek", .access = ACCESS_PARTNER, .handle = pass_to_starter },
    { 0 },
};

const struct channel_owner *services_for_starter(const struct services *services)
{
    return &services->for_starter;
}

const struct channel_owner *services_for_schedd(const struct services *services)
{
    return &services->for_schedd;
}

struct services *services_new(const struct site *site)
{
    struct services *services = NEW(struct services);

    *services = (struct services){
        .desk.site = site,
        .for_starter = { .commands = starter_commands, .context = services },
        .for_schedd = { .commands = schedd_commands, .context = services },
        .courier = courier_new(&services->desk),
        .streams.desk = &services->desk,
        .chirp.desk = &services->desk,
        .files.desk = &services->desk,
    };
    return services;
}
