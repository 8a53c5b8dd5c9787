/* edits.h - changes to queued jobs, which are tried as they come and made at the commit. */
#pragma once

#include "daemons/cedar/session.h"

struct edit_target {
    struct job_id id;
    const char *constraint; /* if not NULL, this selects the jobs instead */
};

struct edit {
    struct job_id id;
    struct expr *constraint; /* or NULL */
    struct classad *changes;
};

/* A zeroed one is empty. */
struct edits {
    ARRAY_FIELDS(struct edit);
    size_t held_bytes;
};

/* Returns how many jobs would change. It fails for an id that names none that the user may edit.
 * Unless `is_meant`, the edit is only tried. */
int64_t edits_add(struct edits *edits, struct session *session, struct edit_target target,
                  const char *name, const struct expr *value, bool is_meant, struct error *error);

/* Both leave it empty. */
int edits_commit(struct edits *edits, struct session *session, struct error *error);
void edits_release(struct edits *edits);
