#include "lib/client/transport.h"

#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <sys/param.h>
#include <unistd.h>

#include "lib/base/account.h"
#include "lib/client/tls_module.h"
#include "lib/wire/local.h"

enum {
    READ_BYTES = 64 * 1024
};

struct transport {
    int fd;
    int timeout_s;
    const struct tls_module *module;
    struct tls *tls; /* NULL on a Unix socket */
};

static struct transport *transport_new(struct config *config)
{
    struct transport *transport = NEW(struct transport);

    transport->fd = -1;
    transport->timeout_s = (int)MIN(config_integer(config, "TOOL_TIMEOUT"), INT_MAX / 1000);
    return transport;
}

struct transport *transport_adopt(struct config *config, int fd)
{
    struct transport *transport = transport_new(config);

    transport->fd = fd;
    return transport;
}

/* Acts on a step that moved no bytes: waits for what it wants, or fails. */
static int wait_for(const struct transport *transport, ssize_t result, struct error *error)
{
    struct pollfd wanted = { transport->fd, result == TLS_WANTS_WRITE ? POLLOUT : POLLIN, 0 };

    if (result == TLS_CLOSED) {
        error_set(error, "it closed the connection");
    }
    if (result == TLS_CLOSED || result == TLS_FAILED) {
        return -1;
    }
    if (TEMP_FAILURE_RETRY(poll(&wanted, 1, 1000 * transport->timeout_s)) <= 0) {
        error_format(error, ETIMEDOUT, "it did not answer in %d seconds (TOOL_TIMEOUT)",
                     transport->timeout_s);
        return -1;
    }
    return 0;
}

struct transport *transport_open_local(struct config *config, enum service service,
                                       struct error *error)
{
    AUTO(transport) *transport = transport_new(config);
    AUTO_FREE char *path = local_socket_path(config, service);

    transport->fd = local_connect(path, transport->timeout_s, error);
    if (transport->fd < 0) {
        return NULL;
    }

    /* The master makes the socket: root in a system pool, and we ourselves in a personal one. */
    const uid_t owner = local_peer_uid(transport->fd);

    if (owner != 0 && owner != geteuid()) {
        error_set(error, "%s belongs to the personal pool of %s, which serves nobody else", path,
                  account_of_uid(owner).name);
        return NULL;
    }
    return TAKE(transport);
}

static int connect_to(struct transport *transport, const struct addrinfo *place,
                      struct error *error)
{
    int failure = 0;
    socklen_t size = sizeof(failure);

    close_at(&transport->fd);
    transport->fd = socket(place->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (transport->fd < 0 ||
        (connect(transport->fd, place->ai_addr, place->ai_addrlen) < 0 && errno != EINPROGRESS)) {
        return error_set_errno(error, "cannot connect");
    }
    if (wait_for(transport, TLS_WANTS_WRITE, error) < 0) {
        return -1;
    }
    (void)getsockopt(transport->fd, SOL_SOCKET, SO_ERROR, &failure, &size);
    if (failure != 0) {
        errno = failure;
        return error_set_errno(error, "cannot connect");
    }
    address_tune_socket(transport->fd);
    return 0;
}

static int secure(struct transport *transport, const char *token, enum service service,
                  struct error *error)
{
    transport->module = tls_module_load(error);
    if (transport->module == NULL) {
        return -1;
    }
    transport->tls =
        transport->module->open(transport->fd, token, service_names[service].name, error);
    if (transport->tls == NULL) {
        return -1;
    }
    for (ssize_t result; (result = transport->module->handshake(transport->tls, error)) <= 0;) {
        if (wait_for(transport, result, error) < 0) {
            return -1;
        }
    }
    return 0;
}

struct transport *transport_open_remote(struct config *config, enum service service,
                                        const struct address *address, const char *token,
                                        struct error *error)
{
    AUTO(transport) *transport = transport_new(config);
    AUTO(addrinfo) *places = address_resolve(address, 0, error);

    for (const struct addrinfo *place = places; place != NULL; place = place->ai_next) {
        struct error failure;

        if (connect_to(transport, place, &failure) == 0) {
            return secure(transport, token, service, error) < 0 ? NULL : TAKE(transport);
        }
        /* That this host lacks one family says less than why the other failed. */
        if (place == places || failure.number != ENETUNREACH) {
            *error = failure;
        }
    }
    return NULL;
}

void transport_free(struct transport *transport)
{
    if (transport == NULL) {
        return;
    }
    if (transport->tls != NULL) {
        transport->module->free(transport->tls);
    }
    close_at(&transport->fd);
    free(transport);
}

/* Puts the result of send or recv as TLS would. */
static ssize_t as_step(ssize_t count, enum tls_wait if_busy, struct error *error)
{
    if (count >= 0) {
        return count;
    }
    if (errno == EPIPE || errno == ECONNRESET) {
        return TLS_CLOSED;
    }
    return errno == EAGAIN || errno == EINTR ? if_busy
                                             : error_set_errno(error, "the connection failed");
}

int transport_fd(const struct transport *transport)
{
    return transport->fd;
}

int transport_write(struct transport *transport, const struct buffer *bytes, struct error *error)
{
    for (size_t done = 0; done < bytes->length;) {
        const char *rest = bytes->data + done;
        const size_t length = bytes->length - done;
        const ssize_t result =
            transport->tls ? transport->module->write(transport->tls, rest, length, error)
                           : as_step(send(transport->fd, rest, length, MSG_DONTWAIT | MSG_NOSIGNAL),
                                     TLS_WANTS_WRITE, error);

        if (result > 0) {
            done += result;
        } else if (wait_for(transport, result, error) < 0) {
            return -1;
        }
    }
    return 0;
}

int transport_read(struct transport *transport, struct buffer *bytes, struct error *error)
{
    char *room = buffer_reserve(bytes, READ_BYTES);

    while (true) {
        const ssize_t result =
            transport->tls ? transport->module->read(transport->tls, room, READ_BYTES, error)
                           : as_step(recv(transport->fd, room, READ_BYTES, MSG_DONTWAIT),
                                     TLS_WANTS_READ, error);

        if (result > 0) {
            buffer_advance(bytes, result);
            return 0;
        }
        if (wait_for(transport, result, error) < 0) {
            return -1;
        }
    }
}
