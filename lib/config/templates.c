/* templates.c - a template sets the knobs that HTCondor's manual describes for it, whether or not
 * Kuntur acts on them. Those that it does not are then reported like any other, by name. */
#include "lib/config/templates.h"

#include "lib/base/text.h"

#define ADD_DAEMONS(names) "DAEMON_LIST = $(DAEMON_LIST) " names "\n"

#define CRON_JOB(mode)                                                                             \
    "$(1)_JOBLIST = $($(1)_JOBLIST) $(2)\n"                                                        \
    "$(1)_$(2)_MODE = " mode "\n"

/* Jobs start on an idle desktop, pause when its owner returns, and leave if the owner stays. A load
 * has to last for two minutes to count as the owner's return. */
#define DESKTOP_VALUES                                                                             \
    "SLOTS_CONNECTED_TO_KEYBOARD = 1024*1024\n"                                                    \
    "SLOTS_CONNECTED_TO_CONSOLE = 1024*1024\n"                                                     \
    "NonCondorLoadAvg = (LoadAvg - CondorLoadAvg)\n"                                               \
    "CpuIdle = ($(NonCondorLoadAvg) <= $(BackgroundLoad))\n"                                       \
    "CpuBusy = ($(NonCondorLoadAvg) >= $(HighLoad))\n"                                             \
    "STARTD_LATCH_EXPRS = $(STARTD_LATCH_EXPRS) CpuBusy\n"                                         \
    "CpuBusyTimer = (CpuBusyValue =?= 1 ? time() - CpuBusyTime : 0)\n"                             \
    "KeyboardBusy = (KeyboardIdle < $(MINUTE))\n"                                                  \
    "KeyboardNotBusy = (!$(KeyboardBusy))\n"                                                       \
    "ConsoleBusy = (ConsoleIdle < $(MINUTE))\n"                                                    \
    "MachineBusy = ($(KeyboardBusy) || $(CpuBusy))\n"                                              \
    "JustCpu = ($(KeyboardNotBusy) && $(CpuBusy))\n"
#define DESKTOP_START                                                                              \
    "(KeyboardIdle > $(StartIdleTime) && ($(CpuIdle) || (State != \"Unclaimed\" && "               \
    "State != \"Owner\")))"
#define OWNER_IS_BACK "($(KeyboardBusy) || $(CpuBusyTimer) > 2 * $(MINUTE))"
#define OWNER_UNLESS_STARTING "IS_OWNER = (START =?= False)\n"
/* WANT_SUSPEND is true no longer than it has to be, since PREEMPT is not asked meanwhile. */
#define DESKTOP_POLICY(prefix)                                                                     \
    prefix                                                                                         \
        "START = " DESKTOP_START "\n" prefix "WANT_SUSPEND = ($(SUSPEND))\n" prefix                \
        "WANT_VACATE = True\n" prefix "SUSPEND = " OWNER_IS_BACK "\n" prefix                       \
        "CONTINUE = ($(CpuIdle) && KeyboardIdle > $(ContinueIdleTime))\n" prefix                   \
        "PREEMPT = (Activity == \"Suspended\" && $(ActivityTimer) > $(MaxSuspendTime))\n" prefix   \
        "KILL = False\n" prefix "MaxJobRetirementTime = 0\n"
#define EVICTING_DESKTOP                                                                           \
    DESKTOP_VALUES OWNER_UNLESS_STARTING "WANT_SUSPEND = False\nMaxJobRetirementTime = 0\n"

/* The parameters are the first and last hour of work, and then the first and last day. */
#define WORKING_HOURS                                                                              \
    "WorkingHours = (ClockMin >= 60 * ($(1:8)) && ClockMin < 60 * ($(2:17)))\n"                    \
    "if $(3?)\n"                                                                                   \
    "WorkingHours = ($(WorkingHours) && ClockDay >= ($(3)) && ClockDay <= ($(4:5)))\n"             \
    "endif\n"

#define NEEDS_ONE "if !$(1?)\nerror : this template needs the name of a macro\nendif\n"
#define NEEDS_THREE                                                                                \
    "if !$(3?)\nerror : this template needs the name of a macro, a subcode and a reason\nendif\n"
/* Such a macro may be any expression, and is often undefined until the job has been measured. */
#define TRIGGER "(!($($(1))) =?= false)"
#define LONG_RUN "(TotalJobRunTime > ($(MAX_JOB_RUNTIME)))"
#define CPU_EXCEEDED                                                                               \
    "use POLICY : Startd_Publish_CpusUsage\n"                                                      \
    "CPU_EXCEEDED = (CpusUsage > Cpus + 0.8)\n"
#define RUNTIME_EXCEEDS "MAX_JOB_RUNTIME = $(1:24*3600)\nRUNTIME_EXCEEDS = " LONG_RUN "\n"
#define DISK_EXCEEDED "DISK_EXCEEDED = (DiskUsage =!= undefined && DiskUsage > Disk)\n"
#define MEMORY_EXCEEDED "MEMORY_EXCEEDED = (MemoryUsage =!= undefined && MemoryUsage > Memory)\n"
#define HOLD_IF(name, subcode, reason)                                                             \
    "HOLD_REASON_" name " = $(HOLD_REASON_" name ":" reason ")\n"                                  \
    "use POLICY : Want_Hold_If(" name ", $(HOLD_SUBCODE_" name ":" subcode "), "                   \
    "$(HOLD_REASON_" name "))\n"

#define RECOMMENDED_SECURITY                                                                       \
    "use SECURITY : Strong\n"                                                                      \
    "ALLOW_READ = *\n"                                                                             \
    "ALLOW_WRITE = *\n"                                                                            \
    "ALLOW_ADMINISTRATOR = condor@*, root@*\n"                                                     \
    "ALLOW_DAEMON = condor@*\n"                                                                    \
    "ALLOW_NEGOTIATOR = condor@*\n"

#define LACKING "warning : Kuntur does not act on this template\n"

const struct config_template config_templates[] = {
    { "ROLE", "CentralManager", ADD_DAEMONS("COLLECTOR NEGOTIATOR") },
    { "ROLE", "Execute", ADD_DAEMONS("STARTD") },
    { "ROLE", "Personal",
      "CONDOR_HOST = 127.0.0.1\n"
      "COLLECTOR_HOST = $(CONDOR_HOST):0\n"
      "DAEMON_LIST = MASTER COLLECTOR NEGOTIATOR STARTD SCHEDD\n" },
    { "ROLE", "Submit", ADD_DAEMONS("SCHEDD") },
    { "ROLE", "get_htcondor_central_manager",
      "use SECURITY : get_htcondor_idtokens\n"
      "use ROLE : CentralManager\n" },
    { "ROLE", "get_htcondor_execute",
      "use SECURITY : get_htcondor_idtokens\n"
      "use ROLE : Execute\n" },
    { "ROLE", "get_htcondor_submit",
      "use SECURITY : get_htcondor_idtokens\n"
      "ALLOW_WRITE = $(ALLOW_WRITE), *@$(UID_DOMAIN)\n"
      "use ROLE : Submit\n" },

    { "FEATURE", "PartitionableSlot",
      "SLOT_TYPE_$(1:1) = $(2+:100%)\n"
      "SLOT_TYPE_$(1:1)_PARTITIONABLE = true\n"
      "NUM_SLOTS_TYPE_$(1:1) = 1\n" },
    { "FEATURE", "StaticSlots",
      "SLOT_TYPE_$(1:1) = $(3+)\n"
      "SLOT_TYPE_$(1:1)_PARTITIONABLE = false\n"
      "NUM_SLOTS_TYPE_$(1:1) = $(2:$(NUM_CPUS))\n" },
    { "FEATURE", "GPUs",
      "MACHINE_RESOURCE_INVENTORY_GPUs = $(LIBEXEC)/condor_gpu_discovery -properties $(0) "
      "$(GPU_DISCOVERY_EXTRA)\n" },
    { "FEATURE", "GPUsMonitor",
      "STARTD_JOB_ATTRS = $(STARTD_JOB_ATTRS) GPUsAverageUsage GPUsMemoryUsage\n" },
    { "FEATURE", "Monitor",
      "STARTD_CRON_JOBLIST = $(STARTD_CRON_JOBLIST) $(1)_MONITOR\n"
      "STARTD_CRON_$(1)_MONITOR_MODE = $(2)\n"
      "STARTD_CRON_$(1)_MONITOR_PERIOD = $(3)\n"
      "STARTD_CRON_$(1)_MONITOR_EXECUTABLE = $(4)\n"
      "STARTD_CRON_$(1)_MONITOR_METRICS = $(5+)\n" },
    { "FEATURE", "OneShotCronHook",
      CRON_JOB("OneShot") "$(1)_$(2)_EXECUTABLE = $(3)\n"
                          "$(1)_$(2)_ARGS = $(4+)\n"
                          "$(1)_$(2)_RECONFIG_RERUN = true\n"
                          "$(1)_$(2)_KILL = true\n" },
    { "FEATURE", "PeriodicCronHook",
      CRON_JOB("Periodic") "$(1)_$(2)_PERIOD = $(3)\n"
                           "$(1)_$(2)_EXECUTABLE = $(4)\n"
                           "$(1)_$(2)_ARGS = $(5+)\n" },
    { "FEATURE", "ContinuousCronHook",
      CRON_JOB("WaitForExit") "$(1)_$(2)_PERIOD = 0\n"
                              "$(1)_$(2)_EXECUTABLE = $(3)\n"
                              "$(1)_$(2)_ARGS = $(4+)\n" },
    { "FEATURE", "StartdCronOneShot", "use FEATURE : OneShotCronHook(STARTD_CRON, $(0))\n" },
    { "FEATURE", "StartdCronPeriodic", "use FEATURE : PeriodicCronHook(STARTD_CRON, $(0))\n" },
    { "FEATURE", "StartdCronContinuous", "use FEATURE : ContinuousCronHook(STARTD_CRON, $(0))\n" },
    { "FEATURE", "ScheddCronOneShot", "use FEATURE : OneShotCronHook(SCHEDD_CRON, $(0))\n" },
    { "FEATURE", "ScheddCronPeriodic", "use FEATURE : PeriodicCronHook(SCHEDD_CRON, $(0))\n" },
    { "FEATURE", "ScheddCronContinuous", "use FEATURE : ContinuousCronHook(SCHEDD_CRON, $(0))\n" },
    { "FEATURE", "ScheddUserMapFile",
      "SCHEDD_CLASSAD_USER_MAP_NAMES = $(SCHEDD_CLASSAD_USER_MAP_NAMES) $(1)\n"
      "CLASSAD_USER_MAPFILE_$(1) = $(2)\n" },
    { "FEATURE", "SetJobAttrFromUserMap",
      "JOB_TRANSFORM_NAMES = $(JOB_TRANSFORM_NAMES) Set$(1)\n"
      "JOB_TRANSFORM_Set$(1) = EVALSET $(1) userMap(\"$(3)\", $(2))\n"
      "if $(4?)\n"
      "use FEATURE : ScheddUserMapFile($(3), $(4))\n"
      "endif\n" },
    { "FEATURE", "AssignAccountingGroup",
      "use FEATURE : ScheddUserMapFile(AssignAccountingGroup, $(1))\n"
      "JOB_TRANSFORM_NAMES = $(JOB_TRANSFORM_NAMES) AssignAccountingGroup\n"
      "JOB_TRANSFORM_AssignAccountingGroup @=end\n"
      "COPY Owner AcctGroupUser\n"
      "EVALSET RequestedAcctGroup AcctGroup\n"
      "EVALSET AcctGroup userMap(\"AssignAccountingGroup\", Owner, AcctGroup)\n"
      "EVALSET AccountingGroup join(\".\", AcctGroup, Owner)\n"
      "@end\n"
      "IMMUTABLE_JOB_ATTRS = $(IMMUTABLE_JOB_ATTRS) AcctGroup AcctGroupUser AccountingGroup\n"
      "SUBMIT_REQUIREMENT_NAMES = $(SUBMIT_REQUIREMENT_NAMES) AssignAccountingGroup\n"
      "SUBMIT_REQUIREMENT_AssignAccountingGroup = isString(AcctGroup)\n"
      "SUBMIT_REQUIREMENT_AssignAccountingGroup_REASON = "
      "strcat(Owner, \" is in no accounting group; an administrator can add them to the map\")\n"
      "if $(2:true)\n"
      "SUBMIT_REQUIREMENT_NAMES = $(SUBMIT_REQUIREMENT_NAMES) CheckRequestedGroup\n"
      "SUBMIT_REQUIREMENT_CheckRequestedGroup = (RequestedAcctGroup ?: AcctGroup) == AcctGroup\n"
      "SUBMIT_REQUIREMENT_CheckRequestedGroup_REASON = "
      "strcat(\"Permission denied: \", Owner, \" may not use the group \", RequestedAcctGroup, "
      "\"; theirs are \", userMap(\"AssignAccountingGroup\", Owner))\n"
      "endif\n"
      "SUBMIT_REQUIREMENT_NAMES = $(SUBMIT_REQUIREMENT_NAMES) ChargedAsAsked\n"
      "SUBMIT_REQUIREMENT_ChargedAsAsked = "
      "(UntransformedAttrs.AccountingGroup ?: AccountingGroup) == AccountingGroup\n"
      "SUBMIT_REQUIREMENT_ChargedAsAsked_REASON = strcat(\"the job is charged to \", "
      "AccountingGroup, \", whatever its accounting_group_user or AccountingGroup says\")\n"
      "SUBMIT_REQUIREMENT_ChargedAsAsked_IS_WARNING = true\n" },
    { "FEATURE", "Remote_Runtime_Config", "ENABLE_RUNTIME_CONFIG = true\n" },
    { "FEATURE", "Remote_Config", "ENABLE_PERSISTENT_CONFIG = true\n" },
    { "FEATURE", "UWCS_Desktop_Policy_Values", DESKTOP_VALUES DESKTOP_POLICY("UWCS_") },
    { "FEATURE", "Adstash", LACKING },
    { "FEATURE", "ChildCollector", LACKING },
    { "FEATURE", "CommonCloudAttributesAWS", LACKING },
    { "FEATURE", "CommonCloudAttributesGoogle", LACKING },
    { "FEATURE", "DefaultCheckpointDestination", LACKING },
    { "FEATURE", "Ganglia", LACKING },
    { "FEATURE", "HPC_Annex", LACKING },
    { "FEATURE", "JobsHaveInstanceIDs", LACKING },
    { "FEATURE", "Krb", LACKING },
    { "FEATURE", "Librarian", LACKING },
    { "FEATURE", "OAuth", LACKING },
    { "FEATURE", "PelicanRetryPolicy", LACKING },

    { "POLICY", "Always_Run_Jobs",
      "START = True\n"
      "SUSPEND = False\n"
      "CONTINUE = True\n"
      "PREEMPT = False\n"
      "KILL = False\n"
      "WANT_SUSPEND = False\n"
      "WANT_VACATE = True\n"
      "MaxJobRetirementTime = 2147483647\n"
      "PREEMPTION_REQUIREMENTS = False\n"
      "NEGOTIATOR_CONSIDER_PREEMPTION = False\n" },
    { "POLICY", "Desktop", DESKTOP_VALUES DESKTOP_POLICY("") OWNER_UNLESS_STARTING },
    { "POLICY", "UWCS_Desktop",
      "use FEATURE : UWCS_Desktop_Policy_Values\n"
      "START = $(UWCS_START)\n"
      "SUSPEND = $(UWCS_SUSPEND)\n"
      "CONTINUE = $(UWCS_CONTINUE)\n"
      "PREEMPT = $(UWCS_PREEMPT)\n"
      "KILL = $(UWCS_KILL)\n"
      "WANT_SUSPEND = $(UWCS_WANT_SUSPEND)\n"
      "WANT_VACATE = $(UWCS_WANT_VACATE)\n"
      "MaxJobRetirementTime = $(UWCS_MaxJobRetirementTime)\n" OWNER_UNLESS_STARTING },
    { "POLICY", "Desktop_Hours",
      EVICTING_DESKTOP WORKING_HOURS "START = !$(WorkingHours)\n"
                                     "PREEMPT = $(WorkingHours)\n" },
    { "POLICY", "Desktop_Idle",
      EVICTING_DESKTOP "START = " DESKTOP_START "\n"
                       "PREEMPT = " OWNER_IS_BACK "\n"
                       "if $(1?)\n" WORKING_HOURS "START = (!$(WorkingHours) || $(START))\n"
                       "PREEMPT = ($(WorkingHours) && $(PREEMPT))\n"
                       "endif\n" },
    { "POLICY", "Limit_Job_Runtimes",
      "MAX_JOB_RUNTIME = $(1:24*3600)\n"
      "PREEMPT = " LONG_RUN "\n"
      "MaxJobRetirementTime = $(MAX_JOB_RUNTIME)\n" },
    { "POLICY", "Preempt_If",
      NEEDS_ONE "PREEMPT = " TRIGGER " || ($(PREEMPT:false))\n"
                "WANT_SUSPEND = !" TRIGGER " && ($(WANT_SUSPEND:false))\n"
                "MaxJobRetirementTime = ifThenElse(" TRIGGER ", 0, $(MaxJobRetirementTime:0))\n" },
    { "POLICY", "Want_Hold_If",
      NEEDS_THREE
      "use POLICY : Preempt_If($(1))\n"
      "WANT_HOLD = " TRIGGER " || ($(WANT_HOLD:false))\n"
      "WANT_HOLD_SUBCODE = ifThenElse(" TRIGGER ", $(2:0), $(WANT_HOLD_SUBCODE:undefined))\n"
      "WANT_HOLD_REASON = ifThenElse(" TRIGGER ", \"$(3+)\", $(WANT_HOLD_REASON:undefined))\n" },
    { "POLICY", "Preempt_If_Runtime_Exceeds",
      RUNTIME_EXCEEDS "use POLICY : Preempt_If(RUNTIME_EXCEEDS)\n" },
    { "POLICY", "Hold_If_Runtime_Exceeds",
      RUNTIME_EXCEEDS HOLD_IF("RUNTIME_EXCEEDS", "103",
                              "runtime exceeded $(MAX_JOB_RUNTIME) seconds") },
    { "POLICY", "Preempt_If_Cpus_Exceeded",
      CPU_EXCEEDED "use POLICY : Preempt_If(CPU_EXCEEDED)\n" },
    { "POLICY", "Hold_If_Cpus_Exceeded",
      CPU_EXCEEDED HOLD_IF("CPU_EXCEEDED", "101", "cpu usage exceeded request_cpus") },
    { "POLICY", "Preempt_If_Disk_Exceeded",
      DISK_EXCEEDED "use POLICY : Preempt_If(DISK_EXCEEDED)\n" },
    { "POLICY", "Hold_If_Disk_Exceeded",
      DISK_EXCEEDED HOLD_IF("DISK_EXCEEDED", "104", "disk usage exceeded request_disk") },
    { "POLICY", "Preempt_If_Memory_Exceeded",
      MEMORY_EXCEEDED "use POLICY : Preempt_If(MEMORY_EXCEEDED)\n" },
    { "POLICY", "Hold_If_Memory_Exceeded",
      MEMORY_EXCEEDED HOLD_IF("MEMORY_EXCEEDED", "102", "memory usage exceeded request_memory") },
    { "POLICY", "Startd_Publish_CpusUsage",
      "CpusUsage = (Activity == \"Idle\" ? 0.0 : CondorLoadAvg)\n"
      "STARTD_ATTRS = $(STARTD_ATTRS) CpusUsage\n" },
    { "POLICY", "OnlyRegisteredCheckpointDestinations",
      "SUBMIT_REQUIREMENT_NAMES = $(SUBMIT_REQUIREMENT_NAMES) RegisteredCheckpointDestination\n" },

    { "SECURITY", "With_Authentication",
      "SEC_DEFAULT_AUTHENTICATION = required\n"
      "SEC_DEFAULT_INTEGRITY = required\n" },
    { "SECURITY", "Strong",
      "use SECURITY : With_Authentication\n"
      "SEC_DEFAULT_ENCRYPTION = required\n" },
    { "SECURITY", "Host_Based",
      "ALLOW_READ = *\n"
      "ALLOW_WRITE = $(CONDOR_HOST), $(IP_ADDRESS)\n"
      "ALLOW_ADMINISTRATOR = $(CONDOR_HOST)\n"
      "ALLOW_DAEMON = $(ALLOW_WRITE)\n"
      "ALLOW_NEGOTIATOR = $(CONDOR_HOST), $(IP_ADDRESS)\n" },
    { "SECURITY", "User_Based",
      "use SECURITY : With_Authentication\n"
      "ALLOW_READ = *\n"
      "ALLOW_WRITE = $(1:$(USERNAME))@$(UID_DOMAIN)\n"
      "ALLOW_ADMINISTRATOR = $(1:$(USERNAME))@$(UID_DOMAIN)\n"
      "ALLOW_DAEMON = $(1:$(USERNAME))@$(UID_DOMAIN)\n"
      "ALLOW_NEGOTIATOR = $(1:$(USERNAME))@$(UID_DOMAIN)\n" },
    { "SECURITY", "FIPS", LACKING },
    { "SECURITY", "Recommended", RECOMMENDED_SECURITY },
    { "SECURITY", "Recommended_v9_0", RECOMMENDED_SECURITY },
    { "SECURITY", "Recommended_v24_0", RECOMMENDED_SECURITY },
    { "SECURITY", "get_htcondor_idtokens",
      RECOMMENDED_SECURITY "ALLOW_WRITE = condor@*\n"
                           "TRUST_DOMAIN = $(CONDOR_HOST)\n" },
};

const size_t config_template_count = COUNT_OF(config_templates);

const struct config_template *config_template_find(const char *category, const char *name,
                                                   struct error *error)
{
    struct suggestion suggestion = { .word = name };
    bool has_category = false;

    for (size_t i = 0; i < config_template_count; i++) {
        const struct config_template *template = &config_templates[i];

        if (text_equal_nocase(template->category, category)) {
            if (name == NULL || text_equal_nocase(template->name, name)) {
                return template;
            }
            has_category = true;
            suggestion_offer(&suggestion, template->name);
        }
    }
    if (!has_category) {
        error_set(error,
                  "there are no templates of the category %s; "
                  "the categories are ROLE, FEATURE, POLICY and SECURITY",
                  category);
    } else if (suggestion.best != NULL) {
        error_set(error, "there is no template %s:%s; did you mean %s?", category, name,
                  suggestion.best);
    } else {
        error_set(error, "there is no template %s:%s; `condor_config_val use %s` lists them",
                  category, name, category);
    }
    return NULL;
}
