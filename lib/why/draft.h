/* draft.h - a finding while it is written. Private to lib/why.
 *
 * Every sentence passes through here, which is where users' text is made harmless. */
#pragma once

#include "lib/why/facts.h"
#include "lib/why/phrase.h"

/* Words that agree with one job, or with several. */
struct grammar {
    const char *it;
    const char *it_first; /* of a sentence */
    const char *its;
    const char *them;
    const char *is;
    const char *was;
    const char *has;
    const char *s;    /* ends a verb */
    const char *each; /* follows a mean: " each", or "" */
};

struct draft {
    const struct why_facts *facts;
    const struct why_set *jobs;
    struct why_finding *finding;
    struct phrase who; /* "Job 12.0", "All 22 jobs" or "11 of the 22 jobs" */
    struct grammar say;
};

/* Adds a finding about those jobs, which may be none, to the answer. */
struct draft draft_new(const struct why_facts *facts, const struct why_set *jobs,
                       struct why_answer *answer);

enum gravity {
    GOOD_TO_KNOW,
    TROUBLE,
};

/* Once for each finding. */
void conclude(const struct draft *draft, const char *cause, enum gravity gravity,
              const char *format, ...) PRINTF_LIKE(4, 5);
void add_evidence(const struct draft *draft, const char *format, ...) PRINTF_LIKE(2, 3);
/* Adds nothing if `text` is NULL or empty. */
void cite(const struct draft *draft, const char *lead, const char *text);
void advise(const struct draft *draft, const char *format, ...) PRINTF_LIKE(2, 3);
/* Adds a line to the command of the latest advice. */
void add_command(const struct draft *draft, const char *format, ...) PRINTF_LIKE(2, 3);
void add_quote(const struct draft *draft, const char *source, const struct strings *lines);
/* Adds the mean times of those jobs. */
void add_times(const struct draft *draft, const char *label, const struct why_set *jobs);

/* The caller frees the result. */
char *printable(const char *text);
