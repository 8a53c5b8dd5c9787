/* Maps and heaps against plain arrays, and the edges of buffers, errors and text. */
#include "tests/unit/testing.h"

#include <string.h>

#include "lib/base/error.h"
#include "lib/base/heap.h"
#include "lib/base/map.h"
#include "lib/base/text.h"

enum {
    MEMBERS = 200,
    ROUNDS = 20000
};

struct member {
    int rank;
    bool is_in;
    size_t place;
};

static bool has_lower_rank(const void *a, const void *b)
{
    return ((const struct member *)a)->rank < ((const struct member *)b)->rank;
}

static void heap_keeps_its_least_member_first(void **state)
{
    const struct heap_order order = { has_lower_rank, offsetof(struct member, place) };
    struct member members[MEMBERS] = { 0 };
    struct heap heap = { 0 };
    struct dice dice = dice_new(1);

    (void)state;
    for (int round = 0; round < ROUNDS; round++) {
        struct member *member = &members[roll(&dice, MEMBERS)];

        if (member->is_in && roll(&dice, 2) == 0) {
            heap_remove(&heap, &order, member);
            member->is_in = false;
        } else {
            member->rank = roll(&dice, 1000);
            (member->is_in ? heap_move : heap_add)(&heap, &order, member);
            member->is_in = true;
        }
        for (int i = 0; i < MEMBERS; i++) {
            assert_true(!members[i].is_in || (heap.items[members[i].place] == &members[i] &&
                                              !has_lower_rank(&members[i], heap.items[0])));
        }
    }
    ARRAY_RELEASE(&heap);
}

static void map_ignores_case_and_keeps_order(void **state)
{
    AUTO_MAP map = { .ignores_case = true };
    AUTO_BUFFER keys = { 0 };
    int values[3];

    (void)state;
    assert_null(map_put(&map, "Beta", &values[0]));
    assert_null(map_put(&map, "alpha", &values[1]));
    assert_ptr_equal(map_put(&map, "BETA", &values[2]), &values[0]);
    assert_null(map_get(&map, "bet"));
    MAP_FOREACH(entry, &map) {
        buffer_printf(&keys, "%s ", map_key(entry));
        assert_non_null(map_remove(&map, map_key(entry)));
    }
    assert_string_equal(buffer_text(&keys), "Beta alpha ");
    assert_int_equal(map_count(&map), 0);
}

static void long_error_shows_that_it_was_cut(void **state)
{
    struct error error;

    (void)state;
    error_set(&error, "%2000s", "x");
    error_prefix(&error, "context");
    assert_non_null(text_after(error.message, "context: "));
    assert_string_equal(error.message + sizeof(error.message) - sizeof("..."), "...");
}

static void numbers_are_read_whole_or_not_at_all(void **state)
{
    static const char *const bad[] = {
        "", "1x", "0x10", "1.5", "101", "-1", "99999999999999999999"
    };
    int64_t number = 0;

    (void)state;
    for (size_t i = 0; i < COUNT_OF(bad); i++) {
        assert_false(text_to_integer(bad[i], 0, 100, &number));
    }
    assert_true(text_to_integer("100", 0, 100, &number) && number == 100);
}

static void printable_text_cannot_drive_a_terminal(void **state)
{
    AUTO_BUFFER out = { 0 };

    (void)state;
    text_add_printable(&out, "a\n\x1b[2J\xc2\x9b\xc3\xa9");
    assert_string_equal(buffer_text(&out), "a\\n\\x1b[2J\\u009b\xc3\xa9");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(heap_keeps_its_least_member_first),
        cmocka_unit_test(map_ignores_case_and_keeps_order),
        cmocka_unit_test(long_error_shows_that_it_was_cut),
        cmocka_unit_test(numbers_are_read_whole_or_not_at_all),
        cmocka_unit_test(printable_text_cannot_drive_a_terminal),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
