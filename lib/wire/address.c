#include "lib/wire/address.h"

#include <errno.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <string.h>

#include "lib/base/file.h"
#include "lib/base/text.h"

enum {
    ADDRESS_FILE_LIMIT_BYTES = 4096,
    QUIET_BEFORE_PROBE_S = 60,
    PROBE_INTERVAL_S = 10,

    CLOSE_QUIET_S = 5, /* less than any host takes to restart */
    CLOSE_INTERVAL_S = 1,
    CLOSE_PATIENCE_S = 30,
};

/* From Linux 6.15. Before, only the patience bounds the waits between retransmissions. */
#ifndef TCP_RTO_MAX_MS
#define TCP_RTO_MAX_MS 44
#endif

static void replace(char *text, char from, char to)
{
    while ((text = strchr(text, from)) != NULL) {
        *text = to;
    }
}

/* HTCondor lists a host's addresses as addrs=10.0.0.2-9618+[fd00--2]-9618. */
static void find_ipv6(const char *text, struct address *address)
{
    const char *list = strstr(text, "addrs=");
    const char *start = list ? strstr(list, "+[") : NULL;

    start = start ? start + strlen("+[") : "";
    snprintf(address->ipv6, sizeof(address->ipv6), "%.*s", (int)strcspn(start, "]"), start);
    replace(address->ipv6, '-', ':');
}

int address_parse(const char *text, int default_port, struct address *address, struct error *error)
{
    const char *start = text + (*text == '<');
    AUTO_FREE char *copy = xstrndup(start, strcspn(start, "?>\r\n"));
    char *host = copy;
    char *colon = strchr(copy, ':');
    char *bracket = strchr(copy, ']');
    int64_t port = default_port;

    if (*copy == '[' && bracket != NULL && (bracket[1] == ':' || bracket[1] == '\0')) {
        host++;
        *bracket = '\0';
        colon = bracket[1] == ':' ? bracket + 1 : NULL;
    } else if (colon != strrchr(copy, ':')) {
        colon = NULL; /* a bare IPv6 address */
    }
    if (colon != NULL) {
        *colon = '\0';
    }
    if (*host == '\0' || strlen(host) >= sizeof(address->host) || strpbrk(host, "[]<") != NULL ||
        (colon != NULL && !text_to_integer(colon + 1, 0, UINT16_MAX, &port))) {
        return error_set(error, "\"%s\" is not an address; write HOST or HOST:PORT", text);
    }
    snprintf(address->host, sizeof(address->host), "%s", host);
    address->port = (int)port;
    find_ipv6(text, address);
    return 0;
}

char *address_format(const struct address *address, const char *daemon)
{
    const bool is_ipv6 = strchr(address->host, ':') != NULL;
    AUTO_FREE char *ipv6 = xstrdup(address->ipv6);
    AUTO_BUFFER text = { 0 };

    buffer_printf(&text, "<%s%s%s:%d", is_ipv6 ? "[" : "", address->host, is_ipv6 ? "]" : "",
                  address->port);
    if (*ipv6 != '\0') {
        replace(ipv6, ':', '-');
        buffer_printf(&text, "?addrs=%s-%d+[%s]-%d", address->host, address->port, ipv6,
                      address->port);
    }
    if (daemon != NULL) {
        buffer_printf(&text, "%csock=%s", *ipv6 != '\0' ? '&' : '?', daemon);
    }
    buffer_add_char(&text, '>');
    return buffer_take(&text);
}

char *address_without_udp(const char *text)
{
    if (*text != '<' || strstr(text, "noUDP") != NULL) {
        return xstrdup(text);
    }
    return xasprintf("%.*s%cnoUDP>", (int)strcspn(text, ">"), text, strchr(text, '?') ? '&' : '?');
}

bool address_equal(const struct address *a, const struct address *b)
{
    return a->port == b->port && text_equal_nocase(a->host, b->host);
}

int address_configured_collector(struct config *config, const char *pool, struct address *address,
                                 struct error *error)
{
    const int default_port = (int)config_integer(config, "COLLECTOR_PORT");
    AUTO_STRINGS hosts = { 0 };

    if (pool != NULL) {
        return address_parse(pool, default_port, address, error);
    }
    config_list(config, "COLLECTOR_HOST", &hosts);
    if (hosts.count != 1) {
        return error_set(error, "COLLECTOR_HOST names %zu hosts; set it to the one central manager",
                         hosts.count);
    }
    if (address_parse(hosts.items[0], default_port, address, error) < 0) {
        return error_prefix(error, "COLLECTOR_HOST");
    }
    return 0;
}

int address_of_collector(struct config *config, const char *pool, struct address *address,
                         struct error *error)
{
    const char *path = config_text(config, "COLLECTOR_ADDRESS_FILE");

    if (address_configured_collector(config, pool, address, error) < 0) {
        return -1;
    }
    return address->port == 0 && path != NULL ? address_read_file(path, address, error) : 0;
}

char *address_file_of_host(struct config *config)
{
    const char *folder = config_text(config, "RUN");

    return path_join(folder ? folder : "", "address");
}

int address_read_file(const char *path, struct address *address, struct error *error)
{
    AUTO_BUFFER text = { 0 };

    if (file_read(path, ADDRESS_FILE_LIMIT_BYTES, &text, error) < 0) {
        return -1;
    }
    if (address_parse(buffer_text(&text), 0, address, error) < 0) {
        return error_prefix(error, "%s", path);
    }
    return 0;
}

static struct addrinfo *resolve(const char *host, int port_number, int flags, struct error *error)
{
    const struct addrinfo hints = { .ai_socktype = SOCK_STREAM,
                                    .ai_flags = flags | AI_NUMERICSERV };
    AUTO_FREE char *port = xasprintf("%d", port_number);
    struct addrinfo *results = NULL;
    const int status = getaddrinfo(host, port, &hints, &results);

    if (status != 0) {
        error_set(error, "cannot look up %s: %s", host, gai_strerror(status));
        return NULL;
    }
    return results;
}

/* Connecting a datagram socket sends nothing. */
static bool has_route(const struct addrinfo *place)
{
    AUTO_CLOSE int fd = socket(place->ai_family, SOCK_DGRAM | SOCK_CLOEXEC, 0);

    return fd >= 0 && connect(fd, place->ai_addr, place->ai_addrlen) == 0;
}

struct addrinfo *address_resolve(const struct address *address, int flags, struct error *error)
{
    AUTO(addrinfo) *places = resolve(address->host, address->port, flags, error);

    if (places != NULL && address->ipv6[0] != '\0' && !has_route(places)) {
        return resolve(address->ipv6, address->port, AI_NUMERICHOST, error);
    }
    return TAKE(places);
}

void address_results_free(struct addrinfo *results)
{
    if (results != NULL) {
        freeaddrinfo(results);
    }
}

static void set_option(int fd, int level, int name, int value)
{
    (void)setsockopt(fd, level, name, &value, sizeof(value));
}

void address_tune_socket(int fd)
{
    set_option(fd, IPPROTO_TCP, TCP_NODELAY, 1);
    set_option(fd, SOL_SOCKET, SO_KEEPALIVE, 1);
    set_option(fd, IPPROTO_TCP, TCP_KEEPIDLE, QUIET_BEFORE_PROBE_S);
    set_option(fd, IPPROTO_TCP, TCP_KEEPINTVL, PROBE_INTERVAL_S);
}

void address_watch_closely(int fd)
{
    set_option(fd, IPPROTO_TCP, TCP_KEEPIDLE, CLOSE_QUIET_S);
    set_option(fd, IPPROTO_TCP, TCP_KEEPINTVL, CLOSE_INTERVAL_S);
    set_option(fd, IPPROTO_TCP, TCP_RTO_MAX_MS, 1000 * CLOSE_INTERVAL_S);
    set_option(fd, IPPROTO_TCP, TCP_USER_TIMEOUT, 1000 * CLOSE_PATIENCE_S);
}

int address_connect(const struct addrinfo *place, struct error *error)
{
    AUTO_CLOSE int fd = socket(place->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);

    if (fd < 0 || (connect(fd, place->ai_addr, place->ai_addrlen) < 0 && errno != EINPROGRESS)) {
        return error_set_errno(error, "cannot connect");
    }
    address_tune_socket(fd);
    return take_fd(&fd);
}
