/* condor_who - shows whose jobs run on this machine, as its startd tells it. */
#include "lib/base/tool.h"
#include "lib/report/constraint.h"
#include "lib/report/fetch.h"
#include "lib/report/report_options.h"

struct settings {
    struct report report;
    bool wants_jobs;
    bool wants_startd;
    const char *address;
};

#define AT(member) .field = offsetof(struct settings, member)

static const struct option_row options[] = {
    { "jobs", 2, .apply = option_set_flag, AT(wants_jobs), .help = "show the jobs' ads" },
    { "startd", 4, .apply = option_set_flag, AT(wants_startd), .help = "show the startd's own ad" },
    { "address", 2, .value = "ADDRESS", .apply = option_set_text, AT(address),
      .help = "ask the startd that listens at <IP:PORT>" },
    { "allpids", 2, OPTION_LACKING },
    { "daemons", 2, OPTION_LACKING },
    { "diagnostic", 2, OPTION_LACKING },
    { "logdir", 3, OPTION_LACKING },
    { "pid", 2, OPTION_LACKING },
    { "pool", 2, OPTION_LACKING },
    { "quickdaemons", 1, OPTION_LACKING },
    { "snapshot", 2, OPTION_LACKING },
    { "statistics", 4, OPTION_LACKING },
    { "verbose", 4, OPTION_LACKING },
    { "wait-for-ready", 2, OPTION_LACKING },
    { 0 },
};

#define TEXT(least) .shape = { .width = (least), .fits = true }, .absent = "?"

static const struct column_spec columns[] = {
    { "OWNER", "RemoteOwner", TEXT(5) },
    { "CLIENT", "ClientMachine", TEXT(6) },
    { "SLOT", "substr(split(Name, \"@\")[0], 4)", TEXT(4) },
    { "JOB", "JobId", TEXT(8) },
    { "RUNTIME", "MyCurrentTime - JobStart", TEXT(10), .format = "%T" },
    { "PID", "JobPid", TEXT(6), .format = "%d" },
    { "PROGRAM", "strcat(JobCmd, \" \", JobArguments ?: \"\")", .absent = "?" },
    { 0 },
};

static int show(struct settings *settings, struct error *error)
{
    struct report *report = &settings->report;
    const struct destination startd = { SERVICE_STARTD, .address = settings->address };
    const bool wants_slots = !settings->wants_jobs && !settings->wants_startd;
    AUTO(config) *config = NULL;

    if (!wants_slots && !report->is_custom) {
        return error_set(error, "-jobs and -startd need a form, such as -long or -af");
    }
    if (wants_slots && constraint_narrow(&report->constraint, "JobId isnt undefined", error) < 0) {
        return -1;
    }
    if (!report->is_custom) {
        report_add_view(report, columns);
    }
    report_start(report, stdout);

    AUTO(classad) *request = report_request(report, "query-slots");

    classad_set_string(request, "Type",
                       wants_slots            ? "Machine"
                       : settings->wants_jobs ? "Job"
                                              : "StartD");
    if (ad_query(&config, &startd, request, report_take, report, NULL, error) < 0) {
        return -1;
    }
    if (report->count > 0) {
        report_flush(report);
    }
    report_finish(report);
    return 0;
}

int main(int argc, char **argv)
{
    struct settings settings = { 0 };
    const struct option_group groups[] = { { options, &settings },
                                           { report_options, &settings.report },
                                           { 0 } };
    const struct command_line line = {
        .usage = "[OPTION]...",
        .summary = "Shows the jobs that run on this machine, and whose they are.",
        .groups = groups,
    };
    struct error error;
    const int status = options_parse(&line, argv, &error) < 0 || show(&settings, &error) < 0
                           ? tool_fail(&error)
                           : tool_finish(EXIT_SUCCESS);

    (void)argc;
    report_release(&settings.report);
    return status;
}
