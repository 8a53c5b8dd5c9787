#include "daemons/schedd/throttle.h"
#include "lib/base/memory.h"
#include "tests/unit/testing.h"

enum {
    USER_COUNT = 3,
    TURN_COUNT = 40,
    LIMIT = 4
};

struct place {
    struct turn *turn;
    int user;
};

static int count_turns(const struct place *places, int user, bool is_granted)
{
    int count = 0;

    for (int i = 0; i < TURN_COUNT; i++) {
        count += places[i].turn != NULL && (user < 0 || places[i].user == user) &&
                 turn_is_granted(places[i].turn) == is_granted;
    }
    return count;
}

static void every_free_turn_goes_to_a_user_with_the_fewest(void **state)
{
    static const char *const names[USER_COUNT] = { "a", "b", "c" };
    struct place places[TURN_COUNT] = { 0 };
    struct throttle throttle = { 0 };
    struct dice dice = dice_new(4);

    (void)state;
    for (int step = 0; step < 5000; step++) {
        struct place *place = &places[roll(&dice, TURN_COUNT)];

        if (place->turn != NULL) {
            turn_free(TAKE(place->turn));
        } else {
            place->user = roll(&dice, 4) > 0 ? 0 : roll(&dice, USER_COUNT);
            place->turn = throttle_ask(&throttle, names[place->user], place);
        }
        while ((place = throttle_next(&throttle, LIMIT)) != NULL) {
            for (int other = 0; other < USER_COUNT; other++) {
                assert_true(count_turns(places, other, false) == 0 ||
                            count_turns(places, place->user, true) <=
                                count_turns(places, other, true) + 1);
            }
        }
        assert_true(count_turns(places, -1, false) > 0 ? count_turns(places, -1, true) == LIMIT
                                                       : count_turns(places, -1, true) <= LIMIT);
    }
    for (int i = 0; i < TURN_COUNT; i++) {
        turn_free(places[i].turn);
    }
    assert_int_equal(map_count(&throttle.users), 0);
}

static void with_one_turn_users_alternate(void **state)
{
    static const char *const users[] = { "a", "a", "a", "b", "b" };
    static const int order[] = { 0, 3, 1, 4, 2 };
    struct turn *turns[COUNT_OF(users)];
    struct throttle throttle = { 0 };

    (void)state;
    for (size_t i = 0; i < COUNT_OF(users); i++) {
        turns[i] = throttle_ask(&throttle, users[i], &turns[i]);
    }
    for (size_t i = 0; i < COUNT_OF(order); i++) {
        assert_ptr_equal(throttle_next(&throttle, 1), &turns[order[i]]);
        assert_null(throttle_next(&throttle, 1));
        turn_free(turns[order[i]]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_free_turn_goes_to_a_user_with_the_fewest),
        cmocka_unit_test(with_one_turn_users_alternate),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
