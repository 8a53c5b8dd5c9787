/* janitor.h - a process that removes the job and the relay's folder if condor_run is killed. */
#pragma once

#include <sys/types.h>

#include "lib/config/config.h"
#include "tools/condor_run/relay.h"

struct janitor {
    pid_t pid; /* 0 if there is none */
    int fd;
};

int janitor_hire(struct janitor *janitor, struct config *config, const struct relay *relay,
                 struct error *error);
/* Before the job is committed. */
void janitor_tell(const struct janitor *janitor, int32_t cluster);
/* Nothing is left for it to do. */
void janitor_dismiss(struct janitor *janitor);

/* Succeeds also if the job has gone already. */
int job_remove(struct config *config, int32_t cluster, const char *reason, struct error *error);
