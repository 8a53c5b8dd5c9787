#include "tools/condor_submit/listing.h"

#include <inttypes.h>

#include "lib/base/text.h"
#include "lib/classad/ad_writer.h"

static void add_entries(struct buffer *out, const struct classad *ad, enum classad_view view)
{
    CLASSAD_FOREACH(attribute, ad, view) {
        buffer_add_text(out, attribute.name);
        buffer_add_char(out, '=');
        if (attribute.expr != NULL) {
            expr_print(attribute.expr, SYNTAX_OLD, out);
        } else {
            buffer_add_text(out, "undefined");
        }
        buffer_add_char(out, '\n');
    }
}

/* Readers take what comes before the first ProcId for the cluster's. */
static void add_differences(struct buffer *out, const struct classad *job, struct job_id id,
                            const struct classad *stamps)
{
    buffer_add_char(out, '\n');
    if (id.proc == 0) {
        AUTO(classad) *cluster = classad_flatten(classad_parent(job));

        classad_update(cluster, stamps);
        classad_remove(cluster, "ProcId");
        classad_remove(cluster, "ClusterId");
        buffer_printf(out, "ClusterId=%" PRId32 "\n", id.cluster);
        add_entries(out, cluster, CLASSAD_WHOLE);
    }
    buffer_printf(out, "ProcId=%" PRId32 "\n", id.proc);
    add_entries(out, job, CLASSAD_OWN);
}

static void add_whole(struct buffer *out, const struct classad *job, struct job_id id,
                      const struct classad *stamps)
{
    AUTO(classad) *whole = classad_copy(job);

    classad_update(whole, stamps);
    job_id_put(id, whole);
    classad_print_long(whole, out);
    buffer_add_char(out, '\n');
}

int listing_add(struct listing *listing, const struct classad *job, struct job_id id,
                const struct classad *stamps, struct error *error)
{
    struct buffer *text = &listing->text;

    if (listing->waiting == NULL && (listing->waiting = tmpfile()) == NULL) {
        return error_set_errno(error, "cannot make a temporary file for the jobs' ads");
    }
    buffer_truncate(text, 0);
    if (listing->form == LISTING_HEADED) {
        buffer_printf(text, "\n** Proc %" PRId32 ".%" PRId32 ":\n", id.cluster, id.proc);
    }
    (listing->form == LISTING_DIFFERENCES ? add_differences : add_whole)(text, job, id, stamps);
    if (fwrite(text->data, 1, text->length, listing->waiting) < text->length) {
        return error_set_errno(error, "cannot write the jobs' ads to a temporary file");
    }
    return 0;
}

static bool copy_all(FILE *from, FILE *to)
{
    char block[BUFSIZ];

    if (fseek(from, 0, SEEK_SET) < 0) {
        return false;
    }
    while (!feof(from) && !ferror(from) && !ferror(to)) {
        fwrite(block, 1, fread(block, 1, sizeof block, from), to);
    }
    return !ferror(from) && !ferror(to);
}

int listing_write(struct listing *listing, const char *path, struct error *error)
{
    FILE *out = text_equal(path, "-") ? stdout : fopen(path, "we");

    if (out == NULL) {
        return error_set_errno(error, "cannot write the jobs' ads to %s", path);
    }

    const bool is_copied = listing->waiting == NULL || copy_all(listing->waiting, out);
    const bool is_closed = out == stdout || fclose(out) == 0;

    if (!is_copied || !is_closed) {
        return error_set_errno(error, "cannot write the jobs' ads to %s", path);
    }
    return 0;
}

void listing_release(struct listing *listing)
{
    if (listing->waiting != NULL) {
        (void)fclose(TAKE(listing->waiting));
    }
    buffer_release(&listing->text);
}
