/* census.h - this process's descendants, as /proc shows them at one moment. */
#pragma once

#include <sched.h>
#include <sys/types.h>

#include "daemons/starter/waiting.h"
#include "lib/base/array.h"
#include "lib/base/map.h"

enum {
    PROCESS_NAME_SIZE = 16
};

struct member {
    pid_t pid;
    pid_t parent;
    char name[PROCESS_NAME_SIZE];
    int64_t resident_kib; /* without mapped files; a shared page counts for each that has it */
};

/* A zeroed one is ready. Each total covers the living, and the children that those have reaped. */
struct census {
    ARRAY(struct member) members; /* the living, parents first */
    double user_s;
    double system_s;
    int64_t read_kib;
    int64_t written_kib;
    int64_t faults;
    int64_t mapped_kib; /* of files, in the process that has most */

    bool is_runnable;     /* some thread is on a CPU, or waits for one */
    enum waiting waiting; /* the most telling wait of the others */
    cpu_set_t allowed;    /* the CPUs that the runnable threads may use */
    struct buffer mount;  /* that a thread was last seen waiting for, in any census */
    double ran_s;         /* how long these threads have been on a CPU since the last census */
    double queued_s;      /* and how long they have waited for one */
    struct map ran_ns;    /* of each thread, ever */
    struct map queued_ns;
};

void census_take(struct census *census);
void census_release(struct census *census);

/* The members' memory with each shared page counted once. It takes about 10 ms a GB. */
int64_t census_resident_kib(const struct census *census);

/* Signals every descendant. Returns how many of them were neither stopped nor dead before. */
size_t census_signal(int number);
