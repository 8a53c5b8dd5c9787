/* nodes_log.h - DAG.nodes.log: adding DAGMan's own events, and telling the run of all events. */
#pragma once

#include "daemons/dagman/dagman.h"

/* Opens nothing yet. `path` is absolute. */
struct nodes_log *nodes_log_new(struct dagman *dagman, const char *path);
const char *nodes_log_path(const struct nodes_log *log);

/* For a new run: empties it, durably. */
int nodes_log_clear(struct nodes_log *log, struct error *error);

/* Submit events of clusters up to `stale_cluster` are of an earlier run. A schedd that recovers
 * can write those again after the log has been emptied. */
int nodes_log_open(struct nodes_log *log, int32_t stale_cluster, struct error *error);

/* Each has its events written by the next nodes_log_read. */
void nodes_log_add_pretended_job(struct nodes_log *log, uint32_t node);
void nodes_log_add_script_end(struct nodes_log *log, uint32_t node, enum dag_script_kind kind,
                              int32_t value);
void nodes_log_add_submit_failure(struct nodes_log *log, uint32_t node);
void nodes_log_add_loss(struct nodes_log *log, struct job_id job);

/* Writes what has been added, and reads to the end. After a failure it can be called again. */
int nodes_log_read(struct nodes_log *log, struct error *error);
