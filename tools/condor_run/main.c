/* condor_run - runs a command on the pool as if it were run here. */
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "lib/base/tool.h"
#include "tools/condor_run/interruption.h"
#include "tools/condor_run/vigil.h"

static int fail(const struct error *error, int status)
{
    (void)tool_fail(error);
    return status;
}

/* Each of these returns the exit status, or minus the signal to die of. */
static int run_job(struct job_plan *plan, struct relay *relay)
{
    struct error error;
    const int input = plan->errand->ignores_input ? 0 : relay_take_input(relay, &error);

    if (interruption() != 0) {
        return -interruption();
    }
    plan->has_input = input > 0;

    const int32_t cluster = input < 0 ? -1 : job_submit(plan, &error);

    return cluster < 0 ? fail(&error, EXIT_TROUBLE) : vigil_keep(plan, relay, cluster);
}

static int run(const struct errand *errand)
{
    struct error error;
    AUTO_FREE char *program = errand_find_program(errand, &error);

    if (program == NULL) {
        return fail(&error, error.number == ENOENT ? EXIT_NOT_FOUND
                            : error.number != 0    ? EXIT_CANNOT_RUN
                                                   : EXIT_TROUBLE);
    }

    AUTO(config) *config = config_load(&(struct config_request){ 0 }, &error);
    struct relay *relay = config ? relay_open(&error) : NULL;
    struct janitor janitor = { 0 };
    struct job_plan plan = {
        .config = config, .errand = errand, .program = program, .relay = relay, .janitor = &janitor
    };
    const bool is_ready = relay != NULL && janitor_hire(&janitor, config, relay, &error) == 0 &&
                          interruptions_catch(&error) == 0;
    const int outcome = is_ready ? run_job(&plan, relay) : fail(&error, EXIT_TROUBLE);

    relay_free(relay);
    janitor_dismiss(&janitor);
    return outcome;
}

/* Or else one of our own files would be taken for a closed one. */
static void fill_standard_streams(void)
{
    int fd = 0;

    while (fd >= 0 && fd <= STDERR_FILENO) {
        fd = open("/dev/null", O_RDWR);
    }
    close_at(&fd);
}

int main(int argc, char **argv)
{
    struct errand errand = { 0 };
    struct error error;

    (void)argc;
    fill_standard_streams();

    const int outcome =
        errand_read(&errand, argv, &error) < 0 ? fail(&error, EXIT_TROUBLE) : run(&errand);

    errand_release(&errand);
    if (outcome < 0) {
        die_of(-outcome);
    }
    return outcome;
}
