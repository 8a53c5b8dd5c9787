/* closing.c - the figures of a chronicle that is complete. */
#include <ctype.h>
#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "lib/base/text.h"
#include "lib/plot/chronicle.h"

static int compare_times(int64_t a, int64_t b)
{
    return (a > b) - (a < b);
}

static int compare_durations(const void *left, const void *right)
{
    return compare_times(*(const int64_t *)left, *(const int64_t *)right);
}

void durations_sort(struct durations *durations)
{
    if (durations->count > 1) {
        qsort(durations->items, durations->count, sizeof(int64_t), compare_durations);
    }
}

int64_t durations_at(const struct durations *durations, double part)
{
    if (durations->count == 0) {
        return -1;
    }

    const double rank = part * (double)(durations->count - 1);
    const int64_t below = durations->items[(size_t)rank];
    const int64_t above = durations->items[(size_t)ceil(rank)];

    return below + llround((rank - floor(rank)) * (double)(above - below));
}

static int compare_stints(const void *left, const void *right)
{
    const struct stint *a = *(struct stint *const *)left;
    const struct stint *b = *(struct stint *const *)right;

    return compare_times(a->arrival_ms, b->arrival_ms) ?: compare_times(a->end_ms, b->end_ms)
                                                       ?: job_id_compare(a->job->id, b->job->id);
}

static int compare_hosts(const void *left, const void *right)
{
    return strverscmp((*(struct plot_host *const *)left)->name,
                      (*(struct plot_host *const *)right)->name);
}

static void file_stint(struct chronicle *chronicle, struct stint *stint)
{
    const struct plot_job *job = stint->job;
    int64_t wait_ms = -1;

    ARRAY_FOREACH(span, &stint->spans) {
        chronicle->has_phase[span->phase] |= span->end_ms > span->start_ms;
        if (span->phase == PHASE_QUEUED) {
            wait_ms = MAX(wait_ms, 0) + span->end_ms - span->start_ms;
        }
    }
    if (stint->host == NULL) {
        /* A removal is logged just after the eviction that it causes, which is no wait. */
        if (job->fate != FATE_REMOVED || wait_ms > 1000 || stint->spans.count > 1) {
            ARRAY_PUSH(&chronicle->unplaced, stint);
        }
        return;
    }
    if (stint->host->stints.count == 0) {
        ARRAY_PUSH(&chronicle->hosts, stint->host);
    }
    ARRAY_PUSH(&stint->host->stints, stint);
    if (wait_ms >= 0) {
        ARRAY_PUSH(&chronicle->waits, wait_ms);
    }
    if (stint == job->stint && job->run_ms >= 0) {
        ARRAY_PUSH(&stint->host->runs, job->run_ms);
        ARRAY_PUSH(&chronicle->runs, job->run_ms);
    }
}

/* Such as ".example.org" or "@example.org"; "" for a bare name or an IP address. */
static const char *domain_of(const char *name)
{
    return *name != '\0' && !isdigit((unsigned char)name[strlen(name) - 1])
               ? name + 1 + strcspn(name + 1, ".@")
               : "";
}

static void label_hosts(struct chronicle *chronicle)
{
    const char *shared = NULL;

    ARRAY_FOREACH(host, &chronicle->hosts) {
        const char *domain = domain_of((*host)->name);

        if (*domain != '\0') {
            shared = shared == NULL || text_equal(shared, domain) ? domain : "";
        }
    }
    ARRAY_FOREACH(host, &chronicle->hosts) {
        const char *name = *(*host)->name != '\0' ? (*host)->name : "unknown host";
        const size_t cut = shared != NULL && *shared != '\0' ? strlen(domain_of(name)) : 0;

        (*host)->label = xstrndup(name, strlen(name) - cut);
    }
}

static size_t most_at_once(const struct chronicle *chronicle)
{
    struct durations changes = { 0 }; /* twice the time, and 1 more for an arrival */
    size_t now = 0;
    size_t most = chronicle->hosts.count > 0;

    ARRAY_FOREACH(each, &chronicle->stints) {
        const struct stint *stint = *each;
        const bool goes_on = stint == stint->job->stint && stint->job->fate == FATE_RUNNING;

        if (stint->host != NULL && (goes_on || stint->end_ms > stint->arrival_ms)) {
            ARRAY_PUSH(&changes, 2 * stint->arrival_ms + 1);
            ARRAY_PUSH(&changes, 2 * (stint->end_ms + goes_on));
        }
    }
    durations_sort(&changes);
    ARRAY_FOREACH(change, &changes) {
        now = *change % 2 != 0 ? now + 1 : now - 1;
        most = MAX(most, now);
    }
    ARRAY_RELEASE(&changes);
    return most;
}

void chronicle_close(struct chronicle *chronicle)
{
    chronicle->start_ms = MIN(chronicle->start_ms, chronicle->end_ms);
    ARRAY_FOREACH(job, &chronicle->jobs) {
        if ((*job)->is_within_span) {
            chronicle_enter(chronicle, *job, plot_job_phase(*job), chronicle->end_ms);
        }
        chronicle->fates[(*job)->fate]++;
    }
    ARRAY_FOREACH(stint, &chronicle->stints) {
        file_stint(chronicle, *stint);
    }
    ARRAY_FOREACH(host, &chronicle->hosts) {
        qsort((*host)->stints.items, (*host)->stints.count, sizeof(struct stint *), compare_stints);
        durations_sort(&(*host)->runs);
    }
    if (chronicle->hosts.count > 1) {
        qsort(chronicle->hosts.items, chronicle->hosts.count, sizeof(struct plot_host *),
              compare_hosts);
    }
    durations_sort(&chronicle->runs);
    durations_sort(&chronicle->waits);
    label_hosts(chronicle);
    chronicle->most_at_once = most_at_once(chronicle);
}
