#include "lib/base/heap.h"

static size_t *place_of(const struct heap_order *order, void *member)
{
    return (size_t *)((char *)member + order->place_offset);
}

static void put(struct heap *heap, const struct heap_order *order, size_t place, void *member)
{
    heap->items[place] = member;
    *place_of(order, member) = place;
}

void heap_move(struct heap *heap, const struct heap_order *order, void *member)
{
    void **items = heap->items;
    size_t place = *place_of(order, member);

    while (place > 0 && order->is_before(member, items[(place - 1) / 2])) {
        put(heap, order, place, items[(place - 1) / 2]);
        place = (place - 1) / 2;
    }
    for (size_t child; (child = 2 * place + 1) < heap->count; place = child) {
        child += child + 1 < heap->count && order->is_before(items[child + 1], items[child]);
        if (!order->is_before(items[child], member)) {
            break;
        }
        put(heap, order, place, items[child]);
    }
    put(heap, order, place, member);
}

void heap_add(struct heap *heap, const struct heap_order *order, void *member)
{
    *place_of(order, member) = heap->count;
    ARRAY_PUSH(heap, member);
    heap_move(heap, order, member);
}

void heap_remove(struct heap *heap, const struct heap_order *order, void *member)
{
    void *last = heap->items[--heap->count];

    if (last != member) {
        *place_of(order, last) = *place_of(order, member);
        heap_move(heap, order, last);
    }
}
