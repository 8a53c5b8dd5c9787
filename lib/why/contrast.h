/* contrast.h - finds a slow group among jobs, and what sets it apart. Private to lib/why. */
#pragma once

#include "lib/why/job.h"

/* Fewer seconds than this are never worth a diagnosis. */
#define NOTABLE_S 1.0
/* Nor is a job slow that takes less than so many times as long as others. */
#define NOTABLE_RATIO 1.5

/* By both of those. */
bool contrast_is_slow(double slow_s, double usual_s);

/* True, and fills the two empty sets, if the jobs' times in their slots are better told as two
 * groups than as one. A wide spread alone is not. Jobs that were bound to CPUs, and lost time for
 * it, are such a group too. */
bool contrast_split(const struct why_set *jobs, struct why_set *slow, struct why_set *others);

/* Below, a trait counts if it holds for four in five of the one set, and for one in five at most of
 * the other. */

/* True if the first set has clearly more of something: by NOTABLE_RATIO, and by at least `least`.
 */
bool contrast_measure(const struct why_set *slow, const struct why_set *others,
                      double (*measure)(const struct why_job *), double least);

enum host_contrast {
    HOSTS_ALIKE,
    HOSTS_DIFFER_BY_CHANCE, /* there are too few jobs on each host to tell */
    HOSTS_DIFFER,
};

enum host_contrast contrast_hosts(const struct why_set *slow, const struct why_set *others);

/* True if the first set are those that got to their host before any of `kin` had ended there. */
bool contrast_first_on_host(const struct why_set *slow, const struct why_set *others,
                            const struct why_set *kin);

/* The most of these jobs that had their slots at one time. */
size_t contrast_most_at_once(const struct why_set *jobs);
