#include "daemons/schedd/transform.h"

#include <string.h>

#include "lib/base/text.h"
#include "lib/classad/evaluate.h"
#include "lib/macro/expand.h"
#include "lib/macro/reader.h"

#define BLANKS " \t"

struct transforms {
    struct config *config;
    struct strings knobs;
};

/* One transform at work on one job. */
struct rewrite {
    struct config *config;
    struct macro_table *macros;
    const struct classad *original;
    struct classad *job; /* a copy, so that nothing is changed until all has gone well */
    bool is_trial;       /* on an empty ad, to check the statements that have no macros */
    bool has_unsafe_text;
    bool is_excluded;    /* by its REQUIREMENTS */
    struct strings lent; /* to the macro language */
};

/* `first` is the statement's first word, and `rest` what follows it. */
typedef int statement_fn(struct rewrite *rewrite, const char *first, const char *rest,
                         struct error *error);

static int check_name(const char *name, struct error *error)
{
    return classad_is_plain_name(name)
               ? 0
               : error_set(error, "\"%s\" is not an attribute's name", name);
}

static int require(struct rewrite *rewrite, const char *first, const char *rest,
                   struct error *error)
{
    AUTO(expr) *condition = expr_parse(rest, SYNTAX_OLD, error);

    (void)first;
    rewrite->is_excluded = condition != NULL && !expr_holds(condition, rewrite->original, NULL);
    return condition ? 0 : -1;
}

static int set(struct rewrite *rewrite, const char *name, const char *text, struct error *error)
{
    return check_name(name, error) < 0 ? -1 : classad_set_text(rewrite->job, name, text, error);
}

static int set_default(struct rewrite *rewrite, const char *name, const char *text,
                       struct error *error)
{
    const struct expr *present = classad_lookup(rewrite->job, name);
    struct value value;

    if (present == NULL || (expr_is_literal(present, &value) && value.type == VALUE_UNDEFINED)) {
        return set(rewrite, name, text, error);
    }
    return 0;
}

static int set_evaluated(struct rewrite *rewrite, const char *name, const char *text,
                         struct error *error)
{
    AUTO(expr) *formula = check_name(name, error) < 0 ? NULL : expr_parse(text, SYNTAX_OLD, error);
    AUTO(expr) *result =
        formula ? expr_from_value(expr_evaluate(formula, rewrite->job, NULL)) : NULL;

    if (result == NULL) {
        return -1;
    }
    classad_set(rewrite->job, name, result);
    return 0;
}

/* Keeps what a user wrote from being expanded in its turn. */
static const char *lend(struct rewrite *rewrite, const char *text)
{
    AUTO_BUFFER escaped = { 0 };

    for (; *text != '\0'; text++) {
        if (*text == '$') {
            buffer_add_text(&escaped, "$(DOLLAR)");
        } else {
            buffer_add_char(&escaped, *text);
        }
    }
    ARRAY_PUSH(&rewrite->lent, buffer_take(&escaped));
    return rewrite->lent.items[rewrite->lent.count - 1];
}

static int define_evaluated(struct rewrite *rewrite, const char *name, const char *text,
                            struct error *error)
{
    AUTO(expr) *formula = expr_parse(text, SYNTAX_OLD, error);
    AUTO_BUFFER shown = { 0 };

    if (formula == NULL) {
        return -1;
    }

    const struct value value = expr_evaluate(formula, rewrite->job, NULL);

    if (value.type == VALUE_STRING) {
        buffer_add_text(&shown, value.string);
    } else {
        value_print(value, &shown);
    }
    return macro_define(rewrite->macros, name, lend(rewrite, buffer_text(&shown)),
                        &(struct macro_origin){ .file = "EVALMACRO" }, error);
}

/* Adds, in pairs, each name that `source` selects and what `pattern` makes of it. */
static int select_names(const struct classad *job, const char *source, const char *pattern,
                        struct strings *pairs, struct error *error)
{
    const size_t length = strlen(source);

    if (length < 2 || source[0] != '/' || source[length - 1] != '/') {
        if (classad_lookup(job, source) != NULL) {
            strings_add(pairs, source);
            strings_add(pairs, pattern);
        }
        return check_name(source, error);
    }

    AUTO(classad) *question = classad_new();
    AUTO_FREE char *regex = xstrndup(source + 1, length - 2);

    classad_set_string(question, "Regex", regex);
    classad_set_string(question, "Pattern", pattern);
    classad_set_formula(
        question, "Answer",
        "regexp(Regex, Name, \"i\") ? regexps(Regex, Name, Pattern, \"i\") : false");
    CLASSAD_FOREACH(attribute, job, CLASSAD_WHOLE) {
        classad_set_string(question, "Name", attribute.name);

        const struct value answer = classad_evaluate(question, "Answer", NULL);

        if (answer.type == VALUE_ERROR) {
            return error_set(error, "%s is not a regular expression", source);
        }
        if (answer.type == VALUE_STRING) {
            strings_add(pairs, attribute.name);
            strings_add(pairs, answer.string);
        }
    }
    return 0;
}

enum move {
    COPIES = 1,
    DELETES = 2
};

static int move(struct rewrite *rewrite, const char *source, const char *pattern, unsigned how,
                struct error *error)
{
    AUTO(classad) *before = classad_copy(rewrite->job);
    AUTO_STRINGS pairs = { 0 };

    if (select_names(before, source, pattern, &pairs, error) < 0) {
        return -1;
    }
    for (size_t i = 0; i < pairs.count && (how & DELETES) != 0; i += 2) {
        classad_remove(rewrite->job, pairs.items[i]);
    }
    for (size_t i = 0; i < pairs.count && (how & COPIES) != 0; i += 2) {
        if (check_name(pairs.items[i + 1], error) < 0) {
            return -1;
        }
        classad_set(rewrite->job, pairs.items[i + 1], classad_lookup(before, pairs.items[i]));
    }
    return 0;
}

static int copy(struct rewrite *rewrite, const char *source, const char *pattern,
                struct error *error)
{
    return move(rewrite, source, pattern, COPIES, error);
}

static int rename_to(struct rewrite *rewrite, const char *source, const char *pattern,
                     struct error *error)
{
    return move(rewrite, source, pattern, COPIES | DELETES, error);
}

static int delete_named(struct rewrite *rewrite, const char *source, const char *rest,
                        struct error *error)
{
    return *rest != '\0' ? error_set(error, "DELETE takes one name")
                         : move(rewrite, source, "", DELETES, error);
}

static const struct statement {
    const char *keyword;
    statement_fn *run;
    bool has_first_word;
} statements[] = {
    { "REQUIREMENTS", require, false },
    { "SET", set, true },
    { "DEFAULT", set_default, true },
    { "EVALSET", set_evaluated, true },
    { "EVALMACRO", define_evaluated, true },
    { "COPY", copy, true },
    { "RENAME", rename_to, true },
    { "DELETE", delete_named, true },
    { "NAME", NULL, false }, /* a label */
};

static int run_statement(struct rewrite *rewrite, const struct statement *statement,
                         const char *text, struct error *error)
{
    AUTO_BUFFER expanded = { 0 };

    if (macro_expand(rewrite->macros, text, NULL, &expanded, NULL, error) < 0) {
        return -1;
    }
    if (rewrite->has_unsafe_text) {
        return error_set(error,
                         "a string of the job that it uses ends in a backslash; remove that");
    }

    const char *start = buffer_text(&expanded) + strspn(buffer_text(&expanded), BLANKS);
    const size_t length = statement->has_first_word ? strcspn(start, BLANKS) : 0;
    AUTO_FREE char *first = xstrndup(start, length);
    const char *rest = start + length + strspn(start + length, BLANKS);

    return statement->run(rewrite, first, rest + (*rest == '='), error);
}

static int take_statement(struct macro_reader *reader, const char *line, void *context,
                          struct error *error)
{
    struct rewrite *rewrite = context;
    const struct macro_origin origin = macro_reader_origin(reader);

    for (size_t i = 0; i < COUNT_OF(statements); i++) {
        const char *text = text_after_nocase(line, statements[i].keyword);

        if (text == NULL || strspn(text, BLANKS) == 0) {
            continue;
        }

        const bool is_skipped =
            rewrite->is_trial ? strchr(text, '$') != NULL : rewrite->is_excluded;

        if (is_skipped || statements[i].run == NULL ||
            run_statement(rewrite, &statements[i], text, error) == 0) {
            return 1;
        }
        return macro_blame(&origin, error);
    }
    return 0;
}

static const char *attribute_text(const char *name, void *context)
{
    struct rewrite *rewrite = context;
    const char *attribute = text_after_nocase(name, "MY.");
    const struct expr *expr = attribute ? classad_lookup(rewrite->job, attribute) : NULL;
    AUTO_BUFFER text = { 0 };
    struct value value;

    if (expr == NULL) {
        return NULL;
    }
    expr_print(expr, SYNTAX_OLD, &text);
    if (!expr_is_literal(expr, &value) || value.type != VALUE_STRING) {
        return lend(rewrite, text.data);
    }
    /* A string comes without its quotes, as in HTCondor. Those within it stay escaped, and only a
     * last backslash could take it beyond the quotes that the transform puts around it. */
    buffer_truncate(&text, text.length - 1);
    rewrite->has_unsafe_text |= text.data[text.length - 1] == '\\';
    return lend(rewrite, text.data + 1);
}

static const char *knob_text(const char *name, void *context)
{
    return config_text(((struct rewrite *)context)->config, name);
}

static int apply(struct config *config, const char *knob, struct classad *job, bool is_trial,
                 struct error *error)
{
    static const struct macro_dialect dialect = { .is_sealed = true,
                                                  .live = attribute_text,
                                                  .fallback = knob_text,
                                                  .statement = take_statement };
    AUTO(classad) *draft = classad_copy(job);
    struct rewrite rewrite = {
        .config = config, .original = job, .job = draft, .is_trial = is_trial
    };
    AUTO(macro_table) *macros = rewrite.macros = macro_table_new(&dialect, &rewrite);
    const int status = macro_read_text(macros, config_raw(config, knob), knob, error);

    strings_release(&rewrite.lent);
    if (status == 0 && !rewrite.is_excluded) {
        AUTO(classad) *changes = classad_difference(job, draft);

        classad_update(job, changes);
    }
    return status;
}

int transforms_read(struct config *config, struct transforms **transforms, struct error *error)
{
    AUTO(classad) *nothing = classad_new();
    AUTO_STRINGS names = { 0 };
    AUTO_STRINGS knobs = { 0 };

    config_list(config, "JOB_TRANSFORM_NAMES", &names);
    ARRAY_FOREACH(name, &names) {
        AUTO_FREE char *knob = xasprintf("JOB_TRANSFORM_%s", *name);

        if (config_raw(config, knob) == NULL) {
            return error_set(error, "%s: JOB_TRANSFORM_NAMES has %s, but %s is not set",
                             config_source(config, "JOB_TRANSFORM_NAMES"), *name, knob);
        }
        if (apply(config, knob, nothing, true, error) < 0) {
            return error_prefix(error, "%s", config_source(config, knob));
        }
        strings_add(&knobs, knob);
    }
    if (knobs.count > 0) {
        *transforms = NEW(struct transforms);
        **transforms = (struct transforms){ config, knobs };
        knobs = (struct strings){ 0 };
    }
    return 0;
}

void transforms_free(struct transforms *transforms)
{
    if (transforms != NULL) {
        strings_release(&transforms->knobs);
        free(transforms);
    }
}

int transforms_apply(const struct transforms *transforms, struct classad *job, struct error *error)
{
    ARRAY_FOREACH(knob, &transforms->knobs) {
        if (apply(transforms->config, *knob, job, false, error) < 0) {
            return error_prefix(error, "the pool's transform cannot be applied");
        }
    }
    return 0;
}
