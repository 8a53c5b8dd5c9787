#include "lib/daemon/setting.h"

#include <unistd.h>

#include "lib/base/text.h"
#include "lib/classad/evaluate.h"
#include "lib/daemon/log.h"
#include "lib/daemon/reconfig.h"

struct storing {
    struct reply *reply;
    char *path;
    char *name;
    char *value;
    int status;
    struct error error;
};

int settings_adopt_stored(struct daemon *daemon, struct error *error)
{
    ASSERT(daemon->site.is_personal || geteuid() != 0);
    if (daemon->service == SERVICE_MASTER) {
        return 0;
    }
    config_take_overrides(daemon->config, &daemon->overrides);
    return config_boolean(daemon->config, "ENABLE_PERSISTENT_CONFIG")
               ? site_reload(&daemon->site, error)
               : 0;
}

/* A setting that the daemon could not run with would stop its next start. */
static int try_setting(struct request *request, const char *name, const char *value,
                       struct error *error)
{
    struct daemon *daemon = request->context;
    AUTO_FREE char *line = xasprintf("%s = %s", name, value);
    AUTO_STRINGS warnings = { 0 };
    AUTO_BUFFER lines = { 0 };

    daemon->overrides.trial = line;

    const int status = reconfig_try(daemon, &warnings, error);

    daemon->overrides.trial = NULL;
    ARRAY_FOREACH(warning, &warnings) {
        if (text_after(*warning, OVERRIDE_ON_TRIAL) != NULL) {
            buffer_printf(&lines, "%s\n", *warning);
        }
    }
    classad_set_string(reply_header(request->reply), "Warnings", buffer_text(&lines));
    return status;
}

static void store(void *context)
{
    struct storing *storing = context;

    storing->status =
        overrides_store(storing->path, storing->name, storing->value, &storing->error);
}

static void on_stored(void *context)
{
    AUTO_FREE struct storing *storing = context;

    if (storing->status < 0) {
        error_prefix(&storing->error, "PERSISTENT_CONFIG_DIR");
        reply_fail(storing->reply, &storing->error);
    } else {
        reply_finish(storing->reply, NULL);
    }
    free(storing->path);
    free(storing->name);
    free(storing->value);
}

int handle_set_config(struct request *request, struct error *error)
{
    struct daemon *daemon = request->context;
    const char *name = classad_string(request->header, "Name", "");
    const char *value = classad_string(request->header, "Value", NULL);
    const bool is_persistent = classad_boolean(request->header, "Persistent", false);

    if (daemon->service == SERVICE_MASTER) {
        return error_set(error, "the master may be root, so it reads only the configuration files; "
                                "give -startd, -schedd, -negotiator or -collector");
    }
    if (overrides_admit(daemon->config, name, value, is_persistent, error) < 0 ||
        (value != NULL && try_setting(request, name, value, error) < 0)) {
        return -1;
    }
    log_info("%s has asked to %s%s %s%s%s", request_author(request), is_persistent ? "" : "r",
             value ? "set" : "unset", name, value ? " = " : "", value ? value : "");
    classad_set_string(reply_header(request->reply), "MyAddress", daemon->address);
    classad_set_string(reply_header(request->reply), "Name", daemon->name);
    if (!is_persistent) {
        overrides_edit(&daemon->overrides.runtime, name, value);
        return 0;
    }

    struct storing *storing = NEW(struct storing);

    *storing = (struct storing){ .path = overrides_path(daemon->config),
                                 .name = xstrdup(name),
                                 .value = value ? xstrdup(value) : NULL };
    storing->reply = request_defer(request);
    worker_run(daemon->lookups, store, on_stored, storing);
    return 0;
}
