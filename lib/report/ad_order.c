#include "lib/report/ad_order.h"

#include <math.h>
#include <string.h>

#include "lib/classad/evaluate.h"

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

int ad_order_add_key(struct ad_order *order, const char *expression, bool is_descending,
                     struct error *error)
{
    struct expr *expr = expr_parse(expression, SYNTAX_OLD, error);

    if (expr == NULL) {
        return error_prefix(error, "cannot sort by \"%s\"", expression);
    }
    ARRAY_PUSH(&order->keys, (struct sort_key){ expr, is_descending });
    return 0;
}

void ad_order_add_references(const struct ad_order *order, struct references *references)
{
    ARRAY_FOREACH(key, &order->keys) {
        references_add_expr(references, key->expr, NULL);
    }
}

/* The value as a real, as a string of its own, or as undefined. */
static struct value keep(struct value value)
{
    struct value kept = value_undefined();

    if (value.type == VALUE_STRING) {
        kept = value_string(xstrdup(value.string));
    } else if (value_to_real(value, &kept.real) && !isnan(kept.real)) {
        kept.type = VALUE_REAL;
    }
    return kept;
}

void ad_order_add(struct ad_order *order, struct classad *ad)
{
    struct value *values = xcalloc(order->keys.count, sizeof *values);

    for (size_t i = 0; i < order->keys.count; i++) {
        values[i] = keep(expr_evaluate(order->keys.items[i].expr, ad, NULL));
    }
    ARRAY_PUSH(&order->ads, (struct sorted_ad){ classad_ref(ad), values, order->ads.count });
}

static int rank_of(struct value value)
{
    return value.type == VALUE_REAL ? 0 : value.type == VALUE_STRING ? 1 : 2;
}

static int compare_values(struct value a, struct value b)
{
    if (a.type != b.type || a.type == VALUE_UNDEFINED) {
        return rank_of(a) - rank_of(b);
    }
    return a.type == VALUE_REAL ? COMPARE(a.real, b.real) : strverscmp(a.string, b.string);
}

static int compare_ads(const void *first, const void *second, void *context)
{
    const struct sorted_ad *a = first;
    const struct sorted_ad *b = second;
    const struct ad_order *order = context;

    for (size_t i = 0; i < order->keys.count; i++) {
        const int difference = compare_values(a->values[i], b->values[i]);

        if (difference != 0) {
            return order->keys.items[i].is_descending ? -difference : difference;
        }
    }
    return COMPARE(a->arrival, b->arrival);
}

void ad_order_sort(struct ad_order *order)
{
    if (order->ads.count > 1) {
        qsort_r(order->ads.items, order->ads.count, sizeof *order->ads.items, compare_ads, order);
    }
}

void ad_order_clear(struct ad_order *order)
{
    ARRAY_FOREACH(entry, &order->ads) {
        for (size_t i = 0; i < order->keys.count; i++) {
            if (entry->values[i].type == VALUE_STRING) {
                free((char *)entry->values[i].string);
            }
        }
        free(entry->values);
        classad_unref(entry->ad);
    }
    ARRAY_RELEASE(&order->ads);
}

void ad_order_release(struct ad_order *order)
{
    ad_order_clear(order);
    ARRAY_FOREACH(key, &order->keys) {
        expr_unref(key->expr);
    }
    ARRAY_RELEASE(&order->keys);
}
