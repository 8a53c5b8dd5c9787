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
        const char *text = job->packed;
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

static bool encode_if_worthwhile(const struct job *job, struct buffer *text)
{
    const size_t count = classad_own_count(job->ad);

    if (!only_waits(job) || count > MOST_ATTRIBUTES) {
        return false;
    }
    buffer_truncate(text, 0);
    classad_encode(job->ad, CLASSAD_OWN, text);
    return text->length <= count * MOST_BYTES_AN_ATTRIBUTE;
}

/* A text that has not changed stays where it is. The jobs of a submit then keep their order in
 * memory, and a scan of millions does not miss the cache at each. */
static void pack(struct job *job, struct buffer *text)
{
    if (!encode_if_worthwhile(job, text)) {
        free(TAKE(job->packed));
        return;
    }
    if (job->packed == NULL || strcmp(job->packed, text->data) != 0) {
        free(job->packed);
        job->packed = xstrdup(text->data);
    }
    classad_unref(TAKE(job->ad));
}

void queue_pack_jobs(struct queue *queue)
{
    AUTO_BUFFER text = { 0 };

    ARRAY_FOREACH(id, &queue->unpacked) {
        const struct cluster *cluster = queue_cluster_from(queue, id->cluster);
        struct job *job =
            cluster && cluster->id == id->cluster ? cluster->jobs.items[id->proc] : NULL;

        if (job != NULL && job->ad != NULL) {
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
