/* shares.c - the story of fair shares.
 *
 * A submitter's share is inversely as its priority, which in the long run is its use times its
 * factor. So within a group, those who want more are entitled to parts that are inversely as the
 * roots of their factors. */
#include <math.h>
#include <stdio.h>

#include "tests/simulation/stories.h"

#define GROUPS                                                                                     \
    "GROUP_NAMES = physics, physics.hep, physics.lep, chemistry\n"                                 \
    "GROUP_ACCEPT_SURPLUS = true\n"                                                                \
    "GROUP_ACCEPT_SURPLUS_chemistry = false\n"                                                     \
    "GROUP_QUOTA_DYNAMIC_physics = 0.5\n"                                                          \
    "GROUP_QUOTA_DYNAMIC_physics.hep = 0.6\n"                                                      \
    "GROUP_QUOTA_DYNAMIC_physics.lep = 0.4\n"

static const struct {
    const char *name;
    double part; /* of the pool */
} groups[] = {
    { "physics.hep", 0.24 }, { "physics.lep", 0.16 }, { "chemistry", 0.2 }, { NULL, 0.4 }
};

enum {
    CHEMISTRY = 2,
    NO_GROUP = 3,
    /* The first users have no group, and get less than they would be entitled to. */
    WITH_CEILING = 0,
    WITH_LIMIT = 1,
    WITH_GPUS = 2,
    FIRST_GREEDY = 3,
};

struct story {
    struct world *world;
    struct bound quota, ceiling, licences;
    int64_t fair_cpus; /* of a usual user */
};

struct figures {
    double worst_error;
    double use;
    int64_t jobs;
    int64_t excesses;
    bool has_met_bounds;
};

static size_t group_of(size_t user)
{
    return user < FIRST_GREEDY ? NO_GROUP : user % COUNT_OF(groups);
}

static double factor_of(size_t user)
{
    return 1000.0 * (double)(1 + user % 5 % 3);
}

/* A third of the users have only large jobs, each of one size. The others' batches vary. Half of
 * all batches declare how long they run. */
static struct shape draw_shape(struct world *world, size_t user)
{
    static const int64_t large[] = { 32, 8, 16 };
    static const int64_t varied[] = { 1, 1, 1, 2, 4, 8 };
    static const int64_t minutes[] = { 20, 60, 240, 480, 1440 };
    const int64_t cpus = user < FIRST_GREEDY ? 1
                         : user % 3 == 1     ? large[user / 3 % COUNT_OF(large)]
                                             : varied[world_roll(world, COUNT_OF(varied))];

    return (struct shape){ .cpus = cpus,
                           .memory = cpus * (1024 << world_roll(world, 3)),
                           .gpus = user == WITH_GPUS,
                           .longest_ms = minutes[world_roll(world, COUNT_OF(minutes))] * 60000,
                           .declares_limit = world_roll(world, 2) };
}

static void keep_queues_full(struct story *story)
{
    struct world *world = story->world;

    for (size_t i = 0; i < world->users.count; i++) {
        struct user *user = world->users.items[i];

        /* One user asks for few GPUs, and for nothing else. */
        while (i == WITH_GPUS ? user->batches.count == 0 && user->cpus < story->fair_cpus / 20
                              : user->batches.count < 3) {
            const struct shape shape = draw_shape(world, i);

            world_submit(world, user, shape,
                         i == WITH_GPUS ? 4 : 1 + 2 * story->fair_cpus / shape.cpus);
        }
    }
}

static double worst_error(const struct world *world)
{
    double total = 0;
    double modest = 0;
    double weights[COUNT_OF(groups)] = { 0 };
    double worst = 0;

    for (size_t i = 0; i < world->users.count; i++) {
        const double cpu_ms = user_cpu_ms(world, world->users.items[i]);

        total += cpu_ms;
        modest += i < FIRST_GREEDY ? cpu_ms : 0;
        weights[group_of(i)] += i < FIRST_GREEDY ? 0 : 1 / sqrt(factor_of(i));
    }
    for (size_t i = FIRST_GREEDY; i < world->users.count; i++) {
        const size_t group = group_of(i);
        const double of_group = total * groups[group].part - (group == NO_GROUP ? modest : 0);
        const double entitled = of_group / sqrt(factor_of(i)) / weights[group];

        worst = fmax(worst, fabs(user_cpu_ms(world, world->users.items[i]) / entitled - 1));
    }
    return worst;
}

static struct figures run(const struct scale *scale, bool makes_reservations)
{
    const int64_t cpus = 24 * scale->machines;
    const int64_t fair_cpus = cpus / scale->users;
    struct story story = { .quota = { "chemistry's quota", cpus / 5 },
                           .ceiling = { "the ceiling", fair_cpus / 10 },
                           .licences = { "licences", fair_cpus / 10 },
                           .fair_cpus = fair_cpus };
    AUTO_FREE char *lines =
        xasprintf(GROUPS "GROUP_QUOTA_chemistry = %lld\nLICENCES_LIMIT = %lld\n"
                         "NEGOTIATOR_MAKE_RESERVATIONS = %d\n",
                  (long long)story.quota.most, (long long)story.licences.most, makes_reservations);
    struct rulebook rules = story_rules(lines);
    struct world *world = story.world = story_world(scale, &rules);

    for (size_t i = 0; i < (size_t)scale->users; i++) {
        struct user *user = world_add_user(world, groups[group_of(i)].name, factor_of(i));

        user->cpu_bounds[0] = group_of(i) == CHEMISTRY ? &story.quota : NULL;
    }
    world->users.items[WITH_LIMIT]->job_bound = &story.licences;
    world->users.items[WITH_CEILING]->cpu_bounds[1] = &story.ceiling;
    world_record(world, world->users.items[WITH_CEILING])->ceiling = (double)story.ceiling.most;
    while (world->now_ms < scale->days * DAY_MS) {
        keep_queues_full(&story);
        world_step(world, 1000 * scale->step_s);
    }

    const struct figures figures = {
        .worst_error = worst_error(world),
        .use = world_use(world),
        .jobs = world->job_count,
        .excesses = world->excess_count,
        .has_met_bounds = story.quota.peak == story.quota.most &&
                          story.ceiling.peak == story.ceiling.most &&
                          story.licences.peak == story.licences.most,
    };

    printf("shares, reservations %-3s: %lld jobs; worst share %.2f%% off; %.2f%% of cores used; "
           "%lld bounds exceeded\n",
           makes_reservations ? "on" : "off", (long long)figures.jobs, 100 * figures.worst_error,
           100 * figures.use, (long long)figures.excesses);
    world_free(world);
    rulebook_release(&rules);
    return figures;
}

bool tell_of_shares(const struct scale *scale)
{
    const struct figures on = run(scale, true);
    const struct figures off = run(scale, false);
    bool is_good = expect(100 * on.worst_error < (double)scale->tolerance,
                          "every share is near enough to its entitlement");

    is_good &= expect(on.excesses + off.excesses == 0, "no resource, quota or limit is exceeded");
    is_good &= expect(on.has_met_bounds, "the quota, the ceiling and the limit are reached");
    return expect(on.use > 0.97 * off.use, "reservations cost under 3% of the use") && is_good;
}
