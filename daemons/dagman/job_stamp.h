/* job_stamp.h - what DAGMan puts in a node's jobs. It is set in their ads, and not by macros, so
 * that no description can change it and no name is taken for syntax. */
#pragma once

#include "daemons/dagman/dagman.h"
#include "lib/base/buffer.h"

struct job_stamp;

/* For a retry, this asks the schedd about the attempt before. */
struct job_stamp *job_stamp_new(struct dagman *dagman, uint32_t node, struct error *error);
void job_stamp_free(struct job_stamp *stamp);
DEFINE_AUTO(job_stamp, job_stamp_free)

/* Adds a job from submit_read as submit-jobs wants it, after its cluster's ad if it is the first.
 */
void job_stamp_encode(const struct job_stamp *stamp, const struct classad *job, int32_t proc,
                      struct buffer *out);
