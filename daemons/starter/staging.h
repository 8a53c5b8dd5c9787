/* staging.h - one attempt to move a run's files, as a chore. Private to the stager.
 *
 * Everything here is called in the chore's thread. */
#pragma once

#include "daemons/starter/cached_inputs.h"
#include "daemons/starter/inventory.h"
#include "daemons/starter/plugins.h"
#include "daemons/starter/sandbox.h"
#include "daemons/starter/stager.h"
#include "lib/daemon/line.h"
#include "lib/transfer/plan.h"

struct staging {
    /* These last as long as the claim. */
    const struct site *site;
    const struct sandbox *sandbox;
    const struct claim_links *links;
    struct line line;
    struct cached_inputs cache;

    /* These, as long as the run. */
    struct inventory inventory;
    int64_t checkpoint_number; /* of the last good one at a checkpoint_destination */
    int64_t moved_bytes[2];    /* in, and out */

    /* And these, for one attempt. */
    enum staging_task task;
    struct chore *chore;
    struct classad *job; /* for the loop */
    struct transfer_plan *plan;
    int64_t run_number;
    char *side;
    int64_t limit_bytes;
    int64_t remains_limit_bytes;
    struct plugin_run *plugin_run; /* for the loop */
    struct buffer note;            /* for the job's owner */
};

/* Each fails with a message that says on which side. */
int stage_in(struct staging *staging, struct error *error);
int stage_out(struct staging *staging, struct error *error);

/* What those two are made of. */

int staging_receive(struct staging *staging, enum cargo cargo, struct error *error);
int staging_send(struct staging *staging, enum cargo cargo, const struct packing_list *list,
                 struct error *error);

/* Pairs of a URL and a path, which it owns. */
struct url_pairs {
    struct strings urls;
    struct strings paths;
};

#define AUTO_URL_PAIRS __attribute__((cleanup(url_pairs_release))) struct url_pairs

/* Adds the URL of `name` beneath `base`, or with an empty name `base` itself. */
void url_pairs_add(struct url_pairs *pairs, const char *base, const char *name, const char *path);
void url_pairs_release(struct url_pairs *pairs);

/* Has plug-ins move them, in the direction of the task. */
int staging_move_urls(struct staging *staging, const struct url_pairs *pairs, struct error *error);

/* Puts this side's name before a failure of its own, and returns -1. */
int staging_fail(const struct staging *staging, struct error *error);
