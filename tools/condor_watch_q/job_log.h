/* job_log.h - the state of the clusters in a job log, HTCondor's too, as its events tell it. */
#pragma once

#include "lib/report/cluster_feed.h"
#include "tools/condor_watch_q/wishes.h"

struct job_log;

/* Borrows `path` and `wishes`. */
struct job_log *job_log_open(const char *path, const struct wishes *wishes, struct error *error);
void job_log_free(struct job_log *log);

/* Reads what has been added. Returns 1 if any state has changed. What it has to pass over is
 * described in `warnings`. */
int job_log_advance(struct job_log *log, struct strings *warnings, struct error *error);

/* The ad of a factory that may yet make jobs has MakesJobs. */
const struct cluster_states *job_log_states(const struct job_log *log);
