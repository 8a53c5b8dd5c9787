#include "lib/config/reload.h"

#include <string.h>

#include "lib/base/text.h"
#include "lib/config/internal.h"

/* What a host is, where it keeps things, and how it is divided. */
static const char *const settled_at_start[] = {
    "PERSONAL_POOL",
    "CONDOR_IDS",
    "LOG",
    "SPOOL",
    "EXECUTE",
    "RUN",
    "LOCK",
    "<subsys>_LOG",
    "UID_DOMAIN",
    "COLLECTOR_HOST",
    "COLLECTOR_PORT",
    "SHARED_PORT_PORT",
    "COLLECTOR_ADDRESS_FILE",
    "SCHEDD_ADDRESS_FILE",
    "SCHEDD_DAEMON_AD_FILE",
    "NETWORK_INTERFACE",
    "BIND_ALL_INTERFACES",
    "ENABLE_IPV<n>",
    "NETWORK_HOSTNAME",
    "DEFAULT_DOMAIN_NAME",
    "TRUST_DOMAIN",
    "SEC_TOKEN_POOL_SIGNING_KEY_FILE",
    "SEC_TOKEN_SYSTEM_DIRECTORY",
    "DAEMON_LIST",
    "<subsys>_NAME",
    "MAX_HISTORY_LOG",
    "MAX_HISTORY_ROTATIONS",
    "PER_JOB_HISTORY_DIR",
    "BASE_CGROUP",
    "NUM_CPUS",
    "MEMORY",
    "COUNT_HYPERTHREAD_CPUS",
    "RESERVED_MEMORY",
    "RESERVED_DISK",
    "INPUT_CACHE_SIZE_MB",
    "NUM_SLOTS",
    "NUM_SLOTS_TYPE_<n>",
    "SLOT_TYPE_<n>",
    "SLOT_TYPE_<n>_PARTITIONABLE",
    "MACHINE_RESOURCE_<name>",
    "STARTD_DETECT_GPUS",
    "ASSIGN_CPU_AFFINITY",
    "ENFORCE_CPU_AFFINITY",
    "SLOT<n>_CPU_AFFINITY",
};

struct findings {
    struct strings *warnings;
    struct error *error;
    bool has_error;
};

bool config_is_settled_at_start(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(settled_at_start); i++) {
        if (knob_pattern_fits(settled_at_start[i], name)) {
            return true;
        }
    }
    return false;
}

/* config_text looks among the remembered values first. */
static void keep_if_settled(struct config *running, struct config *successor, const char *name,
                            struct strings *warnings)
{
    if (!config_is_settled_at_start(name)) {
        return;
    }

    const char *before = config_text(running, name);
    const char *after = config_text(successor, name);

    if (!text_equal(before ? before : "", after ? after : "")) {
        map_put(&successor->texts, name, (void *)config_keep(successor, before ? before : ""));
        ARRAY_PUSH(warnings,
                   xasprintf("%s has changed, which takes effect only with condor_restart", name));
    }
}

static void add_names(const struct map *by_name, struct strings *names)
{
    MAP_FOREACH(entry, by_name) {
        const char *dot = strrchr(map_key(entry), '.');

        strings_add(names, dot ? dot + 1 : map_key(entry));
    }
}

static void keep_settled(struct config *running, struct config *successor, struct strings *warnings)
{
    AUTO_STRINGS names = { 0 };

    add_names(macro_table_entries(running->macros), &names);
    add_names(macro_table_entries(successor->macros), &names);
    add_names(&running->texts, &names);
    ARRAY_FOREACH(name, &names) {
        keep_if_settled(running, successor, *name, warnings);
    }
}

static void take_finding(enum config_severity severity, const char *message, void *context)
{
    struct findings *findings = context;

    if (severity == CONFIG_WARNING) {
        strings_add(findings->warnings, message);
    } else if (!findings->has_error) {
        findings->has_error = true;
        error_set(findings->error, "%s", message);
    }
}

struct config *config_reread(struct config *running, struct strings *warnings, struct error *error)
{
    const struct config_request request = { .subsystem = running->subsystem,
                                            .local_name = running->local_name,
                                            .is_privileged = running->is_privileged,
                                            .is_quiet = true };
    AUTO(config) *successor = config_new(&request);
    struct findings findings = { .warnings = warnings, .error = error };

    successor->is_root = running->is_root;
    successor->overrides = running->overrides;
    if (config_read_sources(successor, NULL, error) < 0 ||
        config_check(successor, take_finding, &findings) > 0) {
        return NULL;
    }
    keep_settled(running, successor, warnings);
    return TAKE(successor);
}

void config_replace(struct config *running, struct config *successor)
{
    const struct config retired = *running;

    *running = *successor;
    *successor = retired;
    macro_table_rebind(running->macros, &running->dialect, running);

    /* Old strings take the place of their equals, which are freed with this configuration. */
    MAP_FOREACH(entry, &successor->kept) {
        char *copy = map_put(&running->kept, map_key(entry), map_value(entry));

        if (copy != NULL) {
            ARRAY_PUSH(&running->spare_copies, copy);
        }
    }
    map_release(&successor->kept);
    config_free(successor);
}
