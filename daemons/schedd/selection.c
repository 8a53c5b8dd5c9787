#include "daemons/schedd/selection.h"

#include <sys/param.h>

#include "lib/base/text.h"
#include "lib/classad/clauses.h"
#include "lib/classad/evaluate.h"

static int compare_ids(const void *a, const void *b)
{
    return job_id_compare(*(const struct job_id *)a, *(const struct job_id *)b);
}

void selection_read(struct selection *selection, const struct classad *header)
{
    AUTO_STRINGS words = { 0 };
    struct job_id id;

    *selection = (struct selection){ 0 };
    text_split(classad_string(header, "Jobs", ""), " ", &words);
    ARRAY_FOREACH(word, &words) {
        if (job_id_parse(*word, &id)) {
            ARRAY_PUSH(&selection->ids, id);
        } else {
            strings_add(&selection->owners, *word);
        }
    }
    if (selection->ids.count > 1) {
        qsort(selection->ids.items, selection->ids.count, sizeof(id), compare_ids);
    }
}

void selection_release(struct selection *selection)
{
    ARRAY_RELEASE(&selection->ids);
    strings_release(&selection->owners);
}

bool selection_names_all(const struct selection *selection)
{
    return selection->ids.count + selection->owners.count == 0;
}

struct expr *constraint_demand(const struct expr *constraint, const char *name)
{
    AUTO_EXPRS clauses = { 0 };

    if (constraint != NULL) {
        expr_split_clauses(constraint, &clauses);
    }
    ARRAY_FOREACH(clause, &clauses) {
        AUTO_BUFFER printed = { 0 };
        struct value constant;
        struct error unused;

        expr_print(*clause, SYNTAX_NEW, &printed);

        const char *rest = text_after_nocase(printed.data, name) ?: "";
        const char *operand = text_after(rest, " == ") ?: text_after(rest, " =?= ");
        AUTO(expr) *demand = operand ? expr_parse(operand, SYNTAX_NEW, &unused) : NULL;

        if (demand != NULL && expr_is_literal(demand, &constant)) {
            return TAKE(demand);
        }
    }
    return NULL;
}

static int32_t demanded_number(const struct expr *constraint, const char *name, int32_t otherwise)
{
    AUTO(expr) *demand = constraint_demand(constraint, name);
    struct value value;

    return demand && expr_is_literal(demand, &value) && value.type == VALUE_INTEGER &&
                   value.integer >= 0 && value.integer <= INT32_MAX
               ? (int32_t)value.integer
               : otherwise;
}

void selection_narrow(struct selection *selection, const struct expr *constraint)
{
    const struct job_id id = { demanded_number(constraint, "ClusterId", 0),
                               demanded_number(constraint, "ProcId", WHOLE_CLUSTER) };

    if (id.cluster > 0 && selection_names_all(selection)) {
        ARRAY_PUSH(&selection->ids, id);
    }
}

/* The first of the ids that is not before this one, or NULL. */
static const struct job_id *id_from(const struct selection *selection, struct job_id id)
{
    size_t low = 0;
    size_t high = selection->ids.count;

    while (low < high) {
        const size_t middle = low + (high - low) / 2;

        if (job_id_compare(selection->ids.items[middle], id) < 0) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low < selection->ids.count ? &selection->ids.items[low] : NULL;
}

ptrdiff_t selection_place_of(const struct selection *selection, struct job_id id)
{
    const struct job_id *found = id_from(selection, id);

    return found != NULL && job_id_compare(*found, id) == 0 ? found - selection->ids.items : -1;
}

static bool lists_id(const struct selection *selection, struct job_id id)
{
    return selection_place_of(selection, id) >= 0;
}

bool selection_names(const struct selection *selection, struct job_id id, const char *account,
                     const char *user)
{
    ARRAY_FOREACH(owner, &selection->owners) {
        if (text_equal(*owner, account) || text_equal(*owner, user)) {
            return true;
        }
    }
    return selection_names_all(selection) || lists_id(selection, id) ||
           lists_id(selection, (struct job_id){ id.cluster, WHOLE_CLUSTER });
}

static bool is_eligible(const struct selection *selection, const struct cluster *cluster)
{
    return cluster->is_committed && (selection->only == NULL || selection->only == cluster->owner);
}

bool selection_covers(const struct selection *selection, const struct cluster *cluster)
{
    return is_eligible(selection, cluster) &&
           selection_names(selection, (struct job_id){ cluster->id, WHOLE_CLUSTER },
                           cluster->owner->account, cluster->owner->user);
}

void selection_skip_cluster(struct selection *selection)
{
    selection->next = (struct job_id){ selection->next.cluster + 1, 0 };
}

static struct job *next_in_cluster(const struct selection *selection, const struct cluster *cluster)
{
    const size_t from = MAX((size_t)selection->next.proc, cluster->first_proc);

    if (selection_covers(selection, cluster)) {
        for (size_t proc = from; proc < cluster->jobs.count; proc++) {
            if (cluster->jobs.items[proc] != NULL) {
                return cluster->jobs.items[proc];
            }
        }
    } else if (is_eligible(selection, cluster)) {

        for (const struct job_id *id = id_from(selection, selection->next);
             id != NULL && id < selection->ids.items + selection->ids.count &&
             id->cluster == cluster->id;
             id++) {
            if ((size_t)id->proc < cluster->jobs.count && cluster->jobs.items[id->proc] != NULL) {
                return cluster->jobs.items[id->proc];
            }
        }
    }
    return NULL;
}

struct cluster *selection_candidate_from(const struct selection *selection,
                                         const struct queue *queue, int32_t id)
{
    if (selection->ids.count == 0 || selection->owners.count > 0) {
        return queue_cluster_from(queue, id);
    }

    const struct job_id *named = id_from(selection, (struct job_id){ id, WHOLE_CLUSTER });

    return named ? queue_cluster_from(queue, named->cluster) : NULL;
}

struct cluster *selection_factory_from(const struct selection *selection, const struct queue *queue,
                                       int32_t id)
{
    struct cluster *cluster =
        queue->factory_count > 0 ? selection_candidate_from(selection, queue, id) : NULL;

    while (cluster != NULL && (cluster->factory == NULL || !selection_covers(selection, cluster))) {
        cluster = selection_candidate_from(selection, queue, cluster->id + 1);
    }
    return cluster;
}

struct job *selection_next(struct selection *selection, const struct queue *queue)
{
    for (;; selection_skip_cluster(selection)) {
        const struct cluster *cluster =
            selection_candidate_from(selection, queue, selection->next.cluster);

        if (cluster == NULL) {
            return NULL;
        }
        if (cluster->id != selection->next.cluster) {
            selection->next = (struct job_id){ cluster->id, 0 };
        }

        struct job *job = next_in_cluster(selection, cluster);

        if (job != NULL) {
            selection->next.proc = job->proc + 1;
            return job;
        }
    }
}
