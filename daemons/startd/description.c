#include "daemons/startd/description.h"

#include <sys/statvfs.h>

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
};

static const struct knob_attribute formulas[] = {
    { "OPSYSMAJORVER", "OpSysMajorVer" },
    { "OPSYSVER", "OpSysVer" },
    { "START", "Start" },
    { "MachineMaxVacateTime", "MachineMaxVacateTime" },
    { "MODIFY_REQUEST_EXPR_REQUESTCPUS", "ConsumptionCpus" },
    { "MODIFY_REQUEST_EXPR_REQUESTMEMORY", "ConsumptionMemory" },
    { "MODIFY_REQUEST_EXPR_REQUESTDISK", "ConsumptionDisk" },
};

/* What every starter can do, under the names that jobs' requirements ask for. */
static const char *const abilities[] = {
    "HasFileTransfer",       "HasPerFileEncryption",
    "HasJobTransferPlugins", "HasSelfCheckpointTransfers",
    "HasJobDeferral",        "HasReconnect",
};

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

int description_resources(const struct site *site, const struct hardware *hardware,
                          struct resources *machine, struct error *error)
{
    struct config *config = site->config;
    const char *execute = site_text(site, "EXECUTE");
    struct statvfs disk;

    machine->of[RESOURCE_CPUS] = (int64_t)hardware->cores.count;
    machine->of[RESOURCE_MEMORY] = hardware->memory_mib;
    if (apply_override(config, "NUM_CPUS", &machine->of[RESOURCE_CPUS], error) < 0 ||
        apply_override(config, "MEMORY", &machine->of[RESOURCE_MEMORY], error) < 0) {
        return -1;
    }
    if (statvfs(execute, &disk) < 0) {
        return error_set_errno(error, "cannot measure %s (EXECUTE)", execute);
    }
    machine->of[RESOURCE_MEMORY] -= config_integer(config, "RESERVED_MEMORY");
    machine->of[RESOURCE_DISK] = (int64_t)(disk.f_bavail * disk.f_frsize / 1024) -
                                 1024 * config_integer(config, "RESERVED_DISK");
    return 0;
}

void describe_machine(const struct daemon *daemon, const struct hardware *hardware,
                      struct resources machine)
{
    struct classad *ad = daemon->ad;

    for (size_t i = 0; i < COUNT_OF(facts); i++) {
        const char *text = config_text(daemon->config, facts[i].knob);

        if (text != NULL) {
            classad_set_string(ad, facts[i].attribute, text);
        }
    }
    for (size_t i = 0; i < COUNT_OF(abilities); i++) {
        classad_set_boolean(ad, abilities[i], true);
    }
    classad_set_string(ad, "StartdIpAddr", daemon->address);
    classad_set_integer(ad, "DetectedCpus", (int64_t)hardware->cores.count);
    classad_set_integer(ad, "DetectedMemory", hardware->memory_mib);
    classad_set_real(ad, "TotalCpus", (double)machine.of[RESOURCE_CPUS]); /* a real in HTCondor */
    classad_set_integer(ad, "TotalMemory", machine.of[RESOURCE_MEMORY]);
    classad_set_integer(ad, "TotalDisk", machine.of[RESOURCE_DISK]);
}

static int add_site_attributes(struct config *config, int slot_id, struct classad *ad,
                               struct error *error)
{
    AUTO_FREE char *own_list = xasprintf("SLOT%d_STARTD_ATTRS", slot_id);
    AUTO_STRINGS names = { 0 };

    config_list(config, "STARTD_ATTRS", &names);
    config_list(config, own_list, &names);
    ARRAY_FOREACH(name, &names) {
        AUTO_FREE char *own_knob = xasprintf("SLOT%d_%s", slot_id, *name);
        const struct knob_attribute attribute = { config_text(config, own_knob) ? own_knob : *name,
                                                  *name };

        if (set_from_knob(config, attribute, ad, error) < 0) {
            return -1;
        }
    }
    return 0;
}

int describe_policy(struct config *config, int slot_id, struct classad *ad, struct error *error)
{
    classad_set_formula(
        ad, "WithinResourceLimits",
        "MY.Cpus > 0 && (TARGET.RequestCpus ?: 1) <= MY.Cpus && "
        "(TARGET.RequestMemory ?: 1) <= MY.Memory && (TARGET.RequestDisk ?: 1) <= MY.Disk");
    classad_set_formula(ad, "Requirements", "START && WithinResourceLimits");
    classad_set_formula(ad, "SlotWeight", "Cpus");
    classad_set_integer(ad, "GPUs", 0);
    classad_set_integer(ad, "TotalSlotGPUs", 0);
    for (size_t i = 0; i < COUNT_OF(formulas); i++) {
        if (set_from_knob(config, formulas[i], ad, error) < 0) {
            return -1;
        }
    }
    return add_site_attributes(config, slot_id, ad, error);
}
