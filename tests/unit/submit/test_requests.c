#include <string.h>

#include "lib/submit/submit.h"
#include "tests/unit/testing.h"

static struct classad *begin(void *context, struct error *error)
{
    struct classad *grant = classad_new();

    (void)context, (void)error;
    classad_set_integer(grant, "ClusterId", 7);
    classad_set_string(grant, "Owner", "ana");
    classad_set_string(grant, "CustomResources", "GPUs Tapes Fpus");
    classad_set_integer(grant, "LargestGPUs", 0);
    classad_set_integer(grant, "LargestTapes", 3);
    classad_set_integer(grant, "LargestFpus", 1);
    return grant;
}

static int add_job(const struct classad *job, int32_t proc, void *context, struct error *error)
{
    (void)job, (void)proc, (void)context, (void)error;
    return 0;
}

static void warn(const char *message, void *warnings)
{
    buffer_add_text(warnings, message);
}

static void a_request_that_no_machine_can_meet_is_warned_of(void **state)
{
    static const struct submit_hooks hooks = { begin, add_job, warn };
    static const char *const cases[][2] = {
        { "request_tapes = 3", NULL },
        { "request_fpus = 1", NULL },
        { "request_licences = 0", NULL },
        { "request_tapes = TARGET.Tapes", NULL },
        { "request_gpus = 1", "largest machine in the pool has 0 GPUs" },
        { "request_TAPES = 2 + 2", "asks for 4 TAPES, but the largest machine in the pool has 3" },
        { "request_licences = 2", "no machine in the pool has a resource named licences" },
        { "request_tape = 1", "did you mean request_Tapes?" },
        { "request_memroy = 1GB", "did you mean request_memory?" },
    };
    struct error error;
    AUTO(config) *config = config_load(&(struct config_request){ 0 }, &error);

    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        AUTO_FREE char *text = xasprintf("executable = /bin/true\n%s\nqueue", cases[i][0]);
        AUTO(lines) *lines = lines_open_text(text, strlen(text), "f");
        AUTO_BUFFER warnings = { 0 };
        const struct submit_request request = {
            .config = config, .hooks = &hooks, .context = &warnings, .most_jobs = 1
        };

        assert_true(submit_read(&request, lines, &error) >= 0);
        if (cases[i][1] ? !strstr(buffer_text(&warnings), cases[i][1]) : warnings.length > 0) {
            fail_msg("%s gave \"%s\"", cases[i][0], buffer_text(&warnings));
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_request_that_no_machine_can_meet_is_warned_of),
    };

    (void)setenv("CONDOR_CONFIG", "ONLY_ENV", true);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
