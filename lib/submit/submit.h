/* submit.h - turns a submit description into the ads of one cluster of jobs.
 *
 * Jobs are handed over one at a time as the description is read, so any number of them takes the
 * same memory. A later line may still be refused: the caller commits only after submit_read has
 * succeeded. Nothing here prints, exits or writes a file. Paths are relative to the current folder.
 */
#pragma once

#include "lib/classad/classad.h"
#include "lib/config/config.h"
#include "lib/macro/lines.h"

struct submit_hooks {
    /* Called once, at the first queue statement. Returns what the schedd answers to submit-begin,
     * which the library then owns, or NULL. */
    struct classad *(*begin)(void *context, struct error *error);
    /* Gets each job in turn, borrowed. Its parent is the cluster's ad, and its own entries are how
     * it differs from that. Neither has the attributes that the schedd sets. */
    int (*add_job)(const struct classad *job, int32_t proc, void *context, struct error *error);
    /* `message` starts with the file and line. */
    void (*warn)(const char *message, void *context);
};

/* All of it is borrowed for the submit's life. What is not needed may be zero. */
struct submit_request {
    struct config *config;
    const struct submit_hooks *hooks;
    void *context;

    const char *folder;      /* what paths are relative to, in place of the current folder */
    const char *file;        /* the description's path, for $(SUBMIT_FILE) */
    struct strings before;   /* lines that are read before the description */
    struct strings appended; /* lines that are read before each queue statement */
    const char *queue;       /* what follows "queue", for a description with no such statement */
    const char *batch_name;  /* overrides the description's */
    int64_t most_jobs;       /* more are refused */

    int32_t first_proc;
    const struct classad *model; /* has the values of $(MY.Name) that the description lacks */

    /* Gives the ads that HTCondor would, whatever Kuntur could do with them. */
    bool is_dry_run;
    /* Refuses whatever would read another file or run a command, and looks at no program and no
     * folder. */
    bool is_sealed;
    bool is_for_other_host; /* so the schedd's OAuth tokens cannot be looked for */
    bool is_interactive;    /* one job, which runs nothing but waits for condor_ssh_to_job */
    bool skips_file_checks;
    bool allows_crlf_script;
    bool has_spare_arguments;    /* a macro of `before` or `appended` need not be used */
    bool toggles_unused_warning; /* reverses WARN_ON_UNUSED_SUBMIT_FILE_MACROS */
};

/* Reads the whole of `description`, which may be NULL if the request says it all. Returns the
 * number of jobs, or -1 with an error that starts with the file and line at fault. */
int64_t submit_read(const struct submit_request *request, struct lines *description,
                    struct error *error);
