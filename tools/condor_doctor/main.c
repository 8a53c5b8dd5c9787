/* condor_doctor - checks a host, and says how to mend what it finds. */
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/base/options.h"
#include "lib/base/text.h"
#include "lib/base/tool.h"
#include "tools/condor_doctor/doctor.h"

void doctor_say(struct doctor *doctor, enum verdict verdict, const char *remedy, const char *format,
                ...)
{
    static const char *const labels[VERDICT_COUNT] = { "ok", "WARNING", "ERROR" };
    AUTO_BUFFER lines = { 0 };
    va_list arguments;

    va_start(arguments, format);
    AUTO_FREE char *finding = xvasprintf(format, arguments);
    va_end(arguments);

    buffer_printf(&lines, "%-8s %s: ", labels[verdict], doctor->topic);
    text_add_printable(&lines, finding);
    if (remedy != NULL) {
        buffer_add_text(&lines, "\n         To mend it: ");
        text_add_printable(&lines, remedy);
    }
    puts(buffer_text(&lines));
    (void)fflush(stdout); /* the next check may wait for the network */
    doctor->counts[verdict]++;
}

static void take_finding(enum config_severity severity, const char *message, void *context)
{
    doctor_say(context, severity == CONFIG_ERROR ? VERDICT_ERROR : VERDICT_WARNING, NULL, "%s",
               message);
}

static void check_configuration(struct doctor *doctor)
{
    (void)config_check(doctor->site.config, take_finding, doctor);
}

static const struct check {
    const char *topic;
    check_fn *run;
    const char *all_clear; /* NULL if it always speaks for itself, or does not apply */
    bool needs_owner;      /* of the pool */
} checks[] = {
    { "configuration", check_configuration, "it has no mistakes", false },
    { "folders", check_folders, "they have the right owners and modes, and room", true },
    { "secrets", check_secrets, "no key or token is open to others", true },
    { "accounts", check_accounts, NULL, false },
    { "daemons", check_daemons, "all of DAEMON_LIST are running", false },
    { "port", check_port, NULL, false },
    { "manager", check_manager, NULL, false },
    { "clock", check_clock, NULL, false },
    { "cgroups", check_cgroups, NULL, false },
};

static size_t count_faults(const struct doctor *doctor)
{
    return doctor->counts[VERDICT_WARNING] + doctor->counts[VERDICT_ERROR];
}

/* The master makes RUN, as whoever starts the pool. */
static bool is_pool_of_another(const struct doctor *doctor)
{
    const char *run = config_text(doctor->site.config, "RUN");
    struct stat folder;

    return geteuid() != 0 && run != NULL && stat(run, &folder) == 0 && folder.st_uid != geteuid();
}

static void examine(struct doctor *doctor)
{
    for (const struct check *check = checks; check < checks + COUNT_OF(checks); check++) {
        const size_t faults_before = count_faults(doctor);

        doctor->topic = check->topic;
        if (check->needs_owner && is_pool_of_another(doctor)) {
            doctor_say(doctor, VERDICT_WARNING, "run condor_doctor as whoever starts the pool",
                       "not checked, since this pool is another account's");
        } else {
            check->run(doctor);
        }
        if (count_faults(doctor) == faults_before && check->all_clear != NULL) {
            doctor_say(doctor, VERDICT_GOOD, NULL, "%s", check->all_clear);
        }
    }
}

int main(int argc, char **argv)
{
    static struct doctor doctor = { .topic = "configuration" };
    const struct command_line line = {
        .usage = "",
        .summary = "Checks this host, and says how to mend what it finds.",
        .groups = (const struct option_group[]){ { 0 } },
    };
    struct error error;

    (void)argc;
    if (options_parse(&line, argv, &error) < 0) {
        return tool_fail(&error);
    }
    /* Nobody should wait minutes to hear that a daemon does not answer. */
    (void)setenv("_CONDOR_TOOL_TIMEOUT", "10", false);
    if (site_load(&doctor.site, "MASTER", &error) < 0) {
        doctor_say(&doctor, VERDICT_ERROR, NULL, "%s", error.message);
    } else {
        examine(&doctor);
    }
    printf("Errors: %zu. Warnings: %zu.\n", doctor.counts[VERDICT_ERROR],
           doctor.counts[VERDICT_WARNING]);
    return tool_finish(doctor.counts[VERDICT_ERROR] > 0 ? EXIT_FAILURE : EXIT_SUCCESS);
}
