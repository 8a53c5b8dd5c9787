#include "tools/condor_q/views.h"

#include "tools/condor_q/dags.h"

/* Programs read these tables by position, so every column always has the same number of words. */
#define NO_DATE "?/? ?"

static const struct column_spec identity[] = {
    { " ID", NULL, { .width = 8, .fits = true }, .renderer = "ALIGNED_JOB_ID" },
    { "OWNER", "Owner", { .width = 14, .fits = true }, .absent = "?" },
    { 0 },
};

static const struct column_spec identity_in_tree[] = {
    { " ID", NULL, { .width = 8, .fits = true }, .renderer = "ALIGNED_JOB_ID" },
    { "OWNER/NODENAME", TREE_LABEL " ?: Owner", { .width = 17, .fits = true }, .absent = "?" },
    { 0 },
};

static const struct column_spec state_and_command[] = {
    { "ST", NULL, { .width = 2 }, .renderer = "JOB_STATUS", .absent = "?" },
    { "PRI", "JobPrio", { .fits = true }, .absent = "0" },
    { "SIZE",
      NULL,
      { .is_right_aligned = true, .fits = true },
      .renderer = "MEMORY_USAGE",
      .absent = "0.0" },
    { "CMD", .renderer = "JOB_DESCRIPTION" },
    { 0 },
};

static const struct column_spec host[] = {
    { "HOST(S)", .renderer = "REMOTE_HOST", .absent = "?" },
    { 0 },
};

static const struct column_spec hold[] = {
    { "HELD_SINCE", "EnteredCurrentStatus", { .width = 11 }, .format = "%Y", .absent = NO_DATE },
    { "HOLD_REASON", .expression = "HoldReason" },
    { 0 },
};

static const struct column_spec requests[] = {
    { "UNIVERSE", "JobUniverse", { .width = 9 }, .renderer = "JOB_UNIVERSE", .absent = "?" },
    { "CPUS", "RequestCpus", .format = "%4d", .absent = "?" },
    { "MEMORY", "RequestMemory", .format = "%6d", .absent = "?" },
    { "STARTS", "NumShadowStarts ?: (NumJobStarts ?: 0)", .format = "%6d", .absent = "?" },
    { "LAST_HOST", .expression = "LastRemoteHost" },
    { 0 },
};

static const struct column_spec reservation[] = {
    { "CPUS", "RequestCpus", .format = "%4d", .absent = "?" },
    { "MEMORY", "RequestMemory", .format = "%6d", .absent = "?" },
    { "START_BY", "ReservedStartBy", { .width = 11 }, .format = "%Y", .absent = "?" },
    { "SLOT", .expression = "ReservedSlot" },
    { 0 },
};

static const struct column_spec factory[] = {
    { " ID",
      "strcat(ClusterId, \".\")",
      { .width = 5, .is_right_aligned = true, .fits = true },
      .absent = "?" },
    { "OWNER", "Owner", { .width = 14, .fits = true }, .absent = "?" },
    { "  SUBMITTED", "QDate", { .width = 11 }, .format = "%Y", .absent = NO_DATE },
    { " LIMIT", "JobMaterializeLimit", { .fits = true }, .format = "%6d", .absent = "     _" },
    { "PRESNT", "JobsPresent", { .fits = true }, .format = "%6d" },
    { "   RUN", "JobsRunning", { .fits = true }, .format = "%6d" },
    { "  IDLE", "JobsIdle", { .fits = true }, .format = "%6d" },
    { "  HOLD", "JobsHeld", { .fits = true }, .format = "%6d" },
    { "NEXTID", "JobMaterializeNextProcId", { .fits = true }, .format = "%6d" },
    { "MODE", "JobMaterializePaused", .renderer = "JOB_FACTORY_MODE" },
    { " TOTAL", "JobFactoryTotalProcs", { .fits = true }, .format = "%6d" },
    { "REASON",
      .expression = "JobMaterializePaused == 1 || JobMaterializePaused < 0 ? HoldReason : \"\"" },
    { 0 },
};

static void add_times(struct settings *settings)
{
    static const char all_runs[] =
        "(RemoteWallClockTime ?: 0) + ((JobStatus == 2 || JobStatus >= 6) && (ShadowBday ?: 0) > 0"
        " ? (ServerTime ?: time()) - ShadowBday : 0)";
    struct column_spec specs[] = {
        { "  SUBMITTED", "QDate", { .width = 11 }, .format = "%Y", .absent = NO_DATE },
        { "    RUN_TIME", .format = "%T", .absent = "?" },
        { 0 },
    };
    struct column_spec *time = &specs[1];

    if (settings->wants_cpu_time) {
        time->heading = "    CPU_TIME";
        time->expression = "RemoteUserCpu ?: 0";
    } else if (settings->wants_cumulative_time) {
        time->expression = all_runs;
    } else {
        time->renderer = "CPU_TIME";
    }
    report_add_view(&settings->report, specs);
}

void views_add_columns(struct settings *settings)
{
    static const struct {
        bool has_times;
        const struct column_spec *rest;
        bool has_summary;
    } views[] = {
        [ANY_JOB] = { true, state_and_command, true },
        [RUNNING_JOBS] = { true, host, false },
        [HELD_JOBS] = { false, hold, true },
        [IDLE_JOBS] = { false, requests, false },
        [RESERVING_JOBS] = { false, reservation, false },
    };

    if (settings->wants_factories) {
        report_add_view(&settings->report, factory);
        settings->report.has_summary = false;
        return;
    }
    report_add_view(&settings->report, settings->wants_tree ? identity_in_tree : identity);
    if (views[settings->filter].has_times) {
        add_times(settings);
    }
    report_add_view(&settings->report, views[settings->filter].rest);
    settings->report.has_summary = views[settings->filter].has_summary;
}
