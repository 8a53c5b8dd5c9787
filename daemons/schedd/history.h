/* history.h - moving finished jobs from the queue's store to the archive, off the loop.
 *
 * A job stays in the store until the archive has it, so a crash or a full disk loses none. */
#pragma once

#include "daemons/schedd/archive.h"
#include "daemons/schedd/queue.h"
#include "daemons/schedd/store.h"
#include "lib/daemon/worker.h"

struct history {
    struct store *store;
    struct archive *archive; /* for the worker's use alone */
    struct worker *worker;
    const char *file_folder; /* for a file of each job's ad; may be NULL */
    struct archived_jobs waiting;
    struct timer *timer;
    struct map recovered; /* the ids of jobs that the archive may have already */
};

void history_init(struct history *history, struct store *store, struct archive *archive,
                  const char *file_folder);

/* For a job that had ended before this schedd began. */
void history_note_recovered(struct history *history, const struct job *job);

/* Copies what it needs of the job. */
void history_add(struct history *history, const struct job *job);

/* Gives the worker all that waits, so that whatever it does next sees those jobs. */
void history_flush(struct history *history);
