/* spawn.h - turns a new process into a job, by a plan that leaves it only system calls to make. So
 * none of the starter's work counts as the job's. */
#pragma once

#include <sched.h>
#include <sys/resource.h>

#include "daemons/starter/cgroup.h"

enum {
    STREAM_COUNT = 3,
    CPU_LIMIT = 8192,
};

struct number_set {
    cpu_set_t bits[CPU_LIMIT / CPU_SETSIZE];
    int count;
};

struct spawn_settings {
    struct number_set cpus; /* empty for any */
    struct number_set memory_nodes;
    int niceness;
    struct rlimit stack;
    struct rlimit core;
};

struct spawn_plan {
    int folder_fd;
    int streams[STREAM_COUNT];
    struct spawn_settings settings;
    struct strings arguments;
    struct strings environment;
    const int *lodging_fd; /* to a warm parent that is to put it in its cgroup; may be NULL */
};

/* Each is an errno, or 0. */
struct spawn_troubles {
    int binding; /* the job runs all the same */
    int forking;
    int executing;
};

/* A process that root started in a cgroup. It has become the user, and waits for a plan. */
struct stand_in {
    pid_t pid; /* 0 if there is none */
    int fd;
};

int stand_in_start(struct stand_in *stand_in, const struct cgroup *cgroup,
                   const struct account *user, struct error *error);
/* Ends one that was not used. */
void stand_in_dismiss(struct stand_in *stand_in);

/* Uses up the stand-in if there is one, and otherwise starts a process: in `cgroup`, unless that is
 * NULL. Returns when the program runs, or else -1. */
pid_t spawn_job(struct spawn_plan *plan, const struct cgroup *cgroup, struct stand_in *stand_in,
                struct spawn_troubles *troubles);
