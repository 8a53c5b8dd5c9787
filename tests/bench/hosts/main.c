/* hosts MODEL COUNT - many execute hosts and an access point, for measuring a real manager.
 *
 * Each host has its own token, and its own standing connection to the collector of the pool that
 * the configuration names. MODEL holds four ads: a startd's, its partitionable slot's, a dynamic
 * slot's, and the job's in that.
 *
 * It ends with its input, which has an order a line:
 *
 *     change COUNT RATE              so many changes to slots, so many a second
 *     finish COUNT RATE              the same of ends of jobs; either calls off the one before
 *     submit KINDS JOBS LEAST RANGE  as access_point_submit
 *
 * Each line of output counts, so far, the hosts that have connected, the claims that a schedd has
 * accepted, the kinds of job that were told why they wait, and the orders that are done. */
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "lib/base/clock.h"
#include "lib/base/text.h"
#include "lib/base/tool.h"
#include "lib/classad/ad_reader.h"
#include "lib/daemon/log.h"
#include "tests/bench/hosts/fleet.h"

enum {
    CONNECTING_AT_ONCE = 32,
    READ_BYTES = 4096,
};

struct simulation {
    struct fleet fleet;
    struct buffer input;

    struct timer *tick;
    void (*step)(struct fleet *fleet); /* NULL unless a paced order is under way */
    int64_t began_ms;
    int64_t rate;
    int64_t count;
    int64_t made;
};

static void report(void *context)
{
    const struct fleet *fleet = context;

    printf("%" PRId64 " %" PRId64 " %" PRId64 " %" PRId64 "\n", fleet->connected, fleet->accepted,
           fleet->explained, fleet->done);
    (void)fflush(stdout);
}

static void end_steps(struct simulation *simulation)
{
    if (TAKE(simulation->step) != NULL) {
        timer_cancel(simulation->tick);
        fleet_count(&simulation->fleet, &simulation->fleet.done);
    }
}

static void tick(void *context)
{
    struct simulation *simulation = context;
    const int64_t due = (clock_steady_ms() - simulation->began_ms) * simulation->rate / 1000;

    for (; simulation->made < due && simulation->made < simulation->count; simulation->made++) {
        simulation->step(&simulation->fleet);
    }
    timer_after(simulation->tick, 1);
    if (simulation->made == simulation->count) {
        end_steps(simulation);
    }
}

static int obey(struct simulation *simulation, const char *line, struct error *error)
{
    AUTO_STRINGS words = { 0 };
    int64_t numbers[4] = { 0 };
    size_t count = 0;

    text_split(line, " ", &words);
    while (count + 1 < words.count && count < COUNT_OF(numbers) &&
           text_to_integer(words.items[count + 1], 0, INT32_MAX, &numbers[count])) {
        count++;
    }
    if (count == 4 && text_equal(words.items[0], "submit")) {
        access_point_submit(simulation->fleet.access_point, numbers[0], numbers[1], numbers[2],
                            numbers[3]);
        fleet_count(&simulation->fleet, &simulation->fleet.done);
        return 0;
    }

    const bool is_change = count == 2 && text_equal(words.items[0], "change");

    if (!is_change && !(count == 2 && text_equal(words.items[0], "finish"))) {
        return error_set(error, "\"%s\" is no order", line);
    }
    end_steps(simulation);
    simulation->step = is_change ? machine_change_any : machine_finish_job;
    simulation->count = numbers[0];
    simulation->rate = numbers[1];
    simulation->began_ms = clock_steady_ms();
    simulation->made = 0;
    tick(simulation);
    return 0;
}

static void on_input(void *context)
{
    struct simulation *simulation = context;
    struct buffer *input = &simulation->input;
    const ssize_t count = read(STDIN_FILENO, buffer_reserve(input, READ_BYTES), READ_BYTES);
    struct error error;

    if (count <= 0) {
        _exit(EXIT_SUCCESS);
    }
    buffer_advance(input, count);
    for (char *end; (end = strchr(input->data, '\n')) != NULL;) {
        *end = '\0';
        if (obey(simulation, input->data, &error) < 0) {
            log_fatal(&error);
        }
        buffer_drop(input, end + 1 - input->data);
    }
}

static int read_model(struct model *model, const char *path, struct error *error)
{
    AUTO(ad_reader) *reader = ad_reader_open(path, AD_FORM_AUTO, error);
    AUTO(classad) *dynamic = NULL;
    struct classad **const ads[] = { &model->startd, &model->slot, &dynamic, &model->job };

    for (size_t i = 0; i < COUNT_OF(ads); i++) {
        const int status = reader != NULL ? ad_reader_next(reader, ads[i], error) : -1;

        if (status <= 0) {
            return status < 0 ? -1 : error_set(error, "%s has only %zu ads", path, i);
        }
        /* The collector has added these. */
        classad_remove(*ads[i], "LastHeardFrom");
        classad_remove(*ads[i], "MyCurrentTime");
    }
    model->dynamic = classad_difference(model->slot, dynamic);
    classad_set_string(model->dynamic, "MyType", "Machine");
    classad_set_integer(model->dynamic, "SimulatedChanges", 0);
    return 0;
}

static int set_up(struct fleet *fleet, int argc, char **argv, struct error *error)
{
    int64_t count = 0;
    struct rlimit limit;

    if (argc != 3 || !text_to_integer(argv[2], 1, INT32_MAX, &count)) {
        return error_set(error, "usage: hosts MODEL COUNT");
    }
    ASSERT(getrlimit(RLIMIT_NOFILE, &limit) == 0);
    limit.rlim_cur = limit.rlim_max;
    if (setrlimit(RLIMIT_NOFILE, &limit) < 0 || limit.rlim_cur < (rlim_t)count + 100) {
        return error_set(error, "so many hosts need a higher limit on open files (ulimit -Hn)");
    }
    fleet->wanted_count = count;
    fleet->config = config_load(&(struct config_request){ 0 }, error);
    if (fleet->config == NULL || read_model(&fleet->model, argv[1], error) < 0) {
        return -1;
    }

    const struct key_place place = key_place_of(fleet->config);

    fleet->key = signing_key_load(&place, error);
    return fleet->key != NULL ? tls_prepare_for_many(error) : -1;
}

int main(int argc, char **argv)
{
    static struct simulation simulation;
    struct fleet *fleet = &simulation.fleet;
    struct error error;

    if (set_up(fleet, argc, argv, &error) < 0) {
        return tool_fail(&error);
    }
    (void)signal(SIGPIPE, SIG_IGN);
    loop_open();
    TAILQ_INIT(&fleet->claims);
    fleet->report = timer_new(report, fleet);
    fleet->access_point = access_point_new(fleet);
    simulation.tick = timer_new(tick, &simulation);
    watch_enable(watch_new(STDIN_FILENO, WATCH_READ, on_input, &simulation), true);
    for (int i = 0; i < CONNECTING_AT_ONCE; i++) {
        machine_start(fleet);
    }
    loop_run();
}
