#include "daemons/cedar/digest.h"

#include <inttypes.h>
#include <string.h>

#include "lib/base/text.h"
#include "lib/base/words.h"
#include "lib/classad/evaluate.h"
#include "lib/job/environment.h"
#include "lib/job/job_id.h"
#include "lib/submit/queue.h"
#include "lib/submit/submit.h"

#define FOLDER_SETTING "\nFACTORY.Iwd="
#define UNIT_SEPARATOR '\x1f'

struct expansion {
    struct classad *grant;
    struct classad *cluster;
    client_ad_fn *each;
    void *context;
    struct classad *first; /* as we make it from the digest */
    struct classad *shift; /* from that to the first of a slice */
};

/* What the digest leaves out since it is the same for all, and other commands are read against. */
static const char *const groundwork[] = {
    "executable = $(MY.Cmd)",
    "initialdir = $(MY.Iwd)",
    "transfer_executable = $(MY.TransferExecutable:true)",
    "request_gpus = $(MY.RequestGPUs:)",
    "accounting_group = $(MY.AcctGroup:)",
    "accounting_group_user = $(MY.AcctGroupUser:)",
    "container_image = $(MY.ContainerImageFullPath:$(MY.ContainerImage:))",
    "docker_image = $(MY.DockerImage:)",
};

static struct classad *give_grant(void *context, struct error *error)
{
    (void)error;
    return classad_ref(((struct expansion *)context)->grant);
}

/* The program has warned of what it would. */
static void ignore_warning(const char *message, void *context)
{
    (void)message;
    (void)context;
}

static int keep_first(const struct classad *job, int32_t proc, void *context, struct error *error)
{
    struct expansion *expansion = context;

    (void)proc;
    (void)error;
    classad_unref(expansion->first);
    expansion->first = classad_flatten(job);
    return 0;
}

/* What getenv has copied is in the cluster's ad alone. */
static int merge_environment(struct classad *job, struct error *error)
{
    AUTO_STRINGS entries = { 0 };
    AUTO_BUFFER text = { 0 };

    if (environment_from_ad(classad_parent(job), &entries, error) < 0 ||
        environment_from_ad(job, &entries, error) < 0) {
        return -1;
    }
    ARRAY_FOREACH(entry, &entries) {
        words_add(&text, *entry);
    }
    classad_set_string(job, "Environment", buffer_text(&text));
    return 0;
}

/* We can tell how an attribute varies only if we make of the first job what the program did. */
static bool agree_on(const struct expansion *expansion, const char *name)
{
    const struct expr *ours = classad_lookup(expansion->first, name);
    const struct expr *theirs = classad_lookup(expansion->cluster, name);

    if (ours == NULL || theirs == ours) {
        return true;
    }

    AUTO(expr) *our_value = expr_from_value(expr_evaluate(ours, NULL, NULL));
    AUTO(expr) *their_value =
        expr_from_value(theirs ? expr_evaluate(theirs, NULL, NULL) : value_error());

    return our_value == their_value && expr_evaluate(ours, NULL, NULL).type != VALUE_UNDEFINED;
}

static int check_agreement(const struct expansion *expansion, const struct classad *job,
                           struct error *error)
{
    CLASSAD_FOREACH(attribute, job, CLASSAD_OWN) {
        if (!text_equal(attribute.name, "Environment") && !agree_on(expansion, attribute.name)) {
            return error_set(error,
                             "the schedd cannot tell how %s varies from job to job; leave out "
                             "max_materialize and max_idle, or use Kuntur's condor_submit",
                             attribute.name);
        }
    }
    return 0;
}

static int pass_job(const struct classad *made, int32_t proc, void *context, struct error *error)
{
    struct expansion *expansion = context;

    if (proc == 0) {
        expansion->shift = classad_difference(expansion->first, classad_parent(made));
    }

    AUTO(classad) *job = classad_copy(expansion->shift);

    classad_set_parent(job, expansion->cluster);
    classad_update(job, made);
    classad_inherit(job, "Requirements"); /* the digest lacks the user's part of them */
    if (classad_lookup(job, "Environment") != classad_lookup(expansion->cluster, "Environment") &&
        merge_environment(job, error) < 0) {
        return -1;
    }
    return check_agreement(expansion, job, error) < 0
               ? -1
               : expansion->each(job, expansion->context, error);
}

/* The rows go into the description, behind a field of their own, so that none can be taken for a
 * comment or for the end of the list. */
static void add_rows(const struct buffer *rows, const struct queue_statement *statement,
                     bool is_first_alone, struct buffer *out)
{
    const char *end = buffer_text(rows) + rows->length;

    for (const char *row = buffer_text(rows); row < end;) {
        const size_t length = strcspn(row, "\r\n");
        const bool has_units =
            statement->variables.count == 1 || memchr(row, UNIT_SEPARATOR, length) != NULL;

        buffer_printf(out, "-%c%.*s\n", has_units ? UNIT_SEPARATOR : ' ', (int)length, row);
        row = is_first_alone ? end : strchrnul(row, '\n') + 1;
    }
}

static int describe(const struct digest *digest, bool is_first_alone, struct buffer *out,
                    struct error *error)
{
    AUTO_FREE char *copy = xstrdup(digest->text);
    const char *text = text_trim(copy);
    const char *line = strrchr(text, '\n');
    const char *arguments = line ? queue_statement_text(line + 1) : NULL;
    AUTO_QUEUE_STATEMENT statement = { 0 };

    if (arguments == NULL) {
        return error_set(error, "the digest does not end in a queue statement");
    }
    if (queue_statement_parse(arguments, &statement, error) < 0) {
        return error_prefix(error, "the digest's queue statement");
    }
    buffer_printf(out, "%.*s\nqueue %" PRId64, (int)(line - text), text,
                  is_first_alone ? 1 : statement.count);
    if (statement.source == QUEUE_NO_ITEMS) {
        return 0;
    }
    buffer_add_text(out, " FACTORY_Mark");
    ARRAY_FOREACH(name, &statement.variables) {
        buffer_printf(out, ",%s", *name);
    }

    const char *slice = is_first_alone ? "" : strchrnul(arguments, '[');

    buffer_printf(out, " from %.*s (\n", *slice ? (int)strcspn(slice, "]") + 1 : 0, slice);
    add_rows(&digest->rows, &statement, is_first_alone, out);
    buffer_add_text(out, ")\n");
    return 0;
}

static int read_digest(const struct digest *digest, struct submit_request request,
                       bool is_first_alone, struct error *error)
{
    const struct submit_hooks hooks = { give_grant, is_first_alone ? keep_first : pass_job,
                                        ignore_warning };
    AUTO_BUFFER text = { 0 };

    if (describe(digest, is_first_alone, &text, error) < 0) {
        return -1;
    }

    AUTO(lines) *lines = lines_open_text(text.data, text.length, "the digest");

    request.hooks = &hooks;
    return submit_read(&request, lines, error) < 0 ? -1 : 0;
}

static char *folder_of(const struct digest *digest, const struct classad *cluster)
{
    const char *setting = strstr(digest->text, FOLDER_SETTING);
    const char *folder =
        setting ? setting + strlen(FOLDER_SETTING) : classad_string(cluster, "Iwd", "/");

    return xstrndup(folder, strcspn(folder, "\n"));
}

int digest_expand(const struct digest *digest, struct config *config, struct classad *grant,
                  struct classad *cluster, client_ad_fn *each, void *context, struct error *error)
{
    struct expansion expansion = { grant, cluster, each, context, NULL, NULL };
    AUTO_FREE char *folder = folder_of(digest, cluster);
    AUTO_STRINGS before = { 0 };

    for (size_t i = 0; i < COUNT_OF(groundwork); i++) {
        strings_add(&before, groundwork[i]);
    }
    /* A program says that only through the reason for the hold. */
    classad_set_integer(cluster, "JobStatus",
                        classad_lookup(cluster, "HoldReasonCode") ? JOB_HELD : JOB_IDLE);
    ASSERT(clearenv() == 0);

    const struct submit_request request = {
        .config = config,
        .context = &expansion,
        .folder = folder,
        .before = before,
        .model = cluster,
        .is_sealed = true,
        .is_for_other_host = true,
        .skips_file_checks = true,
    };
    int status = read_digest(digest, request, true, error);

    if (status == 0) {
        status = expansion.first ? read_digest(digest, request, false, error)
                                 : error_set(error, "the digest makes no jobs");
    }
    classad_unref(expansion.first);
    classad_unref(expansion.shift);
    return status;
}
