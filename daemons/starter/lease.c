#include "daemons/starter/lease.h"

#include <sys/param.h>

#include "lib/job/run.h"

void lease_note_echo(struct lease *lease, int64_t sent_ms, int64_t now_ms)
{
    lease->start_ms = MAX(lease->start_ms, MIN(sent_ms, now_ms));
}

void lease_note_order(struct lease *lease)
{
    lease->start_ms = MAX(lease->start_ms, lease->connected_ms);
}

bool lease_begin_run(struct lease *lease, int64_t length_ms, int64_t now_ms)
{
    /* The schedd orders a run only when it has heard of the last one's end. */
    const int64_t start_ms = MAX(lease->start_ms, lease->reported_ms);

    if (now_ms - start_ms > MISSED_HEARTBEATS * run_heartbeat_ms(length_ms)) {
        return false;
    }
    lease->start_ms = start_ms;
    lease->length_ms = length_ms;
    return true;
}
