/* reader.h - follows a job log as it grows, is emptied or is replaced by another file. */
#pragma once

#include "lib/eventlog/splitter.h"

struct event_reader;

/* Starts at the first event. The caller owns the result; NULL on failure. */
struct event_reader *event_reader_open(const char *path, struct error *error);

void event_reader_free(struct event_reader *reader);
DEFINE_AUTO(event_reader, event_reader_free)

/* Does not wait. The event's text is valid until the next call.
 *
 * A log that was replaced is read to its end, and then its successor from the start. One that was
 * emptied or rewritten is read again from the start, after an EVENT_SKIPPED. */
enum event_outcome event_reader_next(struct event_reader *reader, struct event *event,
                                     struct error *error);

/* For use after EVENT_NOT_YET. Returns when there may be more, or after `timeout_ms`. */
void event_reader_wait(struct event_reader *reader, int64_t timeout_ms);
