#include "daemons/negotiator/rulebook.h"

#include <math.h>
#include <string.h>

#include "lib/base/text.h"
#include "lib/classad/evaluate.h"
#include "lib/config/inspect.h"
#include "lib/config/knob.h"

#define USUAL_CAPACITY "CONCURRENCY_LIMIT_DEFAULT"

static int compare_groups(const void *a, const void *b)
{
    return strcasecmp(((const struct group_rule *)a)->name, ((const struct group_rule *)b)->name);
}

static struct group_rule read_group(struct config *config, const char *name)
{
    AUTO_FREE char *fixed = xasprintf("GROUP_QUOTA_%s", name);
    AUTO_FREE char *dynamic = xasprintf("GROUP_QUOTA_DYNAMIC_%s", name);
    AUTO_FREE char *surplus = xasprintf("GROUP_ACCEPT_SURPLUS_%s", name);
    AUTO_FREE char *factor = xasprintf("GROUP_PRIO_FACTOR_%s", name);
    const bool is_dynamic = !config_text(config, fixed) && config_text(config, dynamic);

    return (struct group_rule){
        .name = xstrdup(name),
        .quota = config_real(config, is_dynamic ? dynamic : fixed),
        .is_dynamic = is_dynamic,
        .accepts_surplus =
            config_boolean(config, config_text(config, surplus) ? surplus : "GROUP_ACCEPT_SURPLUS"),
        .factor = config_real(config, factor),
    };
}

static int read_groups(struct rulebook *rules, struct config *config, struct error *error)
{
    AUTO_STRINGS names = { 0 };
    AUTO_MAP known = { .ignores_case = true };

    config_list(config, "GROUP_NAMES", &names);
    ARRAY_FOREACH(name, &names) {
        if (map_put(&known, *name, rules) == NULL) {
            ARRAY_PUSH(&rules->groups, read_group(config, *name));
        }
    }
    ARRAY_FOREACH(name, &names) {
        const char *dot = strrchr(*name, '.');
        AUTO_FREE char *parent = dot ? xstrndup(*name, dot - *name) : NULL;

        if (parent != NULL && map_get(&known, parent) == NULL) {
            return error_set(error, "%s: GROUP_NAMES has %s, but not its parent; add %s",
                             config_source(config, "GROUP_NAMES"), *name, parent);
        }
    }
    if (rules->groups.count > 1) {
        qsort(rules->groups.items, rules->groups.count, sizeof(struct group_rule), compare_groups);
    }
    return 0;
}

/* A site's own macros end in _LIMIT too, so one that is no number is an error only once a job names
 * it. */
static void read_capacities(struct rulebook *rules, struct config *config)
{
    AUTO_STRINGS names = { 0 };

    rules->capacities.ignores_case = true;
    config_names(config, &names);
    ARRAY_FOREACH(full_name, &names) {
        const char *name = text_after_nocase(*full_name, "NEGOTIATOR.") ?: *full_name;
        const bool is_limit =
            knob_pattern_fits("<name>_LIMIT", name) || text_after_nocase(name, USUAL_CAPACITY);
        const char *text = is_limit ? config_text(config, name) : NULL;
        struct error no_number;

        if (text != NULL) {
            AUTO(expr) *expr = expr_parse(text, SYNTAX_OLD, &no_number);
            double *capacity = NEW(double);

            if (expr == NULL || !value_to_real(expr_evaluate(expr, NULL, NULL), capacity)) {
                *capacity = NAN;
            }
            free(map_put(&rules->capacities, name, capacity));
        }
    }
}

static char *copy_text(struct config *config, const char *knob)
{
    const char *text = config_text(config, knob);

    return text ? xstrdup(text) : NULL;
}

/* NULL for one that can never hold. */
static struct expr *read_condition(const struct site *site, const char *knob)
{
    AUTO(expr) *condition = site_formula(site, knob);
    struct value constant;

    return condition && expr_is_literal(condition, &constant) && !expr_holds(condition, NULL, NULL)
               ? NULL
               : TAKE(condition);
}

int rulebook_read(struct rulebook *rules, const struct site *site, struct error *error)
{
    struct config *config = site->config;

    *rules = (struct rulebook){
        .halflife_s = config_real(config, "PRIORITY_HALFLIFE"),
        .usual_factor = config_real(config, "DEFAULT_PRIO_FACTOR"),
        .nice_factor = config_real(config, "NICE_USER_PRIO_FACTOR"),
        .remote_factor = config_real(config, "REMOTE_PRIO_FACTOR"),
        .nice_group = copy_text(config, "NICE_USER_ACCOUNTING_GROUP_NAME"),
        .local_domain = copy_text(config, "ACCOUNTANT_LOCAL_DOMAIN"),
        .allows_oversubscription =
            config_boolean(config, "NEGOTIATOR_ALLOW_QUOTA_OVERSUBSCRIPTION"),
        .pre_rank = site_formula(site, "NEGOTIATOR_PRE_JOB_RANK"),
        .post_rank = site_formula(site, "NEGOTIATOR_POST_JOB_RANK"),
        .considers_preemption = config_boolean(config, "NEGOTIATOR_CONSIDER_PREEMPTION"),
        .preemption_requirements = read_condition(site, "PREEMPTION_REQUIREMENTS"),
        .preemption_rank = site_formula(site, "PREEMPTION_RANK"),
        .makes_reservations = config_boolean(config, "NEGOTIATOR_MAKE_RESERVATIONS"),
        .reserved_fraction = config_real(config, "NEGOTIATOR_MAX_RESERVED_FRACTION"),
        .run_limit = site_formula(site, "NEGOTIATOR_JOB_MAX_RUNTIME"),
    };
    read_capacities(rules, config);
    return read_groups(rules, config, error);
}

void rulebook_release(struct rulebook *rules)
{
    free(rules->nice_group);
    free(rules->local_domain);
    ARRAY_FOREACH(group, &rules->groups) {
        free(group->name);
    }
    ARRAY_RELEASE(&rules->groups);
    MAP_FOREACH(entry, &rules->capacities) {
        free(map_value(entry));
    }
    map_release(&rules->capacities);
    expr_unref(rules->pre_rank);
    expr_unref(rules->post_rank);
    expr_unref(rules->preemption_requirements);
    expr_unref(rules->preemption_rank);
    expr_unref(rules->run_limit);
    *rules = (struct rulebook){ 0 };
}

double rulebook_capacity(const struct rulebook *rules, const char *limit)
{
    const char *dot = strchr(limit, '.');
    AUTO_FREE char *own = xasprintf("%s_LIMIT", limit);
    AUTO_FREE char *of_set = xasprintf(USUAL_CAPACITY "_%.*s", dot ? (int)(dot - limit) : 0, limit);
    const double *capacity = map_get(&rules->capacities, own)
                                 ?: map_get(&rules->capacities, of_set)
                                 ?: map_get(&rules->capacities, USUAL_CAPACITY);

    return capacity ? *capacity : INFINITY;
}
