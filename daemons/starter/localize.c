#include "daemons/starter/localize.h"

#include "lib/base/file.h"
#include "lib/base/text.h"
#include "lib/classad/evaluate.h"
#include "lib/transfer/plan.h"

static void replace(struct classad *local, const char *attribute, const char *path)
{
    AUTO_FREE char *original = xasprintf("Orig%s", attribute);

    if (path != NULL) {
        classad_set_string(local, original, classad_string(local, attribute, ""));
        classad_set_string(local, attribute, path);
    }
}

/* One that is not transferred is a path on this host. */
static bool is_transferred(const struct classad *job, const char *stream, const char *switch_name)
{
    const char *path = classad_string(job, stream, "");

    return *path != '\0' && !text_equal(path, "/dev/null") &&
           classad_boolean(job, switch_name, true);
}

struct classad *job_localize(struct classad *job, const char *sandbox, struct error *error)
{
    AUTO(transfer_plan) *plan = plan_new(job, error);

    if (plan == NULL) {
        return NULL;
    }

    struct classad *local = classad_new();
    AUTO_FREE char *out = path_join(plan->folder, classad_string(job, "Out", ""));
    AUTO_FREE char *err = path_join(plan->folder, classad_string(job, "Err", ""));
    AUTO_FREE char *folder = path_join(sandbox, classad_string(job, "RemoteIwd", "."));
    const char *const names[] = {
        plan->program,
        plan->standard_input,
        is_transferred(job, "Out", "TransferOut") ? plan_stream_names[0] : NULL,
        is_transferred(job, "Err", "TransferErr") ? plan_stream_names[!text_equal(out, err)] : NULL,
        plan->image ? plan->image->name : NULL,
    };
    static const char *const attributes[] = { "Cmd", "In", "Out", "Err", "ContainerImage" };

    classad_set_parent(local, job);
    classad_set_boolean(local, "KeepsStreams", true); /* a checkpoint may bring them */
    replace(local, "Iwd", sandbox);
    if (classad_lookup(job, "RemoteIwd") != NULL) {
        classad_set_string(local, "RemoteIwd", folder);
    }
    for (size_t i = 0; i < COUNT_OF(attributes); i++) {
        AUTO_FREE char *path = names[i] ? path_join(sandbox, names[i]) : NULL;

        replace(local, attributes[i], path);
    }
    return local;
}
