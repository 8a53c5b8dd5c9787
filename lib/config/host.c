/* host.c - this host's name, addresses and cores, found without asking any server. */
#include <arpa/inet.h>
#include <fnmatch.h>
#include <ifaddrs.h>
#include <net/if.h>
#include <netdb.h>
#include <stdio.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "lib/base/file.h"
#include "lib/base/text.h"
#include "lib/config/internal.h"

enum reach {
    REACH_NONE,
    REACH_HOST,
    REACH_LINK,
    REACH_SITE,
    REACH_WORLD,
};

void host_add_full_name(struct config *config, struct buffer *out)
{
    const char *name = config_text(config, "NETWORK_HOSTNAME");
    const char *domain = config_text(config, "DEFAULT_DOMAIN_NAME");
    struct utsname kernel = { 0 };

    (void)uname(&kernel);
    name = name ? name : kernel.nodename;
    buffer_add_text(out, name);
    if (domain != NULL && strchr(name, '.') == NULL) {
        buffer_printf(out, ".%s", domain + (*domain == '.'));
    }
}

static enum reach reach_of(const char *address)
{
    static const struct {
        const char *pattern;
        enum reach reach;
    } ranges[] = {
        { "127.*", REACH_HOST },        { "::1", REACH_HOST },
        { "169.254.*", REACH_LINK },    { "fe[89ab]?:*", REACH_LINK },
        { "10.*", REACH_SITE },         { "192.168.*", REACH_SITE },
        { "172.1[6-9].*", REACH_SITE }, { "172.2[0-9].*", REACH_SITE },
        { "172.3[01].*", REACH_SITE },  { "f[cd]??:*", REACH_SITE },
    };

    for (size_t i = 0; i < COUNT_OF(ranges); i++) {
        if (fnmatch(ranges[i].pattern, address, 0) == 0) {
            return ranges[i].reach;
        }
    }
    return REACH_WORLD;
}

/* False for an interface that is down, or whose address is not of a family that may be used. */
static bool read_address(struct config *config, const struct ifaddrs *interface, int wanted,
                         char address[NI_MAXHOST])
{
    const int family = interface->ifa_addr ? interface->ifa_addr->sa_family : AF_UNSPEC;

    if ((family != AF_INET && family != AF_INET6) || (wanted != AF_UNSPEC && family != wanted) ||
        (interface->ifa_flags & IFF_UP) == 0) {
        return false;
    }

    const char *setting = config_text(config, family == AF_INET ? "ENABLE_IPV4" : "ENABLE_IPV6");
    bool is_enabled = true;

    (void)macro_to_boolean(setting ? setting : "", &is_enabled);
    return is_enabled && getnameinfo(interface->ifa_addr, sizeof(struct sockaddr_in6), address,
                                     NI_MAXHOST, NULL, 0, NI_NUMERICHOST) == 0;
}

static bool is_chosen(struct strings *choices, const char *interface, const char *address)
{
    ARRAY_FOREACH(choice, choices) {
        if (fnmatch(*choice, interface, 0) == 0 || fnmatch(*choice, address, FNM_CASEFOLD) == 0) {
            return true;
        }
    }
    return choices->count == 0;
}

/* Of the addresses that NETWORK_INTERFACE admits, the one that reaches furthest; IPv4 if two reach
 * as far. */
void host_add_address(struct config *config, int family, struct buffer *out)
{
    AUTO_STRINGS choices = { 0 };
    struct ifaddrs *interfaces = NULL;
    const size_t start = out->length;
    int best = REACH_NONE;

    config_list(config, "NETWORK_INTERFACE", &choices);
    if (getifaddrs(&interfaces) < 0) {
        return;
    }
    for (const struct ifaddrs *each = interfaces; each != NULL; each = each->ifa_next) {
        char address[NI_MAXHOST];

        if (!read_address(config, each, family, address) ||
            !is_chosen(&choices, each->ifa_name, address)) {
            continue;
        }

        const int merit = 2 * (int)reach_of(address) + (each->ifa_addr->sa_family == AF_INET);

        if (merit > best) {
            best = merit;
            buffer_truncate(out, start);
            buffer_add(out, address, strcspn(address, "%"));
        }
    }
    freeifaddrs(interfaces);
}

int64_t host_core_count(bool counts_threads)
{
    const int64_t threads = sysconf(_SC_NPROCESSORS_ONLN);
    const int64_t numbered = counts_threads ? 0 : sysconf(_SC_NPROCESSORS_CONF);
    AUTO_MAP cores = { 0 };

    for (int64_t thread = 0; thread < numbered; thread++) {
        AUTO_FREE char *path = xasprintf(
            "/sys/devices/system/cpu/cpu%lld/topology/thread_siblings_list", (long long)thread);
        AUTO_BUFFER siblings = { 0 };
        struct error offline;

        if (file_read(path, BUFSIZ, &siblings, &offline) == 0) {
            map_put(&cores, buffer_text(&siblings), &cores);
        }
    }
    return map_count(&cores) > 0 ? (int64_t)map_count(&cores) : threads;
}
