/* classad_eval - evaluates ClassAd expressions, in an ad that its arguments build up. */
#include <stdio.h>
#include <string.h>

#include "lib/base/array.h"
#include "lib/base/options.h"
#include "lib/base/text.h"
#include "lib/base/tool.h"
#include "lib/classad/ad_reader.h"
#include "lib/classad/evaluate.h"

enum {
    EXIT_BAD_OPTION = 255 /* as HTCondor's */
};

/* Arguments take effect one by one, from the left. */
struct context {
    struct classad *my;
    struct classad *target;
    bool is_quiet;
    bool is_shown; /* `my` has been printed since it last changed */
    bool has_bad_input;
};

static int refuse_input(struct context *context)
{
    context->has_bad_input = true;
    return -1;
}

static int read_first_ad(struct context *context, const char *path, struct classad **ad,
                         struct error *error)
{
    AUTO(ad_reader) *reader = ad_reader_open(path, AD_FORM_AUTO, error);
    struct classad *first = NULL;
    const int found = reader != NULL ? ad_reader_next(reader, &first, error) : -1;

    if (found == 0) {
        error_set(error, "%s holds no ad", path);
    }
    if (found <= 0) {
        return refuse_input(context);
    }
    classad_unref(*ad);
    *ad = first;
    return 0;
}

static int take_my_file(struct option_use *use, struct error *error)
{
    struct context *context = use->target;

    context->is_shown = false;
    return read_first_ad(context, use->value, &context->my, error);
}

static int take_target_file(struct option_use *use, struct error *error)
{
    struct context *context = use->target;

    return read_first_ad(context, use->value, &context->target, error);
}

static void print_line(struct value value)
{
    AUTO_BUFFER text = { 0 };

    value_print_new(value, &text);
    puts(buffer_text(&text));
}

static void evaluate(struct context *context, const struct expr *expr)
{
    if (!context->is_quiet && !context->is_shown) {
        print_line(classad_value(context->my));
        context->is_shown = true;
    }
    print_line(expr_evaluate(expr, context->my, context->target));
}

/* True if the first operator is a lone `=`. */
static bool is_assignment(const char *word)
{
    const char *equals = word + strcspn(word, "=<>!\"([{");

    return *equals == '=' && equals[1] != '=' && text_after(equals, "=?=") == NULL &&
           text_after(equals, "=!=") == NULL;
}

/* Assignments are an ad without its brackets. */
static int take_operand(struct option_use *use, struct error *error)
{
    struct context *context = use->target;
    AUTO_FREE char *bracketed = is_assignment(use->value) ? xasprintf("[%s\n]", use->value) : NULL;
    AUTO(expr) *expr = expr_parse(bracketed != NULL ? bracketed : use->value, SYNTAX_NEW, error);

    if (expr == NULL) {
        error_prefix(error, "cannot read '%.200s'", use->value);
        return refuse_input(context);
    }
    if (expr_ad(expr) != NULL) {
        classad_update(context->my, expr_ad(expr));
        context->is_shown = false;
    } else {
        evaluate(context, expr);
    }
    return 0;
}

/* clang-format off */
static const struct option_row options[] = {
    { .name = "my-file", .alias = "file", .value = "FILE", .apply = take_my_file,
      .help = "start afresh from the first ad in FILE" },
    { .name = "target-file", .value = "FILE", .apply = take_target_file,
      .help = "take the first ad in FILE as TARGET" },
    { .name = "quiet", .apply = option_set_flag, .field = offsetof(struct context, is_quiet),
      .help = "from here on, do not print the ad before a result" },
    { .name = "debug", .apply = option_refuse },
    { 0 },
};
/* clang-format on */

int main(int argc, char **argv)
{
    struct context context = { .my = classad_new() };
    const struct command_line line = {
        .usage = "[OPTION | AD | ASSIGNMENT | EXPRESSION]...",
        .summary = "Evaluates ClassAd expressions, in an ad that the arguments before them build.",
        .groups = (const struct option_group[]){ { options, &context }, { 0 } },
        .operand = take_operand,
    };
    struct error error;
    int status = EXIT_SUCCESS;

    /* After a blank, a negative number is no option. */
    AUTO_STRINGS words = { 0 };

    for (int i = 0; i < argc; i++) {
        const bool is_negation = argv[i][0] == '-' && strspn(argv[i] + 1, "0123456789.( ") > 0;

        ARRAY_PUSH(&words, xasprintf("%s%s", is_negation ? " " : "", argv[i]));
    }
    if (options_parse(&line, strings_terminated(&words), &error) < 0) {
        tool_fail(&error);
        status = context.has_bad_input ? EXIT_FAILURE : EXIT_BAD_OPTION;
    }
    classad_unref(context.my);
    classad_unref(context.target);
    return tool_finish(status);
}
