#include "lib/why/facts.h"

#include <ctype.h>
#include <inttypes.h>

#include "lib/base/text.h"
#include "lib/classad/evaluate.h"
#include "lib/job/run.h"

struct why_facts *why_facts_new(struct job_id subject, double now)
{
    struct why_facts *facts = NEW(struct why_facts);

    facts->subject = subject;
    facts->now = now;
    return facts;
}

static void free_group(struct why_group *group)
{
    why_set_release(&group->jobs);
    classad_unref(group->example);
    strings_release(&group->error_end);
    strings_release(&group->last_lines);
    free(group->error_note);
    free(group);
}

static void release_with_values(struct map *map)
{
    MAP_FOREACH(entry, map) {
        free(map_value(entry));
    }
    map_release(map);
}

void why_facts_free(struct why_facts *facts)
{
    if (facts == NULL) {
        return;
    }
    MAP_FOREACH(entry, &facts->by_cause) {
        free_group(map_value(entry));
    }
    map_release(&facts->by_cause);
    release_with_values(&facts->by_id);
    release_with_values(&facts->texts);
    ARRAY_RELEASE(&facts->groups);
    why_set_release(&facts->jobs);
    why_set_release(&facts->kin);
    slot_pool_release(&facts->pool);
    ad_list_release(&facts->slots);
    ad_list_release(&facts->accounts);
    ad_list_release(&facts->reservations);
    ad_list_release(&facts->waiting);
    classad_unref(facts->manager);
    free(facts->pool_failure);
    free(facts->queue_failure);
    free(facts->slot_name);
    free(facts);
}

char *why_facts_projection(void)
{
    AUTO_BUFFER names = { 0 };

    why_job_list_attributes(&names);
    buffer_add_text(&names,
                    "Owner,TotalSubmitProcs,ExitSignal,HoldReason,HoldReasonCode,HoldReasonSubCode,"
                    "RemoveReason,LargestProcesses,WaitReason,WaitReasonDetail,DeferralTime,"
                    "RequestGPUs,Requirements");
    return buffer_take(&names);
}

/* Reasons that differ only in their numbers, such as a job's id, are one. */
static void add_without_digits(const char *text, struct buffer *key)
{
    for (; *text != '\0'; text++) {
        if (!isdigit((unsigned char)*text)) {
            buffer_add_char(key, *text);
        }
    }
}

static void add_hold(const struct classad *ad, struct buffer *key)
{
    const int64_t code = classad_integer(ad, "HoldReasonCode", 0);

    buffer_printf(key, "%" PRId64 " %" PRId64 " ", code,
                  classad_integer(ad, "HoldReasonSubCode", 0));
    if (code == HOLD_BY_USER || code == HOLD_BY_JOB_POLICY || code == HOLD_BY_SITE_POLICY ||
        code == HOLD_BY_MACHINE_POLICY) {
        add_without_digits(classad_string(ad, "HoldReason", ""), key);
    }
}

static void add_cause(const struct classad *ad, enum why_state state, struct buffer *key)
{
    const bool by_signal = classad_boolean(ad, "ExitBySignal", false);

    buffer_printf(key, "%d ", state);
    if (state == WHY_IDLE) {
        buffer_printf(key, "%d %s %s", classad_lookup(ad, "DeferralTime") != NULL,
                      classad_string(ad, "WaitReason", ""),
                      classad_string(ad, "WaitReasonDetail", ""));
    } else if (state == WHY_FAILED) {
        buffer_printf(key, "%d %" PRId64, by_signal,
                      classad_integer(ad, by_signal ? "ExitSignal" : "ExitCode", 0));
    } else {
        add_hold(ad, key);
        add_without_digits(classad_string(ad, "RemoveReason", ""), key);
    }
}

static bool asks_alike(const struct classad *a, const struct classad *b)
{
    static const char *const names[] = { "RequestCpus", "RequestMemory", "RequestDisk",
                                         "RequestGPUs", "Requirements" };

    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (classad_lookup(a, names[i]) != classad_lookup(b, names[i])) {
            return false;
        }
    }
    return true;
}

static void add_to_group(struct why_facts *facts, const struct why_job *job, struct classad *ad)
{
    AUTO_BUFFER key = { 0 };

    add_cause(ad, job->state, &key);

    struct why_group *group = map_get(&facts->by_cause, buffer_text(&key));

    if (group == NULL) {
        group = NEW(struct why_group);
        *group = (struct why_group){ job->state, .example = classad_ref(ad) };
        map_put(&facts->by_cause, buffer_text(&key), group);
    }
    group->is_varied |= !asks_alike(ad, group->example);
    if (job_id_compare(job->id, job_id_of(group->example)) < 0) {
        classad_unref(group->example);
        group->example = classad_ref(ad);
    }
    ARRAY_PUSH(&group->jobs, job);
}

void why_facts_set_manager(struct why_facts *facts, struct classad *ad)
{
    facts->manager = classad_ref(ad);
    facts->manager_job = why_job_read(ad, facts->now, &facts->texts);
}

void why_facts_add_job(struct why_facts *facts, struct classad *ad)
{
    const struct job_id id = job_id_of(ad);
    AUTO_FREE char *key = xasprintf("%" PRId32 ".%" PRId32, id.cluster, id.proc);

    if (map_get(&facts->by_id, key) != NULL) {
        return;
    }

    struct why_job *job = NEW(struct why_job);

    *job = why_job_read(ad, facts->now, &facts->texts);
    map_put(&facts->by_id, key, job);
    facts->submitted_count = classad_integer(ad, "TotalSubmitProcs", 0);
    ARRAY_PUSH(&facts->kin, job);
    if (facts->manager != NULL || facts->subject.proc == WHOLE_CLUSTER ||
        facts->subject.proc == id.proc) {
        ARRAY_PUSH(&facts->jobs, job);
        if (job->state != WHY_SUCCEEDED && job->state != WHY_RUNNING) {
            add_to_group(facts, job, ad);
        }
    }
}

void why_facts_add_slot(struct why_facts *facts, struct classad *ad)
{
    ARRAY_PUSH(&facts->slots, classad_ref(ad));
    slot_pool_add(&facts->pool, ad);
}

const struct classad *why_facts_reservation(const struct why_facts *facts, const char *slot)
{
    ARRAY_FOREACH(reservation, &facts->reservations) {
        if (text_equal(classad_string(*reservation, "ReservedSlot", ""), slot)) {
            return *reservation;
        }
    }
    return NULL;
}

static int by_id(const void *a, const void *b)
{
    return job_id_compare((*(const struct why_job *const *)a)->id,
                          (*(const struct why_job *const *)b)->id);
}

static void sort_set(struct why_set *set)
{
    if (set->count > 1) {
        qsort(set->items, set->count, sizeof(*set->items), by_id);
    }
}

static int by_gravity(const void *a, const void *b)
{
    static const int ranks[WHY_STATE_COUNT] = { [WHY_IDLE] = 1, [WHY_REMOVED] = 2 };
    const struct why_group *first = *(struct why_group *const *)a;
    const struct why_group *second = *(struct why_group *const *)b;

    return (ranks[first->state] - ranks[second->state])
               ?: (first->jobs.count < second->jobs.count) - (first->jobs.count > second->jobs.count)
               ?: by_id(first->jobs.items, second->jobs.items);
}

/* In a DAG a job's failure matters only if its node has failed with it, and a removal never does.
 */
static void drop_overtaken(const struct why_facts *facts, const struct map *latest,
                           struct why_group *group)
{
    const bool has_failed_node = classad_integer(facts->manager, "DAG_NodesFailed", 0) > 0;
    size_t kept = 0;

    ARRAY_FOREACH(job, &group->jobs) {
        const struct why_job *last = map_get(latest, (*job)->texts[TEXT_NODE]);

        if (group->state > WHY_REMOVED || (group->state == WHY_FAILED && has_failed_node &&
                                           last->id.cluster == (*job)->id.cluster)) {
            group->jobs.items[kept++] = *job;
        }
    }
    group->jobs.count = kept;
}

void why_facts_arrange(struct why_facts *facts)
{
    AUTO_MAP latest = { 0 };

    sort_set(&facts->jobs);
    sort_set(&facts->kin);
    for (size_t i = 0; facts->manager != NULL && i < facts->jobs.count; i++) {
        map_put(&latest, facts->jobs.items[i]->texts[TEXT_NODE], (void *)facts->jobs.items[i]);
    }
    MAP_FOREACH(entry, &facts->by_cause) {
        struct why_group *group = map_value(entry);

        if (facts->manager != NULL) {
            drop_overtaken(facts, &latest, group);
        }
        if (group->jobs.count > 0) {
            sort_set(&group->jobs);
            ARRAY_PUSH(&facts->groups, group);
        }
    }
    if (facts->groups.count > 1) {
        qsort(facts->groups.items, facts->groups.count, sizeof(*facts->groups.items), by_gravity);
    }
}
