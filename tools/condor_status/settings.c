#include "tools/condor_status/settings.h"

#include "lib/base/text.h"
#include "lib/report/constraint.h"
#include "lib/report/report_options.h"

static int choose(struct settings *settings, const struct view *view, const char *type,
                  struct error *error)
{
    if (settings->view != NULL && settings->view != view) {
        return error_set(error, "give only one of -%s and -%s", settings->view->option,
                         view->option);
    }
    settings->view = view;
    settings->type = type;
    return 0;
}

static int set_view(struct option_use *use, struct error *error)
{
    const struct view *view = view_of_option(use->row->name);

    return choose(use->target, view, view->type, error);
}

static int set_subsystem(struct option_use *use, struct error *error)
{
    const enum service service = service_named(use->value);
    const char *type = service == SERVICE_COUNT ? use->value : service_names[service].ad_type;

    return choose(use->target, view_of_type(type), type, error);
}

static int add_operand(struct option_use *use, struct error *error)
{
    struct settings *settings = use->target;

    (void)error;
    strings_add(&settings->names, use->value);
    return 0;
}

#define AT(member) .field = offsetof(struct settings, member)
#define FLAG(member) .apply = option_set_flag, AT(member)

static const struct option_row options[] = {
    { "slots", 2, .apply = set_view, .help = "show slots, as is usual" },
    { "avail", 2, FLAG(wants_available), .help = "show slots that have room for a job" },
    { "claimed", 2, .apply = set_view, .help = "show claimed slots, and who has them" },
    { "run", 1, .apply = set_view, .help = "the same as -claimed" },
    { "state", 4, .apply = set_view, .help = "show how long slots have been in their state" },
    { "gpus", 3, .apply = set_view, .help = "show slots that have GPUs" },
    { "compact", 3, FLAG(wants_compact), .help = "print a line a machine" },
    { "reservations", 3, .apply = set_view, .help = "show the room that is kept for waiting jobs" },
    { "schedd", 2, .apply = set_view, .help = "show schedds" },
    { "submitters", 4, .apply = set_view, .help = "show users, and how many jobs they have" },
    { "master", 1, .apply = set_view, .help = "show masters" },
    { "startd", 4, .apply = set_view, .help = "show startds" },
    { "broken", 4, .apply = set_view, .help = "show machines that are set aside, and why" },
    { "absent", 2, .apply = set_view, .help = "show the slots of machines that have vanished" },
    { "negotiator", 1, .apply = set_view, .help = "show negotiators" },
    { "collector", 3, .apply = set_view, .help = "show collectors" },
    { "generic", 2, .apply = set_view, .help = "show ads of the site's own types" },
    { "subsystem", 4, .value = "TYPE", .apply = set_subsystem, .help = "show ads of this type" },
    { "any", 2, .apply = set_view, .help = "show ads of every type" },
    { "ads", 2, .value = "FILE", .has_modifiers = true, .apply = option_set_ad_file, AT(file),
      .help = "read the ads from a file" },
    { "totals", 1, FLAG(wants_only_totals), .help = "print only the totals" },
    { "annex-name", 10, OPTION_LACKING },
    { "annex-slots", 5, OPTION_LACKING },
    { "ckptsrvr", 2, OPTION_LACKING },
    { "cod", 3, OPTION_LACKING },
    { "data", 2, OPTION_LACKING },
    { "debug", 2, OPTION_LACKING },
    { "defrag", 3, OPTION_LACKING },
    { "diagnose", 3, OPTION_LACKING },
    { "direct", 3, OPTION_LACKING },
    { "expert", 1, OPTION_LACKING },
    { "grid", 1, OPTION_LACKING },
    { "healthy", 4, OPTION_LACKING },
    { "java", 1, OPTION_LACKING },
    { "license", 3, OPTION_LACKING },
    { "lvm", 3, OPTION_LACKING },
    { "merge", 5, OPTION_LACKING },
    { "natural", 3, OPTION_LACKING },
    { "offline", 2, OPTION_LACKING },
    { "server", 2, OPTION_LACKING },
    { "snapshot", 4, OPTION_LACKING },
    { "statistics", 5, OPTION_LACKING },
    { "storage", 3, OPTION_LACKING },
    { "target", 4, OPTION_LACKING },
    { "vm", 2, OPTION_LACKING },
    { 0 },
};

static int restrict_ads(struct settings *settings, struct error *error)
{
    /* A host may be named without its domain. */
    static const char is_named[] = "Name == $ || Machine == $ || "
                                   "substr(Name, 0, size($) + 1) == strcat($, \".\") || "
                                   "substr(Machine, 0, size($) + 1) == strcat($, \".\")";
    const bool lists_parents =
        settings->wants_compact && settings->report.is_custom && settings->view->constraint == NULL;
    const char *const conditions[] = {
        settings->view->constraint,
        settings->wants_available
            ? "State == \"Unclaimed\" && Cpus > 0 && Memory > 0 && SetAside isnt true"
            : NULL,
        lists_parents ? "DynamicSlot isnt true" : NULL,
    };

    for (size_t i = 0; i < COUNT_OF(conditions); i++) {
        if (conditions[i] &&
            constraint_narrow(&settings->report.constraint, conditions[i], error)) {
            return -1;
        }
    }
    return constraint_narrow_to_names(&settings->report.constraint, is_named, &settings->names,
                                      error);
}

int settings_parse(struct settings *settings, char **argv, struct error *error)
{
    const struct command_line line = {
        .usage = "[OPTION]... [NAME]...",
        .summary = "Shows the pool's slots, or its daemons or users.",
        .groups = (const struct option_group[]){ { options, settings },
                                                 { report_options, &settings->report },
                                                 { 0 } },
        .operand = add_operand,
    };

    settings->report.lacks_job_ids = true;
    if (options_parse(&line, argv, error) < 0) {
        return -1;
    }
    if (settings->view == NULL) {
        settings->view = view_of_option("slots");
        settings->type = settings->view->type;
    }
    if ((settings->wants_available || settings->wants_compact) &&
        !(settings->type && text_equal_nocase(settings->type, "Machine"))) {
        return error_set(error, "-avail and -compact are for slots, so they cannot go with -%s",
                         settings->view->option);
    }
    if (settings->wants_only_totals && settings->view->totals == NULL) {
        return error_set(error, "-%s has no totals", settings->view->option);
    }
    settings->wants_absent = settings->view == view_of_option("absent");
    if (restrict_ads(settings, error) < 0) {
        return -1;
    }
    if (settings->wants_compact) {
        settings->view = view_of_option("compact");
    }
    return 0;
}

void settings_release(struct settings *settings)
{
    report_release(&settings->report);
    strings_release(&settings->names);
}
