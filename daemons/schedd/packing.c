#include "daemons/schedd/packing.h"

#include <string.h>

#include "lib/classad/codec.h"
#include "lib/daemon/loop.h"

/* Ads share their expressions, and texts do not. A long one, such as a site's addition to
 * Requirements, is likely to be in many jobs, which are then smaller as they are. */
enum {
    MOST_ATTRIBUTES = 200,
    MOST_BYTES_AN_ATTRIBUTE = 128,
};

void job_pack_later(const struct job *job)
{
    struct queue *queue = job->cluster->owner->queue;

    ARRAY_PUSH(&queue->unpacked, job_id(job));
    if (queue->packer != NULL) {
        timer_soon(queue->packer);
    }
}

struct job *job_unpack(struct job *job)
{
    if (job != NULL && job->ad == NULL) {
        AUTO_FREE char *packed = TAKE(job->packed);
        const char *text = packed;
        struct error impossible;

        job->ad = classad_decode(&text, text + strlen(text), &impossible);
        ASSERT(job->ad != NULL);
        classad_set_parent(job->ad, job->cluster->ad);
        job_pack_later(job);
    }
    return job;
}

static bool only_waits(const struct job *job)
{
    return job->claim == NULL && !job->is_local && !job->is_leaving;
}

static void pack(struct job *job, struct buffer *text)
{
    const size_t count = classad_own_count(job->ad);

    if (count > MOST_ATTRIBUTES) {
        return;
    }
    buffer_truncate(text, 0);
    classad_encode(job->ad, CLASSAD_OWN, text);
    if (text->length <= count * MOST_BYTES_AN_ATTRIBUTE) {
        job->packed = xstrdup(text->data);
        classad_unref(TAKE(job->ad));
    }
}

void queue_pack_jobs(struct queue *queue)
{
    AUTO_BUFFER text = { 0 };

    ARRAY_FOREACH(id, &queue->unpacked) {
        const struct cluster *cluster = queue_cluster_from(queue, id->cluster);
        struct job *job =
            cluster && cluster->id == id->cluster ? cluster->jobs.items[id->proc] : NULL;

        if (job != NULL && job->ad != NULL && only_waits(job)) {
            pack(job, &text);
        }
    }
    ARRAY_RELEASE(&queue->unpacked);
}

static void on_turn_over(void *context)
{
    queue_pack_jobs(context);
}

void queue_keep_packed(struct queue *queue)
{
    queue->packer = timer_new(on_turn_over, queue);
}
