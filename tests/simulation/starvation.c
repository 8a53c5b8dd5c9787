/* starvation.c - the story of whole-machine jobs under an endless stream of one-core jobs. */
#include <stdio.h>
#include <sys/param.h>

#include "tests/simulation/stories.h"

static const struct shape small_job = { .cpus = 1, .memory = 2048, .longest_ms = 8 * HOUR_MS };
static const struct shape large_job = { .cpus = 32, .memory = 65536, .longest_ms = 4 * HOUR_MS };

struct story {
    struct world *world;
    int64_t step_ms;
    int64_t submitted;
    int64_t started;
    int64_t late; /* of those: not reserved for at once, or started after all in their way ended */
    int64_t waited_ms;
    int64_t longest_wait_ms;
    double use;
    int64_t excesses;
};

static void note_start(const struct batch *batch, void *context)
{
    struct story *story = context;
    const int64_t now_ms = story->world->now_ms;
    const int64_t wait_ms = now_ms - batch->submitted_ms;

    if (batch->shape.cpus == 1) {
        return;
    }
    story->started++;
    story->waited_ms += wait_ms;
    story->longest_wait_ms = MAX(story->longest_wait_ms, wait_ms);
    story->late +=
        wait_ms > story->step_ms && (batch->booked_ms > batch->submitted_ms + story->step_ms ||
                                     now_ms > batch->promised_ms + story->step_ms);
}

static struct story run(const struct scale *scale, bool makes_reservations)
{
    AUTO_FREE char *lines = xasprintf("NEGOTIATOR_MAKE_RESERVATIONS = %d\n", makes_reservations);
    struct rulebook rules = story_rules(lines);
    struct world *world = story_world(scale, &rules);
    struct story story = { .world = world, .step_ms = 1000 * scale->step_s };
    const int64_t end_ms = scale->days * DAY_MS;
    const int64_t gap_ms = 400 * HOUR_MS / scale->machines;
    struct user *large = world_add_user(world, NULL, 100);

    world->emptied = note_start;
    world->context = &story;
    while (world->users.count < (size_t)scale->users) {
        world_submit(world, world_add_user(world, NULL, 1000), small_job, INT32_MAX);
    }
    for (int64_t due_ms = world->measured_from_ms; world->now_ms < end_ms;) {
        /* The last of them has the time to start. */
        for (; due_ms <= world->now_ms && due_ms < end_ms - 2 * small_job.longest_ms;
             due_ms += gap_ms) {
            world_submit(world, large, large_job, 1);
            story.submitted++;
        }
        world_step(world, story.step_ms);
    }
    story.use = world_use(world);
    story.excesses = world->excess_count;
    printf(
        "starvation, reservations %-3s: %lld of %lld whole-machine jobs started, after %.2f h on "
        "average and %.2f h at most; %.2f%% of cores used\n",
        makes_reservations ? "on" : "off", (long long)story.started, (long long)story.submitted,
        (double)story.waited_ms / (double)MAX(story.started, 1) / HOUR_MS,
        (double)story.longest_wait_ms / HOUR_MS, 100 * story.use);
    world_free(world);
    rulebook_release(&rules);
    return story;
}

bool tell_of_starvation(const struct scale *scale)
{
    const struct story on = run(scale, true);
    const struct story off = run(scale, false);
    bool is_good = expect(on.submitted > 0 && on.started == on.submitted && on.late == 0,
                          "no whole-machine job waits longer than the longest job on its machine");

    is_good &= expect(off.started < off.submitted, "without reservations they starve");
    is_good &= expect(on.excesses + off.excesses == 0, "no resource is exceeded");
    return expect(on.use > 0.97 * off.use, "reservations cost under 3% of the use") && is_good;
}
