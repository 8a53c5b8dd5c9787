#include "daemons/dagman/job_stamp.h"

#include <inttypes.h>

#include "daemons/dagman/nodes_log.h"
#include "daemons/dagman/out.h"
#include "daemons/dagman/schedd_link.h"
#include "lib/classad/evaluate.h"
#include "lib/dag/description.h"

/* The kinds of event that go to the nodes' log. */
#define EVENT_MASK "0,1,2,4,5,7,8,9,10,11,12,13,16,17,24,27,35,36"
/* What a job's own description asked for, by which a retry sees that the request was raised. */
#define DESCRIBED_MEMORY "DAGDescribedRequestMemory"

struct job_stamp {
    const char *name;
    struct classad *fixed;
    struct classad *defaults;
    bool may_be_retried;
    ARRAY(int64_t) raised_memory; /* by proc; 0 where it was not */
};

static void inherit(const struct dagman *dagman, const char *name, const char *prefix,
                    struct classad *ad)
{
    AUTO_FREE char *prefixed = xasprintf("%s%s", prefix, name);
    /* A sub-DAG's own job has it under the new name already. */
    const struct expr *expr =
        classad_lookup(dagman->own_ad, prefixed) ?: classad_lookup(dagman->own_ad, name);

    if (expr != NULL && classad_is_plain_name(prefixed)) {
        classad_set(ad, prefixed, expr);
    }
}

static void set_defaults(const struct dagman *dagman, const struct dag_node *node, int32_t retry,
                         struct classad *ad)
{
    AUTO_BUFFER parents = { 0 };
    AUTO_STRINGS names = { 0 };

    dag_add_parent_names(dagman->dag, node, &parents);
    classad_set_string(ad, "DAGParentNodeNames", buffer_text(&parents));
    classad_set_integer(ad, "DAGManNodeRetry", retry);
    if (node->kind == DAG_FINAL) {
        classad_set_integer(ad, "DAG_Status", dagman->run->status);
    }
    inherit(dagman, "JobBatchName", "", ad);
    inherit(dagman, "JobBatchId", "", ad);
    config_list(dagman->config, "DAGMAN_INHERIT_ATTRS", &names);
    ARRAY_FOREACH(name, &names) {
        inherit(dagman, *name, config_text(dagman->config, "DAGMAN_INHERIT_ATTRS_PREFIX") ?: "",
                ad);
    }
}

/* A date of 0 is one from before this DAGMan had caught up with its run. */
static void set_dates(const struct progress *progress, struct classad *ad)
{
    if (progress->turn_ms > 0) {
        classad_set_integer(ad, "DAGNodeTurnDateMs", progress->turn_ms);
    }
    if (progress->ready_ms > progress->turn_ms) {
        classad_set_integer(ad, "DAGNodeReadyDateMs", progress->ready_ms);
    }
}

static int find_raised_memory(struct dagman *dagman, int32_t cluster, struct job_stamp *stamp,
                              struct error *error)
{
    AUTO_ADS jobs = { 0 };

    if (schedd_link_find_cluster(dagman->link, cluster, "ProcId,RequestMemory," DESCRIBED_MEMORY,
                                 &jobs, error) < 0) {
        return -1;
    }
    ARRAY_FOREACH(job, &jobs) {
        const int64_t proc = classad_integer(*job, "ProcId", -1);
        const int64_t memory = classad_integer(*job, "RequestMemory", 0);

        if (proc >= 0 && memory > classad_integer(*job, DESCRIBED_MEMORY, INT64_MAX)) {
            while (stamp->raised_memory.count <= (size_t)proc) {
                ARRAY_PUSH(&stamp->raised_memory, 0);
            }
            stamp->raised_memory.items[proc] = memory;
        }
    }
    return 0;
}

struct job_stamp *job_stamp_new(struct dagman *dagman, uint32_t node, struct error *error)
{
    const struct dag_node *plan = dagman_node(dagman, node);
    const struct attempt *attempt = dagman->run->nodes[node].attempt;
    AUTO_FREE char *note = xasprintf("DAG Node: %s", plan->name);
    AUTO(job_stamp) *stamp = NEW(struct job_stamp);

    *stamp = (struct job_stamp){ plan->name, classad_new(), classad_new(),
                                 .may_be_retried = attempt->retry < plan->retries };
    classad_set_string(stamp->fixed, "DAGNodeName", plan->name);
    classad_set_string(stamp->fixed, "SubmitEventNotes", note);
    classad_set_string(stamp->fixed, "DAGManNodesLog", nodes_log_path(dagman->log));
    classad_set_string(stamp->fixed, "DAGManNodesMask", EVENT_MASK);
    if (dagman->id.cluster > 0) {
        classad_set_integer(stamp->fixed, "DAGManJobId", dagman->id.cluster);
    }
    set_dates(&dagman->run->nodes[node], stamp->fixed);
    set_defaults(dagman, plan, attempt->retry, stamp->defaults);
    if (attempt->earlier_cluster > 0 &&
        find_raised_memory(dagman, attempt->earlier_cluster, stamp, error) < 0) {
        return NULL;
    }
    return TAKE(stamp);
}

void job_stamp_free(struct job_stamp *stamp)
{
    if (stamp != NULL) {
        classad_unref(stamp->fixed);
        classad_unref(stamp->defaults);
        ARRAY_RELEASE(&stamp->raised_memory);
        free(stamp);
    }
}

static void encode_cluster(const struct job_stamp *stamp, const struct classad *described,
                           struct buffer *out)
{
    AUTO(classad) *cluster = classad_copy(described);

    CLASSAD_FOREACH(attribute, stamp->defaults, CLASSAD_OWN) {
        if (classad_lookup(cluster, attribute.name) == NULL) {
            classad_set(cluster, attribute.name, attribute.expr);
        }
    }
    classad_update(cluster, stamp->fixed);
    classad_encode(cluster, CLASSAD_WHOLE, out);
}

void job_stamp_encode(const struct job_stamp *stamp, const struct classad *job, int32_t proc,
                      struct buffer *out)
{
    const int64_t described = classad_integer(job, "RequestMemory", 0);
    const int64_t raised =
        (size_t)proc < stamp->raised_memory.count ? stamp->raised_memory.items[proc] : 0;
    AUTO(classad) *own = classad_copy(job);

    if (proc == 0) {
        encode_cluster(stamp, classad_parent(job), out);
    }
    CLASSAD_FOREACH(attribute, stamp->fixed, CLASSAD_OWN) {
        classad_inherit(own, attribute.name);
    }
    if (stamp->may_be_retried) {
        classad_set_integer(own, DESCRIBED_MEMORY, described);
    }
    if (raised > described) {
        classad_set_integer(own, "RequestMemory", raised);
        out_tell("Node %s keeps its raised memory request of %" PRId64 " MiB", stamp->name, raised);
    }
    classad_encode(own, CLASSAD_OWN, out);
}
