/* container.h - turns the plan for a job's process into one for a runtime, whose usher then runs
 * the job. Its caller is the job's user. */
#pragma once

#include "daemons/starter/spawn.h"
#include "lib/classad/classad.h"
#include "lib/daemon/site.h"

/* In the run's scratch folder: Kuntur's own folder, and the usher's socket. */
#define CONTAINER_FOLDER ".condor_container"
#define CONTAINER_DOOR CONTAINER_FOLDER "/door"

/* A starter's hold on a container. */
struct container {
    int call_fd;      /* the job's own call to the usher */
    int complaint_fd; /* has what the runtime writes */
    char *program;    /* as it is called inside */
    char *folder;
};

void container_free(struct container *container);

/* True once the outfitter has found the run an image. */
bool container_is_wanted(const struct classad *slot);

/* Their full paths. The caller frees each. */
char *container_folder(const struct classad *slot);
char *container_door(const struct classad *slot);

/* A knob that is an expression of the slot and the job, or else plain text. NULL if it gives no
 * string. The caller frees it. */
char *container_knob(const struct site *site, const char *knob, const struct classad *job,
                     const struct classad *slot);

/* `plan` has the job's streams, its environment and its arguments, but not its program. */
struct container *container_enclose(const struct site *site, const struct classad *job,
                                    const struct classad *slot, struct spawn_plan *plan,
                                    struct error *error);
