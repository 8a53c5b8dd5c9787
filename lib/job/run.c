#include "lib/job/run.h"

#include <math.h>
#include <signal.h>
#include <string.h>
#include <sys/param.h>

#include "lib/base/text.h"
#include "lib/classad/evaluate.h"
#include "lib/job/usage.h"

enum {
    DEFAULT_LEASE_S = 2400,
    SHORTEST_LEASE_S = 2,
    LONGEST_LEASE_S = 30 * 24 * 3600,
    SLOWEST_HEARTBEAT_MS = 60 * 1000,
};

struct run_id run_id_of(const struct classad *ad)
{
    return (struct run_id){ job_id_of(ad), classad_integer(ad, "NumShadowStarts", 0) };
}

void run_id_put(struct run_id id, struct classad *ad)
{
    job_id_put(id.job, ad);
    classad_set_integer(ad, "NumShadowStarts", id.number);
}

bool run_id_equal(struct run_id a, struct run_id b)
{
    return job_id_compare(a.job, b.job) == 0 && a.number == b.number;
}

struct field {
    const char *name;
    enum value_type type;
    double most;
};

/* The first field has to be there. */
static struct classad *vetted(const struct classad *header, const struct field *fields,
                              size_t count, struct error *error)
{
    AUTO(classad) *result = classad_new();

    run_id_put(run_id_of(header), result);
    for (size_t i = 0; i < count; i++) {
        const struct expr *expr = classad_lookup(header, fields[i].name);
        struct value value;
        double size = 0;

        if (expr == NULL && i > 0) {
            continue;
        }
        if (expr != NULL && expr_is_literal(expr, &value) && value.type == fields[i].type) {
            size = value_to_real(value, &size) ? size : (double)strlen(value.string);
        } else {
            size = -1;
        }
        if (!(size >= 0 && size <= fields[i].most)) {
            error_set(error, "a report on a run has a bad %s", fields[i].name);
            return NULL;
        }
        classad_set(result, fields[i].name, expr);
    }
    return TAKE(result);
}

struct classad *run_result_vetted(const struct classad *header, struct error *error)
{
    static const struct field fields[] = {
        { "Outcome", VALUE_INTEGER, RUN_REFUSED },
        { "ExitBySignal", VALUE_BOOLEAN, 1 },
        { "ExitCode", VALUE_INTEGER, UINT8_MAX },
        { "ExitSignal", VALUE_INTEGER, INT8_MAX },
        { "JobCoreDumped", VALUE_BOOLEAN, 1 },
        { "Reason", VALUE_STRING, LONGEST_REASON },
        { "HoldReasonCode", VALUE_INTEGER, INT32_MAX },
        { "HoldReasonSubCode", VALUE_INTEGER, INT32_MAX },
        { "Seconds", VALUE_REAL, 1e12 },
        { "IsLast", VALUE_BOOLEAN, 1 },
    };
    struct classad *result = vetted(header, fields, COUNT_OF(fields), error);

    if (result != NULL) {
        usage_copy(header, result);
    }
    return result;
}

struct classad *run_transfer_vetted(const struct classad *header, struct error *error)
{
    static const struct field fields[] = {
        { "Step", VALUE_INTEGER, 1e15 },
        { "IsOutput", VALUE_BOOLEAN, 1 },
        { "Bytes", VALUE_INTEGER, 1e18 },
        { "CachedBytes", VALUE_INTEGER, 1e18 },
        { "Seconds", VALUE_REAL, 1e12 },
        { "Note", VALUE_STRING, LONGEST_REASON },
        { "Failure", VALUE_STRING, LONGEST_REASON },
        { "WillRetry", VALUE_BOOLEAN, 1 },
    };

    return vetted(header, fields, COUNT_OF(fields), error);
}

int64_t run_vacate_ms(const struct classad *job, const struct classad *slot)
{
    int64_t machine_s = 0;
    int64_t job_s = INT64_MAX;

    (void)value_to_integer(classad_evaluate(slot, "MachineMaxVacateTime", job), &machine_s);
    (void)value_to_integer(classad_evaluate(job, "JobMaxVacateTime", slot), &job_s);
    return 1000 * MAX(0, MIN(MIN(machine_s, job_s), LONGEST_LEASE_S));
}

int run_signal(const struct classad *job, const char *attribute)
{
    const char *text = classad_string(job, attribute, "");
    const char *name = text_after_nocase(text, "SIG") ? text + strlen("SIG") : text;

    for (int number = 1; number < SIGRTMIN; number++) {
        if (number == classad_integer(job, attribute, 0) ||
            (sigabbrev_np(number) != NULL && text_equal_nocase(name, sigabbrev_np(number)))) {
            return number;
        }
    }
    return SIGTERM;
}

/* The wall clock may step, so a long wait is made of short ones. */
int64_t run_deferral_ms(const struct classad *job, int64_t now_ms)
{
    const double wait_ms = 1000 * classad_real(job, "DeferralTime", 0) - (double)now_ms;

    return wait_ms > 0 ? (int64_t)ceil(fmin(wait_ms, 1000)) : 0;
}

int64_t run_lease_ms(const struct classad *job)
{
    const int64_t lease_s = job ? classad_integer(job, "JobLeaseDuration", 0) : 0;

    return 1000 *
           (lease_s > 0 ? MAX(SHORTEST_LEASE_S, MIN(lease_s, LONGEST_LEASE_S)) : DEFAULT_LEASE_S);
}

int64_t run_heartbeat_ms(int64_t lease_ms)
{
    return MIN(lease_ms / (MISSED_HEARTBEATS + 2), SLOWEST_HEARTBEAT_MS);
}
