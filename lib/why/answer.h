/* answer.h - an explanation: what is the matter, how that is known, and what to do about it.
 *
 * Its sentences hold users' text, such as names and hold reasons, with control characters already
 * written out as \x1b. They are plain text: whoever puts them in a page escapes them for that. */
#pragma once

#include <stdbool.h>

#include "lib/base/array.h"
#include "lib/job/job_id.h"

/* What wall time can go to. */
enum why_use {
    WHY_IN_QUEUE,
    WHY_IN_EARLIER_RUNS,
    WHY_IN_TRANSFER,
    WHY_ON_CPU,
    WHY_WAITING_FOR_CPU,
    WHY_WAITING_FOR_DISK,
    WHY_WAITING_FOR_SHARED_FILES,
    WHY_STALLED_ON_MEMORY,
    WHY_SUSPENDED,
    WHY_ASLEEP,
    WHY_UNMEASURED, /* running, with no record of what it did */
    WHY_USE_COUNT,
};

/* The wall time of a job, or the mean of some. */
struct why_times {
    char *label; /* such as "11 slow" */
    double seconds[WHY_USE_COUNT];
};

/* A node on a DAG's critical path. Its parts follow each other, and the next step follows them. */
struct why_step {
    char *node;
    char *job;
    double before_submit_s; /* from the end of the step before */
    double post_script_s;   /* of that, for the POST script of the step before */
    double pre_script_s;    /* and for its own PRE script */
    double queue_s;
    double transfer_s;
    double run_s;
};

struct why_advice {
    char *text;
    char *command; /* a command, or lines for the submit file; may be NULL */
};

struct why_finding {
    const char *cause; /* one of the words that docs/why.md lists, such as "waiting-for-cpu" */
    bool is_trouble;   /* false for good news, and for what is only good to know */
    char *verdict;     /* a sentence */
    ARRAY(struct job_id) jobs; /* that it is about, in order */
    struct strings evidence;
    ARRAY(struct why_times) times; /* to be shown side by side */
    ARRAY(struct why_step) path;
    char *quote_source;   /* such as "The end of job.err"; NULL if nothing is quoted */
    struct strings quote; /* its lines */
    ARRAY(struct why_advice) advice;
};

struct why_answer {
    char *subject;                        /* such as "12.0", "12" or "slot1@node7" */
    const char *kind;                     /* "job", "cluster", "dag" or "slot" */
    size_t job_count;                     /* that the subject has */
    size_t idle_count;                    /* of those */
    ARRAY(struct why_finding *) findings; /* at least one; the first matters most */
};

void why_answer_free(struct why_answer *answer);
DEFINE_AUTO(why_answer, why_answer_free)

/* For people, such as "waiting for a CPU"; and for scripts, such as "waiting_for_cpu". */
const char *why_use_label(enum why_use use);
const char *why_use_key(enum why_use use);
