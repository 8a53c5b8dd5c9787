#include "lib/submit/builder.h"

#include "lib/submit/steps.h"
#include "lib/submit/values.h"

/* In order. No step sets an attribute that an earlier one may set from a setting, unless it reads
 * that attribute first. */
static step_fn *const later_steps[] = {
    step_local_files, step_machine_count, step_virtual_machine,
    step_container,   step_interactive,   step_executable,
    step_arguments,   step_environment,   step_input,
    step_output,      step_error,         step_transfer_mode,
    step_input_files, step_remote_paths,  step_plugins,
    step_proxy,       step_bearer_token,  step_oauth,
    step_sizes,       step_cpus,          step_memory,
    step_disk,        step_gpus,          step_hold,
    step_retries,     step_accounting,    step_limits,
    step_deferral,    step_rank,          step_requirements,
};

static void run_unit(struct draft *draft, struct unit unit)
{
    if (unit.step != NULL) {
        unit.step(draft);
        return;
    }

    command_parse_fn *parse = unit.setting->command->parse;

    if ((draft_expand(draft, unit.setting) || parse == parse_custom) && parse != NULL) {
        parse(draft, unit.setting);
    }
}

/* Runs a unit for the first time, and adds its work to `job` or to the fixed ad beneath that. */
static void plan_unit(struct builder *builder, struct draft *draft, struct classad *job,
                      struct unit unit, bool is_varying)
{
    AUTO(classad) *written = classad_new();

    classad_set_parent(written, job);
    draft->ad = written;
    draft->unit_varies = is_varying;
    if (!draft->is_refused) {
        run_unit(draft, unit);
    }
    draft->ad = NULL;
    classad_update(draft->unit_varies ? job : builder->fixed, written);
    if (draft->unit_varies) {
        ARRAY_PUSH(&builder->varying, unit);
        CLASSAD_FOREACH(attribute, written, CLASSAD_OWN) {
            map_put(&draft->varying_attributes, attribute.name, draft);
        }
    }
}

static void plan_settings(struct builder *builder, struct draft *draft, struct classad *job,
                          const struct map *settings, bool is_varying)
{
    MAP_FOREACH(entry, settings) {
        plan_unit(builder, draft, job, (struct unit){ .setting = map_value(entry) }, is_varying);
    }
}

static void forget_plan(struct builder *builder)
{
    classad_unref(TAKE(builder->fixed));
    classad_unref(TAKE(builder->fixed_difference));
    builder->varying.count = 0;
}

/* Runs every unit. The job's own entries are the varying ones. */
static struct classad *plan_job(struct builder *builder, struct draft *draft)
{
    struct classad *job = classad_new();

    forget_plan(builder);
    builder->fixed = classad_new();
    classad_set_parent(job, builder->fixed);
    plan_unit(builder, draft, job, (struct unit){ .step = step_basics }, false);
    plan_unit(builder, draft, job, (struct unit){ .step = step_universe }, false);

    /* Any unit may look at the universe. */
    const bool all_vary = draft->unit_varies;

    plan_settings(builder, draft, job, &draft->customs, all_vary);
    plan_unit(builder, draft, job, (struct unit){ .step = step_folder }, all_vary);
    plan_settings(builder, draft, job, &draft->commands, all_vary);
    for (size_t i = 0; i < COUNT_OF(later_steps); i++) {
        plan_unit(builder, draft, job, (struct unit){ .step = later_steps[i] }, all_vary);
    }
    if (builder->cluster == NULL) {
        builder->cluster = classad_flatten(job);
    }
    builder->fixed_difference = classad_difference(builder->cluster, builder->fixed);
    classad_set_parent(builder->fixed_difference, builder->cluster);
    return job;
}

/* Runs the varying units. NULL if the plan does not cover this job. */
static struct classad *follow_plan(const struct builder *builder, struct draft *draft)
{
    AUTO(classad) *job = classad_new();
    bool is_covered = true;

    classad_set_parent(job, builder->fixed);
    draft->ad = job;
    draft->unit_varies = true;
    ARRAY_FOREACH(unit, &builder->varying) {
        run_unit(draft, *unit);
    }
    draft->ad = NULL;
    CLASSAD_FOREACH(attribute, job, CLASSAD_OWN) {
        is_covered = is_covered && map_get(&draft->varying_attributes, attribute.name) != NULL;
    }
    return is_covered ? TAKE(job) : NULL;
}

void builder_start_statement(struct builder *builder, struct draft *draft)
{
    forget_plan(builder);
    map_release(&draft->varying_attributes);
    draft->varying_attributes.ignores_case = true;
}

struct classad *builder_make_job(struct builder *builder, struct draft *draft)
{
    draft->serial++;

    AUTO(classad) *job = builder->fixed != NULL ? follow_plan(builder, draft) : NULL;

    if (job == NULL && !draft->is_refused) {
        job = plan_job(builder, draft);
    }
    if (draft->is_refused) {
        return NULL;
    }

    struct classad *difference = classad_copy(builder->fixed_difference);

    CLASSAD_FOREACH(attribute, job, CLASSAD_OWN) {
        const struct expr *shared = classad_lookup(builder->cluster, attribute.name);

        if (shared != NULL && expr_equal(shared, attribute.expr)) {
            classad_inherit(difference, attribute.name);
        } else {
            classad_set(difference, attribute.name, attribute.expr);
        }
    }
    return difference;
}

void builder_release(struct builder *builder)
{
    forget_plan(builder);
    classad_unref(TAKE(builder->cluster));
    ARRAY_RELEASE(&builder->varying);
}
