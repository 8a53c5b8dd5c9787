/* A starter's count of its lease never outlasts the schedd's, however late a shadow's word is. */
#include "tests/unit/testing.h"

#include "daemons/starter/lease.h"

enum {
    LEASE_MS = 10000
};

static void test_a_late_echo_counts_from_when_its_heartbeat_left(void **state)
{
    struct lease lease = { .length_ms = LEASE_MS, .start_ms = 1000 };

    (void)state;
    lease_note_echo(&lease, 3000, 9000);
    assert_int_equal(lease.start_ms, 3000);
    lease_note_echo(&lease, 2000, 9500);
    assert_int_equal(lease.start_ms, 3000);
    lease_note_echo(&lease, INT64_MAX, 9600);
    assert_int_equal(lease.start_ms, 9600);
}

static void test_an_order_counts_from_when_its_connection_was_made(void **state)
{
    struct lease lease = { .start_ms = 1000, .connected_ms = 4000, .reported_ms = 5000 };

    (void)state;
    lease_note_order(&lease);
    assert_int_equal(lease.start_ms, 4000);
}

static void test_a_run_counts_from_the_end_of_the_last_and_is_refused_long_after(void **state)
{
    struct lease lease = { .length_ms = 100 * (int64_t)LEASE_MS, .reported_ms = 50000 };

    (void)state;
    assert_false(lease_begin_run(&lease, LEASE_MS, 50000 + LEASE_MS));
    assert_int_equal(lease.length_ms, 100 * LEASE_MS);
    assert_true(lease_begin_run(&lease, LEASE_MS, 50000 + LEASE_MS / 2));
    assert_int_equal(lease.start_ms + lease.length_ms, 50000 + LEASE_MS);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_a_late_echo_counts_from_when_its_heartbeat_left),
        cmocka_unit_test(test_an_order_counts_from_when_its_connection_was_made),
        cmocka_unit_test(test_a_run_counts_from_the_end_of_the_last_and_is_refused_long_after),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
