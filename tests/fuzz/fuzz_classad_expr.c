/* Any text is refused, or parses to an expression that prints, parses again to the same value, and
 * evaluates within its limits. */
#include "lib/base/text.h"
#include "lib/classad/clauses.h"
#include "lib/classad/evaluate.h"
#include "lib/classad/references.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Returns false if the value may differ from one time to the next. */
static bool exercise(const struct expr *expr, struct buffer *exact, struct buffer *value)
{
    AUTO(classad) *my = classad_new();
    AUTO(classad) *target = classad_new();
    AUTO_REFERENCES references = REFERENCES_EMPTY;
    AUTO_EXPRS clauses = { 0 };

    classad_set(my, "Again", expr);
    classad_set_integer(my, "N", 3);
    classad_set_formula(target, "Ads", "{ [ x = N ], [ x = \"a, b\" ] }");
    references_add_expr(&references, expr, my);
    expr_split_clauses(expr, &clauses);
    expr_print(expr, SYNTAX_NEW, exact);
    expr_print(expr, SYNTAX_OLD, value);

    const struct value result = expr_evaluate(expr, my, target);

    value_print(result, value);
    expr_unref(expr_from_value(result));
    return !references.is_volatile && !references.is_open;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_FREE char *text = xstrndup((const char *)data, size);
    AUTO_BUFFER exact = { 0 };
    AUTO_BUFFER value = { 0 };
    AUTO_BUFFER exact_again = { 0 };
    AUTO_BUFFER value_again = { 0 };
    struct error error;
    struct expr *expr = expr_parse(text, size % 2 ? SYNTAX_OLD : SYNTAX_NEW, &error);

    if (expr == NULL) {
        return 0;
    }

    const bool is_steady = exercise(expr, &exact, &value);

    expr_unref(expr);
    expr_forget_unused();
    expr = expr_parse(buffer_text(&exact), SYNTAX_NEW, &error);
    ASSERT(expr != NULL);
    exercise(expr, &exact_again, &value_again);
    expr_unref(expr);
    ASSERT(text_equal(buffer_text(&exact), buffer_text(&exact_again)));
    ASSERT(!is_steady || text_equal(buffer_text(&value), buffer_text(&value_again)));
    return 0;
}
