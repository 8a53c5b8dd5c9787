/* waiting.h - what a thread that is not running waits for. */
#pragma once

#include "lib/base/buffer.h"

/* From the least telling to the most. */
enum waiting {
    WAITING_ASLEEP,
    WAITING_FOR_DISK,
    WAITING_FOR_MEMORY,
    WAITING_FOR_REMOTE_FILES, /* on a network or FUSE file system */
};

/* `fd` is the thread's folder in /proc, and `state` its letter there. If it waits for a remote file
 * that it has open, `mount` is set to where that is, such as "/data (nfs4)". */
enum waiting waiting_of_thread(int fd, char state, struct buffer *mount);

/* The same, from the kernel function in which it sleeps. */
enum waiting waiting_in_function(const char *name, char state);
