#include "lib/report/renderer.h"

#include <string.h>

#include "lib/base/text.h"
#include "lib/classad/evaluate.h"
#include "lib/job/job_id.h"

static bool render_job_id(struct value value, const struct classad *ad, struct buffer *out)
{
    const struct job_id id = job_id_of(ad);

    (void)value;
    buffer_printf(out, "%d.%d", id.cluster, id.proc);
    return true;
}

static bool render_aligned_job_id(struct value value, const struct classad *ad, struct buffer *out)
{
    const struct job_id id = job_id_of(ad);

    (void)value;
    buffer_printf(out, "%4d.%-3d", id.cluster, id.proc);
    return true;
}

static void add_command(const char *program, const struct classad *ad, struct buffer *out)
{
    const char *arguments = classad_string(ad, "Arguments", "");

    if (*arguments == '\0') {
        arguments = classad_string(ad, "Args", "");
    }
    buffer_add_text(out, program);
    if (*arguments != '\0') {
        buffer_add_char(out, ' ');
        buffer_add_text(out, arguments);
    }
}

static bool render_command(struct value value, const struct classad *ad, struct buffer *out)
{
    (void)value;
    add_command(classad_string(ad, "Cmd", ""), ad, out);
    return true;
}

static bool render_description(struct value value, const struct classad *ad, struct buffer *out)
{
    const char *path = classad_string(ad, "Cmd", "");
    const char *slash = strrchr(path, '/');

    if (value.type == VALUE_STRING) {
        buffer_printf(out, "(%s)", value.string);
    } else {
        add_command(slash ? slash + 1 : path, ad, out);
    }
    return true;
}

static bool render_bytes(struct value value, const struct classad *ad, struct buffer *out)
{
    static const char *const units[] = { "B ", "KB", "MB", "GB", "TB" };
    double amount = 0;
    size_t unit = 0;

    (void)ad;
    if (!value_to_real(value, &amount)) {
        return false;
    }
    for (; amount > 1024 && unit + 1 < COUNT_OF(units); unit++) {
        amount /= 1024;
    }
    buffer_printf(out, "%.1f %s", amount, units[unit]);
    return true;
}

/* The strings of a list, or the items of a string. */
static bool list_strings(struct value value, struct strings *items)
{
    if (value.type == VALUE_STRING) {
        text_split(value.string, LIST_SEPARATORS, items);
    }
    for (size_t i = 0; value.type == VALUE_LIST && i < value_list_count(value); i++) {
        const struct value item = value_list_item(value, i);

        if (item.type == VALUE_STRING) {
            strings_add(items, item.string);
        }
    }
    return value.type == VALUE_STRING || value.type == VALUE_LIST;
}

static bool add_strings(struct value value, bool skips_repeats, struct buffer *out)
{
    AUTO_STRINGS items = { 0 };
    AUTO_MAP seen = { 0 };

    if (!list_strings(value, &items)) {
        return false;
    }
    ARRAY_FOREACH(item, &items) {
        if (!skips_repeats || map_put(&seen, *item, *item) == NULL) {
            buffer_printf(out, "%s%s", item == items.items ? "" : ",", *item);
        }
    }
    return true;
}

static bool render_strings(struct value value, const struct classad *ad, struct buffer *out)
{
    (void)ad;
    return add_strings(value, false, out);
}

static bool render_unique(struct value value, const struct classad *ad, struct buffer *out)
{
    (void)ad;
    return add_strings(value, true, out);
}

#define AD_TIME "(MyCurrentTime ?: LastHeardFrom)"

static const struct renderer renderers[] = {
    { "ACTIVITY_CODE", .formula =
                           "strcat(State == \"Backfill\" ? \"F\" : State == \"Delete\" ? \"X\" : "
                           "substr(State, 0, 1), toLower(substr(Activity, 0, 1)))" },
    { "ACTIVITY_TIME", .formula = AD_TIME " - $", .format = "%T" },
    { "ALIGNED_JOB_ID", .formula = "ClusterId ?: ProcId", .render = render_aligned_job_id },
    { "BATCH_NAME", .formula = "JobBatchName ?: (DAGManJobId is undefined ? "
                               "strcat(\"ID: \", ClusterId) : strcat(\"DAG: \", DAGManJobId))" },
    { "CONDOR_PLATFORM", .formula = "split($)[1]", .format = "%s" },
    { "CONDOR_VERSION", .formula = "split($)[1]", .format = "%s" },
    /* Despite its name, this is the wall time of the present run, or else of the last. */
    { "CPU_TIME",
      .formula = "(JobStatus == 2 || JobStatus >= 6) && (ShadowBday ?: 0) > 0 ? "
                 "(ServerTime ?: time()) - ShadowBday : "
                 "(LastRemoteWallClockTime ?: (RemoteWallClockTime ?: 0))",
      .format = "%T" },
    { "CPU_UTIL",
      .formula = "CommittedTime > 0 ? 100.0 * RemoteUserCpu / CommittedTime : undefined",
      .format = "%.1f" },
    { "DAG_OWNER", .formula = "DAGManJobId is undefined ? Owner : (DAGNodeName ?: Owner)" },
    { "DATE", .format = "%Y" },
    { "DUE_DATE", .formula = "LastHeardFrom + $", .format = "%Y" },
    { "ELAPSED_TIME", .formula = "(LastHeardFrom ?: MyCurrentTime) - $", .format = "%T" },
    { "JOB_COMMAND", .formula = "{ Cmd, Arguments, Args }", .render = render_command },
    { "JOB_DESCRIPTION",
      .formula = "MATCH_EXP_JobDescription ?: (JobDescription ?: { Cmd, Arguments, Args })",
      .render = render_description },
    { "JOB_FACTORY_MODE", .formula = "{ \"Errs\", \"Norm\", \"Held\", \"Done\", \"Rmvd\" }[$ + 1]",
      .format = "%s" },
    { "JOB_ID", .formula = "ClusterId ?: ProcId", .render = render_job_id },
    { "JOB_STATUS",
      .formula = "JobStatus == 2 && TransferringInput is true ? \"<\" : "
                 "JobStatus == 2 && TransferringOutput is true ? \">\" : "
                 "substr(\"?IRXCH>S\", JobStatus, 1)",
      .format = "%s" },
    { "JOB_STATUS_RAW",
      .formula = "$ < 1 || $ > 7 ? \"Unk\" : { \"Idle\", \"Running\", \"Removed\", \"Complet\", "
                 "\"Held\", \"XFerOut\", \"Suspend\" }[$ - 1]",
      .format = "%s" },
    { "JOB_UNIVERSE",
      .formula = "$ == 1 ? \"Standard\" : $ == 5 ? \"Vanilla\" : $ < 7 || $ > 13 ? \"Unknown\" : { "
                 "\"Scheduler\", \"MPI\", "
                 "\"Grid\", \"Java\", \"Parallel\", \"Local\", \"VM\" }[$ - 7]",
      .format = "%s" },
    { "LOAD_AVG", .format = "%.3f" },
    { "MEMBER_COUNT", .formula = "isString($) ? stringListSize($) : size($)", .format = "%d" },
    { "MEMORY_USAGE", .formula = "MemoryUsage ?: (ImageSize / 1024.0)", .format = "%.1f" },
    { "OWNER", .formula = "Owner" },
    { "PLATFORM", .formula = PLATFORM_FORMULA },
    { "QDATE", .format = "%Y" },
    { "READABLE_BYTES", .render = render_bytes },
    { "READABLE_KB", .formula = "1024.0 * $", .render = render_bytes },
    { "READABLE_MB", .formula = "1048576.0 * $", .render = render_bytes },
    { "REMOTE_HOST", .formula =
                         "RemoteHost ?: (JobUniverse == 7 || JobUniverse == 12 ? \"localhost\" : "
                         "undefined)" },
    { "RUNTIME", .format = "%T" },
    { "STRINGS_FROM_LIST", .render = render_strings },
    { "TIME", .format = "%T" },
    { "UNIQUE", .render = render_unique },
};

const struct renderer *renderer_named(const char *name, struct error *error)
{
    struct suggestion suggestion = { .word = name };

    for (size_t i = 0; i < COUNT_OF(renderers); i++) {
        if (text_equal_nocase(name, renderers[i].name)) {
            return &renderers[i];
        }
    }
    for (size_t i = 0; i < COUNT_OF(renderers); i++) {
        suggestion_offer(&suggestion, renderers[i].name);
    }
    if (suggestion.best != NULL) {
        error_set(error, "there is no PRINTAS %s; did you mean %s?", name, suggestion.best);
    } else {
        error_set(error, "there is no PRINTAS %s; kuntur-print-format(5) lists them", name);
    }
    return NULL;
}

char *renderer_formula(const struct renderer *renderer, const char *expression)
{
    struct buffer text = { 0 };

    if (renderer->formula == NULL) {
        return xstrdup(expression);
    }
    for (const char *cursor = renderer->formula; *cursor != '\0'; cursor++) {
        if (*cursor == '$') {
            buffer_printf(&text, "(%s)", expression);
        } else {
            buffer_add_char(&text, *cursor);
        }
    }
    return buffer_take(&text);
}
