/* plan.h - what a job's ad says about its files, in a form that any thread may read.
 *
 * Both sides make the same plan from the same ad: the starter to know what to send, and the shadow
 * to know what to accept. docs/file-transfer.md has the rules. */
#pragma once

#include "lib/base/array.h"
#include "lib/base/map.h"
#include "lib/classad/classad.h"
#include "lib/transfer/landing.h"

/* What a starter asks a shadow to move. The values are on the wire. */
enum cargo {
    CARGO_INPUTS,
    CARGO_LAST_CHECKPOINT,
    /* These go to the shadow. */
    CARGO_OUTPUTS,
    CARGO_CHECKPOINT,
    CARGO_STREAMS,
    CARGO_REMAINS, /* what a job that failed had made */
    CARGO_COUNT,
};

/* The job's standard output and error, by their names in the sandbox. */
enum {
    PLAN_STREAM_COUNT = 2
};
extern const char *const plan_stream_names[PLAN_STREAM_COUNT];

struct route {
    char *source; /* a path or a URL */
    char *name;   /* on arrival; empty if only a folder's contents go */
};

struct routes {
    ARRAY_FIELDS(struct route);
    bool is_automatic; /* the job lists none: all that is new or changed at the top goes */
};

struct transfer_plan {
    char *folder; /* the job's Iwd */
    struct routes inputs;
    struct routes outputs;
    struct routes checkpoint;
    char *program; /* their names in the sandbox; NULL if they are not sent */
    char *standard_input;
    const struct route *image; /* the input that is a container's image, or NULL */
    /* Where each stream goes at the end, as a path; NULL if it is not sent then. */
    char *streams[PLAN_STREAM_COUNT];
    /* If there is one, the stream goes there instead whenever the outputs are sent. */
    struct place stream_urls[PLAN_STREAM_COUNT];
    bool is_streamed[PLAN_STREAM_COUNT]; /* it is sent while the job runs instead */
    char *output_base;                   /* a folder or a URL */
    char *failed_folder;                 /* beneath `folder` */
    char *checkpoint_url;                /* or NULL */
    char *drafts_name;
    bool lists_checkpoint;
    bool checkpoint_has_streams;
    bool may_have_checkpoint; /* from an earlier run */
    /* The rest is private. */
    bool is_spooled; /* its outputs keep their names, until they are fetched */
    bool has_url_base;
    struct map remaps;
    struct map output_names;
    char *log_path;
};

/* `job` has had its $$() filled in. */
struct transfer_plan *plan_new(const struct classad *job, struct error *error);
void plan_free(struct transfer_plan *plan);
DEFINE_AUTO(transfer_plan, plan_free)

/* True if the job is to run in a sandbox on that slot, and have its files moved. */
bool plan_is_needed(const struct classad *job, const struct classad *slot);

/* True if the job keeps files in the spool between its runs. */
bool plan_has_checkpoints(const struct classad *job);

/* True for the names in a sandbox that are Kuntur's own, and for all beneath them. */
bool plan_is_private_name(const char *name);

/* False if the job has no output of that name. The anchor may be a URL. */
bool plan_place_output(const struct transfer_plan *plan, const char *name, bool is_folder,
                       struct place *place);

/* Fails if `text` is not a transfer_output_remaps. */
int plan_check_remaps(const char *text, struct error *error);
