#include "daemons/startd/cron_plan.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

#include "lib/base/text.h"
#include "lib/classad/evaluate.h"
#include "lib/job/arguments.h"
#include "lib/job/environment.h"

/* `text` is not empty. */
typedef int setting_fn(const char *text, struct cron_plan *plan, struct error *error);

static int read_executable(const char *text, struct cron_plan *plan, struct error *error)
{
    strings_add(&plan->arguments, text);
    return *text == '/' ? 0 : error_set(error, "write the program's whole path");
}

static int read_arguments(const char *text, struct cron_plan *plan, struct error *error)
{
    return arguments_from_submit(text, &plan->arguments, error);
}

static int read_environment(const char *text, struct cron_plan *plan, struct error *error)
{
    return environment_from_submit(text, &plan->environment, error);
}

static int read_mode(const char *text, struct cron_plan *plan, struct error *error)
{
    static const char *const words[] = {
        [CRON_PERIODIC] = "Periodic",
        [CRON_WAIT_FOR_EXIT] = "WaitForExit",
        [CRON_ONE_SHOT] = "OneShot",
    };

    for (enum cron_mode mode = 0; mode < COUNT_OF(words); mode++) {
        if (text_equal_nocase(text, words[mode])) {
            plan->mode = mode;
            return 0;
        }
    }
    return error_set(error, "\"%s\" is not a mode; write Periodic, WaitForExit or OneShot", text);
}

static int read_period(const char *text, struct cron_plan *plan, struct error *error)
{
    static const char units[] = "smh";
    const size_t length = strlen(text);
    const char *unit = strchr(units, tolower((unsigned char)text[length - 1]));
    AUTO_FREE char *number = xstrndup(text, unit ? length - 1 : length);
    AUTO(expr) *expr = expr_parse(number, SYNTAX_OLD, error);
    double amount = -1;

    (void)value_to_real(expr_evaluate(expr, NULL, NULL), &amount);
    amount = ceil(amount * pow(60, unit ? (double)(unit - units) : 0));
    if (!(amount >= 0 && amount <= INT32_MAX)) {
        return error_set(error, "\"%s\" is not a period; write it as in 30, 30s, 5m or 1h", text);
    }
    plan->period_s = (int64_t)amount;
    return 0;
}

static int read_slots(const char *text, struct cron_plan *plan, struct error *error)
{
    AUTO_STRINGS words = { 0 };
    int64_t id = 0;

    text_split(text, LIST_SEPARATORS, &words);
    ARRAY_FOREACH(word, &words) {
        if (!text_to_integer(*word, 1, INT32_MAX, &id)) {
            return error_set(error, "\"%s\" is not the number of a slot", *word);
        }
        ARRAY_PUSH(&plan->slot_ids, id);
    }
    return 0;
}

static int read_condition(const char *text, struct cron_plan *plan, struct error *error)
{
    plan->condition = expr_parse(text, SYNTAX_OLD, error);
    return plan->condition ? 0 : -1;
}

/* NULL if it is not set. */
static const char *setting(struct config *config, const char *name, const char *suffix,
                           struct cron_plan *plan)
{
    AUTO_FREE char *knob = xasprintf("STARTD_CRON_%s_%s", name, suffix);
    const char *text = config_text(config, knob);

    buffer_printf(&plan->summary, "%s\n", text ? text : "");
    return text;
}

static bool flag(struct config *config, const char *name, const char *suffix,
                 struct cron_plan *plan)
{
    AUTO_FREE char *knob = xasprintf("STARTD_CRON_%s_%s", name, suffix);

    return setting(config, name, suffix, plan) != NULL && config_boolean(config, knob);
}

int cron_plan_read(struct config *config, const char *name, struct cron_plan *plan,
                   struct error *error)
{
    static const struct {
        const char *suffix;
        setting_fn *read;
    } settings[] = {
        { "EXECUTABLE", read_executable }, { "ARGS", read_arguments },
        { "ENV", read_environment },       { "MODE", read_mode },
        { "PERIOD", read_period },         { "SLOTS", read_slots },
        { "CONDITION", read_condition },
    };
    const char *list_source = config_source(config, "STARTD_CRON_JOBLIST");

    if (setting(config, name, "EXECUTABLE", plan) == NULL) {
        return error_set(error,
                         "%s: STARTD_CRON_JOBLIST has %s, but STARTD_CRON_%s_EXECUTABLE is "
                         "not set",
                         list_source, name, name);
    }
    for (size_t i = 0; i < COUNT_OF(settings); i++) {
        AUTO_FREE char *knob = xasprintf("STARTD_CRON_%s_%s", name, settings[i].suffix);
        const char *text = setting(config, name, settings[i].suffix, plan);

        if (text != NULL && settings[i].read(text, plan, error) < 0) {
            return error_prefix(error, "%s: %s", config_source(config, knob), knob);
        }
    }
    if (plan->mode == CRON_PERIODIC && plan->period_s == 0) {
        return error_set(error,
                         "%s: the cron job %s is periodic, so STARTD_CRON_%s_PERIOD has to "
                         "be above 0",
                         list_source, name, name);
    }
    plan->folder = setting(config, name, "CWD", plan);
    plan->prefix = setting(config, name, "PREFIX", plan) ?: "";
    plan->kills_overdue = flag(config, name, "KILL", plan);
    plan->hears_of_reconfig = flag(config, name, "RECONFIG", plan);
    plan->reruns_at_reconfig = flag(config, name, "RECONFIG_RERUN", plan);
    return 0;
}

void cron_plan_release(struct cron_plan *plan)
{
    strings_release(&plan->arguments);
    strings_release(&plan->environment);
    ARRAY_RELEASE(&plan->slot_ids);
    expr_unref(TAKE(plan->condition));
    buffer_release(&plan->summary);
}
