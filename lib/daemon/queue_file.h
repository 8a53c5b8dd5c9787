/* queue_file.h - what the schedd and condor_backup both know of the queue's files in SPOOL. */
#pragma once

#define QUEUE_FILE "job_queue.db"
/* Whoever uses the queue holds a lock on this. */
#define QUEUE_LOCK_FILE "job_queue.lock"
#define QUEUE_BACKUP_FILE "job_queue.backup"

enum {
    QUEUE_APPLICATION_ID = 0x4b6e7451
};
