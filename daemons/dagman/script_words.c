#include "daemons/dagman/script_words.h"

#include <inttypes.h>

#include "daemons/dagman/narration.h"
#include "lib/base/text.h"

struct number_macro {
    const char *name;
    int64_t value;
    bool is_for_post;
};

static int64_t count_ended_with(const struct attempt *attempt, int32_t value)
{
    int64_t count = 0;

    ARRAY_FOREACH(job, &attempt->jobs) {
        count += job->value == value;
    }
    return count;
}

static void add_codes_by_job(const struct attempt *attempt, struct buffer *out)
{
    ARRAY_FOREACH(job, &attempt->jobs) {
        buffer_add_text(out, job == attempt->jobs.items ? "" : ",");
        if (job->value != VALUE_REMOVED) {
            buffer_printf(out, "%d", job->value);
        }
    }
}

static void add_distinct_codes(const struct attempt *attempt, bool with_counts, struct buffer *out)
{
    int64_t counts[2 * UINT8_MAX + 1] = { 0 };

    ARRAY_FOREACH(job, &attempt->jobs) {
        if (abs(job->value) <= UINT8_MAX) {
            counts[job->value + UINT8_MAX]++;
        }
    }
    for (int value = -UINT8_MAX; value <= UINT8_MAX; value++) {
        if (counts[value + UINT8_MAX] > 0) {
            buffer_printf(out, "%s%d", out->length > 0 ? "," : "", value);
        }
        if (counts[value + UINT8_MAX] > 0 && with_counts) {
            buffer_printf(out, ":%" PRId64, counts[value + UINT8_MAX]);
        }
    }
}

/* False if `name` is none of the macros that are not a number. */
static bool add_result(const struct attempt *attempt, const char *name, struct buffer *out)
{
    if (text_equal_nocase(name, "JOBID")) {
        buffer_printf(out, "%d.%d", last_job_of(attempt).cluster, last_job_of(attempt).proc);
    } else if (text_equal_nocase(name, "SUCCESS")) {
        buffer_add_text(out, attempt->value == 0 ? "True" : "False");
    } else if (text_equal_nocase(name, "EXIT_CODE_LIST")) {
        add_codes_by_job(attempt, out);
    } else if (text_equal_nocase(name, "EXIT_CODES")) {
        add_distinct_codes(attempt, false, out);
    } else if (text_equal_nocase(name, "EXIT_CODE_COUNTS")) {
        add_distinct_codes(attempt, true, out);
    } else {
        return false;
    }
    return true;
}

/* NULL if `name` is no macro for that kind of script. */
static char *expand(const struct run *run, uint32_t node, enum dag_script_kind kind,
                    int32_t dagman_id, const char *name)
{
    static const struct attempt none;
    const struct dag_node *plan = &run->dag->nodes.items[node];
    const struct attempt *attempt = run->nodes[node].attempt ?: &none;
    const struct number_macro numbers[] = {
        { "RETRY", attempt->retry, false },
        { "MAX_RETRIES", plan->retries, false },
        { "DAGID", dagman_id, false },
        { "DAG_STATUS", run->status, false },
        { "NODE_COUNT", run_total(run), false },
        { "QUEUED_COUNT", run->counts[NODE_SUBMITTED], false },
        { "DONE_COUNT", run->counts[NODE_DONE], false },
        { "FAILED_COUNT", run->counts[NODE_FAILED], false },
        { "FUTILE_COUNT", run->counts[NODE_FUTILE], false },
        { "RETURN", attempt->value, true },
        { "PRE_SCRIPT_RETURN", plan->scripts[DAG_PRE] ? attempt->pre_value : -1, true },
        { "CLUSTERID", attempt->cluster, true },
        { "JOB_COUNT", (int64_t)attempt->jobs.count, true },
        { "JOB_ABORT_COUNT", kind == DAG_POST ? count_ended_with(attempt, VALUE_REMOVED) : 0,
          true },
    };
    AUTO_BUFFER text = { 0 };

    if (text_equal_nocase(name, "JOB") || text_equal_nocase(name, "NODE")) {
        return xstrdup(plan->name);
    }
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        if (text_equal_nocase(name, numbers[i].name) &&
            (kind == DAG_POST || !numbers[i].is_for_post)) {
            return xasprintf("%" PRId64, numbers[i].value);
        }
    }
    return kind == DAG_POST && add_result(attempt, name, &text) ? buffer_take(&text) : NULL;
}

void script_words(const struct run *run, uint32_t node, enum dag_script_kind kind,
                  int32_t dagman_id, struct strings *words)
{
    text_split(run->dag->nodes.items[node].scripts[kind]->command, " \t", words);
    ARRAY_FOREACH(word, words) {
        char *value = **word == '$' ? expand(run, node, kind, dagman_id, *word + 1) : NULL;

        if (value != NULL) {
            free(*word);
            *word = value;
        }
    }
}
