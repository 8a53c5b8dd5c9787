/* board.h - clusters summed into rows, and what they add up to. A DAG counts as its nodes. */
#pragma once

#include "lib/base/progress.h"
#include "lib/report/cluster_feed.h"
#include "tools/condor_watch_q/wishes.h"

/* What is summed afresh each time. */
struct sum {
    int64_t counts[STANDING_COUNT];
    int64_t total;
    bool is_active;
    int32_t lowest_cluster;
    int32_t highest_cluster;
    int64_t submitted_s; /* of the first */
    int64_t changed_s;
    size_t dag_count; /* without those that are another's node */
};

struct row {
    char *name;
    struct sum sum;
    struct pace pace;
    size_t paced_dag_count;
    bool is_paced;
    bool was_active;
    int64_t ended_s; /* 0 while it is active */
};

/* Zeroed but for `wishes`, it is empty. */
struct board {
    const struct wishes *wishes;
    struct map rows; /* by name. One with no jobs is not to be shown. */
    struct map dags; /* their managers' clusters, as keys */
    struct row all;
    int64_t judged[STANDING_COUNT]; /* the counts as exit conditions see them */
    int status;                     /* as a shell would have it, of the first cluster to go wrong */
    bool has_failure;               /* which goes before a removal */
    int64_t forgotten_count;
    uint64_t fingerprint; /* changes with any name or count */
};

/* Each reckoning is a begin, an add for each cluster, and an end. */
void board_begin(struct board *board);
void board_add(struct board *board, const struct cluster_state *cluster);
void board_end(struct board *board);

void board_release(struct board *board);

bool board_meets(const struct board *board, const struct exit_condition *condition);

/* Jobs that complete in a second, of late; 0 if that is unknown. */
double row_rate(struct row *row);
