/* config.h - the pool's configuration, as one program sees it. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "lib/base/array.h"
#include "lib/base/error.h"

struct config;

enum {
    SLOT_TYPE_LIMIT = 100 /* the highest n of SLOT_TYPE_<n> */
};

struct config_request {
    const char *subsystem;  /* "SCHEDD" and so on; NULL means "TOOL" */
    const char *local_name; /* may be NULL */
    /* For a program that may keep root. If it runs as root in a system pool, a file or folder that
     * anyone else could have written is refused. */
    bool is_privileged;
    /* The files' `warning :` lines go to config_check alone, and not to standard error. */
    bool is_quiet;
    const char *root_file; /* read in place of the one that the search would find; may be NULL */
};

/* Reads the files and the environment, whole or not at all. The caller owns the result. */
struct config *config_load(const struct config_request *request, struct error *error);

void config_free(struct config *config);
DEFINE_AUTO(config, config_free)

/* The expanded value of any name, or NULL if it is unset or empty. Valid as long as `config`. One
 * that cannot be expanded gives NULL and a warning, and config_check reports it. */
const char *config_text(struct config *config, const char *name);

/* The value as it was written, or NULL if nothing defines it. Valid as long as `config`. */
const char *config_raw(struct config *config, const char *name);

/* Where the value of `name` comes from: "FILE, line N", "<Environment>", "<Default>" or
 * "<Detected>". NULL if nothing defines it. Valid as long as `config`. */
const char *config_source(struct config *config, const char *name);

/* These are for knobs with a row of that type in the table. A value that does not fit its row gives
 * the row's default, or zero if it has none; config_check reports it. */
bool config_boolean(struct config *config, const char *name);
int64_t config_integer(struct config *config, const char *name);
double config_real(struct config *config, const char *name);

/* Adds the items of a list that commas or blanks separate. */
void config_list(struct config *config, const char *name, struct strings *items);

enum config_severity {
    CONFIG_WARNING, /* a misspelt knob, or one of HTCondor's that Kuntur does not act on */
    CONFIG_ERROR,   /* a bad value, or a restriction on access that Kuntur cannot enforce */
};

/* `message` starts with the file and line. */
typedef void config_report_fn(enum config_severity severity, const char *message, void *context);

/* Reports all that is wrong with the settings. Returns the number of errors. */
size_t config_check(struct config *config, config_report_fn *report, void *context);
