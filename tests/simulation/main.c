/* simulate - drives the real matchmaker through weeks, and checks what the manual says of it. */
#include <stdio.h>

#include "lib/base/options.h"
#include "lib/base/tool.h"
#include "lib/config/internal.h"
#include "lib/macro/reader.h"
#include "tests/simulation/stories.h"

struct rulebook story_rules(const char *lines)
{
    AUTO(config) *config = config_new(&(struct config_request){ .is_quiet = true });
    struct rulebook rules = { 0 };
    struct error error;
    int status = macro_read_text(config->macros, lines, "the story", &error);

    config->is_loaded = true;
    if (status < 0 || rulebook_read(&rules, &(struct site){ .config = config }, &error) < 0) {
        exit(tool_fail(&error));
    }
    return rules;
}

struct world *story_world(const struct scale *scale, const struct rulebook *rules)
{
    struct world *world = world_new(rules, (unsigned short)scale->seed);

    for (int64_t i = 0; i < scale->machines; i++) {
        const int64_t cpus = i % 2 == 0 ? 32 : 16;

        world_add_machine(world, cpus, 4096 * cpus, i % 10 == 0 ? 4 : 0);
    }
    world->measured_from_ms = scale->days * DAY_MS / 3;
    return world;
}

bool expect(bool holds, const char *claim)
{
    if (!holds) {
        printf("FAILED: %s\n", claim);
    }
    return holds;
}

#define COUNT(member)                                                                              \
    .value = "N", .apply = option_set_count, .field = offsetof(struct scale, member)

static const struct option_row options[] = {
    { "machines", 1, COUNT(machines), .help = "so many machines, not 2000" },
    { "users", 1, COUNT(users), .help = "so many users, not 50" },
    { "days", 1, COUNT(days), .help = "so many days, not 21" },
    { "step", 2, COUNT(step_s), .help = "so many seconds between passes, not 600" },
    { "seed", 2, COUNT(seed), .help = "this seed, not 1" },
    { "tolerance", 1, COUNT(tolerance), .help = "shares may be so many per cent off, not 2" },
    { 0 },
};

int main(int argc, char **argv)
{
    struct scale scale = {
        .machines = 2000, .users = 50, .days = 21, .step_s = 600, .seed = 1, .tolerance = 2
    };
    const struct command_line line = {
        .usage = "[OPTION]...",
        .summary = "Simulates a pool around the real matchmaker.",
        .groups = (const struct option_group[]){ { options, &scale }, { 0 } },
    };
    struct error error;

    (void)argc;
    if (options_parse(&line, argv, &error) < 0) {
        return tool_fail(&error);
    }
    if (scale.machines < 50 || scale.users < 8 || scale.days < 1 || scale.step_s < 1) {
        error_set(&error, "the stories need 50 machines, 8 users, a day and a second at least");
        return tool_fail(&error);
    }
    setvbuf(stdout, NULL, _IOLBF, 0);
    printf("%lld machines, %lld users, %lld days, seed %lld\n", (long long)scale.machines,
           (long long)scale.users, (long long)scale.days, (long long)scale.seed);

    const bool is_fair = tell_of_shares(&scale);

    return tool_finish(tell_of_starvation(&scale) && is_fair ? EXIT_SUCCESS : EXIT_FAILURE);
}
