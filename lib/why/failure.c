/* failure.c - why jobs are held, have failed or were removed, and what mends that. */
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>

#include "lib/base/text.h"
#include "lib/classad/evaluate.h"
#include "lib/job/run.h"
#include "lib/job/usage.h"
#include "lib/why/topics.h"

enum {
    SHELL_CANNOT_RUN = 126,
    SHELL_CANNOT_FIND = 127,
    SHELL_SIGNAL_BASE = 128,
    FEWEST_TO_BLAME_A_HOST = 3,
};

/* The first row that fits. Each remedy is followed by the command that releases the jobs. */
static const struct hold {
    enum hold_code code;
    int subcode; /* 0 fits any */
    const char *cause;
    const char *because;
    const char *remedy;
} holds[] = {
    { HOLD_BY_USER, 0, "held-by-user", "somebody ran condor_hold", "To let it go on" },
    { HOLD_AT_SUBMIT, 0, "held-by-user", "the submit file asked for that", "To let it go on" },
    { HOLD_FOR_SPOOLING, 0, "spooling", "the input files are still being spooled", NULL },
    { HOLD_INPUT_FAILED, ENOENT, "missing-input", "an input file does not exist",
      "Put the file there, or mend transfer_input_files and submit again. Once it is there" },
    { HOLD_CANNOT_OPEN_INPUT, ENOENT, "missing-input", "the file for standard input does not exist",
      "Put the file there, then" },
    { HOLD_INPUT_FAILED, 0, "input-failed", "an input file could not be transferred",
      "Mend what the reason names, then" },
    { HOLD_CANNOT_OPEN_INPUT, 0, "input-failed", "the file for standard input could not be opened",
      "Mend what the reason names, then" },
    { HOLD_INPUT_TOO_LARGE, 0, "input-failed", "the input files are larger than allowed",
      "Send less, or raise MaxTransferInputMB with condor_qedit, then" },
    { HOLD_OUTPUT_FAILED, ENOENT, "missing-output",
      "a file that was to come back, or its folder, does not exist",
      "See whether the program failed before it wrote the file, and whether transfer_output_files "
      "names it rightly. To run it again" },
    { HOLD_OUTPUT_FAILED, 0, "output-failed", "an output file could not be transferred",
      "Mend what the reason names, then" },
    { HOLD_OUTPUT_TOO_LARGE, 0, "output-failed", "the output files are larger than allowed",
      "Write less, or raise MaxTransferOutputMB with condor_qedit, then" },
    { HOLD_CANNOT_OPEN_OUTPUT, 0, "output-failed",
      "the file for standard output or error could not be opened",
      "Make its folder, or make that writable, then" },
    { HOLD_CANNOT_STREAM, 0, "output-failed", "a streamed output could not be written",
      "Mend what the reason names, then" },
    { HOLD_CANNOT_EXECUTE, 0, "cannot-execute", "the program could not be started",
      "Mend what the reason names, then" },
    { HOLD_BAD_INITIAL_FOLDER, 0, "bad-folder", "the initial folder could not be entered",
      "Make the folder reachable there, or submit again with should_transfer_files = yes. Once it "
      "is reachable" },
    { HOLD_BAD_IMAGE, 0, "container", "the container's image could not be pulled",
      "Check the image's name, and that it needs no login, then" },
    { HOLD_RUNTIME_FAILED, 0, "container", "the container failed, and not the program in it",
      "Mend the image or what the reason names, then" },
    { HOLD_BAD_CREDENTIAL, 0, "credential", "a credential could not be delivered",
      "Renew it, then" },
    { HOLD_MISSED_START, 0, "missed-start", "there was no slot by the time set for the start",
      "Set a later DeferralTime or a wider DeferralWindow with condor_qedit, then" },
    { HOLD_BAD_CRON, 0, "bad-schedule", "the cron_* commands allow no time to start",
      "Mend the field with condor_qedit, then" },
    { HOLD_JOB_DURATION, 0, "time-limit", "the time in allowed_job_duration ran out",
      "Raise AllowedJobDuration with condor_qedit, then" },
    { HOLD_EXECUTE_DURATION, 0, "time-limit", "the time in allowed_execute_duration ran out",
      "Raise AllowedExecuteDuration with condor_qedit, then" },
    { HOLD_BY_JOB_POLICY, 0, "policy", "of periodic_hold or on_exit_hold in the submit file",
      "When that rule no longer applies" },
    { HOLD_BY_SITE_POLICY, 0, "policy", "of a rule of the site's",
      "When that rule no longer applies" },
    { HOLD_BY_MACHINE_POLICY, 0, "policy", "of a rule of the machine's",
      "When that rule no longer applies" },
    { 0, 0, "held", "of the reason below", "Mend what the reason names, then" },
};

static const struct shortage {
    enum outgrown subcode;
    const char *noun; /* also the cause */
    const char *request;
    enum why_figure used;
    enum why_figure asked;
    double unit_bytes;
} shortages[] = {
    { OUTGREW_MEMORY, "memory", "RequestMemory", FIGURE_MEMORY_MIB, FIGURE_ASKED_MEMORY_MIB, MIB },
    { OUTGREW_DISK, "disk", "RequestDisk", FIGURE_DISK_KIB, FIGURE_ASKED_DISK_KIB, KIB },
};

static double largest(const struct why_set *jobs, enum why_figure figure)
{
    double most = 0;

    ARRAY_FOREACH(job, jobs) {
        most = fmax(most, (*job)->figures[figure]);
    }
    return most;
}

static void explain_shortage(const struct draft *draft, const struct why_group *group,
                             const struct shortage *shortage, const char *selector)
{
    const double peak = largest(draft->jobs, shortage->used) * shortage->unit_bytes;
    const double asked = largest(draft->jobs, shortage->asked) * shortage->unit_bytes;
    /* A job that the kernel stops is reported at just over its limit. */
    const double next_mib = round_request_mib(2 * fmax(peak / MIB - 1, asked / MIB));

    conclude(draft, shortage->noun, TROUBLE,
             "%s %s held because %s needed more %s than %s asked for, which was %s%s.",
             draft->who.text, draft->say.is, draft->say.it, shortage->noun, draft->say.it,
             group->is_varied ? "at most " : "", phrase_size(asked).text);
    add_evidence(draft, "%s %s stopped at %s%s, so how much %s would have needed is not known.",
                 draft->say.it_first, draft->say.was, draft->jobs->count > 1 ? "up to " : "",
                 phrase_size(peak).text, draft->say.it);
    if (shortage->subcode == OUTGREW_MEMORY) {
        cite(draft, "The largest processes, when last seen",
             classad_string(group->example, "LargestProcesses", NULL));
    }
    advise(draft, "Try again with about twice that:");
    add_command(draft, "condor_qedit %s %s %.0f", selector, shortage->request,
                next_mib * MIB / shortage->unit_bytes);
    add_command(draft, "condor_release %s", selector);
    advise(draft, "Next time, put this in the submit file:");
    add_command(draft, "request_%s = %s", shortage->noun, phrase_request(next_mib).text);
}

/* The file that a failed transfer's reason names, or NULL. The caller frees it. */
static char *file_in(const char *reason)
{
    static const char opening[] = ": cannot read ";
    const char *start = strstr(reason, opening);
    const char *end = start ? strstr(start, ": No such file") : NULL;

    return end && end > start + strlen(opening)
               ? xstrndup(start + strlen(opening), end - start - strlen(opening))
               : NULL;
}

static void explain_hold(const struct draft *draft, const struct why_group *group)
{
    const int64_t code = classad_integer(group->example, "HoldReasonCode", 0);
    const int64_t subcode = classad_integer(group->example, "HoldReasonSubCode", 0);
    const char *reason = classad_string(group->example, "HoldReason", "");
    AUTO_FREE char *selector = selector_of(draft->facts, group);
    AUTO_FREE char *file = code == HOLD_INPUT_FAILED ? file_in(reason) : NULL;
    const struct hold *hold = holds;

    for (size_t i = 0; i < COUNT_OF(shortages); i++) {
        if ((code == HOLD_OUT_OF_RESOURCES || code == HOLD_BY_MACHINE_POLICY) &&
            subcode == shortages[i].subcode) {
            explain_shortage(draft, group, &shortages[i], selector);
            return;
        }
    }
    while (hold->code != 0 &&
           (hold->code != code || (hold->subcode != 0 && hold->subcode != subcode))) {
        hold++;
    }
    conclude(draft, hold->cause, TROUBLE, "%s %s held because %s%s%s.", draft->who.text,
             draft->say.is, hold->because,
             file == NULL              ? ""
             : draft->jobs->count == 1 ? ": "
                                       : ", such as ",
             file ?: "");
    cite(draft,
         draft->jobs->count == 1 ? "The reason on record" : "The reason on record for the first",
         reason);
    if (hold->remedy != NULL) {
        advise(draft, "%s:", hold->remedy);
        add_command(draft, "condor_release %s", selector);
    }
}

static const char *meaning_of_signal(int64_t number)
{
    switch (number) {
    case SIGSEGV:
    case SIGBUS:
        return "the program touched memory that it may not, which is usually a bug in it or in a "
               "library";
    case SIGABRT:
        return "the program gave up by itself, as after a failed assertion or an uncaught "
               "exception";
    case SIGILL:
        return "the program may have been built for a newer CPU than the machine's, as with "
               "-march=native";
    case SIGFPE:
        return "the program made an error of arithmetic, such as dividing an integer by zero";
    case SIGKILL:
        return "something other than Kuntur killed it; the kernel does so when a machine runs out "
               "of memory";
    default:
        return NULL;
    }
}

static struct phrase phrase_signal(int64_t number)
{
    const char *name = number > 0 && number < NSIG ? sigabbrev_np((int)number) : NULL;
    struct phrase phrase;

    (void)snprintf(phrase.text, sizeof(phrase.text),
                   name ? "signal %" PRId64 " (SIG%s)" : "signal %" PRId64 "%s", number,
                   name ?: "");
    return phrase;
}

static void explain_exit(const struct draft *draft, const struct classad *job)
{
    const bool by_signal = classad_boolean(job, "ExitBySignal", false);
    const int64_t status = classad_integer(job, by_signal ? "ExitSignal" : "ExitCode", 0);
    const struct phrase time = phrase_time(why_mean(draft->jobs, why_job_run_s));
    const char *about = draft->jobs->count > 1 ? "a mean of " : "";

    if (by_signal) {
        conclude(draft, "signal", TROUBLE, "%s died of %s after %s%s.", draft->who.text,
                 phrase_signal(status).text, about, time.text);
        cite(draft, "What that signal means", meaning_of_signal(status));
        return;
    }
    conclude(draft, "exit-status", TROUBLE,
             "%s failed: %s program exited with status %" PRId64 " after %s%s.", draft->who.text,
             draft->say.its, status, about, time.text);
    if (status == SHELL_CANNOT_FIND || status == SHELL_CANNOT_RUN) {
        add_evidence(
            draft,
            "That is a shell's status for a command or library that it cannot %s. A job does not "
            "get your PATH or modules unless getenv or environment passes them on.",
            status == SHELL_CANNOT_FIND ? "find" : "run");
    } else if (status > SHELL_SIGNAL_BASE &&
               meaning_of_signal(status - SHELL_SIGNAL_BASE) != NULL) {
        add_evidence(draft, "That is a shell's status for a command that died of %s: %s.",
                     phrase_signal(status - SHELL_SIGNAL_BASE).text,
                     meaning_of_signal(status - SHELL_SIGNAL_BASE));
    }
}

/* If they all failed on one where nothing has succeeded, unlike elsewhere. */
static void blame_host(const struct draft *draft)
{
    const char *host = draft->jobs->items[0]->texts[TEXT_HOST];
    size_t successes = 0;

    ARRAY_FOREACH(job, draft->jobs) {
        if ((*job)->texts[TEXT_HOST] != host) {
            return;
        }
    }
    ARRAY_FOREACH(job, &draft->facts->kin) {
        if ((*job)->state == WHY_SUCCEEDED && (*job)->texts[TEXT_HOST] == host) {
            return;
        }
        successes += (*job)->state == WHY_SUCCEEDED;
    }
    if (*host == '\0' || draft->jobs->count < FEWEST_TO_BLAME_A_HOST ||
        successes < FEWEST_TO_BLAME_A_HOST) {
        return;
    }
    add_evidence(draft,
                 "They all ran on %s. No job has succeeded there, and %zu have elsewhere, so that "
                 "machine may be at fault.",
                 host, successes);
    advise(draft, "Tell that machine's administrator.");
}

static void show_errors(const struct draft *draft, const struct why_group *group)
{
    const char *path = draft->jobs->items[0]->texts[TEXT_ERROR_PATH];
    AUTO_TALLY endings = { 0 };

    ARRAY_FOREACH(line, &group->last_lines) {
        tally_add(&endings, *line, 1);
    }
    if (group->last_lines.count > 1) {
        AUTO_FREE char *list = tally_list(&endings);

        add_evidence(draft, "Of %zu error files that were read, %s %s", group->last_lines.count,
                     map_count(&endings.amounts) == 1 ? "each ends in" : "the last lines are",
                     list);
    }
    if (group->error_note != NULL) {
        add_evidence(draft, "%s", group->error_note);
    }
    if (group->error_end.count > 0) {
        AUTO_FREE char *source = xasprintf("The end of %s", path);

        add_quote(draft, source, &group->error_end);
    } else if (*path == '\0' && group->state == WHY_FAILED) {
        advise(draft, "Standard error was not kept, so Kuntur does not know what the program said. "
                      "To keep it, add to the submit file:");
        add_command(draft, "error = job.$(Cluster).$(Process).err");
    }
}

static void explain_removal(const struct draft *draft, const struct classad *job)
{
    const char *hold = classad_string(job, "HoldReason", NULL);

    conclude(draft, "removed", GOOD_TO_KNOW, "%s %s removed%s.", draft->who.text, draft->say.was,
             hold ? " while held" : "");
    cite(draft, "The reason on record", classad_string(job, "RemoveReason", NULL));
    cite(draft, "The reason for the hold", hold);
}

void explain_failure(const struct why_facts *facts, const struct why_group *group,
                     struct why_answer *answer)
{
    const struct draft draft = draft_new(facts, &group->jobs, answer);

    if (group->state == WHY_REMOVED) {
        explain_removal(&draft, group->example);
        return;
    }
    if (group->state == WHY_HELD) {
        explain_hold(&draft, group);
    } else {
        explain_exit(&draft, group->example);
    }
    if (facts->manager != NULL) {
        cite(&draft, group->jobs.count == 1 ? "Its node" : "The node of the first",
             group->jobs.items[0]->texts[TEXT_NODE]);
    }
    blame_host(&draft);
    show_errors(&draft, group);
    if (group->state == WHY_FAILED && *group->jobs.items[0]->texts[TEXT_NODE] == '\0') {
        advise(&draft, "Once the cause is mended, queue what failed again:");
        add_command(&draft, "condor_resubmit %s", phrase_id(facts->subject).text);
    }
}
