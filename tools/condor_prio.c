/* condor_prio - changes the order in which one's own jobs run. */
#include <ctype.h>

#include "lib/base/text.h"
#include "lib/base/tool.h"
#include "lib/report/job_edit.h"

struct settings {
    struct job_edit edit;
    const char *priority;
    const char *shift;
};

static const struct option_row options[] = {
    { "p", .value = "PRIORITY", .apply = option_set_text,
      .field = offsetof(struct settings, priority),
      .help = "set this priority; the higher runs first" },
    { "all", 1, .apply = option_set_flag, .field = offsetof(struct settings, edit.wants_all),
      .help = "all of your jobs, or everyone's for a queue super user" },
    { 0 },
};

static int add_jobs(struct option_use *use, struct error *error)
{
    (void)error;
    strings_add(&((struct settings *)use->target)->edit.jobs, use->value);
    return 0;
}

/* +N and -N would be taken for a user and an option, so they are picked out first. */
static void pick_shift(struct settings *settings, char **argv)
{
    char **kept = argv + 1;

    for (char **word = argv + 1; *word != NULL; word++) {
        const bool is_signed =
            ((*word)[0] == '+' || (*word)[0] == '-') && isdigit((unsigned char)(*word)[1]);

        if (is_signed && settings->shift == NULL && !text_equal(kept[-1], "-p")) {
            settings->shift = *word;
        } else {
            *kept++ = *word;
        }
    }
    *kept = NULL;
}

static int change_priority(const struct settings *settings, struct error *error)
{
    const char *text = settings->shift ? settings->shift : settings->priority;
    AUTO(classad) *request = message_header(settings->shift ? "shift-priority" : "edit-jobs");
    AUTO(classad) *changes = settings->shift ? NULL : classad_new();
    int64_t number = 0;

    if (text == NULL || (settings->shift != NULL && settings->priority != NULL)) {
        return error_set(error, "give either -p PRIORITY, or +N or -N to add to the present one");
    }
    if (!text_to_integer(text, INT32_MIN, INT32_MAX, &number)) {
        return error_set(
            error, "\"%s\" is not a priority; write a whole number within 2 billion of 0", text);
    }
    classad_set_integer(changes ? changes : request, changes ? "JobPrio" : "By", number);
    return job_edit_send(&settings->edit, request, changes, error) < 0 ? -1 : 0;
}

int main(int argc, char **argv)
{
    static struct settings settings = { .edit.schedd.service = SERVICE_SCHEDD };
    const struct option_group groups[] = { { options, &settings },
                                           { schedd_options, &settings.edit.schedd },
                                           { 0 } };
    const struct command_line line = {
        .usage = "{-p PRIORITY | +N | -N} [OPTION]... [CLUSTER.PROC | CLUSTER | USER]...",
        .summary = "Sets the priority of jobs among their owner's, or adds to it.",
        .groups = groups,
        .operand = add_jobs,
    };
    struct error error;

    if (argc > 0) {
        pick_shift(&settings, argv);
    }
    if (options_parse(&line, argv, &error) < 0 || change_priority(&settings, &error) < 0) {
        return tool_fail(&error);
    }
    return EXIT_SUCCESS;
}
