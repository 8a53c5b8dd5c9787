#include "lib/why/job.h"

#include <math.h>
#include <string.h>

#include "lib/base/file.h"
#include "lib/base/text.h"
#include "lib/classad/evaluate.h"

#define LARGEST_FIGURE 1e15
/* A starter reports within this time, unless the job has been doing nothing. */
#define REPORT_DELAY_S 5.0
/* Over less, CPU time is too rough to divide. */
#define SHORTEST_RUN_S 0.1

/* A request that is a formula may have changed since the run, so the slot's amount stands in. */
static const struct {
    const char *name;
    const char *stand_in;
} figures[FIGURE_COUNT] = {
    [FIGURE_USER_CPU_S] = { .name = "RemoteUserCpu" },
    [FIGURE_SYSTEM_CPU_S] = { .name = "RemoteSysCpu" },
    [FIGURE_THREAD_WAIT_S] = { .name = "ThreadSecondsWaitingForCpu" },
    [FIGURE_MINOR_FAULTS] = { .name = "MinorPageFaults" },
    [FIGURE_MAJOR_FAULTS] = { .name = "MajorPageFaults" },
    [FIGURE_MEMORY_MIB] = { .name = "MemoryUsage" },
    [FIGURE_DISK_KIB] = { .name = "DiskUsage" },
    [FIGURE_READ_KIB] = { .name = "BlockReadKbytes" },
    [FIGURE_WRITTEN_KIB] = { .name = "BlockWriteKbytes" },
    [FIGURE_INPUT_BYTES] = { .name = "TransferInputBytes" },
    [FIGURE_CACHED_BYTES] = { .name = "TransferInputCachedBytes" },
    [FIGURE_OUTPUT_BYTES] = { .name = "TransferOutputBytes" },
    [FIGURE_MOVING_IN_S] = { .name = "TransferInputSeconds" },
    [FIGURE_MOVING_OUT_S] = { .name = "TransferOutputSeconds" },
    [FIGURE_CALLS] = { .name = "RemoteCalls" },
    [FIGURE_CALL_READ_BYTES] = { .name = "RemoteCallBytesRead" },
    [FIGURE_CALL_WRITTEN_BYTES] = { .name = "RemoteCallBytesWritten" },
    [FIGURE_CALL_S] = { .name = "RemoteCallSeconds" },
    [FIGURE_GPUS] = { .name = "GPUsProvisioned" },
    [FIGURE_GPU_USE] = { .name = "GPUsAverageUsage" },
    [FIGURE_ASKED_CPUS] = { "RequestCpus", "CpusProvisioned" },
    [FIGURE_ASKED_MEMORY_MIB] = { "RequestMemory", "MemoryProvisioned" },
    [FIGURE_ASKED_DISK_KIB] = { "RequestDisk", "DiskProvisioned" },
    [FIGURE_STARTS] = { .name = "NumJobStarts" },
    [FIGURE_HOLDS] = { .name = "NumHolds" },
    [FIGURE_SUSPENSIONS] = { .name = "TotalSuspensions" },
};

static const char *const text_names[TEXT_COUNT] = {
    [TEXT_BOUND_CPUS] = "BoundToCpus",           [TEXT_ASSIGNED_CPUS] = "AssignedCpus",
    [TEXT_MOUNT] = "RemoteFilesMount",           [TEXT_WAIT_REASON] = "LastWaitReason",
    [TEXT_WAIT_DETAIL] = "LastWaitReasonDetail", [TEXT_VACATE_REASON] = "VacateReason",
    [TEXT_SUSPEND_REASON] = "SuspendReason",     [TEXT_NODE] = "DAGNodeName",
    [TEXT_PARENTS] = "DAGParentNodeNames",
};

static const char *const use_names[WHY_USE_COUNT] = {
    [WHY_ON_CPU] = "SecondsOnCpu",
    [WHY_WAITING_FOR_CPU] = "SecondsWaitingForCpu",
    [WHY_WAITING_FOR_DISK] = "SecondsWaitingForDisk",
    [WHY_WAITING_FOR_SHARED_FILES] = "SecondsWaitingForRemoteFiles",
    [WHY_STALLED_ON_MEMORY] = "SecondsStalledOnMemory",
    [WHY_SUSPENDED] = "SecondsSuspended",
    [WHY_ASLEEP] = "SecondsAsleep",
};

static void list(const char *name, struct buffer *out)
{
    if (name != NULL) {
        buffer_printf(out, "%s,", name);
    }
}

void why_job_list_attributes(struct buffer *out)
{
    buffer_add_text(out, "ClusterId,ProcId,JobStatus,LastJobStatus,EnteredCurrentStatus,ExitCode,"
                         "ExitBySignal,JobSuccessExitCode,RemoteHost,LastRemoteHost,Err,Iwd,QDate,"
                         "QDateMs,DAGNodeTurnDateMs,DAGNodeReadyDateMs,JobCurrentStartDate,"
                         "JobCurrentStartDateMs,JobCurrentStartExecutingDate,"
                         "JobCurrentStartExecutingDateMs,JobCurrentEndDateMs,RemoteWallClockTime,"
                         "LastRemoteWallClockTime,UsesFileTransfer,TransferringInput,"
                         "TransferringOutput,JobCurrentFinishTransferInputDateMs,"
                         "JobCurrentFinishTransferOutputDateMs,");
    for (size_t i = 0; i < FIGURE_COUNT; i++) {
        list(figures[i].name, out);
        list(figures[i].stand_in, out);
    }
    for (size_t i = 0; i < TEXT_COUNT; i++) {
        list(text_names[i], out);
    }
    for (size_t i = 0; i < WHY_USE_COUNT; i++) {
        list(use_names[i], out);
    }
}

/* Its owner can write anything in a job's ad. */
static double amount(const struct classad *ad, const char *name)
{
    return name ? fmin(fmax(classad_real(ad, name, 0), 0), LARGEST_FIGURE) : 0;
}

/* A history that came from HTCondor has only the whole seconds. */
static double date(const struct classad *ad, const char *name_in_ms, const char *name_in_s)
{
    const double exact = amount(ad, name_in_ms) / 1000;

    return exact > 0 ? exact : amount(ad, name_in_s);
}

static enum why_state state_of(const struct classad *ad)
{
    const int64_t status = classad_integer(ad, "JobStatus", JOB_IDLE);

    if (status == JOB_COMPLETED ||
        (status == JOB_REMOVED && classad_integer(ad, "LastJobStatus", 0) == JOB_COMPLETED)) {
        const bool is_success =
            !classad_boolean(ad, "ExitBySignal", false) &&
            classad_integer(ad, "ExitCode", 0) == classad_integer(ad, "JobSuccessExitCode", 0);

        return is_success ? WHY_SUCCEEDED : WHY_FAILED;
    }
    return status == JOB_IDLE      ? WHY_IDLE
           : status == JOB_HELD    ? WHY_HELD
           : status == JOB_REMOVED ? WHY_REMOVED
                                   : WHY_RUNNING;
}

static const char *keep(struct map *texts, const char *text)
{
    char *kept = map_get(texts, text);

    if (kept == NULL) {
        kept = xstrdup(text);
        map_put(texts, text, kept);
    }
    return kept;
}

static void read_texts(struct why_job *job, const struct classad *ad, struct map *texts)
{
    const char *slot = classad_string(ad, "RemoteHost", classad_string(ad, "LastRemoteHost", ""));
    const char *at = strchr(slot, '@');
    const char *error_file = classad_string(ad, "Err", "/dev/null");
    const bool has_errors = job->state != WHY_SUCCEEDED && !text_equal(error_file, "/dev/null");
    AUTO_FREE char *path =
        has_errors ? path_join(classad_string(ad, "Iwd", "/"), error_file) : NULL;

    for (size_t i = 0; i < TEXT_COUNT; i++) {
        job->texts[i] = keep(texts, text_names[i] ? classad_string(ad, text_names[i], "") : "");
    }
    job->texts[TEXT_HOST] = keep(texts, at ? at + 1 : slot);
    job->texts[TEXT_ERROR_PATH] = keep(texts, path ?: "");
}

static void read_figures(struct why_job *job, const struct classad *ad)
{
    for (size_t i = 0; i < FIGURE_COUNT; i++) {
        const struct expr *expr = figures[i].stand_in ? classad_lookup(ad, figures[i].name) : NULL;
        struct value constant;
        const bool is_formula = expr != NULL && !expr_is_literal(expr, &constant);

        job->figures[i] = amount(ad, is_formula ? figures[i].stand_in : figures[i].name);
    }
}

/* A job with many threads is on some CPU all the time, however short of them it is. So its time at
 * work is shared out as its threads' is. */
static void count_threads_waits(struct why_job *job)
{
    double *seconds = job->seconds;
    const double at_work_s = seconds[WHY_ON_CPU] + seconds[WHY_WAITING_FOR_CPU];
    const double waits_s = job->figures[FIGURE_THREAD_WAIT_S];

    if (waits_s > seconds[WHY_WAITING_FOR_CPU]) {
        seconds[WHY_WAITING_FOR_CPU] = at_work_s * waits_s / (waits_s + why_job_cpu_s(job));
        seconds[WHY_ON_CPU] = at_work_s - seconds[WHY_WAITING_FOR_CPU];
    }
}

static void split_run(struct why_job *job, const struct classad *ad, double run_s)
{
    const bool is_measured = classad_lookup(ad, use_names[WHY_ON_CPU]) != NULL;
    double *seconds = job->seconds;

    for (enum why_use use = WHY_ON_CPU; use < WHY_UNMEASURED; use++) {
        seconds[use] = amount(ad, use_names[use]);
    }
    if (!is_measured) {
        seconds[WHY_ON_CPU] = fmin(why_job_cpu_s(job), run_s);
    }
    count_threads_waits(job);

    const double unreported_s = fmax(run_s - why_job_run_s(job), 0);

    if (job->is_suspended) {
        seconds[WHY_SUSPENDED] += unreported_s;
    } else if (job->state == WHY_RUNNING && is_measured && unreported_s > REPORT_DELAY_S &&
               !classad_boolean(ad, "TransferringOutput", false)) {
        seconds[WHY_ASLEEP] += unreported_s;
    } else if (classad_boolean(ad, "TransferringOutput", false) && is_measured) {
        seconds[WHY_IN_TRANSFER] += unreported_s;
    } else {
        seconds[WHY_UNMEASURED] = unreported_s;
    }
}

/* The waits for a turn are part of a transfer. */
static double transfers_s(const struct why_job *job, const struct classad *ad, double run_ended_at)
{
    const double inputs_at = classad_boolean(ad, "TransferringInput", false)
                                 ? job->ended_at
                                 : date(ad, "JobCurrentFinishTransferInputDateMs", NULL);
    const double outputs_at = date(ad, "JobCurrentFinishTransferOutputDateMs", NULL);

    if (!classad_boolean(ad, "UsesFileTransfer", false)) {
        return 0;
    }
    return fmax(inputs_at - job->placed_at, 0) +
           fmax(run_ended_at > 0 ? outputs_at - run_ended_at : 0,
                job->figures[FIGURE_MOVING_OUT_S]);
}

static void split_time(struct why_job *job, const struct classad *ad)
{
    const double started_at =
        date(ad, "JobCurrentStartExecutingDateMs", "JobCurrentStartExecutingDate");
    const bool is_running = job->state == WHY_RUNNING;
    double booked_s = amount(ad, "RemoteWallClockTime");

    if (job->placed_at > 0) {
        const double run_s = started_at == 0 ? 0
                             : is_running    ? fmax(job->ended_at - started_at, 0)
                                             : amount(ad, "LastRemoteWallClockTime");

        job->seconds[WHY_IN_TRANSFER] =
            transfers_s(job, ad, started_at > 0 ? started_at + run_s : 0);
        split_run(job, ad, run_s);
        booked_s -= is_running ? 0 : run_s;
    }
    job->seconds[WHY_IN_EARLIER_RUNS] = fmax(booked_s, 0);
    job->seconds[WHY_IN_QUEUE] = fmax(job->ended_at - job->submitted_at - why_job_slot_s(job) -
                                          job->seconds[WHY_IN_EARLIER_RUNS],
                                      0);
}

struct why_job why_job_read(const struct classad *ad, double now, struct map *texts)
{
    struct why_job job = {
        .id = job_id_of(ad),
        .state = state_of(ad),
        .is_suspended = classad_integer(ad, "JobStatus", 0) == JOB_SUSPENDED,
        .turn_at = date(ad, "DAGNodeTurnDateMs", NULL),
        .ready_at = date(ad, "DAGNodeReadyDateMs", NULL),
        .submitted_at = date(ad, "QDateMs", "QDate"),
        .ended_at = now,
    };

    if (job.state != WHY_IDLE && job.state != WHY_HELD) {
        job.placed_at = date(ad, "JobCurrentStartDateMs", "JobCurrentStartDate");
    }
    if (job.state <= WHY_REMOVED) {
        job.ended_at =
            fmax(date(ad, "JobCurrentEndDateMs", NULL), amount(ad, "EnteredCurrentStatus"));
    }
    read_texts(&job, ad, texts);
    read_figures(&job, ad);
    split_time(&job, ad);
    return job;
}

void why_set_release(struct why_set *set)
{
    ARRAY_RELEASE(set);
}

double why_job_run_s(const struct why_job *job)
{
    double sum_s = 0;

    for (enum why_use use = WHY_ON_CPU; use < WHY_USE_COUNT; use++) {
        sum_s += job->seconds[use];
    }
    return sum_s;
}

double why_job_slot_s(const struct why_job *job)
{
    return job->seconds[WHY_IN_TRANSFER] + why_job_run_s(job);
}

double why_job_cpu_s(const struct why_job *job)
{
    return job->figures[FIGURE_USER_CPU_S] + job->figures[FIGURE_SYSTEM_CPU_S];
}

double why_job_cores_wanted(const struct why_job *job)
{
    const double awake_s = why_job_run_s(job) - job->seconds[WHY_SUSPENDED];

    return (why_job_cpu_s(job) + job->figures[FIGURE_THREAD_WAIT_S]) /
           fmax(awake_s, SHORTEST_RUN_S);
}

double why_mean_figure(const struct why_set *set, enum why_figure figure)
{
    double sum = 0;

    ARRAY_FOREACH(job, set) {
        sum += (*job)->figures[figure];
    }
    return sum / (double)set->count;
}

double why_mean_use(const struct why_set *set, enum why_use use)
{
    double sum_s = 0;

    ARRAY_FOREACH(job, set) {
        sum_s += (*job)->seconds[use];
    }
    return sum_s / (double)set->count;
}

double why_mean(const struct why_set *set, double (*measure)(const struct why_job *))
{
    double sum = 0;

    ARRAY_FOREACH(job, set) {
        sum += measure(*job);
    }
    return sum / (double)set->count;
}

int why_compare_numbers(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}
