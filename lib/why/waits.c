/* waits.c - what lies behind each way of waiting, and what helps. */
#include <math.h>
#include <string.h>

#include "lib/base/text.h"
#include "lib/match/reason.h"
#include "lib/why/contrast.h"
#include "lib/why/topics.h"

/* The text that most of the jobs have, if more than half do; else "". */
static const char *usual_text(const struct why_set *jobs, enum why_text which)
{
    const char *leader = "";
    size_t lead = 0;
    size_t count = 0;

    ARRAY_FOREACH(job, jobs) {
        leader = lead == 0 ? (*job)->texts[which] : leader;
        lead += (*job)->texts[which] == leader ? 1 : -1;
    }
    ARRAY_FOREACH(job, jobs) {
        count += (*job)->texts[which] == leader;
    }
    return 2 * count > jobs->count ? leader : "";
}

static double cpus_in(const char *list)
{
    double count = *list != '\0';

    for (; *list != '\0'; list++) {
        count += *list == ',';
    }
    return count;
}

/* The jobs of a cluster that were bound to the same CPUs of one host. */
struct crowd {
    const struct why_job *member; /* NULL if there is none */
    size_t most_at_once;
    double cores_wanted; /* by so many */
};

/* Looks at the place where most of the draft's jobs were bound, if half of them were bound at all.
 */
static struct crowd find_crowd(const struct draft *draft)
{
    AUTO_TALLY places = { 0 };
    AUTO_MAP members = { 0 };
    AUTO_WHY_SET sharers = { 0 };
    size_t bound = 0;

    ARRAY_FOREACH(job, draft->jobs) {
        AUTO_FREE char *place =
            xasprintf("%s %s", (*job)->texts[TEXT_BOUND_CPUS], (*job)->texts[TEXT_HOST]);

        if (*(*job)->texts[TEXT_BOUND_CPUS] != '\0') {
            tally_add(&places, place, 1);
            map_put(&members, place, (void *)*job);
            bound++;
        }
    }
    if (2 * bound < draft->jobs->count || bound == 0) {
        return (struct crowd){ 0 };
    }

    const struct why_job *member = map_get(&members, tally_largest(&places));

    ARRAY_FOREACH(job, &draft->facts->kin) {
        if ((*job)->placed_at > 0 && (*job)->texts[TEXT_HOST] == member->texts[TEXT_HOST] &&
            (*job)->texts[TEXT_BOUND_CPUS] == member->texts[TEXT_BOUND_CPUS]) {
            ARRAY_PUSH(&sharers, *job);
        }
    }

    const size_t most = contrast_most_at_once(&sharers);

    return (struct crowd){ member, most,
                           (double)most * fmin(why_job_cores_wanted(member),
                                               fmax(member->figures[FIGURE_ASKED_CPUS], 1)) };
}

static void advise_on_binding(const struct draft *draft, const struct why_job *job)
{
    if (job->texts[TEXT_BOUND_CPUS] == job->texts[TEXT_ASSIGNED_CPUS]) {
        advise(draft, "The machine binds its slots to CPUs, and gave these to several. Tell its "
                      "administrator, who should look at NUM_CPUS and SLOT<N>_CPU_AFFINITY.");
    } else {
        advise(draft, "That binding is not Kuntur's. Look in the job for taskset, numactl, "
                      "OMP_PROC_BIND or mpirun without --bind-to none, and take it out.");
    }
}

static void count_neighbours(const struct draft *draft)
{
    const char *host = usual_text(draft->jobs, TEXT_HOST);
    AUTO_WHY_SET neighbours = { 0 };

    ARRAY_FOREACH(job, &draft->facts->kin) {
        if ((*job)->placed_at > 0 && (*job)->texts[TEXT_HOST] == host) {
            ARRAY_PUSH(&neighbours, *job);
        }
    }

    const size_t most = contrast_most_at_once(&neighbours);

    if (most > 1) {
        add_evidence(draft, "Up to %zu jobs of this cluster ran on %s at the same time.", most,
                     host);
    }
}

static char *explain_cpu_waits(const struct draft *draft)
{
    const struct crowd crowd = find_crowd(draft);
    const double asked = fmax(why_mean_figure(draft->jobs, FIGURE_ASKED_CPUS), 1);
    const double wanted = why_mean(draft->jobs, why_job_cores_wanted);
    const char *list = crowd.member ? crowd.member->texts[TEXT_BOUND_CPUS] : "";
    const double cpus = cpus_in(list);
    const bool is_crowded = crowd.most_at_once > 1 && crowd.cores_wanted >= NOTABLE_RATIO * cpus;

    if (crowd.member != NULL && (is_crowded || fmin(wanted, asked) >= NOTABLE_RATIO * cpus)) {
        add_evidence(draft, "On %s, %s bound to CPU%s %s%s.", crowd.member->texts[TEXT_HOST],
                     is_crowded ? phrase_count((double)crowd.most_at_once, "job").text : "a job",
                     cpus > 1 ? "s" : "", list,
                     is_crowded ? " ran at the same time" : " had threads ready for more");
        advise_on_binding(draft, crowd.member);
        return xasprintf("waiting for a CPU, crowded onto %s",
                         cpus == 1 ? "one core" : phrase_count(cpus, "core").text);
    }
    if (wanted >= NOTABLE_RATIO * asked) {
        add_evidence(draft, "%s asked for %s%s, and had enough threads ready to keep %s busy.",
                     draft->say.it_first, phrase_count(asked, "core").text, draft->say.each,
                     phrase_count(wanted, "core").text);
        advise(draft, "Have the program start no more threads than $OMP_NUM_THREADS says, or ask "
                      "for the cores:");
        add_command(draft, "request_cpus = %.0f", round(wanted));
        return xstrdup("waiting for a CPU, with more threads than cores");
    }
    add_evidence(
        draft,
        "%s wanted no more cores than %s asked for, so other work on the machine had the CPUs.",
        draft->say.it_first, draft->say.it);
    count_neighbours(draft);
    advise(draft, "Tell the machine's administrator that it runs more than it has cores for. Jobs "
                  "that start more threads than they ask for are the usual cause.");
    return xstrdup("waiting for a CPU");
}

void describe_remote_calls(const struct draft *draft)
{
    const double calls = why_mean_figure(draft->jobs, FIGURE_CALLS);

    if (calls > 0) {
        add_evidence(draft, "%s made %s%s, which read %s, wrote %s and took %s.",
                     draft->say.it_first, phrase_count(calls, "remote call").text, draft->say.each,
                     phrase_size(why_mean_figure(draft->jobs, FIGURE_CALL_READ_BYTES)).text,
                     phrase_size(why_mean_figure(draft->jobs, FIGURE_CALL_WRITTEN_BYTES)).text,
                     phrase_time(why_mean_figure(draft->jobs, FIGURE_CALL_S)).text);
    }
}

static char *explain_remote_calls(const struct draft *draft)
{
    advise(draft,
           "Keep temporary files in $_CONDOR_SCRATCH_DIR, and copy there what is read often. "
           "Many small files are quicker to send with the job:");
    add_command(draft, "universe = vanilla");
    add_command(draft, "transfer_input_files = FILE, ...");
    return xstrdup("waiting for the submit host's files");
}

static char *explain_shared_files(const struct draft *draft, const struct why_set *others)
{
    const char *mount = usual_text(draft->jobs, TEXT_MOUNT);

    if (*mount == '\0') {
        add_evidence(draft, "That is a network or FUSE file system. Kuntur did not see which.");
    } else if (others->count > 0 && usual_text(others, TEXT_MOUNT) != mount) {
        add_evidence(draft, "Most of the others were never seen waiting for it.");
    }
    advise(draft, "Have Kuntur copy the inputs to the machine's own disk, and read them there; or "
                  "tell the administrator that this file system is slow.");
    add_command(draft, "should_transfer_files = yes");
    add_command(draft, "transfer_input_files = FILE, ...");
    return *mount == '\0' ? xstrdup("waiting for a shared file system")
                          : xasprintf("waiting for the shared file system %s", mount);
}

static void describe_transfer(const struct draft *draft, const char *what, double bytes,
                              double seconds)
{
    if (seconds >= NOTABLE_S / 10) {
        add_evidence(draft, "The %s, %s%s, took %s: that is %s a second.", what,
                     phrase_size(bytes).text, draft->jobs->count > 1 ? " a job" : "",
                     phrase_time(seconds).text, phrase_size(bytes / seconds).text);
    }
}

static char *explain_transfers(const struct draft *draft)
{
    const double in_s = why_mean_figure(draft->jobs, FIGURE_MOVING_IN_S);
    const double out_s = why_mean_figure(draft->jobs, FIGURE_MOVING_OUT_S);
    const double rest_s = why_mean_use(draft->jobs, WHY_IN_TRANSFER) - in_s - out_s;

    describe_transfer(draft, "inputs", why_mean_figure(draft->jobs, FIGURE_INPUT_BYTES), in_s);
    describe_transfer(draft, "outputs", why_mean_figure(draft->jobs, FIGURE_OUTPUT_BYTES), out_s);
    if (rest_s > in_s + out_s) {
        add_evidence(
            draft,
            "%s went to waiting for a turn to transfer, or to a transfer that has not ended.",
            phrase_time(rest_s).text);
        advise(draft, "The access point moves the files of only so many jobs at once: "
                      "MAX_CONCURRENT_UPLOADS and MAX_CONCURRENT_DOWNLOADS say how many.");
        return xstrdup("waiting for files to be transferred");
    }
    advise(draft, in_s >= out_s ? "Send less or from a faster server, pack many small files into "
                                  "one, or give each job more work for the same inputs."
                                : "Name only what you need in transfer_output_files, and pack many "
                                  "small files into one.");
    return xasprintf("transferring %s files", in_s >= out_s ? "input" : "output");
}

static char *explain_disk(const struct draft *draft)
{
    add_evidence(draft, "%s read %s and wrote %s%s.", draft->say.it_first,
                 phrase_size(why_mean_figure(draft->jobs, FIGURE_READ_KIB) * KIB).text,
                 phrase_size(why_mean_figure(draft->jobs, FIGURE_WRITTEN_KIB) * KIB).text,
                 draft->say.each);
    advise(
        draft,
        "Read and write in larger pieces, sync less often, or spread the jobs over more machines:");
    add_command(draft, "rank = Cpus");
    return xstrdup("waiting for the machine's disk");
}

static char *explain_memory(const struct draft *draft)
{
    const double used_mib = why_mean_figure(draft->jobs, FIGURE_MEMORY_MIB);
    const double asked_mib = why_mean_figure(draft->jobs, FIGURE_ASKED_MEMORY_MIB);

    add_evidence(
        draft, "%s used %s%s of the %s that %s asked for, and had %s.", draft->say.it_first,
        phrase_size(used_mib * MIB).text, draft->say.each, phrase_size(asked_mib * MIB).text,
        draft->say.it,
        phrase_count(why_mean_figure(draft->jobs, FIGURE_MAJOR_FAULTS), "major page fault").text);
    advise(draft, "Ask for more, which also leaves room to cache files. If that does not help, the "
                  "machine itself is short of memory.");
    add_command(draft, "request_memory = %s",
                phrase_request(round_request_mib(NOTABLE_RATIO * fmax(used_mib, asked_mib))).text);
    return xstrdup("stalled for lack of memory");
}

static char *explain_suspension(const struct draft *draft)
{
    const struct why_job *first = draft->jobs->items[0];
    const char *reason = usual_text(draft->jobs, TEXT_SUSPEND_REASON);

    add_evidence(draft, "%s %s suspended %s%s.", draft->say.it_first, draft->say.was,
                 phrase_often(why_mean_figure(draft->jobs, FIGURE_SUSPENSIONS)).text,
                 draft->say.each);
    if (*reason == '\0') {
        advise(draft, "A machine suspends jobs by its own policy, as when its owner is at work. "
                      "Keep off such machines with requirements.");
    } else {
        cite(draft, "The reason on record", reason);
    }
    if (*reason != '\0' && first->is_suspended) {
        advise(draft, "To let it go on:");
        add_command(draft, "condor_continue %s", phrase_id(first->id).text);
    }
    return xstrdup("suspended");
}

static char *explain_sleep(const struct draft *draft)
{
    add_evidence(draft, "Asleep means waiting for something other than a CPU, a disk or memory: a "
                        "timer, a lock, a pipe, the network or a GPU. Kuntur cannot see which.");
    advise(draft, "If that is not by design, look in the program for a sleep, a download or a "
                  "licence server.");
    return xstrdup("asleep");
}

char *explain_use(const struct draft *draft, enum why_use use, const struct why_set *others)
{
    describe_remote_calls(draft);
    switch (use) {
    case WHY_IN_TRANSFER:
        return explain_transfers(draft);
    case WHY_WAITING_FOR_CPU:
        return explain_cpu_waits(draft);
    case WHY_WAITING_FOR_DISK:
        return explain_disk(draft);
    case WHY_WAITING_FOR_SHARED_FILES:
        return why_mean_figure(draft->jobs, FIGURE_CALL_S) >= why_mean_use(draft->jobs, use) / 2
                   ? explain_remote_calls(draft)
                   : explain_shared_files(draft, others);
    case WHY_STALLED_ON_MEMORY:
        return explain_memory(draft);
    case WHY_SUSPENDED:
        return explain_suspension(draft);
    case WHY_ASLEEP:
        return explain_sleep(draft);
    default:
        return xstrdup(why_use_label(use));
    }
}

void explain_queueing(const struct draft *draft, const struct why_job *job)
{
    static const char *const reasons[WAIT_REASON_COUNT] = {
        [WAIT_NO_MACHINE] = "no machine suited it",
        [WAIT_REFUSED] = "the machines refused it",
        [WAIT_SET_ASIDE] = "the machines that suited it were set aside as broken",
        [WAIT_BUSY] = "every slot that could run it was busy",
        [WAIT_BEHIND] = "other users had a better claim",
        [WAIT_QUOTA] = "a quota was used up",
        [WAIT_LIMIT] = "a concurrency limit was used up",
        [WAIT_RESERVED] = "the free room was kept for a larger job",
    };
    const char *reason = reasons[wait_reason_named(job->texts[TEXT_WAIT_REASON])];
    const char *detail = job->texts[TEXT_WAIT_DETAIL];

    if (reason != NULL) {
        add_evidence(draft, "Until job %s got its slot, %s%s%s.", phrase_id(job->id).text, reason,
                     *detail ? ": " : "", detail);
    }
    if (job->figures[FIGURE_HOLDS] > 0) {
        add_evidence(draft, "The time of job %s in the queue includes %s.", phrase_id(job->id).text,
                     phrase_count(job->figures[FIGURE_HOLDS], "hold").text);
    } else if (reason == NULL && job->state != WHY_IDLE) {
        add_evidence(draft, "Why job %s waited in the queue is not on record.",
                     phrase_id(job->id).text);
    }
}
