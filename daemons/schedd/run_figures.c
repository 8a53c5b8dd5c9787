#include "daemons/schedd/run_figures.h"

#include <math.h>
#include <sys/param.h>

#include "lib/classad/evaluate.h"
#include "lib/job/job_id.h"
#include "lib/job/usage.h"

/* So a job that grows for a week logs hundreds of events, and not hundreds of thousands. */
#define STEP_OF_A_PEAK 1.01

enum {
    SHORTEST_WAIT_S = 2 /* whose reason is kept */
};

static void add(struct classad *job, const char *name, int64_t more)
{
    classad_set_integer(job, name, MIN(classad_integer(job, name, 0), INT64_MAX - more) + more);
}

void figures_begin_run(struct classad *job, int64_t now_s)
{
    usage_clear(job);
    add(job, "JobRunCount", 1);
    if (!job_is_local(job)) {
        add(job, "NumJobMatches", 1);
        classad_set_integer(job, "LastMatchTime", now_s);
    }
    if (classad_lookup(job, "InitialWaitDuration") == NULL) {
        classad_set_integer(job, "InitialWaitDuration",
                            MAX(0, now_s - classad_integer(job, "QDate", now_s)));
    }
}

void figures_note_wait(struct classad *job, const struct classad *verdict, int64_t now_s)
{
    static const char *const names[][2] = { { "LastWaitReason", "WaitReason" },
                                            { "LastWaitReasonDetail", "WaitReasonDetail" } };
    const bool has_waited =
        verdict != NULL &&
        now_s - classad_integer(job, "EnteredCurrentStatus", now_s) >= SHORTEST_WAIT_S;

    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const char *text = has_waited ? classad_string(verdict, names[i][1], NULL) : NULL;

        if (text != NULL) {
            classad_set_string(job, names[i][0], text);
        } else {
            classad_inherit(job, names[i][0]);
        }
    }
}

double figures_slot_time(const struct classad *job, double seconds)
{
    return seconds * classad_real(job, "MachineAttrSlotWeight0", 1);
}

void figures_count_vacate(struct classad *job)
{
    add(job, "NumVacates", 1);
    if (!life_has_started(job)) {
        add(job, "NumVacatesPreExecution", 1);
    }
}

void figures_book(struct classad *job, const struct classad *usage)
{
    static const char *const raw_names[][2] = { { "ImageSize_RAW", "ImageSize" },
                                                { "ResidentSetSize_RAW", "ResidentSetSize" },
                                                { "DiskUsage_RAW", "DiskUsage" } };
    /* A request that follows ImageSize must not shrink because a later run was cut short. */
    const int64_t earlier_kib =
        classad_lookup(job, "ResidentSetSize") ? classad_integer(job, "ImageSize", 0) : 0;

    usage_copy(usage, job);
    if (classad_integer(job, "ImageSize", 0) < earlier_kib) {
        classad_set_integer(job, "ImageSize", earlier_kib);
    }
    for (size_t i = 0; i < COUNT_OF(raw_names); i++) {
        if (classad_lookup(usage, raw_names[i][1]) != NULL) {
            classad_set_integer(job, raw_names[i][0], classad_integer(job, raw_names[i][1], 0));
        }
    }
}

static int step_of(int64_t peak_mib)
{
    return peak_mib > 0 ? (int)(log((double)peak_mib) / log(STEP_OF_A_PEAK)) : -1;
}

bool figures_have_new_peak(const struct classad *job, const struct classad *usage)
{
    const int64_t known_mib = classad_integer(job, "MemoryUsage", 0);

    return step_of(classad_integer(usage, "MemoryUsage", known_mib)) != step_of(known_mib);
}

void figures_describe(const struct classad *job, struct classad *event)
{
    static const char *const names[][2] = { { "CpusUsage", "CpusUsage" },
                                            { "DiskUsage", "DiskUsage" },
                                            { "MemoryUsage", "MemoryUsage" },
                                            { "GPUsUsage", "GPUsAverageUsage" },
                                            { "GPUsMemoryUsage", "GPUsMemoryUsage" } };

    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const struct expr *figure = classad_lookup(job, names[i][1]);

        if (figure != NULL) {
            classad_set(event, names[i][0], figure);
        }
    }
}

void figures_end_run(struct classad *job)
{
    static const char *const names[] = { "CurrentMemoryUsage", "JobPid", "NumPids",
                                         "SuspendedByUser" };

    for (size_t i = 0; i < COUNT_OF(names); i++) {
        classad_remove(job, names[i]);
    }
}

/* The parts of the time for which the job had its slot, in whole seconds as HTCondor has them. */
static void note_durations(struct classad *job, int64_t end_ms)
{
    const double begun_ms = classad_real(job, "JobCurrentStartDateMs", (double)end_ms);
    const double whole_s = ((double)end_ms - begun_ms) / 1000;
    const double setup_s =
        (classad_real(job, "JobCurrentStartExecutingDateMs", begun_ms) - begun_ms) / 1000;
    const double execution_s = classad_real(job, "LastRemoteWallClockTime", 0);

    classad_set_integer(job, "ActivationDuration", llround(fmax(whole_s, 0)));
    classad_set_integer(job, "ActivationSetupDuration", llround(fmax(setup_s, 0)));
    classad_set_integer(job, "ActivationExecutionDuration", llround(execution_s));
    classad_set_integer(job, "ActivationTeardownDuration",
                        llround(fmax(whole_s - setup_s - execution_s, 0)));
}

void figures_note_time(struct classad *job, enum happening_kind kind, int64_t now_ms)
{
    if (kind == HAPPENED_ASSIGNED) {
        classad_set_integer(job, "JobCurrentStartDateMs", now_ms);
        classad_remove(job, "JobCurrentStartExecutingDateMs");
        classad_remove(job, "JobCurrentEndDateMs");
    } else if (kind == HAPPENED_STARTED && !classad_lookup(job, "JobCurrentStartExecutingDateMs")) {
        classad_set_integer(job, "JobCurrentStartExecutingDateMs", now_ms);
    } else if (kind >= HAPPENED_EXITED && kind <= HAPPENED_FAILED) {
        classad_set_integer(job, "JobCurrentEndDateMs", now_ms);
        if (classad_lookup(job, "JobCurrentStartExecutingDate") != NULL) {
            note_durations(job, now_ms);
        }
    }
}

void figures_begin_suspension(struct classad *job, int64_t now_s)
{
    add(job, "TotalSuspensions", 1);
    classad_set_integer(job, "LastSuspensionTime", now_s);
}

void figures_end_suspension(struct classad *job, int64_t now_s)
{
    const int64_t since_s = MAX(0, classad_integer(job, "LastSuspensionTime", now_s));

    add(job, "CumulativeSuspensionTime", MAX(0, now_s - since_s));
    classad_set_integer(job, "LastSuspensionTime", 0);
}
