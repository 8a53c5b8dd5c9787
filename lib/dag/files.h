/* files.h - the files that a run of a DAG leaves beside its first DAG file. */
#pragma once

#include "lib/base/buffer.h"
#include "lib/config/config.h"
#include "lib/dag/options.h"

/* The caller frees each of these. `ending` is such as ".nodes.log". */
NEVER_NULL char *dag_file_path(const struct dag_options *options, const char *ending);
NEVER_NULL char *dag_lock_path(const struct dag_options *options);
NEVER_NULL char *dag_out_path(const struct dag_options *options);
NEVER_NULL char *dag_rescue_path(const struct dag_options *options, int64_t number);

/* The highest number that a rescue file has, or 0. */
int64_t dag_last_rescue(const struct dag_options *options, struct config *config);

/* The number of the rescue file that a run with these options starts from, or 0. */
int64_t dag_chosen_rescue(const struct dag_options *options, struct config *config);

/* The rescue or save file that it starts from, given that number; or NULL. */
char *dag_starting_path(const struct dag_options *options, int64_t rescue_number);

/* Adds ".old" to the names of the rescue files after that one. */
int dag_retire_rescues(const struct dag_options *options, int64_t kept_number, struct error *error);

/* Lays the DAG's CONFIG file, or the one that the options or DAGMAN_CONFIG_FILE name, over a
 * configuration from which no DAGMAN_* setting has been read yet. */
int dag_configure(struct config *config, const struct dag_options *options, const struct dag *dag,
                  void (*warn)(const char *message), struct error *error);

/* file_replace, with the permissions that the user's umask allows. */
int dag_write_file(const char *path, const struct buffer *text, struct error *error);
