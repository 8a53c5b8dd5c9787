/* runtime.h - the command lines of the container runtimes, Apptainer and bubblewrap. */
#pragma once

#include <stdbool.h>

#include "lib/base/array.h"
#include "lib/base/error.h"

/* In a folder of the image cache: the image's files, and an ad with its Name. A Docker image's also
 * has its Entrypoint, Cmd and Env, each as quoted words. */
#define IMAGE_ROOT "root"
#define IMAGE_AD_FILE "image.ad"

struct bind {
    char *source;
    char *target;
    bool is_read_only;
};

struct container_plan {
    const char *runtime; /* its path */
    bool is_bubblewrap;
    const char *image; /* a folder, or for Apptainer a SIF file too */
    const char *home;  /* inside */
    bool has_own_pids;
    bool has_no_network;
    bool has_gpus;
    int64_t shared_memory_bytes;
    struct strings extra_arguments; /* for Apptainer */
    ARRAY(struct bind) binds;       /* each after those that it lies beneath */
};

#define AUTO_CONTAINER_PLAN __attribute__((cleanup(container_plan_release))) struct container_plan

void container_plan_release(struct container_plan *plan);

/* Does nothing if something is bound there already. */
void container_plan_bind(struct container_plan *plan, const char *source, const char *target,
                         bool is_read_only);

/* Adds the command that runs the usher in the container, in that role. */
int runtime_command(struct container_plan *plan, const char *role, struct strings *words,
                    struct error *error);

/* Adds the environment of a runtime that is to keep all its files in `folder`. */
void runtime_environment(const char *runtime, const char *folder, struct strings *entries);

/* The end of what a runtime wrote to the file, as one line. The caller frees it. */
char *runtime_complaint(int fd, int wait_status);

/* What follows `folder` in `path`: nothing, or a slash and more. NULL if it lies elsewhere. */
const char *path_within(const char *path, const char *folder);
