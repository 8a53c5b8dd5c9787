#include "lib/submit/variables.h"

#include <ctype.h>
#include <inttypes.h>

enum meaning {
    MEANS_PROC,
    MEANS_JOB_ID,
    MEANS_STEP,
    MEANS_ROW,
    FIRST_CONSTANT,
    MEANS_CLUSTER = FIRST_CONSTANT,
    MEANS_NODE,
    MEANS_FILE,
    MEANS_TIME,
    MEANS_KNOB,
    MEANS_TEXT,
};

static const struct variable {
    const char *name;
    enum meaning meaning;
    const char *text;
} automatic[] = {
    { "Process", MEANS_PROC, NULL },
    { "ProcId", MEANS_PROC, NULL },
    { "JobId", MEANS_JOB_ID, NULL },
    { "Step", MEANS_STEP, NULL },
    { "Row", MEANS_ROW, NULL },
    { "ItemIndex", MEANS_ROW, NULL },
    { "Cluster", MEANS_CLUSTER, NULL },
    { "ClusterId", MEANS_CLUSTER, NULL },
    { "JobListId", MEANS_CLUSTER, NULL },
    { "Node", MEANS_NODE, NULL },
    { "SUBMIT_FILE", MEANS_FILE, NULL },
    { "SUBMIT_TIME", MEANS_TIME, NULL },
    { "YEAR", MEANS_TIME, NULL },
    { "MONTH", MEANS_TIME, NULL },
    { "DAY", MEANS_TIME, NULL },
    { "ARCH", MEANS_KNOB, NULL },
    { "OPSYS", MEANS_KNOB, NULL },
    { "OPSYSANDVER", MEANS_KNOB, NULL },
    { "OPSYSMAJORVER", MEANS_KNOB, NULL },
    { "OPSYSVER", MEANS_KNOB, NULL },
    { "SPOOL", MEANS_KNOB, NULL },
    { "IsLinux", MEANS_TEXT, "1" },
    { "IsWindows", MEANS_TEXT, "0" },
    { "Item", MEANS_TEXT, "" },
};

_Static_assert(COUNT_OF(automatic) == AUTOMATIC_VARIABLES, "each has its text");

/* Every name in every value is looked for here, for each job. */
static const struct variable *automatic_named(const char *name)
{
    const int initial = toupper((unsigned char)*name);

    for (size_t i = 0; i < COUNT_OF(automatic); i++) {
        if (*automatic[i].name == initial && text_equal_nocase(name, automatic[i].name)) {
            return &automatic[i];
        }
    }
    return NULL;
}

static void add_time(time_t when, const char *name, struct buffer *out)
{
    struct tm local = { 0 };

    (void)localtime_r(&when, &local);
    if (text_equal(name, "YEAR")) {
        buffer_printf(out, "%d", local.tm_year + 1900);
    } else if (text_equal(name, "MONTH")) {
        buffer_printf(out, "%02d", local.tm_mon + 1);
    } else if (text_equal(name, "DAY")) {
        buffer_printf(out, "%02d", local.tm_mday);
    } else {
        buffer_printf(out, "%" PRId64, (int64_t)when);
    }
}

static void add_value(const struct variables *variables, struct draft *draft,
                      const struct variable *variable, struct buffer *out)
{
    switch (variable->meaning) {
    case MEANS_PROC:
        buffer_printf(out, "%" PRId32, variables->proc);
        break;
    case MEANS_JOB_ID:
        buffer_printf(out, "%" PRId32 ".%" PRId32, variables->cluster, variables->proc);
        break;
    case MEANS_STEP:
        buffer_printf(out, "%" PRId64, variables->step);
        break;
    case MEANS_ROW:
        buffer_printf(out, "%" PRId64, variables->row);
        break;
    case MEANS_CLUSTER:
        buffer_printf(out, "%" PRId32, variables->cluster);
        break;
    case MEANS_NODE:
        if (draft->universe == UNIVERSE_PARALLEL) {
            buffer_add_text(out, draft->request->is_dry_run ? "#pArAlLeLnOdE#" : "0");
        }
        break;
    case MEANS_FILE:
        buffer_add_text(out, draft->request->file != NULL ? draft->request->file : "");
        break;
    case MEANS_TIME:
        add_time(variables->submit_time, variable->name, out);
        break;
    case MEANS_KNOB:
        buffer_add_text(out, draft_knob(draft, variable->name) ?: "");
        break;
    case MEANS_TEXT:
        buffer_add_text(out, variable->text);
        break;
    }
}

static const char *value_of(struct variables *variables, struct draft *draft,
                            const struct variable *variable)
{
    struct remembered_value *value = &variables->values_made[variable - automatic];
    const uint64_t serial = variables->names != NULL ? draft->serial : 0;

    if (serial == 0 || value->serial != serial) {
        value->serial = serial;
        buffer_truncate(&value->text, 0);
        add_value(variables, draft, variable, &value->text);
    }
    return buffer_text(&value->text);
}

const char *variables_live(struct variables *variables, struct draft *draft, const char *name)
{
    if (variables->names == NULL) {
        return NULL;
    }
    for (size_t i = 0; i < variables->names->count; i++) {
        if (text_equal_nocase(name, variables->names->items[i])) {
            return variables->values[i];
        }
    }

    const struct variable *variable = automatic_named(name);

    if (variable == NULL || variable->meaning >= FIRST_CONSTANT ||
        (variable->meaning != MEANS_PROC && macro_peek(draft->macros, name) != NULL)) {
        return NULL;
    }
    return value_of(variables, draft, variable);
}

const char *variables_constant(struct variables *variables, struct draft *draft, const char *name)
{
    const struct variable *variable = automatic_named(name);

    return variable != NULL ? value_of(variables, draft, variable) : NULL;
}

int variables_reclaim_ids(const struct variables *variables, struct draft *draft,
                          struct error *error)
{
    static const struct macro_origin built_in = { .file = "condor_submit" };
    AUTO_FREE char *cluster = xasprintf("%" PRId32, variables->cluster);

    for (size_t i = 0; i < COUNT_OF(automatic); i++) {
        const enum meaning meaning = automatic[i].meaning;
        const char *name = automatic[i].name;
        const struct macro *macro = meaning == MEANS_PROC || meaning == MEANS_CLUSTER
                                        ? macro_find(draft->macros, name)
                                        : NULL;

        if (macro == NULL || text_equal(macro->origin.file, built_in.file)) {
            continue;
        }
        draft_warn_at(
            draft, &macro->origin, name,
            "this is not used, since $(%s) always stands for the job's own number; choose "
            "another name",
            macro->name);
        if (meaning == MEANS_CLUSTER &&
            macro_define(draft->macros, name, cluster, &built_in, error) < 0) {
            return -1;
        }
    }
    return 0;
}

void variables_suggest(struct suggestion *suggestion)
{
    for (size_t i = 0; i < COUNT_OF(automatic); i++) {
        suggestion_offer(suggestion, automatic[i].name);
    }
}

void variables_release(struct variables *variables)
{
    for (size_t i = 0; i < AUTOMATIC_VARIABLES; i++) {
        buffer_release(&variables->values_made[i].text);
    }
}
