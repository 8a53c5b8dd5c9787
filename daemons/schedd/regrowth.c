#include "daemons/schedd/regrowth.h"

#include <math.h>

#include "lib/classad/evaluate.h"
#include "lib/classad/references.h"
#include "lib/job/run.h"
#include "lib/job/usage.h"

enum {
    MOST_STEPS = 10000, /* of an increase, within one slot's size */
};

#define LARGEST_REQUEST 1e15

struct growth {
    const char *request;
    const char *provisioned;
    const char *amounts;
    const char *words;
    const char *unit;
};

static const struct growth memory = { "RequestMemory", "MemoryProvisioned", "RetryRequestMemory",
                                      "memory", "MB" };
static const struct growth disk = { "RequestDisk", "DiskProvisioned", "RetryRequestDisk", "disk",
                                    "KB" };

/* Each of these returns 0 if the job has nothing beyond what it `had`. */
static double next_in_list(const struct classad *job, const struct growth *growth, double had)
{
    const struct value amounts = classad_evaluate(job, growth->amounts, NULL);

    for (size_t i = 0; amounts.type == VALUE_LIST && i < value_list_count(amounts); i++) {
        double amount = 0;

        if (value_to_real(value_list_item(amounts, i), &amount) && amount > had) {
            return amount;
        }
    }
    return 0;
}

static bool reads_request(const struct expr *increase)
{
    AUTO_REFERENCES read = REFERENCES_EMPTY;

    references_add_expr(&read, increase, NULL);
    return map_get(&read.own, memory.request) != NULL;
}

/* A slot may have been larger than the request, so one increase need not be enough. */
static double next_by_increase(const struct classad *job, const struct expr *increase, double had)
{
    const bool is_new_value = reads_request(increase);
    AUTO(classad) *trial = classad_copy(job);
    double request = classad_real(job, memory.request, had);

    for (int step = 0; step < MOST_STEPS; step++) {
        double figure = 0;

        classad_set_real(trial, memory.request, request);
        (void)value_to_real(expr_evaluate(increase, trial, NULL), &figure);

        const double next = is_new_value ? figure : request + figure;

        if (!(next > request)) {
            break;
        }
        if (next > had) {
            return next;
        }
        request = next;
    }
    return 0;
}

static double next_memory(const struct classad *job, const struct classad *failure, double had)
{
    const struct expr *increase = classad_lookup(job, "RetryRequestMemoryIncrease");
    const struct expr *limit = classad_lookup(job, "RetryRequestMemoryMax");
    double most = 0;

    if (limit == NULL) {
        const bool is_first = classad_integer(job, "NumMemoryRetries", 0) == 0;

        return increase != NULL && is_first ? next_by_increase(job, increase, had) : 0;
    }
    (void)value_to_real(expr_evaluate(limit, job, failure), &most);
    return increase != NULL ? fmin(next_by_increase(job, increase, had), most) : most;
}

static const struct growth *what_was_outgrown(const struct classad *failure)
{
    const int64_t code = classad_integer(failure, "HoldReasonCode", 0);
    const int64_t subcode = classad_integer(failure, "HoldReasonSubCode", 0);

    if (code != HOLD_OUT_OF_RESOURCES && code != HOLD_BY_MACHINE_POLICY) {
        return NULL;
    }
    return subcode == OUTGREW_MEMORY ? &memory : subcode == OUTGREW_DISK ? &disk : NULL;
}

char *regrowth_raise_request(struct classad *job, const struct classad *failure)
{
    const struct growth *growth = what_was_outgrown(failure);

    if (growth == NULL) {
        return NULL;
    }

    const double had = classad_real(job, growth->provisioned, 0);
    const bool has_list = growth == &disk || classad_lookup(job, growth->amounts) != NULL;
    const double next =
        ceil(has_list ? next_in_list(job, growth, had) : next_memory(job, failure, had));

    if (!(next > fmax(had, 0) && next <= LARGEST_REQUEST)) {
        return NULL;
    }
    classad_set_integer(job, growth->request, (int64_t)next);
    if (growth == &memory) {
        classad_set_integer(job, "NumMemoryRetries",
                            (classad_integer(job, "NumMemoryRetries", 0) & INT32_MAX) + 1);
    }
    return xasprintf("It outgrew its %.0f %s of %s, and will run again with %.0f %s.", had,
                     growth->unit, growth->words, next, growth->unit);
}
