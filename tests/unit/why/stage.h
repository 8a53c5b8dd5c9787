/* stage.h - made-up facts for the tests of lib/why. */
#pragma once

#include "tests/unit/testing.h"

#include <string.h>

#include "lib/base/text.h"
#include "lib/why/explain.h"
#include "lib/why/writers.h"

#define NOW 1000000.0

/* Sets attributes from "A = 1; B = 2". */
static inline PRINTF_LIKE(2, 3) void amend(struct classad *ad, const char *format, ...)
{
    AUTO_STRINGS settings = { 0 };
    va_list arguments;

    va_start(arguments, format);
    AUTO_FREE char *text = xvasprintf(format, arguments);
    va_end(arguments);

    text_split(text, ";", &settings);
    ARRAY_FOREACH(setting, &settings) {
        char *equals = strchrnul(*setting, '=');

        *equals = '\0';
        classad_set_formula(ad, text_trim(*setting), equals + 1);
    }
}

/* A job that has succeeded. Its run is the sum of its parts. */
struct run {
    int cluster; /* 12 unless set */
    int proc;
    int host;
    double start;
    double cpu;
    double system; /* of that */
    double cpu_wait;
    double files_wait;
    double asleep;
    const char *more; /* attributes; may be NULL */
};

static inline void add_run(struct why_facts *facts, struct run run)
{
    const double wall = run.cpu + run.cpu_wait + run.files_wait + run.asleep;
    const double start_ms = 1000 * (run.start + 1000);
    const struct {
        const char *name;
        double value;
    } numbers[] = {
        { "ClusterId", run.cluster ?: 12 },
        { "ProcId", run.proc },
        { "JobStatus", JOB_COMPLETED },
        { "QDateMs", start_ms },
        { "JobCurrentStartDateMs", start_ms },
        { "JobCurrentStartExecutingDateMs", start_ms },
        { "JobCurrentEndDateMs", start_ms + 1000 * wall },
        { "RemoteWallClockTime", wall },
        { "LastRemoteWallClockTime", wall },
        { "RemoteUserCpu", run.cpu - run.system },
        { "RemoteSysCpu", run.system },
        { "SecondsOnCpu", run.cpu },
        { "SecondsWaitingForCpu", run.cpu_wait },
        { "ThreadSecondsWaitingForCpu", run.cpu_wait },
        { "SecondsWaitingForRemoteFiles", run.files_wait },
        { "SecondsAsleep", run.asleep },
        { "RequestCpus", 1 },
        { "RequestMemory", 1024 },
        { "MemoryUsage", 700 },
    };
    AUTO(classad) *ad = classad_new();
    AUTO_FREE char *slot = xasprintf("slot1@node%d", run.host);

    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        classad_set_real(ad, numbers[i].name, numbers[i].value);
    }
    classad_set_string(ad, "LastRemoteHost", slot);
    amend(ad, "%s", run.more ?: "");
    why_facts_add_job(facts, ad);
}

static inline struct why_facts *facts_of(int proc)
{
    return why_facts_new((struct job_id){ 12, proc }, NOW);
}

static inline struct why_answer *answer_to(struct why_facts *facts)
{
    why_facts_arrange(facts);
    return why_explain(facts);
}

/* Checks the first finding's cause, and that the answer's text has each piece between "|". */
static inline void expect(struct why_facts *facts, const char *cause, const char *pieces)
{
    AUTO(why_answer) *answer = answer_to(facts);
    AUTO_BUFFER text = { 0 };
    AUTO_BUFFER json = { 0 };
    AUTO_STRINGS wanted = { 0 };
    bool is_right = text_equal(answer->findings.items[0]->cause, cause);

    why_write_text(answer, (struct why_style){ 0 }, &text);
    why_write_json(answer, &json);
    text_split(pieces, "|", &wanted);
    ARRAY_FOREACH(piece, &wanted) {
        is_right &= strstr(buffer_text(&text), *piece) != NULL;
    }
    if (!is_right || strchr(buffer_text(&text), '\033') != NULL) {
        fail_msg("wanted %s and \"%s\", and got %s:\n%s", cause, pieces,
                 answer->findings.items[0]->cause, buffer_text(&text));
    }
}
