#include "daemons/schedd/autocluster.h"

#include <inttypes.h>

#include "daemons/schedd/packing.h"
#include "lib/base/text.h"
#include "lib/classad/codec.h"
#include "lib/job/resources.h"

static const char *const read_by_negotiator[] = {
    "User", "AccountingGroup",        "ConcurrencyLimits",  "Requirements",
    "Rank", "AllowedExecuteDuration", "AllowedJobDuration", "FailedOnMachines",
};

static struct job_rank rank_of(const struct job *job)
{
    return (struct job_rank){ job->priority, { job->cluster->id, job->proc } };
}

static bool ranks_before(struct job_rank a, struct job_rank b)
{
    return a.priority != b.priority ? a.priority > b.priority : job_id_compare(a.id, b.id) < 0;
}

bool job_runs_before(const struct job *a, const struct job *b)
{
    return ranks_before(rank_of(a), rank_of(b));
}

struct job *autocluster_leader(const struct autocluster *autocluster)
{
    return autocluster->jobs.count > 0 ? job_unpack(autocluster->jobs.items[0]) : NULL;
}

void autocluster_set_verdict(struct autocluster *autocluster, struct classad *verdict)
{
    classad_unref(autocluster->verdict);
    autocluster->verdict = verdict ? classad_ref(verdict) : NULL;
    ARRAY_FOREACH(reservation, &autocluster->reservations) {
        classad_unref(*reservation);
    }
    ARRAY_RELEASE(&autocluster->reservations);
}

/* How many in that branch of the heap run before the job, counting no further than `most`. */
static size_t count_before(const struct heap *jobs, size_t place, const struct job *job,
                           size_t most)
{
    if (most == 0 || place >= jobs->count || !job_runs_before(jobs->items[place], job)) {
        return 0;
    }

    const size_t count = 1 + count_before(jobs, 2 * place + 1, job, most - 1);

    return count + count_before(jobs, 2 * place + 2, job, most - count);
}

const struct classad *job_reservation(const struct job *job)
{
    const struct autocluster *autocluster = job->autocluster;
    const size_t count = autocluster->reservations.count;
    const size_t position = count_before(&autocluster->jobs, 0, job, count);

    return position < count ? autocluster->reservations.items[position] : NULL;
}

static bool is_job_before(const void *a, const void *b)
{
    return job_runs_before(a, b);
}

static bool is_autocluster_before(const void *a, const void *b)
{
    return ranks_before(((const struct autocluster *)a)->rank,
                        ((const struct autocluster *)b)->rank);
}

static const struct heap_order job_order = { is_job_before, offsetof(struct job, place) };
static const struct heap_order autocluster_order = { is_autocluster_before,
                                                     offsetof(struct autocluster, place) };

void autoclusters_init(struct autoclusters *all)
{
    *all = (struct autoclusters){ .read_by_machines.ignores_case = true,
                                  .last_read = REFERENCES_EMPTY };
    TAILQ_INIT(&all->changed);
}

static void forget_reading(struct autoclusters *all)
{
    references_release(&all->last_read);
    all->last_read = (struct references)REFERENCES_EMPTY;
    classad_unref(TAKE(all->last_essence));
    all->last_shared = NULL;
}

bool autoclusters_learn(struct autoclusters *all, const char *names)
{
    AUTO_STRINGS list = { 0 };
    bool is_any_new = false;

    text_split(names, ",", &list);
    ARRAY_FOREACH(name, &list) {
        is_any_new |= map_put(&all->read_by_machines, *name, all) == NULL;
    }
    forget_reading(all);
    return is_any_new;
}

static bool owns_any(const struct job *job, const struct references *read)
{
    CLASSAD_FOREACH(attribute, job->ad, CLASSAD_OWN) {
        if (read->is_open || map_get(&read->own, attribute.name) != NULL) {
            return true;
        }
    }
    return false;
}

static bool are_both_constants(const struct expr *a, const struct expr *b)
{
    struct value unused;

    return a != NULL && b != NULL && expr_is_literal(a, &unused) && expr_is_literal(b, &unused);
}

/* NULL unless the job differs from the last only in constants, and so has the same names read. */
static struct classad *essence_like_last(const struct autoclusters *all, const struct job *job)
{
    AUTO(classad) *essence = all->last_essence ? classad_copy(all->last_essence) : NULL;

    if (essence == NULL) {
        return NULL;
    }
    MAP_FOREACH(name, &all->last_read.own) {
        const struct expr *own = classad_lookup(job->ad, map_key(name));
        const struct expr *last = classad_lookup(essence, map_key(name));

        if (own != last && !are_both_constants(own, last)) {
            return NULL;
        }
        if (own != last) {
            classad_set(essence, map_key(name), own);
        }
    }
    return TAKE(essence);
}

/* Also leaves in `last_read` what matching reads of the job. */
static struct classad *essence_of(struct autoclusters *all, const struct job *job)
{
    struct references *read = &all->last_read;

    forget_reading(all);
    for (size_t i = 0; i < COUNT_OF(read_by_negotiator); i++) {
        references_add_attribute(read, read_by_negotiator[i], job->ad);
    }
    for (enum resource kind = 0; kind < RESOURCE_COUNT; kind++) {
        references_add_attribute(read, resource_names[kind].request, job->ad);
    }
    MAP_FOREACH(name, &all->read_by_machines) {
        references_add_attribute(read, map_key(name), job->ad);
    }
    if (read->is_open) {
        return classad_flatten(job->ad);
    }

    all->last_essence = classad_new();
    MAP_FOREACH(name, &read->own) {
        const struct expr *expr = classad_lookup(job->ad, map_key(name));

        if (expr != NULL) {
            classad_set(all->last_essence, map_key(name), expr);
        }
    }
    return classad_ref(all->last_essence);
}

static struct autocluster *autocluster_for(struct autoclusters *all, const struct job *job)
{
    if (all->last_shared != NULL && all->last_cluster == job->cluster->id &&
        !owns_any(job, &all->last_read)) {
        return all->last_shared;
    }

    AUTO(classad) *essence = essence_like_last(all, job) ?: essence_of(all, job);
    AUTO_BUFFER signature = { 0 };

    classad_encode(essence, CLASSAD_WHOLE, &signature);

    struct autocluster *autocluster = map_get(&all->by_signature, signature.data);

    if (autocluster == NULL) {
        autocluster = NEW(struct autocluster);
        autocluster->id = xasprintf("%" PRIu64, ++all->last_id);
        autocluster->owner = job->cluster->owner;
        autocluster->ad = TAKE(essence);
        map_put(&all->by_signature, signature.data, autocluster);
        map_put(&all->by_id, autocluster->id, autocluster);
    }
    all->last_cluster = job->cluster->id;
    all->last_shared = owns_any(job, &all->last_read) ? NULL : autocluster;
    return autocluster;
}

static void note_change(struct autoclusters *all, struct autocluster *autocluster)
{
    if (!autocluster->is_changed) {
        autocluster->is_changed = true;
        TAILQ_INSERT_TAIL(&all->changed, autocluster, changed);
    }
}

void autoclusters_add(struct autoclusters *all, struct job *job)
{
    struct autocluster *autocluster = autocluster_for(all, job);
    struct heap *siblings = &autocluster->owner->autoclusters;

    job->autocluster = autocluster;
    heap_add(&autocluster->jobs, &job_order, job);
    autocluster->rank = rank_of(autocluster->jobs.items[0]);
    if (autocluster->jobs.count == 1) {
        heap_add(siblings, &autocluster_order, autocluster);
    } else if (job->place == 0) {
        heap_move(siblings, &autocluster_order, autocluster);
    }
    note_change(all, autocluster);
}

void autoclusters_remove(struct autoclusters *all, struct job *job)
{
    struct autocluster *autocluster = TAKE(job->autocluster);

    if (autocluster == NULL) {
        return;
    }
    if (autocluster->jobs.count == 1) {
        heap_remove(&autocluster->owner->autoclusters, &autocluster_order, autocluster);
    }
    heap_remove(&autocluster->jobs, &job_order, job);
    if (autocluster->jobs.count > 0) {
        autocluster->rank = rank_of(autocluster->jobs.items[0]);
        heap_move(&autocluster->owner->autoclusters, &autocluster_order, autocluster);
    }
    note_change(all, autocluster);
}

static void destroy(struct autoclusters *all, struct autocluster *autocluster)
{
    AUTO_BUFFER signature = { 0 };

    if (all->last_shared == autocluster) {
        all->last_shared = NULL;
    }
    classad_encode(autocluster->ad, CLASSAD_WHOLE, &signature);
    map_remove(&all->by_signature, signature.data);
    map_remove(&all->by_id, autocluster->id);
    ARRAY_RELEASE(&autocluster->jobs);
    classad_unref(autocluster->ad);
    autocluster_set_verdict(autocluster, NULL);
    free(autocluster->refusal);
    free(autocluster->id);
    free(autocluster);
}

void autoclusters_take_changes(struct autoclusters *all, autocluster_fn *each, void *context)
{
    for (struct autocluster *changed; (changed = TAILQ_FIRST(&all->changed)) != NULL;) {
        TAILQ_REMOVE(&all->changed, changed, changed);
        changed->is_changed = false;
        each(changed, context);
        if (changed->jobs.count == 0) {
            destroy(all, changed);
        }
    }
}

void autoclusters_change_all(struct autoclusters *all)
{
    MAP_FOREACH(entry, &all->by_id) {
        note_change(all, map_value(entry));
    }
}
