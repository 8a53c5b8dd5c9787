/* waiting.h - what a thread that is not running waits for. */
#pragma once

/* From the least telling to the most. */
enum waiting {
    WAITING_ASLEEP,
    WAITING_FOR_DISK,
    WAITING_FOR_MEMORY,
    WAITING_FOR_REMOTE_FILES, /* on a network or FUSE file system */
};

/* `fd` is the thread's folder in /proc, and `state` its letter there. */
enum waiting waiting_of_thread(int fd, char state);

/* The same, from the kernel function in which it sleeps. */
enum waiting waiting_in_function(const char *name, char state);
