/* mismatch.c - what keeps a job and the slots apart, and the least change that would join them. */
#include <math.h>
#include <stdio.h>

#include "lib/base/text.h"
#include "lib/classad/clauses.h"
#include "lib/classad/evaluate.h"
#include "lib/classad/references.h"
#include "lib/job/custom_resources.h"
#include "lib/why/topics.h"

enum {
    REFUSALS_SHOWN = 3,
    MOST_CUTS = 8, /* resources at once */
};

/* A job is not told to make do with less than this part of its request, just to start sooner. */
#define TOLERABLE_CUT 0.5
#define SAFE_DISK_PART 0.95

struct cut {
    char resource[CUSTOM_NAME_LIMIT + 1];
    double asked;
    double offered;
};

/* The request that one slot would meet. */
struct compromise {
    const struct classad *slot; /* NULL if there is none */
    double kept;                /* the product of the parts of each amount that are left */
    struct cut cuts[MOST_CUTS];
    size_t count;
};

static struct compromise compromise_with(const struct classad *job, const struct classad *slot)
{
    struct compromise compromise = { slot, 1, .count = 0 };
    AUTO(classad) *modest = classad_new();
    AUTO_STRINGS resources = { 0 };

    classad_set_parent(modest, (struct classad *)job);
    text_split("Cpus Memory Disk", " ", &resources);
    custom_resource_names(slot, &resources);
    ARRAY_FOREACH(resource, &resources) {
        AUTO_FREE char *request = xasprintf("Request%s", *resource);
        struct cut cut = { .offered = floor(classad_real(slot, *resource, 0)) };

        if (value_to_real(classad_evaluate(job, request, slot), &cut.asked) &&
            cut.asked > cut.offered && cut.offered >= 1 && cut.offered < 0x1p53 &&
            compromise.count < MOST_CUTS &&
            snprintf(cut.resource, sizeof(cut.resource), "%s", *resource) <
                (int)sizeof(cut.resource)) {
            classad_set_integer(modest, request, (int64_t)cut.offered);
            compromise.kept *= cut.offered / cut.asked;
            compromise.cuts[compromise.count++] = cut;
        }
    }
    return compromise.count > 0 && classad_match(modest, slot) ? compromise
                                                               : (struct compromise){ 0 };
}

static struct compromise nearest(const struct classad *job, const struct slot_pool *pool,
                                 bool is_for_now)
{
    struct compromise best = { 0 };

    for (size_t place = 0; place < pool->slots.count; place++) {
        const struct pool_slot *slot = &pool->slots.items[place];

        if (!is_for_now ||
            !(bitmap_has(&pool->taken, place) || bitmap_has(&pool->set_aside, place))) {
            const struct compromise next =
                compromise_with(job, is_for_now ? slot->now : slot->whole);

            best = next.slot != NULL && (best.slot == NULL || next.kept > best.kept) ? next : best;
        }
    }
    return best;
}

static void add_amounts(const struct compromise *compromise, bool are_asked, struct buffer *out)
{
    for (size_t i = 0; i < compromise->count; i++) {
        const struct cut *cut = &compromise->cuts[i];
        const double amount = are_asked ? cut->asked : cut->offered;
        const bool is_memory = text_equal(cut->resource, "Memory");

        buffer_add_text(out, i > 0 ? " and " : "");
        if (is_memory || text_equal(cut->resource, "Disk")) {
            buffer_printf(out, "%s of %s", phrase_size(amount * (is_memory ? MIB : KIB)).text,
                          is_memory ? "memory" : "disk");
        } else if (text_equal(cut->resource, "Cpus")) {
            buffer_add_text(out, phrase_count(amount, "core").text);
        } else {
            buffer_printf(out, "%.15g %s", amount, cut->resource);
        }
    }
}

/* A machine's free disk changes all the time, so all of it would soon be too much again. */
static double safe_amount(const struct cut *cut)
{
    if (!text_equal(cut->resource, "Disk")) {
        return cut->offered;
    }

    const double step = fmax(exp2(floor(log2(cut->offered)) - 3), 1);

    return fmax(floor(SAFE_DISK_PART * cut->offered / step), 1) * step;
}

static void add_edit(const struct draft *draft, const struct why_group *group,
                     const struct compromise *compromise)
{
    AUTO_FREE char *selector = selector_of(draft->facts, group);
    AUTO_BUFFER edits = { 0 };

    for (size_t i = 0; i < compromise->count; i++) {
        AUTO_FREE char *name = xasprintf("Request%s", compromise->cuts[i].resource);

        buffer_add_char(&edits, ' ');
        add_shell_word(&edits, name);
        buffer_printf(&edits, " %.0f", safe_amount(&compromise->cuts[i]));
    }
    add_command(draft, "condor_qedit %s%s", selector, buffer_text(&edits));
}

void offer_free_room(const struct draft *draft, const struct why_group *group)
{
    const struct compromise best = nearest(group->example, &draft->facts->pool, true);
    AUTO_BUFFER offered = { 0 };

    if (best.slot != NULL && best.kept >= TOLERABLE_CUT) {
        add_amounts(&best, false, &offered);
        advise(draft, "%s has room now for a job that makes do with %s:",
               classad_string(best.slot, "Name", "A slot"), buffer_text(&offered));
        add_edit(draft, group, &best);
    }
}

static struct phrase who_cannot(const struct draft *draft)
{
    struct phrase phrase;

    if (draft->jobs->count > 1 && draft->jobs->count == draft->facts->jobs.count) {
        (void)snprintf(phrase.text, sizeof(phrase.text), "None of the %zu jobs can",
                       draft->jobs->count);
    } else {
        (void)snprintf(phrase.text, sizeof(phrase.text), "%.56s cannot", draft->who.text);
    }
    return phrase;
}

static void blame_request(const struct draft *draft, const struct why_group *group,
                          const struct compromise *best)
{
    AUTO_BUFFER asked = { 0 };
    AUTO_BUFFER offered = { 0 };

    add_amounts(best, true, &asked);
    add_amounts(best, false, &offered);
    conclude(draft, "impossible-request", TROUBLE,
             "%s run in this pool: %s ask%s for %s, and no slot that suits %s is that large.",
             who_cannot(draft).text, group->is_varied ? "the first" : draft->say.it,
             group->is_varied ? "s" : draft->say.s, buffer_text(&asked), draft->say.them);
    add_evidence(draft, "The nearest is %s, which has %s when it is empty.",
                 classad_string(best->slot, "Name", "a slot"), buffer_text(&offered));
    advise(draft, "If that is enough, ask for no more:");
    add_edit(draft, group, best);
}

static char *text_of(const struct expr *expr)
{
    AUTO_BUFFER text = { 0 };

    expr_print(expr, SYNTAX_OLD, &text);
    return buffer_take(&text);
}

static char *value_of(const struct classad *ad, const char *name, const struct classad *other)
{
    AUTO_BUFFER text = { 0 };

    value_print(classad_evaluate(ad, name, other), &text);
    return buffer_take(&text);
}

/* Says what the slots have for an attribute. */
static void survey(const struct draft *draft, const struct classad *job, const char *name)
{
    const struct slot_pool *pool = &draft->facts->pool;
    struct suggestion suggestion = { .word = name };
    AUTO_TALLY values = { 0 };
    double least = INFINITY;
    double most = -INFINITY;

    ARRAY_FOREACH(slot, &pool->slots) {
        AUTO_FREE char *value = value_of(slot->whole, name, job);
        double number;

        tally_add(&values, value, 1);
        if (text_to_real(value, &number)) {
            least = fmin(least, number);
            most = fmax(most, number);
        }
    }
    if (least < most) {
        add_evidence(draft, "%s is from %.15g to %.15g on the slots.", name, least, most);
        return;
    }

    AUTO_FREE char *list = tally_list(&values);

    if (!text_equal(list, "undefined")) {
        add_evidence(draft, "%s is %s on %s.", name, list,
                     map_count(&values.amounts) == 1 ? "every slot" : "the slots");
        return;
    }
    CLASSAD_FOREACH(attribute, pool->slots.items[0].whole, CLASSAD_WHOLE) {
        suggestion_offer(&suggestion, attribute.name);
    }
    add_evidence(draft, "No slot has an attribute %s%s%s.", name,
                 suggestion.best ? "; there is one called " : "", suggestion.best ?: "");
}

static void cite_values(const struct draft *draft, const struct map *names, const char *whose,
                        const struct classad *ad, const struct classad *other)
{
    MAP_FOREACH(entry, names) {
        if (classad_lookup(ad, map_key(entry)) != NULL) {
            AUTO_FREE char *value = value_of(ad, map_key(entry), other);

            add_evidence(draft, "The %s's %s is %s.", whose, map_key(entry), value);
        }
    }
}

/* The job's Requirements without that clause, if some slot would then run it; else NULL. */
static struct expr *relaxed(const struct draft *draft, const struct classad *job,
                            const struct analysis *analysis, const struct expr *clause)
{
    AUTO(classad) *changed = classad_flatten(job);
    AUTO(expr) *rest = NULL;
    AUTO_ANALYSIS after = { 0 };

    ARRAY_FOREACH(score, &analysis->clauses) {
        if (score->clause != clause) {
            AUTO(expr) *before = rest;

            rest = expr_and(before, score->clause);
        }
    }
    rest = rest ?: expr_from_value(value_boolean(true));
    classad_set(changed, "Requirements", rest);
    analysis_run(&after, changed, &draft->facts->pool);
    return after.verdicts[REJECTED_BY_JOB] + after.verdicts[REJECTS_JOB] <
                   draft->facts->pool.slots.count
               ? TAKE(rest)
               : NULL;
}

static void advise_on_clause(const struct draft *draft, const struct why_group *group,
                             const struct analysis *analysis, const struct expr *clause)
{
    AUTO(expr) *rest = relaxed(draft, group->example, analysis, clause);
    AUTO_FREE char *selector = selector_of(draft->facts, group);
    AUTO_BUFFER word = { 0 };

    if (rest == NULL) {
        advise(draft, "That condition is not the only obstacle. See how each one fares:");
        add_command(draft, "condor_q -better-analyze %s",
                    phrase_id(job_id_of(group->example)).text);
        return;
    }

    AUTO_FREE char *text = text_of(rest);

    add_shell_word(&word, text);
    advise(draft, "Mend that condition. Without it, there are slots that would do:");
    add_command(draft, "condor_qedit %s Requirements %s", selector, buffer_text(&word));
}

static const struct clause_score *culprit_of(const struct analysis *analysis)
{
    const struct clause_score *culprit = NULL;

    ARRAY_FOREACH(score, &analysis->clauses) {
        if (score->alone == 0) {
            return score;
        }
        culprit = culprit == NULL && score->together == 0 ? score : culprit;
    }
    return culprit;
}

/* Without such a condition, a job would only be turned away later. */
static bool blame_runtimes(const struct draft *draft, const struct clause_score *culprit,
                           const char *text)
{
    static const struct {
        const char *clause;
        const char *advice;
    } needs[] = {
        { "TARGET.HasContainer", "install Apptainer, or for a folder bubblewrap" },
        { "TARGET.HasSandboxImage", "install Apptainer or bubblewrap" },
        { "TARGET.HasSIF", "install Apptainer; bubblewrap runs only an image that is a folder" },
        { "TARGET.HasDocker", "install Apptainer, which runs Docker's images here" },
        { "TARGET.HasDockerURL", "install Apptainer, which runs Docker's images here" },
    };
    const struct slot_pool *pool = &draft->facts->pool;

    for (size_t i = 0; i < COUNT_OF(needs) && culprit->alone == 0 && pool->slots.count > 0; i++) {
        if (text_equal_nocase(text, needs[i].clause)) {
            conclude(draft, "no-runtime", TROUBLE,
                     "%s run in this pool: no machine has a container runtime for %s image (%s).",
                     who_cannot(draft).text, draft->say.its, text);
            cite(draft, "One of them says",
                 classad_string(pool->slots.items[0].whole, "ContainerTrouble", NULL));
            advise(draft, "Ask the administrator to %s. To see what each machine has found:",
                   needs[i].advice);
            add_command(draft, "condor_status -af Machine ContainerRuntime ContainerTrouble");
            return true;
        }
    }
    return false;
}

static void blame_requirements(const struct draft *draft, const struct why_group *group,
                               const struct analysis *analysis)
{
    const struct clause_score *culprit = culprit_of(analysis);
    AUTO_REFERENCES references = REFERENCES_EMPTY;
    AUTO_FREE char *text = culprit ? text_of(culprit->clause) : xstrdup("Requirements");

    if (culprit != NULL && blame_runtimes(draft, culprit, text)) {
        return;
    }
    conclude(draft, "requirements", TROUBLE,
             "%s run in this pool: no slot meets %s condition %s%s.", who_cannot(draft).text,
             draft->say.its, text,
             culprit && culprit->alone > 0 ? " together with the others" : "");
    if (culprit == NULL) {
        return;
    }

    bool is_request = false;

    references_add_expr(&references, culprit->clause, group->example);
    MAP_FOREACH(entry, &references.own) {
        is_request |= text_after_nocase(map_key(entry), "Request") != NULL;
    }
    cite_values(draft, &references.own, "job", group->example, NULL);
    MAP_FOREACH(entry, &references.target) {
        survey(draft, group->example, map_key(entry));
    }
    /* Without its condition, a request could be passed over in silence. */
    if (is_request) {
        advise(draft, "No machine that suits the job offers that. Submit it without that request, "
                      "or to another pool.");
    } else {
        advise_on_clause(draft, group, analysis, culprit->clause);
    }
}

static void blame_machines(const struct draft *draft, const struct classad *job,
                           const struct analysis *analysis)
{
    const struct refusal *first = analysis->refusals.items[0];
    const struct classad *slot = draft->facts->pool.slots.items[first->place].whole;
    AUTO_REFERENCES references = REFERENCES_EMPTY;
    AUTO_BUFFER name = { 0 };

    conclude(draft, "refused", TROUBLE,
             "%s wait%s because every machine that suits %s refuses %s: %s%s.", draft->who.text,
             draft->say.s, draft->say.them, draft->say.them,
             analysis->refusals.count > 1 ? "on most, " : "", first->condition);
    if (first->clause != NULL) {
        references_add_expr(&references, first->clause, slot);
    }
    cite_values(draft, &references.own, "slot", slot, job);
    cite_values(draft, &references.target, "job", job, slot);
    MAP_FOREACH(entry, &references.target) {
        if (classad_lookup(job, map_key(entry)) == NULL) {
            add_evidence(draft,
                         "The job has no attribute %s; a submit file would set it as +%s = VALUE.",
                         map_key(entry), map_key(entry));
        }
    }
    for (size_t i = 1; i < analysis->refusals.count && i < REFUSALS_SHOWN; i++) {
        add_evidence(draft, "On %s, %s.",
                     phrase_count((double)analysis->refusals.items[i]->slots, "other slot").text,
                     analysis->refusals.items[i]->condition);
    }
    add_shell_word(&name, classad_string(slot, "Name", ""));
    advise(
        draft,
        "That rule is the machine owner's. Meet it if you can, or ask them. This shows all of it:");
    add_command(draft, "condor_status %s -af:r Start", buffer_text(&name));
}

void explain_mismatch(const struct draft *draft, const struct why_group *group,
                      const struct analysis *analysis)
{
    const struct compromise best = nearest(group->example, &draft->facts->pool, false);

    if (best.slot != NULL) {
        blame_request(draft, group, &best);
    } else if (analysis->refusals.count > 0) {
        blame_machines(draft, group->example, analysis);
    } else {
        blame_requirements(draft, group, analysis);
    }
}
