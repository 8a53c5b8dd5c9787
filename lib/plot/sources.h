/* sources.h - where a chronicle's facts come from: a job log, or the ads that a schedd keeps. */
#pragma once

#include "lib/client/client.h"
#include "lib/eventlog/parse.h"
#include "lib/plot/chronicle.h"

/* `now_s` is as for event_time_s. */
void chronicle_take_event(struct chronicle *chronicle, const struct event *event, int64_t now_s);

/* An ad has its times to the millisecond, but only those of the job's latest run. False if more
 * has happened to the job than that tells. */
bool chronicle_take_ad(struct chronicle *chronicle, const struct classad *ad);

/* The attributes that it reads, as a query's Projection. */
extern const char chronicle_projection[];

/* Takes a job or a cluster, queued or finished; for a DAG's own job, its nodes and theirs. Sets
 * the title and the note, unless they are set. Fails if the schedd knows no such job. */
int chronicle_fetch(struct chronicle *chronicle, struct client *schedd, struct job_id jobs,
                    struct error *error);
