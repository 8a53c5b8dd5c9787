#include "lib/job/job_id.h"

#include <ctype.h>
#include <string.h>

#include "lib/base/text.h"
#include "lib/classad/evaluate.h"

static bool parse_part(const char *text, int64_t *number)
{
    return isdigit((unsigned char)*text) && text_to_integer(text, 0, INT32_MAX, number);
}

bool job_id_parse(const char *text, struct job_id *id)
{
    const char *dot = strchrnul(text, '.');
    AUTO_FREE char *head = xstrndup(text, dot - text);
    const bool has_proc = dot[0] == '.' && dot[1] != '\0';
    int64_t cluster = 0;
    int64_t proc = WHOLE_CLUSTER;

    if (!parse_part(head, &cluster) || (has_proc && !parse_part(dot + 1, &proc))) {
        return false;
    }
    *id = (struct job_id){ (int32_t)cluster, (int32_t)proc };
    return true;
}

static int32_t part_of(const struct classad *ad, const char *name)
{
    const int64_t number = classad_integer(ad, name, -1);

    return number >= 0 && number <= INT32_MAX ? (int32_t)number : -1;
}

struct job_id job_id_of(const struct classad *ad)
{
    return (struct job_id){ part_of(ad, "ClusterId"), part_of(ad, "ProcId") };
}

void job_id_put(struct job_id id, struct classad *ad)
{
    classad_set_integer(ad, "ClusterId", id.cluster);
    classad_set_integer(ad, "ProcId", id.proc);
}

int job_id_compare(struct job_id a, struct job_id b)
{
    if (a.cluster != b.cluster) {
        return a.cluster < b.cluster ? -1 : 1;
    }
    return (a.proc > b.proc) - (a.proc < b.proc);
}

bool job_is_local(const struct classad *job)
{
    const int64_t universe = classad_integer(job, "JobUniverse", 0);

    return universe == JOB_UNIVERSE_SCHEDULER || universe == JOB_UNIVERSE_LOCAL;
}

bool job_wants_factory(const struct classad *job)
{
    return classad_lookup(job, "JobMaterializeLimit") != NULL ||
           classad_lookup(job, "JobMaterializeMaxIdle") != NULL;
}
