#include "lib/remote/queue.h"

#include <errno.h>

#include "lib/daemon/metrics.h"

enum {
    /* A heartbeat may have to wait behind this much. */
    UNDER_WAY_LIMIT_BYTES = 4 * 1024 * 1024,
    BACKLOG_LIMIT_BYTES = 8 * 1024 * 1024,
    UPKEEP_BYTES = 1024, /* that each call counts for beside its data */
};

struct queue {
    struct queue_owner owner;
    TAILQ_HEAD(, pending) calls;
    struct pending *next; /* the first that is not under way */
    int64_t last_serial;
    bool is_connected;
    bool is_abandoned;
    size_t under_way;
    size_t under_way_bytes;
    size_t backlog_bytes;

    struct traffic traffic;
    size_t awaited;
    int64_t awaited_since_us;
};

struct queue *queue_new(const struct queue_owner *owner)
{
    struct queue *queue = NEW(struct queue);

    queue->owner = *owner;
    TAILQ_INIT(&queue->calls);
    return queue;
}

void queue_free(struct queue *queue)
{
    ASSERT(queue == NULL || queue_is_empty(queue));
    free(queue);
}

static size_t weight(const struct pending *pending)
{
    const struct call *call = &pending->call;

    return UPKEEP_BYTES + call->data.length + (call->kind == CALL_READ ? call->size : 0);
}

static bool next_may_go(const struct queue *queue)
{
    if (queue->next == NULL || !queue->is_connected || queue->is_abandoned) {
        return false;
    }
    return queue->under_way == 0 || (queue->under_way < CALLS_UNDER_WAY_LIMIT &&
                                     queue->under_way_bytes < UNDER_WAY_LIMIT_BYTES &&
                                     !call_changes_names(&TAILQ_FIRST(&queue->calls)->call) &&
                                     !call_changes_names(&queue->next->call));
}

static void advance(struct queue *queue)
{
    while (next_may_go(queue)) {
        struct pending *pending = queue->next;

        pending->call.is_repeat = pending->serial != 0;
        if (!pending->call.is_repeat && pending->prepare != NULL) {
            pending->prepare(pending);
        }
        pending->serial = ++queue->last_serial;
        queue->next = TAILQ_NEXT(pending, link);
        queue->under_way++;
        queue->under_way_bytes += weight(pending);
        queue->owner.send(&pending->call, pending->serial, queue->owner.context);
    }
}

void queue_begin_wait(struct queue *queue)
{
    if (queue->awaited++ == 0) {
        queue->awaited_since_us = metrics_clock_us();
    }
}

void queue_end_wait(struct queue *queue)
{
    if (--queue->awaited == 0) {
        queue->traffic.waited_us += metrics_clock_us() - queue->awaited_since_us;
    }
}

void queue_add(struct queue *queue, struct pending *pending)
{
    TAILQ_INSERT_TAIL(&queue->calls, pending, link);
    queue->next = queue->next ?: pending;
    queue->backlog_bytes += weight(pending);
    if (pending->is_awaited) {
        queue_begin_wait(queue);
    }
    advance(queue);
}

void queue_set_connected(struct queue *queue, bool is_connected)
{
    if (!is_connected) {
        queue->next = TAILQ_FIRST(&queue->calls);
        queue->under_way = queue->under_way_bytes = 0;
    }
    queue->is_connected = is_connected;
    advance(queue);
}

static void retire(struct queue *queue, struct pending *pending, struct answer *answer)
{
    TAILQ_REMOVE(&queue->calls, pending, link);
    queue->backlog_bytes -= weight(pending);
    if (pending->is_awaited) {
        queue_end_wait(queue);
    }
    pending->answered(pending, answer);
}

/* Nothing goes while an answer is taken in, since that may change the paths of what follows. */
void queue_take_answer(struct queue *queue, int64_t serial, struct answer *answer)
{
    struct pending *first = TAILQ_FIRST(&queue->calls);

    if (queue->under_way == 0 || first->serial != serial) {
        return;
    }
    queue->under_way--;
    queue->under_way_bytes -= weight(first);
    queue->traffic.calls++;
    queue->traffic.read_bytes += first->call.kind == CALL_READ ? (int64_t)answer->length : 0;
    queue->traffic.written_bytes += answer->error == 0 ? (int64_t)first->call.data.length : 0;
    queue->is_connected = false;
    queue->owner.answered(&first->call, answer->error, queue->owner.context);
    retire(queue, first, answer);
    queue_set_connected(queue, true);
}

void queue_abandon(struct queue *queue)
{
    queue->is_abandoned = true;
    while (!queue_is_empty(queue)) {
        retire(queue, TAILQ_FIRST(&queue->calls), &(struct answer){ .error = EIO });
    }
    queue_set_connected(queue, false);
}

bool queue_is_empty(const struct queue *queue)
{
    return TAILQ_EMPTY(&queue->calls);
}

bool queue_is_full(const struct queue *queue)
{
    return queue->backlog_bytes >= BACKLOG_LIMIT_BYTES;
}

struct traffic queue_traffic(const struct queue *queue)
{
    struct traffic traffic = queue->traffic;

    if (queue->awaited > 0) {
        traffic.waited_us += metrics_clock_us() - queue->awaited_since_us;
    }
    return traffic;
}
