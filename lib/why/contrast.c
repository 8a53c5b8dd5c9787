#include "lib/why/contrast.h"

#include <math.h>
#include <sys/param.h>

#include "lib/why/phrase.h"

#define MOST 0.8
/* The others are a yardstick only if they are this part of the jobs. */
#define FEWEST_OTHERS 0.2
/* Of logarithms: equal times are taken to differ by a hundredth all the same. */
#define LEAST_VARIANCE 1e-4

enum {
    FEWEST_TO_BLAME_HOSTS = 3
};

/* Sums over some jobs' times. */
struct moments {
    double count;
    double seconds;
    double logs;
    double squares;
};

/* Times vary by factors, except within the first second. */
static void add_time(struct moments *moments, double seconds, double sign)
{
    const double scaled = log(seconds + NOTABLE_S);

    moments->count += sign;
    moments->seconds += sign * seconds;
    moments->logs += sign * scaled;
    moments->squares += sign * scaled * scaled;
}

static double scatter(const struct moments *moments)
{
    return moments->squares - moments->logs * moments->logs / moments->count;
}

/* The gain in log-likelihood from two bell curves of one width in place of one, less the cost of
 * saying which each job belongs to. Cutting one bell in two never pays for that. */
static double gain_of(const struct moments *all, const struct moments *below,
                      const struct moments *above)
{
    const double count = all->count;
    const double before = scatter(all) / count + LEAST_VARIANCE;
    const double after = (scatter(below) + scatter(above)) / count + LEAST_VARIANCE;

    return count / 2 * log(before / after) + below->count * log(below->count / count) +
           above->count * log(above->count / count);
}

bool contrast_is_slow(double slow_s, double usual_s)
{
    return slow_s >= NOTABLE_RATIO * usual_s && slow_s - usual_s >= NOTABLE_S;
}

static bool is_notable(const struct moments *below, const struct moments *above)
{
    return below->count >= FEWEST_OTHERS * (below->count + above->count) &&
           contrast_is_slow(above->seconds / above->count, below->seconds / below->count);
}

/* The least time of the slow group, or infinity. */
static double find_cut_s(const double *sorted_s, size_t count)
{
    struct moments all = { 0 };
    struct moments below = { 0 };
    double cut_s = INFINITY;

    for (size_t i = 0; i < count; i++) {
        add_time(&all, sorted_s[i], 1);
    }

    struct moments above = all;
    /* An even spread gains nothing but what chance gives it, which grows so. */
    double best = sqrt((double)count);

    for (size_t i = 1; i < count; i++) {
        add_time(&below, sorted_s[i - 1], 1);
        add_time(&above, sorted_s[i - 1], -1);
        if (sorted_s[i] > sorted_s[i - 1] && is_notable(&below, &above) &&
            gain_of(&all, &below, &above) > best) {
            best = gain_of(&all, &below, &above);
            cut_s = sorted_s[i];
        }
    }
    return cut_s;
}

/* Crowded jobs differ so much among themselves that their times alone may show no group. */
static bool split_by_binding(const struct why_set *jobs, struct why_set *slow,
                             struct why_set *others)
{
    ARRAY_FOREACH(job, jobs) {
        ARRAY_PUSH(*(*job)->texts[TEXT_BOUND_CPUS] != '\0' ? slow : others, *job);
    }
    if (slow->count > 0 && others->count > 0) {
        const double slow_s = why_mean(slow, why_job_slot_s);
        const double usual_s = why_mean(others, why_job_slot_s);
        const double more_waiting_s =
            why_mean_use(slow, WHY_WAITING_FOR_CPU) - why_mean_use(others, WHY_WAITING_FOR_CPU);

        if (contrast_is_slow(slow_s, usual_s) && more_waiting_s >= MOST * (slow_s - usual_s)) {
            return true;
        }
    }
    slow->count = others->count = 0;
    return false;
}

static bool split_by_time(const struct why_set *jobs, struct why_set *slow, struct why_set *others)
{
    AUTO_FREE double *times_s = xcalloc(jobs->count + 1, sizeof(*times_s));

    for (size_t i = 0; i < jobs->count; i++) {
        times_s[i] = why_job_slot_s(jobs->items[i]);
    }
    qsort(times_s, jobs->count, sizeof(*times_s), why_compare_numbers);

    const double cut_s = find_cut_s(times_s, jobs->count);

    if (isinf(cut_s)) {
        return false;
    }
    ARRAY_FOREACH(job, jobs) {
        ARRAY_PUSH(why_job_slot_s(*job) >= cut_s ? slow : others, *job);
    }
    return true;
}

bool contrast_split(const struct why_set *jobs, struct why_set *slow, struct why_set *others)
{
    return split_by_binding(jobs, slow, others) || split_by_time(jobs, slow, others);
}

static bool sets_apart(double of_slow, const struct why_set *slow, double of_others,
                       const struct why_set *others)
{
    return of_slow >= MOST * (double)slow->count &&
           (double)others->count - of_others >= MOST * (double)others->count;
}

static double count_above(const struct why_set *jobs, double (*measure)(const struct why_job *),
                          double line)
{
    double count = 0;

    ARRAY_FOREACH(job, jobs) {
        count += measure(*job) > line;
    }
    return count;
}

bool contrast_measure(const struct why_set *slow, const struct why_set *others,
                      double (*measure)(const struct why_job *), double least)
{
    const double high = why_mean(slow, measure);
    const double low = why_mean(others, measure);
    const double line = sqrt(high * fmax(low, least / 2));

    return high >= NOTABLE_RATIO * low && high - low >= least &&
           sets_apart(count_above(slow, measure, line), slow, count_above(others, measure, line),
                      others);
}

/* What chance exceeds once in a hundred times, after Wilson and Hilferty. */
static double chi_squared_limit(double freedom)
{
    const double normal_limit = 2.33;
    const double variance = 2 / (9 * freedom);

    return freedom * pow(1 - variance + normal_limit * sqrt(variance), 3);
}

enum host_contrast contrast_hosts(const struct why_set *slow, const struct why_set *others)
{
    const double slow_part = (double)slow->count / (double)(slow->count + others->count);
    AUTO_TALLY all = { 0 };
    AUTO_TALLY slow_ones = { 0 };
    double slow_there = 0;
    double others_there = 0;
    double chi_squared = 0;

    ARRAY_FOREACH(job, slow) {
        tally_add(&all, (*job)->texts[TEXT_HOST], 1);
        tally_add(&slow_ones, (*job)->texts[TEXT_HOST], 1);
    }
    ARRAY_FOREACH(job, others) {
        tally_add(&all, (*job)->texts[TEXT_HOST], 1);
    }
    MAP_FOREACH(entry, &all.amounts) {
        const double count = tally_of(&all, map_key(entry));
        const double slow_count = tally_of(&slow_ones, map_key(entry));

        chi_squared +=
            pow(slow_count - count * slow_part, 2) / (count * slow_part * (1 - slow_part));
        if (2 * slow_count > count) {
            slow_there += slow_count;
            others_there += count - slow_count;
        }
    }
    if (!sets_apart(slow_there, slow, others_there, others)) {
        return HOSTS_ALIKE;
    }

    const bool is_beyond_chance =
        slow->count >= FEWEST_TO_BLAME_HOSTS &&
        chi_squared > chi_squared_limit((double)map_count(&all.amounts) - 1);

    return is_beyond_chance ? HOSTS_DIFFER : HOSTS_DIFFER_BY_CHANCE;
}

static double count_first(const struct why_set *jobs, const struct map *first_to_end)
{
    double count = 0;

    ARRAY_FOREACH(job, jobs) {
        const struct why_job *first = map_get(first_to_end, (*job)->texts[TEXT_HOST]);

        count += first == NULL || first == *job || (*job)->placed_at < first->ended_at;
    }
    return count;
}

bool contrast_first_on_host(const struct why_set *slow, const struct why_set *others,
                            const struct why_set *kin)
{
    AUTO_MAP first_to_end = { 0 };

    ARRAY_FOREACH(job, kin) {
        const struct why_job *first = map_get(&first_to_end, (*job)->texts[TEXT_HOST]);

        if ((*job)->state == WHY_SUCCEEDED &&
            (first == NULL || (*job)->ended_at < first->ended_at)) {
            map_put(&first_to_end, (*job)->texts[TEXT_HOST], (void *)*job);
        }
    }
    return sets_apart(count_first(slow, &first_to_end), slow, count_first(others, &first_to_end),
                      others);
}

size_t contrast_most_at_once(const struct why_set *jobs)
{
    AUTO_FREE double *starts = xcalloc(jobs->count + 1, sizeof(*starts));
    AUTO_FREE double *ends = xcalloc(jobs->count + 1, sizeof(*ends));
    size_t ended = 0;
    size_t most = 0;

    for (size_t i = 0; i < jobs->count; i++) {
        starts[i] = jobs->items[i]->placed_at;
        ends[i] = jobs->items[i]->ended_at;
    }
    qsort(starts, jobs->count, sizeof(*starts), why_compare_numbers);
    qsort(ends, jobs->count, sizeof(*ends), why_compare_numbers);
    for (size_t i = 0; i < jobs->count; i++) {
        while (ended < i && ends[ended] <= starts[i]) {
            ended++;
        }
        most = MAX(most, i + 1 - ended);
    }
    return most;
}
