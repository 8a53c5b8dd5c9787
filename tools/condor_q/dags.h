/* dags.h - DAGMan jobs and their nodes: finding the nodes, and listing them as a tree. */
#pragma once

#include "lib/client/client.h"
#include "lib/report/job_selection.h"
#include "lib/report/report.h"

/* If `named` has the cluster of a DAGMan job, fills `all` with its names and the clusters of that
 * DAG's nodes, at any depth. */
int select_with_nodes(struct client *client, const struct job_selection *named,
                      struct job_selection *all, struct error *error);

/* All that the tree reads of an ad. */
#define TREE_ATTRIBUTES "ClusterId ProcId DAGManJobId DAGNodeName"
/* What it adds to a node's: its name, indented. */
#define TREE_LABEL "DAGTreeLabel"

struct branch;

/* A zeroed tree is empty. */
struct job_tree {
    ARRAY_FIELDS(struct branch);
};

void job_tree_add(struct job_tree *tree, struct classad *job);
/* Adds the jobs to the report in order of id, each DAG's nodes after its DAGMan job. */
void job_tree_report(struct job_tree *tree, struct report *report);
void job_tree_release(struct job_tree *tree);
