/* meter.h - measures one launch of a job: this process's descendants, and their scratch folder.
 *
 * It looks about once a second, more often at first, and less often if looking is slow. */
#pragma once

#include <sys/resource.h>

#include "daemons/starter/cgroup.h"
#include "lib/classad/classad.h"
#include "lib/daemon/loop.h"

struct meter;

struct meter_plan {
    const struct cgroup *cgroup; /* may be NULL */
    const char *scratch;
    pid_t first;
    bool is_beneath_runtime; /* then what is there already is not the job's */
    int64_t start_ms;
    int64_t longest_silence_ms; /* between two pieces of news */
    void *context;
    /* After each look. There is news after a real change, a few seconds after the last at most. */
    void (*looked)(bool has_news, void *context);
};

struct meter *meter_new(const struct meter_plan *plan);

void meter_note_reaped(struct meter *meter, pid_t pid, const struct rusage *usage);
/* After the last of those: the usage of a container's processes, without its runtime's. */
void meter_note_contents(struct meter *meter, const struct rusage *usage);
/* Looks at once, which is news. */
void meter_note_suspension(struct meter *meter, bool is_suspended);

int64_t meter_disk_kib(const struct meter *meter);

/* Sets the figures of lib/job/usage.h. */
void meter_describe(const struct meter *meter, struct classad *usage);

/* When the last process has been reaped: sets the final figures and Seconds, and frees the meter.
 */
void meter_finish(struct meter *meter, struct classad *usage);

/* Sets the three attributes that tell a peak of memory. */
void meter_describe_peak(int64_t peak_kib, struct classad *usage);
