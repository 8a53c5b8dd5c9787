/* builder.h - makes the ads of a queue statement's jobs, doing again only what differs.
 *
 * A unit of work is a step, a command with its own parser, or a custom attribute. For the first job
 * every unit runs. What those that read nothing varying wrote is kept as the fixed ad, and for each
 * further job only the others run, on top of that. If one of them then sets an attribute that none
 * had set before, a fixed unit might have wanted to read it, so all of them run again. */
#pragma once

#include "lib/submit/draft.h"

typedef void step_fn(struct draft *draft);

struct unit {
    step_fn *step; /* or else: */
    struct setting *setting;
};

/* Start from zero. */
struct builder {
    struct classad *cluster;          /* the whole of the very first job */
    struct classad *fixed;            /* NULL until a statement's first job is made */
    struct classad *fixed_difference; /* from the cluster, which is its parent */
    ARRAY(struct unit) varying;
};

/* Forgets the last statement's jobs. */
void builder_start_statement(struct builder *builder, struct draft *draft);

/* The next job, as its differences from its parent, the cluster. The caller owns it. NULL if the
 * draft is refused. */
struct classad *builder_make_job(struct builder *builder, struct draft *draft);

void builder_release(struct builder *builder);
