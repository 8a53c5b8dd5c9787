/* Jobs that are made by repeating only the varying work are those that all the work would make. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <string.h>

#include "lib/classad/ad_writer.h"
#include "lib/submit/submit.h"

enum {
    ROUNDS = 300,
    JOBS = 6,
    CHOICES = 3,
};

/* Any mixture of these makes a sound job. The first choice of each is to leave it empty. */
static const char *const commands[][CHOICES] = {
    { "arguments", "a b", "\"'a b' c\"" },
    { "environment", "A=1", "\"B=2\"" },
    { "output", "out", "/dev/null" },
    { "stream_output", "true", "false" },
    { "transfer_output", "true", "false" },
    { "initialdir", "/", "/tmp" },
    { "log", "log", "/tmp/log" },
    { "hold", "true", "false" },
    { "priority", "3", "-3" },
    { "request_cpus", "4", "undefined" },
    { "request_memory", "2GB", "0" },
    { "request_fpgas", "1", "0" },
    { "+RequestSeats", "1", "0" },
    { "+JobPrio", "7", "8" },
    { "requirements", "Arch == \"ARM\"", "Cpus > 2" },
    { "rank", "Memory", "1" },
    { "should_transfer_files", "YES", "IF_NEEDED" },
    { "transfer_input_files", "a, b", "file:///c" },
    { "max_retries", "1", "2" },
    { "on_exit_hold", "true", "ExitCode > 1" },
    { "on_exit_remove", "false", "ExitCode < 9" },
    { "accounting_group_user", "ana", "eva" },
    { "max_job_retirement_time", "5", "6" },
    { "nice_user", "true", "false" },
    { "cron_minute", "5", "*" },
    { "universe", "local", "vanilla" },
    { "container_image", "a.sif", "docker://b" },
    { "gpus_minimum_memory", "1G", "2G" },
    { "request_gpus", "1", "0" },
};

struct made {
    struct buffer ads;
    size_t most_differences;
};

static struct classad *begin(void *context, struct error *error)
{
    struct classad *grant = classad_new();

    (void)context, (void)error;
    classad_set_integer(grant, "ClusterId", 7);
    classad_set_string(grant, "Owner", "ana");
    return grant;
}

static int add_job(const struct classad *job, int32_t proc, void *context, struct error *error)
{
    struct made *made = context;

    (void)error;
    if (proc == 0) {
        assert_int_equal(classad_own_count(job), 0);
    }
    if (classad_own_count(job) > made->most_differences) {
        made->most_differences = classad_own_count(job);
    }
    classad_print_long(job, &made->ads);
    return 0;
}

static void warn(const char *message, void *context)
{
    (void)message, (void)context;
}

static void make(struct config *config, const char *text, struct made *made)
{
    static const struct submit_hooks hooks = { begin, add_job, warn };
    const struct submit_request request = {
        .config = config, .hooks = &hooks, .context = made, .is_dry_run = true, .is_sealed = true
    };
    AUTO(lines) *lines = lines_open_text(text, strlen(text), "sample");
    struct error error;

    if (submit_read(&request, lines, &error) < 0) {
        fail_msg("%s\n%s", error.message, text);
    }
}

static const char *choose(size_t command, unsigned *seed)
{
    const int choice = rand_r(seed) % CHOICES;

    return choice == 0 ? "" : commands[command][choice];
}

static void compare_one_mixture(struct config *config, unsigned *seed)
{
    AUTO_BUFFER fixed = { 0 };
    AUTO_BUFFER together = { 0 };
    AUTO_BUFFER variables = { 0 };
    ARRAY(size_t) varying = { 0 };
    struct made at_once = { 0 };
    struct made one_by_one = { 0 };

    buffer_add_text(&fixed, "executable = /bin/true\n");
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        const int role = rand_r(seed) % 6;

        if (role == 0) {
            buffer_printf(&fixed, "%s = $(v%zu)\n", commands[i][0], i);
            buffer_printf(&variables, ", v%zu", i);
            ARRAY_PUSH(&varying, i);
        } else if (role == 1) {
            buffer_printf(&fixed, "%s = %s\n", commands[i][0], choose(i, seed));
        }
    }
    buffer_printf(&together, "%squeue first%s from (\n", fixed.data, buffer_text(&variables));
    for (int job = 0; job < JOBS; job++) {
        AUTO_BUFFER alone = { 0 };

        buffer_add_text(&together, "first");
        ARRAY_FOREACH(command, &varying) {
            const char *value = choose(*command, seed);

            buffer_printf(&together, "\x1f%s", value);
            buffer_printf(&alone, "v%zu = %s\n", *command, value);
        }
        buffer_add_char(&together, '\n');
        buffer_printf(&alone, "%squeue\n", fixed.data);
        make(config, alone.data, &one_by_one);
    }
    buffer_add_text(&together, ")\n");
    make(config, together.data, &at_once);
    assert_string_equal(at_once.ads.data, one_by_one.ads.data);
    buffer_release(&at_once.ads);
    buffer_release(&one_by_one.ads);
    ARRAY_RELEASE(&varying);
}

static void jobs_made_together_equal_those_made_alone(void **state)
{
    unsigned seed = 20260131;

    print_message("seed %u\n", seed);
    for (int round = 0; round < ROUNDS; round++) {
        compare_one_mixture(*state, &seed);
    }
}

static void a_job_holds_only_what_differs(void **state)
{
    struct made made = { 0 };

    make(*state,
         "executable = /bin/true\narguments = $(Process)\nlog = $(Cluster).log\n"
         "request_memory = 100 + $(Process) - $(Step)\nrequest_cpus = $(n)\nqueue n in 2 2\n",
         &made);
    assert_int_equal(made.most_differences, 2);
    buffer_release(&made.ads);
}

static int load_config(void **state)
{
    struct error error;

    setenv("CONDOR_CONFIG", "ONLY_ENV", 1);
    *state = config_load(&(struct config_request){ 0 }, &error);
    return *state != NULL ? 0 : -1;
}

static int free_config(void **state)
{
    config_free(*state);
    return 0;
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(jobs_made_together_equal_those_made_alone),
        cmocka_unit_test(a_job_holds_only_what_differs),
    };

    return cmocka_run_group_tests(tests, load_config, free_config);
}
