/* batches.h - the view with one line for the jobs that a user submitted together or under one name.
 */
#pragma once

#include "lib/classad/classad.h"

/* All that is read of an ad. */
#define BATCH_ATTRIBUTES                                                                           \
    "ClusterId ProcId JobStatus Owner QDate TotalSubmitProcs JobBatchName JobBatchId DAGManJobId " \
    "JobMaterializeNextProcId DAG_NodesTotal DAG_NodesDone"

/* A zeroed set is empty. */
struct batches {
    struct map by_name;
    struct map clusters;
    /* Every job of a cluster that is still in the queue gets added, so the rest are done. */
    bool sees_whole_clusters;
};

#define AUTO_BATCHES __attribute__((cleanup(batches_release))) struct batches

void batches_add_job(struct batches *batches, struct classad *job);
/* For the ad by which the schedd sums up a cluster. */
void batches_add_cluster(struct batches *batches, struct classad *summary);

/* Cuts names so that lines fit in `line_width`, unless that is 0. */
void batches_print(const struct batches *batches, size_t line_width);

void batches_release(struct batches *batches);
