/* service.h - the daemons that take connections. */
#pragma once

#include "lib/config/config.h"

enum service {
    SERVICE_MASTER,
    SERVICE_COLLECTOR,
    SERVICE_NEGOTIATOR,
    SERVICE_SCHEDD,
    SERVICE_STARTD,
    SERVICE_COUNT,
};

struct service_names {
    const char *name;      /* "schedd": its Unix socket, its TLS server name, and in messages */
    const char *subsystem; /* "SCHEDD": in DAEMON_LIST and before knobs */
    const char *ad_type;   /* "Scheduler": the MyType of the daemon's own ad */
};

extern const struct service_names service_names[SERVICE_COUNT];

/* The service of that name, in any case, or SERVICE_COUNT. */
enum service service_named(const char *name);

/* True if DAEMON_LIST has this host run the service. The master always runs. */
bool service_is_listed(struct config *config, enum service service);

/* The Name under which this host's daemon advertises itself. The caller frees it. */
char *service_instance_name(struct config *config, enum service service);
