/* packing.h - keeping the jobs that only wait as text, in a third of the room of their ads.
 *
 * A packed job has no `ad`. A job is packed at the end of a turn of the loop, unless it has a run,
 * is local or is leaving. So a job that has been found by its id or as an autocluster's leader has
 * its ad for that turn, and one that was reached in another way may have to be unpacked first. */
#pragma once

#include "daemons/schedd/queue.h"

/* Returns the job, which may be NULL, with its `ad`. */
struct job *job_unpack(struct job *job);

/* For a job that is new or has changed. */
void job_pack_later(const struct job *job);

/* Packs them now. The caller must not be using the ad of any job. */
void queue_pack_jobs(struct queue *queue);

/* Has the loop do so from now on. */
void queue_keep_packed(struct queue *queue);
