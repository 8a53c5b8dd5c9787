#include "lib/wire/service.h"

#include <string.h>

#include "lib/base/text.h"

const struct service_names service_names[SERVICE_COUNT] = {
    [SERVICE_MASTER] = { "master", "MASTER", "DaemonMaster" },
    [SERVICE_COLLECTOR] = { "collector", "COLLECTOR", "Collector" },
    [SERVICE_NEGOTIATOR] = { "negotiator", "NEGOTIATOR", "Negotiator" },
    [SERVICE_SCHEDD] = { "schedd", "SCHEDD", "Scheduler" },
    [SERVICE_STARTD] = { "startd", "STARTD", "StartD" },
};

enum service service_named(const char *name)
{
    enum service service = 0;

    while (service < SERVICE_COUNT && !text_equal_nocase(name, service_names[service].name)) {
        service++;
    }
    return service;
}

bool service_is_listed(struct config *config, enum service service)
{
    AUTO_STRINGS names = { 0 };
    bool is_listed = service == SERVICE_MASTER;

    config_list(config, "DAEMON_LIST", &names);
    ARRAY_FOREACH(name, &names) {
        is_listed |= service_named(*name) == service;
    }
    return is_listed;
}

char *service_instance_name(struct config *config, enum service service)
{
    AUTO_FREE char *knob = xasprintf("%s_NAME", service_names[service].subsystem);
    const char *name = config_text(config, knob);
    const char *host = config_text(config, "FULL_HOSTNAME");

    if (name == NULL || text_equal_nocase(name, host)) {
        return xstrdup(host);
    }
    return strchr(name, '@') ? xstrdup(name) : xasprintf("%s@%s", name, host);
}
