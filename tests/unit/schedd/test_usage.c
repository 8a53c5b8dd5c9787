/* What reports of usage do to a job's ad, and which request a job gets that has outgrown its own.
 */
#include "tests/unit/testing.h"

#include <string.h>

#include "daemons/schedd/regrowth.h"
#include "daemons/schedd/run_figures.h"
#include "lib/base/text.h"
#include "lib/classad/evaluate.h"
#include "lib/job/usage.h"

/* From "A=1;B=2". */
static struct classad *ad_of(const char *text)
{
    struct classad *ad = classad_new();
    AUTO_STRINGS entries = { 0 };

    text_split(text, ";", &entries);
    ARRAY_FOREACH(entry, &entries) {
        char *formula = *entry;
        const char *name = strsep(&formula, "=");

        classad_set_formula(ad, name, formula);
    }
    return ad;
}

static void test_the_next_request(void **state)
{
    static const struct {
        const char *job;
        int64_t next; /* 0 for a hold */
    } cases[] = {
        { "", 0 },
        { "RetryRequestMemory={200,1000,4000}", 1000 },
        { "RetryRequestMemory={200,256}", 0 },
        { "RetryRequestMemory={\"x\",300};RetryRequestMemoryMax=9000", 300 },
        { "RetryRequestMemoryIncrease=1000", 1150 },
        { "RetryRequestMemoryIncrease=1000;NumMemoryRetries=1", 0 },
        { "RetryRequestMemoryIncrease=50", 300 },
        { "RetryRequestMemoryIncrease=512*2;RetryRequestMemoryMax=9000;NumMemoryRetries=1", 1174 },
        { "RetryRequestMemoryIncrease=RequestMemory*4;RetryRequestMemoryMax=500", 500 },
        { "RetryRequestMemoryIncrease=RequestMemory*4;RetryRequestMemoryMax=256", 0 },
        { "RetryRequestMemoryIncrease=RequestMemory*2.001", 301 },
        { "RetryRequestMemoryIncrease=RequestMemory;RetryRequestMemoryMax=500", 0 },
        { "RetryRequestMemoryIncrease=-5", 0 },
        { "RetryRequestMemoryIncrease=1e300", 0 },
        { "RetryRequestMemoryMax=TARGET.LargestMemory", 8000 },
    };
    AUTO(classad) *failure = ad_of("HoldReasonCode=34;HoldReasonSubCode=102;LargestMemory=8000");

    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        AUTO_FREE char *text =
            xasprintf("RequestMemory=150;MemoryProvisioned=256;%s", cases[i].job);
        AUTO(classad) *job = ad_of(text);
        AUTO_FREE char *words = regrowth_raise_request(job, failure);

        assert_int_equal(words != NULL, cases[i].next != 0);
        assert_int_equal(classad_integer(job, "RequestMemory", 0), words ? cases[i].next : 150);
    }
}

static void test_another_hold_is_not_retried(void **state)
{
    AUTO(classad) *job = ad_of("RequestMemory=1;MemoryProvisioned=1;RetryRequestMemory={200}");
    AUTO(classad) *failure = ad_of("HoldReasonCode=13;HoldReasonSubCode=102");

    (void)state;
    assert_null(regrowth_raise_request(job, failure));
}

static void test_a_starter_is_believed_only_of_figures(void **state)
{
    AUTO(classad) *job = classad_new();
    AUTO(classad) *usage = ad_of("Cmd=\"/bin/sh\";MemoryUsage=7;DiskUsage=1e99;RemoteSysCpu=\"x\";"
                                 "RemoteUserCpu=time();LargestProcesses=4");

    (void)state;
    usage_copy(usage, job);
    assert_int_equal(classad_own_count(job), 1);
    assert_int_equal(classad_integer(job, "MemoryUsage", 0), 7);
}

static void test_launches_of_one_run_add_up(void **state)
{
    AUTO(classad) *earlier = ad_of("MemoryUsage=9;RemoteUserCpu=2.0;NumPids=5");
    AUTO(classad) *usage = ad_of("MemoryUsage=7;RemoteUserCpu=1.0;NumPids=1");

    (void)state;
    usage_include(usage, earlier);
    assert_int_equal(classad_integer(usage, "MemoryUsage", 0), 9);
    assert_int_equal(classad_integer(usage, "RemoteUserCpu", 0), 3);
    assert_int_equal(classad_integer(usage, "NumPids", 0), 1);
}

static void test_image_size_forgets_the_estimate_but_not_an_earlier_run(void **state)
{
    AUTO(classad) *job = ad_of("ImageSize=9000");
    AUTO(classad) *first = ad_of("ImageSize=500;ResidentSetSize=500");
    AUTO(classad) *second = ad_of("ImageSize=20;ResidentSetSize=20");

    (void)state;
    figures_book(job, first);
    figures_book(job, second);
    assert_int_equal(classad_integer(job, "ImageSize_RAW", 0), 500);
    assert_int_equal(classad_integer(job, "ResidentSetSize", 0), 20);
}

static void test_a_slow_leak_makes_few_events(void **state)
{
    AUTO(classad) *job = classad_new();
    AUTO(classad) *usage = classad_new();
    int64_t logged_mib = 0;
    int count = 0;

    (void)state;
    for (int64_t peak_mib = 1; peak_mib < 50000; peak_mib++) {
        classad_set_integer(usage, "MemoryUsage", peak_mib);
        if (figures_have_new_peak(job, usage)) {
            logged_mib = peak_mib;
            count++;
        }
        figures_book(job, usage);
        assert_false(figures_have_new_peak(job, usage));
        assert_true(peak_mib - logged_mib <= peak_mib / 100);
    }
    assert_in_range(count, 100, 1000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_the_next_request),
        cmocka_unit_test(test_another_hold_is_not_retried),
        cmocka_unit_test(test_a_starter_is_believed_only_of_figures),
        cmocka_unit_test(test_launches_of_one_run_add_up),
        cmocka_unit_test(test_image_size_forgets_the_estimate_but_not_an_earlier_run),
        cmocka_unit_test(test_a_slow_leak_makes_few_events),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
