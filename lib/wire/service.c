#include "lib/wire/service.h"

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
