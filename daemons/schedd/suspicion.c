#include "daemons/schedd/suspicion.h"

#include <math.h>
#include <sys/param.h>
#include <sys/queue.h>

#include "lib/base/error.h"
#include "lib/base/map.h"
#include "lib/base/text.h"

enum {
    WITNESSES = 3,       /* runs that have to do well elsewhere */
    TOGETHER_MS = 2000,  /* runs that begin within this long begin together */
    OUTLIVE_FACTOR = 10, /* one that goes on has to outlast the slowest failure so many times */
    FAILING_FOR_EACH_SOUND = 3, /* with more machines failing, it is the jobs */
    MEMORY_MS = 3600 * 1000,
    RECORD_LIMIT = 100000, /* past it, families with no runs are forgotten sooner */
    MOST_DOUBLINGS = 20,
};

/* A row of failures counts only if the family's own rate of failure makes it less likely than this.
 */
static const double by_chance = 1e-5;

struct machine {
    char *name;
    size_t references;
    int64_t passed_began_ms; /* of the latest run of any family that passed there */
};

/* How a family has fared on a machine. */
struct record {
    struct family *family;
    struct machine *machine;
    int64_t trial_count; /* under way */
    bool has_passed;

    int64_t streak; /* of failures at once */
    int64_t since_ms;
    int64_t slowest_ms;
    int64_t accusations;

    int64_t barred_until_ms; /* not 0 while it is among the suspects */
    bool is_accused;
    TAILQ_ENTRY(record) among_suspects;
};

struct witness {
    const struct record *record; /* NULL for none */
    int64_t began_ms;
};

struct family {
    struct suspicions *all;
    char *name;
    struct map records; /* by machine */
    TAILQ_HEAD(, trial) trials;
    int64_t idle_since_ms; /* once it has none */
    TAILQ_ENTRY(family) among_idle;

    int64_t passes;
    int64_t own_failures; /* those that were not a machine's fault */
    int64_t failing_machines;
    int64_t sound_machines;
    struct witness last_passes[WITNESSES];
    bool was_sent_elsewhere;
};

struct trial {
    struct record *record;
    int64_t began_ms;
    int64_t started_ms;
    bool has_started;
    TAILQ_ENTRY(trial) of_family;
};

struct suspicions {
    const struct suspicion_terms *terms;
    struct map families;
    struct map machines;
    size_t record_count;
    TAILQ_HEAD(, family) idle; /* the longest first */
    TAILQ_HEAD(, record) suspects;
};

struct suspicions *suspicions_new(const struct suspicion_terms *terms)
{
    struct suspicions *all = NEW(struct suspicions);

    all->terms = terms;
    all->machines.ignores_case = true;
    TAILQ_INIT(&all->idle);
    TAILQ_INIT(&all->suspects);
    return all;
}

static void lift_bar(struct record *record)
{
    if (record->barred_until_ms != 0) {
        TAILQ_REMOVE(&record->family->all->suspects, record, among_suspects);
        record->barred_until_ms = 0;
    }
}

static void forget(struct suspicions *all, struct family *family)
{
    MAP_FOREACH(entry, &family->records) {
        AUTO_FREE struct record *record = map_value(entry);

        lift_bar(record);
        if (--record->machine->references == 0) {
            map_remove(&all->machines, record->machine->name);
            free(record->machine->name);
            free(record->machine);
        }
    }
    all->record_count -= map_count(&family->records);
    TAILQ_REMOVE(&all->idle, family, among_idle);
    map_remove(&all->families, family->name);
    map_release(&family->records);
    free(family->name);
    free(family);
}

void suspicions_free(struct suspicions *all)
{
    if (all != NULL) {
        MAP_FOREACH(entry, &all->families) {
            forget(all, map_value(entry));
        }
        free(all);
    }
}

static void forget_the_stale(struct suspicions *all, int64_t now_ms)
{
    for (struct family *next = TAILQ_FIRST(&all->idle);
         next != NULL &&
         (now_ms - next->idle_since_ms > MEMORY_MS || all->record_count > RECORD_LIMIT);) {
        struct family *stale = next;

        next = TAILQ_NEXT(stale, among_idle);
        forget(all, stale);
    }
}

/* For a family that is about to have a trial. */
static struct family *wake_family(struct suspicions *all, const char *name)
{
    struct family *family = map_get(&all->families, name);

    if (family == NULL) {
        family = NEW(struct family);
        *family =
            (struct family){ .all = all, .name = xstrdup(name), .records.ignores_case = true };
        TAILQ_INIT(&family->trials);
        map_put(&all->families, name, family);
    } else if (TAILQ_EMPTY(&family->trials)) {
        TAILQ_REMOVE(&all->idle, family, among_idle);
    }
    return family;
}

static struct record *record_for(struct family *family, const char *machine_name)
{
    struct record *record = map_get(&family->records, machine_name);

    if (record != NULL) {
        return record;
    }

    struct machine *machine = map_get(&family->all->machines, machine_name);

    if (machine == NULL) {
        machine = NEW(struct machine);
        *machine = (struct machine){ .name = xstrdup(machine_name), .passed_began_ms = INT64_MIN };
        map_put(&family->all->machines, machine_name, machine);
    }
    machine->references++;
    record = NEW(struct record);
    *record = (struct record){ .family = family, .machine = machine };
    map_put(&family->records, machine_name, record);
    family->all->record_count++;
    return record;
}

/* Every change to a record lies between a call with -1 and one with 1. */
static void count(const struct record *record, int64_t sign)
{
    if (record->streak > 0) {
        record->family->failing_machines += sign;
    } else if (record->has_passed || record->trial_count > 0) {
        record->family->sound_machines += sign;
    }
}

struct trial *trial_begin(struct suspicions *all, const char *family, const char *machine,
                          int64_t now_ms)
{
    struct trial *trial = NEW(struct trial);

    forget_the_stale(all, now_ms);

    struct record *record = record_for(wake_family(all, family), machine);

    *trial = (struct trial){ .record = record, .began_ms = now_ms, .started_ms = now_ms };
    TAILQ_INSERT_TAIL(&record->family->trials, trial, of_family);
    count(record, -1);
    record->trial_count++;
    count(record, 1);
    return trial;
}

void trial_note_start(struct trial *trial, int64_t now_ms)
{
    if (trial != NULL && !trial->has_started) {
        trial->has_started = true;
        trial->started_ms = now_ms;
    }
}

static bool is_the_fault_of_the_jobs(const struct record *record)
{
    const struct family *family = record->family;
    const double rate =
        (double)family->own_failures / (double)MAX(family->own_failures + family->passes, 1);

    return pow(rate, (double)record->streak) > by_chance ||
           family->failing_machines > MAX(FAILING_FOR_EACH_SOUND * family->sound_machines, 1);
}

/* The family can run there after all. A machine that was accused has been mended. */
static void clear(struct record *record)
{
    record->family->own_failures += record->accusations == 0 ? record->streak : 0;
    record->streak = record->slowest_ms = record->accusations = 0;
    lift_bar(record);
}

static void note_pass(struct record *record, int64_t began_ms)
{
    struct family *family = record->family;

    family->last_passes[family->passes++ % WITNESSES] = (struct witness){ record, began_ms };
    record->machine->passed_began_ms = MAX(record->machine->passed_began_ms, began_ms);
    record->has_passed = true;
    if (began_ms >= record->since_ms) {
        clear(record);
    }
}

static void note_failure(struct record *record, const struct trial *trial, int64_t now_ms)
{
    const int64_t lasted_ms = now_ms - trial->started_ms;

    if (lasted_ms > record->family->all->terms->quick_ms) {
        record->family->own_failures++;
        return;
    }
    if (record->streak++ == 0) {
        record->since_ms = trial->began_ms;
    }
    record->slowest_ms = MAX(record->slowest_ms, lasted_ms);
}

/* A family that has run nowhere else is kept off for a moment, once, to see whether it will. */
static void consider_bar(struct record *record, int64_t now_ms)
{
    struct family *family = record->family;
    const struct suspicion_terms *terms = family->all->terms;
    const bool has_comparison = family->sound_machines > 0;

    if (record->streak < terms->failures || now_ms < record->barred_until_ms ||
        !terms->has_other_machines || is_the_fault_of_the_jobs(record) ||
        (!has_comparison && family->was_sent_elsewhere)) {
        return;
    }

    const int64_t doubled_ms = terms->bar_ms << MIN(record->accusations, MOST_DOUBLINGS);

    lift_bar(record);
    record->barred_until_ms =
        now_ms + (has_comparison ? MIN(doubled_ms, terms->longest_bar_ms) : terms->quick_ms);
    record->is_accused = false;
    family->was_sent_elsewhere = true;
    TAILQ_INSERT_TAIL(&family->all->suspects, record, among_suspects);
}

void trial_finish(struct trial *trial, enum trial_end end, int64_t now_ms)
{
    struct record *record = trial->record;
    struct family *family = record->family;

    count(record, -1);
    record->trial_count--;
    if (end == TRIAL_PASSED) {
        note_pass(record, trial->began_ms);
    } else if (end == TRIAL_FAILED) {
        note_failure(record, trial, now_ms);
    }
    count(record, 1);
    if (end == TRIAL_FAILED) {
        consider_bar(record, now_ms);
    }
    TAILQ_REMOVE(&family->trials, trial, of_family);
    free(trial);
    if (TAILQ_EMPTY(&family->trials)) {
        family->idle_since_ms = now_ms;
        TAILQ_INSERT_TAIL(&family->all->idle, family, among_idle);
    }
}

void suspicions_end_family(struct suspicions *all, const char *name)
{
    struct family *family = map_get(&all->families, name);

    if (family != NULL && TAILQ_EMPTY(&family->trials) && family->failing_machines == 0) {
        forget(all, family);
    }
}

size_t suspicions_family_count(const struct suspicions *all)
{
    return map_count(&all->families);
}

bool suspicions_are_open(const struct suspicions *all)
{
    return !TAILQ_EMPTY(&all->suspects);
}

bool suspicions_bar(const struct suspicions *all, const char *family_name, const char *machine,
                    int64_t now_ms)
{
    const struct family *family = map_get(&all->families, family_name);
    const struct record *record = family ? map_get(&family->records, machine) : NULL;

    return record != NULL && now_ms < record->barred_until_ms && !is_the_fault_of_the_jobs(record);
}

/* Earlier runs say nothing, since the family's later jobs may be the bad ones. But a sweep's first
 * jobs start together, and may be all that run for hours. */
static bool speaks_against(struct witness witness, const struct record *suspect)
{
    return witness.record != NULL && witness.record->streak == 0 &&
           witness.began_ms > suspect->since_ms - (suspect->has_passed ? 0 : TOGETHER_MS);
}

/* -1 if a run has lasted on the suspect itself. */
static int64_t count_witnesses(const struct record *suspect, int64_t now_ms)
{
    const struct family *family = suspect->family;
    const int64_t lasting_ms =
        MAX(family->all->terms->quick_ms, OUTLIVE_FACTOR * suspect->slowest_ms);
    const struct trial *trial = NULL;
    int64_t witnesses = 0;

    for (size_t i = 0; i < WITNESSES; i++) {
        witnesses += speaks_against(family->last_passes[i], suspect);
    }
    TAILQ_FOREACH(trial, &family->trials, of_family) {
        if (!trial->has_started || now_ms - trial->started_ms <= lasting_ms) {
            continue;
        }
        if (trial->record == suspect && trial->began_ms >= suspect->since_ms) {
            return -1;
        }
        witnesses += speaks_against((struct witness){ trial->record, trial->began_ms }, suspect);
    }
    return witnesses;
}

/* Since its failures began, a run of any family has passed there, or one of this goes on. */
static bool may_be_sound(const struct record *suspect)
{
    const struct trial *trial = NULL;

    TAILQ_FOREACH(trial, &suspect->family->trials, of_family) {
        if (trial->record == suspect && trial->has_started &&
            trial->began_ms >= suspect->since_ms) {
            return true;
        }
    }
    return suspect->machine->passed_began_ms >= suspect->since_ms;
}

static void weigh(struct record *suspect, int64_t now_ms, accuse_fn *accuse, void *context)
{
    const int64_t witnesses = count_witnesses(suspect, now_ms);

    if (witnesses < 0) {
        count(suspect, -1);
        clear(suspect);
        count(suspect, 1);
    } else if (witnesses >= WITNESSES && !may_be_sound(suspect)) {
        suspect->is_accused = true;
        suspect->accusations++;
        accuse(suspect->machine->name, suspect->family->name, suspect->streak, context);
    }
}

void suspicions_review(struct suspicions *all, int64_t now_ms, accuse_fn *accuse, void *context)
{
    for (struct record *next = TAILQ_FIRST(&all->suspects); next != NULL;) {
        struct record *suspect = next;

        next = TAILQ_NEXT(suspect, among_suspects);
        if (now_ms >= suspect->barred_until_ms) {
            lift_bar(suspect);
        } else if (!suspect->is_accused && !is_the_fault_of_the_jobs(suspect)) {
            weigh(suspect, now_ms, accuse, context);
        }
    }
}

void suspicions_pardon(struct suspicions *all, const char *machine)
{
    for (struct record *next = TAILQ_FIRST(&all->suspects); next != NULL;) {
        struct record *suspect = next;

        next = TAILQ_NEXT(suspect, among_suspects);
        if (text_equal_nocase(suspect->machine->name, machine)) {
            lift_bar(suspect);
        }
    }
}
