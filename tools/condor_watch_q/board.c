#include "tools/condor_watch_q/board.h"

#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

#include "lib/base/clock.h"
#include "lib/classad/evaluate.h"

static int64_t active_among(const int64_t *counts)
{
    int64_t count = 0;

    for (enum standing standing = STANDING_HELD; standing < STANDING_COUNT; standing++) {
        count += counts[standing];
    }
    return count;
}

/* As many of those that are left as the manager states. */
static int64_t take_stated(int64_t *left, const struct classad *manager, const char *attribute)
{
    const int64_t count = MAX(0, MIN(classad_integer(manager, attribute, 0), *left));

    *left -= count;
    return count;
}

static void count_nodes(const struct cluster_state *manager, int64_t total, int64_t *counts)
{
    const struct classad *ad = manager->ad;
    int64_t left = total;

    memset(counts, 0, STANDING_COUNT * sizeof *counts);
    counts[STANDING_SUCCEEDED] = take_stated(&left, ad, "DAG_NodesDone");
    counts[STANDING_FAILED] = take_stated(&left, ad, "DAG_NodesFailed");
    counts[STANDING_SKIPPED] = take_stated(&left, ad, "DAG_NodesFutile");
    if (manager->counts[STANDING_REMOVED] > 0) {
        counts[STANDING_REMOVED] = left;
    } else if (manager->counts[STANDING_HELD] > 0) {
        counts[STANDING_HELD] = left;
    } else if (active_among(manager->counts) == 0) {
        counts[STANDING_SKIPPED] += left;
    } else {
        int64_t queued = take_stated(&left, ad, "DAG_NodesQueued");

        counts[STANDING_HELD] = take_stated(&queued, ad, "DAG_JobsHeld");
        counts[STANDING_RUNNING] = take_stated(&queued, ad, "DAG_JobsRunning");
        counts[STANDING_RUNNING] += take_stated(&left, ad, "DAG_NodesPrerun");
        counts[STANDING_RUNNING] += take_stated(&left, ad, "DAG_NodesPostrun");
        counts[STANDING_IDLE] = queued;
        counts[STANDING_WAITING] = left;
    }
}

static struct row *row_of(struct board *board, const struct cluster_state *cluster)
{
    const enum grouping grouping = board->wishes->grouping;
    const char *given = grouping == BY_BATCH ? classad_string(cluster->ad, "JobBatchName", "")
                        : grouping == BY_LOG ? classad_string(cluster->ad, "UserLog", "(no log)")
                                             : "";
    AUTO_FREE char *name =
        *given ? xstrdup(given) : xasprintf(grouping == BY_BATCH ? "ID: %d" : "%d", cluster->id);
    struct row *row = map_get(&board->rows, name);

    if (row == NULL) {
        row = NEW(struct row);
        map_put(&board->rows, name, row);
        row->name = TAKE(name);
    }
    return row;
}

static void sum_add(struct sum *sum, const struct sum *more)
{
    const bool is_first = sum->highest_cluster == 0;

    for (enum standing standing = 0; standing < STANDING_COUNT; standing++) {
        sum->counts[standing] += more->counts[standing];
        sum->total += more->counts[standing];
    }
    sum->is_active |= more->is_active;
    sum->lowest_cluster = MIN(is_first ? INT32_MAX : sum->lowest_cluster, more->lowest_cluster);
    sum->highest_cluster = MAX(sum->highest_cluster, more->highest_cluster);
    sum->submitted_s = MIN(is_first ? INT64_MAX : sum->submitted_s, more->submitted_s);
    sum->changed_s = MAX(sum->changed_s, more->changed_s);
    sum->dag_count += more->dag_count;
}

static void judge(struct board *board, const struct cluster_state *cluster)
{
    const int ending = cluster->first_failure;

    if (cluster->counts[STANDING_FAILED] > 0 && !board->has_failure) {
        board->has_failure = true;
        board->status = ending < 0 ? 128 - ending : ending ?: EXIT_FAILURE;
    } else if (cluster->counts[STANDING_REMOVED] + cluster->forgotten_count > 0) {
        board->status = board->status ?: EXIT_FAILURE;
    }
    board->forgotten_count += cluster->forgotten_count;
}

void board_begin(struct board *board)
{
    MAP_FOREACH(entry, &board->rows) {
        ((struct row *)map_value(entry))->sum = (struct sum){ 0 };
    }
    *board = (struct board){
        .wishes = board->wishes, .rows = board->rows, .dags = board->dags, .all = board->all
    };
    board->all.sum = (struct sum){ 0 };
}

static int64_t time_in(const struct classad *ad, const char *attribute)
{
    return MAX(0, MIN(classad_integer(ad, attribute, 0), UINT32_MAX));
}

static bool is_in_known_dag(const struct board *board, const struct cluster_state *cluster)
{
    const int64_t manager = classad_integer(cluster->ad, "DAGManJobId", 0);
    AUTO_FREE char *id = manager > 0 ? xasprintf("%" PRId64, manager) : NULL;

    return id != NULL && map_get(&board->dags, id) != NULL;
}

void board_add(struct board *board, const struct cluster_state *cluster)
{
    const int64_t node_count = MIN(classad_integer(cluster->ad, "DAG_NodesTotal", 0), INT32_MAX);
    const bool is_part = is_in_known_dag(board, cluster);

    /* It was heard of only because it outlived its manager, which has counted it. */
    if (is_part && node_count <= 0) {
        return;
    }

    struct row *row = row_of(board, cluster);
    struct sum own = {
        .is_active =
            active_among(cluster->counts) > 0 || classad_boolean(cluster->ad, "MakesJobs", false),
        .lowest_cluster = cluster->id,
        .highest_cluster = cluster->id,
        .submitted_s = time_in(cluster->ad, "QDate"),
        .changed_s = time_in(cluster->ad, "EnteredCurrentStatus"),
        .dag_count = node_count > 0 && !is_part,
    };

    memcpy(own.counts, cluster->counts, sizeof own.counts);
    if (node_count > 0) {
        AUTO_FREE char *id = xasprintf("%d", cluster->id);

        map_put(&board->dags, id, board);
        count_nodes(cluster, node_count, own.counts);
    }
    sum_add(&row->sum, &own);
    sum_add(&board->all.sum, &own);
    /* More is to come, from a factory or a DAG's manager. */
    board->judged[STANDING_WAITING] += own.is_active && active_among(own.counts) == 0;
    /* Whether an inner DAG's failure matters is for the outer one to say. */
    if (!is_part) {
        judge(board, cluster);
    }
    board->fingerprint = board->fingerprint * 31 + hash_bytes(own.counts, sizeof own.counts) +
                         hash_bytes(row->name, strlen(row->name)) + own.is_active;
}

static int64_t completed_in(const struct row *row)
{
    return row->sum.counts[STANDING_SUCCEEDED] + row->sum.counts[STANDING_FAILED];
}

/* What was done before we looked gives a first rate; but a DAG may have begun with nodes done. */
static void settle(struct row *row, const struct wishes *wishes)
{
    const int64_t now_ms = clock_wall_ms();

    if (row->sum.dag_count > row->paced_dag_count) {
        row->pace = pace_from(now_ms, completed_in(row));
    } else if (!row->is_paced) {
        row->pace = pace_from(MIN(row->sum.submitted_s * 1000, now_ms), 0);
    }
    row->is_paced = true;
    row->paced_dag_count = row->sum.dag_count;
    (void)row_rate(row);
    if (row->sum.is_active) {
        row->was_active = true;
        row->ended_s = 0;
    } else if (row->ended_s == 0) {
        row->ended_s =
            row->was_active || wishes->decays_from_reading ? now_ms / 1000 : row->sum.changed_s;
    }
}

void board_end(struct board *board)
{
    MAP_FOREACH(entry, &board->rows) {
        settle(map_value(entry), board->wishes);
    }
    settle(&board->all, board->wishes);
    for (enum standing standing = 0; standing < STANDING_COUNT; standing++) {
        board->judged[standing] +=
            standing == STANDING_SKIPPED ? 0 : board->all.sum.counts[standing];
    }
}

void board_release(struct board *board)
{
    MAP_FOREACH(entry, &board->rows) {
        AUTO_FREE struct row *row = map_value(entry);

        free(row->name);
    }
    map_release(&board->rows);
    map_release(&board->dags);
}

bool board_meets(const struct board *board, const struct exit_condition *condition)
{
    int64_t within = 0;
    int64_t without = 0;

    for (enum standing standing = 0; standing < STANDING_COUNT; standing++) {
        *(condition->standings >> standing & 1 ? &within : &without) += board->judged[standing];
    }
    return condition->quantifier == ALL_JOBS  ? without == 0
           : condition->quantifier == ANY_JOB ? within > 0
                                              : within == 0;
}

double row_rate(struct row *row)
{
    return pace_update(&row->pace, clock_wall_ms(), completed_in(row));
}
