#include "lib/why/answer.h"

static const struct {
    const char *key;
    const char *label;
} uses[WHY_USE_COUNT] = {
    [WHY_IN_QUEUE] = { "queue", "in the queue" },
    [WHY_IN_EARLIER_RUNS] = { "earlier_runs", "in earlier runs" },
    [WHY_IN_TRANSFER] = { "transfer", "transferring files" },
    [WHY_ON_CPU] = { "cpu", "computing" },
    [WHY_WAITING_FOR_CPU] = { "waiting_for_cpu", "waiting for a CPU" },
    [WHY_WAITING_FOR_DISK] = { "waiting_for_disk", "waiting for a local disk" },
    [WHY_WAITING_FOR_SHARED_FILES] = { "waiting_for_shared_files", "waiting for shared files" },
    [WHY_STALLED_ON_MEMORY] = { "memory_pressure", "stalled on memory" },
    [WHY_SUSPENDED] = { "suspended", "suspended" },
    [WHY_ASLEEP] = { "asleep", "asleep" },
    [WHY_UNMEASURED] = { "unmeasured", "not measured" },
};

const char *why_use_label(enum why_use use)
{
    return uses[use].label;
}

const char *why_use_key(enum why_use use)
{
    return uses[use].key;
}

static void free_finding(struct why_finding *finding)
{
    ARRAY_FOREACH(times, &finding->times) {
        free(times->label);
    }
    ARRAY_FOREACH(step, &finding->path) {
        free(step->node);
        free(step->job);
    }
    ARRAY_FOREACH(advice, &finding->advice) {
        free(advice->text);
        free(advice->command);
    }
    ARRAY_RELEASE(&finding->jobs);
    ARRAY_RELEASE(&finding->times);
    ARRAY_RELEASE(&finding->path);
    ARRAY_RELEASE(&finding->advice);
    strings_release(&finding->evidence);
    strings_release(&finding->quote);
    free(finding->quote_source);
    free(finding->verdict);
    free(finding);
}

void why_answer_free(struct why_answer *answer)
{
    if (answer == NULL) {
        return;
    }
    ARRAY_FOREACH(finding, &answer->findings) {
        free_finding(*finding);
    }
    ARRAY_RELEASE(&answer->findings);
    free(answer->subject);
    free(answer);
}
