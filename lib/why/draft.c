#include "lib/why/draft.h"

#include <stdio.h>

#include "lib/base/text.h"

static const struct grammar one = { "it", "It", "its", "it", "is", "was", "has", "s", "" };
static const struct grammar several = { "they", "They", "their", "them", "are",
                                        "were", "have", "",      " each" };

char *printable(const char *text)
{
    AUTO_BUFFER safe = { 0 };

    text_add_printable(&safe, text);
    return buffer_take(&safe);
}

static PRINTF_LIKE(1, 0) char *sentence(const char *format, va_list arguments)
{
    AUTO_FREE char *text = xvasprintf(format, arguments);

    return printable(text);
}

/* In a function that takes a format and its arguments. */
#define SENTENCE(format)                                                                           \
    ({                                                                                             \
        va_list arguments;                                                                         \
        va_start(arguments, format);                                                               \
        char *made = sentence(format, arguments);                                                  \
        va_end(arguments);                                                                         \
        made;                                                                                      \
    })

struct draft draft_new(const struct why_facts *facts, const struct why_set *jobs,
                       struct why_answer *answer)
{
    struct draft draft = { facts, jobs, NEW(struct why_finding),
                           .say = jobs->count == 1 ? one : several };
    char *who = draft.who.text;

    if (jobs->count == 1) {
        (void)snprintf(who, sizeof(draft.who.text), "Job %.24s",
                       phrase_id(jobs->items[0]->id).text);
    } else if (jobs->count == facts->jobs.count) {
        (void)snprintf(who, sizeof(draft.who.text), jobs->count == 2 ? "Both jobs" : "All %zu jobs",
                       jobs->count);
    } else {
        (void)snprintf(who, sizeof(draft.who.text), "%zu of the %zu jobs", jobs->count,
                       facts->jobs.count);
    }
    ARRAY_FOREACH(job, jobs) {
        ARRAY_PUSH(&draft.finding->jobs, (*job)->id);
    }
    ARRAY_PUSH(&answer->findings, draft.finding);
    return draft;
}

void conclude(const struct draft *draft, const char *cause, enum gravity gravity,
              const char *format, ...)
{
    ASSERT(draft->finding->verdict == NULL);
    draft->finding->cause = cause;
    draft->finding->is_trouble = gravity == TROUBLE;
    draft->finding->verdict = SENTENCE(format);
}

void add_evidence(const struct draft *draft, const char *format, ...)
{
    ARRAY_PUSH(&draft->finding->evidence, SENTENCE(format));
}

void cite(const struct draft *draft, const char *lead, const char *text)
{
    if (text != NULL && *text != '\0') {
        add_evidence(draft, "%s: %s", lead, text);
    }
}

void advise(const struct draft *draft, const char *format, ...)
{
    ARRAY_PUSH(&draft->finding->advice, (struct why_advice){ .text = SENTENCE(format) });
}

void add_command(const struct draft *draft, const char *format, ...)
{
    struct why_advice *advice = &draft->finding->advice.items[draft->finding->advice.count - 1];
    AUTO_FREE char *earlier = advice->command;
    AUTO_FREE char *line = SENTENCE(format);

    advice->command = earlier ? xasprintf("%s\n%s", earlier, line) : TAKE(line);
}

void add_quote(const struct draft *draft, const char *source, const struct strings *lines)
{
    draft->finding->quote_source = printable(source);
    ARRAY_FOREACH(line, lines) {
        ARRAY_PUSH(&draft->finding->quote, printable(*line));
    }
}

void add_times(const struct draft *draft, const char *label, const struct why_set *jobs)
{
    struct why_times times = { .label = printable(label) };

    for (enum why_use use = 0; use < WHY_USE_COUNT; use++) {
        times.seconds[use] = why_mean_use(jobs, use);
    }
    ARRAY_PUSH(&draft->finding->times, times);
}
