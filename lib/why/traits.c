#include "lib/why/traits.h"

#include <string.h>

#include "lib/why/contrast.h"

enum {
    NOTABLE_FAULTS = 10000
};

static double input_bytes(const struct why_job *job)
{
    return job->figures[FIGURE_INPUT_BYTES] + job->figures[FIGURE_CACHED_BYTES];
}

static double memory_bytes(const struct why_job *job)
{
    return job->figures[FIGURE_MEMORY_MIB] * MIB;
}

static double read_bytes(const struct why_job *job)
{
    return job->figures[FIGURE_READ_KIB] * KIB;
}

static double system_s(const struct why_job *job)
{
    return job->figures[FIGURE_SYSTEM_CPU_S];
}

static double faults(const struct why_job *job)
{
    return job->figures[FIGURE_MINOR_FAULTS] + job->figures[FIGURE_MAJOR_FAULTS];
}

static struct phrase phrase_faults(double count)
{
    return phrase_count(count, "fault");
}

static const struct {
    const char *words;
    double (*measure)(const struct why_job *job);
    double least;
    struct phrase (*phrase)(double amount);
} measures[MEASURED_TRAITS] = {
    [TRAIT_INPUT] = { "had larger inputs", input_bytes, MIB, phrase_size },
    [TRAIT_READS] = { "read more from storage", read_bytes, 16 * MIB, phrase_size },
    [TRAIT_MEMORY] = { "used more memory", memory_bytes, 16 * MIB, phrase_size },
    [TRAIT_SYSTEM_TIME] = { "spent more time in the kernel", system_s, NOTABLE_S, phrase_time },
    [TRAIT_FAULTS] = { "had more page faults", faults, NOTABLE_FAULTS, phrase_faults },
};

static char *hosts_of(const struct why_set *jobs)
{
    AUTO_TALLY hosts = { 0 };

    ARRAY_FOREACH(job, jobs) {
        tally_add(&hosts, (*job)->texts[TEXT_HOST], 1);
    }
    return tally_list(&hosts);
}

static bool describe_hosts(const struct draft *draft, const struct why_set *others)
{
    const enum host_contrast contrast =
        others->count > 0 ? contrast_hosts(draft->jobs, others) : HOSTS_ALIKE;
    AUTO_FREE char *these = hosts_of(draft->jobs);
    AUTO_FREE char *those = hosts_of(others);

    if (contrast != HOSTS_ALIKE) {
        add_evidence(
            draft, "%s ran on %s, and the others on %s%s.", draft->say.it_first, these, those,
            contrast == HOSTS_DIFFER ? "" : "; with so few jobs on each, that may be chance");
    } else if (*these != '\0') {
        add_evidence(draft, "%s ran on %s%s.", draft->say.it_first, these,
                     others->count > 0 ? ", as did others that were not slow" : "");
    }
    return contrast == HOSTS_DIFFER;
}

struct traits describe_traits(const struct draft *draft, const struct why_set *others)
{
    struct traits traits = { .has[TRAIT_HOST] = describe_hosts(draft, others) };

    if (others->count == 0) {
        return traits;
    }
    traits.has[TRAIT_FIRST] = contrast_first_on_host(draft->jobs, others, &draft->facts->kin);
    if (traits.has[TRAIT_FIRST]) {
        add_evidence(draft,
                     "%s %s the first of the cluster on %s machine, and the others came later.",
                     draft->say.it_first, draft->say.was, draft->say.its);
    }
    for (enum trait i = 0; i < MEASURED_TRAITS; i++) {
        traits.has[i] =
            contrast_measure(draft->jobs, others, measures[i].measure, measures[i].least);
        if (traits.has[i]) {
            add_evidence(draft, "%s %s: %s%s, against %s.", draft->say.it_first, measures[i].words,
                         measures[i].phrase(why_mean(draft->jobs, measures[i].measure)).text,
                         draft->say.each,
                         measures[i].phrase(why_mean(others, measures[i].measure)).text);
        }
    }
    return traits;
}

static void shun_busiest_host(const struct draft *draft)
{
    AUTO_TALLY machines = { 0 };

    ARRAY_FOREACH(job, draft->jobs) {
        const char *at = strrchr((*job)->texts[TEXT_HOST], '@');

        tally_add(&machines, at ? at + 1 : (*job)->texts[TEXT_HOST], 1);
    }
    add_command(draft, "rank = Machine != \"%s\"", tally_largest(&machines));
}

void conclude_on_work(const struct draft *draft, const struct why_set *others, struct traits traits,
                      const char *opening)
{
    const double more_system_s = why_mean(draft->jobs, system_s) - why_mean(others, system_s);
    const double more_cpu_s =
        why_mean(draft->jobs, why_job_cpu_s) - why_mean(others, why_job_cpu_s);
    const bool is_in_kernel = traits.has[TRAIT_SYSTEM_TIME] && more_system_s > more_cpu_s / 2;
    const struct grammar *say = &draft->say;

    if (traits.has[TRAIT_INPUT]) {
        conclude(draft, "larger-input", GOOD_TO_KNOW,
                 "%s: %s had larger inputs, and computed for longer.", opening, say->it);
    } else if (traits.has[TRAIT_FIRST] &&
               (is_in_kernel || traits.has[TRAIT_FAULTS] || traits.has[TRAIT_READS])) {
        conclude(draft, "first-on-host", TROUBLE,
                 "%s: %s came first on %s machine, where probably nothing was cached yet.", opening,
                 say->it, say->its);
        advise(draft, "That cost comes once a machine, so fewer and longer jobs feel it less. "
                      "Leave the first ones out of any timing.");
    } else if (traits.has[TRAIT_HOST]) {
        conclude(draft, "slow-host", TROUBLE,
                 "%s: %s ran on other machines, and needed more CPU time there.", opening, say->it);
        advise(draft, "Those machines probably have slower cores, or two jobs on the threads of "
                      "one. To avoid the one that ran most of them:");
        shun_busiest_host(draft);
    } else if (is_in_kernel) {
        conclude(draft, "system-time", TROUBLE,
                 "%s, and most of the extra CPU time went to the kernel, not to the program.",
                 opening);
        advise(draft, "Look for many small reads and writes, or for memory that is taken and freed "
                      "over and over.");
    } else {
        conclude(draft, "computed-longer", GOOD_TO_KNOW, "%s because %s computed for longer. %s",
                 opening, say->it,
                 traits.has[TRAIT_MEMORY] || traits.has[TRAIT_READS]
                     ? "There was probably more to do."
                     : "Nothing that Kuntur measures says why.");
        advise(draft, "Compare the arguments and inputs of job %s with those of job %s.",
               phrase_id(draft->jobs->items[0]->id).text, phrase_id(others->items[0]->id).text);
    }
}
