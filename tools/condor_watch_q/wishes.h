/* wishes.h - what condor_watch_q's command line says. */
#pragma once

#include "lib/client/client.h"

enum grouping {
    BY_BATCH,
    BY_LOG,
    BY_CLUSTER,
};

enum quantifier {
    ALL_JOBS,
    ANY_JOB,
    NO_JOB,
};

struct exit_condition {
    enum quantifier quantifier;
    unsigned standings; /* a bit for each that counts */
    int status;
    char name[32]; /* such as "all done" */
};

/* Of an option whose default depends on the terminal. */
enum choice {
    UNCHOSEN,
    CHOSEN_OFF,
    CHOSEN_ON,
};

struct wishes {
    struct strings users;
    struct strings batches;
    struct strings files;
    ARRAY(int32_t) clusters;
    int64_t lowest_cluster;
    struct destination schedd;

    bool waits;
    ARRAY(struct exit_condition) conditions;
    enum choice exits_on_key;
    int64_t interval_ms;

    enum grouping grouping;
    bool shows_exited;
    int64_t decay_s;
    bool decays_from_reading;
    bool shows_table;
    bool shows_bar;
    bool shows_row_bars;
    bool shows_summary;
    bool shows_percentages;
    bool shows_time;
    bool abbreviates;
    enum choice colours;
    enum choice refreshes;
};

/* `wishes` has to be released even after a failure. */
int wishes_read(struct wishes *wishes, char **argv, struct error *error);
void wishes_release(struct wishes *wishes);

/* The `watch-clusters` for the jobs that are named, which the caller owns. */
struct classad *wishes_request(const struct wishes *wishes, struct error *error);

/* False if the logs that are named say all. */
bool wishes_need_schedd(const struct wishes *wishes);

/* Whether a cluster in a log is to be followed. */
bool wishes_admit(const struct wishes *wishes, int32_t cluster);
