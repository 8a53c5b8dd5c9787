/* function_ad.c - functions that treat expressions as data, or evaluate them elsewhere. */
#include <string.h>

#include "lib/base/text.h"
#include "lib/classad/function.h"
#include "lib/classad/pattern.h"
#include "lib/classad/printer.h"
#include "lib/classad/walk.h"

enum {
    STEPS_PER_PARSED_BYTE = 8,
    STEPS_PER_WALKED_NODE = 8,
};

struct value function_evaluate_text(const char *text, const struct scope *scope)
{
    struct error ignored;
    struct expr *expr = evaluation_spend((strlen(text) + 1) * STEPS_PER_PARSED_BYTE)
                            ? expr_parse(text, SYNTAX_NEW, &ignored)
                            : NULL;

    if (expr == NULL) {
        return value_error();
    }
    evaluation_keep(expr);
    return evaluate_node(EXPR_ROOT(expr), scope);
}

static struct value evaluate_text(const struct call *call)
{
    return function_evaluate_text(call->arguments[0].string, call->scope);
}

static bool is_reference(const struct node *node)
{
    return node->kind == NODE_NAME || node->kind == NODE_PATH;
}

static struct value unparse(const struct call *call)
{
    if (!is_reference(&call->nodes[0])) {
        return value_error();
    }

    const struct expr *expr = evaluate_reference(&call->nodes[0], call->scope);
    struct buffer *text = evaluation_scratch();

    if (expr != NULL && evaluation_spend(expr_length(expr))) {
        print_tree(EXPR_ROOT(expr), STYLE_NEW, text);
    }
    return evaluation_string(text->data, text->length);
}

static void add_unresolved(struct walk *walk, const struct name *name)
{
    strings_add(walk->context, name_text(name));
    evaluation_spend(name->interned.length);
}

static void add_if_missing(struct walk *walk, const struct name *name, struct attribute found)
{
    if (found.expr == NULL && !text_equal(name_text(name->key), "currenttime")) {
        add_unresolved(walk, name);
    }
}

static int compare_names(const void *a, const void *b)
{
    return strcasecmp(*(char *const *)a, *(char *const *)b);
}

static struct value any_name_matches(const char *text, const struct strings *names)
{
    struct pattern *pattern = pattern_compile(text, "i");
    struct value found = pattern != NULL ? value_boolean(false) : value_error();

    for (size_t i = 0; i < names->count && found.type == VALUE_BOOLEAN && !found.boolean; i++) {
        found = pattern_matches(pattern, names->items[i]);
    }
    return found;
}

static struct value listed_once(const struct strings *names)
{
    struct buffer *text = evaluation_scratch();

    if (names->count > 1) {
        qsort(names->items, names->count, sizeof(*names->items), compare_names);
    }
    for (size_t i = 0; i < names->count; i++) {
        if (i == 0 || compare_names(&names->items[i - 1], &names->items[i]) != 0) {
            buffer_add_text(text, i > 0 ? "," : "");
            buffer_add_text(text, names->items[i]);
        }
    }
    return evaluation_string(text->data, text->length);
}

static struct value unresolved(const struct call *call)
{
    if (!is_reference(&call->nodes[0])) {
        return value_error();
    }

    const struct expr *expr = evaluate_reference(&call->nodes[0], call->scope);
    AUTO_STRINGS names = { 0 };
    struct walk walk = {
        .ad = call->scope->ad,
        .own = add_if_missing,
        .target = add_unresolved,
        .context = &names,
        .trusts_nested_ads = true,
    };

    if (expr == NULL) {
        return value_undefined();
    }
    walk_expr(&walk, expr);
    evaluation_spend(walk.work * STEPS_PER_WALKED_NODE);
    return call->count > 1 ? any_name_matches(call->arguments[1].string, &names)
                           : listed_once(&names);
}

/* Inside a nested ad, with the same way out to the other side that its outermost ad has. */
static struct value evaluate_inside(const struct node *node, struct value ad)
{
    if (ad.type != VALUE_AD) {
        return ad.type == VALUE_UNDEFINED ? ad : value_error();
    }

    struct scope *scope = evaluation_allocate(sizeof(*scope));

    *scope = *ad.scope;
    scope->target = evaluate_outermost(scope)->target;
    return evaluate_node(node, scope);
}

/* The variant is whether to count the results that hold, rather than list them all. */
static struct value evaluate_in_each(const struct call *call)
{
    const struct value ads = call->arguments[1];
    const struct expr *named = evaluate_reference(&call->nodes[0], call->scope);
    const struct node *node = named != NULL ? EXPR_ROOT(named) : &call->nodes[0];
    int64_t holding = 0;

    if (ads.type == VALUE_UNDEFINED) {
        return call->variant ? value_integer(0) : ads;
    }
    if (ads.type != VALUE_LIST) {
        return value_error();
    }

    struct value *results = evaluation_allocate(ads.list->count * sizeof(*results));

    for (size_t i = 0; i < ads.list->count; i++) {
        bool holds = false;

        results[i] = evaluate_inside(node, evaluate_item(ads.list, i));
        holding += value_to_boolean(results[i], &holds) && holds;
    }
    return call->variant ? value_integer(holding) : evaluation_list(results, ads.list->count);
}

const struct function ad_functions[] = {
    { "eval", "T", .apply = evaluate_text, .reads = READS_ANY_NAME },
    { "unparse", "-", .apply = unparse },
    { "unresolved", "-|S", .apply = unresolved },
    { "evalInEachContext", "-.", .apply = evaluate_in_each, false, READS_IN_OTHER_SCOPE },
    { "countMatches", "-.", .apply = evaluate_in_each, true, READS_IN_OTHER_SCOPE },
    { 0 },
};
