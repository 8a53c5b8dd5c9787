#include "daemons/schedd/transfer_book.h"

#include "lib/classad/evaluate.h"
#include "lib/eventlog/event.h"
#include "lib/transfer/plan.h"

static const struct direction {
    enum transfer_event_type queued_event; /* the other two follow it */
    const char *under_way;
    const char *times[3];     /* by progress */
    const char *run_times[3]; /* each also in milliseconds, with Ms after its name */
    const char *run_bytes;
    const char *run_seconds;
    const char *total_bytes;
} directions[] = {
    { TRANSFER_EVENT_INPUT_QUEUED,
      "TransferringInput",
      { "TransferInQueued", "TransferInStarted", "TransferInFinished" },
      { NULL, "JobCurrentStartTransferInputDate", "JobCurrentFinishTransferInputDate" },
      "TransferInputBytes",
      "TransferInputSeconds",
      "BytesRecvd" },
    { TRANSFER_EVENT_OUTPUT_QUEUED,
      "TransferringOutput",
      { "TransferOutQueued", "TransferOutStarted", "TransferOutFinished" },
      { NULL, "JobCurrentStartTransferOutputDate", "JobCurrentFinishTransferOutputDate" },
      "TransferOutputBytes",
      "TransferOutputSeconds",
      "BytesSent" },
};

/* A report has the run's figure so far, so the job's total grows by the difference. */
static void add_growth(struct classad *job, const char *total, const char *run_figure, double now)
{
    classad_set_real(job, total,
                     classad_real(job, total, 0) + now - classad_real(job, run_figure, 0));
}

static bool book_end(struct classad *job, const struct direction *direction,
                     const struct classad *details, struct classad *event)
{
    const int64_t step = classad_integer(details, "Step", 0);
    const int64_t bytes = classad_integer(details, "Bytes", 0);
    const double seconds = classad_real(details, "Seconds", 0);
    const char *failure = classad_string(details, "Failure", NULL);

    if (step <= classad_integer(job, "TransferStep", 0)) {
        return false;
    }
    classad_set_integer(job, "TransferStep", step);
    add_growth(job, direction->total_bytes, direction->run_bytes, (double)bytes);
    add_growth(job, "CumulativeTransferTime", direction->run_seconds, seconds);
    classad_set_integer(job, direction->run_bytes, bytes);
    classad_set_real(job, direction->run_seconds, seconds);
    if (classad_lookup(details, "CachedBytes") != NULL) {
        classad_set(job, "TransferInputCachedBytes", classad_lookup(details, "CachedBytes"));
    }
    if (classad_lookup(details, "Note") != NULL) {
        classad_set(event, "Note", classad_lookup(details, "Note"));
    }
    if (failure != NULL) {
        classad_set_string(job, "LastTransferFailure", failure);
    }
    classad_set_boolean(job, "TransferQueued", false);
    classad_set_boolean(job, direction->under_way, classad_boolean(details, "WillRetry", false));
    return failure == NULL;
}

/* Only the first attempt's wait and beginning are news. */
static bool book_start(struct classad *job, const struct direction *direction,
                       const struct classad *details, struct classad *event)
{
    const bool is_queued = classad_integer(details, "Progress", 0) == TRANSFER_QUEUED;
    const bool was_queued = classad_boolean(job, "TransferQueued", false);
    const bool was_under_way = classad_boolean(job, direction->under_way, false);

    classad_set_boolean(job, "TransferQueued", is_queued);
    classad_set_boolean(job, direction->under_way, true);
    if (was_queued && !is_queued) {
        classad_set_integer(event, "QueueingDelay",
                            classad_integer(details, "TimeMs", 0) / 1000 -
                                classad_integer(job, direction->times[TRANSFER_QUEUED], 0));
    }
    return !was_under_way || was_queued != is_queued;
}

bool transfer_book(struct classad *job, const struct classad *details, struct classad *event)
{
    const struct direction *direction = &directions[classad_boolean(details, "IsOutput", false)];
    const enum transfer_progress progress = classad_integer(details, "Progress", 0);
    const int64_t now_ms = classad_integer(details, "TimeMs", 0);

    if (!(progress == TRANSFER_ENDED ? book_end : book_start)(job, direction, details, event)) {
        return false;
    }
    classad_set_integer(job, direction->times[progress], now_ms / 1000);
    if (direction->run_times[progress] != NULL) {
        AUTO_FREE char *exact = xasprintf("%sMs", direction->run_times[progress]);

        classad_set_integer(job, direction->run_times[progress], now_ms / 1000);
        classad_set_integer(job, exact, now_ms);
    }
    classad_set_integer(event, "Type", (int)direction->queued_event + (int)progress);
    if (progress == TRANSFER_BEGUN && direction == &directions[0]) {
        classad_set_string(event, "Host", classad_string(job, "StartdIpAddr", ""));
    }
    return true;
}

void transfer_book_open(struct classad *job, const struct classad *slot)
{
    const bool had_transfers = classad_lookup(job, "UsesFileTransfer") != NULL;
    const bool has_transfers = plan_is_needed(job, slot);

    if (has_transfers || had_transfers) {
        classad_set_boolean(job, "UsesFileTransfer", has_transfers);
    }
    for (size_t i = 0; i < COUNT_OF(directions) && had_transfers; i++) {
        classad_remove(job, directions[i].run_bytes);
        classad_remove(job, directions[i].run_seconds);
    }
}

void transfer_book_close(struct classad *job)
{
    if (classad_boolean(job, "UsesFileTransfer", false)) {
        classad_remove(job, "TransferStep");
        classad_remove(job, "TransferQueued");
        classad_remove(job, directions[0].under_way);
        classad_remove(job, directions[1].under_way);
    }
}

void transfer_book_totals(const struct classad *job, struct classad *event)
{
    static const char *const names[][2] = { { "ReceivedBytes", "TotalReceivedBytes" },
                                            { "SentBytes", "TotalSentBytes" } };

    for (size_t i = 0; i < COUNT_OF(directions); i++) {
        classad_set_real(event, names[i][0], classad_real(job, directions[i].run_bytes, 0));
        classad_set_real(event, names[i][1], classad_real(job, directions[i].total_bytes, 0));
    }
}
