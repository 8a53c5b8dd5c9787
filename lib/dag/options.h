/* options.h - the options that condor_submit_dag hands to condor_dagman, and that hands on to its
 * sub-DAGs. One table reads them and writes them. */
#pragma once

#include <stdint.h>

#include "lib/base/array.h"
#include "lib/base/options.h"
#include "lib/dag/dag.h"

enum dag_throttle {
    THROTTLE_IDLE,
    THROTTLE_JOBS,
    THROTTLE_PRE,
    THROTTLE_POST,
    THROTTLE_HOLD,
    THROTTLE_COUNT,
};

struct dag_number {
    bool is_given;
    int64_t value;
};

/* Zeroed, it has none. Texts are borrowed, and may be NULL. */
struct dag_options {
    struct strings files; /* the first gives DAGMan's own files their names */

    /* For this DAG alone */
    struct dag_number throttles[THROTTLE_COUNT];
    struct dag_number verbosity;
    struct dag_number priority;
    enum dag_choice always_runs_post;
    const char *lock_file;
    const char *config_file;
    const char *rescue_file;
    const char *save_file;
    bool recovers;
    struct dag_number rescue_number;

    /* For its sub-DAGs too */
    struct dag_number auto_rescue;
    enum dag_choice suppresses_notification;
    const char *dagman;
    const char *notification;
    const char *outfile_folder;
    struct strings wanted_names;
    struct strings given_settings;
    bool imports_environment;
    bool uses_dag_folders;
    bool is_forced;
    bool updates_submit_file;

    /* For DAGMan's own job */
    const char *batch_name;
    const char *batch_id;
    const char *inserted_file;
    struct strings appended;
};

#define AUTO_DAG_OPTIONS __attribute__((cleanup(dag_options_release))) struct dag_options

/* For an option_group whose settings are a struct dag_options. */
extern const struct option_row dag_option_rows[];
/* For operands, if that is the first group. */
option_fn dag_option_add_file;
/* For an option that asks for what happens anyway. */
option_fn dag_option_pass_over;

/* Adds the words that give condor_dagman these options. */
void dag_options_write(const struct dag_options *options, struct strings *words);

/* Those that a sub-DAG in `file` gets. */
struct dag_options dag_options_inherited(const struct dag_options *options, const char *file);

/* Takes the throttles that `options` lacks from a command line that condor_dagman was given. */
void dag_options_keep_throttles(struct dag_options *options, const struct strings *words);

void dag_options_release(struct dag_options *options);

/* Adds the NAME=value entries of ENV SET or -insert_env. Semicolons separate them, unless the text
 * starts with another mark, or with the double quote of the quoted syntax. */
int dag_split_settings(const char *text, struct strings *entries, struct error *error);
