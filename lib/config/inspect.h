/* inspect.h - the configuration as condor_config_val shows it. */
#pragma once

#include "lib/config/config.h"
#include "lib/macro/table.h"

/* What the files and the environment define. Expanding in it follows the defaults too. */
struct macro_table *config_macros(struct config *config);

/* The files that were read, in order. */
const struct strings *config_files(const struct config *config);

/* What `name` would be if nothing defined it, not expanded; or NULL. */
const char *config_default(struct config *config, const char *name);

/* Adds the expanded value, or nothing if there is none. */
int config_expand(struct config *config, const char *name, struct buffer *out, struct error *error);

/* Adds every name that is defined, has a default or is detected. Some may come twice. */
void config_names(struct config *config, struct strings *names);
