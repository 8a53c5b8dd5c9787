#include "daemons/shadow/courier.h"

#include <string.h>

#include "lib/daemon/log.h"
#include "lib/job/credential.h"

struct courier {
    struct desk *desk;
    int64_t started_epoch;
};

/* One epoch's deliveries. It is with the worker or waits for its timer, and ends by itself. */
struct round {
    struct desk *desk;
    int64_t epoch;
    struct timer *timer;
    struct credentials credentials;
    struct buffer *contents; /* of each, as last read */
    bool *has_changed;
    int status;
    struct error error;
    bool was_reported;
    bool was_failing;
};

static bool ends(struct round *round)
{
    if (round->epoch == round->desk->epoch) {
        return false;
    }
    for (size_t i = 0; i < round->credentials.count; i++) {
        buffer_release(&round->contents[i]);
    }
    credentials_release(&round->credentials);
    timer_free(round->timer);
    free(round->contents);
    free(round->has_changed);
    free(round);
    return true;
}

/* One that cannot be read may be in the middle of its renewal, so the job keeps what it has. */
static void read_all(void *context)
{
    struct round *round = context;

    round->status = 0;
    for (size_t i = 0; i < round->credentials.count; i++) {
        struct buffer *known = &round->contents[i];
        AUTO_BUFFER found = { 0 };

        if (credential_read(round->credentials.items[i].source, &found, &round->error) < 0) {
            round->status = -1;
        } else if (found.length != known->length ||
                   memcmp(buffer_text(&found), buffer_text(known), found.length) != 0) {
            buffer_truncate(known, 0);
            buffer_add(known, found.data, found.length);
            round->has_changed[i] = true;
        }
    }
}

static void report(const struct desk *desk, const struct error *failure)
{
    AUTO(classad) *header = message_header("credentials-sent");

    if (failure != NULL) {
        desk_put_failure(header, failure);
    }
    desk_answer(desk, desk->epoch, header, NULL);
}

static void send_changed(void *context)
{
    struct round *round = context;

    if (ends(round)) {
        return;
    }
    for (size_t i = 0; i < round->credentials.count; i++) {
        if (round->has_changed[i]) {
            AUTO(classad) *header = message_header("credential");

            classad_set_string(header, "Name", round->credentials.items[i].name);
            desk_answer(round->desk, round->epoch, header, &round->contents[i]);
            round->has_changed[i] = false;
        }
    }
    if (!round->was_reported) {
        report(round->desk, round->status < 0 ? &round->error : NULL);
    } else if (round->status < 0 && !round->was_failing) {
        log_warning("a job keeps an old credential: %s", round->error.message);
    }
    round->was_reported = true;
    round->was_failing = round->status < 0;
    timer_after(round->timer,
                1000 * config_integer(round->desk->site->config, "SHADOW_CHECKPROXY_INTERVAL"));
}

static void on_due(void *context)
{
    struct round *round = context;

    if (!ends(round)) {
        desk_run(round->desk, read_all, send_changed, round);
    }
}

void courier_start(struct courier *courier)
{
    struct desk *desk = courier->desk;
    const char *oauth_folder = config_text(desk->site->config, "SEC_CREDENTIAL_DIRECTORY_OAUTH");
    AUTO_CREDENTIALS credentials = { 0 };
    struct error error;

    if (courier->started_epoch == desk->epoch) {
        return;
    }
    courier->started_epoch = desk->epoch;
    if (credentials_of(desk->job, oauth_folder, &credentials, &error) < 0) {
        report(desk, &error);
        return;
    }

    struct round *round = NEW(struct round);

    *round = (struct round){
        .desk = desk,
        .epoch = desk->epoch,
        .timer = timer_new(on_due, round),
        .credentials = credentials,
        .contents = xcalloc(credentials.count + 1, sizeof(*round->contents)),
        .has_changed = xcalloc(credentials.count + 1, sizeof(*round->has_changed)),
    };
    credentials = (struct credentials){ 0 };
    on_due(round);
}

struct courier *courier_new(struct desk *desk)
{
    struct courier *courier = NEW(struct courier);

    courier->desk = desk;
    return courier;
}
