/* queue_file.h - what the schedd and condor_backup both know of the queue's files in SPOOL. */
#pragma once

#include <stdbool.h>

#include "lib/base/error.h"

#define QUEUE_FILE "job_queue.db"
/* Whoever uses the queue holds a lock on this. */
#define QUEUE_LOCK_FILE "job_queue.lock"
#define QUEUE_BACKUP_FILE "job_queue.backup"

enum {
    QUEUE_APPLICATION_ID = 0x4b6e7451,
    QUEUE_FORMAT = 2,
};

/* Returns the descriptor that holds the lock. Fails with EWOULDBLOCK if another does, and refuses a
 * spool of a newer format. */
int queue_file_lock(const char *spool, struct error *error);

/* The mark says that the spool has had a queue. Making it returns -1 with errno set. */
bool queue_file_is_marked(int lock_fd);
int queue_file_mark(int lock_fd);
