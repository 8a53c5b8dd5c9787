/* queue.h - a job's calls on their way to its shadow: in order, many at a time, and again after a
 * reconnection.
 *
 * A call that changes names is under way alone. So the paths in the others stay right if they are
 * repeated, and repeating them in order leaves the files as they would have been. */
#pragma once

#include <sys/queue.h>

#include "lib/remote/call.h"

struct queue;

/* Part of a larger struct of the caller's, which `answered` may free. */
struct pending {
    struct call call;
    bool is_awaited; /* by the job, and so counted as time that it has spent */
    /* Completes the call just before it first goes. May be NULL. */
    void (*prepare)(struct pending *pending);
    void (*answered)(struct pending *pending, struct answer *answer);
    /* The rest is private. */
    int64_t serial; /* 0 until it has gone */
    TAILQ_ENTRY(pending) link;
};

struct queue_owner {
    void *context;
    void (*send)(const struct call *call, int64_t serial, void *context);
    /* After each answer but those that queue_abandon makes up. */
    void (*answered)(const struct call *call, int error, void *context);
};

struct traffic {
    int64_t calls;
    int64_t read_bytes;
    int64_t written_bytes;
    int64_t waited_us; /* while at least one call was awaited */
};

/* It begins disconnected. It has to be empty to be freed. */
struct queue *queue_new(const struct queue_owner *owner);
void queue_free(struct queue *queue);

/* `answered` is never called from within this. */
void queue_add(struct queue *queue, struct pending *pending);

/* Whatever was under way goes again with the next connection. */
void queue_set_connected(struct queue *queue, bool is_connected);
void queue_take_answer(struct queue *queue, int64_t serial, struct answer *answer);

/* Answers every call with EIO, and sends no more. */
void queue_abandon(struct queue *queue);

/* Around a wait of the job's for a call that was not `is_awaited`. */
void queue_begin_wait(struct queue *queue);
void queue_end_wait(struct queue *queue);

bool queue_is_empty(const struct queue *queue);
/* True if so much waits that the job must not be let to write more. */
bool queue_is_full(const struct queue *queue);
struct traffic queue_traffic(const struct queue *queue);
