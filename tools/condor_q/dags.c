#include "tools/condor_q/dags.h"

#include "lib/classad/evaluate.h"
#include "lib/job/job_id.h"

enum {
    SCHEDULER_UNIVERSE = 7,
    DEPTH_LIMIT = 100, /* deeper nodes are listed like jobs of no DAG */
};

struct search {
    struct job_selection *found; /* may be NULL */
    struct buffer managers;      /* the DAGMan jobs among them, between commas */
};

static int take_cluster(struct classad *ad, void *context, struct error *error)
{
    struct search *search = context;
    AUTO_FREE char *cluster = xasprintf("%d", job_id_of(ad).cluster);

    if (search->found != NULL && map_get(&search->found->names, cluster) != NULL) {
        return 0;
    }
    if (classad_integer(ad, "JobUniverse", 0) == SCHEDULER_UNIVERSE) {
        buffer_printf(&search->managers, "%s%s", search->managers.length > 0 ? "," : "", cluster);
    }
    return search->found ? job_selection_add(search->found, cluster, error) : 0;
}

static int search_clusters(struct client *client, struct classad *request, struct search *search,
                           struct error *error)
{
    classad_set_string(request, "Summary", "clusters");
    classad_set_string(request, "Projection", "ClusterId,JobUniverse");
    return client_query(client, request, take_cluster, search, NULL, error);
}

static int add_nodes(struct client *client, struct search *search, struct error *error)
{
    while (search->managers.length > 0) {
        AUTO_FREE char *managers = buffer_take(&search->managers);
        AUTO_FREE char *constraint = xasprintf("member(DAGManJobId, {%s})", managers);
        AUTO(classad) *request = message_header("query-jobs");

        if (classad_set_text(request, "Constraint", constraint, error) < 0 ||
            search_clusters(client, request, search, error) < 0) {
            return -1;
        }
    }
    return 0;
}

int select_with_nodes(struct client *client, const struct job_selection *named,
                      struct job_selection *all, struct error *error)
{
    AUTO(classad) *request = message_header("query-jobs");
    AUTO_BUFFER clusters = { 0 };
    struct search search = { 0 };
    struct job_id id;

    MAP_FOREACH(entry, &named->names) {
        if (job_id_parse(map_key(entry), &id) && id.proc == WHOLE_CLUSTER) {
            buffer_printf(&clusters, "%d ", id.cluster);
        }
    }
    classad_set_string(request, "Jobs", buffer_text(&clusters));

    int status = clusters.length > 0 ? search_clusters(client, request, &search, error) : 0;

    MAP_FOREACH(entry, &named->names) {
        if (status == 0 && search.managers.length > 0) {
            status = job_selection_add(all, map_key(entry), error);
        }
    }
    search.found = all;
    status = status < 0 ? -1 : add_nodes(client, &search, error);
    buffer_release(&search.managers);
    return status;
}

struct branch {
    struct classad *job;
    struct job_id id;
    int depth;
    struct branch *first_node; /* of its DAG */
    struct branch *last_node;
    struct branch *next; /* in the DAG that it is a node of */
};

void job_tree_add(struct job_tree *tree, struct classad *job)
{
    ARRAY_PUSH(tree, (struct branch){ classad_ref(job), .id = job_id_of(job) });
}

static int compare_branches(const void *a, const void *b)
{
    return job_id_compare(((const struct branch *)a)->id, ((const struct branch *)b)->id);
}

/* A DAGMan job is older than its nodes, so it is among the branches before. */
static void attach(struct job_tree *tree, struct branch *node)
{
    const int64_t cluster = classad_integer(node->job, "DAGManJobId", -1);
    const struct branch wanted = {
        .id = { cluster > 0 && cluster <= INT32_MAX ? (int32_t)cluster : -1, 0 }
    };
    struct branch *manager =
        bsearch(&wanted, tree->items, node - tree->items, sizeof(*node), compare_branches);

    if (manager != NULL && manager->depth < DEPTH_LIMIT) {
        node->depth = manager->depth + 1;
        *(manager->last_node ? &manager->last_node->next : &manager->first_node) = node;
        manager->last_node = node;
    }
}

static void report_branch(const struct branch *branch, struct report *report)
{
    const char *name = classad_string(branch->job, "DAGNodeName", NULL);
    AUTO(classad) *row = classad_new();

    classad_set_parent(row, branch->job);
    if (name != NULL && classad_lookup(row, "DAGManJobId") != NULL) {
        AUTO_FREE char *label =
            xasprintf("%*s|-%s", branch->depth > 0 ? branch->depth : 1, "", name);

        classad_set_string(row, TREE_LABEL, label);
    }
    report_add(report, row);
    for (const struct branch *node = branch->first_node; node != NULL; node = node->next) {
        report_branch(node, report);
    }
}

void job_tree_report(struct job_tree *tree, struct report *report)
{
    if (tree->count > 0) {
        qsort(tree->items, tree->count, sizeof(*tree->items), compare_branches);
    }
    ARRAY_FOREACH(branch, tree) {
        attach(tree, branch);
    }
    ARRAY_FOREACH(branch, tree) {
        if (branch->depth == 0) {
            report_branch(branch, report);
        }
    }
}

void job_tree_release(struct job_tree *tree)
{
    ARRAY_FOREACH(branch, tree) {
        classad_unref(branch->job);
    }
    ARRAY_RELEASE(tree);
}
