/* draft.h - a job while it is being made: the settings that are read and the ad that is written.
 *
 * The work is cut into units (builder.h). A unit that reads anything which differs from job to job
 * is run again for each job, and the others only once. The functions here notice such reads, so a
 * unit must read settings and attributes through them.
 *
 * The first refusal sticks. After it, settings read as unset, so a unit need not check for one. */
#pragma once

#include "lib/classad/evaluate.h"
#include "lib/macro/table.h"
#include "lib/submit/command.h"
#include "lib/submit/submit.h"

/* How the origin of a line that the request gives begins. */
#define ARGUMENT_ORIGIN "the argument "

/* A command or a custom attribute that the description, or else the configuration, sets. */
struct setting {
    const struct submit_command *command;
    char *attribute;  /* may be NULL */
    const char *text; /* its value for this job: expanded and trimmed */
    const char *name; /* as it was spelt */
    struct macro_origin origin;

    /* The rest belongs to draft.c and settings.c. */
    const struct macro *spellings[SPELLING_COUNT];
    const struct submit_command *stands_for; /* the row that sets a custom attribute too */
    struct macro_origin origin_when_queued;
    struct buffer expansion;
    uint64_t expanded_at;
    bool varies;
    bool is_warned_of;
};

enum universe {
    UNIVERSE_VANILLA,
    UNIVERSE_SCHEDULER,
    UNIVERSE_GRID,
    UNIVERSE_JAVA,
    UNIVERSE_PARALLEL,
    UNIVERSE_LOCAL,
    UNIVERSE_VM,
    UNIVERSE_DOCKER,
    UNIVERSE_CONTAINER,
    UNIVERSE_STANDARD,
};

/* The knobs that are not text, read once. */
struct site {
    bool refuses_bad_files;
    bool allows_getenv;
    bool matches_custom_resources;
    int64_t usual_retries;
    int64_t most_in_cluster;
};

struct draft {
    const struct submit_request *request;
    struct site site;
    struct macro_table *macros;
    const struct classad *grant;   /* the schedd's answer to submit-begin */
    const char *folder;            /* the current one */
    struct macro_origin statement; /* the queue statement */

    struct map commands; /* settings, by the name of their row */
    struct map customs;  /* settings, by attribute; no command overrides these */

    struct classad *ad; /* where the running unit writes; it shows all that came before */
    enum universe universe;
    uint64_t serial; /* changes with each job */
    bool unit_varies;
    struct map varying_attributes;
    const struct setting *expanding;

    struct map knobs;         /* the texts read so far */
    struct map formulas;      /* expressions parsed lately, by their text */
    struct map checked_paths; /* files.c's memory of what it found in order lately */
    struct map warnings;      /* those given already */
    bool is_refused;
    struct error refusal;
};

/* Borrows all three. */
struct draft draft_make(const struct submit_request *request, struct macro_table *macros,
                        const char *folder);
void draft_release(struct draft *draft);

/* The setting of a command, by the name of its row, or NULL if it is unset or empty. */
struct setting *draft_setting(struct draft *draft, const char *name);
/* Its text, or NULL likewise. */
const char *draft_text(struct draft *draft, const char *name);
/* Brings a setting's text up to date for this job. False if that is empty. */
bool draft_expand(struct draft *draft, struct setting *setting);

/* True in the scheduler and local universes. */
bool draft_is_local(const struct draft *draft);

/* True if jobs should ask machines for what a command needs: always in a dry run. */
bool draft_honours(const struct draft *draft, const char *name);
/* Warns or refuses, unless this is a dry run. */
void draft_lacks(struct draft *draft, const struct setting *setting,
                 const struct missing_feature *feature);
/* The same, once, if the setting's row has something missing. Expanding a setting does this. */
void draft_check_support(struct draft *draft, struct setting *setting);

/* As config_text, but quick enough to ask for each job. */
const char *draft_knob(struct draft *draft, const char *name);

/* Attributes that earlier units have set. */
const struct expr *draft_lookup(struct draft *draft, const char *attribute);
const char *draft_string(struct draft *draft, const char *attribute, const char *otherwise);
bool draft_boolean(struct draft *draft, const char *attribute, bool otherwise);

/* Parses `text`. The result is borrowed until the next call. */
const struct expr *draft_parse(struct draft *draft, const char *text, struct error *error);

/* Each does nothing if the description sets that attribute itself. `expr` may be NULL. */
void draft_set(struct draft *draft, const char *attribute, const struct expr *expr);
void draft_set_string(struct draft *draft, const char *attribute, const char *string);
void draft_set_integer(struct draft *draft, const char *attribute, int64_t integer);
void draft_set_boolean(struct draft *draft, const char *attribute, bool boolean);
/* For text that is put together from parts which are known to parse. */
void draft_set_formula(struct draft *draft, const char *attribute, const char *text);

/* The message follows "FILE, line N: name = value: ". With no setting, the queue statement is
 * blamed. A warning is given once for each command and format. */
void draft_refuse(struct draft *draft, const struct setting *setting, const char *format, ...)
    PRINTF_LIKE(3, 4);
void draft_warn(struct draft *draft, const struct setting *setting, const char *format, ...)
    PRINTF_LIKE(3, 4);
/* The message follows "FILE, line N: ". It is given once for each subject and format. */
void draft_warn_at(struct draft *draft, const struct macro_origin *origin, const char *subject,
                   const char *format, ...) PRINTF_LIKE(4, 5);
