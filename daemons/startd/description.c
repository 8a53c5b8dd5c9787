#include "daemons/startd/description.h"

#include <sys/param.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "daemons/startd/guests.h"
#include "daemons/startd/platform.h"
#include "lib/classad/evaluate.h"

#define LARGEST_OVERRIDE (INT64_C(1) << 40)

struct knob_attribute {
    const char *knob;
    const char *attribute;
};

static const struct knob_attribute facts[] = {
    { "ARCH", "Arch" },
    { "OPSYS", "OpSys" },
    { "OPSYSLEGACY", "OpSysLegacy" },
    { "OPSYSNAME", "OpSysName" },
    { "OPSYSSHORTNAME", "OpSysShortName" },
    { "OPSYSLONGNAME", "OpSysLongName" },
    { "OPSYSANDVER", "OpSysAndVer" },
    { "UID_DOMAIN", "UidDomain" },
    { "FILESYSTEM_DOMAIN", "FileSystemDomain" },
    { "COLLECTOR_HOST", "COLLECTOR_HOST_STRING" },
};

static const struct knob_attribute formulas[] = {
    { "OPSYSMAJORVER", "OpSysMajorVer" },
    { "OPSYSVER", "OpSysVer" },
    { "START", "Start" },
    { "RANK", "Rank" },
    { "SLOT_WEIGHT", "SlotWeight" },
    { "MaxJobRetirementTime", "MaxJobRetirementTime" },
    { "MachineMaxVacateTime", "MachineMaxVacateTime" },
    { "MODIFY_REQUEST_EXPR_REQUESTCPUS", "ConsumptionCpus" },
    { "MODIFY_REQUEST_EXPR_REQUESTMEMORY", "ConsumptionMemory" },
    { "MODIFY_REQUEST_EXPR_REQUESTDISK", "ConsumptionDisk" },
};

/* What every starter can do, under the names that jobs' requirements ask for. */
static const char *const abilities[] = {
    "HasFileTransfer",
    "HasPerFileEncryption",
    "HasJobTransferPlugins",
    "HasSelfCheckpointTransfers",
    "HasJobDeferral",
    "HasReconnect",
    "HasIOProxy",
};

static const char *const inabilities[] = { "CanHibernate", "HasVM", "IsWakeAble" };

/* Does nothing if the knob is unset. */
static int set_from_knob(struct config *config, struct knob_attribute names, struct classad *ad,
                         struct error *error)
{
    const char *text = config_text(config, names.knob);

    if (text != NULL && classad_set_text(ad, names.attribute, text, error) < 0) {
        return error_prefix(error, "%s: %s is not a ClassAd expression (a string needs its quotes)",
                            config_source(config, names.knob), names.knob);
    }
    return 0;
}

static int apply_override(struct config *config, const char *knob, int64_t *amount,
                          struct error *error)
{
    AUTO(classad) *scratch = classad_new();

    if (set_from_knob(config, (struct knob_attribute){ knob, "Amount" }, scratch, error) < 0) {
        return -1;
    }
    if (classad_own_count(scratch) == 0) {
        return 0;
    }

    const int64_t given = classad_integer(scratch, "Amount", -1);

    if (given < 0 || given > LARGEST_OVERRIDE) {
        return error_set(error, "%s: %s has to be a number from 0 to %lld",
                         config_source(config, knob), knob, (long long)LARGEST_OVERRIDE);
    }
    *amount = given > 0 ? given : *amount; /* 0 is HTCondor's word for "detect it" */
    return 0;
}

static int reserve(struct config *config, const char *knob, int64_t units_in_mib, int64_t *amount,
                   struct error *error)
{
    const int64_t reserved_mib = config_integer(config, knob);

    if (reserved_mib > 0 && units_in_mib * reserved_mib >= *amount) {
        return error_set(error, "%s: %s keeps %lld MB from jobs, and there are only %lld; lower it",
                         config_source(config, knob), knob, (long long)reserved_mib,
                         (long long)(*amount / units_in_mib));
    }
    *amount -= units_in_mib * reserved_mib;
    return 0;
}

int description_measure_disk(const struct daemon *daemon, struct disk_room *room,
                             struct error *error)
{
    struct config *config = daemon->config;
    const char *execute = site_text(&daemon->site, "EXECUTE");
    struct statvfs disk;

    if (statvfs(execute, &disk) < 0) {
        return error_set_errno(error, "cannot measure %s (EXECUTE)", execute);
    }
    room->free_kib = (int64_t)(disk.f_bavail * disk.f_frsize / 1024);

    int64_t usable_kib = room->free_kib;

    if (reserve(config, "RESERVED_DISK", 1024, &usable_kib, error) < 0) {
        return -1;
    }
    room->input_cache_kib =
        MIN(1024 * config_integer(config, "INPUT_CACHE_SIZE_MB"), usable_kib / 4);
    room->jobs_kib = usable_kib - room->input_cache_kib;
    return 0;
}

int description_measure(struct slots *slots, struct error *error)
{
    struct config *config = slots->daemon->config;
    struct resources *machine = &slots->machine;

    machine->of[RESOURCE_CPUS] = slots->hardware.cpu_count;
    machine->of[RESOURCE_MEMORY] = slots->hardware.memory_mib;
    if (apply_override(config, "NUM_CPUS", &machine->of[RESOURCE_CPUS], error) < 0 ||
        apply_override(config, "MEMORY", &machine->of[RESOURCE_MEMORY], error) < 0 ||
        reserve(config, "RESERVED_MEMORY", 1, &machine->of[RESOURCE_MEMORY], error) < 0 ||
        description_measure_disk(slots->daemon, &slots->disk, error) < 0) {
        return -1;
    }
    machine->of[RESOURCE_DISK] = slots->disk.jobs_kib;
    return 0;
}

void describe_machine(const struct slots *slots, unsigned warm_abilities)
{
    const struct daemon *daemon = slots->daemon;
    struct config *config = daemon->config;
    struct classad *ad = daemon->ad;
    const struct resources machine = slots->machine;
    AUTO_FREE char *platform =
        xasprintf("$CondorPlatform: %s-Linux $", config_text(config, "ARCH") ?: "");

    for (size_t i = 0; i < COUNT_OF(facts); i++) {
        const char *text = config_text(config, facts[i].knob);

        if (text != NULL) {
            classad_set_string(ad, facts[i].attribute, text);
        }
    }
    for (size_t i = 0; i < COUNT_OF(abilities); i++) {
        classad_set_boolean(ad, abilities[i], true);
    }
    for (size_t i = 0; i < COUNT_OF(inabilities); i++) {
        classad_set_boolean(ad, inabilities[i], false);
    }
    platform_describe(site_text(&daemon->site, "EXECUTE"), ad);
    inventory_describe(&slots->inventory, ad);
    classad_set_string(ad, "CondorPlatform", platform);
    classad_set_string(ad, "StartdIpAddr", daemon->address);
    classad_set_string(ad, "Containment",
                       (warm_abilities & ABLE_TO_USE_CGROUPS) != 0 ? "cgroup" : "subreaper");
    classad_set_boolean(ad, "CgroupEnforced", (warm_abilities & ABLE_TO_LIMIT_MEMORY) != 0);
    classad_set_boolean(ad, "HasRemoteSyscalls",
                        (warm_abilities & ABLE_TO_SERVE_REMOTE_FILES) != 0);
    classad_set_boolean(ad, "HasSshd",
                        access(config_text(config, "SSH_TO_JOB_SSHD") ?: "", X_OK) == 0);
    classad_set_boolean(ad, "IsEnforcingDiskUsage",
                        config_boolean(config, "STARTD_ENFORCE_DISK_LIMITS"));
    classad_set_integer(ad, "DetectedCpus", slots->hardware.cpu_count);
    classad_set_integer(ad, "DetectedMemory", slots->hardware.memory_mib);
    classad_set_integer(ad, "DetectedDisk", slots->disk.free_kib);
    classad_set_real(ad, "TotalCpus", (double)machine.of[RESOURCE_CPUS]); /* a real in HTCondor */
    classad_set_integer(ad, "TotalMemory", machine.of[RESOURCE_MEMORY]);
    classad_set_integer(ad, "TotalDisk", machine.of[RESOURCE_DISK]);
    if (daemon->advertiser != NULL) {
        advertiser_update(daemon->advertiser, ad, ADVERTISE_NOW);
    }
}

/* SLOT3_NAME goes before SLOT_TYPE_2_NAME, and that before NAME. The caller frees the result. */
static char *knob_for(struct config *config, const struct slot *slot, const char *name)
{
    AUTO_FREE char *by_id = xasprintf("SLOT%d_%s", slot->id, name);
    AUTO_FREE char *by_type = xasprintf("SLOT_TYPE_%d_%s", slot->type, name);

    return config_text(config, by_id)     ? TAKE(by_id)
           : config_text(config, by_type) ? TAKE(by_type)
                                          : xstrdup(name);
}

static int set_for_slot(struct config *config, const struct slot *slot, struct knob_attribute names,
                        struct classad *ad, struct error *error)
{
    AUTO_FREE char *knob = knob_for(config, slot, names.knob);

    return set_from_knob(config, (struct knob_attribute){ knob, names.attribute }, ad, error);
}

static int add_site_attributes(struct config *config, const struct slot *slot, struct classad *ad,
                               struct error *error)
{
    AUTO_FREE char *own_list = xasprintf("SLOT%d_STARTD_ATTRS", slot->id);
    AUTO_FREE char *type_list = xasprintf("SLOT_TYPE_%d_STARTD_ATTRS", slot->type);
    AUTO_STRINGS names = { 0 };

    config_list(config, "STARTD_ATTRS", &names);
    config_list(config, "STARTD_LATCH_EXPRS", &names);
    config_list(config, type_list, &names);
    config_list(config, own_list, &names);
    ARRAY_FOREACH(name, &names) {
        if (set_for_slot(config, slot, (struct knob_attribute){ *name, *name }, ad, error) < 0) {
            return -1;
        }
    }
    return 0;
}

/* Every job in a slot counts as vanilla, so NAME_VANILLA takes the place of NAME. */
static int read_rules(struct config *config, const struct slot *slot, struct rules *rules,
                      struct error *error)
{
    for (enum rule rule = 0; rule < RULE_COUNT; rule++) {
        AUTO_FREE char *vanilla = xasprintf("%s_VANILLA", rule_knobs[rule]);
        const char *knob = config_text(config, vanilla) ? vanilla : rule_knobs[rule];
        AUTO(classad) *scratch = classad_new();

        if (set_for_slot(config, slot, (struct knob_attribute){ knob, "Rule" }, scratch, error) <
            0) {
            return -1;
        }
        if (classad_own_count(scratch) > 0) {
            rules->of[rule] = expr_ref(classad_lookup(scratch, "Rule"));
        }
    }
    return 0;
}

static void describe_limits(const struct inventory *inventory, struct classad *ad)
{
    AUTO_BUFFER limits = { 0 };

    buffer_add_text(&limits, "MY.Cpus > 0 && (TARGET.RequestCpus ?: 1) <= MY.Cpus && "
                             "(TARGET.RequestMemory ?: 1) <= MY.Memory && "
                             "(TARGET.RequestDisk ?: 1) <= MY.Disk");
    ARRAY_FOREACH(stock, inventory) {
        buffer_printf(&limits, " && (TARGET.Request%s ?: 0) <= MY.%s", stock->name, stock->name);
    }
    classad_set_formula(ad, "WithinResourceLimits", limits.data);
    classad_set_formula(ad, "Requirements", "START && WithinResourceLimits");
}

int describe_policy(struct config *config, const struct slot *slot, struct classad *ad,
                    struct rules *rules, struct error *error)
{
    describe_limits(&slot->all->inventory, ad);
    if (guests_are_served(config)) {
        classad_set_boolean(ad, "OneUserAtATime", true);
        classad_set_formula(ad, "Requirements",
                            "START && WithinResourceLimits && "
                            "(MY.SoleUser is undefined || MY.SoleUser is TARGET.User)");
    }
    for (size_t i = 0; i < COUNT_OF(formulas); i++) {
        if (set_for_slot(config, slot, formulas[i], ad, error) < 0) {
            return -1;
        }
    }
    return read_rules(config, slot, rules, error) < 0
               ? -1
               : add_site_attributes(config, slot, ad, error);
}
