#include "lib/report/explanation.h"

#include <string.h>
#include <time.h>

#include "lib/base/text.h"
#include "lib/classad/evaluate.h"
#include "lib/classad/references.h"
#include "lib/job/job_id.h"
#include "lib/match/reason.h"

enum {
    UNIVERSE_SCHEDULER = 7,
    UNIVERSE_LOCAL = 12,
    MOST_REFUSALS_SHOWN = 10,
};

struct explanation {
    const struct classad *job;
    struct job_id id;
    const struct slot_pool *pool;
    const struct analysis *analysis;
    struct buffer *out;
};

static void add_expr(const struct expr *expr, struct buffer *out)
{
    AUTO_BUFFER text = { 0 };

    expr_print(expr, SYNTAX_OLD, &text);
    text_add_printable(out, buffer_text(&text));
}

static void add_value(struct value value, struct buffer *out)
{
    AUTO_BUFFER text = { 0 };

    value_print(value, &text);
    text_add_printable(out, buffer_text(&text));
}

static void add_requirements(const struct explanation *page)
{
    const struct analysis *analysis = page->analysis;
    const bool has_several = analysis->clauses.count > 1;

    buffer_printf(page->out, "The Requirements expression for job %d.%03d is\n\n", page->id.cluster,
                  page->id.proc);
    ARRAY_FOREACH(score, &analysis->clauses) {
        buffer_add_text(page->out, score == analysis->clauses.items ? "    " : " &&\n    ");
        buffer_add_text(page->out, has_several ? "(" : "");
        add_expr(score->clause, page->out);
        buffer_add_text(page->out, has_several ? ")" : "");
    }
    buffer_add_text(page->out, analysis->clauses.count > 0 ? "\n\n" : "    undefined\n\n");
}

static int compare_names(const void *a, const void *b)
{
    return strcasecmp(*(char *const *)a, *(char *const *)b);
}

static void add_attributes(const struct explanation *page)
{
    AUTO_REFERENCES references = REFERENCES_EMPTY;
    AUTO_STRINGS names = { 0 };
    struct value constant;

    ARRAY_FOREACH(score, &page->analysis->clauses) {
        references_add_expr(&references, score->clause, page->job);
    }
    CLASSAD_FOREACH(attribute, page->job, CLASSAD_WHOLE) {
        if (map_get(&references.own, attribute.name) != NULL) {
            strings_add(&names, attribute.name);
        }
    }
    if (names.count == 0) {
        return;
    }
    qsort(names.items, names.count, sizeof *names.items, compare_names);
    buffer_printf(page->out, "Job %d.%03d defines the following attributes:\n\n", page->id.cluster,
                  page->id.proc);
    ARRAY_FOREACH(name, &names) {
        const struct expr *expr = classad_lookup(page->job, *name);

        buffer_add_text(page->out, "    ");
        text_add_printable(page->out, *name);
        buffer_add_text(page->out, " = ");
        add_expr(expr, page->out);
        if (!expr_is_literal(expr, &constant)) {
            buffer_add_text(page->out, " (which is ");
            add_value(expr_evaluate(expr, page->job, NULL), page->out);
            buffer_add_char(page->out, ')');
        }
        buffer_add_char(page->out, '\n');
    }
    buffer_add_char(page->out, '\n');
}

static void add_clauses(const struct explanation *page)
{
    buffer_printf(page->out,
                  "The Requirements expression for job %d.%03d reduces to these conditions:\n\n"
                  "         Slots  With those\n"
                  "Step   Matched       above  Condition\n"
                  "-----  -------  ----------  ---------\n",
                  page->id.cluster, page->id.proc);
    ARRAY_FOREACH(score, &page->analysis->clauses) {
        AUTO_FREE char *step = xasprintf("[%td]", score - page->analysis->clauses.items);

        buffer_printf(page->out, "%-5s  %7zu  %10zu  ", step, score->alone, score->together);
        add_expr(score->clause, page->out);
        buffer_add_char(page->out, '\n');
    }
    buffer_add_char(page->out, '\n');
}

static void add_refusals(const struct explanation *page)
{
    const size_t count = page->analysis->refusals.count;

    if (count == 0) {
        return;
    }
    buffer_add_text(page->out, "Slots that the job would take refuse it on these conditions:\n\n"
                               "  Slots  Condition\n"
                               "-------  ---------\n");
    for (size_t i = 0; i < count && i < MOST_REFUSALS_SHOWN; i++) {
        buffer_printf(page->out, "%7zu  ", page->analysis->refusals.items[i]->slots);
        text_add_printable(page->out, page->analysis->refusals.items[i]->condition);
        buffer_add_char(page->out, '\n');
    }
    if (count > MOST_REFUSALS_SHOWN) {
        buffer_printf(page->out, "         and %zu more\n", count - MOST_REFUSALS_SHOWN);
    }
    buffer_add_char(page->out, '\n');
}

/* Scripts read these lines, so they have HTCondor's words. */
static void add_summary(const struct explanation *page)
{
    static const char *const phrases[VERDICT_COUNT] = {
        [REJECTED_BY_JOB] = "are rejected by your job's requirements",
        [REJECTS_JOB] = "reject your job because of their own requirements",
        [BUSY_WITH_OWN_JOBS] = "match and are already running your jobs",
        [BUSY_WITH_OTHERS] = "match but are serving other users",
        [WILLING] = "match and are willing to run your job",
        [SET_ASIDE] = "match but are set aside as broken",
    };

    buffer_printf(page->out,
                  "%03d.%03d:  Run analysis summary ignoring user priority.  "
                  "Of %zu slots on %zu machines,\n",
                  page->id.cluster, page->id.proc, page->pool->slots.count,
                  map_count(&page->pool->machines));
    for (size_t i = 0; i < VERDICT_COUNT; i++) {
        if (i != SET_ASIDE || page->analysis->verdicts[i] > 0) {
            buffer_printf(page->out, "  %5zu slots %s\n", page->analysis->verdicts[i], phrases[i]);
        }
    }
    buffer_add_char(page->out, '\n');
}

/* The sentence */

/* Says what the slots have to offer for an attribute, where a few words can. */
static void add_offer(const struct explanation *page, const char *name)
{
    bool is_known = false;
    bool is_number = false;
    double most = 0;
    double number = 0;

    ARRAY_FOREACH(slot, &page->pool->slots) {
        const struct value value = classad_evaluate(slot->whole, name, page->job);

        is_known |= value.type != VALUE_UNDEFINED;
        if (value.type != VALUE_BOOLEAN && value_to_real(value, &number)) {
            most = !is_number || number > most ? number : most;
            is_number = true;
        }
    }
    if (is_known && !is_number) {
        return;
    }
    buffer_add_text(page->out, is_known ? "; the most " : "; no slot defines ");
    text_add_printable(page->out, name);
    if (is_known) {
        buffer_printf(page->out, " that a slot has is %.15g", most);
    }
}

/* Adds the values on both sides of a clause. */
static void add_evidence(const struct explanation *page, const struct expr *clause)
{
    AUTO_REFERENCES direct = REFERENCES_EMPTY;
    AUTO_REFERENCES followed = REFERENCES_EMPTY;

    references_add_expr(&direct, clause, NULL);
    references_add_expr(&followed, clause, page->job);
    MAP_FOREACH(entry, &direct.own) {
        if (classad_lookup(page->job, map_key(entry)) != NULL) {
            buffer_add_text(page->out, "; the job's ");
            text_add_printable(page->out, map_key(entry));
            buffer_add_text(page->out, " is ");
            add_value(classad_evaluate(page->job, map_key(entry), NULL), page->out);
        }
    }
    MAP_FOREACH(entry, &direct.target) {
        if (map_get(&followed.target, map_key(entry)) != NULL) {
            add_offer(page, map_key(entry));
        }
    }
}

static void blame_requirements(const struct explanation *page)
{
    ARRAY_FOREACH(score, &page->analysis->clauses) {
        if (score->alone == 0) {
            buffer_add_text(page->out, "waits because no slot satisfies ");
            add_expr(score->clause, page->out);
            add_evidence(page, score->clause);
            return;
        }
    }
    ARRAY_FOREACH(score, &page->analysis->clauses) {
        if (score->together == 0) {
            buffer_add_text(page->out, "waits because no slot that satisfies ");
            add_expr(score->clause, page->out);
            buffer_add_text(page->out, " also satisfies the conditions before it");
            return;
        }
    }
    buffer_add_text(page->out, "waits because its Requirements are true of no slot");
}

/* Adds the job's own record of a reason, if it has one. */
static void add_reason(const struct explanation *page, const char *lead, const char *name)
{
    const char *reason = classad_string(page->job, name, NULL);

    if (reason != NULL) {
        buffer_add_text(page->out, lead);
        text_add_printable(page->out, reason);
    }
}

static enum wait_reason reason_of(const struct classad *job)
{
    return wait_reason_named(classad_string(job, "WaitReason", ""));
}

static void add_reservation(const struct explanation *page)
{
    const time_t start_by = classad_integer(page->job, "ReservedStartBy", 0);
    struct tm local;
    char text[64];

    add_reason(page, ": ", "ReservedSlot");
    if (start_by > 0 && localtime_r(&start_by, &local) != NULL &&
        strftime(text, sizeof(text), "%F %T", &local) > 0) {
        buffer_printf(page->out, "; it should start by %s", text);
    }
}

/* The reasons that only the daemons can know. False for the others, which the slots show in more
 * detail. */
static bool explain_policy(const struct explanation *page)
{
    static const char *const phrases[WAIT_REASON_COUNT] = {
        [WAIT_BEHIND] = "waits behind other users, who have a better claim to what comes free",
        [WAIT_QUOTA] = "waits because of its group's quota or its user's ceiling",
        [WAIT_LIMIT] = "waits because of a concurrency limit",
        [WAIT_RESERVED] = "waits because what is free is reserved for another job",
        [WAIT_RESERVATION] = "holds a reservation, and waits for room on that machine",
        [WAIT_SCHEDD] = "waits because its schedd is asking for no more slots",
    };
    const enum wait_reason reason = reason_of(page->job);

    if (phrases[reason] == NULL) {
        return false;
    }
    buffer_add_text(page->out, phrases[reason]);
    if (reason == WAIT_RESERVATION) {
        add_reservation(page);
    } else {
        add_reason(page, ": ", "WaitReasonDetail");
    }
    return true;
}

static void explain_waiting(const struct explanation *page)
{
    const size_t *verdicts = page->analysis->verdicts;
    const int64_t universe = classad_integer(page->job, "JobUniverse", 0);
    const bool has_match =
        verdicts[REJECTED_BY_JOB] + verdicts[REJECTS_JOB] < page->pool->slots.count;

    if (universe == UNIVERSE_SCHEDULER || universe == UNIVERSE_LOCAL) {
        buffer_add_text(page->out, "needs no slot, and waits for the schedd to start it");
        add_reason(page, ": ", "LastRejMatchReason");
    } else if (page->pool->slots.count == 0) {
        buffer_add_text(page->out, "waits because there are no slots");
    } else if (has_match && explain_policy(page)) {
        return;
    } else if (verdicts[WILLING] > 0) {
        buffer_add_text(page->out, "fits a free slot, and waits for the negotiator to give it one");
        add_reason(page, "; its last refusal was: ", "LastRejMatchReason");
    } else if (verdicts[BUSY_WITH_OWN_JOBS] + verdicts[BUSY_WITH_OTHERS] > 0) {
        buffer_add_text(page->out, "waits its turn, because every slot that could run it is busy");
        buffer_add_text(page->out, verdicts[SET_ASIDE] > 0 ? " or set aside" : "");
    } else if (verdicts[SET_ASIDE] > 0) {
        buffer_add_text(page->out, "waits because every machine that could run it is set aside as "
                                   "broken; condor_status -broken says why");
    } else if (verdicts[REJECTS_JOB] > 0) {
        buffer_add_text(page->out, "waits because every slot that it would take refuses it; ");
        buffer_add_text(page->out, page->analysis->refusals.count > 1 ? "on most, " : "there, ");
        text_add_printable(page->out, page->analysis->refusals.items[0]->condition);
    } else {
        blame_requirements(page);
    }
}

static void add_sentence(const struct explanation *page)
{
    buffer_printf(page->out, "%03d.%03d:  Job ", page->id.cluster, page->id.proc);
    switch (classad_integer(page->job, "JobStatus", JOB_IDLE)) {
    case JOB_IDLE:
        explain_waiting(page);
        break;
    case JOB_HELD:
        buffer_add_text(page->out, "is held.");
        add_reason(page, "\n\nHold reason: ", "HoldReason");
        buffer_add_text(page->out, "\n\n");
        return;
    case JOB_REMOVED:
        buffer_add_text(page->out, "is removed");
        break;
    case JOB_COMPLETED:
        buffer_add_text(page->out, "is completed");
        break;
    case JOB_SUSPENDED:
        buffer_add_text(page->out, "is suspended");
        break;
    default:
        buffer_add_text(page->out, "is running");
    }
    buffer_add_text(page->out, ".\n\n");
}

static void add_verdict(const struct explanation *page)
{
    if (reason_of(page->job) != WAIT_UNKNOWN && reason_of(page->job) != WAIT_SCHEDD) {
        buffer_printf(page->out, "When the negotiator last tried job %d.%03d, its reason was %s",
                      page->id.cluster, page->id.proc, wait_reason_name(reason_of(page->job)));
        add_reason(page, ": ", "WaitReasonDetail");
        buffer_add_text(page->out, ".\n\n");
    }
}

void explain_job(const struct classad *job, const struct slot_pool *pool, bool is_detailed,
                 struct buffer *out)
{
    AUTO_ANALYSIS analysis = { 0 };
    const struct explanation explanation = { job, job_id_of(job), pool, &analysis, out };

    analysis_run(&analysis, job, pool);
    if (is_detailed) {
        add_requirements(&explanation);
        add_attributes(&explanation);
        add_clauses(&explanation);
        add_refusals(&explanation);
        add_verdict(&explanation);
    }
    add_summary(&explanation);
    add_sentence(&explanation);
}
