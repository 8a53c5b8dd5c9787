#include "daemons/starter/staging.h"

#include <errno.h>
#include <string.h>

#include "lib/base/file.h"
#include "lib/job/credential.h"
#include "lib/transfer/sender.h"

int staging_fail(const struct staging *staging, struct error *error)
{
    return error_prefix(error, "%s", staging->side);
}

static int exchange(struct staging *staging, enum cargo cargo, const struct packing_list *list,
                    struct stream *stream, struct error *error)
{
    const struct claim_links *links = staging->links;
    const struct record request = { RECORD_REQUEST, cargo, staging->run_number, NULL, 0 };

    if (staging->line.tls == NULL &&
        line_dial(&staging->line, links->schedd_address, links->token, staging->chore, error) < 0) {
        error->number = ECONNRESET;
        return staging_fail(staging, error);
    }
    stream->conduit = line_conduit(&staging->line, staging->chore);
    if (stream_put(stream, &request, error) < 0) {
        return -1;
    }
    if (list != NULL) {
        return transfer_send(stream, list, false, error);
    }

    const struct stock stock = cached_inputs_stock(&staging->cache, staging->chore);
    const struct reception reception = { .context = staging->sandbox->path,
                                         .limit_bytes = INT64_MAX,
                                         .stock = &stock,
                                         .takes_links = cargo == CARGO_INPUTS };

    return transfer_receive(stream, &reception, error);
}

int staging_send(struct staging *staging, enum cargo cargo, const struct packing_list *list,
                 struct error *error)
{
    AUTO_STREAM stream = { .side = staging->side };
    const int result = exchange(staging, cargo, list, &stream, error);

    staging->moved_bytes[list != NULL] += stream.moved_bytes;
    if (result < 0) {
        line_close(&staging->line);
    }
    return result;
}

int staging_receive(struct staging *staging, enum cargo cargo, struct error *error)
{
    return staging_send(staging, cargo, NULL, error);
}

void url_pairs_add(struct url_pairs *pairs, const char *base, const char *name, const char *path)
{
    const size_t length = *name != '\0' ? strcspn(base, "?") : strlen(base);
    AUTO_BUFFER url = { 0 };

    buffer_add(&url, base, length);
    if (*name != '\0' && base[length - 1] != '/') {
        buffer_add_char(&url, '/');
    }
    for (const unsigned char *byte = (const unsigned char *)name; *byte != '\0'; byte++) {
        if (*byte <= ' ' || *byte > '~' || strchr("\"#%<>?[\\]^`{|}", *byte) != NULL) {
            buffer_printf(&url, "%%%02X", *byte);
        } else {
            buffer_add_char(&url, (char)*byte);
        }
    }
    buffer_add_text(&url, base + length);
    ARRAY_PUSH(&pairs->urls, buffer_take(&url));
    strings_add(&pairs->paths, path);
}

void url_pairs_release(struct url_pairs *pairs)
{
    strings_release(&pairs->urls);
    strings_release(&pairs->paths);
}

struct url_call {
    struct staging *staging;
    const struct url_pairs *pairs;
    struct error *error;
    int result;
};

static void on_urls_moved(const struct error *failure, int64_t bytes, void *context)
{
    struct url_call *call = context;
    struct staging *staging = call->staging;

    if (failure != NULL) {
        *call->error = *failure;
    }
    call->result = failure != NULL ? -1 : 0;
    staging->moved_bytes[staging->task != STAGE_INPUTS] += bytes;
    staging->plugin_run = NULL;
    chore_resume(staging->chore);
}

static void start_plugins(void *context)
{
    struct url_call *call = context;
    struct staging *staging = call->staging;
    const char *sandbox = staging->sandbox->path;
    const size_t count = call->pairs->urls.count;
    AUTO_FREE struct url_move *moves = xcalloc(count, sizeof(*moves));
    AUTO_STRINGS environment = { 0 };

    for (size_t i = 0; i < count; i++) {
        moves[i] = (struct url_move){ call->pairs->urls.items[i], call->pairs->paths.items[i] };
    }
    ARRAY_PUSH(&environment, xasprintf("_CONDOR_JOB_AD=%s/" JOB_AD_FILE, sandbox));
    ARRAY_PUSH(&environment, xasprintf("_CONDOR_MACHINE_AD=%s/" MACHINE_AD_FILE, sandbox));
    credential_variables(staging->job, sandbox, &environment);
    staging->plugin_run = plugin_run_start(
        &(struct plugin_order){ staging->site, sandbox, staging->job, staging->task != STAGE_INPUTS,
                                moves, count, strings_terminated(&environment) },
        on_urls_moved, call);
}

int staging_move_urls(struct staging *staging, const struct url_pairs *pairs, struct error *error)
{
    struct url_call call = { staging, pairs, error, 0 };

    if (pairs->urls.count > 0 && !chore_await(staging->chore, start_plugins, &call)) {
        return error_set(error, "the transfer was called off");
    }
    return call.result < 0 ? staging_fail(staging, error) : 0;
}
