/* ad_order.h - ads put in order by the values of expressions.
 *
 * Numbers come first, then strings, with the numbers in them compared as numbers (slot2 before
 * slot10), then everything else. Ads that tie stay in the order in which they came. */
#pragma once

#include "lib/base/array.h"
#include "lib/classad/references.h"

struct sort_key {
    struct expr *expr;
    bool is_descending;
};

struct sorted_ad {
    struct classad *ad;
    struct value *values; /* one a key; it owns their strings */
    size_t arrival;
};

/* A zeroed order has no keys and no ads. */
struct ad_order {
    ARRAY(struct sort_key) keys;
    ARRAY(struct sorted_ad) ads;
};

/* Keys are added before any ad is. */
int ad_order_add_key(struct ad_order *order, const char *expression, bool is_descending,
                     struct error *error);
void ad_order_add_references(const struct ad_order *order, struct references *references);

/* Keeps a reference to the ad. */
void ad_order_add(struct ad_order *order, struct classad *ad);
void ad_order_sort(struct ad_order *order);
/* Drops the ads and keeps the keys. */
void ad_order_clear(struct ad_order *order);

void ad_order_release(struct ad_order *order);
