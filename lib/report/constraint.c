#include "lib/report/constraint.h"

#include "lib/classad/clauses.h"

static int narrow(struct expr **constraint, const char *text, enum classad_syntax syntax,
                  struct error *error)
{
    AUTO(expr) *condition = expr_parse(text, syntax, error);

    if (condition == NULL) {
        return error_prefix(error, "cannot read the constraint \"%.200s\"", text);
    }
    struct expr *both = expr_and(*constraint, condition);

    if (both == NULL) {
        return error_set(error, "the constraints together are too large for one expression");
    }
    expr_unref(*constraint);
    *constraint = both;
    return 0;
}

int constraint_narrow(struct expr **constraint, const char *text, struct error *error)
{
    return narrow(constraint, text, SYNTAX_OLD, error);
}

int constraint_narrow_to_names(struct expr **constraint, const char *formula,
                               const struct strings *names, struct error *error)
{
    AUTO_BUFFER text = { 0 };

    for (size_t i = 0; i < names->count; i++) {
        AUTO(expr) *name = expr_from_value(value_string(names->items[i]));

        buffer_add_text(&text, i == 0 ? "(" : " || (");
        for (const char *cursor = formula; *cursor != '\0'; cursor++) {
            if (*cursor == '$') {
                expr_print(name, SYNTAX_NEW, &text);
            } else {
                buffer_add_char(&text, *cursor);
            }
        }
        buffer_add_char(&text, ')');
    }
    return names->count == 0 ? 0 : narrow(constraint, buffer_text(&text), SYNTAX_NEW, error);
}
