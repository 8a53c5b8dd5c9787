/* An ad that travels as its parent's attributes and then its own. */
#include "lib/classad/evaluate.h"
#include "lib/wire/layers.h"
#include "tests/unit/testing.h"

static struct layer_memory memory;

static struct classad *read_back(const struct buffer *body, size_t length)
{
    struct message message = { .body = body->data, .end = body->data + length };
    struct error error;
    struct classad *ad = layers_next_ad(&message, &memory, &error);

    assert_true(ad != NULL ? !message_has_more(&message) : message.is_malformed);
    return ad;
}

static struct classad *send_child_of(struct classad *parent, int64_t number)
{
    AUTO(classad) *ad = classad_new();
    AUTO_BUFFER body = { 0 };

    classad_set_parent(ad, parent);
    classad_set_integer(ad, "Own", number);
    classad_remove(ad, "Unwanted");
    layers_encode(ad, &body);
    for (size_t length = 0; length < body.length; length++) {
        assert_null(read_back(&body, length));
    }
    return read_back(&body, body.length);
}

static void a_parent_is_shared_for_as_long_as_it_stays_the_same(void **state)
{
    AUTO(classad) *parent = classad_new();

    (void)state;
    classad_set_integer(parent, "Common", 1);
    classad_set_integer(parent, "Unwanted", 1);

    AUTO(classad) *first = send_child_of(parent, 10);
    AUTO(classad) *second = send_child_of(parent, 20);

    classad_set_integer(parent, "Later", 3);

    AUTO(classad) *third = send_child_of(parent, 30);
    AUTO(classad) *orphan = send_child_of(NULL, 40);

    assert_ptr_equal(classad_parent(first), classad_parent(second));
    assert_int_equal(classad_integer(second, "Own", 0), 20);
    assert_int_equal(classad_integer(second, "Common", 0), 1);
    assert_null(classad_lookup(second, "Unwanted"));
    assert_null(classad_lookup(second, "Later"));
    assert_int_equal(classad_integer(third, "Later", 0), 3);
    assert_int_equal(classad_integer(orphan, "Own", 0), 40);
    assert_null(classad_lookup(orphan, "Common"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_parent_is_shared_for_as_long_as_it_stays_the_same),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
