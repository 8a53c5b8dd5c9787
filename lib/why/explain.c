#include "lib/why/explain.h"

#include <inttypes.h>

#include "lib/base/text.h"
#include "lib/classad/evaluate.h"
#include "lib/why/topics.h"

static size_t count_idle(const struct why_facts *facts)
{
    size_t count = 0;

    ARRAY_FOREACH(job, &facts->jobs) {
        count += (*job)->state == WHY_IDLE;
    }
    return count;
}

char *selector_of(const struct why_facts *facts, const struct why_group *group)
{
    const struct job_id first = group->jobs.items[0]->id;
    size_t queued = 0;

    ARRAY_FOREACH(job, &facts->jobs) {
        queued += (*job)->state > WHY_REMOVED;
    }
    if (group->jobs.count == 1 || (group->state == WHY_IDLE && group->is_varied)) {
        return xstrdup(phrase_id(first).text);
    }
    if (group->jobs.count == queued && facts->manager == NULL) {
        return xasprintf("%" PRId32, first.cluster);
    }
    if (group->state == WHY_IDLE && group->jobs.count == count_idle(facts) &&
        facts->manager == NULL) {
        return xasprintf("-constraint 'ClusterId == %" PRId32 " && JobStatus == %d'", first.cluster,
                         JOB_IDLE);
    }
    if (group->state != WHY_HELD) {
        return xstrdup(phrase_id(first).text);
    }
    return xasprintf("-constraint '%s == %" PRId32 " && HoldReasonCode == %" PRId64
                     " && HoldReasonSubCode == %" PRId64 "'",
                     facts->manager ? "DAGManJobId" : "ClusterId", facts->subject.cluster,
                     classad_integer(group->example, "HoldReasonCode", 0),
                     classad_integer(group->example, "HoldReasonSubCode", 0));
}

static void explain_groups(const struct why_facts *facts, struct why_answer *answer)
{
    size_t left_out = 0;

    for (size_t i = 0; i < facts->groups.count; i++) {
        const struct why_group *group = facts->groups.items[i];

        if (i >= WHY_GROUPS_SHOWN) {
            left_out += group->jobs.count;
        } else if (group->state == WHY_IDLE) {
            explain_idle(facts, group, answer);
        } else {
            explain_failure(facts, group, answer);
        }
    }
    if (left_out > 0) {
        const struct why_set none = { 0 };
        const struct draft draft = draft_new(facts, &none, answer);

        conclude(
            &draft, "other-causes", TROUBLE, "Not shown: %s with %s.",
            phrase_count((double)left_out, "more job").text,
            phrase_count((double)(facts->groups.count - WHY_GROUPS_SHOWN), "rarer cause").text);
        advise(&draft, "Ask about one of them:");
        add_command(&draft, "condor_why %s",
                    phrase_id(facts->groups.items[WHY_GROUPS_SHOWN]->jobs.items[0]->id).text);
    }
}

static void put_trouble_first(struct why_answer *answer)
{
    struct why_finding **findings = answer->findings.items;

    for (size_t i = 1; i < answer->findings.count; i++) {
        for (size_t j = i; j > 0 && findings[j]->is_trouble && !findings[j - 1]->is_trouble; j--) {
            struct why_finding *later = findings[j];

            findings[j] = findings[j - 1];
            findings[j - 1] = later;
        }
    }
}

struct why_answer *why_explain(const struct why_facts *facts)
{
    struct why_answer *answer = NEW(struct why_answer);

    answer->subject = printable(facts->slot_name ?: phrase_id(facts->subject).text);
    answer->job_count = facts->jobs.count;
    answer->idle_count = count_idle(facts);
    if (facts->slot_name != NULL) {
        answer->kind = "slot";
        explain_slots(facts, answer);
    } else if (facts->manager != NULL) {
        answer->kind = "dag";
        explain_dag(facts, answer);
        explain_groups(facts, answer);
    } else {
        answer->kind = facts->subject.proc == WHOLE_CLUSTER ? "cluster" : "job";
        explain_groups(facts, answer);
        explain_pace(facts, answer);
        explain_requests(facts, answer);
    }
    put_trouble_first(answer);
    if (text_equal(answer->kind, "cluster") &&
        facts->submitted_count > (int64_t)facts->jobs.count) {
        add_evidence(
            &(struct draft){ .finding = answer->findings.items[0] },
            "Only %zu of the cluster's %" PRId64
            " jobs are counted: the others have yet to enter the queue, or have left the history.",
            facts->jobs.count, facts->submitted_count);
    }
    return answer;
}
