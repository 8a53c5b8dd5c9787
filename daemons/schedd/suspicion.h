/* suspicion.h - tells a broken machine from broken jobs: a pure core, with no sockets and no clock.
 *
 * Jobs that are alike form a family. When several of one fail at once on a machine, one after the
 * other, the family is barred from it, so that its next jobs run elsewhere. If they fail there too,
 * the bar is lifted. If they do well, the machine is accused. docs/broken-machines.md has the
 * rules.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct suspicions;
struct trial; /* one run */

struct suspicion_terms {
    int64_t failures; /* in a row, that make a machine suspect */
    int64_t quick_ms; /* within which a failure is one "at once" */
    int64_t bar_ms;   /* it doubles with each accusation, */
    int64_t longest_bar_ms;
    bool has_other_machines; /* the pool has more than one */
};

enum trial_end {
    TRIAL_VOID, /* it tells nothing, as an eviction does */
    TRIAL_PASSED,
    TRIAL_FAILED,
};

/* The terms are borrowed, and may change. */
struct suspicions *suspicions_new(const struct suspicion_terms *terms);
/* Its trials have to be over. */
void suspicions_free(struct suspicions *all);

struct trial *trial_begin(struct suspicions *all, const char *family, const char *machine,
                          int64_t now_ms);
/* The job's own program has started. A repeat changes nothing. Accepts NULL. */
void trial_note_start(struct trial *trial, int64_t now_ms);
/* Frees the trial. */
void trial_finish(struct trial *trial, enum trial_end end, int64_t now_ms);

/* The family will have no more runs. It is forgotten, unless it has evidence against a machine. */
void suspicions_end_family(struct suspicions *all, const char *name);
size_t suspicions_family_count(const struct suspicions *all);

/* False while no family is barred from any machine, and there is nothing to review. */
bool suspicions_are_open(const struct suspicions *all);
bool suspicions_bar(const struct suspicions *all, const char *family, const char *machine,
                    int64_t now_ms);

typedef void accuse_fn(const char *machine, const char *family, int64_t failures, void *context);

/* Weighs the evidence against each suspect. A machine is accused at most once for each bar. */
void suspicions_review(struct suspicions *all, int64_t now_ms, accuse_fn *accuse, void *context);

/* Lifts its bars. One more failure brings them back. */
void suspicions_pardon(struct suspicions *all, const char *machine);
