/* internal.h - what the files of lib/config share with each other alone. */
#pragma once

#include "lib/base/buffer.h"
#include "lib/classad/value.h"
#include "lib/config/config.h"
#include "lib/config/knob.h"
#include "lib/macro/table.h"

struct config {
    struct macro_table *macros;
    struct macro_dialect dialect;
    struct strings prefixes;
    const char *subsystem;
    const char *local_name;  /* or NULL */
    const char *root_folder; /* of the first file, or NULL */
    bool is_root;
    bool is_privileged;
    bool is_quiet;
    bool has_home_defaults; /* no site's configuration was found */
    bool is_loaded;
    const struct overrides *overrides; /* NULL if it takes none */
    struct map overridden;             /* the names that they define */
    const char *untrusted; /* why root may not rely on something that was read, or NULL */
    struct strings files;  /* in the order of reading */
    struct strings warnings;
    struct map texts;            /* expanded values, by name */
    struct map detected;         /* by name */
    struct map kept;             /* owns every string that the fields above only point to */
    struct strings spare_copies; /* those of them that config_replace found kept already */
};

/* config.c */

/* An empty configuration. */
struct config *config_new(const struct config_request *request);

/* A copy that lasts as long as `config`. */
const char *config_keep(struct config *config, const char *text);

/* The truth of `text`, or its number, if it fits the row. Otherwise the error says what would. */
int knob_read(const struct knob *knob, const char *text, struct value *value, struct error *error);

/* check_groups.c */

/* A part of config_check, once it is known which macros others refer to. */
void check_groups(struct config *config, config_report_fn *report, void *context);

/* load.c */

/* Fills an empty configuration. `root_file` is as in a request. */
int config_read_sources(struct config *config, const char *root_file, struct error *error);

/* overrides.c */

int overrides_apply(struct config *config, struct error *error);

/* detected.c */

enum detected_kind {
    DETECTED_FIXED,   /* a fact, which no definition changes */
    DETECTED_DEFAULT, /* a definition takes its place */
};

/* The value, as a macro would be written; NULL if there is none of that name and kind. */
const char *detected_value(struct config *config, const char *name, enum detected_kind kind);
bool detected_is_fixed(const char *name);
void detected_names(struct strings *names);

/* The home folder of whoever runs this, which the caller frees; or NULL. */
char *detected_home(void);

/* stock_macros.c */

/* NULL if there is none of that name. */
const char *stock_macro_value(const char *name);
void stock_macro_names(struct strings *names);

/* host.c and platform.c: each adds one fact, or nothing if it does not exist here. */

void host_add_full_name(struct config *config, struct buffer *out);
/* `family` is AF_INET, AF_INET6 or AF_UNSPEC. */
void host_add_address(struct config *config, int family, struct buffer *out);
int64_t host_core_count(bool counts_threads);

enum platform_fact {
    PLATFORM_ARCH,
    PLATFORM_NAME,
    PLATFORM_LONG_NAME,
    PLATFORM_MAJOR_VERSION,
    PLATFORM_VERSION,
};

void platform_add(enum platform_fact fact, struct buffer *out);

/* trust.c */

/* For a program that may keep root in a system pool, refuses a file or folder that anyone else
 * could have written. */
int trust_admit(struct config *config, const char *path, int fd, struct error *error);
/* The same for all that was admitted before it was known to be a system pool. */
int trust_conclude(struct config *config, struct error *error);
