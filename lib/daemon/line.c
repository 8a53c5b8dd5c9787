#include "lib/daemon/line.h"

#include <errno.h>
#include <poll.h>
#include <unistd.h>

#include "lib/daemon/inheritance.h"
#include "lib/wire/address.h"

enum {
    DIAL_TIMEOUT_MS = 20 * 1000,
    NO_TIMEOUT = -1
};

/* Takes the result of a step of TLS, and waits if that asks for it. Returns the bytes it moved. */
static ssize_t follow(const struct line *line, ssize_t step, int timeout_ms, struct error *error)
{
    struct pollfd inputs[] = {
        { line->fd, step == TLS_WANTS_WRITE ? POLLOUT : POLLIN, 0 },
        { chore_cancel_fd(line->chore), POLLIN, 0 },
    };

    if (step == TLS_CLOSED || step == TLS_FAILED) {
        return -1;
    }
    if (step < 0 && TEMP_FAILURE_RETRY(poll(inputs, COUNT_OF(inputs), timeout_ms)) <= 0) {
        return error_set(error, "the peer does not answer");
    }
    if (chore_is_cancelled(line->chore)) {
        return error_set(error, "it was called off");
    }
    return step > 0 ? step : 0;
}

static int read_line(void *context, void *bytes, size_t length, struct error *error)
{
    const struct line *line = context;
    ssize_t count = 0;

    for (size_t done = 0; done < length && count >= 0; done += count) {
        count = follow(line, tls_read(line->tls, (char *)bytes + done, length - done, error),
                       NO_TIMEOUT, error);
    }
    return count < 0 ? -1 : 0;
}

static int write_line(void *context, const void *bytes, size_t length, struct error *error)
{
    const struct line *line = context;
    ssize_t count = 0;

    for (size_t done = 0; done < length && count >= 0; done += count) {
        count = follow(line, tls_write(line->tls, (const char *)bytes + done, length - done, error),
                       NO_TIMEOUT, error);
    }
    return count < 0 ? -1 : 0;
}

static bool has_input(void *context)
{
    return poll(&(struct pollfd){ ((struct line *)context)->fd, POLLIN, 0 }, 1, 0) > 0;
}

static void hang_up(void *context)
{
    (void)shutdown(((struct line *)context)->fd, SHUT_WR);
}

struct conduit line_conduit(struct line *line, const struct chore *chore)
{
    line->chore = chore;
    return (struct conduit){ line, read_line, write_line, has_input, hang_up };
}

int line_dial(struct line *line, const char *address, const struct token *token,
              const struct chore *chore, struct error *error)
{
    AUTO_FREE char *name =
        xasprintf(CLAIM_NAME_PREFIX "%s" LINE_NAME_SUFFIX, token_get(token, "jti", ""));
    struct address parsed;

    if (address_parse(address, 0, &parsed, error) < 0) {
        return -1;
    }

    AUTO(addrinfo) *place = address_resolve(&parsed, AI_NUMERICHOST, error);
    const int fd = place ? address_connect(place, error) : -1;
    ssize_t progress = 0;

    if (fd < 0) {
        return -1;
    }
    *line = (struct line){ tls_client_new(fd, token, name), fd, chore };
    while (progress == 0) {
        progress = follow(line, tls_handshake(line->tls, error), DIAL_TIMEOUT_MS, error);
    }
    if (progress < 0) {
        line_close(line);
        return -1;
    }
    return 0;
}

void line_close(struct line *line)
{
    if (line->tls != NULL) {
        tls_free(TAKE(line->tls));
        close_at(&line->fd);
    }
}
