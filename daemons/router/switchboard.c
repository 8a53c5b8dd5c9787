#include "daemons/router/switchboard.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>

#include "daemons/cedar/packet.h"
#include "daemons/cedar/shared_port.h"
#include "lib/auth/tls.h"
#include "lib/base/text.h"
#include "lib/daemon/inheritance.h"
#include "lib/daemon/listener.h"
#include "lib/daemon/log.h"
#include "lib/daemon/loop.h"

enum {
    TLS_HANDSHAKE_TYPE = 0x16,
    RECORD_HEADER_BYTES = 5,
    GREETING_TIMEOUT_MS = 20 * 1000,
    /* How many connections may wait for one daemon, beyond what the kernel holds. */
    BACKLOG_LIMIT = 10000,
};

struct caller {
    struct switchboard *switchboard;
    int fd;
    int awaited_bytes;
    struct watch *readable;
    struct timer *deadline;
    TAILQ_ENTRY(caller) line;
};

/* Gives up the caller but for its socket. */
static int caller_end(struct caller *caller)
{
    const int fd = caller->fd;

    TAILQ_REMOVE(&caller->switchboard->callers, caller, line);
    caller->switchboard->caller_count--;
    watch_free(caller->readable);
    timer_free(caller->deadline);
    free(caller);
    return fd;
}

static void hang_up(void *context)
{
    AUTO_CLOSE int fd = caller_end(context);
}

static void await_bytes(struct caller *caller, int count)
{
    caller->awaited_bytes = count;
    (void)setsockopt(caller->fd, SOL_SOCKET, SO_RCVLOWAT, &count, sizeof(count));
}

static void put_through(struct caller *caller, enum service service, const char *name)
{
    struct postbox *route = service < SERVICE_COUNT ? caller->switchboard->routes[service] : NULL;

    if (route == NULL || strlen(name) >= SERVER_NAME_SIZE ||
        postbox_backlog(route) > BACKLOG_LIMIT) {
        hang_up(caller);
        return;
    }
    if (caller->awaited_bytes > 1) {
        await_bytes(caller, 1);
    }
    postbox_send(route, name, strlen(name), caller_end(caller));
}

static void route_tls(struct caller *caller, const unsigned char *record, size_t length)
{
    AUTO_FREE char *name = tls_requested_name(record, length) ?: xstrdup("");

    put_through(caller, text_after(name, CLAIM_NAME_PREFIX) ? SERVICE_SCHEDD : service_named(name),
                name);
}

/* A call to a daemon that has no front door goes to one that has, to be refused by name. */
static void route_cedar(struct caller *caller, unsigned char *packet, size_t length)
{
    const struct switchboard *switchboard = caller->switchboard;
    const char *socket_name = shared_port_name(packet, length);
    const enum service host =
        switchboard->routes[SERVICE_COLLECTOR] ? SERVICE_COLLECTOR : SERVICE_SCHEDD;
    const enum service wanted = socket_name ? service_named(socket_name) : host;

    if (wanted == SERVICE_COUNT ||
        (socket_name != NULL && recv(caller->fd, packet, length, 0) != (ssize_t)length)) {
        hang_up(caller);
        return;
    }

    AUTO_FREE char *name = xasprintf(CEDAR_NAME_PREFIX "%s", service_names[wanted].name);

    put_through(caller, wanted == SERVICE_SCHEDD ? wanted : host, name);
}

/* How many bytes its first record or packet has, as far as these tell. */
static size_t greeting_length(const struct caller *caller, const unsigned char *bytes, size_t count)
{
    static bool is_told;

    if (bytes[0] == TLS_HANDSHAKE_TYPE) {
        return RECORD_HEADER_BYTES + (count < RECORD_HEADER_BYTES ? 0 : bytes[3] << 8 | bytes[4]);
    }
    if (config_boolean(caller->switchboard->config, "ENABLE_CEDAR")) {
        return packet_length(bytes, count);
    }
    if (bytes[0] <= 1 && !is_told) {
        is_told = true;
        log_warning(
            "callers that speak HTCondor's protocol are turned away: ENABLE_CEDAR is false");
    }
    return SIZE_MAX;
}

static void on_readable(void *context)
{
    struct caller *caller = context;
    unsigned char record[RECORD_HEADER_BYTES + TLS_RECORD_BYTES];
    const ssize_t count = recv(caller->fd, record, sizeof(record), MSG_PEEK);

    if (count < 0 && errno == EAGAIN) {
        return;
    }
    /* Being woken with less than was awaited means that the caller has hung up. */
    const size_t needed =
        count < caller->awaited_bytes ? SIZE_MAX : greeting_length(caller, record, count);

    if (needed > sizeof(record)) {
        hang_up(caller);
    } else if ((size_t)count < needed) {
        await_bytes(caller, (int)needed);
    } else if (record[0] == TLS_HANDSHAKE_TYPE) {
        route_tls(caller, record, needed);
    } else {
        route_cedar(caller, record, needed);
    }
}

static void on_accepted(int fd, void *context)
{
    struct switchboard *switchboard = context;
    struct caller *caller = NEW(struct caller);

    /* An honest caller speaks at once, so the one that has been silent longest makes room. */
    if (switchboard->caller_count >= listener_capacity()) {
        hang_up(TAILQ_FIRST(&switchboard->callers));
    }
    *caller = (struct caller){
        .switchboard = switchboard,
        .fd = fd,
        .awaited_bytes = 1,
        .readable = watch_new(fd, WATCH_READ, on_readable, caller),
        .deadline = timer_new(hang_up, caller),
    };
    TAILQ_INSERT_TAIL(&switchboard->callers, caller, line);
    switchboard->caller_count++;
    watch_enable(caller->readable, true);
    timer_after(caller->deadline, GREETING_TIMEOUT_MS);
}

void switchboard_start(struct switchboard *switchboard, struct config *config)
{
    int is_listening = 0;
    socklen_t size = sizeof(is_listening);

    switchboard->config = config;
    TAILQ_INIT(&switchboard->callers);
    for (enum service service = 0; service < SERVICE_COUNT; service++) {
        switchboard->routes[service] =
            service_is_listed(config, service) ? postbox_new(FD_FIRST_ROUTE + (int)service) : NULL;
    }
    /* Otherwise this host only dials out. */
    if (getsockopt(FD_PUBLIC, SOL_SOCKET, SO_ACCEPTCONN, &is_listening, &size) == 0) {
        listener_start(FD_PUBLIC, on_accepted, switchboard);
    }
}
