/* condor_qedit - changes attributes of queued jobs. */
#include <stdio.h>
#include <string.h>

#include "lib/base/text.h"
#include "lib/base/tool.h"
#include "lib/job/job_id.h"
#include "lib/report/job_edit.h"
#include "lib/report/report_options.h"

struct settings {
    struct job_edit edit;
    struct strings names; /* in the order given */
    struct classad *changes;
};

static int add_change(struct settings *settings, const char *name, const char *value,
                      struct error *error)
{
    if (!classad_is_plain_name(name)) {
        return error_set(error,
                         "\"%s\" is not an attribute's name; the jobs come first, then the changes",
                         name);
    }
    if (value == NULL) {
        return error_set(error, "%s has no value; write NAME VALUE or NAME=VALUE", name);
    }
    if (classad_set_text(settings->changes, name, value, error) < 0) {
        return error_prefix(
            error,
            "the value of %s (a string needs quotes that get past the shell, as in '\"text\"')",
            name);
    }
    strings_add(&settings->names, name);
    return 0;
}

/* Ids, or one owner, come first. A value may begin with a dash, so it is taken here. */
static int add_operand(struct option_use *use, struct error *error)
{
    struct settings *settings = use->target;
    const bool has_jobs = settings->edit.jobs.count + settings->edit.constraints.count > 0;
    const char *equals = strchr(use->value, '=');
    struct job_id id;

    if (settings->names.count == 0 && equals == NULL &&
        (!has_jobs || job_id_parse(use->value, &id))) {
        strings_add(&settings->edit.jobs, use->value);
        return 0;
    }
    if (equals == NULL) {
        return add_change(settings, use->value, *use->rest ? *use->rest++ : NULL, error);
    }

    AUTO_FREE char *name = xstrndup(use->value, equals - use->value);

    return add_change(settings, text_trim(name), equals + 1, error);
}

static int add_ids(struct option_use *use, struct error *error)
{
    (void)error;
    text_split(use->value, LIST_SEPARATORS, use->target);
    return 0;
}

static int add_owner(struct option_use *use, struct error *error)
{
    AUTO_BUFFER constraint = { 0 };

    (void)error;
    buffer_add_text(&constraint, "Owner == ");
    value_print((struct value){ .type = VALUE_STRING, .string = use->value }, &constraint);
    strings_add(use->target, constraint.data);
    return 0;
}

#define AT(member) .field = offsetof(struct settings, edit.member)

static const struct option_row options[] = {
    { "constraint", 1, .value = "EXPRESSION", .apply = option_add_text, AT(constraints),
      .help = "only the jobs that satisfy this" },
    { "owner", 2, .value = "USER", .apply = add_owner, AT(constraints),
      .help = "only this user's jobs" },
    { "jobids", 3, .value = "ID,...", .apply = add_ids, AT(jobs),
      .help = "these jobs and clusters" },
    { "dry-run", 3, .apply = option_refuse },
    { "edits", 2, .has_modifiers = true, .apply = option_refuse },
    { "forward", 3, .apply = option_refuse },
    { 0 },
};

static int edit_jobs(const struct settings *settings, struct error *error)
{
    AUTO(classad) *request = message_header("edit-jobs");

    if (settings->names.count == 0) {
        return error_set(error, "name the jobs, and then an attribute and its value");
    }

    const long long count = job_edit_send(&settings->edit, request, settings->changes, error);

    if (count < 0) {
        return -1;
    }
    ARRAY_FOREACH(name, &settings->names) {
        printf("Set attribute \"%s\" for %lld matching jobs.\n", *name, count);
    }
    return 0;
}

int main(int argc, char **argv)
{
    static struct settings settings = { .edit.schedd.service = SERVICE_SCHEDD };
    const struct option_group groups[] = { { options, &settings },
                                           { schedd_options, &settings.edit.schedd },
                                           { 0 } };
    const struct command_line line = {
        .usage = "[OPTION]... [CLUSTER.PROC... | CLUSTER... | USER] NAME VALUE...",
        .summary = "Sets attributes of queued jobs. A running job sees them at its next start.",
        .groups = groups,
        .operand = add_operand,
    };
    struct error error;

    (void)argc;
    settings.changes = classad_new();
    if (options_parse(&line, argv, &error) < 0 || edit_jobs(&settings, &error) < 0) {
        return tool_fail(&error);
    }
    return tool_finish(EXIT_SUCCESS);
}
