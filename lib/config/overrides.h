/* overrides.h - what condor_config_val -set and -rset have told one daemon.
 *
 * They come from the network, so a configuration has them only after config_take_overrides, which a
 * daemon calls once it has given up root. Each is a line "NAME = value" that defines that name and
 * nothing else: none is read as a statement, so none can include a file or run a command. */
#pragma once

#include "lib/config/config.h"

/* The origin of the one on trial, with which findings about it start. */
#define OVERRIDE_ON_TRIAL "the new setting"

struct overrides {
    struct strings runtime;
    const char *trial; /* one more line, or NULL */
};

/* Every config_reread from now on adds the persistent ones, and then these, which it borrows. */
void config_take_overrides(struct config *config, const struct overrides *overrides);

/* Fails, saying why, unless the site lets that name be set so. `value` is NULL to unset it. */
int overrides_admit(struct config *config, const char *name, const char *value, bool is_persistent,
                    struct error *error);

/* Drops the name's line, and adds a new one unless `value` is NULL. */
void overrides_edit(struct strings *lines, const char *name, const char *value);

/* The file of the persistent ones, which the caller frees. */
char *overrides_path(struct config *config);
/* overrides_edit on that file, durably. It is safe in any thread. */
int overrides_store(const char *path, const char *name, const char *value, struct error *error);
