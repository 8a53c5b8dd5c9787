/* address.h - where a host's daemons are on the network. */
#pragma once

#include <netdb.h>
#include <netinet/in.h>

#include "lib/config/config.h"

struct address {
    char host[256]; /* a name, or an IP address without brackets */
    int port;
    char ipv6[INET6_ADDRSTRLEN]; /* the same host's, if `host` is IPv4; or "" */
};

/* Reads HOST, HOST:PORT, [IPV6]:PORT, or HTCondor's <HOST:PORT?...>. */
int address_parse(const char *text, int default_port, struct address *address, struct error *error);

/* HTCondor's form, naming a daemon behind the port unless `daemon` is NULL. The caller frees it. */
char *address_format(const struct address *address, const char *daemon);

/* The same text with the mark that keeps HTCondor's programs from sending it datagrams, for which
 * nothing listens. The caller frees it. */
char *address_without_udp(const char *text);

bool address_equal(const struct address *a, const struct address *b);

/* What COLLECTOR_HOST says, or `pool` if that is not NULL. The port may be 0. */
int address_configured_collector(struct config *config, const char *pool, struct address *address,
                                 struct error *error);
/* The same, with a port of 0 replaced by the one that the running pool took. */
int address_of_collector(struct config *config, const char *pool, struct address *address,
                         struct error *error);

/* The file in which the master publishes this host's address. The caller frees the path. */
char *address_file_of_host(struct config *config);
int address_read_file(const char *path, struct address *address, struct error *error);

/* getaddrinfo for TCP, with its `flags`. It blocks unless they have AI_NUMERICHOST. It takes
 * the IPv6 address if there is no route to the other. */
struct addrinfo *address_resolve(const struct address *address, int flags, struct error *error);

void address_results_free(struct addrinfo *results);
DEFINE_AUTO(addrinfo, address_results_free)

/* Sets a TCP socket up for small messages and for noticing a dead peer. */
void address_tune_socket(int fd);

/* For a standing connection that is made again when it breaks. Within about a second of the peer's
 * return from a restart or a cut, it works again or has broken. */
void address_watch_closely(int fd);

/* Begins to connect a tuned socket that does not block. */
int address_connect(const struct addrinfo *place, struct error *error);
