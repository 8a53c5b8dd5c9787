#include "lib/daemon/reconfig.h"

#include "lib/config/map_files.h"
#include "lib/config/reload.h"
#include "lib/daemon/log.h"
#include "lib/daemon/server.h"
#include "lib/daemon/trust.h"

struct part {
    struct daemon *daemon;
    const struct daemon_role *role;
    struct channel *router; /* NULL once it has hung up */
    struct config *checked;
    struct user_maps *maps; /* of that */
    struct badge badge;     /* of that too */
    bool awaits_warm_parent;
    loop_fn *done; /* in place of a router */
    void *done_context;
};

static struct config *read_and_check(struct part *part, struct strings *warnings,
                                     struct error *error)
{
    const struct daemon_role *role = part->role;
    AUTO(config) *config = config_reread(part->daemon->config, warnings, error);
    struct site candidate = part->daemon->site;

    candidate.config = config;
    if (config == NULL ||
        (role->check_config != NULL && role->check_config(&candidate, role->context, error) < 0)) {
        return NULL;
    }
    user_maps_free(part->maps);
    badge_release(&part->badge);
    part->maps = map_files_read(config, service_names[part->daemon->service].subsystem, error);
    if (part->maps == NULL || badge_read(part->daemon, config, &part->badge, error) < 0) {
        user_maps_free(TAKE(part->maps));
        return NULL;
    }
    return TAKE(config);
}

int reconfig_try(struct daemon *daemon, struct strings *warnings, struct error *error)
{
    struct part part = { .daemon = daemon, .role = daemon->role };
    AUTO(config) *config = read_and_check(&part, warnings, error);

    user_maps_free(part.maps);
    badge_release(&part.badge);
    return config ? 0 : -1;
}

static int handle_check_config(struct request *request, struct error *error)
{
    struct part *part = request->context;
    AUTO(classad) *verdict = message_header("config-checked");
    AUTO_STRINGS warnings = { 0 };
    AUTO_BUFFER lines = { 0 };

    config_free(part->checked);
    part->checked = read_and_check(part, &warnings, error);
    if (part->checked == NULL) {
        classad_set_string(verdict, "Refusal", error->message);
    }
    ARRAY_FOREACH(warning, &warnings) {
        buffer_printf(&lines, "%s\n", *warning);
    }
    classad_set_string(verdict, "Warnings", buffer_text(&lines));
    channel_send(part->router, verdict, NULL);
    return 0;
}

static void conclude(bool is_warm_parent_done, void *context)
{
    struct part *part = context;
    struct daemon *daemon = part->daemon;
    AUTO(classad) *verdict = message_header("config-adopted");

    if (part->role->reconfigure != NULL) {
        part->role->reconfigure(part->role->context);
    }
    advertiser_set_interval(daemon->advertiser, config_integer(daemon->config, "UPDATE_INTERVAL"));
    advertiser_flush(daemon->advertiser);
    log_info("has taken a new configuration");
    if (!is_warm_parent_done) {
        classad_set_string(verdict, "Refusal",
                           "its warm parent keeps the old configuration, and has logged why");
    }
    channel_send_ad(part->router, verdict, NULL);
    if (part->done != NULL) {
        part->done(part->done_context);
    }
    part->awaits_warm_parent = false;
    if (part->router == NULL) {
        free(part);
    }
}

static void adopt(struct part *part)
{
    config_replace(part->daemon->config, TAKE(part->checked));
    user_maps_install(TAKE(part->maps));
    badge_wear(part->daemon, &part->badge);
    server_reconfigure(part->daemon->server);
    if (part->role->spawner == NULL) {
        conclude(true, part);
    } else {
        part->awaits_warm_parent = true;
        spawner_reconfigure(part->role->spawner, conclude, part);
    }
}

static int handle_adopt_config(struct request *request, struct error *error)
{
    struct part *part = request->context;

    if (part->checked == NULL) {
        return error_set(error, "there is no checked configuration to adopt");
    }
    adopt(part);
    return 0;
}

static void on_closed(struct channel *channel, const struct error *why, void *context)
{
    struct part *part = context;

    (void)channel;
    (void)why;
    config_free(TAKE(part->checked));
    user_maps_free(TAKE(part->maps));
    badge_release(&part->badge);
    part->router = NULL;
    if (!part->awaits_warm_parent) {
        free(part);
    }
}

void reconfig_take_part(struct daemon *daemon, int fd)
{
    static const struct command commands[] = {
        { .name = "check-config", .access = ACCESS_PARTNER, .handle = handle_check_config },
        { .name = "adopt-config", .access = ACCESS_PARTNER, .handle = handle_adopt_config },
        { 0 },
    };
    struct part *part = NEW(struct part);

    *part = (struct part){ .daemon = daemon, .role = daemon->role };
    part->router = channel_new_pair(
        fd, &(struct channel_owner){ .commands = commands, .context = part, .closed = on_closed });
}

void reconfig_alone(struct daemon *daemon, loop_fn *done, void *context)
{
    struct part *part = NEW(struct part);
    AUTO_STRINGS warnings = { 0 };
    struct error error;

    *part = (struct part){ daemon, daemon->role, .done = done, .done_context = context };
    part->checked = read_and_check(part, &warnings, &error);
    ARRAY_FOREACH(warning, &warnings) {
        log_warning("%s", *warning);
    }
    if (part->checked != NULL) {
        adopt(part);
        return;
    }
    log_warning("the old configuration stays in force: %s", error.message);
    free(part);
    done(context);
}
