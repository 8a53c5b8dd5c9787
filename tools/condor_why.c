/* condor_why - says why a job is idle, held, failed or slow, and what to do about it. */
#include <stdio.h>
#include <sys/param.h>
#include <unistd.h>

#include "lib/base/terminal.h"
#include "lib/base/tool.h"
#include "lib/report/fetch.h"
#include "lib/report/job_edit.h"
#include "lib/why/ask.h"
#include "lib/why/writers.h"

enum {
    NARROWEST = 40,
    WIDEST = 100, /* longer lines are hard to read */
};

struct settings {
    struct why_question question;
    bool wants_json;
    int64_t width; /* -1 if none was given */
};

static int take_subject(struct option_use *use, struct error *error)
{
    struct why_question *question = &((struct settings *)use->target)->question;

    if (question->subject != NULL) {
        return error_set(error, "\"%s\" is one too many: ask about one job, cluster or slot",
                         use->value);
    }
    question->subject = use->value;
    return 0;
}

static const struct option_row options[] = {
    { "json", 1, .apply = option_set_flag, .field = offsetof(struct settings, wants_json),
      .help = "answer as one JSON object" },
    { "width", 1, .value = "COLUMNS", .apply = option_set_count,
      .field = offsetof(struct settings, width),
      .help = "wrap sentences there, or with 0 nowhere" },
    { 0 },
};

/* In a pipe each sentence has a line of its own, for grep. */
static struct why_style style_for(const struct settings *settings)
{
    struct why_style style = { .is_bold = terminal_is_lively(STDOUT_FILENO) };

    if (settings->width >= 0) {
        style.width = (int)MIN(settings->width, INT_MAX);
    } else if (isatty(STDOUT_FILENO)) {
        style.width = MAX(MIN(terminal_size(STDOUT_FILENO).columns, WIDEST), NARROWEST);
    }
    return style;
}

static int answer_question(const struct settings *settings, struct error *error)
{
    AUTO(config) *config = NULL;
    AUTO_BUFFER text = { 0 };

    if (settings->question.subject == NULL) {
        return error_set(
            error,
            "name a job such as 12.0, a cluster or a DAG such as 12, or a slot or a machine");
    }

    AUTO(why_answer) *answer =
        config_require(&config, error) == 0 ? why_ask(config, &settings->question, error) : NULL;

    if (answer == NULL) {
        return -1;
    }
    if (settings->wants_json) {
        why_write_json(answer, &text);
    } else {
        why_write_text(answer, style_for(settings), &text);
    }
    fputs(buffer_text(&text), stdout);
    return 0;
}

int main(int argc, char **argv)
{
    static struct settings settings = { { .schedd.service = SERVICE_SCHEDD, .reads_files = true },
                                        .width = -1 };
    const struct option_group groups[] = { { options, &settings },
                                           { schedd_options, &settings.question.schedd },
                                           { 0 } };
    const struct command_line line = {
        .usage = "[OPTION]... CLUSTER[.PROC] | SLOT | MACHINE",
        .summary =
            "Says why a job, a cluster or a DAG is idle, held, failed or slow, or a slot unused.",
        .groups = groups,
        .operand = take_subject,
    };
    struct error error;

    (void)argc;
    if (options_parse(&line, argv, &error) < 0 || answer_question(&settings, &error) < 0) {
        return tool_fail(&error);
    }
    return tool_finish(EXIT_SUCCESS);
}
