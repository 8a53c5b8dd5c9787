/* sandbox.h - a claim's scratch folder, EXECUTE/dir_PID, which is cleared after each run. */
#pragma once

#include "lib/classad/classad.h"
#include "lib/daemon/site.h"

/* For the warm parent: removes what an earlier one left, makes a sandbox for this process, and
 * removes that of another. */
int sandboxes_prepare(const struct site *site, struct error *error);
int sandbox_make(const struct site *site, const struct account *user, struct error *error);
bool sandbox_remove(const struct site *site, pid_t pid, bool may_wait);
/* The caller frees it. */
char *sandbox_path_of(const struct site *site, pid_t pid);

#define JOB_AD_FILE ".job.ad"
#define MACHINE_AD_FILE ".machine.ad"

struct sandbox {
    char *path;
    int fd;
};

/* For the starter. */
int sandbox_open(const struct site *site, struct sandbox *sandbox, struct error *error);
int sandbox_put(const struct sandbox *sandbox, const char *name, const char *text,
                struct error *error);
int sandbox_put_ad(const struct sandbox *sandbox, const char *name, const struct classad *ad,
                   struct error *error);

/* Removes all but the two ads and chirp's file, which the next run writes over: to make and delete
 * them would be much of a short job's cost. */
int sandbox_clear(const struct sandbox *sandbox, struct error *error);
