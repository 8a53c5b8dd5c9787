/* explanation.h - the analysis of a job, in words. */
#pragma once

#include "lib/report/analysis.h"

/* Adds the text of -analyze or, with `is_detailed`, of -better-analyze. */
void explain_job(const struct classad *job, const struct slot_pool *pool, bool is_detailed,
                 struct buffer *out);
