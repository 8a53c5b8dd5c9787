/* volume.h - one remote path as a FUSE file system: turns the kernel's requests into calls. */
#pragma once

#include "lib/remote/queue.h"

struct volume;

struct volume_owner {
    void *context;
    struct queue *queue;
    /* The job's user namespace has no ids but its own, so every file has to seem to be its. */
    bool owns_everything;
    /* The job was told that a write had succeeded, and it has not. */
    void (*lost)(const char *path, int error, void *context);
};

/* Takes ownership of `device_fd`, which has been mounted. `facts` are those of `path`. */
struct volume *volume_new(int device_fd, const char *path, const struct facts *facts,
                          const struct volume_owner *owner, struct error *error);

/* Whatever waits for it fails, and so does all that comes later. */
void volume_disconnect(struct volume *volume);

/* Once it is disconnected, and all its calls have been answered. */
void volume_free(struct volume *volume);
