#include "tools/condor_resubmit/edits.h"

#include <string.h>

#include "lib/base/tool.h"
#include "lib/base/words.h"
#include "lib/classad/clauses.h"
#include "lib/classad/evaluate.h"
#include "lib/job/environment.h"
#include "lib/submit/command.h"

/* What commands set besides the attribute of their row. A value that is the stand-in's too shows
 * in no difference, and has to replace the job's all the same. */
static const struct {
    const char *commands;
    const char *attributes;
} reaches[] = {
    { "arguments shell", "Args Arguments" },
    { "executable shell", "Cmd TransferExecutable" },
    { "input", "In TransferIn" },
    { "output", "Out TransferOut" },
    { "error", "Err TransferErr" },
    { "rank", "Rank" },
};

/* What the stand-in has to share with the job, since other commands build on it. */
static const char *const foundations[][2] = {
    { "universe", "JobUniverse" },
    { "initialdir", "Iwd" },
    { "should_transfer_files", "ShouldTransferFiles" },
    { "max_retries", "JobMaxRetries" },
    { "success_exit_code", "JobSuccessExitCode" },
};

/* Measured on the stand-in's files, and so no truer than the job's own. */
#define MEASURES "ExecutableSize ImageSize DiskUsage TransferInputSizeMB"

static char *name_in(const char *line)
{
    AUTO_FREE char *name = xstrndup(line, strcspn(line, "="));

    return xstrdup(text_trim(name));
}

/* NULL unless the name is +Attribute or MY.Attribute. */
static const char *attribute_in(const char *name)
{
    return text_after(name, "+") ?: text_after_nocase(name, "MY.");
}

int edits_add(struct edits *edits, const char *line, struct error *error)
{
    AUTO_FREE char *name = name_in(line);
    struct suggestion suggestion = { .word = name };
    enum spelling unused;

    if (strchr(line, '=') == NULL || strchr(line, '\n') != NULL) {
        return error_set(error, "\"%s\" is no edit; write one COMMAND=VALUE", line);
    }
    if (attribute_in(name) != NULL || command_named(name, &unused) != NULL) {
        strings_add(&edits->lines, line);
        return 0;
    }
    command_suggest(&suggestion);
    if (suggestion.best != NULL) {
        return error_set(error, "%s is no submit command; did you mean %s?", name, suggestion.best);
    }
    return error_set(error,
                     "%s is no submit command, and the variables of the submit file are gone; "
                     "set the command that read it, or write +%s for an attribute",
                     name, name);
}

struct trial {
    struct edits *edits;
    bool is_quiet;
    struct classad *ad;
};

static struct classad *on_begin(void *context, struct error *error)
{
    (void)error;
    return classad_ref(((struct trial *)context)->edits->grant);
}

static int on_job(const struct classad *job, int32_t proc, void *context, struct error *error)
{
    (void)proc;
    (void)error;
    ((struct trial *)context)->ad = classad_flatten(job);
    return 0;
}

static void on_warning(const char *message, void *context)
{
    if (!((struct trial *)context)->is_quiet) {
        tool_warn("%s", message);
    }
}

static struct classad *try_stand_in(struct edits *edits, const struct classad *job, int32_t proc,
                                    bool is_edited, struct error *error)
{
    static const struct submit_hooks hooks = { .begin = on_begin,
                                               .add_job = on_job,
                                               .warn = on_warning };
    struct trial trial = { edits, !is_edited || edits->has_warned, NULL };
    AUTO_STRINGS lines = { 0 };

    strings_add(&lines, "executable = /bin/true");
    for (size_t i = 0; i < COUNT_OF(foundations); i++) {
        if (classad_lookup(job, foundations[i][1]) != NULL) {
            ARRAY_PUSH(&lines, xasprintf("%s = $(MY.%s)", foundations[i][0], foundations[i][1]));
        }
    }

    const struct submit_request request = {
        .config = edits->config,
        .hooks = &hooks,
        .context = &trial,
        .before = lines,
        .appended = is_edited ? edits->lines : (struct strings){ 0 },
        .queue = "",
        .first_proc = proc,
        .model = job,
        /* The job may be moving out of a folder that is gone. */
        .skips_file_checks = !is_edited,
    };

    if (submit_read(&request, NULL, error) < 0) {
        classad_unref(TAKE(trial.ad));
    }
    edits->has_warned |= is_edited;
    return trial.ad;
}

static void take_over(struct classad *job, const struct classad *edited, const char *attributes)
{
    AUTO_STRINGS names = { 0 };

    text_split(attributes, " ", &names);
    ARRAY_FOREACH(name, &names) {
        const struct expr *expr = classad_lookup(edited, *name);

        if (expr != NULL) {
            classad_set(job, *name, expr);
        } else {
            classad_remove(job, *name);
        }
    }
}

static void take_over_named(struct classad *job, const struct classad *edited, const char *line)
{
    AUTO_FREE char *name = name_in(line);
    enum spelling unused;
    const struct submit_command *command = attribute_in(name) ? NULL : command_named(name, &unused);
    AUTO_FREE char *attribute = command ? command_attribute(command, name) : NULL;

    take_over(job, edited, attribute_in(name) ?: attribute ?: "");
    for (size_t i = 0; i < COUNT_OF(reaches) && command != NULL; i++) {
        if (word_is_among(command->name, reaches[i].commands)) {
            take_over(job, edited, reaches[i].attributes);
        }
    }
}

static void split_requirements(const struct classad *ad, struct exprs *clauses)
{
    const struct expr *requirements = classad_lookup(ad, "Requirements");

    if (requirements != NULL) {
        expr_split_clauses(requirements, clauses);
    }
}

static bool has_clause(const struct exprs *clauses, const struct expr *wanted)
{
    bool is_there = false;

    ARRAY_FOREACH(clause, clauses) {
        is_there |= expr_equal(*clause, wanted);
    }
    return is_there;
}

/* The job loses the clauses that the stand-in has lost, and gains those that it has gained. */
static int merge_requirements(struct classad *job, const struct classad *plain,
                              const struct classad *edited, struct error *error)
{
    AUTO_EXPRS own = { 0 };
    AUTO_EXPRS before = { 0 };
    AUTO_EXPRS after = { 0 };
    AUTO(expr) *merged = expr_from_value(value_boolean(true));
    bool is_first = true;

    split_requirements(job, &own);
    split_requirements(plain, &before);
    split_requirements(edited, &after);
    ARRAY_FOREACH(clause, &after) {
        if (!has_clause(&before, *clause) && !has_clause(&own, *clause)) {
            ARRAY_PUSH(&own, expr_ref(*clause));
        }
    }
    ARRAY_FOREACH(clause, &own) {
        if (has_clause(&after, *clause) || !has_clause(&before, *clause)) {
            AUTO(expr) *so_far = TAKE(merged);

            merged = expr_and(is_first ? NULL : so_far, *clause);
            is_first = false;
        }
        if (merged == NULL) {
            return error_set(error, "its requirements would be too large");
        }
    }
    classad_set(job, "Requirements", merged);
    return 0;
}

/* A later variable hides an earlier one. */
static int merge_environment(struct classad *job, const struct classad *edited, struct error *error)
{
    AUTO_STRINGS entries = { 0 };
    AUTO_BUFFER text = { 0 };

    if (environment_from_ad(job, &entries, error) < 0 ||
        environment_from_ad(edited, &entries, error) < 0) {
        return -1;
    }
    ARRAY_FOREACH(entry, &entries) {
        words_add(&text, *entry);
    }
    classad_remove(job, "Env");
    classad_set_string(job, "Environment", buffer_text(&text));
    return 0;
}

int edits_apply(struct edits *edits, struct classad *job, int32_t proc, struct error *error)
{
    if (edits->lines.count == 0) {
        return 0;
    }

    AUTO(classad) *edited = try_stand_in(edits, job, proc, true, error);
    AUTO(classad) *plain = edited ? try_stand_in(edits, job, proc, false, error) : NULL;
    AUTO(classad) *changes = plain ? classad_difference(plain, edited) : NULL;

    if (changes == NULL ||
        (classad_lookup(changes, "Requirements") &&
         merge_requirements(job, plain, edited, error) < 0) ||
        (classad_lookup(changes, "Environment") && merge_environment(job, edited, error) < 0)) {
        return -1;
    }
    CLASSAD_FOREACH(attribute, changes, CLASSAD_OWN) {
        if (!word_is_among(attribute.name, MEASURES " Requirements Environment")) {
            take_over(job, edited, attribute.name);
        }
    }
    ARRAY_FOREACH(line, &edits->lines) {
        take_over_named(job, edited, *line);
    }
    return 0;
}
