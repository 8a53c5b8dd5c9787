/* Any bytes can be read as a job log, in pieces of any size, and whatever details are found in them
 * are written again as exactly one event. */
#include <sys/param.h>

#include "lib/eventlog/splitter.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void rewrite(const struct event *event, enum event_form form)
{
    const int64_t now_s = 1769860800;
    const int64_t time_s = event_time_s(event, now_s);
    AUTO(classad) *details = event_details(event);
    AUTO_BUFFER text = { 0 };
    struct event_splitter splitter = { 0 };
    struct event again;
    struct error error;

    /* A heading has room for the years 1 to 9999. */
    if (time_s < 0 || time_s > UINT32_MAX) {
        return;
    }
    event_write_styled(&(struct event_heading){ event->kind, event->id, .time_ms = time_s * 1000 },
                       details, &(struct event_style){ .form = form }, &text);
    event_splitter_add(&splitter, text.data, text.length);

    const enum event_outcome outcome = event_splitter_next(&splitter, &again, &error);

    ASSERT(outcome == EVENT_FOUND && again.length == text.length && again.kind == event->kind);
    event_splitter_release(&splitter);
}

/* Returns how many events there were. */
static size_t split(const uint8_t *data, size_t size, size_t piece_size)
{
    struct event_splitter splitter = { 0 };
    struct event event;
    struct error error;
    enum event_outcome outcome = EVENT_NOT_YET;
    size_t count = 0;

    for (size_t at = 0; at < size; at += piece_size) {
        event_splitter_add(&splitter, data + at, MIN(piece_size, size - at));
        while ((outcome = event_splitter_next(&splitter, &event, &error)) != EVENT_NOT_YET) {
            if (outcome == EVENT_FOUND) {
                rewrite(&event, (size + count) % EVENT_FORM_COUNT);
                count++;
            }
        }
    }
    event_splitter_release(&splitter);
    return count;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const size_t whole = split(data, size, size);
    const size_t in_pieces = split(data, size, 1 + size % 37);

    ASSERT(whole == in_pieces);
    return 0;
}
