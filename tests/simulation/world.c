#include "tests/simulation/world.h"

#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#include "lib/classad/evaluate.h"
#include "lib/job/accounting.h"

static bool ends_sooner(const void *a, const void *b)
{
    return ((const struct run *)a)->end_ms < ((const struct run *)b)->end_ms;
}

static const struct heap_order by_end = { ends_sooner, offsetof(struct run, place) };

struct world *world_new(const struct rulebook *rules, unsigned short seed)
{
    struct world *world = NEW(struct world);

    *world =
        (struct world){ .matchmaker = matchmaker_new(rules), .dice = { seed, 0x4b6e, 0x7472 } };
    return world;
}

int64_t world_roll(struct world *world, int64_t sides)
{
    return nrand48(world->dice) % sides;
}

static void show_machine(struct machine *machine)
{
    classad_set_integer(machine->ad, "Cpus", machine->cpus.most - machine->cpus.used);
    classad_set_integer(machine->ad, "Memory", machine->memory.most - machine->memory.used);
    classad_set_integer(machine->ad, "GPUs", machine->gpus.most - machine->gpus.used);
    machine->is_changed = false;
    (void)slot_changed(machine->slot);
}

void world_add_machine(struct world *world, int64_t cpus, int64_t memory, int64_t gpus)
{
    struct machine *machine = NEW(struct machine);
    struct classad *ad = classad_new();
    AUTO_FREE char *name = xasprintf("slot1@node%zu", world->machines.count);

    classad_set_string(ad, "Name", name);
    classad_set_integer(ad, "Number", (int64_t)world->machines.count);
    classad_set_string(ad, "State", "Unclaimed");
    classad_set_boolean(ad, "PartitionableSlot", true);
    classad_set_string(ad, "MachineResources", "Cpus Memory Disk Swap GPUs");
    classad_set_integer(ad, "TotalSlotCpus", cpus);
    classad_set_integer(ad, "TotalSlotMemory", memory);
    classad_set_integer(ad, "TotalSlotGPUs", gpus);
    classad_set_integer(ad, "Disk", INT32_MAX);
    classad_set_formula(ad, "SlotWeight", "Cpus");
    classad_set_formula(ad, "Requirements",
                        "TARGET.RequestCpus <= Cpus && TARGET.RequestMemory <= Memory && "
                        "TARGET.RequestGPUs <= GPUs");
    *machine = (struct machine){ .ad = ad,
                                 .slot = slot_new(world->matchmaker, ad),
                                 .cpus = { "a machine's cores", cpus },
                                 .memory = { "a machine's memory", memory },
                                 .gpus = { "a machine's GPUs", gpus } };
    TAILQ_INIT(&machine->runs);
    show_machine(machine);
    ARRAY_PUSH(&world->machines, machine);
    world->cpus += cpus;
}

struct record *world_record(struct world *world, const struct user *user)
{
    AUTO_FREE char *name = xasprintf("%s@pool", user->name);
    struct submitter *submitter = submitter_ref(matchmaker_shares(world->matchmaker), name);

    submitter->has_record = true;
    submitter_unref(submitter);
    return &submitter->record;
}

struct user *world_add_user(struct world *world, const char *group, double factor)
{
    struct user *user = NEW(struct user);

    user->name = xasprintf("%s%suser%zu", group ?: "", group ? "." : "", world->users.count);
    world_record(world, user)->factor = factor;
    ARRAY_PUSH(&world->users, user);
    return user;
}

void world_submit(struct world *world, struct user *user, struct shape shape, int64_t count)
{
    struct batch *batch = NEW(struct batch);
    AUTO(classad) *ad = classad_new();

    classad_set_string(ad, "User", "someone@pool");
    classad_set_string(ad, "AccountingGroup", user->name);
    classad_set_integer(ad, "RequestCpus", shape.cpus);
    classad_set_integer(ad, "RequestMemory", shape.memory);
    classad_set_integer(ad, "RequestGPUs", shape.gpus);
    classad_set_boolean(ad, "Requirements", true);
    if (shape.declares_limit) {
        classad_set_integer(ad, "AllowedExecuteDuration", shape.longest_ms / 1000);
    }
    if (user->job_bound != NULL) {
        classad_set_string(ad, "ConcurrencyLimits", user->job_bound->name);
    }
    *batch = (struct batch){ .user = user,
                             .shape = shape,
                             .demand = demand_new(world->matchmaker, ad, batch),
                             .report = { .idle = count, .cluster = ++world->last_cluster },
                             .submitted_ms = world->now_ms,
                             .booked_ms = NEVER_MS };
    (void)demand_update(batch->demand, batch->report);
    ARRAY_PUSH(&user->batches, batch);
}

static void use(struct world *world, struct bound *bound, int64_t amount)
{
    if (bound == NULL) {
        return;
    }
    bound->used += amount;
    bound->peak = MAX(bound->peak, bound->used);
    if (amount > 0 && bound->used > bound->most && world->excess_count++ == 0) {
        fprintf(stderr, "after %lld ms, %s is exceeded\n", (long long)world->now_ms, bound->name);
    }
}

static void occupy(struct world *world, const struct run *run, int sign)
{
    struct user *user = run->user;

    use(world, &run->machine->cpus, sign * run->shape.cpus);
    use(world, &run->machine->memory, sign * run->shape.memory);
    use(world, &run->machine->gpus, sign * run->shape.gpus);
    use(world, user->cpu_bounds[0], sign * run->shape.cpus);
    use(world, user->cpu_bounds[1], sign * run->shape.cpus);
    use(world, user->job_bound, sign);
    user->cpus += sign * run->shape.cpus;
    run->machine->is_changed = true;
    user->cpu_ms -=
        (double)(sign * run->shape.cpus) * (double)MAX(world->now_ms - world->measured_from_ms, 0);
}

static void drop_batch(struct batch *batch)
{
    struct user *user = batch->user;
    size_t kept = 0;

    ARRAY_FOREACH(each, &user->batches) {
        if (*each != batch) {
            user->batches.items[kept++] = *each;
        }
    }
    user->batches.count = kept;
    demand_free(batch->demand);
    free(batch);
}

static void start_job(struct world *world, struct run *run, struct batch *batch)
{
    const int64_t longest_ms = batch->shape.longest_ms;

    run->end_ms = world->now_ms + longest_ms / 10 + world_roll(world, longest_ms * 9 / 10);
    heap_add(&world->runs, &by_end, run);
    claim_note_run(run->claim, "dynamic", world->now_ms,
                   batch->shape.declares_limit ? longest_ms : NO_RUN_LIMIT);
    world->job_count++;
    batch->report.idle--;
    batch->report.proc++;
    (void)demand_update(batch->demand, batch->report);
    if (batch->report.idle == 0) {
        if (world->emptied != NULL) {
            world->emptied(batch, world->context);
        }
        drop_batch(batch);
    }
}

static struct batch *next_batch(const struct run *run)
{
    ARRAY_FOREACH(batch, &run->user->batches) {
        const struct shape *shape = &(*batch)->shape;

        if (shape->cpus == run->shape.cpus && shape->memory == run->shape.memory &&
            shape->gpus == run->shape.gpus) {
            return *batch;
        }
    }
    return NULL;
}

static void end_claim(struct world *world, struct run *run)
{
    occupy(world, run, -1);
    TAILQ_REMOVE(&run->machine->runs, run, on_machine);
    claim_free(run->claim);
    free(run);
}

static void *on_matched(const struct match *match, void *context)
{
    struct world *world = context;
    struct batch *batch = match->demand_data;
    struct run *run = NEW(struct run);

    *run = (struct run){
        .batch = batch,
        .user = batch->user,
        .machine = world->machines.items[classad_integer(match->slot_ad, "Number", 0)],
        .shape = batch->shape,
        .claim = match->claim,
        .is_recalled = match->is_recalled,
    };
    ARRAY_PUSH(&world->unanswered, run);
    return run;
}

static void on_recalled(void *claim_data, bool is_recalled, void *context)
{
    (void)context;
    ((struct run *)claim_data)->is_recalled = is_recalled;
}

static void on_explained(void *demand_data, const struct verdict *verdict, void *context)
{
    const struct world *world = context;
    struct batch *batch = demand_data;
    const struct run *run = NULL;

    if (verdict->bookings.count == 0 || batch->booked_ms != NEVER_MS) {
        return;
    }

    const int64_t number = classad_integer(verdict->bookings.items[0].slot_ad, "Number", 0);

    batch->booked_ms = world->now_ms;
    TAILQ_FOREACH(run, &world->machines.items[number]->runs, on_machine) {
        batch->promised_ms = MAX(batch->promised_ms, run->end_ms);
    }
}

static void show_machines(const struct world *world)
{
    ARRAY_FOREACH(machine, &world->machines) {
        if ((*machine)->is_changed) {
            show_machine(*machine);
        }
    }
}

static void answer_matches(struct world *world)
{
    ARRAY_FOREACH(each, &world->unanswered) {
        struct run *run = *each;

        occupy(world, run, 1);
        TAILQ_INSERT_TAIL(&run->machine->runs, run, on_machine);
        claim_release_slot(run->claim);
        claim_release_demand(run->claim);
        start_job(world, run, TAKE(run->batch));
    }
    world->unanswered.count = 0;
    show_machines(world);
}

static void set_time(struct world *world, int64_t now_ms)
{
    world->now_ms = now_ms;
    matchmaker_set_time(world->matchmaker, now_ms);
}

void world_step(struct world *world, int64_t step_ms)
{
    const struct listener listener = { world, on_matched, on_recalled, .explained = on_explained };
    const int64_t end_ms = world->now_ms + step_ms;

    while (world->runs.count > 0 && ((struct run *)world->runs.items[0])->end_ms <= end_ms) {
        struct run *run = world->runs.items[0];
        struct batch *next = run->is_recalled ? NULL : next_batch(run);

        set_time(world, run->end_ms);
        heap_remove(&world->runs, &by_end, run);
        if (next != NULL) {
            start_job(world, run, next);
        } else {
            end_claim(world, run);
        }
    }
    set_time(world, end_ms);
    show_machines(world);

    /* The second comes before any match of the first is answered. */
    (void)matchmaker_pass(world->matchmaker, PASS_REVIEW, &listener);
    (void)matchmaker_pass(world->matchmaker, PASS_QUICK, &listener);
    answer_matches(world);
}

double user_cpu_ms(const struct world *world, const struct user *user)
{
    return user->cpu_ms + (double)user->cpus * (double)(world->now_ms - world->measured_from_ms);
}

double world_use(const struct world *world)
{
    double cpu_ms = 0;

    ARRAY_FOREACH(user, &world->users) {
        cpu_ms += user_cpu_ms(world, *user);
    }
    return cpu_ms / (double)world->cpus / (double)(world->now_ms - world->measured_from_ms);
}

void world_free(struct world *world)
{
    ARRAY_FOREACH(run, &world->runs) {
        end_claim(world, *run);
    }
    ARRAY_FOREACH(each, &world->users) {
        struct user *user = *each;

        ARRAY_FOREACH(batch, &user->batches) {
            demand_free((*batch)->demand);
            free(*batch);
        }
        ARRAY_RELEASE(&user->batches);
        free(user->name);
        free(user);
    }
    ARRAY_FOREACH(machine, &world->machines) {
        slot_free((*machine)->slot);
        classad_unref((*machine)->ad);
        free(*machine);
    }
    ARRAY_RELEASE(&world->runs);
    ARRAY_RELEASE(&world->users);
    ARRAY_RELEASE(&world->machines);
    ARRAY_RELEASE(&world->unanswered);
    matchmaker_free(world->matchmaker);
    free(world);
}
