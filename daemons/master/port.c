#include "daemons/master/port.h"

#include <fnmatch.h>
#include <ifaddrs.h>
#include <net/if.h>
#include <netinet/in.h>
#include <stdio.h>
#include <string.h>

#include "lib/base/text.h"
#include "lib/wire/service.h"

/* Of an IPv6 address. That of an IPv4 address is one more. */
enum {
    MERIT_LOOPBACK = 1,
    MERIT_OUTWARD = 3,
};

static bool family_is_enabled(struct config *config, int family)
{
    const char *setting = config_text(config, family == AF_INET ? "ENABLE_IPV4" : "ENABLE_IPV6");

    return (family == AF_INET || family == AF_INET6) &&
           (setting == NULL || !text_equal_nocase(setting, "false"));
}

/* Higher is better: beyond the loopback before it, and IPv4 before IPv6. 0 if it will not do. */
static int merit_of(struct config *config, const struct ifaddrs *interface,
                    const struct strings *patterns, struct address *address)
{
    const struct sockaddr *place = interface->ifa_addr;
    bool is_wanted = patterns->count == 0;

    if (place == NULL || (interface->ifa_flags & IFF_UP) == 0 ||
        !family_is_enabled(config, place->sa_family) ||
        getnameinfo(place, sizeof(struct sockaddr_in6), address->host, sizeof(address->host), NULL,
                    0, NI_NUMERICHOST) != 0 ||
        text_after(address->host, "fe80:") != NULL) {
        return 0;
    }
    ARRAY_FOREACH(pattern, patterns) {
        is_wanted |= fnmatch(*pattern, interface->ifa_name, 0) == 0 ||
                     fnmatch(*pattern, address->host, 0) == 0;
    }
    if (!is_wanted) {
        return 0;
    }
    return ((interface->ifa_flags & IFF_LOOPBACK) != 0 ? MERIT_LOOPBACK : MERIT_OUTWARD) +
           (place->sa_family == AF_INET);
}

/* NETWORK_INTERFACE is an IP address, or patterns for interfaces' names and addresses. */
static int choose_address(struct config *config, struct address *address, struct error *error)
{
    AUTO_STRINGS patterns = { 0 };
    struct ifaddrs *interfaces = NULL;
    char ipv6[INET6_ADDRSTRLEN] = "";
    int best = 0;

    config_list(config, "NETWORK_INTERFACE", &patterns);
    /* getaddrinfo would take a lone "*" for the loopback. */
    if (patterns.count == 1 && !text_equal(patterns.items[0], "*") &&
        address_parse(patterns.items[0], 0, address, error) == 0) {
        AUTO(addrinfo) *literal = address_resolve(address, AI_NUMERICHOST, error);

        if (literal != NULL) {
            return 0;
        }
    }
    if (getifaddrs(&interfaces) < 0) {
        return error_set_errno(error, "cannot list the network interfaces");
    }
    for (const struct ifaddrs *interface = interfaces; interface; interface = interface->ifa_next) {
        struct address candidate = { 0 };
        const int merit = merit_of(config, interface, &patterns, &candidate);

        if (merit > best) {
            best = merit;
            *address = candidate;
        }
        if (merit == MERIT_OUTWARD && *ipv6 == '\0') {
            snprintf(ipv6, sizeof(ipv6), "%.*s", (int)sizeof(ipv6) - 1, candidate.host);
        }
    }
    if (best > MERIT_OUTWARD && config_boolean(config, "BIND_ALL_INTERFACES")) {
        memcpy(address->ipv6, ipv6, sizeof(ipv6));
    }
    freeifaddrs(interfaces);
    return best > 0 ? 0 : error_set(error, "no network interface fits NETWORK_INTERFACE");
}

static int listen_at(struct config *config, struct port *port, struct error *error)
{
    struct address bound = port->address;
    struct sockaddr_in6 taken = { 0 }; /* the port is at the same place in both families */
    socklen_t size = sizeof(taken);
    const int yes = 1;
    const int is_ipv6_only = !family_is_enabled(config, AF_INET);

    if (config_boolean(config, "BIND_ALL_INTERFACES")) {
        snprintf(bound.host, sizeof(bound.host), "%s",
                 strchr(port->address.host, ':') || *bound.ipv6 != '\0' ? "::" : "0.0.0.0");
        *bound.ipv6 = '\0';
    }

    AUTO(addrinfo) *place = address_resolve(&bound, AI_NUMERICHOST, error);

    if (place == NULL) {
        return -1;
    }

    AUTO_CLOSE int fd = socket(place->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);

    if (fd < 0 || setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof(yes)) < 0 ||
        (place->ai_family == AF_INET6 &&
         setsockopt(fd, IPPROTO_IPV6, IPV6_V6ONLY, &is_ipv6_only, sizeof(is_ipv6_only)) < 0) ||
        bind(fd, place->ai_addr, place->ai_addrlen) < 0 || listen(fd, SOMAXCONN) < 0 ||
        getsockname(fd, (struct sockaddr *)&taken, &size) < 0) {
        return error_set_errno(error,
                               "cannot listen on port %d of %s (COLLECTOR_HOST or "
                               "SHARED_PORT_PORT can name another)",
                               bound.port, bound.host);
    }
    address_tune_socket(fd); /* connections inherit this */
    port->address.port = ntohs(taken.sin6_port);
    port->fd = take_fd(&fd);
    return 0;
}

int port_open(struct config *config, struct port *port, struct error *error)
{
    struct address collector;

    port->fd = -1;
    if (choose_address(config, &port->address, error) < 0 ||
        address_configured_collector(config, NULL, &collector, error) < 0) {
        return -1;
    }
    if (service_is_listed(config, SERVICE_COLLECTOR)) {
        port->address.port = collector.port;
    } else if (service_is_listed(config, SERVICE_SCHEDD)) {
        port->address.port = (int)config_integer(config, "SHARED_PORT_PORT");
    } else {
        port->address.port = 0;
        return 0;
    }
    return listen_at(config, port, error);
}
