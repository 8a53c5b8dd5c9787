/* submitter.h - submits nodes' jobs. Those that are ready together share one commit.
 *
 * The run hears of a cluster before the schedd has it. If the connection fails, the log shows
 * afterwards which clusters were committed, and the others' nodes are put back. */
#pragma once

#include "daemons/dagman/dagman.h"

struct submitter *submitter_new(struct dagman *dagman);

/* Adds the node's jobs to the batch. Returns false if that should be committed now. */
bool submitter_add(struct submitter *submitter, uint32_t node);
void submitter_commit(struct submitter *submitter);
