/* requests.c - what jobs asked for against what they used, and what to ask for next time. */
#include <math.h>
#include <stdio.h>

#include "lib/classad/evaluate.h"
#include "lib/job/run.h"
#include "lib/why/contrast.h"
#include "lib/why/topics.h"

enum {
    SLOT_STEP_MIB = 128,
    FEWEST_FOR_OUTLIERS = 20,
};

#define HEADROOM 1.2
/* A request is too large if it is so many times what would be advised. */
#define WASTEFUL 2.0
/* A program's helper threads may want this much of a core more. */
#define SPARE_CORE 0.25
/* Of the jobs. The few beyond are better served by a retry. */
#define USUAL_PART 0.9

/* In steps of an eighth to a quarter of the amount, so that it is round and wastes little. */
double round_request_mib(double mib)
{
    const double step = fmax(exp2(floor(log2(fmax(mib, 1))) - 2), SLOT_STEP_MIB);

    return fmax(ceil(mib / step), 1) * step;
}

struct phrase phrase_request(double mib)
{
    const bool is_whole_gib = fmod(mib, KIB) == 0;
    struct phrase phrase;

    (void)snprintf(phrase.text, sizeof(phrase.text), "%.15g%s", is_whole_gib ? mib / KIB : mib,
                   is_whole_gib ? "GB" : "MB");
    return phrase;
}

struct usage {
    double asked; /* at most */
    double most;
    double usual;   /* what USUAL_PART of the jobs stayed within */
    double advised; /* for the most */
};

static struct usage usage_of(const struct why_set *jobs, enum why_figure asked,
                             double (*used)(const struct why_job *))
{
    AUTO_FREE double *amounts = xcalloc(jobs->count, sizeof(*amounts));
    struct usage usage = { 0 };

    for (size_t i = 0; i < jobs->count; i++) {
        amounts[i] = used(jobs->items[i]);
        usage.asked = fmax(usage.asked, jobs->items[i]->figures[asked]);
    }
    qsort(amounts, jobs->count, sizeof(*amounts), why_compare_numbers);
    usage.most = amounts[jobs->count - 1];
    usage.usual = amounts[(size_t)ceil(USUAL_PART * (double)jobs->count) - 1];
    usage.advised = round_request_mib(HEADROOM * usage.most);
    return usage;
}

static double memory_mib(const struct why_job *job)
{
    return job->figures[FIGURE_MEMORY_MIB];
}

static double disk_mib(const struct why_job *job)
{
    return job->figures[FIGURE_DISK_KIB] / KIB;
}

/* Adds to the list of what was wrong. */
static void judge(struct usage usage, double tolerated, const char *noun, const char *too_much,
                  const char *too_little, struct strings *faults)
{
    if (usage.most > tolerated) {
        ARRAY_PUSH(faults, xasprintf("too %s %s", too_little, noun));
    } else if (usage.asked >= WASTEFUL * usage.advised) {
        ARRAY_PUSH(faults, xasprintf("too %s %s", too_much, noun));
    }
}

static void conclude_on_requests(const struct draft *draft, const struct strings *faults)
{
    AUTO_BUFFER list = { 0 };

    for (size_t i = 0; i < faults->count; i++) {
        buffer_printf(&list, "%s%s",
                      i == 0                   ? ""
                      : i + 1 == faults->count ? " and "
                                               : ", ",
                      faults->items[i]);
    }
    if (faults->count == 0) {
        conclude(draft, "requests-fit", GOOD_TO_KNOW, "The requests fit what the jobs used.");
    } else {
        conclude(draft, "requests", GOOD_TO_KNOW, "The job%s asked for %s.",
                 draft->jobs->count > 1 ? "s" : "", buffer_text(&list));
    }
}

static void advise_on_memory(const struct draft *draft, struct usage memory)
{
    const double usual_mib = round_request_mib(HEADROOM * memory.usual);

    if (draft->jobs->count >= FEWEST_FOR_OUTLIERS && WASTEFUL * usual_mib <= memory.advised) {
        add_evidence(draft, "Nine jobs in ten stayed within %s of memory.",
                     phrase_size(memory.usual * MIB).text);
        add_command(draft, "request_memory = %s", phrase_request(usual_mib).text);
        add_command(draft, "retry_request_memory = %s", phrase_request(memory.advised).text);
    } else {
        add_command(draft, "request_memory = %s", phrase_request(memory.advised).text);
    }
}

/* While any job may yet use more, or was stopped for doing so, the most is not known. */
static bool is_complete(const struct why_facts *facts)
{
    ARRAY_FOREACH(job, &facts->jobs) {
        if ((*job)->state > WHY_REMOVED) {
            return false;
        }
    }
    ARRAY_FOREACH(group, &facts->groups) {
        if (classad_integer((*group)->example, "HoldReasonCode", 0) == HOLD_OUT_OF_RESOURCES) {
            return false;
        }
    }
    return true;
}

void explain_requests(const struct why_facts *facts, struct why_answer *answer)
{
    AUTO_WHY_SET jobs = { 0 };
    AUTO_STRINGS faults = { 0 };

    ARRAY_FOREACH(job, &facts->jobs) {
        if ((*job)->state == WHY_SUCCEEDED && (*job)->figures[FIGURE_MEMORY_MIB] > 0) {
            ARRAY_PUSH(&jobs, *job);
        }
    }
    if (jobs.count == 0 || !is_complete(facts)) {
        return;
    }

    const char *at_most = jobs.count > 1 ? "at most " : "";
    struct usage cores = usage_of(&jobs, FIGURE_ASKED_CPUS, why_job_cores_wanted);
    struct usage memory = usage_of(&jobs, FIGURE_ASKED_MEMORY_MIB, memory_mib);
    struct usage disk = usage_of(&jobs, FIGURE_ASKED_DISK_KIB, disk_mib);

    disk.asked /= KIB;
    cores.advised = fmax(ceil(cores.most - SPARE_CORE), 1);
    judge(cores, NOTABLE_RATIO * fmax(cores.asked, 1), "cores", "many", "few", &faults);
    judge(memory, memory.asked, "memory", "much", "little", &faults);
    judge(disk, fmax(disk.asked, SLOT_STEP_MIB), "disk", "much", "little", &faults);
    if (faults.count == 0 && jobs.count == 1) {
        return;
    }

    const struct draft draft = draft_new(facts, &jobs, answer);

    conclude_on_requests(&draft, &faults);
    add_evidence(&draft, "Cores: asked for %.0f, and had work for %s%.2f on average.", cores.asked,
                 at_most, cores.most);
    add_evidence(&draft, "Memory: asked for %s, and used %s%s.",
                 phrase_size(memory.asked * MIB).text, at_most,
                 phrase_size(memory.most * MIB).text);
    add_evidence(&draft, "Disk: asked for %s, and used %s%s.", phrase_size(disk.asked * MIB).text,
                 at_most, phrase_size(disk.most * MIB).text);
    if (why_mean_figure(&jobs, FIGURE_GPU_USE) > 0) {
        add_evidence(&draft, "GPUs: had %.2g, and kept %.2g busy on average.",
                     why_mean_figure(&jobs, FIGURE_GPUS), why_mean_figure(&jobs, FIGURE_GPU_USE));
    }
    if (faults.count > 0) {
        advise(&draft, "Next time, put this in the submit file:");
        add_command(&draft, "request_cpus = %.0f", cores.advised);
        advise_on_memory(&draft, memory);
        add_command(&draft, "request_disk = %s", phrase_request(disk.advised).text);
    }
}
