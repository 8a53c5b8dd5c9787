/* Nothing looks for circular references: one runs into the limit on depth, which ends the whole
 * evaluation. */
#include "lib/classad/evaluate.h"

#include "lib/base/clock.h"
#include "lib/classad/attribute.h"
#include "lib/classad/evaluation.h"
#include "lib/classad/function.h"
#include "lib/classad/limits.h"

static struct value ad_value(const struct scope *scope)
{
    return scope != NULL && scope->ad != NULL ? (struct value){ .type = VALUE_AD, .scope = scope }
                                              : value_undefined();
}

const struct scope *evaluate_outermost(const struct scope *scope)
{
    while (scope->outer != NULL) {
        evaluation_spend(1);
        scope = scope->outer;
    }
    return scope;
}

/* The scope that a keyword names, or NULL. */
static const struct scope *scope_named(enum keyword keyword, const struct scope *scope)
{
    switch (keyword) {
    case KEYWORD_MY:
    case KEYWORD_SELF:
        return scope;
    case KEYWORD_TARGET:
        return evaluate_outermost(scope)->target;
    case KEYWORD_PARENT:
        return scope->outer;
    case KEYWORD_ROOT:
        return evaluate_outermost(scope);
    default:
        return NULL;
    }
}

/* An attribute's expression, or NULL, and the scope in which it was found. */
struct binding {
    const struct expr *expr;
    const struct scope *scope;
};

static inline struct binding look_outwards(const struct name *name, const struct scope *scope)
{
    for (; scope != NULL; scope = scope->outer) {
        const struct expr *expr = attribute_find(scope->ad, name->key).expr;

        if (expr != NULL) {
            return (struct binding){ expr, scope };
        }
        evaluation_spend(1);
    }
    return (struct binding){ 0 };
}

/* For a node that is a name. A bare one may also be the target's. */
static inline struct binding look_up(const struct node *node, const struct scope *scope)
{
    const struct binding near = look_outwards(node->name, scope);

    return near.expr == NULL && node->kind == NODE_NAME && node->detail == KEYWORD_NONE
               ? look_outwards(node->name, scope->target)
               : near;
}

static struct value evaluate_name(const struct node *node, const struct scope *scope)
{
    const struct binding found = look_up(node, scope);

    if (found.expr != NULL) {
        return evaluate_node(EXPR_ROOT(found.expr), found.scope);
    }
    if (node->detail == KEYWORD_CURRENT_TIME) {
        return value_integer(clock_wall_s());
    }
    return ad_value(scope_named(node->detail, scope));
}

/* MY.name or TARGET.name. */
static bool is_sided_name(const struct node *node)
{
    return node->kind == NODE_PATH && node->count == 2 && node_is_side(&node->children[0]) &&
           node->children[1].kind == NODE_MEMBER;
}

const struct expr *evaluate_reference(const struct node *node, const struct scope *scope)
{
    if (is_sided_name(node)) {
        scope = scope_named(node->children[0].detail, scope);
        return look_outwards(node->children[1].name, scope).expr;
    }
    return node->kind == NODE_NAME ? look_up(node, scope).expr : NULL;
}

/* The member of a list is the list of its elements' members. */
static struct value member_of(struct value whole, const struct node *member)
{
    if (whole.type == VALUE_AD) {
        return evaluate_name(member, whole.scope);
    }
    if (whole.type != VALUE_LIST) {
        return whole.type == VALUE_UNDEFINED ? whole : value_error();
    }

    const size_t count = whole.list->count;

    if (!evaluation_spend(count) || evaluation_budget.depth >= EVALUATION_MAX_DEPTH) {
        return evaluation_exhaust();
    }

    struct value *members = evaluation_allocate(count * sizeof(*members));

    evaluation_budget.depth++;
    for (size_t i = 0; i < count; i++) {
        members[i] = member_of(evaluate_item(whole.list, i), member);
    }
    evaluation_budget.depth--;
    return evaluation_list(members, count);
}

static struct value attribute_in(const struct scope *scope, const char *name)
{
    const struct expr *expr = classad_lookup(scope->ad, name);

    return expr != NULL ? evaluate_node(EXPR_ROOT(expr), scope) : value_undefined();
}

static struct value element_of(struct value whole, struct value subscript)
{
    if (whole.type == VALUE_AD && subscript.type == VALUE_STRING) {
        return attribute_in(whole.scope, subscript.string);
    }
    if (whole.type == VALUE_LIST && subscript.type == VALUE_INTEGER &&
        (uint64_t)subscript.integer < whole.list->count) {
        return evaluate_item(whole.list, subscript.integer);
    }
    if (whole.type == VALUE_ERROR || subscript.type == VALUE_ERROR) {
        return value_error();
    }
    return whole.type == VALUE_UNDEFINED || subscript.type == VALUE_UNDEFINED ? value_undefined()
                                                                              : value_error();
}

static struct value evaluate_path(const struct node *node, const struct scope *scope)
{
    const struct node *first = &node->children[0];

    /* Most of matchmaking is these. */
    if (is_sided_name(node)) {
        scope = scope_named(first->detail, scope);
        return scope != NULL ? evaluate_name(&node->children[1], scope) : value_undefined();
    }

    struct value value = node_is_side(first) ? ad_value(scope_named(first->detail, scope))
                                             : evaluate_node(first, scope);

    for (size_t i = 1; i < node->count && evaluation_spend(1); i++) {
        const struct node *step = &node->children[i];

        value = step->kind == NODE_MEMBER ? member_of(value, step)
                                          : element_of(value, evaluate_node(step, scope));
    }
    return value;
}

/* `decisive` is the operand that settles it: true for ||, false for &&. */
static struct value evaluate_logic(const struct node *node, const struct scope *scope,
                                   bool decisive)
{
    bool is_known = true;

    for (size_t i = 0; i < node->count; i++) {
        const struct value truth = operator_truth(evaluate_node(&node->children[i], scope));

        if (truth.type == VALUE_UNDEFINED) {
            is_known = false;
        } else if (truth.type == VALUE_ERROR || truth.boolean == decisive) {
            return truth;
        }
    }
    return is_known ? value_boolean(!decisive) : value_undefined();
}

static struct value evaluate_chain(const struct node *node, const struct scope *scope)
{
    if (node->detail == OP_AND || node->detail == OP_OR) {
        return evaluate_logic(node, scope, node->detail == OP_OR);
    }

    struct value value = evaluate_node(&node->children[0], scope);

    for (size_t i = 1; i < node->count && evaluation_spend(0); i++) {
        const struct node *operand = &node->children[i];

        if (operand->joiner != OP_OTHERWISE) {
            value = operator_binary(operand->joiner, value, evaluate_node(operand, scope));
        } else if (value.type == VALUE_UNDEFINED) {
            value = evaluate_node(operand, scope);
        } else {
            break;
        }
    }
    return value;
}

static struct value evaluate_conditional(const struct node *node, const struct scope *scope)
{
    for (size_t i = 0; i + 1 < node->count; i += 2) {
        const struct value truth = operator_truth(evaluate_node(&node->children[i], scope));

        if (truth.type != VALUE_BOOLEAN) {
            return truth;
        }
        if (truth.boolean) {
            return evaluate_node(&node->children[i + 1], scope);
        }
    }
    return evaluate_node(&node->children[node->count - 1], scope);
}

static struct value open_list(const struct node *node, const struct scope *scope)
{
    struct list *list = evaluation_allocate(sizeof(*list));

    *list = (struct list){ .items = node->children, .count = node->count, .scope = scope };
    return (struct value){ .type = VALUE_LIST, .list = list };
}

static struct value open_ad(const struct node *node, const struct scope *scope)
{
    struct scope *inner = evaluation_allocate(sizeof(*inner));

    *inner = (struct scope){ .ad = node->ad, .outer = scope };
    return ad_value(inner);
}

static struct value evaluate_root_name(const struct node *node, const struct scope *scope)
{
    return evaluate_name(node, evaluate_outermost(scope));
}

static struct value evaluate_parentheses(const struct node *node, const struct scope *scope)
{
    return evaluate_node(node->children, scope);
}

static struct value evaluate_unary(const struct node *node, const struct scope *scope)
{
    return operator_unary(node->detail, evaluate_node(node->children, scope));
}

static struct value stored_value(const struct node *node, const struct scope *scope)
{
    (void)scope;
    return *node->value;
}

static struct value (*const evaluators[])(const struct node *, const struct scope *) = {
    [NODE_NAME] = evaluate_name,
    [NODE_ROOT_NAME] = evaluate_root_name,
    [NODE_AD] = open_ad,
    [NODE_VALUE] = stored_value,
    [NODE_PARENTHESES] = evaluate_parentheses,
    [NODE_UNARY] = evaluate_unary,
    [NODE_CHAIN] = evaluate_chain,
    [NODE_CONDITIONAL] = evaluate_conditional,
    [NODE_PATH] = evaluate_path,
    [NODE_CALL] = function_call,
    [NODE_LIST] = open_list,
};

struct value evaluate_node(const struct node *node, const struct scope *scope)
{
    if (node->kind == NODE_LITERAL) {
        /* A string is paid for here, on behalf of whatever goes on to read it. */
        return evaluation_spend(1 + node->count / EVALUATION_BYTES_PER_STEP) ? node_literal(node)
                                                                             : value_error();
    }
    if (!evaluation_spend(1) || evaluation_budget.depth >= EVALUATION_MAX_DEPTH) {
        return evaluation_exhaust();
    }
    evaluation_budget.depth++;

    const struct value value = evaluators[node->kind](node, scope);

    evaluation_budget.depth--;
    return value;
}

static struct value unless_exhausted(struct value value)
{
    return evaluation_spend(0) ? value : value_error();
}

struct value expr_evaluate(const struct expr *expr, const struct classad *my,
                           const struct classad *target)
{
    if (expr == NULL) {
        return value_undefined();
    }

    const struct node *root = EXPR_ROOT(expr);

    if (root->kind == NODE_LITERAL) {
        return node_literal(root);
    }
    return unless_exhausted(evaluate_node(root, evaluation_start(my, target)));
}

struct value classad_evaluate(const struct classad *my, const char *name,
                              const struct classad *target)
{
    return expr_evaluate(classad_lookup(my, name), my, target);
}

struct value classad_value(const struct classad *ad)
{
    return ad_value(evaluation_start(ad, NULL));
}

bool expr_holds(const struct expr *expr, const struct classad *my, const struct classad *target)
{
    const struct value truth = operator_truth(expr_evaluate(expr, my, target));

    return truth.type == VALUE_BOOLEAN && truth.boolean;
}

bool classad_match(const struct classad *a, const struct classad *b)
{
    const struct name *key = name_find_key("Requirements");
    const struct expr *of_a = attribute_find(a, key).expr;
    const struct expr *of_b = attribute_find(b, key).expr;

    return of_a != NULL && of_b != NULL && expr_holds(of_a, a, b) && expr_holds(of_b, b, a);
}

bool classad_boolean(const struct classad *ad, const char *name, bool otherwise)
{
    value_to_boolean(classad_evaluate(ad, name, NULL), &otherwise);
    return otherwise;
}

int64_t classad_integer(const struct classad *ad, const char *name, int64_t otherwise)
{
    value_to_integer(classad_evaluate(ad, name, NULL), &otherwise);
    return otherwise;
}

double classad_real(const struct classad *ad, const char *name, double otherwise)
{
    value_to_real(classad_evaluate(ad, name, NULL), &otherwise);
    return otherwise;
}

const char *classad_string(const struct classad *ad, const char *name, const char *otherwise)
{
    const struct expr *expr = classad_lookup(ad, name);
    struct value value;

    return expr != NULL && expr_is_literal(expr, &value) && value.type == VALUE_STRING
               ? value.string
               : otherwise;
}

size_t value_list_count(struct value list)
{
    ASSERT(list.type == VALUE_LIST);
    return list.list->count;
}

struct value value_list_item(struct value list, size_t index)
{
    ASSERT(index < value_list_count(list));
    return unless_exhausted(evaluate_item(list.list, index));
}

const struct classad *value_ad(struct value ad)
{
    ASSERT(ad.type == VALUE_AD);
    return ad.scope->ad;
}

struct value value_ad_attribute(struct value ad, const char *name)
{
    ASSERT(ad.type == VALUE_AD);
    return unless_exhausted(attribute_in(ad.scope, name));
}
