#include "daemons/schedd/submit_rules.h"

#include "lib/classad/evaluate.h"

struct submit_rule {
    char *name;
    struct expr *condition;
    struct expr *reason; /* may be NULL */
    bool only_warns;
};

struct submit_rules {
    ARRAY_FIELDS(struct submit_rule);
};

struct submit_rules *submit_rules_read(const struct site *site, struct error *error)
{
    struct submit_rules *rules = NEW(struct submit_rules);
    AUTO_STRINGS names = { 0 };

    config_list(site->config, "SUBMIT_REQUIREMENT_NAMES", &names);
    ARRAY_FOREACH(name, &names) {
        AUTO_FREE char *knob = xasprintf("SUBMIT_REQUIREMENT_%s", *name);
        AUTO_FREE char *reason_knob = xasprintf("%s_REASON", knob);
        AUTO_FREE char *warning_knob = xasprintf("%s_IS_WARNING", knob);
        const struct submit_rule rule = {
            .name = xstrdup(*name),
            .condition = site_formula(site, knob),
            .reason = site_formula(site, reason_knob),
            .only_warns = config_boolean(site->config, warning_knob),
        };

        ARRAY_PUSH(rules, rule);
        if (rule.condition == NULL) {
            error_set(error, "%s: SUBMIT_REQUIREMENT_NAMES has %s, but %s is not set",
                      config_source(site->config, "SUBMIT_REQUIREMENT_NAMES"), *name, knob);
            submit_rules_free(rules);
            return NULL;
        }
    }
    return rules;
}

void submit_rules_free(struct submit_rules *rules)
{
    if (rules == NULL) {
        return;
    }
    ARRAY_FOREACH(rule, rules) {
        free(rule->name);
        expr_unref(rule->condition);
        expr_unref(rule->reason);
    }
    ARRAY_RELEASE(rules);
    free(rules);
}

int submit_rules_check(const struct submit_rules *rules, const struct classad *schedd,
                       const struct classad *job, char **warning, struct error *error)
{
    ARRAY_FOREACH(rule, rules) {
        if (expr_holds(rule->condition, schedd, job)) {
            continue;
        }

        const struct value reason =
            rule->reason ? expr_evaluate(rule->reason, schedd, job) : (struct value){ 0 };

        if (reason.type == VALUE_STRING) {
            error_set(error, "%s", reason.string);
        } else {
            error_set(error, "Submit requirement %s not met", rule->name);
        }
        if (!rule->only_warns) {
            return -1;
        }
        if (*warning == NULL) {
            *warning = xstrdup(error->message);
        }
    }
    return 0;
}
