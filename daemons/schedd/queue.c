#include "daemons/schedd/queue.h"

#include <sys/param.h>

#include "daemons/schedd/packing.h"
#include "lib/classad/evaluate.h"
#include "lib/job/accounting.h"

struct owner *queue_owner(struct queue *queue, const char *account, const char *user)
{
    struct owner *owner = map_get(&queue->owners, user);

    if (owner == NULL) {
        owner = NEW(struct owner);
        owner->queue = queue;
        owner->account = xstrdup(account);
        owner->user = xstrdup(user);
        map_put(&queue->owners, user, owner);
    }
    return owner;
}

static struct submitter *submitter_of(struct queue *queue, const struct job *job)
{
    AUTO_FREE char *grouped =
        classad_lookup(job->ad, "AccountingGroup") ? accounting_submitter(job->ad) : NULL;
    const char *name = grouped ?: job->cluster->owner->user;
    struct submitter *submitter = map_get(&queue->submitters, name);

    if (submitter == NULL) {
        submitter = NEW(struct submitter);
        submitter->name = xstrdup(name);
        map_put(&queue->submitters, name, submitter);
    }
    return submitter;
}

void queue_forget_submitter(struct queue *queue, struct submitter *submitter)
{
    map_remove(&queue->submitters, submitter->name);
    classad_unref(submitter->ad);
    free(submitter->name);
    free(submitter);
}

struct cluster *queue_add_cluster(struct queue *queue, int32_t id, struct owner *owner)
{
    struct cluster *cluster = NEW(struct cluster);

    ASSERT(queue->entries.count == 0 || queue->entries.items[queue->entries.count - 1].id < id);
    cluster->id = id;
    cluster->owner = owner;
    ARRAY_PUSH(&queue->entries, (struct queue_entry){ id, cluster });
    return cluster;
}

static uint8_t status_in(const struct classad *ad)
{
    const int64_t status = classad_integer(ad, "JobStatus", 0);

    return status >= JOB_IDLE && status < JOB_STATUS_COUNT ? (uint8_t)status : JOB_HELD;
}

int32_t job_priority_within(int64_t number)
{
    return (int32_t)MAX(INT32_MIN, MIN(number, INT32_MAX));
}

static int32_t priority_in(const struct classad *ad)
{
    return job_priority_within(classad_integer(ad, "JobPrio", 0));
}

static void take_standing(struct job *job)
{
    struct cluster *cluster = job->cluster;

    job->standing = job_standing(job->ad, job->status);
    if (cluster->standings[job->standing]++ == 0 && job->standing == STANDING_FAILED) {
        cluster->first_failure = (int16_t)job_ending(job->ad);
    }
}

static void count_job(struct queue *queue, const struct job *job, int change)
{
    job->cluster->tally.of[job->status] += change;
    job->submitter->job_count += change;
    if (job->cluster->is_committed) {
        job->cluster->owner->tally.of[job->status] += change;
        job->submitter->tally.of[job->status] += change;
        queue->tally.of[job->status] += change;
    }
}

struct job *queue_add_job(struct queue *queue, struct cluster *cluster, int32_t proc,
                          struct classad *ad)
{
    struct job *job = NEW(struct job);

    classad_set_parent(ad, cluster->ad);
    classad_set_integer(ad, "ProcId", proc);
    *job = (struct job){
        .cluster = cluster,
        .ad = classad_ref(ad),
        .proc = proc,
        .priority = priority_in(ad),
        .status = status_in(ad),
        .is_local = job_is_local(ad),
    };
    if (tally_total(&cluster->tally) == 0) {
        cluster->first_proc = proc;
    }
    while (cluster->jobs.count < (size_t)proc) {
        ARRAY_PUSH(&cluster->jobs, NULL);
    }
    ARRAY_PUSH(&cluster->jobs, job);
    job->submitter = submitter_of(queue, job);
    count_job(queue, job, 1);
    take_standing(job);
    cluster->owner->job_count++;
    queue->job_count++;
    job_pack_later(job);
    return job;
}

void queue_set_factory(struct queue *queue, struct cluster *cluster, struct factory *factory)
{
    queue->factory_count += factory ? 1 : -1;
    cluster->factory = factory;
}

void queue_commit_cluster(struct queue *queue, struct cluster *cluster)
{
    cluster->is_committed = true;
    tally_add(&cluster->owner->tally, &cluster->tally);
    tally_add(&queue->tally, &cluster->tally);
    ARRAY_FOREACH(job, &cluster->jobs) {
        (*job)->submitter->tally.of[(*job)->status]++;
    }
}

static size_t place_from(const struct queue *queue, int32_t id)
{
    size_t low = 0;
    size_t high = queue->entries.count;

    while (low < high) {
        const size_t middle = low + (high - low) / 2;

        if (queue->entries.items[middle].id < id) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

static void drop_gone_entries(struct queue *queue)
{
    size_t kept = 0;

    ARRAY_FOREACH(entry, &queue->entries) {
        if (entry->cluster != NULL) {
            queue->entries.items[kept++] = *entry;
        }
    }
    queue->entries.count = kept;
    queue->gone = 0;
}

static void free_job(struct queue *queue, struct job *job)
{
    count_job(queue, job, -1);
    queue->job_count--;
    job->cluster->owner->job_count--;
    classad_unref(job->ad);
    free(job->packed);
    free(job);
}

void queue_discard_cluster(struct queue *queue, struct cluster *cluster)
{
    ARRAY_FOREACH(job, &cluster->jobs) {
        if (*job != NULL) {
            free_job(queue, *job);
        }
    }
    queue->entries.items[place_from(queue, cluster->id)].cluster = NULL;
    if (++queue->gone > queue->entries.count / 2) {
        drop_gone_entries(queue);
    }
    ARRAY_RELEASE(&cluster->jobs);
    classad_unref(cluster->ad);
    free(cluster);
}

void queue_recount_job(struct queue *queue, struct job *job)
{
    count_job(queue, job, -1);
    job->cluster->standings[job->standing]--;
    job->status = status_in(job->ad);
    take_standing(job);
    job->submitter = submitter_of(queue, job);
    if (job->autocluster == NULL) { /* in one, its place depends on this */
        job->priority = priority_in(job->ad);
    }
    count_job(queue, job, 1);
    job_pack_later(job);
}

void queue_remove_job(struct queue *queue, struct job *job)
{
    struct cluster *cluster = job->cluster;
    struct job **jobs = cluster->jobs.items;

    ASSERT(job->claim == NULL && job->local_run == NULL && job->autocluster == NULL);
    jobs[job->proc] = NULL;
    free_job(queue, job);
    if (tally_total(&cluster->tally) == 0 && cluster->factory == NULL) {
        queue_discard_cluster(queue, cluster);
        return;
    }
    while (cluster->first_proc < cluster->jobs.count && jobs[cluster->first_proc] == NULL) {
        cluster->first_proc++;
    }
}

int32_t cluster_last_proc(const struct cluster *cluster)
{
    size_t proc = cluster->jobs.count - 1;

    while (cluster->jobs.items[proc] == NULL) {
        proc--;
    }
    return (int32_t)proc;
}

struct cluster *queue_cluster_from(const struct queue *queue, int32_t id)
{
    for (size_t place = place_from(queue, id); place < queue->entries.count; place++) {
        if (queue->entries.items[place].cluster != NULL) {
            return queue->entries.items[place].cluster;
        }
    }
    return NULL;
}

struct cluster *queue_find_cluster(const struct queue *queue, int32_t id)
{
    const size_t place = place_from(queue, id);
    struct cluster *cluster =
        place < queue->entries.count ? queue->entries.items[place].cluster : NULL;

    return cluster != NULL && cluster->id == id && cluster->is_committed ? cluster : NULL;
}

struct job *queue_peek_job(const struct queue *queue, struct job_id id)
{
    const struct cluster *cluster = queue_find_cluster(queue, id.cluster);

    return cluster && (size_t)id.proc < cluster->jobs.count ? cluster->jobs.items[id.proc] : NULL;
}

struct job *queue_find_job(const struct queue *queue, struct job_id id)
{
    return job_unpack(queue_peek_job(queue, id));
}

struct job_id job_id(const struct job *job)
{
    return (struct job_id){ job->cluster->id, job->proc };
}

void tally_add(struct tally *tally, const struct tally *more)
{
    for (int status = 0; status < JOB_STATUS_COUNT; status++) {
        tally->of[status] += more->of[status];
    }
}

int64_t tally_total(const struct tally *tally)
{
    int64_t total = 0;

    for (int status = 0; status < JOB_STATUS_COUNT; status++) {
        total += tally->of[status];
    }
    return total;
}
