#include "lib/job/accounting.h"

#include <math.h>
#include <string.h>

#include "lib/classad/evaluate.h"

#define HEAVIEST_SLOT 1e9
#define LONGEST_RUN_S 1e9

char *accounting_submitter(const struct classad *job)
{
    const char *user = classad_string(job, "User", "");
    const struct value group = classad_evaluate(job, "AccountingGroup", NULL);

    if (group.type != VALUE_STRING || *group.string == '\0' ||
        strlen(group.string) > LONGEST_ACCOUNTING_GROUP) {
        return xstrdup(user);
    }
    return xasprintf("%s%s", group.string, strrchr(user, '@') ?: "");
}

const char *accounting_limits(const struct classad *job, const struct classad *slot)
{
    const struct value limits = classad_evaluate(job, "ConcurrencyLimits", slot);

    return limits.type == VALUE_STRING ? limits.string : "";
}

double accounting_weight(const struct classad *slot)
{
    const double weight = classad_real(slot, "SlotWeight", NAN);

    return fmin(weight >= 0 ? weight : fmax(classad_real(slot, "Cpus", 1), 0), HEAVIEST_SLOT);
}

int64_t accounting_run_limit_ms(const struct classad *job, const struct expr *site_limit)
{
    const struct expr *const limits[] = { classad_lookup(job, "AllowedExecuteDuration"),
                                          classad_lookup(job, "AllowedJobDuration"), site_limit };
    double least_s = LONGEST_RUN_S;

    for (size_t i = 0; i < COUNT_OF(limits); i++) {
        double seconds = 0;

        if (limits[i] && value_to_real(expr_evaluate(limits[i], job, NULL), &seconds) &&
            seconds > 0) {
            least_s = fmin(least_s, seconds);
        }
    }
    return least_s < LONGEST_RUN_S ? (int64_t)(1000 * least_s) : NO_RUN_LIMIT;
}
