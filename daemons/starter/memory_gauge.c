#include "daemons/starter/memory_gauge.h"

#include <sys/param.h>
#include <unistd.h>

static void note_peak(struct memory_gauge *gauge, int64_t kib)
{
    gauge->peak_kib = MAX(gauge->peak_kib, kib);
}

static void note_current(struct memory_gauge *gauge, int64_t kib)
{
    gauge->current_kib = kib;
    note_peak(gauge, kib);
}

/* Cache is not the charge less the resident part: pages that are being freed leave that part long
 * before they leave the charge. */
static void read_parts(struct memory_gauge *gauge, const struct cgroup *cgroup, int64_t charge_kib)
{
    const struct memory_parts parts = cgroup_memory_parts(cgroup);

    note_current(gauge, MAX(0, parts.resident_kib - gauge->others_kib));
    gauge->charge_kib = charge_kib;
    gauge->most_cache_kib = MAX(gauge->most_cache_kib, parts.other_kib);
}

/* The parts cost much more to read than their sum. */
void memory_gauge_poll(struct memory_gauge *gauge, const struct cgroup *cgroup)
{
    const int64_t charge_kib = cgroup_charge_kib(cgroup);

    if (charge_kib != gauge->charge_kib) {
        read_parts(gauge, cgroup, charge_kib);
    }
}

/* The kernel's own peak includes cache, of which there was no more than was ever seen or moved. */
void memory_gauge_read_cgroup(struct memory_gauge *gauge, const struct cgroup *cgroup,
                              int64_t io_kib)
{
    const int64_t peak_charge_kib = cgroup_peak_charge_kib(cgroup);

    read_parts(gauge, cgroup, cgroup_charge_kib(cgroup));
    if (peak_charge_kib > gauge->others_peak_charge_kib) {
        note_peak(gauge, peak_charge_kib - gauge->others_kib - MAX(gauge->most_cache_kib, io_kib));
    }
}

void memory_gauge_discount(struct memory_gauge *gauge, const struct cgroup *cgroup)
{
    const struct memory_parts parts = cgroup_memory_parts(cgroup);

    gauge->others_kib = parts.resident_kib;
    gauge->most_cache_kib = parts.other_kib;
    gauge->others_peak_charge_kib = cgroup_peak_charge_kib(cgroup);
}

/* Shares of pages cost much to read, and change only with a fault, a release, a fork or an exit. */
void memory_gauge_read_census(struct memory_gauge *gauge, const struct census *census)
{
    int64_t activity = census->faults;

    ARRAY_FOREACH(member, &census->members) {
        activity += member->pid + member->resident_kib;
    }
    if (activity != gauge->activity) {
        gauge->activity = activity;
        note_current(gauge, census_resident_kib(census));
    }
    gauge->most_mapped_kib = MAX(gauge->most_mapped_kib, census->mapped_kib);
}

/* The high-water mark includes mapped files, and the starter's size before exec. Without huge
 * pages, the faults bound what was the job's own. */
void memory_gauge_read_rusage(struct memory_gauge *gauge, const struct rusage *usage)
{
    const int64_t faulted_kib = usage->ru_minflt * (sysconf(_SC_PAGESIZE) / 1024);

    note_peak(gauge, MIN(usage->ru_maxrss - gauge->most_mapped_kib, faulted_kib));
}
