#include "daemons/starter/meter.h"

#include <inttypes.h>
#include <math.h>
#include <sys/param.h>
#include <unistd.h>

#include "daemons/starter/disk_gauge.h"
#include "daemons/starter/memory_gauge.h"
#include "daemons/starter/timesheet.h"
#include "lib/base/clock.h"
#include "lib/base/text.h"

enum {
    FIRST_LOOK_MS = 62, /* the pauses then double, so that one ends at a second */
    USUAL_PAUSE_MS = 1000,
    LONGEST_PAUSE_MS = 4000,
    PAUSE_FOR_EACH_MS = 50, /* of a look */
    POLL_MS = 80,           /* of a memory controller */
    FIRST_NEWS_MS = 950,
    STEADY_NEWS_MS = 2500, /* of figures that only grow with time */
    LARGEST_COUNT = 3,
    BLOCKS_IN_A_KIB = 2,
};

#define NOTABLE_S 0.05

struct totals {
    double user_s;
    double system_s;
    int64_t read_kib;
    int64_t written_kib;
};

/* What tells whether there is news. */
struct outline {
    int64_t at_ms;
    int64_t current_kib;
    int64_t peak_kib;
    int64_t disk_kib;
    int64_t io_kib;
    size_t process_count;
    double busy_s;
};

struct meter {
    struct meter_plan plan;
    struct timer *look;
    struct timer *poll;
    int64_t looked_ms;
    bool is_suspended;

    struct totals overhead; /* of the runtime, before the job began */
    ARRAY(pid_t) runtime;   /* its processes */
    struct totals strays;   /* the part of `reaped` that did not come by way of those */
    struct totals reaped;
    struct rusage reaped_memory;
    struct totals totals;
    double stalled_s;
    struct census census;
    struct memory_gauge memory;
    struct disk_gauge *disk;
    struct timesheet sheet;
    char *largest;       /* the processes, when memory was near its peak */
    cpu_set_t allowed;   /* the CPUs that its busy threads were given at most looks */
    size_t allowed_lead; /* of that set over the others, in looks */
    bool ended_at_work;
    struct outline told;
};

static double seconds_in(struct timeval time)
{
    return (double)time.tv_sec + (double)time.tv_usec / 1e6;
}

static void add_usage(struct totals *totals, const struct rusage *usage)
{
    totals->user_s += seconds_in(usage->ru_utime);
    totals->system_s += seconds_in(usage->ru_stime);
    totals->read_kib += usage->ru_inblock / BLOCKS_IN_A_KIB;
    totals->written_kib += usage->ru_oublock / BLOCKS_IN_A_KIB;
}

void meter_note_reaped(struct meter *meter, pid_t pid, const struct rusage *usage)
{
    bool is_runtime = false;

    ARRAY_FOREACH(each, &meter->runtime) {
        is_runtime |= *each == pid;
    }
    if (meter->runtime.count > 0 && !is_runtime) {
        add_usage(&meter->strays, usage);
    }
    add_usage(&meter->reaped, usage);
    meter->reaped_memory.ru_minflt += usage->ru_minflt;
    meter->reaped_memory.ru_majflt += usage->ru_majflt;
    meter->reaped_memory.ru_maxrss = MAX(meter->reaped_memory.ru_maxrss, usage->ru_maxrss);
}

/* A census counts the overhead only in whole ticks, so with no cgroup this is the better figure. */
void meter_note_contents(struct meter *meter, const struct rusage *usage)
{
    if (meter->plan.cgroup == NULL) {
        meter->overhead = (struct totals){ 0 };
        meter->reaped = meter->strays;
        add_usage(&meter->reaped, usage);
    }
    meter->reaped_memory = *usage;
}

static double cpu_s(const struct totals *totals)
{
    return totals->user_s + totals->system_s;
}

/* A census can miss a process that is just being reaped, so no total is let fall. */
static void update_totals(struct meter *meter)
{
    const struct census *living = &meter->census;
    struct totals now = {
        .user_s = meter->reaped.user_s + living->user_s,
        .system_s = meter->reaped.system_s + living->system_s,
        .read_kib = MAX(meter->reaped.read_kib + living->read_kib, meter->totals.read_kib),
        .written_kib =
            MAX(meter->reaped.written_kib + living->written_kib, meter->totals.written_kib),
    };

    if (meter->plan.cgroup != NULL) {
        cgroup_read_cpu(meter->plan.cgroup, &now.user_s, &now.system_s);
    }
    now.user_s = fmax(0, now.user_s - meter->overhead.user_s);
    now.system_s = fmax(0, now.system_s - meter->overhead.system_s);
    if (cpu_s(&now) < cpu_s(&meter->totals)) {
        now.user_s = meter->totals.user_s;
        now.system_s = meter->totals.system_s;
    }
    meter->totals = now;
}

static int by_size(const void *a, const void *b)
{
    const struct member *first = a;
    const struct member *second = b;

    return (first->resident_kib < second->resident_kib) -
           (first->resident_kib > second->resident_kib);
}

static void name_largest(struct meter *meter)
{
    struct member *members = meter->census.members.items;
    const size_t count = meter->census.members.count;
    AUTO_BUFFER text = { 0 };

    qsort(members, count, sizeof(*members), by_size);
    for (size_t i = 0; i < MIN(count, LARGEST_COUNT); i++) {
        buffer_add_text(&text, i > 0 ? ", " : "");
        text_add_printable(&text, members[i].name);
        buffer_printf(&text, " %" PRId64 " MB", howmany(members[i].resident_kib, 1024));
    }
    free(meter->largest);
    meter->largest = buffer_take(&text);
}

static void read_memory(struct meter *meter)
{
    struct memory_gauge *memory = &meter->memory;
    const int64_t earlier_kib = memory->peak_kib;

    if (cgroup_has_memory(meter->plan.cgroup)) {
        memory_gauge_read_cgroup(memory, meter->plan.cgroup,
                                 meter->totals.read_kib + meter->totals.written_kib);
    } else {
        memory_gauge_read_census(memory, &meter->census);
    }
    if (meter->census.members.count > 0 &&
        (meter->largest == NULL || memory->current_kib >= earlier_kib - earlier_kib / 10)) {
        name_largest(meter);
    }
}

/* A majority vote, so that a short phase on other CPUs does not count. */
static void note_allowed(struct meter *meter)
{
    if (CPU_COUNT(&meter->census.allowed) == 0) {
        return;
    }
    if (meter->allowed_lead == 0) {
        meter->allowed = meter->census.allowed;
    }
    meter->allowed_lead += CPU_EQUAL(&meter->allowed, &meter->census.allowed) ? 1 : -1;
}

/* Goes by the census as it stands. */
static void bring_up_to_date(struct meter *meter)
{
    const int64_t now_ms = clock_steady_ms();
    const double cpu_before_s = cpu_s(&meter->totals);
    const double stalled_before_s = meter->stalled_s;

    update_totals(meter);
    read_memory(meter);
    note_allowed(meter);
    if (meter->plan.cgroup != NULL && now_ms - meter->plan.start_ms >= FIRST_LOOK_MS) {
        meter->stalled_s = cgroup_memory_stall_s(meter->plan.cgroup);
    }
    timesheet_add(&meter->sheet, &(struct stretch){
                                     .wall_s = (double)(now_ms - meter->looked_ms) / 1000,
                                     .was_suspended = meter->is_suspended,
                                     .cpu_s = cpu_s(&meter->totals) - cpu_before_s,
                                     .seen_cpu_s = meter->census.ran_s,
                                     .queued_s = meter->census.queued_s,
                                     .stalled_s = meter->stalled_s - stalled_before_s,
                                     .is_runnable = meter->census.is_runnable,
                                     .ended_at_work = meter->ended_at_work,
                                     .waiting = meter->census.waiting,
                                 });
    meter->looked_ms = now_ms;
}

static struct outline outline_of(const struct meter *meter)
{
    const double *seconds = meter->sheet.seconds;

    return (struct outline){
        .at_ms = meter->looked_ms,
        .current_kib = meter->memory.current_kib,
        .peak_kib = meter->memory.peak_kib,
        .disk_kib = disk_gauge_read(meter->disk).peak_kib,
        .io_kib = meter->totals.read_kib + meter->totals.written_kib,
        .process_count = meter->census.members.count,
        .busy_s = (double)(meter->looked_ms - meter->plan.start_ms) / 1000 - seconds[TIME_ASLEEP] -
                  seconds[TIME_SUSPENDED],
    };
}

static bool differs_notably(int64_t a_kib, int64_t b_kib)
{
    return llabs(a_kib - b_kib) > MAX(1024, a_kib / 100);
}

static bool is_news(const struct meter *meter, const struct outline *now)
{
    const struct outline *told = &meter->told;
    const int64_t silence_ms = now->at_ms - told->at_ms;

    if (silence_ms < FIRST_NEWS_MS) {
        return false;
    }
    if (told->at_ms == meter->plan.start_ms ||
        silence_ms + USUAL_PAUSE_MS > meter->plan.longest_silence_ms ||
        differs_notably(now->current_kib, told->current_kib) ||
        differs_notably(now->peak_kib, told->peak_kib) ||
        differs_notably(now->disk_kib, told->disk_kib)) {
        return true;
    }
    return silence_ms >= STEADY_NEWS_MS &&
           (now->busy_s - told->busy_s > NOTABLE_S || now->io_kib != told->io_kib ||
            now->process_count != told->process_count || now->disk_kib != told->disk_kib ||
            now->peak_kib / 1024 != told->peak_kib / 1024);
}

static void take_census(struct meter *meter)
{
    struct census *census = &meter->census;

    census_take(census);
    ARRAY_FOREACH(pid, &meter->runtime) {
        size_t kept = 0;

        ARRAY_FOREACH(member, &census->members) {
            if (member->pid != *pid) {
                census->members.items[kept++] = *member;
            }
        }
        census->members.count = kept;
    }
    if (meter->runtime.count > 0 && census->members.count > 0) {
        meter->plan.first = census->members.items[0].pid;
    }
}

static void discount_runtime(struct meter *meter)
{
    census_take(&meter->census);
    ARRAY_FOREACH(member, &meter->census.members) {
        ARRAY_PUSH(&meter->runtime, member->pid);
    }
    update_totals(meter);
    meter->overhead = meter->totals;
    meter->totals.user_s = meter->totals.system_s = 0;
    if (cgroup_has_memory(meter->plan.cgroup)) {
        memory_gauge_discount(&meter->memory, meter->plan.cgroup);
    }
}

static void look(struct meter *meter, bool is_suspended)
{
    const int64_t began_ms = clock_steady_ms();
    const bool has_turned = is_suspended != meter->is_suspended;

    take_census(meter);
    bring_up_to_date(meter);
    meter->is_suspended = is_suspended;

    const struct outline now = outline_of(meter);
    const bool has_news = has_turned || is_news(meter, &now);
    const int64_t usual_ms = MIN(now.at_ms - meter->plan.start_ms, USUAL_PAUSE_MS);
    const int64_t earned_ms = MIN(PAUSE_FOR_EACH_MS * (now.at_ms - began_ms), LONGEST_PAUSE_MS);
    const int64_t pause_ms = usual_ms < USUAL_PAUSE_MS ? usual_ms : MAX(usual_ms, earned_ms);

    if (has_news) {
        meter->told = now;
    }
    timer_after(meter->look, MAX(FIRST_LOOK_MS, MIN(pause_ms, meter->plan.longest_silence_ms)));
    meter->plan.looked(has_news, meter->plan.context);
}

static void on_look(void *context)
{
    struct meter *meter = context;

    look(meter, meter->is_suspended);
}

static void on_poll(void *context)
{
    struct meter *meter = context;

    memory_gauge_poll(&meter->memory, meter->plan.cgroup);
    timer_after(meter->poll, POLL_MS);
}

struct meter *meter_new(const struct meter_plan *plan)
{
    struct meter *meter = NEW(struct meter);

    meter->plan = *plan;
    meter->looked_ms = meter->told.at_ms = plan->start_ms;
    meter->disk = disk_gauge_new(plan->scratch);
    meter->look = timer_new(on_look, meter);
    meter->poll = timer_new(on_poll, meter);
    if (plan->is_beneath_runtime) {
        discount_runtime(meter);
    }
    timer_after(meter->look, FIRST_LOOK_MS);
    if (cgroup_has_memory(plan->cgroup)) {
        timer_after(meter->poll, POLL_MS);
    }
    return meter;
}

void meter_note_suspension(struct meter *meter, bool is_suspended)
{
    look(meter, is_suspended);
}

int64_t meter_disk_kib(const struct meter *meter)
{
    return disk_gauge_read(meter->disk).peak_kib;
}

void meter_describe_peak(int64_t peak_kib, struct classad *usage)
{
    classad_set_integer(usage, "ImageSize", peak_kib);
    classad_set_integer(usage, "ResidentSetSize", peak_kib);
    classad_set_integer(usage, "MemoryUsage", howmany(peak_kib, 1024));
}

/* Says nothing of a job that may use all the CPUs that this process may. */
static void describe_binding(const struct meter *meter, struct classad *usage)
{
    AUTO_BUFFER list = { 0 };
    cpu_set_t own;

    if (CPU_COUNT(&meter->allowed) == 0 || sched_getaffinity(0, sizeof(own), &own) < 0 ||
        CPU_EQUAL(&own, &meter->allowed)) {
        return;
    }
    for (int cpu = 0; cpu < CPU_SETSIZE; cpu++) {
        if (CPU_ISSET(cpu, &meter->allowed)) {
            buffer_printf(&list, "%s%d", list.length > 0 ? "," : "", cpu);
        }
    }
    classad_set_string(usage, "BoundToCpus", buffer_text(&list));
}

static void describe_totals(const struct meter *meter, struct classad *usage)
{
    const double awake_s = (double)(meter->looked_ms - meter->plan.start_ms) / 1000 -
                           meter->sheet.seconds[TIME_SUSPENDED];

    meter_describe_peak(MAX(meter->memory.peak_kib, 1), usage);
    classad_set_real(usage, "RemoteUserCpu", round(1e6 * meter->totals.user_s) / 1e6);
    classad_set_real(usage, "RemoteSysCpu", round(1e6 * meter->totals.system_s) / 1e6);
    classad_set_integer(usage, "BlockReadKbytes", meter->totals.read_kib);
    classad_set_integer(usage, "BlockWriteKbytes", meter->totals.written_kib);
    /* Of a job that was never seen, no more is known. */
    if (meter->largest != NULL) {
        classad_set_real(usage, "CpusUsage",
                         round(1000 * cpu_s(&meter->totals) / fmax(awake_s, NOTABLE_S)) / 1000);
        classad_set_string(usage, "LargestProcesses", meter->largest);
        timesheet_describe(&meter->sheet, usage);
        describe_binding(meter, usage);
    }
    if (meter->census.mount.length > 0) {
        classad_set_string(usage, "RemoteFilesMount", buffer_text(&meter->census.mount));
    }
}

static void describe_disk(struct disk_use use, struct classad *usage)
{
    classad_set_integer(usage, "DiskUsage", use.peak_kib);
    classad_set_integer(usage, "ScratchDirFileCount", use.file_count);
}

void meter_describe(const struct meter *meter, struct classad *usage)
{
    describe_totals(meter, usage);
    if (meter_disk_kib(meter) > 0) {
        describe_disk(disk_gauge_read(meter->disk), usage);
    }
    classad_set_integer(usage, "CurrentMemoryUsage", howmany(meter->memory.current_kib, 1024));
    classad_set_integer(usage, "NumPids", (int64_t)meter->census.members.count);
    /* In a namespace of its own, its number would mean nothing to others. */
    if (getpid() != 1) {
        classad_set_integer(usage, "JobPid", meter->plan.first);
    }
}

void meter_finish(struct meter *meter, struct classad *usage)
{
    AUTO_BUFFER mount = meter->census.mount;

    /* The dead have taken their waits with them. One that was last seen at work was not asleep. */
    meter->ended_at_work = meter->census.is_runnable;
    meter->census.mount = (struct buffer){ 0 };
    census_release(&meter->census);
    meter->census = (struct census){ .is_runnable = true, .mount = mount };
    bring_up_to_date(meter);

    const int64_t ran_ms = meter->looked_ms - meter->plan.start_ms;

    if (!cgroup_has_memory(meter->plan.cgroup) && ran_ms < USUAL_PAUSE_MS) {
        memory_gauge_read_rusage(&meter->memory, &meter->reaped_memory);
    }
    describe_totals(meter, usage);
    classad_set_integer(usage, "MinorPageFaults", meter->reaped_memory.ru_minflt);
    classad_set_integer(usage, "MajorPageFaults", meter->reaped_memory.ru_majflt);
    classad_set_real(usage, "Seconds", (double)ran_ms / 1000);
    describe_disk(disk_gauge_finish(meter->disk), usage);
    timer_free(meter->look);
    timer_free(meter->poll);
    ARRAY_RELEASE(&meter->runtime);
    free(meter->largest);
    free(meter);
}
