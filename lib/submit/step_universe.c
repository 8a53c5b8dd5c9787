/* step_universe.c - what every job starts with, and what its universe adds. */
#include <string.h>

#include "lib/base/version.h"
#include "lib/job/job_id.h"
#include "lib/submit/files.h"
#include "lib/submit/steps.h"
#include "lib/submit/values.h"

struct universe_row {
    const char *name;
    int64_t number; /* JobUniverse */
    /* NULL if Kuntur runs it: in a slot, as a vanilla job unless it is standard. docs/missing.md
     * lists the others.
     */
    const struct missing_feature *missing;
    const char *needs; /* a command without which it makes no sense */
};

#define LACKING(name, remedy) (&(const struct missing_feature){ name " universe", remedy, true })
#define USE_VANILLA "use universe = vanilla, which runs the job in a slot"

static const struct universe_row universes[] = {
    [UNIVERSE_VANILLA] = { "vanilla", 5, NULL, NULL },
    [UNIVERSE_SCHEDULER] = { "scheduler", JOB_UNIVERSE_SCHEDULER, NULL, NULL },
    [UNIVERSE_GRID] = { "grid", 9, LACKING("grid", USE_VANILLA), "grid_resource" },
    [UNIVERSE_JAVA] = { "java", 10, NULL, NULL },
    [UNIVERSE_PARALLEL] = { "parallel", 11, NULL, "machine_count" },
    [UNIVERSE_LOCAL] = { "local", JOB_UNIVERSE_LOCAL, NULL, NULL },
    [UNIVERSE_VM] = { "vm", 13, LACKING("vm", USE_VANILLA), "vm_type" },
    [UNIVERSE_DOCKER] = { "docker", 5, NULL, "docker_image" },
    [UNIVERSE_CONTAINER] = { "container", 5, NULL, NULL },
    [UNIVERSE_STANDARD] = { "standard", JOB_UNIVERSE_STANDARD, NULL, NULL },
};

static void add_site_attributes(struct draft *draft)
{
    AUTO_STRINGS names = { 0 };

    config_list(draft->request->config, "SUBMIT_ATTRS", &names);
    config_list(draft->request->config, "SUBMIT_EXPRS", &names);
    ARRAY_FOREACH(item, &names) {
        const char *name = text_after_nocase(*item, "MY.");
        struct setting setting = { .origin.file = "the configuration (SUBMIT_ATTRS)" };

        setting.name = name != NULL ? name : *item + (**item == '+');
        setting.text = draft_knob(draft, setting.name);
        if (setting.text != NULL) {
            draft_set(draft, setting.name, setting_expression(draft, &setting));
        }
    }
}

void step_basics(struct draft *draft)
{
    static const char *const counts[] = {
        "CommittedSlotTime",
        "CommittedSuspensionTime",
        "CommittedTime",
        "CumulativeSlotTime",
        "CumulativeSuspensionTime",
        "CurrentHosts",
        "ExitStatus",
        "JobNotification",
        "JobPrio",
        "JobSubmitMethod",
        "LastSuspensionTime",
        "NumCkpts",
        "NumJobCompletions",
        "NumJobStarts",
        "NumRestarts",
        "NumSystemHolds",
        "TotalSuspensions",
    };
    static const char *const measures[] = {
        "CumulativeRemoteSysCpu", "CumulativeRemoteUserCpu", "Rank",
        "RemoteSysCpu",           "RemoteUserCpu",           "RemoteWallClockTime",
    };
    AUTO_FREE char *platform =
        xasprintf("$CondorPlatform: %s-Linux $", draft_knob(draft, "ARCH") ?: "");
    AUTO(expr) *zero = expr_from_value(value_integer(0));
    AUTO(expr) *real_zero = expr_from_value(value_real(0));

    for (size_t i = 0; i < COUNT_OF(counts); i++) {
        draft_set(draft, counts[i], zero);
    }
    for (size_t i = 0; i < COUNT_OF(measures); i++) {
        draft_set(draft, measures[i], real_zero);
    }
    draft_set_string(draft, "MyType", "Job");
    draft_set_string(draft, "TargetType", "Machine");
    draft_set_string(draft, "CondorVersion", CONDOR_VERSION);
    draft_set_string(draft, "CondorPlatform", platform);
    draft_set_boolean(draft, "ExitBySignal", false);
    draft_set_boolean(draft, "LeaveJobInQueue", false);
    if (draft->request->file != NULL) {
        draft_set_string(draft, "JobSubmitFile", draft->request->file);
    }
    add_site_attributes(draft);
}

static enum universe universe_named(struct draft *draft, const struct setting *setting)
{
    struct suggestion suggestion = { .word = setting->text };
    int64_t number = 0;

    (void)text_to_integer(setting->text, 1, INT32_MAX, &number);
    for (size_t i = 0; i < COUNT_OF(universes); i++) {
        if (text_equal_nocase(setting->text, universes[i].name) || number == universes[i].number) {
            return (enum universe)i;
        }
        suggestion_offer(&suggestion, universes[i].name);
    }
    if (suggestion.best != NULL) {
        draft_refuse(draft, setting, "there is no such universe; did you mean %s?",
                     suggestion.best);
    } else {
        draft_refuse(draft, setting, "there is no such universe; most jobs want vanilla");
    }
    return UNIVERSE_VANILLA;
}

void step_universe(struct draft *draft)
{
    const struct setting *setting = draft_setting(draft, "universe");

    draft->universe = setting != NULL ? universe_named(draft, setting) : UNIVERSE_VANILLA;
    if (draft->universe == UNIVERSE_VANILLA && draft_setting(draft, "container_image") != NULL) {
        draft->universe = UNIVERSE_CONTAINER;
    } else if (draft->universe == UNIVERSE_VANILLA && draft_setting(draft, "docker_image")) {
        draft->universe = UNIVERSE_DOCKER;
    }

    const struct universe_row *row = &universes[draft->universe];

    if (row->missing != NULL) {
        draft_lacks(draft, setting, row->missing);
    }
    if (row->needs != NULL && draft_setting(draft, row->needs) == NULL) {
        draft_refuse(draft, setting, "this universe needs %s; add that command", row->needs);
    }

    const bool keeps_number =
        draft->request->is_dry_run || draft_is_local(draft) || draft->universe == UNIVERSE_STANDARD;

    draft_set_integer(draft, "JobUniverse", keeps_number ? row->number : JOB_UNIVERSE_VANILLA);
}

void step_local_files(struct draft *draft)
{
    static const char *const commands[] = {
        "transfer_input_files", "transfer_output_files", "transfer_output_remaps",
        "output_destination",   "checkpoint_exit_code",
    };

    for (size_t i = 0; i < COUNT_OF(commands) && draft_is_local(draft); i++) {
        const struct setting *setting = draft_setting(draft, commands[i]);

        if (setting != NULL) {
            draft_warn(draft, setting,
                       "this is not used, since a scheduler or local job runs in its initial "
                       "folder; remove it");
        }
    }
}

void step_machine_count(struct draft *draft)
{
    static const struct missing_feature several_machines = {
        "parallel universe for several machines",
        "ask for the cores of one machine with request_cpus, and machine_count = 1", true
    };
    const struct setting *setting = draft_setting(draft, "machine_count");
    int64_t count = 1;

    if (draft->universe == UNIVERSE_PARALLEL) {
        count = setting_integer(draft, setting, 1, 1);
        if (count > 1) {
            draft_lacks(draft, setting, &several_machines);
        }
        if (draft->request->is_dry_run) {
            draft_set_boolean(draft, "WantIOProxy", draft_boolean(draft, "WantIOProxy", true));
            draft_set_boolean(draft, "JobRequiresSandbox", true);
        }
    } else if (setting != NULL) {
        draft_warn(
            draft, setting,
            "this is not used outside the parallel universe; ask for cores with request_cpus");
    }
    draft_set_integer(draft, "MinHosts", count);
    draft_set_integer(draft, "MaxHosts", count);
}

void step_virtual_machine(struct draft *draft)
{
    const struct setting *memory = draft_setting(draft, "vm_memory");
    int64_t memory_mib = 0;

    if (draft->universe != UNIVERSE_VM) {
        return;
    }
    if (memory == NULL || !size_parse(memory->text, MIB, &memory_mib)) {
        draft_refuse(draft, memory, "a virtual machine needs a size, such as vm_memory = 1024");
    }
    draft_set_integer(draft, "JobVMMemory", memory_mib);
}
