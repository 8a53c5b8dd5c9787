#include <sys/mman.h>
#include <unistd.h>

#include "daemons/startd/input_cache.h"
#include "lib/base/memory.h"
#include "tests/unit/testing.h"

enum answer {
    NO_ANSWER,
    MISSING,
    AWAITED,
    FOUND
};

struct asker {
    struct cache_client *client;
    enum answer answer;
};

static void hear(int fd, bool is_awaited, void *context)
{
    struct asker *asker = context;

    assert_int_equal(asker->answer, NO_ANSWER);
    asker->answer = fd >= 0 ? FOUND : is_awaited ? AWAITED : MISSING;
    close_at(&fd);
}

static enum answer ask(struct asker *asker, const char *key, int64_t size)
{
    asker->answer = NO_ANSWER;
    cache_find(asker->client, key, size);
    return asker->answer;
}

static void hand_in(const struct asker *asker, int64_t size)
{
    const int fd = memfd_create("input", MFD_CLOEXEC);

    assert_int_equal(ftruncate(fd, size), 0);
    cache_keep(asker->client, fd);
}

static void fill(struct asker *asker, const char *key, int64_t size)
{
    assert_int_equal(ask(asker, key, size), MISSING);
    assert_int_equal(ask(asker, key, size), AWAITED);
    hand_in(asker, size);
}

static void others_wait_for_the_second_copy_and_one_takes_over_if_that_fails(void **state)
{
    struct input_cache *cache = input_cache_new(100);
    struct asker askers[5];

    (void)state;
    for (size_t i = 0; i < COUNT_OF(askers); i++) {
        static const enum answer first_answers[] = { MISSING, AWAITED, NO_ANSWER, NO_ANSWER,
                                                     NO_ANSWER };

        askers[i].client = cache_client_new(cache, "ana", hear, &askers[i]);
        assert_int_equal(ask(&askers[i], "key", 10), first_answers[i]);
    }
    cache_client_free(TAKE(askers[1].client));
    assert_int_equal(askers[2].answer, AWAITED);
    hand_in(&askers[2], 9);
    assert_int_equal(askers[3].answer, AWAITED);
    hand_in(&askers[3], 10);
    assert_int_equal(askers[4].answer, FOUND);
    for (size_t i = 0; i < COUNT_OF(askers); i++) {
        cache_client_free(askers[i].client);
    }
    input_cache_free(cache);
}

static void it_is_bounded_and_keeps_users_apart(void **state)
{
    struct input_cache *cache = input_cache_new(100);
    struct asker ana = { cache_client_new(cache, "ana", hear, &ana), NO_ANSWER };
    struct asker ben = { cache_client_new(cache, "ben", hear, &ben), NO_ANSWER };

    (void)state;
    fill(&ana, "old", 40);
    fill(&ana, "unused", 40);
    assert_int_equal(ask(&ana, "old", 40), FOUND);
    assert_int_equal(ask(&ben, "old", 40), MISSING);
    fill(&ana, "new", 40);
    assert_int_equal(ask(&ana, "huge", 101), MISSING);
    assert_int_equal(ask(&ana, "huge", 101), MISSING);
    assert_int_equal(ask(&ana, "old", 40), FOUND);
    assert_int_equal(ask(&ana, "new", 40), FOUND);
    assert_int_equal(ask(&ana, "unused", 40), AWAITED);
    cache_client_free(ana.client);
    cache_client_free(ben.client);
    input_cache_free(cache);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(others_wait_for_the_second_copy_and_one_takes_over_if_that_fails),
        cmocka_unit_test(it_is_bounded_and_keeps_users_apart),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
