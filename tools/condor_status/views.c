#include "tools/condor_status/views.h"

#include "lib/base/text.h"

/* Text that is at least so wide, and a number or the like at the right of such a column. */
#define TEXT(least) .shape = { .width = (least), .fits = true }, .absent = "?"
#define NUMBER(least)                                                                              \
    .shape = { .width = (least), .is_right_aligned = true, .fits = true }, .absent = "?"

static const struct column_spec slot_columns[] = {
    { "Name", "Name", TEXT(18) },
    { "OpSys", "OpSys", TEXT(10) },
    { "Arch", "Arch", TEXT(6) },
    { "State", "State", TEXT(9) },
    { "Activity", "SetAside =?= true && Activity == \"Idle\" ? \"SetAside\" : Activity", TEXT(8) },
    { "LoadAv", "CondorLoadAvg ?: LoadAvg", NUMBER(6), .format = "%.3f" },
    { "Mem", "Memory", NUMBER(4), .format = "%d" },
    { " ActvtyTime", "EnteredCurrentActivity", NUMBER(11), .format = "%11T",
      .renderer = "ACTIVITY_TIME" },
    { 0 },
};

static const struct column_spec claimed_columns[] = {
    { "Name", "Name", TEXT(15) },
    { "OpSys", "OpSys", TEXT(11) },
    { "Arch", "Arch", TEXT(6) },
    { "LoadAv", "CondorLoadAvg ?: LoadAvg", NUMBER(6), .format = "%.3f" },
    { "RemoteUser", "RemoteUser ?: RemoteOwner", TEXT(20) },
    { "ClientMachine", "ClientMachine", TEXT(16) },
    { 0 },
};

static const struct column_spec state_columns[] = {
    { "Name", "Name", TEXT(12) },
    { "Cpu", "Cpus", NUMBER(3), .format = "%d" },
    { " Mem", "Memory", NUMBER(5), .format = "%d" },
    { "LoadAv", "CondorLoadAvg ?: LoadAvg", NUMBER(6), .format = "%.3f" },
    { " KbdIdle", "KeyboardIdle", NUMBER(11), .format = "%11T" },
    { "State", "State", TEXT(9) },
    { "  StateTime", "EnteredCurrentState", NUMBER(12), .renderer = "ACTIVITY_TIME" },
    { "Activ", "Activity", TEXT(5) },
    { "  ActvtyTime", "EnteredCurrentActivity", NUMBER(12), .renderer = "ACTIVITY_TIME" },
    { 0 },
};

static const struct column_spec gpu_columns[] = {
    { "Name", "Name", TEXT(10) },
    { "ST", NULL, TEXT(2), .renderer = "ACTIVITY_CODE" },
    { "User", "RemoteUser ?: \"_\"", TEXT(4) },
    { "GPUs", "GPUs", NUMBER(4), .format = "%d" },
    { "GPU-Memory", "GPUs_GlobalMemoryMb", NUMBER(10), .renderer = "READABLE_MB" },
    { "GPU-Name", "GPUs_DeviceName", TEXT(8) },
    { 0 },
};

/* These read the ads of machines.h. */
static const struct column_spec compact_columns[] = {
    { "Machine", "Machine", TEXT(12) },
    { "Platform", NULL, TEXT(0), .renderer = "PLATFORM" },
    { "Slots", "MachineSlots", NUMBER(5), .format = "%d" },
    { "Cpus", "TotalCpus", NUMBER(4), .format = "%d" },
    { "Gpus", "TotalGPUs ?: 0", NUMBER(4), .format = "%d" },
    { " TotalGb", "TotalMemory / 1024.0", NUMBER(8), .format = "%.2f" },
    { "FreCpu", "MachineFreeCpus", NUMBER(6), .format = "%d" },
    { " FreeGb", "MachineFreeMemory / 1024.0", NUMBER(8), .format = "%.2f" },
    { "CpuLoad", "TotalLoadAvg / real(TotalCpus)", NUMBER(7), .format = "%.2f" },
    { "ST", NULL, TEXT(2), .renderer = "ACTIVITY_CODE" },
    { "Jobs/Min", "(RecentJobStarts ?: 0) / 20.0", NUMBER(8), .format = "%.2f" },
    { "MaxSlotGb",
      "MachineLargestSlot / 1024.0",
      { .is_right_aligned = true, .fits = true },
      .format = "%.2f",
      .absent = "*" },
    { 0 },
};

static const struct column_spec schedd_columns[] = {
    { "Name", "Name", TEXT(15) },
    { "Machine", "Machine", TEXT(12) },
    { "RunningJobs", "TotalRunningJobs", NUMBER(11) },
    { "  IdleJobs", "TotalIdleJobs", NUMBER(10) },
    { "  HeldJobs", "TotalHeldJobs", NUMBER(10) },
    { 0 },
};

static const struct column_spec submitter_columns[] = {
    { "Name", "Name", TEXT(15) },
    { "Machine", "Machine ?: ScheddName", TEXT(12) },
    { "RunningJobs", "RunningJobs", NUMBER(11) },
    { "  IdleJobs", "IdleJobs", NUMBER(10) },
    { "  HeldJobs", "HeldJobs", NUMBER(10) },
    { 0 },
};

static const struct column_spec master_columns[] = {
    { "Name", "Name", TEXT(12) },
    { "Version", "CondorVersion", TEXT(14), .renderer = "CONDOR_VERSION" },
    { "Cpus", "DetectedCpus", NUMBER(4) },
    { "  Memory", "DetectedMemory", NUMBER(10), .renderer = "READABLE_MB" },
    { "   Uptime", "DaemonStartTime", NUMBER(13), .renderer = "ACTIVITY_TIME" },
    { 0 },
};

static const struct column_spec startd_columns[] = {
    { "Name", "Name", TEXT(0) },
    { "Platform", NULL, TEXT(0), .renderer = "PLATFORM" },
    { "Version", "CondorVersion", TEXT(0), .renderer = "CONDOR_VERSION" },
    { "Cpus", "DetectedCpus ?: TotalCpus", NUMBER(4), .format = "%d" },
    { "  Memory", "DetectedMemory ?: TotalMemory", NUMBER(10), .renderer = "READABLE_MB" },
    { "GPUs", "TotalGPUs ?: 0", NUMBER(4), .format = "%d" },
    { "   Uptime", "DaemonStartTime", NUMBER(13), .renderer = "ACTIVITY_TIME" },
    { 0 },
};

static const struct column_spec broken_columns[] = {
    { "Name", "Name", TEXT(12) },
    { "SetAsideUntil", "SetAsideUntil", NUMBER(13), .format = "%Y" },
    { "Times", "SetAsideCount", NUMBER(5), .format = "%d" },
    { "Reason", "SetAsideReason", .absent = "?" },
    { 0 },
};

static const struct column_spec absent_columns[] = {
    { "Name", "Name", TEXT(34) },
    { "OpSys", "OpSys", TEXT(10) },
    { "Arch", "Arch", TEXT(8) },
    { "Went Absent", "LastHeardFrom", TEXT(11), .format = "%Y" },
    { "Will Forget", "LastHeardFrom + ClassAdLifetime", .format = "%Y", .absent = "never" },
    { 0 },
};

static const struct column_spec negotiator_columns[] = {
    { "Name", "Name", TEXT(12) },
    { "LastCycleEnd", "LastNegotiationCycleEnd0", NUMBER(12), .format = "%Y" },
    { "(Sec)", "LastNegotiationCycleDuration0", NUMBER(5), .format = "%d" },
    { "  Slots", "LastNegotiationCycleCandidateSlots0 ?: LastNegotiationCycleTotalSlots0",
      NUMBER(7) },
    { "Submitrs", "LastNegotiationCycleActiveSubmitterCount0", NUMBER(8) },
    { "Schedds", "LastNegotiationCycleNumSchedulers0", NUMBER(7) },
    { "   Jobs", "LastNegotiationCycleNumIdleJobs0", NUMBER(7) },
    { "Matches", "LastNegotiationCycleMatches0", NUMBER(7) },
    { "Rejections", "LastNegotiationCycleRejections0", NUMBER(10) },
    { 0 },
};

static const struct column_spec collector_columns[] = {
    { "Name", "Name", TEXT(28) },
    { "Machine", "Machine", TEXT(18) },
    { "RunningJobs", "RunningJobs", NUMBER(11) },
    { "IdleJobs", "IdleJobs", NUMBER(8) },
    { "HostsTotal", "HostsTotal", NUMBER(10) },
    { 0 },
};

static const struct column_spec reservation_columns[] = {
    { "Slot", "ReservedSlot", TEXT(18) },
    { "Submitter", "Submitter", TEXT(15) },
    { "Cpus", "Cpus", NUMBER(4) },
    { "Memory", "Memory", NUMBER(6) },
    { "GPUs", "GPUs", NUMBER(4) },
    { "Preempts", "Preempts ? \"yes\" : \"no\"", TEXT(8) },
    { "      Since", "ReservedSince", NUMBER(11), .format = "%Y" },
    { "    StartBy", "ReservedStartBy", NUMBER(11), .format = "%Y" },
    { 0 },
};

static const struct column_spec any_columns[] = {
    { "MyType", "MyType", TEXT(18) },
    { "TargetType", "TargetType ?: \"None\"", TEXT(18) },
    { "Name", "Name", .absent = "?" },
    { 0 },
};

static const struct sum_spec slot_sums[] = {
    { "Total", "1", 6 },
    { "Owner", "State == \"Owner\"", 6 },
    { "Claimed", "State == \"Claimed\"", 8 },
    { "Unclaimed", "State == \"Unclaimed\"", 10 },
    { "Matched", "State == \"Matched\"", 8 },
    { "Preempting", "State == \"Preempting\"", 11 },
    { "Drain", "State == \"Drained\"", 7 },
    { "Backfill", "State == \"Backfill\" && Activity != \"Idle\"", 9 },
    { "BkIdle", "State == \"Backfill\" && Activity == \"Idle\"", 7 },
    { 0 },
};

static const struct sum_spec schedd_sums[] = {
    { "TotalRunningJobs", "TotalRunningJobs", 18 },
    { "TotalIdleJobs", "TotalIdleJobs", 19 },
    { "TotalHeldJobs", "TotalHeldJobs", 19 },
    { 0 },
};

static const struct sum_spec submitter_sums[] = {
    { "RunningJobs", "RunningJobs", 11 },
    { "IdleJobs", "IdleJobs", 11 },
    { "HeldJobs", "HeldJobs", 11 },
    { 0 },
};

static const struct totals_spec slot_totals = { "strcat(Arch, \"/\", OpSys)", 14, slot_sums };
static const struct totals_spec state_totals = { "Activity", 14, slot_sums };
static const struct totals_spec compact_totals = { PLATFORM_FORMULA, 14, slot_sums };
static const struct totals_spec schedd_totals = { NULL, 14, schedd_sums };
static const struct totals_spec submitter_totals = { "Name", 5, submitter_sums };

static const char is_claimed[] = "State == \"Claimed\"";
static const char is_generic[] = "!stringListIMember(MyType, \"Machine StartD Scheduler Submitter "
                                 "Negotiator Collector DaemonMaster Reservation\")";

/* The first view of a type is its plain one. */
static const struct view views[] = {
    { "slots", "Machine", NULL, slot_columns, &slot_totals },
    { "claimed", "Machine", is_claimed, claimed_columns, &slot_totals },
    { "run", "Machine", is_claimed, claimed_columns, &slot_totals },
    { "state", "Machine", NULL, state_columns, &state_totals },
    { "gpus", "Machine", "(TotalSlotGPUs ?: GPUs) > 0", gpu_columns, &state_totals },
    { "absent", "Machine", "Absent", absent_columns, &slot_totals },
    { "compact", "Machine", NULL, compact_columns, &compact_totals },
    { "schedd", "Scheduler", NULL, schedd_columns, &schedd_totals },
    { "submitters", "Submitter", NULL, submitter_columns, &submitter_totals },
    { "master", "DaemonMaster", NULL, master_columns, NULL },
    { "startd", "StartD", NULL, startd_columns, NULL },
    { "broken", "StartD", "SetAside", broken_columns, NULL },
    { "negotiator", "Negotiator", NULL, negotiator_columns, NULL },
    { "collector", "Collector", NULL, collector_columns, NULL },
    { "reservations", "Reservation", NULL, reservation_columns, NULL },
    { "generic", NULL, is_generic, any_columns, NULL },
    { "any", NULL, NULL, any_columns, NULL },
};

const struct view *view_of_option(const char *option)
{
    const struct view *view = views;

    while (!text_equal(view->option, option)) {
        view++;
        ASSERT(view < views + COUNT_OF(views));
    }
    return view;
}

const struct view *view_of_type(const char *type)
{
    for (size_t i = 0; i < COUNT_OF(views); i++) {
        if (views[i].type != NULL && text_equal_nocase(views[i].type, type)) {
            return &views[i];
        }
    }
    return view_of_option("any");
}
