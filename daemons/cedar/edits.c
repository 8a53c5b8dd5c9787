#include "daemons/cedar/edits.h"

#include <string.h>

#include "lib/classad/evaluate.h"

enum {
    EDIT_OVERHEAD_BYTES = 256 /* about what an edit takes besides its texts */
};

static struct classad *send_edit(struct session *session, const struct edit *edit, const char *jobs,
                                 bool is_trial, struct error *error)
{
    AUTO(classad) *order = message_header("edit-jobs");
    AUTO_BUFFER body = { 0 };

    if (edit->constraint != NULL) {
        classad_set(order, "Constraint", edit->constraint);
    } else {
        classad_set_string(order, "Jobs", jobs);
    }
    classad_set_boolean(order, "IsTrial", is_trial);
    classad_encode(edit->changes, CLASSAD_WHOLE, &body);
    return session_call(session, order, &body, error);
}

static int64_t try(struct session *session, const struct edit *edit, struct error *error)
{
    AUTO_BUFFER job = { 0 };

    add_job_id(&job, edit->id);

    AUTO(classad) *counts = send_edit(session, edit, job.data, true, error);

    if (counts == NULL) {
        return -1;
    }
    if (classad_integer(counts, "TooLarge", 0) > 0) {
        return error_set(error, "a job's ad would grow past its limit; nothing was set");
    }
    if (edit->constraint == NULL && classad_integer(counts, "Done", 0) == 0) {
        return classad_integer(counts, "Denied", 0) > 0
                   ? error_set(error, "permission denied: job %s is another user's", job.data)
                   : error_set(error, "the queue has no job %s that can be edited", job.data);
    }
    return classad_integer(counts, "Done", 0);
}

static bool have_same_target(const struct edit *a, const struct edit *b)
{
    return a->constraint == b->constraint && job_id_compare(a->id, b->id) == 0;
}

int64_t edits_add(struct edits *edits, struct session *session, struct edit_target target,
                  const char *name, const struct expr *value, bool is_meant, struct error *error)
{
    AUTO(expr) *constraint =
        target.constraint ? expr_parse(target.constraint, SYNTAX_OLD, error) : NULL;
    AUTO(classad) *changes = classad_new();
    const struct edit edit = { target.id, constraint, changes };

    if (target.constraint != NULL && constraint == NULL) {
        return error_prefix(error, "the constraint");
    }
    edits->held_bytes += EDIT_OVERHEAD_BYTES + strlen(name) + expr_length(value) +
                         (constraint ? expr_length(constraint) : 0);
    if (edits->held_bytes > FRAME_LIMIT_BYTES) {
        return error_set(error, "the edits of one transaction are over the limit of %d bytes",
                         FRAME_LIMIT_BYTES);
    }
    classad_set(changes, name, value);

    const int64_t count = try(session, &edit, error);

    if (count < 0 || !is_meant) {
        return count;
    }
    if (edits->count > 0 && have_same_target(&edits->items[edits->count - 1], &edit)) {
        classad_update(edits->items[edits->count - 1].changes, changes);
    } else {
        ARRAY_PUSH(edits, (struct edit){ target.id, TAKE(constraint), TAKE(changes) });
    }
    return count;
}

/* True if one request can make both. */
static bool go_together(const struct edit *a, const struct edit *b)
{
    AUTO(classad) *difference = classad_difference(a->changes, b->changes);

    return a->constraint == NULL && b->constraint == NULL && classad_own_count(difference) == 0;
}

int edits_commit(struct edits *edits, struct session *session, struct error *error)
{
    AUTO_BUFFER jobs = { 0 };
    int status = 0;

    for (size_t i = 0; i < edits->count && status == 0; i++) {
        const struct edit *edit = &edits->items[i];

        add_job_id(&jobs, edit->id);
        if (i + 1 == edits->count || !go_together(edit, edit + 1)) {
            AUTO(classad) *counts = send_edit(session, edit, jobs.data, false, error);

            status = counts ? 0 : -1;
            buffer_truncate(&jobs, 0);
        }
    }
    edits_release(edits);
    return status;
}

void edits_release(struct edits *edits)
{
    ARRAY_FOREACH(edit, edits) {
        expr_unref(edit->constraint);
        classad_unref(edit->changes);
    }
    ARRAY_RELEASE(edits);
    edits->held_bytes = 0;
}
