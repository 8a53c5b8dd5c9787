/* Work that is shared among threads is all done once, and no failure is lost. */
#include "tests/unit/testing.h"

#include "lib/transfer/crew.h"

enum {
    MOST_PIECES = 1000
};

struct tally {
    int *calls;
    size_t bad_index;
};

static int count_call(size_t index, const void *context, struct error *error)
{
    const struct tally *tally = context;

    tally->calls[index]++;
    return index == tally->bad_index ? error_set(error, "it failed") : 0;
}

static void each_piece_is_done_once_unless_one_fails(void **state)
{
    static const size_t counts[] = { 0, 1, 4, 9, MOST_PIECES };

    (void)state;
    for (size_t i = 0; i < COUNT_OF(counts); i++) {
        int calls[MOST_PIECES] = { 0 };
        struct tally tally = { calls, SIZE_MAX };
        struct error error = { 0 };

        assert_int_equal(crew_work(counts[i], count_call, &tally, &error), 0);
        for (size_t index = 0; index < MOST_PIECES; index++) {
            assert_int_equal(calls[index], index < counts[i]);
        }
        tally.bad_index = counts[i] / 2;
        assert_int_equal(crew_work(counts[i], count_call, &tally, &error), counts[i] ? -1 : 0);
        assert_string_equal(error.message, counts[i] ? "it failed" : "");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_piece_is_done_once_unless_one_fails),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
