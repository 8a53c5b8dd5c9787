#include "lib/report/job_selection.h"

#include <string.h>

#include "lib/base/text.h"
#include "lib/classad/evaluate.h"
#include "lib/job/job_id.h"
#include "lib/report/constraint.h"

int job_selection_check(const char *word, struct error *error)
{
    if (*word == '\0' || strpbrk(word, LIST_SEPARATORS) != NULL) {
        return error_set(error, "\"%s\" is not a job, a cluster or a user; give each its own word",
                         word);
    }
    return 0;
}

static char *name_of(struct job_id id)
{
    return id.proc == WHOLE_CLUSTER ? xasprintf("%d", id.cluster)
                                    : xasprintf("%d.%d", id.cluster, id.proc);
}

int job_selection_add(struct job_selection *selection, const char *word, struct error *error)
{
    struct job_id id = { .proc = WHOLE_CLUSTER };

    if (job_selection_check(word, error) < 0) {
        return -1;
    }
    AUTO_FREE char *name = job_id_parse(word, &id) ? name_of(id) : xstrdup(word);

    selection->names_single_jobs |= id.proc != WHOLE_CLUSTER;
    map_put(&selection->names, name, selection);
    return 0;
}

bool job_selection_is_empty(const struct job_selection *selection)
{
    return map_count(&selection->names) == 0;
}

bool job_selection_admits(const struct job_selection *selection, const struct classad *job)
{
    if (job_selection_is_empty(selection)) {
        return true;
    }
    const struct job_id id = job_id_of(job);
    AUTO_FREE char *single = name_of(id);
    AUTO_FREE char *cluster = name_of((struct job_id){ id.cluster, WHOLE_CLUSTER });

    return map_get(&selection->names, single) || map_get(&selection->names, cluster) ||
           map_get(&selection->names, classad_string(job, "Owner", "")) ||
           map_get(&selection->names, classad_string(job, "User", ""));
}

void job_selection_put(const struct job_selection *selection, struct classad *request)
{
    AUTO_BUFFER names = { 0 };

    MAP_FOREACH(entry, &selection->names) {
        buffer_printf(&names, "%s%s", names.length > 0 ? " " : "", map_key(entry));
    }
    if (names.length > 0) {
        classad_set_string(request, "Jobs", names.data);
    }
}

void job_selection_release(struct job_selection *selection)
{
    map_release(&selection->names);
}

int constraint_narrow_to_submitters(struct expr **constraint, const struct strings *submitters,
                                    struct error *error)
{
    static const char formula[] = "Owner == $ || User == $ || AccountingGroup == $ || "
                                  "strcat(AccountingGroup, \"@\", splitUserName(User)[1]) == $";

    return constraint_narrow_to_names(constraint, formula, submitters, error);
}
